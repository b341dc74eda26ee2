//! The confidence gate, as functions that also work on answers obtained elsewhere.
//!
//! ```
//! use adjure_core::{Bar, ReviewReason, gate};
//!
//! let bar = Some(Bar::new(0.7)?);
//! let lowest = gate::lowest_confidence([Some(0.9), Some(0.699)]).map(f64::from);
//! assert_eq!(gate::check(lowest, bar, false), Some(ReviewReason::BelowThreshold));
//! assert_eq!(gate::describe(lowest, bar, []), "Confidence: 0.699 (minimum 0.700)");
//! # Ok::<(), adjure_core::OutOfRange>(())
//! ```

use crate::text::apart;
use crate::{Bar, Confidence, ReviewReason};

/// The bar for the picked outcomes, each given by its own bar if it has one: the strictest,
/// with `inherited` standing in for those that have none, or for no pick at all.
pub fn bar(inherited: Option<Bar>, picks: impl IntoIterator<Item = Option<Bar>>) -> Option<Bar> {
    picks
        .into_iter()
        .map(|own| own.or(inherited))
        .max()
        .unwrap_or(inherited)
}

/// Why an answer may not be acted on, or `None` if it may. A confidence equal to the bar
/// passes. One that is not a number from 0 to 1 counts as missing.
pub fn check(
    confidence: Option<f64>,
    bar: Option<Bar>,
    require_approval: bool,
) -> Option<ReviewReason> {
    if require_approval {
        return Some(ReviewReason::RequireApproval);
    }
    let bar = bar?;
    match valid(confidence) {
        None => Some(ReviewReason::MissingConfidence),
        Some(confidence) => (confidence < bar).then_some(ReviewReason::BelowThreshold),
    }
}

/// The lowest of some fields' confidences. There is none if any of them is missing or invalid,
/// because a field does not pass on the strength of another.
pub fn lowest_confidence(fields: impl IntoIterator<Item = Option<f64>>) -> Option<Confidence> {
    fields.into_iter().map(valid).min().flatten()
}

/// A paragraph for a reviewer: the confidence, its bar, and the outcomes from the likeliest down.
pub fn describe<'a>(
    confidence: Option<f64>,
    bar: Option<Bar>,
    probabilities: impl IntoIterator<Item = (&'a str, f64)>,
) -> String {
    let mut text = match (valid(confidence), bar) {
        (Some(confidence), Some(bar)) => {
            let (confidence, bar) = apart(confidence.get(), bar.get());
            format!("Confidence: {confidence} (minimum {bar})")
        }
        (Some(confidence), None) => format!("Confidence: {confidence:.2}"),
        (None, Some(bar)) => format!("Confidence: not reported by the model (minimum {bar:.2})"),
        (None, None) => "Confidence: not reported by the model".into(),
    };
    let mut ranked: Vec<_> = probabilities.into_iter().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    for (i, (outcome, p)) in ranked.into_iter().enumerate() {
        let lead = if i == 0 { "\n\nProbabilities:" } else { "," };
        text += &format!("{lead} {outcome} {p:.2}");
    }
    text
}

fn valid(confidence: Option<f64>) -> Option<Confidence> {
    Confidence::new(confidence?).ok()
}
