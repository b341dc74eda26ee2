//! Writes a JSON state as the prose and labelled lines that the models were trained on.

use adjure_core::{Content, is_blank};
use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use crate::wording::words;

/// The text that the built-in model reads for `state`.
///
/// A string is read as it is. An object becomes `Key: value` lines, and a conversation becomes
/// one `Speaker: text` line a turn. Blank values are left out, and an accent that was saved apart
/// from its letter joins it.
pub fn render(state: &Content) -> String {
    let mut lines = Vec::new();
    write(state, "", &mut lines);
    lines.join("\n").nfc().collect()
}

fn write(value: &Value, label: &str, lines: &mut Vec<String>) {
    let mut line = |text: &str| {
        lines.push(match label {
            "" => text.into(),
            _ => format!("{}: {text}", words::capitalised(label)),
        });
    };
    match value {
        _ if is_blank(value) => {}
        Value::Array(items) if !label.is_empty() && items.iter().all(is_short) => {
            let items: Vec<_> = items.iter().map(render).collect();
            line(&items.join(", "));
        }
        Value::Array(items) => items.iter().for_each(|item| write(item, label, lines)),
        Value::Object(fields) => write_object(fields, label, lines),
        Value::String(text) => line(text.trim()),
        Value::Bool(yes) => line(if *yes { "yes" } else { "no" }),
        other => line(&other.to_string()),
    }
}

fn write_object(fields: &Map<String, Value>, label: &str, lines: &mut Vec<String>) {
    let text = |key: &str| fields.get(key).and_then(Value::as_str);
    let speaker = text("role").filter(|role| role.len() < 20 && fields.contains_key("content"));
    let is_part = text("type").is_some_and(|kind| {
        ["text", "input_text", "output_text", "input_json", "message"].contains(&kind)
    });
    let is_conversation = ["history", "done"]
        .iter()
        .any(|key| fields.get(*key).is_some_and(Value::is_array));
    let label = speaker.unwrap_or(label);
    for (key, value) in fields {
        match key.as_str() {
            "role" if speaker.is_some() => {}
            "type" if is_part => {}
            "content" if speaker.is_some() => write(value, label, lines),
            "text" | "data" if is_part => write(value, label, lines),
            "history" | "done" if is_conversation => write(value, label, lines),
            "text" | "state" if is_conversation => write(value, "user", lines),
            _ => {
                let key = words::of_name(key);
                if key.len() > LONGEST_LABEL {
                    // Written once, so that the text grows no faster than the JSON.
                    lines.push(format!("{}:", words::capitalised(&key)));
                    write(value, "", lines);
                } else if label.is_empty() || label.len() > LONGEST_LABEL {
                    write(value, &key, lines);
                } else {
                    write(value, &format!("{label} {key}"), lines);
                }
            }
        }
    }
}

const LONGEST_LABEL: usize = 60;

fn is_short(item: &Value) -> bool {
    item.is_number() || item.as_str().is_some_and(|text| text.len() < 40)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn an_object_becomes_labelled_lines() {
        let state = json!({"subject": "No heat", "note": null, "tags": ["boiler", "flat 2"],
            "tenant": {"firstName": "", "is_elderly": true, "calls": 3}});
        let expected =
            "Subject: No heat\nTags: boiler, flat 2\nTenant is elderly: yes\nTenant calls: 3";
        assert_eq!(render(&state), expected);
    }

    #[test]
    fn both_forms_of_a_conversation_read_the_same() {
        let turns = json!({"history": [{"user": "Hello"}, {"assistant": "Yes?"}], "text": "Help"});
        let messages = json!([
            {"role": "user", "content": "Hello"},
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Yes?"}]},
            {"role": "user", "content": "Help"}]);
        assert_eq!(render(&turns), "User: Hello\nAssistant: Yes?\nUser: Help");
        assert_eq!(render(&messages), render(&turns));
    }
}
