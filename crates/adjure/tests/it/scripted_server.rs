//! Decisions that run on scripted servers, through the real HTTP back ends.

#[expect(dead_code, reason = "the back ends' own tests use the rest")]
#[path = "../../../adjure-remote/tests/it/mock.rs"]
mod mock;

use std::sync::Arc;

use adjure::remote::{Remote, Settings};
use adjure::{Decider, Decision, Format, Model, ModelSpec};
use serde_json::{Value, json};

pub use mock::{Canned, Mock, closed_port};

pub fn decision(toml: &str) -> Decision {
    Decision::parse(toml, Format::Toml, "test").unwrap()
}

/// The model `name` at `url`, tried once and with nothing from the environment.
pub fn model(name: &str, url: &str) -> Arc<dyn Model> {
    let spec = ModelSpec {
        base_url: Some(url.into()),
        ..name.into()
    };
    let settings = Settings {
        retries: 0,
        ..Settings::default()
    };
    Arc::new(Remote::with_variables(&spec, settings, |_| None).unwrap())
}

/// The decision in `toml`, on the System One server at `url`.
pub fn decider(toml: &str, url: &str) -> Decider {
    Decider::on(decision(toml), model("system-one:m1", url))
}

pub fn answering(answers: Value) -> Canned {
    Canned::new(200, json!({"model": "m1", "answers": answers}))
}

pub fn choice(pick: &str, probabilities: Value, confidence: f64) -> Value {
    json!({"type": "choice", "choice": pick, "probabilities": probabilities, "confidence": confidence})
}

pub fn score(score: f64, probabilities: &[f64], confidence: f64) -> Value {
    let keyed = probabilities.iter().enumerate();
    let probabilities = Value::from_iter(keyed.map(|(level, p)| (level.to_string(), *p)));
    json!({"type": "score", "score": score, "probabilities": probabilities, "confidence": confidence})
}
