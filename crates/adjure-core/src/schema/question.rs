//! The question that a field's type picks.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::instance::Form;
use super::view::{Alternative, View};
use crate::text::{plain, quoted};
use crate::{QuestionDef, QuestionType};

pub(super) const NONE_OF_THESE: &str = "None of these.";

const NOT_OPTIONAL: &str =
    "only a pick among options can be optional; make it required, or list its options";

type Picked = Result<(QuestionDef, Form), String>;

fn asked(kind: QuestionType, criteria: Value, form: Form) -> Picked {
    Ok((QuestionDef::new(kind, Value::Null, criteria), form))
}

/// The question for a field that is not a nested object, as yet without instructions.
pub(super) fn question(view: &View<'_>) -> Picked {
    if let Some(options) = view.alternatives()? {
        return among(view, &options);
    }
    let number = |keyword| view.get(keyword).and_then(Value::as_f64);
    match view.words("type") {
        Some("boolean") => asked(QuestionType::Noul, Value::Null, Form::Same),
        Some("string") => {
            refuse_any(view, &["pattern", "format", "minLength", "maxLength"])?;
            asked(QuestionType::Text, Value::Null, Form::Same)
        }
        Some("number") if number("minimum") == Some(0.0) && number("maximum") > Some(0.0) => {
            refuse_any(
                view,
                &["multipleOf", "exclusiveMinimum", "exclusiveMaximum"],
            )?;
            let (mut def, form) = asked(QuestionType::Noul, Value::Null, Form::Same)?;
            def.scale = number("maximum");
            Ok((def, form))
        }
        Some("number") => {
            Err("a number is a scaled probability; give it `minimum` 0 and a `maximum`".into())
        }
        Some("integer") => Err("an integer needs its options; list them under `enum`".into()),
        Some("array") => {
            refuse_any(view, &["minItems", "maxItems"])?;
            asked(QuestionType::Multi, keys(view, "items")?.into(), Form::Same)
        }
        Some("object") if view.get("additionalProperties") == Some(&json!({"type": "boolean"})) => {
            refuse_any(view, &["minProperties", "maxProperties"])?;
            let options = keys(view, "propertyNames")?;
            let form = Form::Mapping(options.keys().cloned().collect());
            asked(QuestionType::Multi, options.into(), form)
        }
        Some("object") => {
            Err("an object needs `properties`, or must map listed options to booleans".into())
        }
        _ if view.get("type").is_some_and(Value::is_array) || !view.members()?.is_empty() => {
            Err(NOT_OPTIONAL.into())
        }
        _ => Err("it has no type that can be asked; use a boolean, options or a string".into()),
    }
}

/// A limit that an answer could break is refused, so that every instance is valid.
fn refuse_any(view: &View<'_>, keywords: &[&str]) -> Result<(), String> {
    match keywords.iter().find(|keyword| view.get(keyword).is_some()) {
        Some(keyword) => Err(format!("a model cannot be held to `{keyword}`; remove it")),
        None => Ok(()),
    }
}

/// The options of a list or a mapping.
fn keys(view: &View<'_>, keyword: &str) -> Result<Map<String, Value>, String> {
    let refusal = || format!("`{keyword}` must list two or more string options");
    let inner = view.child(view.get(keyword).ok_or_else(refusal)?)?;
    let options = inner.alternatives()?.filter(|options| options.len() > 1);
    let entry = |o: &Alternative<'_>| Some((o.value.as_str()?.into(), json!(o.description)));
    (options.and_then(|options| options.iter().map(entry).collect())).ok_or_else(refusal)
}

fn among(view: &View<'_>, options: &[Alternative<'_>]) -> Picked {
    let mut seen = HashSet::new();
    if let Some(twice) = options.iter().find(|option| !seen.insert(option.value)) {
        let option = quoted(&plain(twice.value));
        return Err(format!("the option {option} is listed twice; remove one"));
    }
    if options.len() < 2 {
        return Err("there is nothing to decide; give at least two options".into());
    }
    if options.iter().all(|option| option.value.is_boolean()) {
        let sides: Map<_, _> = (options.iter())
            .filter_map(|side| Some((side.value.to_string(), side.description?.into())))
            .collect();
        let criteria = Some(sides).filter(|sides| !sides.is_empty());
        return asked(QuestionType::Noul, json!(criteria), Form::Same);
    }
    if let Some(levels) = levels(options) {
        let lowest = levels[0].0;
        if lowest == 0 || is_marked(view, &levels) {
            return rubric(&levels);
        }
    }
    for member in view.members()? {
        let inner = member.alternatives()?.unwrap_or_default();
        if levels(&inner).is_some_and(|levels| is_marked(&member, &levels)) {
            return Err(NOT_OPTIONAL.into());
        }
    }
    choice(options)
}

type Level<'a> = (i64, &'a Alternative<'a>);

/// The options from the lowest up, if they are consecutive integers and all described.
fn levels<'a>(options: &'a [Alternative<'a>]) -> Option<Vec<Level<'a>>> {
    let level = |o: &'a Alternative<'a>| Some((o.description.and(o.value.as_i64())?, o));
    let mut levels: Vec<_> = options.iter().map(level).collect::<Option<_>>()?;
    levels.sort_by_key(|(number, _)| *number);
    let consecutive = (levels.windows(2)).all(|pair| pair[0].0.checked_add(1) == Some(pair[1].0));
    (consecutive && levels.len() > 1).then_some(levels)
}

fn is_marked(view: &View<'_>, levels: &[Level<'_>]) -> bool {
    let bound = |keyword| view.get(keyword).and_then(Value::as_i64);
    bound("minimum") == Some(levels[0].0) && bound("maximum") == Some(levels[levels.len() - 1].0)
}

fn rubric(levels: &[Level<'_>]) -> Picked {
    let lowest = levels[0].0;
    let criteria = levels.iter().map(|(_, level)| level.description).collect();
    let (mut def, form) = asked(QuestionType::Score, criteria, Form::Levels(lowest))?;
    let titles = levels
        .iter()
        .map(|(_, level)| level.title.map(String::from));
    def.level_names = match titles.collect() {
        Some(titles) => titles,
        None if lowest == 0 => Vec::new(),
        // A record counts from 0, so the schema's own numbers are kept as names.
        None => levels.iter().map(|(n, _)| format!("level_{n}")).collect(),
    };
    Ok((def, form))
}

fn choice(options: &[Alternative<'_>]) -> Picked {
    let taken: HashSet<_> = options.iter().filter_map(|o| o.value.as_str()).collect();
    let is_taken = |key: &str| taken.contains(key);
    let (mut criteria, mut values) = (Map::new(), IndexMap::new());
    let (none, others): (Vec<_>, Vec<_>) = options.iter().partition(|o| o.value.is_null());
    for option in others.into_iter().chain(none) {
        let (key, description) = match option.value {
            Value::String(key) => (key.clone(), option.description),
            Value::Number(n) if !n.is_f64() => (
                free(n.to_string(), " (number)", is_taken),
                option.description,
            ),
            Value::Null => (
                super::Schema::none_key(is_taken),
                option.description.or(Some(NONE_OF_THESE)),
            ),
            other => {
                let option = quoted(&other.to_string());
                return Err(format!(
                    "the option {option} is neither a string nor an integer"
                ));
            }
        };
        criteria.insert(key.clone(), json!(description));
        values.insert(key, option.value.clone());
    }
    asked(QuestionType::Choice, criteria.into(), Form::Options(values))
}

/// `key`, with `suffix` added while it is taken.
pub(super) fn free(mut key: String, suffix: &str, is_taken: impl Fn(&str) -> bool) -> String {
    while is_taken(&key) {
        key += suffix;
    }
    key
}
