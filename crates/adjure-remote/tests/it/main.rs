//! Tests of the remote models against scripted servers on loopback.

mod chat;
mod every_back_end;
mod mock;
mod setup;

use std::sync::Arc;
use std::time::Duration;

use adjure_core::{Kind, Model, ModelError, ModelSpec, Question, Reply, Request};
use adjure_remote::{Remote, Settings};
use serde_json::json;

use mock::{Canned, Mock};

const BACK_ENDS: [&str; 4] = ["system-one", "typesafe", "openai-decisions", "openai-chat"];
const KEY: &str = "sk-test-0123456789";
const TEXT: &str = "My card ending 4242 was charged twice for one order.";

fn quick() -> Settings {
    Settings {
        backoff: Duration::from_millis(1),
        ..Settings::default()
    }
}

/// The model that `spec` names where the only variables are `variables`.
fn with_variables(
    spec: &ModelSpec,
    settings: Settings,
    variables: &[(&str, &str)],
) -> Result<Remote, ModelError> {
    Remote::with_variables(spec, settings, |name| {
        let found = variables.iter().find(|(known, _)| *known == name);
        found.map(|(_, value)| value.to_string())
    })
}

fn spec(back_end: &str, url: Option<&str>, key_variable: Option<&str>) -> ModelSpec {
    ModelSpec {
        name: format!("{back_end}:m1"),
        base_url: url.map(String::from),
        api_key_env: key_variable.map(String::from),
    }
}

fn model(back_end: &str, url: &str, settings: Settings) -> Remote {
    let spec = spec(back_end, Some(url), Some("TEST_KEY"));
    with_variables(&spec, settings, &[("TEST_KEY", KEY)]).unwrap()
}

fn request_of(questions: impl IntoIterator<Item = (impl ToString, Question)>) -> Request {
    let questions = questions
        .into_iter()
        .map(|(id, question)| (id.to_string(), question));
    Request {
        state: TEXT.into(),
        questions: Arc::new(questions.collect()),
    }
}

fn request() -> Request {
    let teams = Kind::choice(&json!({"billing": "Payments", "other": null})).unwrap();
    let levels = Kind::score(&json!(["Later", "Soon", "Now"])).unwrap();
    request_of([
        ("angry", Question::noul("Is the sender angry?")),
        ("team", Question::new("Which team?", teams)),
        ("rush", Question::new("How soon?", levels)),
    ])
}

/// A sound reply to [`request`] in the back end's protocol.
fn sound(back_end: &str) -> Canned {
    let answers = match back_end {
        "openai-chat" => {
            return Canned::completion(json!({"angry": true, "team": "billing", "rush": 1}));
        }
        "openai-decisions" => json!([
            {"type": "predicate", "name": "angry", "probability": 0.8},
            {"type": "choice", "name": "team", "choice": "billing", "confidence": 0.5, "probabilities": [
                {"value": "billing", "probability": 0.75}, {"value": "other", "probability": 0.25}]},
            {"type": "score", "name": "rush", "score": 1.0, "confidence": 0.25, "probabilities": [
                {"value": 0, "label": "0", "probability": 0.25}, {"value": 1, "label": "1", "probability": 0.5},
                {"value": 2, "label": "2", "probability": 0.25}]}]),
        _ => json!({
            "angry": {"type": "noul", "noul": 0.8},
            "team": {"type": "choice", "choice": "billing", "confidence": 0.5,
                     "probabilities": {"other": 0.25, "billing": 0.75}},
            "rush": {"type": "score", "score": 1, "confidence": 0.25,
                     "probabilities": {"0": 0.25, "1": 0.5, "2": 0.25}}}),
    };
    let usage = json!({"input_tokens": 30, "output_tokens": 4});
    Canned::new(
        200,
        json!({"model": "m1.2", "answers": answers, "usage": usage}),
    )
}

/// Asks [`request`] of a server that always answers `canned`, and counts the attempts.
async fn outcome(back_end: &str, canned: Canned) -> (Result<Reply, ModelError>, usize) {
    let mock = Mock::always(canned).await;
    let result = model(back_end, &mock.url, quick()).ask(&request()).await;
    (result, mock.seen().len())
}
