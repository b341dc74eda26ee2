//! What commands say about a decision's `.learned` file.

use std::path::Path;

use adjure::Decider;
use serde_json::Value;

use crate::error::Result;
use crate::measure::percent;
use crate::terminal::{WARN, paint, safe};

/// Says, ahead of many rows, what of the file is not in use, and whether it was learned from the
/// rows that are about to be `measured`. Returns those notes. A damaged file is an error.
pub async fn warn(decider: &Decider, measured: &[Result<Value, String>]) -> Result<Vec<String>> {
    let name = decider.decision().name();
    let standing = decider.learned().await?;
    let unused = standing.and_then(|standing| standing.stale.or(standing.uncertified));
    let mut notes = Vec::from_iter(unused.map(|why| format!("{name}: {why}")));
    let seen = decider.count_learned(measured.iter().flatten()).await?;
    // A few short texts turn up in any two samples.
    if seen * 100 > measured.len() {
        notes.push(format!(
            "`{name}` was given {seen} of these {} rows as labels, so its figures are too good; \
             measure on other rows",
            measured.len()
        ));
    }
    for text in &notes {
        note!("{} {}", paint(WARN.bold(), "note:"), safe(text));
    }
    Ok(notes)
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
