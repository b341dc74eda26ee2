//! A part of a request's body that knows where it stands, so that a fault can point at it.

use adjure_core::text::{quoted, suggestion};
use adjure_core::{Content, InputError, QuestionError, is_blank};
use serde_json::Value;

use crate::{Fault, FaultKind};

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub value: &'a Value,
    parent: Option<(&'a Node<'a>, Step<'a>)>,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl<'a> Node<'a> {
    pub fn root(value: &'a Value) -> Self {
        let parent = None;
        Self { value, parent }
    }

    fn child(&'a self, step: Step<'a>, value: &'a Value) -> Self {
        let parent = Some((self, step));
        Self { value, parent }
    }

    /// The field `key`, which is null when absent.
    pub fn get(&'a self, key: &'a str) -> Self {
        self.child(Step::Key(key), &self.value[key])
    }

    pub fn fields(&'a self) -> Result<impl ExactSizeIterator<Item = (&'a str, Self)>, Fault> {
        let fields = self.value.as_object();
        let fields = fields.ok_or_else(|| self.expected("an object"))?.iter();
        Ok(fields.map(|(key, value)| (key.as_str(), self.child(Step::Key(key), value))))
    }

    /// Checks that this is an object with no key outside `known`.
    pub fn only(&self, known: &[&str]) -> Result<(), Fault> {
        match self.fields()?.find(|(key, _)| !known.contains(key)) {
            Some((key, field)) => {
                Err(field.invalid(&format!("no such field; {}", suggestion(key, known))))
            }
            None => Ok(()),
        }
    }

    pub fn items(&'a self) -> Result<impl ExactSizeIterator<Item = Self>, Fault> {
        let items = self.value.as_array();
        let items = items.ok_or_else(|| self.expected("a list"))?.iter();
        Ok((items.enumerate()).map(|(i, value)| self.child(Step::Index(i), value)))
    }

    pub fn text(&self) -> Result<&'a str, Fault> {
        self.value.as_str().ok_or_else(|| self.expected("a string"))
    }

    pub fn optional_text(&self) -> Result<Option<&'a str>, Fault> {
        (!self.value.is_null()).then(|| self.text()).transpose()
    }

    /// Wording, unless it is absent or blank.
    pub fn content(&self) -> Result<Option<Content>, Fault> {
        match self.value {
            Value::Bool(_) | Value::Number(_) => {
                Err(self.expected("a string, an object or a list"))
            }
            words => Ok((!is_blank(words)).then(|| words.clone())),
        }
    }

    /// Checks that `state`, read from here, is something to judge.
    pub fn judgeable(&self, state: &Value) -> Result<(), Fault> {
        InputError::check(state).map_err(|error| self.invalid(&error.to_string()))
    }

    /// Checks the number of questions, options or levels here.
    pub fn count(&self, count: usize, what: &str, limit: usize) -> Result<(), Fault> {
        match count {
            0 => Err(self.invalid(&format!("there are no {what}; give at least one"))),
            _ if count <= limit => Ok(()),
            _ => Err(Fault::at(
                FaultKind::TooMany,
                self.path(),
                &format!("there are {count} {what} and the limit is {limit}; split them up"),
            )),
        }
    }

    pub fn bad_criteria(&self, error: QuestionError) -> Fault {
        let kind = match error {
            QuestionError::TooMany(_) => FaultKind::TooMany,
            _ => FaultKind::Invalid,
        };
        Fault::at(kind, self.path(), &error.to_string())
    }

    /// The fault of a word here that is not among `known`.
    pub fn unknown(&self, word: &str, known: &[&str]) -> Fault {
        let advice = suggestion(word, known);
        self.invalid(&format!("{} is not supported; {advice}", quoted(word)))
    }

    pub fn expected(&self, what: &str) -> Fault {
        match self.value {
            Value::Null => self.invalid(&format!("it is missing; give {what}")),
            _ => self.invalid(&format!("it must be {what}")),
        }
    }

    pub fn invalid(&self, problem: &str) -> Fault {
        Fault::at(FaultKind::Invalid, self.path(), problem)
    }

    fn path(&self) -> Vec<Value> {
        let Some((parent, step)) = self.parent else {
            return Vec::new();
        };
        let mut path = parent.path();
        path.push(match step {
            Step::Key(key) => key.chars().take(80).collect::<String>().into(),
            Step::Index(index) => index.into(),
        });
        path
    }
}
