//! Decision files in TOML and JSON, and JSON Schemas.

use adjure::{Decision, Definition, Format, Provenance, Record, Review, Schema, Status};
use jiff::Timestamp;
use serde_json::{Map, Value};

pub fn read(bytes: &[u8]) {
    let Ok(source) = std::str::from_utf8(bytes) else {
        return;
    };
    let files =
        [Format::Toml, Format::Json].map(|format| Decision::parse(source, format, "fuzzed"));
    for file in files {
        match file {
            Ok(decision) => exercise(&decision, bytes.len()),
            Err(error) => assert!(!error.to_string().is_empty()),
        }
    }
    let schema = serde_json::from_str(source)
        .ok()
        .and_then(|json| Schema::new(&json).ok());
    if let Some(Ok(decision)) = schema.map(|schema| Decision::new(schema.definition().clone())) {
        exercise(&decision, bytes.len());
    }
}

/// A decision that loads keeps its version through the ledger, and its records through a review.
fn exercise(decision: &Decision, seed: usize) {
    let definition = decision.definition();
    let stored: Definition =
        serde_json::from_str(&serde_json::to_string(definition).unwrap()).unwrap();
    assert_eq!(Decision::new(stored).unwrap().version(), decision.version());

    let fields = definition.input.text.iter().chain(&definition.input.keep);
    let row: Map<String, Value> = fields.map(|name| (name.clone(), "12".into())).collect();
    let input = if row.is_empty() {
        "Some text.".into()
    } else {
        row.into()
    };
    let Ok(input) = decision.prepare(input) else {
        return;
    };
    let mut answers = crate::answers(decision.asked(None), seed);
    if let Some(route) = decision.pick_route(&answers).unwrap() {
        answers.extend(crate::answers(decision.asked(Some(&route.choice)), seed));
    }
    let proposal = decision.propose(&input.kept, &answers).unwrap();
    let now = Timestamp::now();
    let mut record = decision.record(input.kept, proposal, Provenance::default(), now);
    assert_eq!(record.action.is_some(), record.status == Status::Decided);
    if record
        .resolve(decision, Review::approve(), "reviewer", now)
        .is_ok()
    {
        assert_eq!(record.action, record.proposed);
    }
    let stored: Record = serde_json::from_str(&serde_json::to_string(&record).unwrap()).unwrap();
    assert_eq!(stored.status, record.status);
}
