//! A question as a model is asked it. Its JSON form is System One's.

use indexmap::IndexMap;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::is_blank;
use crate::text::{listed, quoted};

/// Wording for a model: a string, a JSON object or a JSON array.
pub type Content = Value;

/// Questions by id, in the order asked.
pub type Questions = IndexMap<String, Question>;

/// The most options or levels in one question.
pub const MAX_OUTCOMES: usize = 255;

/// One question for a model. A decision's `multi` arrives as one yes/no per option.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    /// What is asked.
    pub instructions: Option<Content>,
    /// The kind of answer, with its criteria.
    pub kind: Kind,
}

/// The kind of answer that a question takes.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// Yes or no.
    Noul {
        /// What counts as a yes.
        yes: Option<Content>,
        /// What counts as a no.
        no: Option<Content>,
    },
    /// One of these options. A key with no description speaks for itself.
    Choice(IndexMap<String, Option<Content>>),
    /// One of these levels, lowest first.
    Score(Vec<Content>),
    /// Free text, which only a language model can write.
    Text,
}

/// Why `criteria` do not suit a question.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QuestionError {
    /// The criteria are absent, empty or of the wrong shape.
    #[error("`criteria` must be {0}")]
    Shape(&'static str),
    /// More than [`MAX_OUTCOMES`].
    #[error("it has {0} options or levels and the limit is {MAX_OUTCOMES}; split the question")]
    TooMany(usize),
    /// A level with no words.
    #[error("level {0} has no description; describe every level")]
    BlankLevel(usize),
    /// An option with a blank or repeated key.
    #[error("the option {} is blank or repeated; give each option its own key", quoted(.0))]
    BadKey(String),
    /// A number or a boolean where words belong.
    #[error("the description of {} must be text, an object or a list", quoted(.0))]
    NotContent(String),
    /// A side of a yes/no other than `true` and `false`.
    #[error("a yes/no has no side {}; its criteria are {}", quoted(.0), listed(["true", "false"]))]
    UnknownSide(String),
}

impl Question {
    /// A question from its parts. Blank instructions count as none.
    pub fn new(instructions: impl Into<Content>, kind: Kind) -> Self {
        let instructions = Some(instructions.into()).filter(|words| !is_blank(words));
        Self { instructions, kind }
    }

    /// A yes/no question with neither side described.
    pub fn noul(instructions: impl Into<Content>) -> Self {
        let (yes, no) = (None, None);
        Self::new(instructions, Kind::Noul { yes, no })
    }
}

impl Kind {
    /// A yes/no from System One `criteria`: null, or an object with `true` and `false`.
    pub fn noul(criteria: &Value) -> Result<Self, QuestionError> {
        let (mut yes, mut no) = (None, None);
        match criteria {
            Value::Null => {}
            Value::Object(sides) => {
                for (side, words) in sides {
                    match side.as_str() {
                        "true" => yes = described(side, words)?,
                        "false" => no = described(side, words)?,
                        _ => return Err(QuestionError::UnknownSide(side.clone())),
                    }
                }
            }
            _ => {
                return Err(QuestionError::Shape(
                    "a table that describes `true` and `false`",
                ));
            }
        }
        Ok(Self::Noul { yes, no })
    }

    /// A choice from `criteria`: keys with their descriptions, or a list of keys.
    pub fn choice(criteria: &Value) -> Result<Self, QuestionError> {
        let shape =
            QuestionError::Shape("a table of options and descriptions, or a list of options");
        let entries: Vec<(&str, &Value)> = match criteria {
            Value::Object(table) => table.iter().map(|(k, words)| (k.as_str(), words)).collect(),
            Value::Array(keys) => {
                let bare = keys.iter().map(|key| Some((key.as_str()?, &Value::Null)));
                bare.collect::<Option<_>>().ok_or(shape.clone())?
            }
            _ => Vec::new(),
        };
        check_count(entries.len(), shape)?;
        let mut options = IndexMap::new();
        for (key, words) in entries {
            if key.trim().is_empty() || options.insert(key.into(), described(key, words)?).is_some()
            {
                return Err(QuestionError::BadKey(key.into()));
            }
        }
        Ok(Self::Choice(options))
    }

    /// A rubric from `criteria`: a list of level descriptions, lowest first.
    pub fn score(criteria: &Value) -> Result<Self, QuestionError> {
        let levels = criteria.as_array().map_or(&[][..], Vec::as_slice);
        let shape = QuestionError::Shape("a list of level descriptions, lowest first");
        check_count(levels.len(), shape)?;
        let levels = levels.iter().enumerate().map(|(i, words)| {
            described(&format!("level {i}"), words)?.ok_or(QuestionError::BlankLevel(i))
        });
        Ok(Self::Score(levels.collect::<Result<_, _>>()?))
    }

    /// The name of the kind on the wire and in a decision file.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Noul { .. } => "noul",
            Self::Choice(_) => "choice",
            Self::Score(_) => "score",
            Self::Text => "text",
        }
    }

    /// How many outcomes a distribution for this kind has.
    pub fn outcome_count(&self) -> usize {
        match self {
            Self::Noul { .. } => 2,
            Self::Choice(options) => options.len(),
            Self::Score(levels) => levels.len(),
            Self::Text => 0,
        }
    }

    /// The outcomes' keys in distribution order: `false` and `true`, option keys, or level indexes.
    pub fn outcomes(&self) -> Vec<String> {
        match self {
            Self::Noul { .. } => vec!["false".into(), "true".into()],
            Self::Choice(options) => options.keys().cloned().collect(),
            _ => (0..self.outcome_count()).map(|i| i.to_string()).collect(),
        }
    }
}

fn check_count(count: usize, if_empty: QuestionError) -> Result<(), QuestionError> {
    match count {
        0 => Err(if_empty),
        1..=MAX_OUTCOMES => Ok(()),
        _ => Err(QuestionError::TooMany(count)),
    }
}

fn described(name: &str, words: &Value) -> Result<Option<Content>, QuestionError> {
    match words {
        Value::Bool(_) | Value::Number(_) => Err(QuestionError::NotContent(name.into())),
        _ => Ok((!is_blank(words)).then(|| words.clone())),
    }
}

impl Serialize for Question {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("type", self.kind.name())?;
        match &self.kind {
            Kind::Noul {
                yes: None,
                no: None,
            }
            | Kind::Text => {}
            Kind::Noul { yes, no } => {
                let sides = [("true", yes), ("false", no)].into_iter();
                let sides: IndexMap<_, _> = sides.filter(|(_, words)| words.is_some()).collect();
                map.serialize_entry("criteria", &sides)?;
            }
            Kind::Choice(options) => map.serialize_entry("criteria", options)?,
            Kind::Score(levels) => map.serialize_entry("criteria", levels)?,
        }
        if let Some(instructions) = &self.instructions {
            map.serialize_entry("instructions", instructions)?;
        }
        map.end()
    }
}
