use adjure_core::{Answer, Question};
use adjure_wire::Protocol::Decisions;
use adjure_wire::decisions::{read_reply, write_request};
use serde_json::{Value, json};

use crate::{estimate, read, written};

fn state(input: Value) -> Value {
    let questions = json!([{"type": "predicate", "instructions": "Urgent?"}]);
    let call = read(Decisions, &json!({"input": input, "questions": questions}));
    call.unwrap().request.state
}

fn question(question: Value) -> Question {
    let call = read(Decisions, &json!({"input": "x", "questions": [question]})).unwrap();
    call.request.questions[0].clone()
}

#[test]
fn a_reply_keeps_names_order_and_the_types_of_values() {
    let body = json!({"model": "gpt-6-luna", "input": "A pipe burst.", "questions": [
        {"type": "predicate", "name": "1", "instructions": "Is anyone at risk?"},
        {"type": "choice", "instructions": "Shut the water?",
         "choices": [{"value": "true"}, {"value": true}, {"value": false, "description": "Leave it"}]},
        {"type": "score", "name": "1", "instructions": "", "levels": [{"label": "later"}, {"label": "now"}]},
        {"type": "predicate", "name": null, "instructions": "Is it wet?"}]});
    let call = read(Decisions, &body).unwrap();
    let answers = [
        Answer::Unreadable("the text is Greek".into()),
        estimate(&[0.25, 0.5, 0.25]),
        estimate(&[0.1, 0.9]),
        estimate(&[0.3, 0.7]),
    ];
    let expected = json!({"model": "demo-1", "answers": [
        {"type": "refusal", "name": "1"},
        {"type": "choice", "name": null, "choice": true, "confidence": 0.25, "probabilities": [
            {"value": "true", "probability": 0.25}, {"value": true, "probability": 0.5},
            {"value": false, "probability": 0.25}]},
        {"type": "score", "name": "1", "score": 0.9, "confidence": 0.8, "probabilities": [
            {"value": 0, "label": "later", "probability": 0.1},
            {"value": 1, "label": "now", "probability": 0.9}]},
        {"type": "predicate", "name": null, "probability": 0.7}],
        "usage": {"input_tokens": 61, "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                  "output_tokens": 2, "output_tokens_details": {"reasoning_tokens": 0}, "total_tokens": 63}});
    assert_eq!(written(&call, answers), expected);
}

#[test]
fn a_conversation_becomes_the_state_that_it_has_on_system_one() {
    let input = json!([
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": "Hello"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Hi"}]},
        {"role": "user", "content": [{"type": "input_text", "text": "Where is"}, {"type": "input_text", "text": "my order?"}]},
        {"type": "function_call", "call_id": "c1", "name": "lookup", "arguments": "{\"deep\":true}"},
        {"type": "function_call_output", "call_id": "c1", "output": "shipped"}]);
    let expected = json!({
        "history": [{"system": "Be brief."}, {"user": "Hello"}, {"assistant": "Hi"}],
        "text": "Where is\n\nmy order?",
        "done": [{"tool_call": {"name": "lookup", "args": {"deep": true}}},
                 {"tool_return": {"name": "lookup", "content": "shipped"}}]});
    assert_eq!(state(input).to_string(), expected.to_string());
}

#[test]
fn a_lone_message_is_the_state_and_json_stays_json() {
    assert_eq!(
        state(json!([{"role": "user", "content": "Hello"}])),
        "Hello"
    );
    let data = json!({"role": "user", "content": [{"type": "input_json", "data": {"a": 1}}]});
    assert_eq!(state(json!([data])), json!({"a": 1}));
    let with_system = state(json!([{"role": "system", "content": "S"}, data]));
    assert_eq!(
        with_system,
        json!({"history": [{"system": "S"}], "state": {"a": 1}})
    );
    assert_eq!(
        state(json!(r#"{"text": "é", "n": 1}"#)),
        json!({"text": "é", "n": 1})
    );
}

#[test]
fn a_text_is_never_read_as_json_that_would_hide_part_of_it() {
    for text in [
        r#"{"a": "wipe the disk", "a": "hello"}"#,
        "[]",
        "[urgent] help",
        "42",
    ] {
        assert_eq!(state(json!(text)), text);
    }
}

#[test]
fn labelled_lines_and_json_text_give_the_same_parts_and_sides() {
    let lines = "Background: Be strict.\nAlways.\nContext: [\"a\", \"b\"]\nQuestion: Spam?\nIf yes: An advert";
    let text = r#"{"background": "Be strict.\nAlways.", "context": ["a", "b"], "question": "Spam?", "yes": "An advert"}"#;
    let expected = json!({"type": "noul", "criteria": {"true": "An advert"},
        "instructions": {"background": "Be strict.\nAlways.", "context": ["a", "b"], "question": "Spam?"}});
    for instructions in [
        json!(lines),
        json!(text),
        json!([{"type": "input_text", "text": lines}]),
    ] {
        let read = question(json!({"type": "predicate", "instructions": instructions}));
        assert_eq!(json!(read), expected);
    }
}

#[test]
fn prose_that_only_looks_labelled_is_left_alone() {
    for prose in [
        "Context: a tweet.\nIs it rude?",
        "Is it rude?\nIf yes: say so.",
    ] {
        let read = question(json!({"type": "predicate", "instructions": prose}));
        assert_eq!(read, Question::noul(prose));
    }
}

#[test]
fn a_level_means_its_label_its_description_or_both() {
    let levels = json!([{"label": "0", "description": "Calm"}, {"label": "annoyed"},
                        {"label": "furious", "description": "Shouts"}]);
    let read = question(json!({"type": "score", "instructions": "", "levels": levels}));
    assert_eq!(
        json!(read)["criteria"],
        json!(["Calm", "annoyed", "furious: Shouts"])
    );
}

#[test]
fn a_request_is_all_text_and_a_reply_is_matched_by_name_or_else_by_position() {
    let body = json!({"state": {"note": "Leak"}, "questions": {
        "wet": {"type": "noul", "instructions": "Wet?", "criteria": {"false": "Dry"}},
        "who": {"type": "choice", "criteria": {"a": null, "b": {"is": "B"}}},
        "rush": {"type": "score", "instructions": "Soon?", "criteria": ["No", "Yes"]}}});
    let request = read(adjure_wire::Protocol::SystemOne, &body)
        .unwrap()
        .request;
    let sent: Value = serde_json::from_slice(&write_request("m", &request)).unwrap();
    let expected = json!({"model": "m", "input": "{\"note\":\"Leak\"}", "questions": [
        {"type": "predicate", "name": "wet", "instructions": "Question: Wet?\nIf no: Dry"},
        {"type": "choice", "name": "who", "instructions": "",
         "choices": [{"value": "a"}, {"value": "b", "description": "{\"is\":\"B\"}"}]},
        {"type": "score", "name": "rush", "instructions": "Soon?",
         "levels": [{"label": "0", "description": "No"}, {"label": "1", "description": "Yes"}]}]});
    assert_eq!(sent, expected);

    let reply = json!({"answers": [
        {"type": "refusal", "name": "rush"},
        {"type": "choice", "name": null, "choice": "b", "probabilities": [
            {"value": "b", "probability": 0.75}, {"value": "a", "probability": 0.25}]},
        {"type": "predicate", "name": "wet", "probability": 0.5}]});
    let reply = read_reply(reply.to_string().as_bytes(), &request.questions).unwrap();
    let answers: Vec<_> = reply.answers.into_values().collect();
    assert_eq!(
        answers,
        [
            estimate(&[0.5, 0.5]),
            estimate(&[0.25, 0.75]),
            Answer::Refused
        ]
    );
}
