use adjure_core::{Answer, Request};
use adjure_wire::Protocol::SystemOne;
use adjure_wire::system_one::{Dialect, read_reply, write_request};
use serde_json::{Value, json};

use crate::{estimate, read, reply, written};

fn body() -> Value {
    json!({"model": "jev-latest", "temperature": 0, "keep_alive": "5m", "images": null,
        "state": {"note": "A pipe burst.", "floor": 3},
        "questions": {
            "wet floor": {"type": "noul", "criteria": {"true": "Water is spreading", "false": null}},
            "trade": {"type": "choice", "instructions": {"question": "Who fixes it?", "goal": "Sort"},
                      "criteria": {"plumbing": {"covers": ["pipes"]}, "lifts": null}},
            "rush": {"type": "score", "instructions": "How soon?",
                     "criteria": ["This month", "{\"within\": \"a week\"}", ["Today"]]}}})
}

#[test]
fn a_reply_has_every_field_and_repeats_the_levels_as_sent() {
    let call = read(SystemOne, &body()).unwrap();
    assert_eq!(call.model.as_deref(), Some("jev-latest"));
    assert_eq!(call.request.state.to_string(), body()["state"].to_string());
    let answers = [&[0.17, 0.83][..], &[0.9, 0.1], &[0.1, 0.1, 0.8]].map(estimate);
    let expected = json!({"model": "demo-1", "answers": {
        "wet floor": {"type": "noul", "noul": 0.83},
        "trade": {"type": "choice", "choice": "plumbing",
                  "probabilities": {"plumbing": 0.9, "lifts": 0.1}, "confidence": 0.8},
        "rush": {"type": "score", "score": 1.7, "probabilities": {"0": 0.1, "1": 0.1, "2": 0.8},
                 "legend": {"0": "This month", "1": "{\"within\": \"a week\"}", "2": ["Today"]},
                 "confidence": 0.55}},
        "usage": {"input_tokens": 61, "output_tokens": 2}});
    assert_eq!(written(&call, answers).to_string(), expected.to_string());
}

#[test]
fn an_answer_without_a_distribution_is_a_422_since_clients_act_on_any_answer() {
    let call = read(SystemOne, &body()).unwrap();
    for (third, words) in [
        (
            Answer::Unreadable("the text is Greek".into()),
            "the text is Greek",
        ),
        (Answer::Refused, "declined to answer `rush`"),
        (Answer::Value(json!(1)), "no probabilities"),
    ] {
        let answers = [estimate(&[1.0, 1.0]), estimate(&[1.0, 1.0]), third];
        let fault = call.write(&reply(&call, answers)).unwrap_err();
        assert_eq!(fault.status(SystemOne), 422);
        assert!(fault.message.contains(words), "{fault}");
    }
}

fn sent(request: &Request, dialect: Dialect) -> Value {
    serde_json::from_slice::<Value>(&write_request("m", request, dialect)).unwrap()["questions"]
        .take()
}

#[test]
fn each_dialect_gets_what_its_servers_demand() {
    let request = read(SystemOne, &body()).unwrap().request;
    let full = sent(&request, Dialect::TypeSafe);
    assert_eq!(full["trade"], body()["questions"]["trade"]);
    assert_eq!(full["wet floor"].get("instructions"), None);

    let common = sent(&request, Dialect::Common);
    let one_side = json!({"true": "Water is spreading"});
    let expected = json!({"type": "noul", "criteria": one_side, "instructions": "wet floor"});
    assert_eq!(common["wet floor"], expected);
    let as_text = json!({"plumbing": "{\"covers\":[\"pipes\"]}", "lifts": null});
    assert_eq!(common["trade"]["criteria"], as_text);
    assert_eq!(common["rush"]["criteria"][2], "[\"Today\"]");

    let sides = &sent(&request, Dialect::OpenRouter)["wet floor"]["criteria"];
    assert!(sides["true"] == "Water is spreading" && sides["false"].is_string());
}

/// Whether `answer`, which is JSON text, is accepted for `question`.
fn fits(question: &Value, answer: &str) -> bool {
    let call = read(
        SystemOne,
        &json!({"state": "x", "questions": {"q": question}}),
    )
    .unwrap();
    let body = format!(r#"{{"answers": {{"q": {answer}}}}}"#);
    read_reply(body.as_bytes(), &call.request.questions).is_ok()
}

/// The cases that Pydantic AI accepts and Adjure refuses on purpose.
const EXCEPTIONS: &[(&str, &str)] = &[(
    "fits/choice-not-likeliest",
    "an answer that contradicts itself is an error",
)];

#[test]
fn answers_fit_their_questions_as_in_pydantic_ai() {
    let file: Value = serde_json::from_str(include_str!("../vectors/fits.json")).unwrap();
    let cases = file["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 13);
    for case in cases {
        let (id, input) = (&case["id"], &case["input"]);
        // Python servers print non-finite numbers bare.
        let answer = (input["answer"].to_string())
            .replace("\"NaN\"", "NaN")
            .replace("\"Infinity\"", "Infinity");
        let (ours, theirs) = (fits(&input["question"], &answer), &case["expect"]["valid"]);
        match EXCEPTIONS.iter().find(|(exception, _)| id == exception) {
            Some((_, why)) => assert!(!ours && theirs == true, "{id} is refused: {why}"),
            None => assert_eq!(ours, *theirs, "{id}"),
        }
    }
}

#[test]
fn a_repeated_key_is_a_contradiction() {
    let pair = json!({"type": "choice", "criteria": ["a", "b"]});
    let twice = r#"{"type": "choice", "probabilities": {"a": 0.9, "b": 0.9, "a": 0.1}}"#;
    assert!(!fits(&pair, twice));
    let both = r#"{"type": "noul", "noul": 0.1}, "q": {"type": "noul", "noul": 0.9}"#;
    assert!(!fits(&json!({"type": "noul"}), both));
}

#[test]
fn a_reply_is_read_by_key_and_needs_only_its_answers() {
    let questions = read(SystemOne, &body()).unwrap().request.questions;
    let body = json!({"id": "gen-1", "usage": {"input_tokens": 5, "cost": 0.01}, "answers": {
        "rush": {"type": "score", "probabilities": {"2": 1, "0": 0, "1": 0}, "legend": {}},
        "unasked": {"type": "box", "box": {"top": 0}, "confidence": null},
        "trade": {"type": "refusal"},
        "wet floor": {"type": "noul", "noul": 1}}});
    let reply = read_reply(body.to_string().as_bytes(), &questions).unwrap();
    let answers: Vec<_> = reply.answers.into_values().collect();
    let expected = [
        estimate(&[0.0, 1.0]),
        Answer::Refused,
        estimate(&[0.0, 0.0, 1.0]),
    ];
    assert_eq!(answers, expected);
    assert_eq!(
        (reply.usage.input_tokens, reply.usage.output_tokens),
        (5, 0)
    );
}
