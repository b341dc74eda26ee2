//! Where each question's value lies in an instance, and in what form.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use crate::Values;

#[derive(Clone, Debug)]
pub(super) enum Node {
    Question(String, Form),
    Object(IndexMap<String, Member>),
    /// A route's tag, or the null of a route with no fields.
    Fixed(Value),
}

#[derive(Clone, Debug)]
pub(super) struct Member {
    pub node: Node,
    pub default: Option<Value>,
}

/// How a record's value differs from the instance's.
#[derive(Clone, Debug)]
pub(super) enum Form {
    Same,
    /// The option that each key stands for.
    Options(IndexMap<String, Value>),
    /// The number of the lowest level.
    Levels(i64),
    /// Every one of these options, with its verdict.
    Mapping(Vec<String>),
}

pub(super) struct Filled {
    pub value: Value,
    /// The model picked "none of these" throughout, so a default applies.
    declined: bool,
}

impl Node {
    pub fn instance(&self, values: &Values) -> Option<Filled> {
        let (value, declined) = match self {
            Self::Fixed(value) => (value.clone(), false),
            Self::Question(name, form) => {
                let value = form.instance(values.get(name)?)?;
                let declined = value.is_null();
                (value, declined)
            }
            Self::Object(members) => {
                let (mut object, mut declined) = (Map::new(), true);
                for (key, member) in members {
                    let filled = member.node.instance(values)?;
                    let default = member.default.clone().filter(|_| filled.declined);
                    declined &= default.is_some();
                    object.insert(key.clone(), default.unwrap_or(filled.value));
                }
                (object.into(), declined)
            }
        };
        Some(Filled { value, declined })
    }

    pub fn values(&self, instance: &Value, values: &mut Values) -> Option<()> {
        match self {
            Self::Fixed(_) => {}
            Self::Question(name, form) => drop(values.insert(name.clone(), form.value(instance)?)),
            Self::Object(members) => {
                for (key, member) in members {
                    let part = instance.get(key).or(member.default.as_ref())?;
                    member.node.values(part, values)?;
                }
            }
        }
        Some(())
    }

    pub fn names(&self) -> Value {
        match self {
            Self::Fixed(_) => Value::Null,
            Self::Question(name, _) => name.as_str().into(),
            Self::Object(members) => (members.iter())
                .map(|(key, member)| (key.as_str(), member.node.names()))
                .collect(),
        }
    }
}

impl Form {
    fn instance(&self, value: &Value) -> Option<Value> {
        Some(match self {
            Self::Same => value.clone(),
            Self::Options(options) => options.get(value.as_str()?)?.clone(),
            Self::Levels(lowest) => value.as_i64()?.checked_add(*lowest)?.into(),
            Self::Mapping(options) => {
                let picks = value.as_array()?;
                let picked = |option: &String| picks.iter().any(|pick| pick == option);
                options.iter().map(|o| (o.as_str(), picked(o))).collect()
            }
        })
    }

    fn value(&self, instance: &Value) -> Option<Value> {
        Some(match self {
            Self::Same => instance.clone(),
            Self::Options(options) => {
                let (key, _) = options.iter().find(|(_, option)| *option == instance)?;
                key.as_str().into()
            }
            Self::Levels(lowest) => instance.as_i64()?.checked_sub(*lowest)?.into(),
            Self::Mapping(options) => (options.iter())
                .filter(|option| instance[option.as_str()] == true)
                .map(String::as_str)
                .collect(),
        })
    }
}
