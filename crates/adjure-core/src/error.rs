//! What is wrong with a decision's definition, and where.

use std::ops::Range;

/// A fault in a decision file or definition.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}{message}", line.map(|n| format!("line {n}: ")).unwrap_or_default(), place(path))]
#[non_exhaustive]
pub struct DefinitionError {
    /// The cause and the fix.
    pub message: String,
    /// The keys that lead to the fault. A list's items count from 0.
    pub path: Vec<String>,
    /// The line of the file, from 1, if the definition was read from text.
    pub line: Option<usize>,
    /// The bytes of the file at fault.
    pub span: Option<Range<usize>>,
}

impl DefinitionError {
    /// A fault at the keys `path`.
    pub fn new(path: &[&str], message: impl ToString) -> Self {
        Self {
            message: message.to_string(),
            path: path.iter().map(|key| (*key).into()).collect(),
            line: None,
            span: None,
        }
    }

    pub(crate) fn at(mut self, source: &str, span: Option<Range<usize>>) -> Self {
        let before = span
            .as_ref()
            .and_then(|span| source.as_bytes().get(..span.start));
        self.line = before.map(|bytes| 1 + bytes.iter().filter(|b| **b == b'\n').count());
        self.span = span;
        self
    }
}

fn place(path: &[String]) -> String {
    match path {
        [] => String::new(),
        [rules, index, ..] if rules == "rules" => match index.parse::<usize>() {
            Ok(index) => format!("rule {}: ", index + 1),
            Err(_) => "`rules`: ".into(),
        },
        _ => format!("`{}`: ", path.join(".")),
    }
}
