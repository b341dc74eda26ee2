//! Structured wording as plain text, and back, for the places where a protocol takes only text.

use adjure_core::text::plain;
use adjure_core::{Content, Kind, Question, is_blank};
use serde_json::{Map, Value};

/// The parts of an `instructions` object with their labels, in Pydantic AI's order.
const LABELS: [(&str, &str); 9] = [
    ("background", "Background: "),
    ("premise", "Premise: "),
    ("context", "Context: "),
    ("field", "Field: "),
    ("question", "Question: "),
    ("option", "Option: "),
    ("goal", "Goal: "),
    ("yes", "If yes: "),
    ("no", "If no: "),
];

/// A question's instructions, and the sides of a yes/no, as one text of `Label: words` lines.
pub fn instructions_text(question: &Question) -> String {
    let mut parts = Map::new();
    match &question.instructions {
        Some(Value::Object(given)) => parts.clone_from(given),
        Some(words) => parts.extend([("question".into(), words.clone())]),
        None => {}
    }
    if let Kind::Noul { yes, no } = &question.kind {
        let sides = [("yes", yes), ("no", no)].into_iter();
        parts.extend(sides.filter_map(|(side, words)| Some((side.into(), words.clone()?))));
    }
    if let (1, Some(only)) = (parts.len(), parts.get("question")) {
        return plain(only).into();
    }
    let labelled = LABELS.iter().filter_map(|(key, label)| {
        let words = plain(parts.get(*key)?);
        let passes_for_a_label = words.lines().skip(1).any(|line| label_of(line).is_some());
        (!passes_for_a_label).then(|| format!("{label}{words}"))
    });
    let lines: Vec<String> = labelled.collect();
    if lines.len() == parts.len() {
        lines.join("\n")
    } else {
        // Lines could not be told apart again.
        Value::Object(parts).to_string()
    }
}

/// The question that `instructions` put, with the parts and sides that a client wrote as text.
pub(crate) fn question_from(instructions: Content, mut kind: Kind) -> Question {
    let instructions = match instructions {
        Value::String(text) => labelled(&text).unwrap_or_else(|| structured(&text)),
        structured => structured,
    };
    let Value::Object(mut parts) = instructions else {
        return Question::new(instructions, kind);
    };
    if let Kind::Noul { yes, no } = &mut kind {
        let mut side = |key| parts.shift_remove(key).filter(|words| !is_blank(words));
        (*yes, *no) = (side("yes"), side("no"));
    }
    match parts.get("question") {
        Some(only) if parts.len() == 1 => Question::new(only.clone(), kind),
        _ => Question::new(parts, kind),
    }
}

fn label_of(line: &str) -> Option<(usize, &str)> {
    let mut labels = LABELS.iter().enumerate();
    labels.find_map(|(place, (_, label))| Some((place, line.strip_prefix(label)?)))
}

/// The parts of `text`, if it is labelled lines that ask something.
fn labelled(text: &str) -> Option<Value> {
    let mut parts: Vec<(usize, String)> = Vec::new();
    for line in text.split('\n') {
        let in_order = |place: usize| parts.last().is_none_or(|(last, _)| place > *last);
        match label_of(line).filter(|(place, _)| in_order(*place)) {
            Some((place, words)) => parts.push((place, words.into())),
            None => parts.last_mut()?.1.extend(["\n", line]),
        }
    }
    let parts = parts.iter().map(|(place, words)| (LABELS[*place].0, words));
    let only_sets_the_scene = |key| matches!(key, "background" | "premise" | "context");
    let asks = !parts.clone().all(|(key, _)| only_sets_the_scene(key));
    asks.then(|| parts.map(|(key, words)| (key, structured(words))).collect())
}

/// The object or list that `text` spells out in JSON, or else the text.
///
/// A text that would lose anything but white space, such as a repeated key, stays a text.
pub(crate) fn structured(text: &str) -> Content {
    fn marks(text: &str) -> impl Iterator<Item = u8> {
        text.bytes().filter(|byte| !byte.is_ascii_whitespace())
    }
    let parsed = text
        .starts_with(['{', '['])
        .then(|| serde_json::from_str::<Value>(text).ok());
    parsed
        .flatten()
        .filter(|value| !is_blank(value) && marks(&value.to_string()).eq(marks(text)))
        .unwrap_or_else(|| text.into())
}
