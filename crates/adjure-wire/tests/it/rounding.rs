//! Clients check a reply in decimal arithmetic, so these tests read its digits as integers.

use adjure_wire::Protocol;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{estimate, read, seeded, written};

const ONE: i128 = 10i128.pow(20);

/// A number's shortest decimal form in units of 1e-20, and half of its last place.
fn decimal(number: &Value) -> (i128, i128) {
    let digits = number.as_f64().unwrap().to_string();
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let value = format!("{whole}{fraction:0<20}").parse().unwrap();
    (value, ONE / 10i128.pow(fraction.len().max(2) as u32) / 2)
}

/// Pydantic AI's strictest check: some distribution within rounding of the printed one sums to 1
/// and has a mean within rounding of the printed score.
fn passes_interval_test(score: &Value, probabilities: &[Value]) -> bool {
    let bounds = probabilities.iter().map(decimal);
    let bounds: Vec<_> = bounds
        .map(|(p, half)| ((p - half).max(0), (p + half).min(ONE)))
        .collect();
    let spare = ONE - bounds.iter().map(|(lower, _)| lower).sum::<i128>();
    let mean = |order: &mut dyn Iterator<Item = usize>| {
        let (mut spare, mut mean) = (spare, 0);
        for level in order {
            let (lower, upper) = bounds[level];
            let more = spare.min(upper - lower);
            spare -= more;
            mean += level as i128 * (lower + more);
        }
        (spare == 0).then_some(mean)
    };
    let (score, half) = decimal(score);
    spare >= 0
        && mean(&mut (0..bounds.len())).is_some_and(|least| least <= score + half)
        && mean(&mut (0..bounds.len()).rev()).is_some_and(|most| most >= score - half)
}

/// The score and the probabilities that each protocol prints for `weights`.
fn printed(weights: &[f64]) -> [(Value, Vec<Value>); 2] {
    let answer = |protocol, body| {
        written(&read(protocol, &body).unwrap(), [estimate(weights)])["answers"].take()
    };
    let rubric = json!({"type": "score", "criteria": vec!["a"; weights.len()]});
    let keyed = answer(
        Protocol::SystemOne,
        json!({"state": "x", "questions": {"q": rubric}}),
    );
    let levels = vec![json!({"label": "a"}); weights.len()];
    let rubric = json!({"type": "score", "instructions": "", "levels": levels});
    let listed = answer(
        Protocol::Decisions,
        json!({"input": "x", "questions": [rubric]}),
    );
    let by_key = keyed["q"]["probabilities"].as_object().unwrap().values();
    let in_list = listed[0]["probabilities"].as_array().unwrap().iter();
    [
        (keyed["q"]["score"].clone(), by_key.cloned().collect()),
        (
            listed[0]["score"].clone(),
            in_list.map(|p| p["probability"].clone()).collect(),
        ),
    ]
}

fn sum(probabilities: &[Value]) -> i128 {
    probabilities.iter().map(|p| decimal(p).0).sum()
}

#[test]
fn a_flat_distribution_of_any_size_sums_to_exactly_one() {
    for count in 1..=255 {
        for (_, probabilities) in printed(&vec![1.0; count]) {
            assert_eq!(sum(&probabilities), ONE, "{count} outcomes");
            let numbers = probabilities.iter().map(|p| decimal(p).0);
            assert!(numbers.rev().is_sorted(), "the first stays the likeliest");
        }
    }
}

#[test]
fn the_interval_test_rejects_what_pydantic_ai_rejects() {
    let full = [
        0.0483716639315193,
        0.694482817577544,
        0.2560127781040187,
        0.0011327403869179724,
    ];
    assert!(!passes_interval_test(
        &json!(1.2099065949463355),
        &full.map(Value::from)
    ));
    let rounded = [0.02, 0.48, 0.5, 0.0].map(Value::from);
    assert!(passes_interval_test(&json!(1.49), &rounded));
    assert!(!passes_interval_test(&json!(1.6), &rounded));
}

fn logits() -> impl Strategy<Value = Vec<f64>> {
    let of = |counts| prop::collection::vec(-20.0..20.0f64, counts);
    prop_oneof![20 => of(2..=10), 1 => of(11..=255)]
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn printed_numbers_are_exact_and_pass_the_interval_test(logits in logits(), heat in 0.0..1.0f64) {
        let weights: Vec<f64> = logits.iter().map(|logit| (logit * heat).exp()).collect();
        let total: f64 = weights.iter().sum();
        for (score, probabilities) in printed(&weights) {
            prop_assert_eq!(sum(&probabilities), ONE);
            let mean: i128 = (0..).zip(&probabilities).map(|(i, p)| i * decimal(p).0).sum();
            prop_assert_eq!(decimal(&score).0, mean);
            prop_assert!(passes_interval_test(&score, &probabilities));
            for (p, weight) in probabilities.iter().zip(&weights) {
                prop_assert!((p.as_f64().unwrap() - weight / total).abs() <= 1.000_001e-6);
            }
        }
    }
}
