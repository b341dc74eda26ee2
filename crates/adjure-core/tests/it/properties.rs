//! Seeded properties of distributions and the gate.

use adjure_core::{Answer, Distribution, Kind, Probability, Status, escalate, level, text};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::{TRIAGE, decide, decision, p, triage_answers};

fn distributions(outcomes: std::ops::RangeInclusive<usize>) -> impl Strategy<Value = Distribution> {
    vec(-8.0..8.0, outcomes).prop_map(|logits| Distribution::from_logits(&logits).unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_weights_are_refused_or_sum_to_one(weights in vec(prop_oneof![proptest::num::f64::ANY, 0.0..1.0], 0..5)) {
        if let Ok(distribution) = Distribution::new(weights) {
            prop_assert!((distribution.as_slice().iter().sum::<f64>() - 1.0).abs() < 1e-9);
            prop_assert!(distribution.as_slice().iter().all(|p| Probability::new(*p).is_ok()));
        }
    }

    #[test]
    fn a_choice_s_confidence_ignores_option_order(distribution in distributions(2..=255)) {
        let reversed = Distribution::new(distribution.as_slice().iter().rev().copied().collect()).unwrap();
        prop_assert_eq!(reversed.peak(), distribution.peak());
    }

    #[test]
    fn a_lower_escalation_point_never_gives_a_lower_level(distribution in distributions(2..=10), a in 0.0..=1.0, b in 0.0..=1.0) {
        let taken = level(distribution.mean(), distribution.as_slice().len());
        let raised = |at: f64| escalate(taken, distribution.as_slice(), p(at)).map_or(taken, |(level, _)| level);
        prop_assert!(raised(f64::min(a, b)) >= raised(f64::max(a, b)) && raised(a) >= taken);
    }

    #[test]
    fn rounding_alone_never_gets_an_answer_refused(distribution in distributions(2..=10), decimals in 2..=9) {
        let round = |value: f64| (value * 10f64.powi(decimals)).round() / 10f64.powi(decimals);
        let rubric = Kind::score(&json!(vec!["level"; distribution.as_slice().len()])).unwrap();
        let keys = rubric.outcomes();
        let printed = keys.iter().map(String::as_str).zip(distribution.as_slice().iter().map(|p| round(*p)));
        prop_assert!(Answer::score(&rubric, Some(round(distribution.mean())), printed, None).is_ok());
    }

    #[test]
    fn there_is_an_action_exactly_when_every_bar_is_met(urgency in distributions(4..=4), leaving in 0.0..=1.0) {
        static DECISION: std::sync::LazyLock<adjure_core::Decision> = std::sync::LazyLock::new(|| decision(TRIAGE));
        let record = decide(&DECISION, &triage_answers(urgency.as_slice(), leaving));
        let met = record.confidence["urgency"] >= p(0.3) && record.confidence["leaving"] >= p(if leaving >= 0.5 { 0.8 } else { 0.6 });
        prop_assert_eq!((record.status == Status::Decided, record.action.is_some(), record.review.is_none()), (met, met, met));
    }

    #[test]
    fn unequal_numbers_print_unequal(a in 0.0..1.0f64, ulps in 0u64..1000) {
        let (x, y) = text::apart(a, f64::from_bits(a.to_bits() + ulps));
        prop_assert_eq!(x == y, ulps == 0);
    }
}
