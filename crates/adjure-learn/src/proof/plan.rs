//! Fixes the thresholds and their order before any certifying row is looked at.

use statrs::distribution::{ContinuousCDF, Normal};

use super::roles::MAX_CERTIFYING_ROWS;
use super::{Bounds, Case, Tally};

/// How many thresholds there are, at equal steps in the share automated.
const STEPS: usize = 200;
/// An attempt with a smaller chance of passing is not worth its part of the risk.
const WORTH_TRYING: f64 = 0.1;
/// The chance of passing for which rows are asked.
const LIKELY: f64 = 0.7;
/// A certificate that automates less than this is not worth labelling for.
const USEFUL: f64 = 0.1;

/// Thresholds from strictest to loosest, with what validation expects of each.
#[derive(Clone, Debug)]
pub struct Plan {
    bounds: Bounds,
    validated: usize,
    steps: Vec<Step>,
}

#[derive(Clone, Debug)]
struct Step {
    threshold: f64,
    /// The test of `max_error`, then those of `max_miss`.
    tests: Vec<Expected>,
}

/// What one test is expected to see.
#[derive(Clone, Copy, Debug)]
struct Expected {
    /// The share of all rows that it counts.
    counted: f64,
    wrong: f64,
    bound: f64,
}

/// What it would take to get a certificate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outlook {
    /// More certifying rows.
    Needs {
        /// About how many in all.
        rows: usize,
        /// The share that they would automate.
        automated: f64,
        /// The action whose `max_miss` is hardest to prove, if it is harder than `max_error`.
        because_of: Option<usize>,
    },
    /// The answers are not good enough at any useful threshold.
    OutOfReach {
        /// The lowest error at a useful threshold. There is none if the gate stops nearly every row.
        lowest_error: Option<f64>,
    },
}

impl Plan {
    /// Plans from `validated`: training rows, each decided by heads that were fitted without it.
    pub fn new(validated: &[Case], bounds: Bounds) -> Self {
        let mut scores: Vec<f64> = validated.iter().filter_map(|case| case.score).collect();
        scores.sort_by(|a, b| b.total_cmp(a));
        let stride = scores.len().div_ceil(STEPS).max(1);
        let mut thresholds: Vec<f64> = scores.into_iter().step_by(stride).chain([0.0]).collect();
        thresholds.dedup();
        let all = validated.len().max(1) as f64;
        let step = |threshold: f64| {
            let automated = Tally::automated(validated, threshold);
            // A handful of mistakes is a noisy guide, so the scores' own forecast gets half a say.
            let scored = validated.iter().filter(|case| case.is_automated(threshold));
            let forecast: f64 = scored.filter_map(|case| Some(1.0 - case.score?)).sum();
            let seen = automated.wrong as f64;
            let say = if forecast > 0.0 {
                5.0 / (10.0 + seen)
            } else {
                0.0
            };
            let error = Expected {
                counted: automated.rows as f64 / all,
                wrong: (seen + say * (forecast - seen)) / automated.rows.max(1) as f64,
                bound: bounds.max_error,
            };
            let misses = bounds.max_miss.iter().map(|&(action, bound)| {
                let missed = Tally::missed(validated, action, threshold);
                Expected {
                    counted: missed.rows as f64 / all,
                    wrong: missed.share(),
                    bound,
                }
            });
            let tests = [error].into_iter().chain(misses).collect();
            Step { threshold, tests }
        };
        Self {
            steps: thresholds.into_iter().map(step).collect(),
            validated: validated.len(),
            bounds,
        }
    }

    /// Whether `rows` certifying rows have a real chance. Until they do, leave them unseen: an
    /// attempt that is not made takes no risk.
    pub fn is_worth_trying(&self, rows: usize, risk: f64) -> bool {
        let can_pass = self.bounds.can_be_proven_by(rows, risk);
        can_pass
            && self
                .chances(rows, risk)
                .any(|chance| chance >= WORTH_TRYING)
    }

    /// The loosest threshold that `cases` prove, with a chance of at most `risk` that it is false.
    ///
    /// Testing starts at the threshold that is likeliest to pass, goes on to looser ones, and stops
    /// at the first failure. In a fixed order only the first false one can mislead.
    pub fn certify(&self, cases: &[Case], risk: f64) -> Option<f64> {
        let chances: Vec<f64> = self.chances(cases.len(), risk).collect();
        let best = chances.iter().copied().fold(0.0, f64::max);
        let first = chances.iter().rposition(|chance| *chance >= 0.995 * best)?;
        let thresholds = self.steps[first..].iter().map(|step| step.threshold);
        thresholds
            .take_while(|threshold| self.bounds.hold(cases, *threshold, risk))
            .last()
    }

    /// The share that `rows` certifying rows would probably automate, if that is a useful one.
    pub fn likely_share(&self, rows: usize, risk: f64) -> Option<f64> {
        Some(self.likely_step(rows, risk)?.tests[0].counted)
    }

    /// What an attempt at `risk` would need, if the answers stay as good as they are.
    pub fn outlook(&self, risk: f64) -> Outlook {
        let sizes = std::iter::successors(Some(10), |rows| Some(rows + rows / 10));
        for rows in sizes.take_while(|rows| *rows <= MAX_CERTIFYING_ROWS) {
            if let Some(step) = self.likely_step(rows, risk) {
                let chance = |test: &usize| step.tests[*test].chance(rows, risk, f64::INFINITY);
                let hardest = (0..step.tests.len()).min_by(|a, b| chance(a).total_cmp(&chance(b)));
                let miss = hardest.and_then(|test| self.bounds.max_miss.get(test.checked_sub(1)?));
                return Outlook::Needs {
                    rows,
                    automated: step.tests[0].counted,
                    because_of: miss.map(|(action, _)| *action),
                };
            }
        }
        let errors = self.useful().map(|step| step.tests[0].wrong);
        Outlook::OutOfReach {
            lowest_error: errors.min_by(f64::total_cmp),
        }
    }

    fn useful(&self) -> impl DoubleEndedIterator<Item = &Step> {
        (self.steps.iter()).filter(|step| step.tests[0].counted >= USEFUL)
    }

    fn likely_step(&self, rows: usize, risk: f64) -> Option<&Step> {
        (self.useful()).rfind(|step| step.chance(rows, risk, f64::INFINITY) >= LIKELY)
    }

    fn chances(&self, rows: usize, risk: f64) -> impl Iterator<Item = f64> {
        (self.steps.iter()).map(move |step| step.chance(rows, risk, self.validated.max(1) as f64))
    }
}

impl Step {
    fn chance(&self, rows: usize, risk: f64, validated: f64) -> f64 {
        let chances = self.tests.iter().map(|t| t.chance(rows, risk, validated));
        chances.product()
    }
}

impl Expected {
    /// The chance of passing on `rows` rows, when the expectation itself rests on `validated`. It
    /// only guides the plan, so the normal approximation on the arcsine scale will do.
    fn chance(&self, rows: usize, risk: f64, validated: f64) -> f64 {
        let (normal, counted) = (Normal::standard(), self.counted * rows as f64);
        if self.bound >= 1.0 {
            return 1.0;
        } else if (1.0 - self.bound).powf(counted * 1.2) > risk {
            return 0.0;
        }
        let angle = |share: f64| share.clamp(0.0, 1.0).sqrt().asin();
        let room = angle(self.bound) - angle(self.wrong + 0.5 / counted);
        let margin = 2.0 * counted.sqrt() * room + normal.inverse_cdf(risk);
        normal.cdf(margin / (1.0 + rows as f64 / validated).sqrt())
    }
}
