//! Distributions over outcomes, and the arithmetic that takes values and confidence from them.

use crate::{AnswerError, Confidence, Probability};

/// One probability per outcome, in the question's order, summing to 1.
///
/// The outcomes of a yes/no question are no, then yes.
#[derive(Clone, Debug, PartialEq)]
pub struct Distribution(Vec<f64>);

impl Distribution {
    /// Scales non-negative weights so that they sum to 1.
    pub fn new(mut weights: Vec<f64>) -> Result<Self, AnswerError> {
        let sum: f64 = weights.iter().sum();
        if weights.iter().any(|weight| *weight < 0.0) || !sum.is_normal() {
            return Err(AnswerError::Sum(sum));
        }
        // Dividing by a sum that is 1 but for its last bit would move a 0.3 under a bar of 0.3.
        let divisor = if (sum - 1.0).abs() < 1e-12 { 1.0 } else { sum };
        for weight in &mut weights {
            *weight = (*weight / divisor).min(1.0);
        }
        Ok(Self(weights))
    }

    /// The softmax of `logits`.
    pub fn from_logits(logits: &[f64]) -> Result<Self, AnswerError> {
        let top = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        Self::new(logits.iter().map(|logit| (logit - top).exp()).collect())
    }

    /// The distribution of a yes/no question.
    pub fn yes_no(yes: Probability) -> Self {
        Self(vec![tidy(1.0 - yes.get()), yes.get()])
    }

    /// The probabilities, in outcome order.
    pub fn as_slice(&self) -> &[f64] {
        &self.0
    }

    /// The probability of the last outcome, which for a yes/no question is yes.
    pub fn yes(&self) -> Probability {
        Probability::saturating(self.0.last().copied().unwrap_or_default())
    }

    /// The likeliest outcome. A tie goes to the first.
    pub fn mode(&self) -> usize {
        (0..self.0.len()).fold(0, |best, i| if self.0[i] > self.0[best] { i } else { best })
    }

    /// The mean index: a rubric's score.
    pub fn mean(&self) -> f64 {
        tidy(self.0.iter().enumerate().map(|(i, p)| i as f64 * p).sum())
    }

    /// The confidence of a choice: 0 when flat, 1 when one option has all the mass.
    pub fn peak(&self) -> Confidence {
        let n = self.0.len() as f64;
        if self.0.len() < 2 {
            return Confidence::ONE;
        }
        Confidence::rounded((n * self.0[self.mode()] - 1.0) / (n - 1.0))
    }

    /// The confidence of a rubric: how close the mass lies to the level `centre`, against a
    /// flat distribution's spread.
    pub fn ordinal(&self, centre: usize) -> Confidence {
        let n = self.0.len() as f64;
        if self.0.len() < 2 {
            return Confidence::ONE;
        }
        let levels = || (0..self.0.len()).map(|i| i as f64);
        let flat = levels().map(|i| (i - (n - 1.0) / 2.0).abs()).sum::<f64>() / n;
        let distances = levels().map(|i| (i - centre as f64).abs());
        let spread: f64 = distances.zip(&self.0).map(|(d, p)| d * p).sum();
        Confidence::rounded(1.0 - spread / flat)
    }
}

/// Drops the noise that a few additions leave in the last bits.
fn tidy(value: f64) -> f64 {
    (value * 1e12).round() / 1e12
}

/// Whether `yes` reaches `threshold`, and how far it is from it as a share of the room on its side.
pub fn verdict(yes: Probability, threshold: Probability) -> (bool, Confidence) {
    let (p, t) = (yes.get(), threshold.get());
    let room = if p >= t { 1.0 - t } else { t };
    let distance = if room > 0.0 {
        (p - t).abs() / room
    } else {
        0.0
    };
    (p >= t, Confidence::rounded(distance))
}

/// The level that a score stands for on a rubric of `levels` levels. Halves go up.
pub fn level(score: f64, levels: usize) -> usize {
    ((score + 0.5) as usize).min(levels.saturating_sub(1))
}

/// The highest level L above `level` with P(L or above) of at least `at`, and that probability.
pub fn escalate(level: usize, probabilities: &[f64], at: Probability) -> Option<(usize, f64)> {
    let mut tail = 0.0;
    (level + 1..probabilities.len()).rev().find_map(|higher| {
        tail += probabilities[higher];
        (tail >= at.get()).then_some((higher, tail))
    })
}
