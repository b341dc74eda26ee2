//! The types that the checker gives to expressions.

use std::collections::HashSet;
use std::fmt;

use indexmap::IndexMap;

use crate::{Field, QuestionType};

#[derive(Clone, Debug)]
pub(super) enum Type<'a> {
    Bool,
    Int,
    Double,
    Text,
    Null,
    /// A double in [0, 1].
    Unit,
    /// An option of this question.
    Pick(&'a Field),
    /// A level of this rubric.
    Level(&'a Field),
    /// This question's probabilities by outcome.
    Outcomes(&'a Field),
    List(Box<Type<'a>>),
    /// A dotted name that goes on, such as `p` or the `owner` of `owner.team`.
    Group(String),
    /// A field of the input, whose type follows from its use.
    Input(InputPath),
    Unknown,
}

/// A field named under `input`, or a part of one that is an object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct InputPath {
    /// The field's name, which may have dots of its own.
    pub field: String,
    pub inside: Vec<String>,
}

impl InputPath {
    /// The way there as in `input.customer.plan`.
    pub fn steps(&self) -> Vec<&str> {
        let inside = self.inside.iter().map(String::as_str);
        self.field.split('.').chain(inside).collect()
    }

    /// The way there as in `input["customer.plan"]`.
    pub fn keys(&self) -> Vec<&str> {
        let keys = std::iter::once(&self.field).chain(&self.inside);
        keys.map(String::as_str).collect()
    }
}

impl fmt::Display for InputPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "input.{}", self.keys().join("."))
    }
}

/// How a rule uses a field of the input. A table's cells are text, and are converted to suit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Bool,
    Int,
    Double,
    Text,
}

/// What a condition reads, so that only that is prepared for it.
#[derive(Debug, Default)]
pub(super) struct Uses {
    /// Dotted names, such as `urgency` or `p.intent`.
    pub names: HashSet<String>,
    pub input: IndexMap<InputPath, Option<Scalar>>,
    /// The dotted names of input fields and groups whose presence is tested with `has`.
    pub optional: HashSet<String>,
    /// Input fields, each with a text that it is compared with.
    pub literals: Vec<(InputPath, String)>,
}

impl<'a> Type<'a> {
    pub fn of_value(field: &'a Field) -> Self {
        match field.question_type() {
            QuestionType::Noul if field.def().scale.is_some() => Self::Double,
            QuestionType::Noul => Self::Bool,
            QuestionType::Choice => Self::Pick(field),
            QuestionType::Score => Self::Level(field),
            QuestionType::Multi => Self::List(Box::new(Self::Pick(field))),
            QuestionType::Text => Self::Text,
        }
    }

    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Bool => Some(Scalar::Bool),
            Self::Int | Self::Level(_) => Some(Scalar::Int),
            Self::Double | Self::Unit => Some(Scalar::Double),
            Self::Text | Self::Pick(_) => Some(Scalar::Text),
            _ => None,
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self, Self::Input(_) | Self::Unknown)
    }
}

impl Scalar {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Double)
    }

    pub fn compares_with(self, other: Self) -> bool {
        self == other || (self.is_number() && other.is_number())
    }

    pub fn as_type(self) -> Type<'static> {
        match self {
            Self::Bool => Type::Bool,
            Self::Int => Type::Int,
            Self::Double => Type::Double,
            Self::Text => Type::Text,
        }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => write!(f, "true or false"),
            Self::Int => write!(f, "a whole number"),
            Self::Double => write!(f, "a decimal number"),
            Self::Text => write!(f, "a text"),
            Self::Null => write!(f, "null"),
            Self::Unit => write!(f, "a number from 0 to 1"),
            Self::Pick(field) => write!(f, "an option of `{}`", field.name()),
            Self::Level(field) => write!(f, "a level of `{}`", field.name()),
            Self::Outcomes(field) => {
                write!(
                    f,
                    "all the probabilities of `{0}` (one is `p.{0}[\"{1}\"]`)",
                    field.name(),
                    field.label(0)
                )
            }
            Self::List(_) => write!(f, "a list"),
            Self::Group(name) => write!(f, "the group `{name}`"),
            Self::Input(path) => write!(f, "`{path}`"),
            Self::Unknown => write!(f, "a value"),
        }
    }
}
