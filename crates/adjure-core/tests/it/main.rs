//! The core through its public interface.

mod airflow;
mod files;
mod json;
mod judging;
mod masks;
mod priority;
mod properties;
mod reviews;
mod rules;
mod schemas;
mod values;

use adjure_core::{
    Answer, Answers, Decision, Distribution, Format, Probability, Provenance, Record,
};
use jiff::Timestamp;
use serde_json::Value;

const TRIAGE: &str = r#"
[questions.intent]
type = "choice"
instructions = "What kind of message is this?"
criteria = { praise = "Pleased.", complaint = "Unhappy.", question = "Wants information." }
gate = false

[questions.urgency]
type = "score"
instructions = "How soon does it need an answer?"
criteria = ["It can wait.", "This week.", "Now.", "Someone is in danger."]
level_names = ["low", "medium", "high", "critical"]
escalate_at = 0.3

[questions.leaving]
type = "noul"
instructions = "Is the sender about to cancel?"
min_confidence = 0.6
min_confidence_for = { true = 0.8 }

[gate]
min_confidence = 0.3

[[rules]]
when = "urgency >= 2 || leaving"
action = "P1"

[[rules]]
action = "P3"
"#;

fn decision(toml: &str) -> Decision {
    Decision::parse(toml, Format::Toml, "test").unwrap()
}

fn refusal(toml: &str) -> String {
    Decision::parse(toml, Format::Toml, "test")
        .unwrap_err()
        .to_string()
}

fn p(value: f64) -> Probability {
    Probability::new(value).unwrap()
}

fn spread(weights: &[f64]) -> Answer {
    Distribution::new(weights.to_vec()).unwrap().into()
}

fn yes(probability: f64) -> Answer {
    Answer::noul(probability, None).unwrap()
}

fn answers<const N: usize>(list: [(&str, Answer); N]) -> Answers {
    list.into_iter()
        .map(|(id, answer)| (id.into(), answer))
        .collect()
}

fn triage_answers(urgency: &[f64], leaving: f64) -> Answers {
    answers([
        ("intent", spread(&[0.3, 0.4, 0.3])),
        ("urgency", spread(urgency)),
        ("leaving", yes(leaving)),
    ])
}

fn decide_on(decision: &Decision, input: Value, answers: &Answers) -> Record {
    let input = decision.prepare(input).unwrap().kept;
    let proposal = decision.propose(&input, answers).unwrap();
    decision.record(
        input,
        proposal,
        Provenance::default(),
        Timestamp::UNIX_EPOCH,
    )
}

fn decide(decision: &Decision, answers: &Answers) -> Record {
    decide_on(decision, "A message.".into(), answers)
}

/// The recorded cases of one operation, as id, input and expectation.
fn cases(file: &str, op: &str) -> Vec<(String, Value, Value)> {
    let file: Value = serde_json::from_str(file).unwrap();
    let cases = file["cases"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|case| case["op"] == op);
    let cases: Vec<_> = cases
        .map(|case| {
            (
                case["id"].as_str().unwrap().into(),
                case["input"].clone(),
                case["expect"].clone(),
            )
        })
        .collect();
    assert!(!cases.is_empty(), "no `{op}` cases");
    cases
}

/// A recorded number. JSON cannot hold the non-finite ones, so they are strings.
fn number(value: &Value) -> Option<f64> {
    let word = value.as_str().and_then(|word| word.parse::<f64>().ok());
    value.as_f64().or(word.filter(|number| !number.is_finite()))
}
