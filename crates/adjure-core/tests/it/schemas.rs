//! JSON Schemas as other tools write them, and the way back from a decision.

use adjure_core::{Decision, Schema};
use serde_json::{Value, json};

use crate::{TRIAGE, decision};

fn instance(schema: &Schema, values: Value) -> Value {
    schema.instance(values.as_object().unwrap()).unwrap()
}

fn refusal(schema: Value) -> String {
    Schema::new(&schema).unwrap_err().to_string()
}

#[test]
fn a_file_survives_the_way_to_a_schema_and_back() {
    let routed = r#"
        instructions = "Be strict."
        [questions]
        "owner.team" = { type = "choice", criteria = ["ops", "web"] }
        risk = { type = "noul", instructions = { question = "Risky?", note = "Think." }, scale = 100.0 }
        paid = { type = "noul", instructions = "Paid?", criteria = { true = "Money arrived." } }
        tags = { type = "multi", criteria = { a = { means = "A." }, b = "B." }, threshold = 0.7 }
        reply = { type = "text", instructions = "Answer it.", gate = false }
        [routes]
        sort = { description = "Sort it.", questions = ["owner.team", "risk", "paid", "tags"] }
        reply = { description = "Answer it.", questions = ["paid", "reply"] }
        drop = { description = "Not ours." }
    "#;
    for file in [TRIAGE, routed] {
        let before = decision(file);
        let schema = Schema::new(&before.to_schema()).unwrap();
        let after = Decision::new(schema.definition().clone()).unwrap();
        for route in [None, Some("sort"), Some("reply"), Some("drop")] {
            assert_eq!(after.asked(route), before.asked(route));
        }
        assert_eq!(after.to_schema(), before.to_schema());
    }
    let schema = decision(TRIAGE).to_schema();
    assert_eq!(
        schema["properties"]["intent"]["anyOf"][0],
        json!({"const": "praise", "description": "Pleased."})
    );
    let again = Decision::new(Schema::new(&schema).unwrap().definition().clone()).unwrap();
    assert_eq!(again.version(), decision(TRIAGE).version());
}

#[test]
fn other_generators_spellings_are_read() {
    let schema = Schema::new(&json!({
        "$ref": "#/definitions/Root",
        "definitions": {
            "Kind": {"oneOf": [{"enum": ["a", "b"]}, {"enum": ["c"], "description": "Third."}]},
            "Root": {"type": "object", "properties": {
                "kind": {"allOf": [{"$ref": "#/definitions/Kind"}], "description": "Which?"},
                "maybe": {"type": ["string", "null"], "enum": [null, "x", "y"]},
                "score": {"minimum": -1, "maximum": 0, "anyOf": [
                    {"const": 0, "description": "Fine."}, {"const": -1, "description": "Bad."}]},
            }},
        },
    }))
    .unwrap();
    let questions = json!(schema.definition().questions);
    assert_eq!(
        questions["kind"]["criteria"],
        json!({"a": null, "b": null, "c": "Third."})
    );
    assert_eq!(questions["score_"]["criteria"], json!(["Bad.", "Fine."]));
    let values = json!({"kind": "c", "maybe": "none", "score_": 0});
    let filled = instance(&schema, values.clone());
    assert_eq!(filled, json!({"kind": "c", "maybe": null, "score": -1}));
    assert_eq!(json!(schema.values(None, &filled)), values);
}

#[test]
fn routes_keep_their_tags_and_fields_of_one_name_apart() {
    let route = |title: &str, question: &str| {
        json!({"title": title, "description": "When.", "properties": {
            "kind": {"const": title}, "done": {"type": "boolean", "description": question}}})
    };
    let schema =
        Schema::new(&json!({"oneOf": [route("pay", "Paid?"), route("ship", "Sent?")]})).unwrap();
    assert_eq!(schema.definition().routes["ship"].questions, ["ship_done"]);
    let values = json!({"route": "ship", "ship_done": true});
    assert_eq!(
        instance(&schema, values),
        json!({"kind": "ship", "done": true})
    );
}

#[test]
fn a_field_that_cannot_be_asked_is_named() {
    for (field, expected) in [
        (json!({"type": "integer"}), "list them under `enum`"),
        (
            json!({"type": "string", "format": "date"}),
            "cannot be held to `format`",
        ),
        (json!({"type": ["boolean", "null"]}), "can be optional"),
        (json!({"enum": ["a", "a"]}), "listed twice"),
        (
            json!({"enum": [0.5, 1.5]}),
            "neither a string nor an integer",
        ),
        (json!({"const": "a"}), "at least two options"),
        (json!({"$ref": "other.json#/x"}), "is not in this schema"),
        (json!({"$ref": "#"}), "contains itself"),
        (json!({"$ref": "#/properties/x"}), "contains itself"),
        (
            json!({"anyOf": [{"$ref": "#/properties/x"}]}),
            "contains itself",
        ),
        (
            json!({"type": "boolean", "x-adjure": {"treshold": 0.5}}),
            "treshold",
        ),
        (json!(true), "must be a JSON object"),
    ] {
        let error = refusal(json!({"properties": {"x": field}}));
        assert!(
            error.starts_with("`x") && error.contains(expected),
            "{error}"
        );
    }
}

#[test]
fn references_that_multiply_stop_at_the_limit() {
    let level = |n: usize| {
        let next = json!({"$ref": format!("#/$defs/{}", n + 1)});
        json!({"properties": {"a": next, "b": next, "c": next, "d": next}})
    };
    let levels: Value = (0..14)
        .map(level)
        .chain([json!({"type": "boolean"})])
        .collect();
    let error = refusal(json!({"$ref": "#/$defs/0", "$defs": levels}));
    assert!(error.contains("more than 1000 questions"), "{error}");
}
