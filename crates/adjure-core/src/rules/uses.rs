//! What a condition reads, so that only that is prepared for it.

use std::collections::HashSet;
use std::fmt;

use indexmap::IndexMap;

use super::types::Scalar;

#[derive(Debug, Default)]
pub(super) struct Uses {
    /// Dotted names, such as `urgency` or `p.intent`.
    pub names: HashSet<String>,
    pub input: IndexMap<InputPath, Option<Scalar>>,
    /// The dotted names of input fields and groups whose presence is tested with `has`.
    pub optional: HashSet<String>,
    /// Input fields that are compared with `null`.
    pub nullable: HashSet<InputPath>,
    /// Input fields, each with a text that it is compared with.
    pub literals: Vec<(InputPath, String)>,
    /// Input fields that are compared with each other.
    pub pairs: Vec<(InputPath, InputPath)>,
}

impl Uses {
    /// The members of `object` that the condition names.
    pub fn members<'a>(
        &'a self,
        object: &InputPath,
    ) -> impl Iterator<Item = (&'a str, &'a InputPath)> {
        self.input
            .keys()
            .filter_map(move |path| match &path.inside[..] {
                [outer @ .., Step::Member(name)]
                    if path.field == object.field && *outer == object.inside =>
                {
                    Some((name.as_str(), path))
                }
                _ => None,
            })
    }

    pub fn is_paired(&self, path: &InputPath) -> bool {
        self.pairs.iter().any(|(a, b)| a == path || b == path)
    }
}

/// A field named under `input`, or a part of one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct InputPath {
    /// The field's name, which may have dots of its own.
    pub field: String,
    pub inside: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Member(String),
    /// Every item of a list.
    Each,
}

impl InputPath {
    pub fn of(field: &str) -> Self {
        Self {
            field: field.into(),
            inside: Vec::new(),
        }
    }

    pub fn then(&self, step: Step) -> Self {
        let mut path = self.clone();
        path.inside.push(step);
        path
    }
}

impl fmt::Display for InputPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "input.{}", self.field)?;
        self.inside.iter().try_for_each(|step| match step {
            Step::Member(name) => write!(f, ".{name}"),
            Step::Each => f.write_str("[]"),
        })
    }
}
