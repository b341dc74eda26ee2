//! What a decision takes from an input: the part to read, and the part to keep.

use serde_json::{Map, Value};

use crate::json::{member, nested, remove_nested};
use crate::text::{listed, places_of, plain, quoted};
use crate::{Content, Decision};

/// An input, cut down to the fields that its decision names.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// What the model reads.
    pub state: Content,
    /// What the record keeps and the rules see. Preparing it again gives the same input.
    pub kept: Value,
    /// The row's own id, from `input.id`.
    pub id: Option<String>,
}

/// Why there is nothing to decide.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InputError {
    /// The input is empty, blank or null.
    #[error("the input is {0}, so there is nothing to judge")]
    Blank(&'static str),
    /// The input is a bare number or boolean.
    #[error("the input {} is not a text, an object or a list; put it in quotes", quoted(.0))]
    NotContent(String),
    /// A list of rows, which would be read and stored whole, with fields that are not named.
    #[error("the input holds a list of objects that have {}; send one at a time", quoted(.0))]
    Rows(String),
    /// An object lacks a field that the decision names.
    #[error("the input has no field {}; it has {}", quoted(.field), listed(.present))]
    MissingField {
        /// The field named under `input`.
        field: String,
        /// The fields that the input has.
        present: Vec<String>,
    },
    /// An object spells a field that the decision names in several ways, and none exactly.
    #[error("the fields {} could each be {}; rename one", listed(.spellings), quoted(.field))]
    AmbiguousField {
        /// The field named under `input`.
        field: String,
        /// The input's names for it.
        spellings: Vec<String>,
    },
}

/// Whether `value` holds nothing to read: null, white space, or a container of only those.
pub fn is_blank(value: &Value) -> bool {
    let invisible = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
    };
    match value {
        Value::Null => true,
        Value::Bool(_) | Value::Number(_) => false,
        Value::String(text) => text.chars().all(invisible),
        Value::Array(items) => items.iter().all(is_blank),
        Value::Object(fields) => fields.values().all(is_blank),
    }
}

impl InputError {
    /// Checks that `state` is something that a model can judge.
    pub fn check(state: &Value) -> Result<(), Self> {
        match state {
            Value::Null => Err(Self::Blank("null")),
            Value::Bool(_) | Value::Number(_) => Err(Self::NotContent(state.to_string())),
            Value::String(text) if text.is_empty() => Err(Self::Blank("empty")),
            _ if is_blank(state) => Err(Self::Blank("blank")),
            _ => Ok(()),
        }
    }
}

impl Decision {
    /// Applies `input.mask` to a state that goes to this decision's model with other questions.
    pub fn mask(&self, state: &mut Content) {
        self.mask.apply(state, None);
    }

    /// Gives the decision's fields its own spelling, as a table's columns get. Otherwise `Text`
    /// would send the whole object to the model, and `Plan` would be absent from the rules.
    fn respell(&self, object: &mut Map<String, Value>) -> Result<(), InputError> {
        let spec = &self.definition().input;
        let named = (spec.text.iter().chain(&spec.keep).chain(&spec.id)).map(String::as_str);
        let named = named.chain(spec.text.is_empty().then_some("text"));
        for field in named.clone() {
            if object.contains_key(field) {
                continue;
            }
            let unclaimed = |key: &&String| named.clone().all(|name| name != *key);
            let keys: Vec<String> = object.keys().filter(unclaimed).cloned().collect();
            match places_of(field, &keys)[..] {
                [] => {}
                [only] => {
                    let value = object.shift_remove(&keys[only]).unwrap_or_default();
                    object.insert(field.into(), value);
                }
                ref several => {
                    return Err(InputError::AmbiguousField {
                        field: field.into(),
                        spellings: several.iter().map(|i| keys[*i].clone()).collect(),
                    });
                }
            }
        }
        Ok(())
    }

    /// Brings the values that dotted names reach to the top of `object`, under those names.
    fn lift(&self, object: &mut Map<String, Value>) {
        let spec = &self.definition().input;
        let named = spec.text.iter().chain(&spec.keep).chain(&spec.id);
        let absent = named.filter(|name| !object.contains_key(*name));
        let found = absent.filter_map(|name| Some((name, nested(object, name)?.clone())));
        for (name, value) in found.collect::<Vec<_>>() {
            // Where the model reads all other fields, it must not find this one inside them.
            if spec.text.is_empty() && !object.contains_key("text") {
                remove_nested(object, name);
            }
            object.insert(name.clone(), value);
        }
    }

    /// Refuses a value that would be read whole, if it has a list of what this decision takes one of.
    fn refuse_rows(&self, value: &Value) -> Result<(), InputError> {
        let spec = &self.definition().input;
        let first = match value {
            Value::Object(wrapper) => {
                return wrapper.values().try_for_each(|v| self.refuse_rows(v));
            }
            Value::Array(items) => items.iter().find_map(Value::as_object),
            _ => None,
        };
        let has = |name: &&String| {
            first.is_some_and(|row| member(row, name).or_else(|| nested(row, name)).is_some())
        };
        match spec.text.iter().chain(&spec.keep).find(has) {
            Some(name) => Err(InputError::Rows(name.clone())),
            None => Ok(()),
        }
    }

    /// Picks out of `input` what the model reads and what the record keeps, both masked.
    ///
    /// Of an object the model reads the fields in `input.text`, or else `text`, or else every
    /// field but those in `input.keep` and `input.id`.
    pub fn prepare(&self, mut input: Value) -> Result<Input, InputError> {
        if let Value::Object(object) = &mut input {
            self.respell(object)?;
            self.lift(object);
        }
        self.mask
            .apply(&mut input, self.definition().input.id.as_deref());
        let Value::Object(object) = input else {
            InputError::check(&input)?;
            self.refuse_rows(&input)?;
            let (state, kept, id) = (input.clone(), input, None);
            return Ok(Input { state, kept, id });
        };
        let spec = &self.definition().input;
        let others = || spec.keep.iter().chain(&spec.id).map(String::as_str);
        let read: Vec<&str> = match &spec.text[..] {
            [] if object.contains_key("text") => vec!["text"],
            [] => (object.keys().map(String::as_str))
                .filter(|key| others().all(|other| other != *key))
                .collect(),
            named => named.iter().map(String::as_str).collect(),
        };
        let mut fields = Map::new();
        for field in &read {
            let value = object.get(*field).ok_or_else(|| InputError::MissingField {
                field: (*field).into(),
                present: object.keys().cloned().collect(),
            })?;
            fields.insert((*field).into(), value.clone());
        }
        let one_text = spec.text.len() == 1 || read == ["text"];
        let state = match fields.values().next() {
            Some(cell @ (Value::Bool(_) | Value::Number(_))) if one_text => cell.to_string().into(),
            Some(only) if one_text => only.clone(),
            _ => Value::Object(fields.clone()),
        };
        InputError::check(&state)?;
        // With none of the named fields at its top, the object may be an export's wrapper.
        if !one_text
            && spec.text.is_empty()
            && !spec.keep.iter().any(|key| object.contains_key(key))
        {
            self.refuse_rows(&state)?;
        }
        fields.extend(others().filter_map(|key| Some((key.into(), object.get(key)?.clone()))));
        let id = spec
            .id
            .as_ref()
            .and_then(|key| object.get(key))
            .filter(|id| !is_blank(id));
        let bare = one_text && fields.len() == 1 && state.is_string();
        Ok(Input {
            kept: if bare {
                state.clone()
            } else {
                Value::Object(fields)
            },
            id: id.map(|id| plain(id).trim().into()),
            state,
        })
    }
}
