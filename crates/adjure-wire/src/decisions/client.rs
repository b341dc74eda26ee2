//! Writes a Decisions request and reads its reply.

use std::borrow::Cow;

use adjure_core::text::plain;
use adjure_core::{Kind, ModelError, Question, Questions, Reply, Request};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use crate::received::{Body, Given, Probabilities};
use crate::wording::instructions_text;
use crate::{parse_reply, to_bytes};

#[derive(Serialize)]
struct Sent<'a> {
    model: &'a str,
    input: Value,
    questions: Vec<Asked<'a>>,
}

#[derive(Serialize)]
struct Asked<'a> {
    #[serde(rename = "type")]
    kind: &'static str,
    name: &'a str,
    instructions: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    choices: Vec<Choice<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    levels: Vec<Level<'a>>,
}

#[derive(Serialize)]
struct Choice<'a> {
    value: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<Cow<'a, str>>,
}

#[derive(Serialize)]
struct Level<'a> {
    label: String,
    description: Cow<'a, str>,
}

/// The body that asks `model` the questions of `request`. Decisions has no `text` question.
pub fn write_request(model: &str, request: &Request) -> Vec<u8> {
    let input = match &request.state {
        // A JSON state travels as a string, so a text that could pass for one goes as a message.
        Value::String(text) if text.starts_with(['{', '[']) => {
            json!([{"role": "user", "content": text}])
        }
        state => plain(state).into(),
    };
    let questions = request.questions.iter();
    to_bytes(&Sent {
        model,
        input,
        questions: questions
            .map(|(id, question)| asked(id, question))
            .collect(),
    })
}

fn asked<'a>(name: &'a str, question: &'a Question) -> Asked<'a> {
    let mut asked = Asked {
        kind: question.kind.name(),
        name,
        instructions: instructions_text(question),
        choices: Vec::new(),
        levels: Vec::new(),
    };
    match &question.kind {
        Kind::Noul { .. } => asked.kind = "predicate",
        Kind::Choice(options) => asked.choices.extend(options.iter().map(|(value, words)| {
            let description = words.as_ref().map(plain);
            Choice { value, description }
        })),
        Kind::Score(levels) => asked
            .levels
            .extend(levels.iter().enumerate().map(|(i, words)| {
                let (label, description) = (i.to_string(), plain(words));
                Level { label, description }
            })),
        Kind::Text => {}
    }
    asked
}

#[derive(Deserialize)]
struct Share {
    /// An option's key or a level's index.
    #[serde(deserialize_with = "key")]
    value: String,
    probability: f64,
}

fn key<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(plain(&Value::deserialize(deserializer)?).into())
}

impl Probabilities for Vec<Share> {
    fn keyed(&self) -> impl Iterator<Item = (&str, f64)> {
        (self.iter()).map(|share| (share.value.as_str(), share.probability))
    }
}

/// Reads a reply, and checks that it has a sound answer to each of `questions`.
pub fn read_reply(body: &[u8], questions: &Questions) -> Result<Reply, ModelError> {
    let body: Body<Vec<Given<Vec<Share>>>> = parse_reply(body)?;
    let named = body.answers.iter().enumerate().filter_map(|(i, given)| {
        let by_position = questions.get_index(i).map(|(id, _)| id);
        Some((given.name.as_ref().or(by_position)?.as_str(), given))
    });
    body.to_reply(questions, named)
}
