//! Records, times and numbers in the pages' words.

use adjure::text::plain;
use adjure::{DecidedBy, Decision, Queued, Record, ReviewReason, Status, Verdict};
use jiff::Timestamp;
use serde_json::Value;

/// A message as a sentence of its own.
pub(super) fn sentence(message: &str) -> String {
    let mut letters = message.trim_end_matches('.').chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    let stop = (!message.ends_with('?')).then_some('.');
    first.chain(letters).chain(stop).collect()
}

/// The first `most` characters.
pub(super) fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.into(),
    }
}

/// An input on one line.
pub(super) fn excerpt(input: &Value) -> String {
    match input {
        Value::Object(fields) => {
            let cells = fields.values().take(8).map(|cell| clip(&plain(cell), 200));
            clip(&cells.collect::<Vec<_>>().join(" · "), 200)
        }
        other => clip(&plain(other), 200),
    }
}

/// An action, with levels by name where it is made of values.
pub(super) fn action(decision: &Decision, action: &Value) -> String {
    let bare = decision.definition().rules.is_empty();
    let shown = |name: &str, value| match decision.field(name).filter(|_| bare) {
        Some(field) => format!("{name}: {}", field.show(value)),
        None => format!("{name}: {}", plain(value)),
    };
    let mut fields = decision.fields();
    let text = match (action, fields.next(), fields.next()) {
        (Value::Object(parts), ..) => parts
            .iter()
            .map(|(name, value)| shown(name, value))
            .collect::<Vec<_>>()
            .join(", "),
        (Value::Array(picks), ..) if picks.is_empty() => "none".into(),
        (_, Some(only), None) if bare => only.show(action),
        _ => plain(action).into(),
    };
    clip(&text, 120)
}

/// Why a person is asked, in a few words.
pub(super) fn why(record: &Record) -> &'static str {
    match (record.queued, record.review) {
        (Some(Queued::Audit), _) => "Audit",
        (Some(Queued::Sample), _) => "Sample",
        (_, Some(ReviewReason::RequireApproval)) => "Needs approval",
        (_, Some(ReviewReason::Unfamiliar)) => "Unfamiliar input",
        (_, Some(ReviewReason::MissingConfidence)) => "No confidence",
        (_, Some(ReviewReason::BelowThreshold)) => "Under the bar",
        (_, Some(ReviewReason::Uncertified)) => "Uncertified",
        (_, None) => "",
    }
}

/// How a record stands, and who saw to that.
pub(super) fn standing(record: &Record) -> String {
    let resolution = record.resolution.as_ref();
    let reviewer = resolution
        .and_then(|resolution| resolution.reviewer.as_deref())
        .unwrap_or_default();
    match (
        record.decided_by,
        resolution.map(|resolution| resolution.verdict),
    ) {
        (Some(DecidedBy::Model), Some(_)) => format!("Automatic, audited by {reviewer}"),
        (Some(DecidedBy::Model), None) => "Automatic".into(),
        (Some(DecidedBy::Policy), _) => "Failed".into(),
        (Some(DecidedBy::Timeout), _) => "Expired".into(),
        (Some(DecidedBy::TimeoutDefault), _) if record.status == Status::Decided => {
            "Approved at the timeout".into()
        }
        (Some(DecidedBy::TimeoutDefault), _) => "Rejected at the timeout".into(),
        (_, Some(Verdict::Edit)) if record.queued == Some(Queued::Sample) => {
            format!("Labelled by {reviewer}")
        }
        (_, Some(Verdict::Edit)) => format!("Corrected by {reviewer}"),
        (_, Some(Verdict::Reject)) => format!("Rejected by {reviewer}"),
        (_, Some(_)) => format!("Approved by {reviewer}"),
        (_, None) => "Pending".into(),
    }
}

/// A time as its distance from now.
pub(super) fn when(time: Timestamp) -> String {
    let seconds = Timestamp::now().as_second() - time.as_second();
    let length = match seconds.abs() {
        0..60 if seconds >= 0 => return "just now".into(),
        s @ 0..60 => format!("{s} s"),
        s @ 60..3600 => format!("{} min", s / 60),
        s @ 3600..172_800 => format!("{} h", s / 3600),
        s => format!("{} days", s / 86_400),
    };
    if seconds < 0 {
        format!("in {length}")
    } else {
        format!("{length} ago")
    }
}

/// A share as a percentage. Only all is 100%, and only none is 0%.
pub(super) fn percent(share: Option<f64>) -> String {
    match share.map(|share| share * 100.0) {
        None => "–".into(),
        Some(p) if p > 0.0 && p < 1.0 => "<1%".into(),
        Some(p) if p > 99.0 && p < 100.0 => ">99%".into(),
        Some(p) => format!("{p:.0}%"),
    }
}

/// A count with its thousands set off.
pub(super) fn count(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}
