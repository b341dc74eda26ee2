//! Writes a System One request and reads its reply.

use std::borrow::Cow;

use adjure_core::{Content, Kind, ModelError, Question, Questions, Reply, Request};
use indexmap::IndexMap;
use serde::Serialize;

use crate::received::{Body, Entries, Given, Probabilities};
use crate::{parse_reply, to_bytes};

/// What a System One server demands of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// The protocol in full.
    TypeSafe,
    /// What Ollama, llama.cpp and Adjure all take: instructions on every question, and
    /// descriptions as strings.
    Common,
    /// The common form, with both sides of a yes/no described if either is.
    OpenRouter,
}

/// The body that asks `model` the questions of `request`. System One has no `text` question.
pub fn write_request(model: &str, request: &Request, dialect: Dialect) -> Vec<u8> {
    #[derive(Serialize)]
    struct Sent<'a> {
        model: &'a str,
        state: &'a Content,
        questions: IndexMap<&'a str, Cow<'a, Question>>,
    }

    let questions = request.questions.iter();
    let questions = questions.map(|(id, question)| (id.as_str(), adapt(id, question, dialect)));
    to_bytes(&Sent {
        model,
        state: &request.state,
        questions: questions.collect(),
    })
}

fn adapt<'a>(id: &str, question: &'a Question, dialect: Dialect) -> Cow<'a, Question> {
    if dialect == Dialect::TypeSafe {
        return Cow::Borrowed(question);
    }
    let Question {
        instructions,
        mut kind,
    } = question.clone();
    for words in super::descriptions(&mut kind) {
        if !words.is_string() {
            *words = words.to_string().into();
        }
    }
    if let (Dialect::OpenRouter, Kind::Noul { yes, no }) = (dialect, &mut kind)
        && yes.is_some() != no.is_some()
    {
        yes.get_or_insert_with(|| "Anything else.".into());
        no.get_or_insert_with(|| "Anything else.".into());
    }
    Cow::Owned(Question::new(
        instructions.unwrap_or_else(|| id.into()),
        kind,
    ))
}

impl Probabilities for Entries<f64> {
    fn keyed(&self) -> impl Iterator<Item = (&str, f64)> {
        self.0.iter().map(|(key, p)| (key.as_str(), *p))
    }
}

/// Reads a reply, and checks that it has a sound answer to each of `questions`.
pub fn read_reply(body: &[u8], questions: &Questions) -> Result<Reply, ModelError> {
    let body: Body<Entries<Given<Entries<f64>>>> = parse_reply(body)?;
    let named = body.answers.0.iter();
    body.to_reply(questions, named.map(|(id, given)| (id.as_str(), given)))
}
