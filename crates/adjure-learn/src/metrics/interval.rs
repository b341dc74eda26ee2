//! A measured figure and how far chance could have moved it.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The normal quantile of a two-sided 95% interval.
const Z: f64 = 1.959_963_984_540_054;

/// A figure with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    /// The figure as measured.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Interval {
    /// The share `hits` of `total`, with Wilson's interval. There is no share of nothing.
    pub fn share(hits: usize, total: usize) -> Option<Self> {
        let (n, value) = (total as f64, hits as f64 / total as f64);
        let centre = (value + Z * Z / (2.0 * n)) / (1.0 + Z * Z / n);
        let half = Z / (n + Z * Z) * (n * value * (1.0 - value) + Z * Z / 4.0).sqrt();
        (total > 0).then(|| Self::within(value, centre - half, centre + half, 1.0))
    }

    /// The mean of `terms`, which is known to lie from 0 to `most`, with Student's interval.
    pub fn mean(terms: &[f64], most: f64) -> Option<Self> {
        let n = terms.len() as f64;
        let value = terms.iter().sum::<f64>() / n;
        let squares: f64 = terms.iter().map(|term| (term - value).powi(2)).sum();
        let half = match StudentsT::new(0.0, 1.0, n - 1.0) {
            // Terms that all agree show no spread, yet 3 in n unseen ones could be anything.
            Ok(t) if squares > 1e-18 => t.inverse_cdf(0.975) * (squares / (n - 1.0) / n).sqrt(),
            _ => most * 3.0 / n,
        };
        (!terms.is_empty()).then(|| Self::within(value, value - half, value + half, most))
    }

    /// The mean of independent shares. Their margins add in squares, on each side apart.
    pub fn mean_of(shares: &[Self]) -> Option<Self> {
        let n = shares.len() as f64;
        let value = shares.iter().map(|share| share.value).sum::<f64>() / n;
        let margin = |side: fn(&Self) -> f64| {
            let squares = shares
                .iter()
                .map(|share| (side(share) - share.value).powi(2));
            squares.sum::<f64>().sqrt() / n
        };
        let (low, high) = (value - margin(|s| s.low), value + margin(|s| s.high));
        (!shares.is_empty()).then(|| Self::within(value, low, high, 1.0))
    }

    fn within(value: f64, low: f64, high: f64, most: f64) -> Self {
        Self {
            value,
            low: low.max(0.0).min(value),
            high: high.min(most).max(value),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rounded(interval: Option<Interval>) -> [f64; 3] {
        let Interval { value, low, high } = interval.unwrap();
        [value, low, high].map(|x| (x * 1e4).round() / 1e4)
    }

    /// The expected ends are those of SciPy's `binomtest(..).proportion_ci(method="wilson")`.
    #[test]
    fn shares_have_wilson_intervals() {
        assert_eq!(rounded(Interval::share(81, 263)), [0.308, 0.2553, 0.3662]);
        assert_eq!(rounded(Interval::share(0, 20)), [0.0, 0.0, 0.1611]);
        assert_eq!(Interval::share(0, 0), None);
    }

    #[test]
    fn means_have_student_intervals() {
        assert_eq!(
            rounded(Interval::mean(&[1.0, 2.0, 3.0, 4.0], 9.0)),
            [2.5, 0.4457, 4.5543]
        );
        assert_eq!(Interval::mean(&[], 1.0), None);
    }

    #[test]
    fn agreeing_terms_do_not_claim_certainty() {
        assert_eq!(rounded(Interval::mean(&[0.0; 30], 1.0)), [0.0, 0.0, 0.1]);
        assert_eq!(rounded(Interval::mean(&[1.0], 4.0)), [1.0, 0.0, 4.0]);
    }
}
