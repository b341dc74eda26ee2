//! The test of a bound against audits, consulted after every one.

use adjure_learn::Evidence;
use rand::RngExt;

use crate::{RUNS, count};

/// In how many runs a bound of 5% is contradicted, given so many audits at each true error.
fn contradicted(phases: &[(usize, f64)]) -> usize {
    count(&format!("contradicted by {phases:?}"), |random| {
        let mut evidence = Evidence::against(0.05);
        for (audits, error) in phases {
            (0..*audits).for_each(|_| evidence.observe(random.random_bool(*error)));
        }
        evidence.contradicts()
    })
}

#[test]
fn a_bound_that_just_holds_is_seldom_contradicted() {
    assert!(contradicted(&[(5000, 0.05)]) <= RUNS / 20);
}

#[test]
fn a_broken_bound_is_soon_contradicted() {
    assert!(contradicted(&[(15, 0.5)]) > RUNS * 9 / 10);
    assert!(contradicted(&[(80, 0.2)]) > RUNS * 9 / 10);
    assert!(contradicted(&[(500, 0.1)]) > RUNS * 9 / 10);
}

#[test]
fn a_long_good_run_does_not_hide_a_change() {
    assert!(contradicted(&[(5000, 0.01), (200, 0.2)]) > RUNS * 9 / 10);
}

#[test]
fn cases_that_went_to_review_count_for_a_bound_on_misses() {
    // Half of the true cases are reviewed and 18% of the others missed, so 9% of all are.
    let contradicted = |miss: f64| {
        count(&format!("contradicted by misses of {miss}"), |random| {
            let mut evidence = Evidence::against(0.1);
            for _ in 0..10_000 {
                if random.random_bool(0.5) {
                    evidence.observe_reviewed(0.1);
                } else if random.random_bool(0.1) {
                    evidence.observe(random.random_bool(2.0 * miss));
                }
            }
            evidence.contradicts()
        })
    };
    assert!(contradicted(0.09) <= RUNS / 20);
    assert!(contradicted(0.2) > RUNS * 9 / 10);
}
