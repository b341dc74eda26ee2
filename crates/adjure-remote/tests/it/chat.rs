use std::assert_matches;

use adjure_core::{Answer, Kind, Model, ModelError, Question};
use serde_json::json;

use crate::mock::{Canned, Mock};
use crate::{TEXT, model, outcome, quick, request, request_of, sound};

const CHAT: &str = "openai-chat";

#[tokio::test]
async fn the_questions_go_in_a_strict_schema_and_in_the_prompt() {
    let mut request = request();
    std::sync::Arc::make_mut(&mut request.questions).extend([
        (
            "tone".into(),
            Question::new("Tone?", Kind::choice(&json!(["warm", "cold"])).unwrap()),
        ),
        ("reply".into(), Question::new("Write back.", Kind::Text)),
    ]);
    let values =
        json!({"angry": false, "team": "other", "rush": 2, "tone": "warm", "reply": "Sorry."});
    let mock = Mock::always(Canned::completion(&values)).await;
    let reply = model(CHAT, &mock.url, quick()).ask(&request).await.unwrap();
    assert_eq!((reply.model.as_str(), reply.answers.len()), ("chat-1", 5));
    for (id, answer) in reply.answers {
        assert_eq!(answer, Answer::Value(values[id].clone()));
    }

    let body = &mock.seen()[0].body;
    let level = |index, words| json!({"type": "integer", "const": index, "description": words});
    let schema = json!({"type": "object", "additionalProperties": false,
        "required": ["angry", "team", "rush", "tone", "reply"],
        "properties": {
            "angry": {"type": "boolean", "description": "Is the sender angry?"},
            "team": {"description": "Which team?", "anyOf": [
                {"type": "string", "const": "billing", "description": "Payments"},
                {"type": "string", "const": "other"}]},
            "rush": {"description": "How soon?", "anyOf": [level(0, "Later"), level(1, "Soon"), level(2, "Now")]},
            "tone": {"type": "string", "description": "Tone?", "enum": ["warm", "cold"]},
            "reply": {"type": "string", "description": "Write back."}}});
    let format = json!({"name": "answers", "strict": true, "schema": schema});
    assert_eq!(
        body["response_format"],
        json!({"type": "json_schema", "json_schema": format})
    );
    let prompt = body["messages"][0]["content"].as_str().unwrap();
    assert!(prompt.contains("\"team\": Which team?") && prompt.contains("- \"billing\": Payments"));
    assert_eq!(
        body["messages"][1],
        json!({"role": "user", "content": TEXT})
    );
}

#[tokio::test]
async fn a_value_outside_the_schema_is_an_error() {
    for (id, wrong) in [
        ("angry", json!("yes")),
        ("team", json!("sales")),
        ("rush", json!(3)),
        ("rush", json!(null)),
    ] {
        let mut values = json!({"angry": true, "team": "billing", "rush": 1});
        values[id] = wrong;
        let error = outcome(CHAT, Canned::completion(values))
            .await
            .0
            .unwrap_err();
        assert_matches!(&error, ModelError::BadAnswer { question, .. } if question == id);
    }
}

#[tokio::test]
async fn a_cut_off_or_filtered_completion_gives_no_values() {
    let ending = |reason: &str| {
        let choice = json!({"message": {"content": "{\"angry\": true}"}, "finish_reason": reason});
        Canned::new(200, json!({"choices": [choice]}))
    };
    let error = outcome(CHAT, ending("length")).await.0.unwrap_err();
    assert!(error.to_string().contains("ran out of tokens"), "{error}");
    let error = outcome(CHAT, ending("error")).await.0.unwrap_err();
    assert!(error.to_string().contains("failed mid-answer"), "{error}");
    let reply = outcome(CHAT, ending("content_filter")).await.0.unwrap();
    assert_eq!(reply.answers["angry"], Answer::Refused);
}

#[tokio::test]
async fn a_key_that_is_written_twice_is_an_error() {
    let twice = r#"{"angry": true, "team": "billing", "rush": 1, "angry": false}"#;
    let error = outcome(CHAT, Canned::completion(twice))
        .await
        .0
        .unwrap_err();
    assert!(error.to_string().contains("twice"), "{error}");
}

#[tokio::test]
async fn an_error_inside_a_success_gives_its_cause() {
    let body = json!({"error": {"message": "the model is still loading"}});
    let error = outcome(CHAT, Canned::new(200, body)).await.0.unwrap_err();
    assert!(error.to_string().contains("still loading"), "{error}");
}

#[tokio::test]
async fn an_input_that_the_server_cut_in_silence_is_not_answered() {
    let choices = json!([{"message": {"content": "{\"angry\": false}"}}]);
    let cut = json!({"choices": choices, "usage": {"prompt_tokens": 4096}});
    let mock = Mock::always(Canned::new(200, cut)).await;
    let model = model(CHAT, &mock.url, quick());
    let mut request = request_of([("angry", Question::noul("Angry?"))]);
    request.state = "word ".repeat(3000).into();
    model.ask(&request).await.unwrap();
    request.state = "word ".repeat(5000).into();
    let error = model.ask(&request).await.unwrap_err();
    assert_matches!(error, ModelError::TooLong(_));
}

#[tokio::test]
async fn a_model_that_refuses_a_temperature_is_asked_without_one_from_then_on() {
    let mock = Mock::start(|_, body| match body.get("temperature") {
        Some(_) => Canned::new(
            400,
            json!({"error": {"message": "'temperature' does not support 0"}}),
        ),
        None => sound(CHAT),
    })
    .await;
    let model = model(CHAT, &mock.url, quick());
    for _ in 0..2 {
        model.ask(&request()).await.unwrap();
    }
    let sent: Vec<_> = mock
        .seen()
        .iter()
        .map(|seen| seen.body["temperature"].as_u64())
        .collect();
    assert_eq!(sent, [Some(0), None, None]);
}
