//! Familiarity and drift, on vectors around a few centres.

use adjure_learn::{Drift, Familiarity};
use rand::{RngExt, SeedableRng};

use crate::{RUNS, Random, count};

/// A unit vector near one of 32 axes.
pub fn near(axis: usize, noise: f32, random: &mut Random) -> Vec<f32> {
    let part = |i| f32::from(i == axis) + noise * random.random_range(-1.0..1.0);
    let vector: Vec<f32> = (0..32).map(part).collect();
    let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
    vector.into_iter().map(|x| x / length).collect()
}

fn familiarity(rows: usize, random: &mut Random) -> Option<Familiarity> {
    let vectors: Vec<_> = (0..rows).map(|row| near(row % 4, 0.2, random)).collect();
    Familiarity::new(&vectors.iter().map(Vec::as_slice).collect::<Vec<_>>())
}

#[test]
fn only_strange_inputs_are_unfamiliar() {
    let random = &mut Random::seed_from_u64(0);
    assert!(familiarity(20, random).is_none());
    let (known, cut) = (familiarity(3000, random).unwrap(), Drift::default().cut());
    let unfamiliar = |axis| {
        count(&format!("unfamiliar near axis {axis}"), |random| {
            known.rank(&near(axis, 0.2, random)) < cut
        })
    };
    assert!(unfamiliar(1) <= RUNS / 40);
    assert_eq!(unfamiliar(9), RUNS);
}

#[test]
fn the_check_tightens_while_inputs_have_drifted() {
    let known = familiarity(3000, &mut Random::seed_from_u64(0)).unwrap();
    let drifted = |phases: &[(usize, f64)]| {
        count(&format!("drifted after {phases:?}"), |random| {
            let mut drift = Drift::default();
            for (inputs, strange) in phases {
                for _ in 0..*inputs {
                    let usual = f64::from(!random.random_bool(*strange));
                    drift.observe(usual * random.random::<f64>(), &known);
                }
            }
            assert_eq!(drift.threshold(0.5, 0.05) >= 0.9, drift.has_drifted());
            drift.cut() > Drift::default().cut()
        })
    };
    assert!(drifted(&[(2000, 0.0)]) <= RUNS / 100);
    assert!(drifted(&[(2000, 0.0), (300, 0.15)]) > RUNS * 9 / 10);
    assert!(drifted(&[(300, 0.15), (1000, 0.0)]) <= RUNS / 20);
}
