//! The gate and the record.

use adjure_core::{Answer, Certification, Provenance, Queued, Record, ReviewReason, Status};
use jiff::Timestamp;
use serde_json::json;

use crate::{TRIAGE, answers, decide, decision, p, spread, triage_answers, yes};

#[test]
fn the_record_tells_the_whole_story() {
    let record = decide(
        &decision(TRIAGE),
        &triage_answers(&[0.02, 0.48, 0.5, 0.0], 0.3),
    );
    let written = json!(record);
    for (key, value) in json!({
        "status": "pending", "values": {"intent": "complaint", "urgency": 2, "leaving": false},
        "scores": {"urgency": 1.48}, "confidence": {"intent": 0.1, "urgency": 0.48, "leaving": 0.4},
        "proposed": "P1", "action": null, "min_confidence": 0.6, "review": "below_threshold", "decided_by": null,
        "policy": {"min_confidence": 0.3, "on_uncertain": "review", "branches": null,
                   "bars": {"leaving": {"min_confidence": 0.6, "min_confidence_for": {"true": 0.8}}}},
        "reasons": ["urgency medium -> high: P(high or above) 0.50 >= 0.30", "rule 1 gives P1: urgency >= 2 || leaving",
                    "without escalation the action would be P3", "leaving: confidence 0.40 < 0.60"],
    }).as_object().unwrap() {
        assert_eq!(&written[key], value, "{key}");
    }
    assert_eq!(
        written["probabilities"]["leaving"],
        json!({"false": 0.7, "true": 0.3})
    );
    assert_eq!(serde_json::from_value::<Record>(written).unwrap(), record);
}

#[test]
fn an_outcome_s_bar_overrides_its_question_s() {
    let triage = decision(TRIAGE);
    let status = |leaving| decide(&triage, &triage_answers(&[1.0, 0.0, 0.0, 0.0], leaving)).status;
    assert_eq!(
        [status(0.15), status(0.85), status(0.9)],
        [Status::Decided, Status::Pending, Status::Decided]
    );
}

#[test]
fn a_near_miss_is_printed_as_one() {
    let guard = decision("questions.spam = { type = 'noul', min_confidence = 0.7 }");
    assert_eq!(
        decide(&guard, &answers([("spam", yes(0.8495))])).reasons,
        ["spam: confidence 0.699 < 0.700"]
    );
}

#[test]
fn no_answer_is_never_acted_on_even_without_a_bar() {
    let guard = decision("questions.spam = { type = 'noul', gate = false }");
    for (answer, reason) in [
        (Answer::Refused, ReviewReason::MissingConfidence),
        (
            Answer::Unreadable("not English".into()),
            ReviewReason::Unfamiliar,
        ),
    ] {
        let record = decide(&guard, &answers([("spam", answer)]));
        assert_eq!(
            (record.status, record.review, record.proposed),
            (Status::Pending, Some(reason), None)
        );
    }
    assert!(guard.propose(&"text".into(), &answers([])).is_err());
    assert!(
        guard
            .propose(
                &"text".into(),
                &answers([("spam", spread(&[0.2, 0.3, 0.5]))])
            )
            .is_err()
    );
}

#[test]
fn a_bare_value_does_not_pass_beside_a_confident_answer() {
    let mut given = triage_answers(&[1.0, 0.0, 0.0, 0.0], 0.0);
    given["urgency"] = Answer::Value(0.into());
    let record = decide(&decision(TRIAGE), &given);
    assert_eq!(
        (record.review, record.min_confidence),
        (Some(ReviewReason::MissingConfidence), Some(p(0.3)))
    );
}

#[test]
fn max_error_needs_a_certificate() {
    let guard = decision("questions.spam.type = 'noul'\ngate.max_error = 0.05");
    let judge = |certification| {
        let proposal = guard
            .propose(&"text".into(), &answers([("spam", yes(1.0))]))
            .unwrap();
        let provenance = Provenance {
            certification,
            ..Provenance::default()
        };
        let record = guard.record("text".into(), proposal, provenance, Timestamp::UNIX_EPOCH);
        (record.review, record.queued)
    };
    let uncertified = Some(ReviewReason::Uncertified);
    assert_eq!(
        judge(Certification::default()),
        (uncertified, Some(Queued::Everything))
    );
    assert_eq!(
        judge(Certification::Outside("under the threshold".into())),
        (uncertified, Some(Queued::Uncertain))
    );
    assert_eq!(judge(Certification::Covered), (None, None));
}

#[test]
fn a_route_meets_its_own_limit_or_else_the_gate_s_bar() {
    let routes = "routes.keep = {}\nroutes.drop = {}\n";
    for limit in ["routing.min_probability = 0.6", "gate.min_confidence = 0.2"] {
        let sort = decision(&format!("{routes}{limit}"));
        let action =
            |keep: f64| decide(&sort, &answers([("route", spread(&[keep, 1.0 - keep]))])).action;
        assert_eq!(
            [action(0.6), action(0.59)],
            [Some(json!("keep")), None],
            "{limit}"
        );
    }
}
