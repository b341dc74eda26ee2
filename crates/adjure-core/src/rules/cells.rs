//! The input's fields as a condition sees them, each with the type that it is used as.

use std::collections::HashMap;
use std::sync::Arc;

use cel::objects::{Key, Map};
use serde_json::Value;

use super::doubts::{Doubts, refuse_near_miss};
use super::facts::convert;
use super::types::Scalar;
use super::uses::{InputPath, Step, Uses};
use crate::json::{member, with_long_numbers_quoted};
use crate::text::{number, plain, quoted, yes_or_no};
use crate::{Decision, is_blank};

type Group = HashMap<Key, cel::Value>;

/// A value for a condition, or none if the field is absent.
type Fact = Result<Option<cel::Value>, String>;

/// What `input` stands for in a condition.
pub(super) fn input(decision: &Decision, input: &Value, uses: &Uses) -> Result<cel::Value, String> {
    let mut cells = Cells {
        uses,
        kept: &decision.definition().input.keep,
        doubts: Doubts::default(),
    };
    let mut used: Vec<_> = (uses.input.keys().filter(|path| path.inside.is_empty())).collect();
    // `customer` goes in before `customer.plan`.
    used.sort_by_key(|path| path.field.len());
    let mut fields = Group::new();
    for path in used {
        let cell = field(decision, input, &path.field);
        let fact = cells.fact(path, cell)?;
        let is_empty = cell.is_none_or(is_blank);
        if let Some((outer, last)) = path.field.rsplit_once('.')
            && let Some(group) = group_at(&mut fields, outer, |name| {
                !is_empty || !uses.optional.contains(name)
            })
        {
            set(group, last, fact.clone());
        }
        set(&mut fields, &path.field, fact);
    }
    Ok(object(fields))
}

/// A field of the kept input. A bare text stands for the one field that the model reads.
fn field<'a>(decision: &Decision, input: &'a Value, name: &str) -> Option<&'a Value> {
    match (input, &decision.definition().input.text[..]) {
        (Value::Object(fields), _) => fields.get(name),
        (_, []) => (name == "text").then_some(input),
        (_, [only]) => (name == only).then_some(input),
        _ => None,
    }
}

/// The group under a dotted name. Those on the way are made, if `may_make` allows their names.
fn group_at<'a>(
    mut group: &'a mut Group,
    dotted: &str,
    may_make: impl Fn(&str) -> bool,
) -> Option<&'a mut Group> {
    let mut name = String::from("input");
    for step in dotted.split('.') {
        name = format!("{name}.{step}");
        if !group.contains_key(&Key::from(step)) && !may_make(&name) {
            return None;
        }
        match group.entry(step.into()).or_insert(object(Group::new())) {
            cel::Value::Map(inner) => group = Arc::make_mut(&mut inner.map),
            _ => return None,
        }
    }
    Some(group)
}

fn set(group: &mut Group, name: &str, fact: Option<cel::Value>) {
    match fact {
        Some(fact) => group.insert(name.into(), fact),
        None => group.remove(&Key::from(name)),
    };
}

fn object(group: Group) -> cel::Value {
    cel::Value::Map(Map { map: group.into() })
}

struct Cells<'a> {
    uses: &'a Uses,
    /// `input.keep`. What the model reads is a text, however it looks.
    kept: &'a [String],
    doubts: Doubts,
}

impl Cells<'_> {
    fn fact(&mut self, path: &InputPath, cell: Option<&Value>) -> Fact {
        let uses = self.uses;
        let used_as = uses.input.get(path).copied().flatten();
        if cell.is_none_or(is_blank) && uses.optional.contains(&path.to_string()) {
            return Ok(None);
        }
        match cell {
            Some(Value::Object(members)) if used_as.is_none() => self.object(path, members),
            Some(Value::Array(items)) if used_as.is_none() => self.list(path, items),
            Some(cell) if !is_blank(cell) => self.scalar(path, cell, used_as),
            // A table says all of these with an empty cell.
            _ if uses.nullable.contains(path) => Ok(Some(cel::Value::Null)),
            Some(_) if used_as == Some(Scalar::Text) => Ok(Some("".into())),
            Some(_) if uses.input.contains_key(&path.then(Step::Each)) => self.list(path, &[]),
            _ if uses.members(path).next().is_some() => self.object(path, &Default::default()),
            _ => Ok(None),
        }
    }

    fn object(&mut self, path: &InputPath, members: &serde_json::Map<String, Value>) -> Fact {
        let as_sent = members
            .iter()
            .map(|(key, v)| (key.as_str().into(), convert(v)));
        let mut group: Group = as_sent.collect();
        for (name, inner) in self.uses.members(path) {
            set(&mut group, name, self.fact(inner, member(members, name))?);
        }
        Ok(Some(object(group)))
    }

    fn list(&mut self, path: &InputPath, items: &[Value]) -> Fact {
        let each = path.then(Step::Each);
        let facts = (items.iter())
            .map(|item| Ok(self.fact(&each, Some(item))?.unwrap_or(cel::Value::Null)));
        Ok(Some(facts.collect::<Result<Vec<_>, String>>()?.into()))
    }

    fn scalar(&mut self, path: &InputPath, cell: &Value, used_as: Option<Scalar>) -> Fact {
        let word = plain(cell);
        let word = word.trim();
        if let Some(used_as) = used_as {
            refuse_near_miss(path, word, self.uses)?;
            let fact = coerce(path, word, used_as)?;
            self.doubts.refuse_false_tie(path, word, &fact)?;
            return Ok(Some(fact));
        }
        if word.starts_with(['[', '{'])
            && self.kept.contains(&path.field)
            && let Ok(spelled) = serde_json::from_slice(&with_long_numbers_quoted(word.as_bytes()))
        {
            // That is how a table's cell holds a list or an object.
            return self.fact(path, Some(&spelled));
        }
        if self.uses.input.contains_key(&path.then(Step::Each)) {
            return Err(format!(
                r#"`{path}` is {}, which is not a list; write it like `["a", "b"]`, or search it with `contains`"#,
                quoted(word)
            ));
        }
        if self.uses.is_paired(path) {
            let word = match cell.as_f64().filter(|_| cell.is_f64()) {
                Some(decimal) => decimal.to_string(),
                None => word.into(),
            };
            self.doubts.refuse_likeness(path, &word)?;
            return Ok(Some(word.into()));
        }
        Ok(Some(match cell {
            Value::String(_) => word.into(),
            other => convert(other),
        }))
    }
}

/// Gives a cell the type that the rule uses it as, so that `"5"` in a table equals `5` in JSON.
fn coerce(path: &InputPath, word: &str, used_as: Scalar) -> Result<cel::Value, String> {
    let decimal = || number(word).map(cel::Value::from);
    let value = match used_as {
        Scalar::Text => Some(word.into()),
        Scalar::Bool => yes_or_no(word).map(cel::Value::from),
        Scalar::Int => (word.parse().map(cel::Value::Int))
            .or_else(|_| word.parse().map(cel::Value::UInt))
            .ok()
            .or_else(decimal),
        Scalar::Double => decimal(),
    };
    value.ok_or_else(|| {
        let wanted = match used_as {
            Scalar::Bool => "true or false",
            _ => "plainly a number; write it like `1250.75`, with no unit",
        };
        format!("`{path}` is {}, which is not {wanted}", quoted(word))
    })
}
