//! Whether one way of answering is better than another on the same rows.

use serde::Serialize;
use statrs::distribution::{Binomial, DiscreteCDF};

/// McNemar's exact test. Only the rows on which the two disagree say anything.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Paired {
    /// Rows that the first gets wrong and the second right.
    pub fixed: usize,
    /// Rows that the first gets right and the second wrong.
    pub broken: usize,
    /// The chance of a split at least this uneven, either way, if both were equally good.
    pub p_value: f64,
}

impl Paired {
    /// Tests rows given as whether the first, and whether the second, is right.
    pub fn of(rows: impl IntoIterator<Item = (bool, bool)>) -> Self {
        let (mut fixed, mut broken) = (0, 0);
        for (first, second) in rows {
            fixed += usize::from(second && !first);
            broken += usize::from(first && !second);
        }
        let coin = Binomial::new(0.5, (fixed + broken) as u64);
        let tail = coin.map_or(1.0, |coin| coin.cdf(fixed.min(broken) as u64));
        Self {
            fixed,
            broken,
            p_value: (2.0 * tail).min(1.0),
        }
    }
}

/// Holm's correction, so that trying many rivals does not make one of them win by luck.
pub fn holm<'a>(tests: impl IntoIterator<Item = &'a mut Paired>) {
    let mut ranked: Vec<&mut f64> = tests.into_iter().map(|test| &mut test.p_value).collect();
    ranked.sort_by(|a, b| a.total_cmp(b));
    let (count, mut floor) = (ranked.len(), 0.0_f64);
    for (rank, p) in ranked.into_iter().enumerate() {
        floor = floor.max(*p * (count - rank) as f64).min(1.0);
        *p = floor;
    }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;

    fn split(fixed: usize, broken: usize) -> Paired {
        let agreed = [(true, true), (false, false)];
        Paired::of(
            repeat_n((false, true), fixed)
                .chain(repeat_n((true, false), broken))
                .chain(agreed),
        )
    }

    #[test]
    fn the_p_value_is_the_exact_binomial_one() {
        assert!((split(9, 1).p_value - 22.0 / 1024.0).abs() < 1e-12);
        assert_eq!(split(1, 9).p_value, split(9, 1).p_value);
        assert_eq!((split(4, 4).p_value, split(0, 0).p_value), (1.0, 1.0));
    }

    #[test]
    fn more_rivals_need_more_evidence() {
        let mut tests = [0.04, 0.01, 0.03].map(|p_value| Paired {
            p_value,
            ..split(0, 0)
        });
        holm(&mut tests);
        assert_eq!(tests.map(|test| test.p_value), [0.06, 0.03, 0.06]);
    }
}
