//! The ways in which a review ends.

use adjure_core::{Answer, DecidedBy, Decision, Record, Review, ReviewError, Status};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::{TRIAGE, answers, decide, decision, spread, triage_answers, yes};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

fn pending(decision: &Decision) -> Record {
    decide(decision, &triage_answers(&[0.0, 0.0, 1.0, 0.0], 0.3))
}

fn edit(values: Value) -> Review {
    Review::edit(values.as_object().unwrap().clone())
}

#[test]
fn an_edit_runs_the_rules_again_and_erases_nothing() {
    let triage = decision(TRIAGE);
    let mut record = pending(&triage);
    record
        .resolve(
            &triage,
            edit(json!({"urgency": "low"})).with_note("No rush."),
            "reviewer-1",
            NOW,
        )
        .unwrap();
    assert_eq!(
        json!([record.proposed, record.action, record.values["urgency"]]),
        json!(["P1", "P3", 2])
    );
    assert_eq!(
        json!(record.labels()),
        json!({"intent": "complaint", "urgency": 0, "leaving": false})
    );
    assert_eq!(
        record.resolve(&triage, Review::reject(), "reviewer-2", NOW),
        Err(ReviewError::Closed(Status::Decided))
    );
}

#[test]
fn a_refused_review_changes_nothing() {
    let triage = decision(&format!("{TRIAGE}\n[review]\nreviewers = 'night-shift'"));
    let mut record = pending(&triage);
    let before = record.clone();
    for (review, reviewer, message) in [
        (Review::approve(), "day-shift", "may not review"),
        (
            edit(json!({"urgncy": 1})),
            "night-shift",
            "did you mean `urgency`?",
        ),
        (
            edit(json!({"urgency": 9})),
            "night-shift",
            "not a value of `urgency`",
        ),
        (edit(json!({})), "night-shift", "at least one value"),
    ] {
        let error = record
            .resolve(&triage, review, reviewer, NOW)
            .unwrap_err()
            .to_string();
        assert!(error.contains(message), "{error}");
        assert_eq!(record, before);
    }
}

#[test]
fn a_person_s_value_counts_as_certain() {
    let guard = decision(
        "questions.spam = { type = 'noul', min_confidence = 0.9 }
         rules = [{ when = 'p.spam > 0.99 && confidence.spam == 1.0', action = 'block' }, { action = 'allow' }]",
    );
    let mut record = decide(&guard, &answers([("spam", yes(0.6))]));
    record
        .resolve(&guard, edit(json!({"spam": true})), "reviewer-1", NOW)
        .unwrap();
    assert_eq!(record.action, Some(json!("block")));
}

#[test]
fn an_audit_is_blind_and_leaves_the_action() {
    let triage = decision(TRIAGE);
    let mut record = decide(&triage, &triage_answers(&[0.0, 0.0, 1.0, 0.0], 0.0));
    record.queue_audit();
    assert!(
        !json!(record.clone().for_reviewer())
            .to_string()
            .contains("P1")
    );
    assert!(
        record
            .resolve(&triage, Review::approve(), "reviewer-1", NOW)
            .is_err()
    );
    let partial = record.resolve(&triage, edit(json!({"urgency": 0})), "reviewer-1", NOW);
    assert_eq!(
        partial,
        Err(ReviewError::Unanswered(vec![
            "intent".into(),
            "leaving".into()
        ]))
    );
    record
        .resolve(
            &triage,
            edit(json!({"intent": "praise", "urgency": 0, "leaving": "no"})),
            "reviewer-1",
            NOW,
        )
        .unwrap();
    assert_eq!(
        (record.action, record.decided_by),
        (Some(json!("P1")), Some(DecidedBy::Model))
    );
    assert_eq!(record.resolution.unwrap().action, Some(json!("P3")));
}

#[test]
fn a_timeout_fires_at_its_deadline_and_never_approves_an_unread_input() {
    let guard = decision(
        "questions.spam = { type = 'noul', min_confidence = 0.9 }\nreview = { timeout = '1d', on_timeout = 'approve' }",
    );
    let deadline = NOW + SignedDuration::from_hours(24);
    for (answer, status) in [
        (yes(0.6), Status::Decided),
        (Answer::Unreadable("not English".into()), Status::Expired),
    ] {
        let mut record = decide(&guard, &answers([("spam", answer)]));
        assert!(!record.expire(&guard, deadline - SignedDuration::from_secs(1)));
        assert!(record.expire(&guard, deadline) && !record.expire(&guard, deadline));
        assert_eq!((record.status, record.labels()), (status, None));
    }
}

#[test]
fn an_edit_may_change_the_route() {
    let sort = decision(
        "questions.spam.type = 'noul'\nquestions.reply.type = 'text'\nrouting.min_probability = 0.9
         routes.sort.questions = ['spam']\nroutes.reply.questions = ['reply']",
    );
    let mut record = decide(
        &sort,
        &answers([("route", spread(&[0.6, 0.4])), ("spam", yes(1.0))]),
    );
    assert!(
        record
            .resolve(&sort, edit(json!({"route": "reply"})), "reviewer-1", NOW)
            .is_err()
    );
    record
        .resolve(
            &sort,
            edit(json!({"route": "reply", "reply": "At nine."})),
            "reviewer-1",
            NOW,
        )
        .unwrap();
    assert_eq!(record.action, Some(json!("At nine.")));
}
