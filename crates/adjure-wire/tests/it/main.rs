//! Tests of both protocols, on both sides.

mod decisions;
mod faults;
mod round_trips;
mod rounding;
mod system_one;

use adjure_core::{Answer, Distribution, Reply, Usage};
use adjure_wire::{Call, Fault, Limits, Protocol};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

/// The same cases on every run.
fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

fn read(protocol: Protocol, body: &Value) -> Result<Call, Fault> {
    Call::read(protocol, body.to_string().as_bytes(), &Limits::default())
}

fn estimate(weights: &[f64]) -> Answer {
    Distribution::new(weights.to_vec()).unwrap().into()
}

/// A reply that gives `answers` to the call's questions in order.
fn reply(call: &Call, answers: impl IntoIterator<Item = Answer>) -> Reply {
    Reply {
        model: "demo-1".into(),
        answers: call
            .request
            .questions
            .keys()
            .cloned()
            .zip(answers)
            .collect(),
        usage: Usage {
            input_tokens: 61,
            output_tokens: 2,
        },
    }
}

fn written(call: &Call, answers: impl IntoIterator<Item = Answer>) -> Value {
    serde_json::from_slice(&call.write(&reply(call, answers)).unwrap()).unwrap()
}
