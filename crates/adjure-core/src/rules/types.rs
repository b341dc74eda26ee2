//! The types that the checker gives to expressions.

use std::fmt;

use super::uses::InputPath;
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

/// How a rule uses a field of the input. A table's cells are text, and are converted to suit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Bool,
    Int,
    Double,
    Text,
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
