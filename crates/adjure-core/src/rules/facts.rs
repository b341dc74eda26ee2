//! The values that a condition sees.

use std::collections::HashMap;
use std::sync::Arc;

use cel::Context;
use cel::objects::{Key, Map};
use indexmap::IndexMap;
use serde_json::Value;

use super::uses::Uses;
use super::{CEL, cells};
use crate::{Decision, Field, QuestionType, Reading};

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
    let mut context = Context::with_env(CEL.clone());
    context.add_variable_from_value("input", cells::input(decision, input, uses)?);
    for (name, fact) in root {
        if let Key::String(name) = name {
            context.add_variable_from_value(name.as_str(), fact);
        }
    }
    Ok(context)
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

pub(super) fn convert(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(yes) => (*yes).into(),
        Value::Number(n) => (n.as_i64().map(cel::Value::Int))
            .or(n.as_u64().map(cel::Value::UInt))
            .unwrap_or_else(|| n.as_f64().into()),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(convert).collect::<Vec<_>>().into(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, v)| (key.as_str(), convert(v)))
            .collect::<HashMap<_, _>>()
            .into(),
    }
}
