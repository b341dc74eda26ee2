//! Reads a Decisions request and writes its reply.

use std::sync::Arc;

use adjure_core::text::{plain, quoted};
use adjure_core::{Kind, MAX_OUTCOMES, Question, Questions, Reply, Request};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::input;
use crate::call::{Answered, Echo};
use crate::node::Node;
use crate::wording::{question_from, structured};
use crate::{Fault, Limits, to_bytes};

/// A question's name, and its options' values or its levels' labels, as the caller wrote them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Labels {
    name: Option<String>,
    outcomes: Vec<Value>,
}

pub(crate) fn read_request(body: &Node<'_>, limits: &Limits) -> Result<(Request, Echo), Fault> {
    let input = body.get("input");
    let state = input::state(&input)?;
    input.judgeable(&state)?;
    let asked = body.get("questions");
    let items = asked.items()?;
    asked.count(items.len(), "questions", limits.max_questions)?;
    let (mut questions, mut echo) = (Questions::new(), Vec::new());
    for (i, item) in items.enumerate() {
        let (question, labels) = read_question(&item)?;
        let name = labels.name.as_deref();
        let mut id = name.map_or_else(|| i.to_string(), String::from);
        while questions.contains_key(&id) {
            id = format!("{id}_{i}");
        }
        questions.insert(id, question);
        echo.push(labels);
    }
    let questions = Arc::new(questions);
    Ok((Request { state, questions }, Echo::Decisions(echo)))
}

fn read_question(question: &Node<'_>) -> Result<(Question, Labels), Fault> {
    if !question.value.is_object() {
        return Err(question.expected("an object"));
    }
    let kind = question.get("type");
    let (kind, outcomes) = match kind.text()? {
        "predicate" => {
            question.only(&["type", "name", "instructions"])?;
            (Question::noul("").kind, Vec::new())
        }
        "choice" => {
            question.only(&["type", "name", "instructions", "choices"])?;
            read_choices(&question.get("choices"))?
        }
        "score" => {
            question.only(&["type", "name", "instructions", "levels"])?;
            read_levels(&question.get("levels"))?
        }
        other => return Err(kind.unknown(other, &["predicate", "choice", "score"])),
    };
    let instructions = input::content(&question.get("instructions"))?;
    let name = question.get("name").optional_text()?.map(String::from);
    Ok((question_from(instructions, kind), Labels { name, outcomes }))
}

fn read_choices(choices: &Node<'_>) -> Result<(Kind, Vec<Value>), Fault> {
    let items = choices.items()?;
    choices.count(items.len(), "choices", MAX_OUTCOMES)?;
    let (mut criteria, mut values) = (Map::new(), Vec::new());
    for choice in items {
        choice.only(&["value", "description"])?;
        let value = choice.get("value");
        if !value.value.is_string() && !value.value.is_boolean() {
            return Err(value.expected("a string or a boolean"));
        }
        let mut key = plain(value.value).into_owned();
        if values.contains(value.value) {
            let problem = format!(
                "{} is repeated; give each choice its own value",
                quoted(&key)
            );
            return Err(value.invalid(&problem));
        }
        // `true` and `"true"` are different values with the same key.
        while criteria.contains_key(&key) {
            key.push('_');
        }
        let description = choice.get("description").optional_text()?;
        criteria.insert(key, description.map(structured).into());
        values.push(value.value.clone());
    }
    let kind = Kind::choice(&criteria.into()).map_err(|error| choices.bad_criteria(error))?;
    Ok((kind, values))
}

fn read_levels(levels: &Node<'_>) -> Result<(Kind, Vec<Value>), Fault> {
    let items = levels.items()?;
    levels.count(items.len(), "levels", MAX_OUTCOMES)?;
    let (mut criteria, mut labels) = (Vec::new(), Vec::new());
    for level in items {
        level.only(&["label", "description"])?;
        let label = level.get("label").text()?;
        let description = level.get("description").optional_text()?;
        // Some callers number the labels and some put the meaning there.
        criteria.push(match description.filter(|words| !words.trim().is_empty()) {
            None => label.into(),
            Some(words) if !label.contains(char::is_alphabetic) => structured(words),
            Some(words) => format!("{label}: {words}").into(),
        });
        labels.push(label.into());
    }
    let kind = Kind::score(&criteria.into()).map_err(|error| levels.bad_criteria(error))?;
    Ok((kind, labels))
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    answers: Vec<Answer<'a>>,
    usage: Value,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Answer<'a> {
    Refusal {
        name: Option<&'a str>,
    },
    Predicate {
        name: Option<&'a str>,
        probability: f64,
    },
    Choice {
        name: Option<&'a str>,
        choice: &'a Value,
        probabilities: Vec<OptionShare<'a>>,
        confidence: f64,
    },
    Score {
        name: Option<&'a str>,
        score: f64,
        probabilities: Vec<LevelShare<'a>>,
        confidence: f64,
    },
}

#[derive(Serialize)]
struct OptionShare<'a> {
    value: &'a Value,
    probability: f64,
}

#[derive(Serialize)]
struct LevelShare<'a> {
    value: usize,
    label: &'a Value,
    probability: f64,
}

pub(crate) fn write_reply(reply: &Reply, answers: Vec<Answered<'_>>, echo: &[Labels]) -> Vec<u8> {
    let answers = answers.into_iter().zip(echo).map(|(answered, labels)| {
        let name = labels.name.as_deref();
        let Ok(printed) = answered.printed else {
            return Answer::Refusal { name };
        };
        let confidence = printed.confidence;
        let shares = labels.outcomes.iter().zip(&printed.probabilities);
        match answered.kind {
            Kind::Choice(_) => Answer::Choice {
                name,
                choice: &labels.outcomes[printed.pick],
                probabilities: shares
                    .map(|(value, &probability)| OptionShare { value, probability })
                    .collect(),
                confidence,
            },
            Kind::Score(_) => Answer::Score {
                name,
                score: printed.score,
                probabilities: (shares.enumerate())
                    .map(|(value, (label, &probability))| LevelShare {
                        value,
                        label,
                        probability,
                    })
                    .collect(),
                confidence,
            },
            _ => Answer::Predicate {
                name,
                probability: printed.probabilities[1],
            },
        }
    });
    let (input, output) = (reply.usage.input_tokens, reply.usage.output_tokens);
    to_bytes(&Body {
        model: &reply.model,
        answers: answers.collect(),
        usage: json!({
            "input_tokens": input,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": input.saturating_add(output),
        }),
    })
}
