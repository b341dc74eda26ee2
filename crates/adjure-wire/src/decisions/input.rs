//! Turns a Decisions `input` into the state that the same conversation has on System One.

use std::collections::HashMap;

use adjure_core::Content;
use adjure_core::text::quoted;
use serde_json::{Map, Value, json};

use crate::Fault;
use crate::fault::NO_IMAGES;
use crate::node::Node;
use crate::wording::structured;

const ITEMS: [&str; 5] = [
    "message",
    "function_call",
    "function_call_output",
    "custom_tool_call",
    "custom_tool_call_output",
];

/// A lone message's content, or else `{history, text, done}` about the last message of the user.
pub(super) fn state(input: &Node<'_>) -> Result<Content, Fault> {
    let items = match input.value {
        Value::String(text) => return Ok(structured(text)),
        Value::Array(_) => input.items()?,
        _ => return Err(input.expected("a string or a list of messages")),
    };
    let mut tools = HashMap::new();
    let entries = items.map(|item| entry(&item, &mut tools));
    let mut history = entries.collect::<Result<Vec<_>, _>>()?;
    let mut done = Vec::new();
    let mut prompt = None;
    if let Some(last) = history.iter().rposition(|(speaker, _)| *speaker == "user") {
        done = history.split_off(last + 1);
        prompt = history.pop().map(|(_, content)| content);
    }
    if history.is_empty() && done.is_empty() {
        return Ok(prompt.unwrap_or_else(|| "".into()));
    }
    let list = |name: &str, entries: Vec<(&str, Content)>| {
        let entries = entries.into_iter().map(|entry| Value::from_iter([entry]));
        (entries.len() > 0).then(|| (name.to_owned(), entries.collect()))
    };
    let prompt = prompt.map(|content| {
        let name = if content.is_string() { "text" } else { "state" };
        (name.into(), content)
    });
    let parts = [list("history", history), prompt, list("done", done)];
    Ok(parts.into_iter().flatten().collect::<Map<_, _>>().into())
}

/// Who or what an item is from, and what it says. `tools` gains the tool's name of each call.
fn entry(
    item: &Node<'_>,
    tools: &mut HashMap<String, String>,
) -> Result<(&'static str, Content), Fault> {
    if !item.value.is_object() {
        return Err(item.expected("an object"));
    }
    let (kind, call_id) = (item.get("type"), item.get("call_id"));
    match kind.optional_text()?.unwrap_or("message") {
        "message" => {
            let role = item.get("role");
            let speaker = match role.text()? {
                "user" => "user",
                "assistant" => "assistant",
                "system" | "developer" => "system",
                other => {
                    return Err(role.unknown(other, &["user", "assistant", "system", "developer"]));
                }
            };
            Ok((speaker, content(&item.get("content"))?))
        }
        call @ ("function_call" | "custom_tool_call") => {
            let key = match call {
                "function_call" => "arguments",
                _ => "input",
            };
            let (name, args) = (item.get("name").text()?, item.get(key).text()?);
            if name.len() > MAX_TOOL_NAME {
                return Err(item
                    .get("name")
                    .expected(&format!("at most {MAX_TOOL_NAME} bytes")));
            }
            tools.insert(call_id.text()?.into(), name.into());
            Ok(("tool_call", json!({"name": name, "args": structured(args)})))
        }
        "function_call_output" | "custom_tool_call_output" => {
            let id = call_id.text()?;
            let no_call = || call_id.invalid(&format!("no earlier call has the id {}", quoted(id)));
            let name = tools.get(id).ok_or_else(no_call)?;
            let output = content(&item.get("output"))?;
            Ok(("tool_return", json!({"name": name, "content": output})))
        }
        "input_image" => Err(kind.invalid(NO_IMAGES)),
        other => Err(kind.unknown(other, &ITEMS)),
    }
}

/// Each output repeats its tool's name, so a long name would let a small body make a huge state.
const MAX_TOOL_NAME: usize = 256;

/// A string, or a list of parts. Texts are joined by a blank line.
pub(super) fn content(content: &Node<'_>) -> Result<Content, Fault> {
    let parts = match content.value {
        Value::String(_) => return Ok(content.value.clone()),
        Value::Array(_) => content.items()?,
        _ => return Err(content.expected("a string or a list of parts")),
    };
    let mut parts = (parts.map(|node| part(&node))).collect::<Result<Vec<_>, _>>()?;
    let texts: Option<Vec<&str>> = parts.iter().map(Value::as_str).collect();
    Ok(match texts {
        Some(texts) => texts.join("\n\n").into(),
        None if parts.len() == 1 => parts.remove(0),
        None => parts.into(),
    })
}

fn part(part: &Node<'_>) -> Result<Content, Fault> {
    let (kind, data) = (part.get("type"), part.get("data"));
    match kind.text()? {
        "input_text" | "output_text" => Ok(part.get("text").text()?.into()),
        "refusal" => Ok(part.get("refusal").text()?.into()),
        "input_json" if data.value.is_object() || data.value.is_array() => Ok(data.value.clone()),
        "input_json" => Err(data.expected("an object or a list")),
        "input_image" => Err(kind.invalid(NO_IMAGES)),
        other => Err(kind.unknown(other, &["input_text", "input_json", "output_text"])),
    }
}
