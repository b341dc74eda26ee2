//! What commands say about a decision's `.learned` file.

use std::path::Path;

use adjure::Decider;

use crate::error::Result;
use crate::measure::percent;
use crate::terminal::{WARN, paint, safe};

/// Says, ahead of many rows, what of the file is not in use. A damaged file is an error.
pub async fn warn(decider: &Decider) -> Result<()> {
    let standing = decider.learned().await?;
    if let Some(why) = standing.and_then(|standing| standing.stale.or(standing.uncertified)) {
        let name = safe(decider.decision().name());
        note!("{} {name}: {}", paint(WARN.bold(), "note:"), safe(&why));
    }
    Ok(())
}

/// Where learning stands for the decision file at `path`, if it has a `.learned` file.
pub async fn describe(path: &Path) -> Result<Option<String>> {
    // A file can be checked without its remote model's address or key.
    let Ok(decider) = Decider::load(path) else {
        return Ok(None);
    };
    let Some(standing) = decider.learned().await? else {
        return Ok(None);
    };
    Ok(Some(
        match (
            standing.stale.or(standing.uncertified),
            standing.certificate,
        ) {
            (Some(why), _) => why,
            (None, None) => "up to date".into(),
            (None, Some(certificate)) => format!(
                "up to date, and certified to automate about {}",
                percent(certificate.automated_share())
            ),
        },
    ))
}
