//! Assembles a question's `instructions` with the keys, and in the order, that Pydantic AI uses.

use serde_json::{Map, Value};

use crate::{Content, is_blank};

const ORDER: [&str; 7] = [
    "field",
    "premise",
    "context",
    "question",
    "goal",
    "background",
    "option",
];

/// What a decision adds to a question's own instructions.
#[derive(Clone, Copy, Default)]
pub(crate) struct Setting<'a> {
    /// The name to ask by when the question has no instructions.
    pub field: Option<&'a str>,
    pub premise: Option<&'a str>,
    pub background: Option<&'a Content>,
    pub option: Option<&'a Content>,
}

pub(crate) fn assemble(own: Option<&Content>, setting: Setting<'_>) -> Option<Content> {
    let background = setting.background.filter(|words| !is_blank(words));
    let own = own.filter(|words| !is_blank(words));
    let mut parts = Map::new();
    let mut add = |key: &str, part: Option<Value>| {
        if let Some(part) = part {
            parts.entry(key).or_insert(part);
        }
    };
    match own {
        Some(Value::Object(given)) => given
            .iter()
            .for_each(|(key, part)| add(key, Some(part.clone()))),
        Some(question) => add("question", Some(question.clone())),
        None => add("field", setting.field.map(Value::from)),
    }
    let asks_something = own.is_some() || setting.field.is_some();
    add(
        if asks_something {
            "background"
        } else {
            "question"
        },
        background.cloned(),
    );
    add("premise", setting.premise.map(Value::from));
    add("option", setting.option.cloned());

    let place = |key: &str| ORDER.iter().position(|known| *known == key);
    let mut parts: Vec<_> = parts.into_iter().collect();
    parts.sort_by_key(|(key, _)| place(key).unwrap_or(ORDER.len()));
    match &parts[..] {
        [] => None,
        [(key, only)] if place(key).is_some() && key != "option" => Some(only.clone()),
        _ => Some(Value::Object(parts.into_iter().collect())),
    }
}
