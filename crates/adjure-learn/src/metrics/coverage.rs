//! How much a gate automates, against how often it is then wrong.

use serde::Serialize;

use super::Interval;

/// What a gate does with some labelled rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Coverage {
    /// The rows acted on.
    pub acted: usize,
    /// Those of them whose action is not the one that the labels give.
    pub wrong: usize,
    /// The share of all rows that is acted on.
    pub automated: Option<Interval>,
    /// The share of those that is wrong.
    pub error: Option<Interval>,
}

impl Coverage {
    /// Of `rows` rows, `acted` were acted on and `wrong` of those wrongly.
    pub fn new(rows: usize, acted: usize, wrong: usize) -> Self {
        Self {
            acted,
            wrong,
            automated: Interval::share(acted, rows),
            error: Interval::share(wrong, acted),
        }
    }
}

/// The coverage at each of `bars`. A row is its confidence, or none if no bar lets it pass, and
/// whether its action is wrong. A confidence equal to a bar passes, as at the gate.
pub fn coverage_curve(rows: &[(Option<f64>, bool)], bars: &[f64]) -> Vec<Coverage> {
    let at = |bar: &f64| {
        let passed = rows
            .iter()
            .filter(|(confidence, _)| *confidence >= Some(*bar));
        let wrong = passed.clone().filter(|(_, wrong)| *wrong).count();
        Coverage::new(rows.len(), passed.count(), wrong)
    };
    bars.iter().map(at).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_higher_bar_acts_on_fewer_rows() {
        let rows = [
            (Some(0.9), false),
            (Some(0.5), true),
            (Some(0.5), false),
            (None, true),
        ];
        let curve = coverage_curve(&rows, &[0.0, 0.5, 0.51, 1.0]);
        let counts: Vec<_> = curve.iter().map(|at| (at.acted, at.wrong)).collect();
        assert_eq!(counts, [(3, 1), (3, 1), (1, 0), (0, 0)]);
        assert_eq!(curve[0].automated.unwrap().value, 0.75);
        assert_eq!(curve[3].error, None);
    }
}
