//! What the derive macros' code calls. It is not a stable interface.

use adjure_core::Probability;
use adjure_core::text::plain;
use serde_json::Map;
pub use serde_json::Value;
use serde_json::json;

pub use super::evidence::Source;
use super::{Answerable, Choice, Enumerated, Rubric};

/// A key of a question, and its value.
type Setting = (&'static str, Value);

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a single question",
    label = "this field has a gate setting",
    note = "put the setting on the fields of `{Self}`, or `min_confidence` on the struct itself"
)]
pub trait OneQuestion {
    type Outcome: Answerable;
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a yes/no",
    label = "`yes` and `no` describe the two sides of a yes/no",
    note = "they apply to `bool` and `Probability`; describe an enum's variants with `///` comments"
)]
pub trait YesNo {}

impl YesNo for bool {}
impl YesNo for Probability {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no threshold",
    label = "`threshold` is the probability from which an answer is a yes",
    note = "it applies to `bool`, `Probability` and a `Vec` of a choice; did you mean `min_confidence`?"
)]
pub trait HasThreshold {}

impl HasThreshold for bool {}
impl HasThreshold for Probability {}
impl<C: Choice> HasThreshold for Vec<C> {}

pub fn gate<T: OneQuestion>(gated: bool) -> Setting {
    ("gate", gated.into())
}

pub fn min_confidence<T: OneQuestion>(bar: f64) -> Setting {
    ("min_confidence", bar.into())
}

pub fn threshold<T: HasThreshold>(threshold: f64) -> Setting {
    ("threshold", threshold.into())
}

pub fn escalate_at<T: Rubric>(tail: f64) -> Setting {
    ("escalate_at", tail.into())
}

pub fn sides<T: YesNo>(sides: &[(bool, &str)]) -> Setting {
    let sides = sides.iter().map(|(side, words)| (side.to_string(), *words));
    ("criteria", sides.collect())
}

pub fn min_confidence_for<T: OneQuestion<Outcome: Enumerated>>(
    bars: &[(T::Outcome, f64)],
) -> Setting {
    let all: Vec<Value> = T::Outcome::all()
        .iter()
        .map(Answerable::to_instance)
        .collect();
    let key = |outcome: &T::Outcome| match outcome.to_instance() {
        Value::Null => adjure_core::Schema::none_key(|key| all.iter().any(|other| other == key)),
        other => plain(&other).into(),
    };
    let bars = bars.iter().map(|(outcome, bar)| (key(outcome), *bar));
    ("min_confidence_for", bars.collect())
}

fn described(mut schema: Value, description: Option<&str>) -> Value {
    if let Some(description) = description {
        schema["description"] = description.into();
    }
    schema
}

/// The schema of a choice or a rubric, from each variant's key and description.
pub fn options(
    title: &str,
    description: Option<&str>,
    is_rubric: bool,
    variants: &[(&str, Option<&str>)],
) -> Value {
    let members = variants
        .iter()
        .enumerate()
        .map(|(index, (key, words))| match is_rubric {
            true => described(json!({"const": index, "title": key}), *words),
            false => described(json!({"const": key}), *words),
        });
    let members: Value = members.collect();
    let schema = if is_rubric {
        json!({"title": title, "type": "integer", "minimum": 0, "maximum": variants.len() - 1, "anyOf": members})
    } else if variants.iter().any(|(_, words)| words.is_some()) {
        json!({"title": title, "type": "string", "anyOf": members})
    } else {
        let keys: Value = variants.iter().map(|(key, _)| *key).collect();
        json!({"title": title, "type": "string", "enum": keys})
    };
    described(schema, description)
}

pub fn option_from<T: Enumerated>(instance: &Value) -> Option<T> {
    T::all()
        .into_iter()
        .find(|option| option.to_instance() == *instance)
}

pub fn field<const N: usize>(
    of_type: Value,
    description: Option<&str>,
    settings: [Setting; N],
) -> Value {
    // `allOf` keeps the type's own description apart from the field's.
    let mut schema = match of_type.get("description") {
        Some(_) => json!({"allOf": [of_type]}),
        None => of_type,
    };
    if N > 0 {
        schema["x-adjure"] = settings.into_iter().collect();
    }
    described(schema, description)
}

pub fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let required: Value = fields.iter().map(|(key, _)| *key).collect();
    json!({"type": "object", "properties": instance(fields), "required": required})
}

pub fn route(of_type: Value, key: &str, description: Option<&str>) -> Value {
    described(json!({"title": key, "allOf": [of_type]}), description)
}

pub fn union<const N: usize>(routes: [Value; N]) -> Value {
    json!({"anyOf": Value::from_iter(routes)})
}

pub fn decision(
    mut schema: Value,
    title: &str,
    description: Option<&str>,
    name: &str,
    bar: Option<f64>,
) -> Value {
    schema["title"] = title.into();
    schema["x-adjure"] = json!({"name": name});
    if let Some(bar) = bar {
        schema["x-adjure"]["gate"] = json!({"min_confidence": bar});
    }
    described(schema, description)
}

pub fn instance<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let fields = fields.into_iter().map(|(key, value)| (key.into(), value));
    Map::from_iter(fields).into()
}
