use std::time::Duration;

use adjure_core::ModelError;
use adjure_wire::Protocol::{self, Decisions, SystemOne};
use adjure_wire::{Call, Complaint, Fault, FaultKind, Limits, models_body};
use serde_json::{Value, json};

use crate::read;

/// Sets `pointer` in a sound body to `value`, and checks the fault's status and words.
#[track_caller]
fn refused(protocol: Protocol, pointer: &str, value: Value, status: u16, words: &str) {
    let mut body = match protocol {
        SystemOne => json!({"model": "m", "assets": null, "images": [], "state": "x",
            "questions": {"q": {"type": "score", "instructions": "?", "criteria": ["a", "b"]}}}),
        Decisions => json!({"model": "m", "input": "x", "questions": [
            {"type": "choice", "name": "q", "instructions": "?", "choices": [{"value": "a"}, {"value": "b"}]}]}),
    };
    read(protocol, &body).unwrap();
    *body.pointer_mut(pointer).unwrap() = value;
    let fault = read(protocol, &body).unwrap_err();
    assert!(fault.message.contains(words), "{fault}");
    assert_eq!(fault.status(protocol), status, "{fault}");
}

#[test]
fn system_one_names_what_it_refuses() {
    let check = |at, value, status, words| refused(SystemOne, at, value, status, words);
    let image = json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}});
    check("", json!([]), 422, "the body: it must be an object");
    check("/model", json!(1), 422, "`model`: it must be a string");
    check("/state", json!(null), 422, "`state`: the input is null");
    check("/state", json!(" "), 422, "the input is blank");
    check("/state", json!(7), 422, "put it in quotes");
    check(
        "/assets",
        json!({"<image 1>": {"type": "image"}}),
        422,
        "`assets`: images are not",
    );
    check("/images", json!(["AA=="]), 422, "`images`: images are not");
    check("/state", json!(["Look", image]), 422, "images are not");
    check(
        "/state",
        json!([{"role": "user", "content": [image]}]),
        422,
        "images are not",
    );
    check("/questions", json!({}), 422, "there are no questions");
    check(
        "/questions/q",
        json!("Spam?"),
        422,
        "`questions.q`: it must be an object",
    );
    check(
        "/questions/q/type",
        json!("box"),
        422,
        "`box` needs an image",
    );
    check(
        "/questions/q/type",
        json!("bool"),
        422,
        "`bool` is not supported",
    );
    check(
        "/questions/q/type",
        json!("text"),
        422,
        "`text` is not supported",
    );
    check(
        "/questions/q/instructions",
        json!(true),
        422,
        "a string, an object or a list",
    );
    check(
        "/questions/q/criteria",
        json!([]),
        422,
        "`questions.q.criteria`",
    );
    check(
        "/questions/q/criteria/1",
        json!(null),
        422,
        "level 1 has no description",
    );
    check(
        "/questions/q/criteria",
        json!(vec!["a"; 256]),
        400,
        "the limit is 255",
    );
    let many = (0..1025).map(|i| (i.to_string(), json!({"type": "noul"})));
    check(
        "/questions",
        many.collect(),
        400,
        "1025 questions and the limit is 1024",
    );
}

#[test]
fn decisions_names_what_it_refuses() {
    let check = |at, value, words| refused(Decisions, at, value, 400, words);
    let image = json!([{"type": "input_image", "image_url": "data:image/png;base64,AA=="}]);
    check("/input", json!(""), "`input`: the input is empty");
    check("/input", json!([]), "`input`: the input is empty");
    check("/input", json!({"a": 1}), "a string or a list of messages");
    check(
        "/input",
        json!([{"role": "user", "content": image}]),
        "`input[0].content[0].type`: images",
    );
    check(
        "/input",
        json!([{"type": "reasoning"}]),
        "`reasoning` is not supported",
    );
    check(
        "/input",
        json!([{"role": "tool", "content": "x"}]),
        "`tool` is not supported",
    );
    let orphan = json!([{"type": "function_call_output", "call_id": "c9", "output": "x"}]);
    check("/input", orphan, "no earlier call has the id `c9`");
    check("/questions/0/instructions", image, "images are not");
    check("/questions/0/instructions", json!(null), "it is missing");
    check(
        "/questions/0/type",
        json!("noul"),
        "`noul` is not supported",
    );
    check(
        "/questions/0/type",
        json!("score"),
        "`questions[0].choices`: no such field",
    );
    check(
        "/questions/0/choices/1/value",
        json!("a"),
        "`a` is repeated",
    );
    check(
        "/questions/0/choices/1/value",
        json!(2),
        "a string or a boolean",
    );
    check(
        "/questions/0/choices/1",
        json!({"value": "b", "descripton": "B"}),
        "did you mean `description`?",
    );
    let many = (0..256).map(|i| json!({"value": i.to_string()}));
    check(
        "/questions/0/choices",
        many.collect(),
        "256 choices and the limit is 255",
    );
}

#[test]
fn a_body_that_is_not_json_or_nests_too_deep_is_refused() {
    let fault = |body: &str| Call::read(SystemOne, body.as_bytes(), &Limits::default()).err();
    let nested = |depth: usize| {
        let (open, close) = ("[".repeat(depth - 1), "]".repeat(depth - 1));
        format!(r#"{{"state": {open}"x"{close}, "questions": {{"q": {{"type": "noul"}}}}}}"#)
    };
    assert_eq!(fault(&nested(64)), None);
    for depth in [65, 100_000] {
        assert!(
            fault(&nested(depth))
                .unwrap()
                .message
                .contains("more than 64 deep")
        );
    }
    assert!(fault("{\"state\": ").unwrap().message.contains("not JSON"));
}

fn body_of(fault: &Fault) -> Value {
    serde_json::from_slice(&fault.body()).unwrap()
}

#[test]
fn one_body_points_at_the_fault_for_both_sdks() {
    let body = json!({"input": "x", "questions": [{"type": "score", "instructions": ""}]});
    let message = "`questions[0].levels`: it is missing; give a list";
    let expected = json!({
        "error": {"message": message, "type": "invalid_request_error",
                  "param": "questions[0].levels", "code": "invalid_value"},
        "detail": [{"loc": ["body", "questions", 0, "levels"], "msg": message, "type": "value_error"}]});
    assert_eq!(body_of(&read(Decisions, &body).unwrap_err()), expected);
}

#[test]
fn each_protocol_gets_its_vendors_status_and_code() {
    let statuses = |fault: &Fault| [SystemOne, Decisions].map(|protocol| fault.status(protocol));
    let unknown = Fault::new(FaultKind::UnknownModel, "no such model");
    assert_eq!(statuses(&unknown), [400, 404]);
    assert!(Complaint::read(&unknown.body()).is_unknown_model());

    let long = Fault::from(ModelError::TooLong("too long".into()));
    assert_eq!(statuses(&long), [400, 400]);
    assert_eq!(body_of(&long)["error"]["code"], "context_length_exceeded");
    assert_eq!(
        body_of(&long)["detail"]["error_type"],
        "max_tokens_exceeded"
    );

    let (message, retry_after) = ("busy".into(), Some(Duration::from_secs(2)));
    let busy = Fault::from(ModelError::Overloaded {
        message,
        retry_after,
    });
    assert_eq!(
        (statuses(&busy), busy.retry_after),
        ([429, 429], retry_after)
    );
}

#[test]
fn a_complaint_is_found_in_every_providers_shape() {
    for body in [
        json!({"error": "no"}),
        json!({"error": {"message": "no", "code": 402}}),
        json!({"detail": "no"}),
        json!({"detail": {"error_type": "api_usage_error", "message": "no"}}),
        json!({"detail": [{"loc": ["body"], "msg": "no", "input": "the text"}]}),
        json!({"success": false, "errors": [{"code": 7, "message": "no"}]}),
    ] {
        let complaint = Complaint::read(body.to_string().as_bytes());
        assert_eq!(complaint.message.as_deref(), Some("no"), "{body}");
    }
    assert_eq!(Complaint::read(b"<html>Bad gateway"), Complaint::default());
}

#[test]
fn the_list_of_models_has_both_shapes() {
    let body: Value = serde_json::from_slice(&models_body([("local", "Built in.")])).unwrap();
    let expected = json!({"object": "list",
        "data": [{"id": "local", "object": "model", "created": 0, "owned_by": "adjure"}],
        "models": [{"name": "local", "description": "Built in.", "release_date": "1970-01-01"}]});
    assert_eq!(body, expected);
}
