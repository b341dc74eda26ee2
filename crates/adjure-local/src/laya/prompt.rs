//! The words that a Laya-format checkpoint was trained to read.

use std::io;

use adjure_core::{Content, Kind, Question, Request};
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use serde_json::{Value, json};

use crate::wording::words;

/// In the order of the checkpoint's table of kinds.
const KINDS: [&str; 3] = ["choice", "score", "noul"];
pub(super) const CHOICE: usize = 0;
const SCORE: usize = 1;
pub(super) const NOUL: usize = 2;

pub(super) struct Prompt {
    pub kind: usize,
    pub instructions: String,
    /// In outcome order.
    pub options: Vec<String>,
}

impl Prompt {
    pub fn new(id: &str, question: &Question) -> Self {
        let described = |description: &Option<Content>| {
            let text = description
                .as_ref()
                .filter(|content| !content.is_null())
                .map(text);
            text.filter(|text| !text.is_empty())
        };
        let (kind, options) = match &question.kind {
            Kind::Choice(options) => {
                let option = |(key, description): (&String, _)| match described(description) {
                    Some(description) => format!("{key}: {description}"),
                    None => key.clone(),
                };
                (CHOICE, options.iter().map(option).collect())
            }
            Kind::Score(levels) => {
                let level = |(index, level)| format!("level {index}: {}", text(level));
                (SCORE, levels.iter().enumerate().map(level).collect())
            }
            Kind::Noul { yes, no } => {
                let no = described(no).unwrap_or("no, the statement does not hold".into());
                let yes = described(yes).unwrap_or("yes, the statement holds".into());
                (NOUL, vec![format!("false: {no}"), format!("true: {yes}")])
            }
            // It has been refused already, as no built-in model writes text.
            Kind::Text => (CHOICE, Vec::new()),
        };
        let asked = described(&question.instructions).unwrap_or_else(|| words::of_name(id));
        Self {
            kind,
            instructions: format!("{} question: {asked}", KINDS[kind]),
            options,
        }
    }

    pub fn kind_name(&self) -> &'static str {
        KINDS[self.kind]
    }
}

/// What the checkpoint is asked, before any windows or shortlist.
pub(crate) fn show(request: &Request) -> Value {
    let shown = request.questions.iter().map(|(id, question)| {
        let Prompt {
            instructions,
            options,
            ..
        } = Prompt::new(id, question);
        (
            id.clone(),
            json!({"instructions": instructions, "options": options}),
        )
    });
    json!({"text": text(&request.state), "questions": Value::Object(shown.collect())})
}

/// A string as it is, and anything else as Python's `json.dumps` spaces it.
pub(super) fn text(content: &Content) -> String {
    if let Value::String(text) = content {
        return text.clone();
    }
    let mut writer = Serializer::with_formatter(Vec::new(), Spaced);
    content
        .serialize(&mut writer)
        .expect("a JSON value can be written to memory");
    String::from_utf8_lossy_owned(writer.into_inner())
}

struct Spaced;

impl Formatter for Spaced {
    fn begin_array_value<W: ?Sized + io::Write>(
        &mut self,
        to: &mut W,
        first: bool,
    ) -> io::Result<()> {
        to.write_all(if first { b"" } else { b", " })
    }

    fn begin_object_key<W: ?Sized + io::Write>(
        &mut self,
        to: &mut W,
        first: bool,
    ) -> io::Result<()> {
        self.begin_array_value(to, first)
    }

    fn begin_object_value<W: ?Sized + io::Write>(&mut self, to: &mut W) -> io::Result<()> {
        to.write_all(b": ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structured_content_is_spaced_as_in_python() {
        let content = json!({"from": "Zoë", "tags": ["a,b", 2, null], "seen": {}});
        assert_eq!(
            text(&content),
            r#"{"from": "Zoë", "tags": ["a,b", 2, null], "seen": {}}"#
        );
    }

    #[test]
    fn a_question_with_no_instructions_is_asked_by_its_name() {
        let mut question = Question::noul("");
        question.instructions = None;
        let prompt = Prompt::new("wants_refund", &question);
        assert_eq!(prompt.instructions, "noul question: wants refund");
        assert_eq!(prompt.options[1], "true: yes, the statement holds");
    }
}
