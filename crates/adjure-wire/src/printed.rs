//! An answer's numbers as a server prints them.
//!
//! Clients check in decimal arithmetic that probabilities sum to 1 and give the score. Rounding by
//! largest remainder makes both exact, where rounding each number alone would not.

use adjure_core::{Estimate, Kind};

/// Probabilities are printed as whole millionths.
const UNITS: u64 = 1_000_000;

pub(crate) struct Printed {
    pub probabilities: Vec<f64>,
    /// The index of the option picked.
    pub pick: usize,
    pub score: f64,
    /// By the protocols' own formulas: `peak`, or for a rubric `ordinal` about the mode.
    pub confidence: f64,
}

impl Printed {
    pub fn new(kind: &Kind, estimate: &Estimate) -> Self {
        let distribution = &estimate.distribution;
        let counts = largest_remainder(distribution.as_slice());
        let share = |count: u64| count as f64 / UNITS as f64;
        let confidence = match kind {
            Kind::Score(_) => distribution.ordinal(distribution.mode()),
            _ => distribution.peak(),
        };
        Self {
            score: share((0..).zip(&counts).map(|(i, count)| i * count).sum()),
            probabilities: counts.into_iter().map(share).collect(),
            pick: estimate.pick,
            confidence: confidence.get(),
        }
    }
}

fn largest_remainder(probabilities: &[f64]) -> Vec<u64> {
    let scaled = |i: usize| probabilities[i] * UNITS as f64;
    let mut order: Vec<usize> = (0..probabilities.len()).collect();
    let mut counts: Vec<u64> = order.iter().map(|i| scaled(*i) as u64).collect();
    let missing = UNITS.saturating_sub(counts.iter().sum());
    // The sort is stable, so of equal options the first stays the likeliest.
    order.sort_by(|a, b| scaled(*b).fract().total_cmp(&scaled(*a).fract()));
    for i in order.into_iter().take(missing as usize) {
        counts[i] += 1;
    }
    counts
}
