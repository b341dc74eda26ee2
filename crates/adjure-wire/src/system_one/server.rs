//! Reads a System One request and writes its reply.

use std::sync::Arc;

use adjure_core::{Kind, Question, Questions, Reply, Request, Usage, is_blank};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use crate::call::{Answered, Echo};
use crate::fault::NO_IMAGES;
use crate::node::Node;
use crate::wording::structured;
use crate::{Fault, FaultKind, Limits, to_bytes};

pub(crate) fn read_request(body: &Node<'_>, limits: &Limits) -> Result<(Request, Echo), Fault> {
    // TypeSafe, Ollama and llama.cpp each have their own field for images.
    let mut attached = ["assets", "images", "files"]
        .map(|key| body.get(key))
        .into_iter();
    if let Some(images) = attached.find(|field| !is_blank(field.value)) {
        return Err(images.invalid(NO_IMAGES));
    }
    let state = body.get("state");
    state.judgeable(state.value)?;
    if has_image_part(state.value) {
        return Err(state.invalid(NO_IMAGES));
    }
    let asked = body.get("questions");
    let fields = asked.fields()?;
    asked.count(fields.len(), "questions", limits.max_questions)?;
    let (mut questions, mut legends) = (Questions::new(), Vec::new());
    for (id, question) in fields {
        questions.insert(id.into(), read_question(&question)?);
        let levels = question.value["criteria"].as_array();
        legends.push(levels.cloned().unwrap_or_default());
    }
    let request = Request {
        state: state.value.clone(),
        questions: Arc::new(questions),
    };
    Ok((request, Echo::SystemOne(legends)))
}

/// Whether a list of parts or of chat messages holds an image, as OpenRouter's clients send one.
fn has_image_part(parts: &Value) -> bool {
    let mut parts = parts.as_array().into_iter().flatten();
    parts.any(|part| part["type"] == "image_url" || has_image_part(&part["content"]))
}

fn read_question(question: &Node<'_>) -> Result<Question, Fault> {
    if !question.value.is_object() {
        return Err(question.expected("an object"));
    }
    let (kind, criteria) = (question.get("type"), question.get("criteria"));
    let kind = match kind.text()? {
        "noul" => Kind::noul(criteria.value),
        "choice" => Kind::choice(criteria.value),
        "score" => Kind::score(criteria.value),
        "box" => return Err(kind.invalid(&format!("`box` needs an image, and {NO_IMAGES}"))),
        other => return Err(kind.unknown(other, &["noul", "choice", "score"])),
    };
    let mut kind = kind.map_err(|error| criteria.bad_criteria(error))?;
    // Clients that must suit Ollama send a structured description as JSON text.
    for words in super::descriptions(&mut kind) {
        if let Value::String(text) = words {
            *words = structured(text);
        }
    }
    let instructions = question.get("instructions").content()?;
    Ok(Question { instructions, kind })
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    answers: IndexMap<&'a str, Answer<'a>>,
    usage: Usage,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Answer<'a> {
    Noul {
        noul: f64,
    },
    Choice {
        choice: &'a str,
        probabilities: IndexMap<&'a String, f64>,
        confidence: f64,
    },
    Score {
        score: f64,
        probabilities: IndexMap<usize, f64>,
        legend: IndexMap<usize, &'a Value>,
        confidence: f64,
    },
}

pub(crate) fn write_reply(
    reply: &Reply,
    answers: Vec<Answered<'_>>,
    legends: &[Vec<Value>],
) -> Result<Vec<u8>, Fault> {
    let answers = answers.into_iter().zip(legends).map(|(answered, legend)| {
        let unreadable = |reason| Fault::new(FaultKind::Unreadable, reason);
        let printed = answered.printed.map_err(unreadable)?;
        let (probabilities, confidence) = (printed.probabilities, printed.confidence);
        let answer = match answered.kind {
            Kind::Choice(options) => Answer::Choice {
                choice: options.get_index(printed.pick).map_or("", |(key, _)| key),
                probabilities: options.keys().zip(probabilities).collect(),
                confidence,
            },
            Kind::Score(_) => Answer::Score {
                score: printed.score,
                probabilities: probabilities.into_iter().enumerate().collect(),
                legend: legend.iter().enumerate().collect(),
                confidence,
            },
            _ => Answer::Noul {
                noul: probabilities[1],
            },
        };
        Ok((answered.id, answer))
    });
    Ok(to_bytes(&Body {
        model: &reply.model,
        answers: answers.collect::<Result<_, Fault>>()?,
        usage: reply.usage,
    }))
}
