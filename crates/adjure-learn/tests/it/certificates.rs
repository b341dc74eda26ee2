//! How often a certificate is false. Copies of rows are simulated in `adjure`, which merges them.

use std::assert_matches;

use adjure_learn::{Bounds, Case, Outlook, Plan, RISK, RowKey, certifying_share, risk_of};
use rand::{RngExt, SeedableRng};

use crate::{RUNS, Random, count};

/// With a risk of a tenth, more false certificates than this have a chance of about 1%.
const MOST_FALSE: usize = 66;
const BOUND: f64 = 0.05;

/// Equally likely scores, each with its true chance of a wrong action.
struct World(Vec<(f64, f64)>);

impl World {
    /// `error` is given a score's place from 0, the surest, to 1. The scores flatter every world.
    fn new(scores: usize, error: impl Fn(f64) -> f64) -> Self {
        let places = (0..scores).map(|i| (i as f64 + 0.5) / scores as f64);
        Self(places.map(|at| (1.0 - 0.05 * at, error(at))).collect())
    }

    fn draw(&self, rows: usize, random: &mut Random) -> Vec<Case> {
        let case = |_| {
            let (score, error) = self.0[random.random_range(0..self.0.len())];
            Case {
                score: Some(score),
                familiar: true,
                truth: Some(0),
                wrong: random.random_bool(error),
            }
        };
        (0..rows).map(case).collect()
    }

    fn breaks_the_bound(&self, threshold: f64) -> bool {
        let automated = self.0.iter().filter(|(score, _)| *score >= threshold);
        automated.map(|(_, error)| error - BOUND).sum::<f64>() > 0.0
    }

    /// A first attempt, made however small its chance.
    fn certify(&self, rows: usize, random: &mut Random) -> Option<f64> {
        plan(&self.draw(2 * rows, random)).certify(&self.draw(rows, random), risk_of(1))
    }

    fn false_certificates(&self, what: &str, rows: usize) -> usize {
        count(what, |random| {
            (self.certify(rows, random)).is_some_and(|at| self.breaks_the_bound(at))
        })
    }
}

fn plan(validated: &[Case]) -> Plan {
    let (max_error, max_miss) = (BOUND, Vec::new());
    Plan::new(
        validated,
        Bounds {
            max_error,
            max_miss,
        },
    )
}

/// Every certificate is false here, by as little as can be.
fn borderline(scores: usize) -> World {
    World::new(scores, |_| BOUND + 0.001)
}

/// The surest 60% keep the bound.
fn rising(scores: usize) -> World {
    World::new(scores, |at| BOUND * 4.0 * (at / 0.6).powi(3))
}

#[test]
fn few_certificates_are_false() {
    assert!(borderline(1000).false_certificates("false, borderline", 1000) <= MOST_FALSE);
    assert!(rising(1000).false_certificates("false, rising", 1000) <= MOST_FALSE);
}

#[test]
fn few_are_false_with_tied_scores() {
    assert!(borderline(1).false_certificates("false, one score", 1000) <= MOST_FALSE);
    assert!(borderline(3).false_certificates("false, three scores", 1000) <= MOST_FALSE);
    assert!(rising(8).false_certificates("false, eight rising scores", 1000) <= MOST_FALSE);
}

#[test]
fn few_are_false_with_small_samples() {
    for rows in [20, 60, 100] {
        let what = format!("false, {rows} rows");
        assert!(borderline(1000).false_certificates(&what, rows) <= MOST_FALSE);
    }
}

#[test]
fn few_are_false_when_learning_is_repeated_every_50_labels() {
    let world = borderline(100);
    let ever_certified = count("false, 20 attempts", |random| {
        let key = |_| RowKey::new(&random.random::<u64>().to_string());
        let keys: Vec<RowKey> = (0..1100).map(key).collect();
        let cases = world.draw(keys.len(), random);
        (1..=20).any(|attempt| {
            let rows = 100 + 50 * attempt;
            let (mut held_out, mut training) = (Vec::new(), Vec::new());
            for (key, case) in keys.iter().zip(&cases).take(rows) {
                match key.certifies(certifying_share(rows, true)) {
                    true => held_out.push(*case),
                    false => training.push(*case),
                }
            }
            (plan(&training).certify(&held_out, risk_of(attempt))).is_some()
        })
    });
    assert!(ever_certified <= MOST_FALSE);
    assert!((1..100_000).map(risk_of).sum::<f64>() <= RISK);
}

#[test]
fn few_are_false_about_a_rare_action() {
    // 2% of rows call for the rare action, and a little over its bound of them are missed.
    let draw = |random: &mut Random| -> Vec<Case> {
        let case = |_| {
            let rare = random.random_bool(0.02);
            Case {
                score: Some(0.99),
                familiar: true,
                truth: Some(rare.into()),
                wrong: rare && random.random_bool(0.21),
            }
        };
        (0..3000).map(case).collect()
    };
    let certified = |bound: f64| {
        count(
            &format!("certified, misses of 0.21 under {bound}"),
            |random| {
                let (max_error, max_miss) = (BOUND, vec![(1, bound)]);
                let plan = Plan::new(
                    &draw(random),
                    Bounds {
                        max_error,
                        max_miss,
                    },
                );
                plan.certify(&draw(random), risk_of(1)).is_some()
            },
        )
    };
    assert!(certified(0.2) <= MOST_FALSE);
    assert!(certified(0.5) > RUNS * 9 / 10);
}

#[test]
fn most_of_what_keeps_the_bound_is_automated() {
    let world = rising(1000);
    let half_automated = count("half automated, where 60% could be", |random| {
        (world.certify(2000, random)).is_some_and(|threshold| threshold <= world.0[490].0)
    });
    assert!(half_automated > RUNS * 8 / 10);
}

#[test]
fn the_rows_that_are_asked_for_usually_suffice() {
    let world = World::new(100, |_| 0.025);
    let validated = world.draw(20_000, &mut Random::seed_from_u64(0));
    let Outlook::Needs { rows, .. } = plan(&validated).outlook(risk_of(1)) else {
        panic!("the bound is within reach");
    };
    let certified = count(&format!("certified with {rows} rows"), |random| {
        world.certify(rows, random).is_some()
    });
    assert!((RUNS / 2..RUNS * 9 / 10).contains(&certified));

    let hopeless = World::new(100, |_| 0.2).draw(2000, &mut Random::seed_from_u64(0));
    let outlook = plan(&hopeless).outlook(risk_of(1));
    assert_matches!(outlook, Outlook::OutOfReach { .. });
}

#[test]
fn a_row_that_has_trained_never_certifies() {
    let key = RowKey::new("Where is  my card?");
    assert_eq!(key, RowKey::new("where is my card"));
    assert_ne!(key, RowKey::new("where is my cart"));
    for fits_heads in [true, false] {
        let shares = (1..50_000).map(|rows| certifying_share(rows, fits_heads));
        assert!(shares.rev().is_sorted());
    }
}
