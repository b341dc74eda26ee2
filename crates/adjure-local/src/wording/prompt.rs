//! Reads `instructions` in the three forms that clients send: an object, JSON text, or labelled lines.

use adjure_core::{Content, is_blank};
use serde_json::{Map, Value};

use crate::render;

/// The labels that Pydantic AI puts on lines, and the keys that they stand for.
const LABELS: [(&str, &str); 11] = [
    ("Background", "background"),
    ("Premise", "premise"),
    ("Context", "context"),
    ("Field", "field"),
    ("Question", "question"),
    ("Option", "option"),
    ("Goal", "goal"),
    ("If yes", "yes"),
    ("If no", "no"),
    ("Yes", "yes"),
    ("No", "no"),
];

/// The parts of a question's instructions that bear on its answer.
///
/// `premise` and `context` only say why a question is asked, so they are recognised and set aside.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Prompt {
    pub question: Option<String>,
    pub field: Option<String>,
    /// The option that a yes/no question is about, when any number may be picked.
    pub option: Option<Content>,
    pub yes: Option<Content>,
    pub no: Option<Content>,
    /// The goal and the background, which stand in when nothing else is asked.
    pub setting: Option<String>,
}

impl Prompt {
    pub fn read(instructions: Option<&Content>) -> Self {
        match instructions {
            None => Self::default(),
            Some(Value::Object(parts)) => Self::of_parts(parts.clone()),
            Some(Value::String(text)) => {
                Self::of_parts(serde_json::from_str(text).unwrap_or_else(|_| labelled(text)))
            }
            Some(other) => Self::of_parts(labelled(&render(other))),
        }
    }

    /// The wordings of what is asked, the most direct first.
    pub fn wordings(&self) -> impl Iterator<Item = &str> {
        let field = self.field.as_deref();
        // `owner.team` asks about a team.
        let field = field.map(|name| {
            name.rsplit('.')
                .find(|part| !part.is_empty())
                .unwrap_or(name)
        });
        let wordings = [self.question.as_deref(), field, self.setting.as_deref()];
        wordings.into_iter().flatten()
    }

    fn of_parts(mut parts: Map<String, Value>) -> Self {
        let mut take = |key: &str| parts.shift_remove(key).filter(|part| !is_blank(part));
        let (option, yes, no) = (take("option"), take("yes"), take("no"));
        let mut text = |key: &str| take(key).as_ref().map(render);
        let (question, field) = (text("question"), text("field"));
        let setting = [text("goal"), text("background")].into_iter().flatten();
        let setting = setting.reduce(|a, b| format!("{a}\n{b}"));
        drop((take("premise"), take("context")));
        // Under keys of a caller's own, such as `task`, the values are the question.
        let others = || Some(parts.into_values().collect()).filter(|rest| !is_blank(rest));
        Self {
            question: question.or_else(|| others().as_ref().map(render)),
            field,
            option,
            yes,
            no,
            setting,
        }
    }
}

/// Sorts lines by their labels. Lines before the first label are the question.
fn labelled(text: &str) -> Map<String, Value> {
    let mut parts: indexmap::IndexMap<&str, String> = Default::default();
    let mut key = "question";
    for mut line in text.lines() {
        if let Some((label, rest)) = line.split_once(": ")
            && let Some((_, known)) = LABELS.iter().find(|(l, _)| l.eq_ignore_ascii_case(label))
        {
            (key, line) = (known, rest);
        } else if line.trim_end().ends_with('?') && !text.contains("Question: ") {
            key = "question";
        }
        parts.entry(key).or_default().extend([line, "\n"]);
    }
    let part = |(key, text): (&str, String)| (key.into(), content(text.trim()));
    parts.into_iter().map(part).collect()
}

/// A list or an object that was sent as JSON text, or else the text.
pub(crate) fn content(text: &str) -> Content {
    let parsed = serde_json::from_str(text).ok();
    let parsed = parsed.filter(|value: &Value| value.is_array() || value.is_object());
    parsed.unwrap_or_else(|| text.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn an_object_its_json_text_and_its_lines_read_the_same() {
        let object = json!({"premise": "If it calls for Sort.", "context": ["a: b"],
            "question": "Which apply?", "option": "bug: It broke.", "goal": "Sort.",
            "background": "Be strict.\nAlways.", "yes": ["A", "B"]});
        let lines = "Background: Be strict.\nAlways.\nPremise: If it calls for Sort.\n\
            Context: [\"a: b\"]\nQuestion: Which apply?\nOption: bug: It broke.\nGoal: Sort.\n\
            If yes: [\"A\", \"B\"]";
        let expected = Prompt::read(Some(&object));
        assert_eq!(expected.question.as_deref(), Some("Which apply?"));
        assert_eq!(Prompt::read(Some(&object.to_string().into())), expected);
        assert_eq!(Prompt::read(Some(&lines.into())), expected);
    }

    #[test]
    fn a_callers_own_keys_are_the_question() {
        let prompt = Prompt::read(Some(&json!({"task": "Is it spam?"})));
        assert_eq!(prompt.question.as_deref(), Some("Is it spam?"));
    }
}
