//! The input's fields as a condition sees them, each with the type that it is used as.

use std::collections::HashMap;
use std::sync::Arc;

use cel::objects::{Key, Map};
use serde_json::Value;

use super::facts::convert;
use super::types::{InputPath, Scalar, Uses};
use crate::json::{is_whole, member};
use crate::text::{number, plain, quoted, yes_or_no};
use crate::{Decision, is_blank};

type Group = HashMap<Key, cel::Value>;

/// What `input` stands for in a condition.
pub(super) fn input(decision: &Decision, input: &Value, uses: &Uses) -> Result<Group, String> {
    let mut used: Vec<_> = uses.input.iter().collect();
    // An object goes in whole before the parts that are given a type.
    used.sort_by_key(|(path, _)| path.steps().len());
    let (mut fields, mut rounded) = (Group::new(), Vec::new());
    for (path, used_as) in used {
        let cell = find(decision, input, path);
        let optional = uses.optional.contains(&path.to_string());
        let fact = match cell {
            None => None,
            Some(cell) if optional && is_blank(cell) => None,
            Some(Value::Null) if *used_as != Some(Scalar::Text) => Some(cel::Value::Null),
            // A blank cell is how a table says that a field is absent.
            Some(cell @ Value::String(_)) if is_blank(cell) && *used_as != Some(Scalar::Text) => {
                None
            }
            Some(cell) => {
                refuse_near_miss(path, cell, uses)?;
                let fact = coerce(path, cell, *used_as)?;
                refuse_false_tie(path, cell, &fact, &mut rounded)?;
                Some(fact)
            }
        };
        // A group that a rule tests with `has` is there only if something is in it.
        let holds_nothing = cell.is_none_or(is_blank);
        let may_make = |steps: &[&str]| {
            !holds_nothing
                || !uses
                    .optional
                    .contains(&format!("input.{}", steps.join(".")))
        };
        put(&mut fields, &path.steps(), fact.clone(), may_make);
        if path.field.contains('.') {
            put(&mut fields, &path.keys(), fact, may_make);
        }
    }
    Ok(fields)
}

/// A part of the kept input. A bare text stands for the one field that the model reads.
fn find<'a>(decision: &Decision, input: &'a Value, path: &InputPath) -> Option<&'a Value> {
    let field = match (input, &decision.definition().input.text[..]) {
        (Value::Object(fields), _) => fields.get(&path.field),
        (_, []) => (path.field == "text").then_some(input),
        (_, [only]) => (path.field == *only).then_some(input),
        _ => None,
    };
    (path.inside.iter()).try_fold(field?, |value, key| member(value.as_object()?, key))
}

/// Sets or removes the value at the end of `steps`, making the groups on the way that it may.
fn put(
    mut group: &mut Group,
    steps: &[&str],
    fact: Option<cel::Value>,
    may_make: impl Fn(&[&str]) -> bool,
) {
    let Some((last, outer)) = steps.split_last() else {
        return;
    };
    for (depth, step) in outer.iter().enumerate() {
        let key = Key::from(*step);
        if !group.contains_key(&key) && !may_make(&outer[..=depth]) {
            return;
        }
        let map = Arc::default();
        match group.entry(key).or_insert(cel::Value::Map(Map { map })) {
            cel::Value::Map(inner) => group = Arc::make_mut(&mut inner.map),
            _ => return,
        }
    }
    match fact {
        Some(fact) => group.insert((*last).into(), fact),
        None => group.remove(&Key::from(*last)),
    };
}

/// `Pro` is not `pro` to CEL, and nobody can tell whether the rule's author meant it to be.
fn refuse_near_miss(path: &InputPath, cell: &Value, uses: &Uses) -> Result<(), String> {
    let word = cell.as_str().unwrap_or_default().trim();
    let mut literals =
        (uses.literals.iter()).filter_map(|(field, literal)| (field == path).then_some(literal));
    if literals.clone().any(|literal| literal == word) {
        return Ok(());
    }
    match literals.find(|literal| literal.to_lowercase() == word.to_lowercase()) {
        None => Ok(()),
        Some(literal) => Err(format!(
            "`{path}` is {} and the rule says {}; spell them alike, or name both in the rule",
            quoted(word),
            quoted(literal)
        )),
    }
}

/// Past 64 bits a whole number becomes a decimal, and two that differ must not pass as equal.
fn refuse_false_tie(
    path: &InputPath,
    cell: &Value,
    fact: &cel::Value,
    rounded: &mut Vec<(f64, String)>,
) -> Result<(), String> {
    let (cel::Value::Float(near), digits) = (fact, plain(cell).trim().to_owned()) else {
        return Ok(());
    };
    if !is_whole(digits.as_bytes()) {
        return Ok(());
    }
    if (rounded.iter()).any(|(other, spelled)| other == near && *spelled != digits) {
        return Err(format!(
            "`{path}` has too many digits to order it against another field; compare the two with `==` alone"
        ));
    }
    rounded.push((*near, digits));
    Ok(())
}

/// Gives a cell the type that the rule uses it as, so that `"5"` in a table equals `5` in JSON.
fn coerce(path: &InputPath, cell: &Value, used_as: Option<Scalar>) -> Result<cel::Value, String> {
    let Some(used_as) = used_as else {
        return Ok(convert(cell));
    };
    let word = plain(cell);
    let decimal = || number(&word).map(cel::Value::from);
    let value = match used_as {
        Scalar::Text if cell.is_null() => Some("".into()),
        Scalar::Text => Some(word.trim().into()),
        Scalar::Bool => yes_or_no(&word).map(cel::Value::from),
        Scalar::Int => (word.trim().parse().map(cel::Value::Int))
            .or_else(|_| word.trim().parse().map(cel::Value::UInt))
            .ok()
            .or_else(decimal),
        Scalar::Double => decimal(),
    };
    value.ok_or_else(|| {
        let wanted = match used_as {
            Scalar::Bool => "true or false",
            _ => "plainly a number; write it like `1250.75`, with no unit",
        };
        format!("`{path}` is {}, which is not {wanted}", quoted(&word))
    })
}
