//! One question's accuracy and calibration.

use serde::Serialize;

use super::Interval;

/// The number of equally wide bins in which calibration is measured.
pub const BINS: usize = 15;

/// One labelled row. Outcomes are given by their index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Case<'a> {
    /// The label.
    pub truth: usize,
    /// The value that was taken. With none the row counts as wrong.
    pub pick: Option<usize>,
    /// One probability per outcome, if the model gave them.
    pub probabilities: Option<&'a [f64]>,
}

impl Case<'_> {
    /// The likeliest outcome's probability, and whether that outcome is the label.
    fn top(&self) -> Option<(f64, bool)> {
        let p = self.probabilities.filter(|p| !p.is_empty())?;
        let top = (0..p.len()).fold(0, |best, i| if p[i] > p[best] { i } else { best });
        Some((p[top], top == self.truth))
    }

    fn brier(&self) -> Option<f64> {
        let p = self.probabilities?;
        let errors = p
            .iter()
            .enumerate()
            .map(|(i, p)| p - f64::from(i == self.truth));
        // Two outcomes make the same error twice, and custom counts it once.
        Some(errors.map(|error| error * error).sum::<f64>() / if p.len() == 2 { 2.0 } else { 1.0 })
    }
}

/// A question's figures. Those that need probabilities are absent for a model that gives none.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Quality {
    /// The share of rows whose value is the label.
    pub accuracy: Option<Interval>,
    /// The mean of the accuracies on each outcome that occurs among the labels.
    pub balanced_accuracy: Option<Interval>,
    /// For a rubric, the mean distance in levels between the value and the label.
    pub mean_error: Option<Interval>,
    /// The mean gap, over [`BINS`] bins, between the likeliest outcome's probability and how
    /// often that outcome is right. Chance alone makes it large on few rows.
    pub calibration_error: Option<Interval>,
    /// The mean squared error of the probabilities: up to 1 for two outcomes, and else up to 2.
    pub brier_score: Option<Interval>,
}

impl Quality {
    /// Measures a question with this many outcomes, which for a rubric are `ordered`.
    pub fn of(cases: &[Case<'_>], outcomes: usize, ordered: bool) -> Self {
        let mut tallies = vec![(0, 0); outcomes];
        for case in cases {
            if let Some((right, all)) = tallies.get_mut(case.truth) {
                *right += usize::from(case.pick == Some(case.truth));
                *all += 1;
            }
        }
        let recalls = tallies
            .iter()
            .filter_map(|(right, all)| Interval::share(*right, *all));
        let distance = |case: &Case<'_>| Some(case.pick?.abs_diff(case.truth) as f64);
        let distances: Vec<f64> = cases
            .iter()
            .filter(|_| ordered)
            .filter_map(distance)
            .collect();
        let briers: Vec<f64> = cases.iter().filter_map(Case::brier).collect();
        Self {
            accuracy: Interval::share(tallies.iter().map(|(right, _)| right).sum(), cases.len()),
            balanced_accuracy: Interval::mean_of(&recalls.collect::<Vec<_>>()),
            mean_error: Interval::mean(&distances, outcomes.saturating_sub(1) as f64),
            calibration_error: calibration_error(cases),
            brier_score: Interval::mean(&briers, if outcomes == 2 { 1.0 } else { 2.0 }),
        }
    }
}

/// The rows whose likeliest outcome has about the same probability.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bin {
    /// How many there are.
    pub rows: usize,
    /// The mean of that probability.
    pub probability: f64,
    /// How often that outcome is right.
    pub accuracy: Interval,
}

/// The bins that hold any rows, from the least probability up.
pub fn reliability(cases: &[Case<'_>]) -> Vec<Bin> {
    let bin = |(rows, right, sum): (usize, usize, f64)| {
        Some(Bin {
            rows,
            probability: sum / rows as f64,
            accuracy: Interval::share(right, rows)?,
        })
    };
    binned(cases).into_iter().filter_map(bin).collect()
}

/// Per bin: the rows, those that are right, and the sum of their probabilities.
fn binned(cases: &[Case<'_>]) -> [(usize, usize, f64); BINS] {
    let mut bins = [(0, 0, 0.0); BINS];
    for (p, right) in cases.iter().filter_map(Case::top) {
        let bin = &mut bins[bin_of(p)];
        *bin = (bin.0 + 1, bin.1 + usize::from(right), bin.2 + p);
    }
    bins
}

fn bin_of(p: f64) -> usize {
    ((p * BINS as f64) as usize).min(BINS - 1)
}

/// With each row's gap signed as its bin's is, the error is a plain mean, and has its interval.
fn calibration_error(cases: &[Case<'_>]) -> Option<Interval> {
    let signs = binned(cases).map(|(_, right, sum)| (right as f64 - sum).signum());
    let gap = |(p, right): (f64, bool)| signs[bin_of(p)] * (f64::from(right) - p);
    let gaps: Vec<f64> = cases.iter().filter_map(Case::top).map(gap).collect();
    Interval::mean(&gaps, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(truth: usize, pick: usize, probabilities: &[f64]) -> Case<'_> {
        let (pick, probabilities) = (Some(pick), Some(probabilities));
        Case {
            truth,
            pick,
            probabilities,
        }
    }

    fn near(interval: Option<Interval>, expected: f64) -> bool {
        (interval.unwrap().value - expected).abs() < 1e-12
    }

    #[test]
    fn figures_match_a_worked_example() {
        let cases = [
            case(0, 0, &[0.9, 0.1, 0.0]),
            case(0, 0, &[0.9, 0.0, 0.1]),
            case(0, 2, &[0.1, 0.0, 0.9]),
            case(1, 1, &[0.25, 0.5, 0.25]),
        ];
        let quality = Quality::of(&cases, 3, true);
        assert!(near(quality.accuracy, 0.75));
        assert!(near(quality.balanced_accuracy, (2.0 / 3.0 + 1.0) / 2.0));
        assert!(near(quality.mean_error, 0.5));
        assert!(near(quality.calibration_error, (0.7 + 0.5) / 4.0));
        assert!(near(
            quality.brier_score,
            (0.02 + 0.02 + 1.62 + 0.375) / 4.0
        ));
        let rows: Vec<usize> = reliability(&cases).iter().map(|bin| bin.rows).collect();
        assert_eq!(rows, [1, 3]);
    }

    #[test]
    fn a_missing_answer_is_wrong_and_has_no_calibration() {
        let unanswered = Case {
            truth: 1,
            pick: None,
            probabilities: None,
        };
        let bare = Case {
            pick: Some(1),
            ..unanswered
        };
        let quality = Quality::of(&[unanswered, bare], 2, false);
        assert!(near(quality.accuracy, 0.5));
        assert_eq!(
            (
                quality.calibration_error,
                quality.brier_score,
                quality.mean_error
            ),
            (None, None, None)
        );
    }
}
