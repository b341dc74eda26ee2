//! The values that a condition sees.

use std::collections::HashMap;
use std::sync::Arc;

use cel::Context;
use cel::objects::{Key, Map};
use indexmap::IndexMap;
use serde_json::Value;

use super::CEL;
use super::types::{Scalar, Uses};
use crate::text::{number, plain, quoted, yes_or_no};
use crate::{Decision, Field, QuestionType, Reading, is_blank};

pub(super) fn context(
    decision: &Decision,
    input: &Value,
    readings: &IndexMap<String, Reading>,
    uses: &Uses,
) -> Result<Context<'static, 'static>, String> {
    let source = decision.definition().gate.confidence;
    let mut root = HashMap::new();
    for name in &uses.names {
        let (group, question) = match name.split_once('.') {
            Some(("input", _)) => continue,
            Some((group @ ("p" | "confidence" | "score"), question)) => (group, question),
            _ => ("", name.as_str()),
        };
        let fact = decision
            .field(question)
            .zip(readings.get(question))
            .and_then(|(field, reading)| match group {
                "p" => reading
                    .probabilities
                    .as_deref()
                    .map(|p| probabilities(field, p)),
                "confidence" => field.confidence(reading, source).map(|c| c.get().into()),
                "score" => reading.score.map(cel::Value::from),
                _ => reading.value.as_ref().map(convert),
            });
        insert(&mut root, name, fact);
    }
    let mut fields = HashMap::new();
    for (name, used_as) in &uses.input {
        if let Some(cell) = input_field(decision, input, name) {
            // A blank cell is how a table says that a field is absent.
            let absent =
                is_blank(cell) && (*used_as != Some(Scalar::Text) || uses.optional.contains(name));
            if !absent {
                refuse_near_miss(name, cell, uses)?;
                fields.insert(name.clone(), coerce(name, cell, *used_as)?);
            } else if cell.is_null() && !uses.optional.contains(name) {
                fields.insert(name.clone(), cel::Value::Null);
            }
        }
    }
    let mut context = Context::with_env(CEL.clone());
    context.add_variable_from_value("input", fields);
    for (name, fact) in root {
        if let Key::String(name) = name {
            context.add_variable_from_value(name.as_str(), fact);
        }
    }
    Ok(context)
}

/// A field of the kept input. A bare text stands for the one field that the model reads.
fn input_field<'a>(decision: &Decision, input: &'a Value, name: &str) -> Option<&'a Value> {
    match (input, &decision.definition().input.text[..]) {
        (Value::Object(fields), _) => fields.get(name),
        (_, []) => (name == "text").then_some(input),
        (_, [only]) => (name == only).then_some(input),
        _ => None,
    }
}

/// Puts `fact` under a dotted name. With no fact only the groups are made, so that `has` works.
fn insert(group: &mut HashMap<Key, cel::Value>, name: &str, fact: Option<cel::Value>) {
    let Some((outer, rest)) = name.split_once('.') else {
        return group.extend(fact.map(|fact| (name.into(), fact)));
    };
    let inner = group.entry(outer.into()).or_insert_with(|| {
        cel::Value::Map(Map {
            map: Arc::default(),
        })
    });
    if let cel::Value::Map(inner) = inner {
        insert(Arc::make_mut(&mut inner.map), rest, fact);
    }
}

fn probabilities(field: &Field, probabilities: &[f64]) -> cel::Value {
    if field.question_type() == QuestionType::Noul {
        return probabilities[1].into();
    }
    let mut map = HashMap::<Key, f64>::new();
    for (index, (key, p)) in field.outcomes().iter().zip(probabilities).enumerate() {
        map.entry(key.as_str().into()).or_insert(*p);
        if field.question_type() == QuestionType::Score {
            map.extend([
                (Key::Int(index as i64), *p),
                (field.label(index).into(), *p),
            ]);
        }
    }
    map.into()
}

/// `Pro` is not `pro` to CEL, and nobody can tell whether the rule's author meant it to be.
fn refuse_near_miss(name: &str, cell: &Value, uses: &Uses) -> Result<(), String> {
    let word = cell.as_str().unwrap_or_default().trim();
    let mut literals =
        (uses.literals.iter()).filter_map(|(field, literal)| (field == name).then_some(literal));
    if literals.clone().any(|literal| literal == word) {
        return Ok(());
    }
    match literals.find(|literal| literal.to_lowercase() == word.to_lowercase()) {
        None => Ok(()),
        Some(literal) => Err(format!(
            "`input.{name}` is {} and the rule says {}; spell them alike, or name both in the rule",
            quoted(word),
            quoted(literal)
        )),
    }
}

/// Gives a cell the type that the rule uses it as, so that `"5"` in a table equals `5` in JSON.
fn coerce(name: &str, cell: &Value, used_as: Option<Scalar>) -> Result<cel::Value, String> {
    let Some(used_as) = used_as else {
        return Ok(convert(cell));
    };
    let word = plain(cell);
    let decimal = || number(&word).map(cel::Value::from);
    let value = match used_as {
        Scalar::Text if cell.is_null() => Some("".into()),
        Scalar::Text => Some(word.trim().into()),
        Scalar::Bool => yes_or_no(&word).map(cel::Value::from),
        Scalar::Int => word
            .trim()
            .parse::<i64>()
            .ok()
            .map(cel::Value::from)
            .or_else(decimal),
        Scalar::Double => decimal(),
    };
    value.ok_or_else(|| {
        let wanted = match used_as {
            Scalar::Bool => "true or false",
            _ => "plainly a number; write it like `1250.75`, with no unit",
        };
        format!("`input.{name}` is {}, which is not {wanted}", quoted(&word))
    })
}

fn convert(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(yes) => (*yes).into(),
        Value::Number(n) => n
            .as_i64()
            .map_or_else(|| n.as_f64().into(), cel::Value::from),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(convert).collect::<Vec<_>>().into(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, v)| (key.as_str(), convert(v)))
            .collect::<HashMap<_, _>>()
            .into(),
    }
}
