//! What a back end sends, as it ends up in a record.

use std::assert_matches;

use adjure::{Decider, Decision, Error, Format, ModelError, Record, ReviewReason, Status};
use serde_json::{Value, json};

use crate::scripted_server::{Canned, Mock, answering, choice, decider, decision, model, score};

const TEXT: &str = "The export button has done nothing since this morning.";

const PICK: &str = r#"
    [questions.q]
    type = "choice"
    criteria = ["a", "b", "c"]
"#;

const RUBRIC: &str = r#"
    [questions.q]
    type = "score"
    criteria = ["None", "Some", "Much", "All"]
    escalate_at = 0.3
"#;

async fn decide(toml: &str, canned: Canned) -> Result<Record, Error> {
    let mock = Mock::always(canned).await;
    decider(toml, &mock.url).decide(TEXT).await
}

async fn decide_on(toml: &str, answer: Value) -> Result<Record, Error> {
    decide(toml, answering(json!({"q": answer}))).await
}

#[tokio::test]
async fn last_bit_noise_is_accepted() {
    let full = [
        0.0483716639315193,
        0.694482817577544,
        0.2560127781040187,
        0.0011327403869179724,
    ];
    let record = decide_on(RUBRIC, score(1.2099065949463355, &full, 0.4545))
        .await
        .unwrap();
    assert_eq!(record.action, Some(json!(1)));
    assert_eq!(record.reported_confidence["q"].get(), 0.4545);
}

#[tokio::test]
async fn rounded_probabilities_are_renormalised_and_a_tie_keeps_its_pick() {
    let thirds = choice("b", json!({"a": 0.33, "b": 0.33, "c": 0.33}), 0.0);
    let record = decide_on(PICK, thirds).await.unwrap();
    assert!((record.probabilities["q"].values().sum::<f64>() - 1.0).abs() < 1e-12);
    assert_eq!(record.values["q"], "b");
}

#[tokio::test]
async fn our_own_rounding_of_255_flat_options_passes_our_own_checks() {
    use adjure_wire::{Call, Limits, Protocol};

    let options: Vec<String> = (0..255).map(|i| format!("o{i}")).collect();
    let toml = format!("[questions.q]\ntype = 'choice'\ncriteria = {options:?}");
    for (name, protocol) in [
        ("system-one:m1", Protocol::SystemOne),
        ("openai-decisions:m1", Protocol::Decisions),
    ] {
        let mock = Mock::start(move |_, body| {
            let call = Call::read(protocol, body.to_string().as_bytes(), &Limits::default());
            let flat = adjure::Distribution::new(vec![1.0; 255]).unwrap();
            let reply = adjure::Reply {
                answers: [("q".into(), flat.into())].into(),
                ..Default::default()
            };
            Canned::new(
                200,
                String::from_utf8(call.unwrap().write(&reply).unwrap()).unwrap(),
            )
        })
        .await;
        let decider = Decider::on(decision(&toml), model(name, &mock.url));
        let record = decider.decide(TEXT).await.unwrap();
        let millionths = record.probabilities["q"]
            .values()
            .map(|p| (p * 1e6).round());
        assert_eq!(millionths.sum::<f64>(), 1e6);
    }
}

#[tokio::test]
async fn no_answer_is_never_acted_on_with_or_without_a_bar() {
    let sure = json!({"a": 1, "b": 0, "c": 0});
    let nan =
        r#"{"answers": {"q": {"type": "choice", "probabilities": {"a": NaN, "b": 0, "c": 0}}}}"#;
    for gate in ["", "[gate]\nmin_confidence = 0.3\nconfidence = 'reported'"] {
        let toml = format!("{PICK}{gate}");
        for canned in [
            answering(json!({})),
            Canned::new(200, nan),
            answering(json!({"q": choice("a", json!({"a": null, "b": 0, "c": 0}), 1.0)})),
            answering(json!({"q": choice("a", sure.clone(), 7.5)})),
            answering(json!({"q": {"type": "choice", "choice": "a", "confidence": 1}})),
        ] {
            let error = decide(&toml, canned).await.unwrap_err();
            assert!(
                matches!(error, Error::Model { .. }) && !error.is_bad_input(),
                "{error}"
            );
        }
        let record = decide_on(&toml, json!({"type": "refusal"})).await.unwrap();
        assert_eq!((record.status, record.action), (Status::Pending, None));
        assert_eq!(record.review, Some(ReviewReason::MissingConfidence));
    }
}

#[tokio::test]
async fn a_reported_confidence_that_is_absent_does_not_pass() {
    let toml = format!("{PICK}[gate]\nmin_confidence = 0.3\nconfidence = 'reported'");
    let answer = json!({"type": "choice", "probabilities": {"a": 1, "b": 0, "c": 0}});
    let record = decide_on(&toml, answer).await.unwrap();
    assert_eq!(
        (record.review, record.action),
        (Some(ReviewReason::MissingConfidence), None)
    );
}

#[tokio::test]
async fn an_answer_that_contradicts_itself_is_an_error() {
    let answer = choice("a", json!({"a": 0.3, "b": 0.7, "c": 0}), 0.9);
    let error = decide_on(PICK, answer).await.unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("it picks `a` although `b` is likelier"),
        "{error}"
    );
    assert_matches!(
        error,
        Error::Model {
            source: ModelError::BadAnswer { .. },
            ..
        }
    );
}

#[test]
fn a_typo_in_a_rule_is_an_error_when_the_file_loads() {
    for (right, wrong, named) in [
        ("urgency + impact >= 4", "intent == 'complant'", "complant"),
        ("urgency + impact >= 4", "urgency == 'high'", "urgency"),
    ] {
        let toml = TRIAGE.replace(right, wrong);
        let error = Decision::parse(&toml, Format::Toml, "test").unwrap_err();
        assert!(error.to_string().contains(named), "{error}");
    }
}

#[tokio::test]
async fn a_near_miss_is_printed_with_enough_digits_to_differ() {
    let toml = format!("{PICK}[gate]\nmin_confidence = 0.7\nconfidence = 'reported'");
    let answer = choice("a", json!({"a": 0.8, "b": 0.1, "c": 0.1}), 0.699);
    let record = decide_on(&toml, answer).await.unwrap();
    assert_eq!(record.review, Some(ReviewReason::BelowThreshold));
    assert_eq!(record.reasons, ["q: confidence 0.699 < 0.700"]);
}

#[tokio::test]
async fn a_language_models_answer_never_looks_checked() {
    let mock = Mock::always(Canned::completion(json!({"q": 1}))).await;
    let unchecked = "q: escalation could not run, because the model gave no distribution";
    for (gate, review) in [
        ("", None),
        (
            "[gate]\nmin_confidence = 0.3",
            Some(ReviewReason::MissingConfidence),
        ),
    ] {
        let chat = model("openai-chat:m2", &mock.url);
        let decider = Decider::on(decision(&format!("{RUBRIC}{gate}")), chat);
        let record = decider.decide(TEXT).await.unwrap();
        assert_eq!(
            (record.review, record.reasons[0].as_str()),
            (review, unchecked)
        );
        assert!(record.probabilities.is_empty() && record.confidence.is_empty());
    }
}

/// The levels, rules and bar of the post "Exploring decision models with Pydantic AI".
const TRIAGE: &str = r#"
    rules = [
        { when = "urgency + impact >= 4", action = "P1" },
        { when = "urgency + impact == 3", action = "P2" },
        { when = "urgency + impact == 2", action = "P3" },
        { action = "P4" },
    ]
    gate = { min_confidence = 0.3, confidence = "reported" }

    [questions.intent]
    type = "choice"
    criteria = ["compliment", "complaint", "question"]
    gate = false

    [questions.urgency]
    type = "score"
    criteria = ["No hurry.", "Soon.", "At once.", "A life is at stake."]
    level_names = ["low", "medium", "high", "critical"]
    escalate_at = 0.3

    [questions.impact]
    type = "score"
    criteria = ["They will stay.", "They may go.", "They are going."]
    level_names = ["low", "medium", "high"]
    escalate_at = 0.3
"#;

async fn triage(toml: &str, urgency: Value, impact: Value) -> Record {
    let intent = json!({"compliment": 0.0, "complaint": 0.77, "question": 0.23});
    // Far under the bar, and never a cause for review.
    let intent = choice("complaint", intent, 0.05);
    let answers = json!({"intent": intent, "urgency": urgency, "impact": impact});
    decide(toml, answering(answers)).await.unwrap()
}

/// The urgency, the impact, the priority and whether a person is asked.
fn outcome(record: &Record) -> Value {
    let (values, review) = (&record.values, record.review.is_some());
    json!([values["urgency"], values["impact"], record.proposed, review])
}

fn gives_reason(record: &Record, reason: &str) -> bool {
    record.reasons.iter().any(|given| given == reason)
}

#[tokio::test]
async fn the_posts_leaving_customer_goes_from_p2_to_p1() {
    let urgency = score(1.49, &[0.02, 0.48, 0.5, 0.0], 0.43);
    let impact = score(1.97, &[0.0, 0.03, 0.97], 0.88);
    let record = triage(TRIAGE, urgency.clone(), impact.clone()).await;
    assert_eq!(outcome(&record), json!([2, 2, "P1", false]));
    assert_eq!(record.action, Some(json!("P1")));
    assert!(gives_reason(
        &record,
        "urgency medium -> high: P(high or above) 0.50 >= 0.30"
    ));
    assert!(gives_reason(
        &record,
        "without escalation the action would be P2"
    ));

    let stricter = TRIAGE.replace("min_confidence = 0.3", "min_confidence = 0.5");
    let record = triage(&stricter, urgency, impact).await;
    assert_eq!(outcome(&record), json!([2, 2, "P1", true]));
    assert!(gives_reason(&record, "urgency: confidence 0.43 < 0.50"));
}

#[tokio::test]
async fn the_posts_spread_answers_take_the_rounded_mean_and_not_the_likeliest_level() {
    // The post prints no confidence for these two, so they stand exactly at the bar.
    let urgency = score(0.57, &[0.57, 0.29, 0.13, 0.0], 0.3);
    let record = triage(TRIAGE, urgency, score(0.78, &[0.44, 0.35, 0.21], 0.3)).await;
    assert_eq!(outcome(&record), json!([1, 1, "P3", false]));
}

#[tokio::test]
async fn the_posts_failed_payment_goes_from_p3_to_p1_and_to_a_person() {
    // The post prints the levels and the 0.28 and no distribution, so these are ours.
    let urgency = score(1.32, &[0.05, 0.6, 0.33, 0.02], 0.38);
    let record = triage(TRIAGE, urgency, score(1.3, &[0.05, 0.6, 0.35], 0.28)).await;
    assert_eq!(outcome(&record), json!([2, 2, "P1", true]));
    assert_eq!((record.status, &record.action), (Status::Pending, &None));
    assert!(gives_reason(
        &record,
        "without escalation the action would be P3"
    ));
    assert!(gives_reason(&record, "impact: confidence 0.28 < 0.30"));
}
