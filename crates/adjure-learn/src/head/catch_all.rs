//! An option such as `other` stands for all that is not listed, which no few examples describe.
//! So it also wins wherever every option is weak.

use serde::{Deserialize, Serialize};

/// With a larger share of the rows than this, a head has seen enough of it.
const RARE: f64 = 0.1;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct CatchAll {
    outcome: usize,
    /// It wins when no logit reaches this.
    floor: f32,
}

/// The likeliest outcome and its logit.
fn top(logits: &[f32]) -> (usize, f32) {
    let top = logits.iter().copied().enumerate();
    top.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}

impl CatchAll {
    /// The highest floor that costs validated `rows` no more than one standard error of accuracy.
    pub fn fit<'a>(outcome: usize, rows: impl Iterator<Item = (&'a [f32], usize)>) -> Option<Self> {
        let mut rows: Vec<_> = rows.map(|(logits, label)| (top(logits), label)).collect();
        let own = rows.iter().filter(|(_, label)| *label == outcome).count();
        if own as f64 > RARE * rows.len() as f64 {
            return None;
        }
        rows.sort_by(|a, b| a.0.1.total_cmp(&b.0.1));
        let right = rows
            .iter()
            .filter(|((pick, _), label)| pick == label)
            .count() as f64;
        let mut allowed = (right * (1.0 - right / rows.len() as f64)).sqrt();
        let ((_, floor), _) = rows.into_iter().find(|((pick, _), label)| {
            allowed += f64::from(*label == outcome) - f64::from(pick == label);
            allowed < 0.0
        })?;
        Some(Self { outcome, floor })
    }

    pub fn apply(self, logits: &mut [f32]) {
        if top(logits).1 < self.floor
            && let Some(logit) = logits.get_mut(self.outcome)
        {
            *logit = self.floor;
        }
    }
}
