//! The decision file's two syntaxes, and the way from a fault back to its line.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::path::Path;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;
use serde_path_to_error::Segment;
use toml::de::{DeTable, DeValue};

use crate::text::quoted;
use crate::{Decision, Definition, DefinitionError};

/// The syntax of a decision file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// TOML.
    Toml,
    /// JSON.
    Json,
}

impl Format {
    /// JSON for a `.json` file, and otherwise TOML.
    pub fn of(path: &Path) -> Self {
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("json") => Self::Json,
            _ => Self::Toml,
        }
    }
}

impl Decision {
    /// Reads and checks a decision file's text. `name` is used if the file gives none.
    pub fn parse(source: &str, format: Format, name: &str) -> Result<Self, DefinitionError> {
        // Spaces in place of a byte-order mark keep every span where it was.
        let source = match source.strip_prefix('\u{feff}') {
            Some(rest) => format!("   {rest}"),
            None => source.into(),
        };
        let mut definition = match format {
            Format::Toml => from_toml(&source)?,
            Format::Json => from_json(&source)?,
        };
        if definition.name.is_empty() {
            definition.name = name.into();
        }
        Self::new(definition).map_err(|error| {
            let span = match format {
                Format::Toml => toml_span(&source, &error.path),
                Format::Json => json_span(&source, &error.path),
            };
            error.at(&source, span)
        })
    }
}

impl Definition {
    /// The definition as a TOML decision file.
    pub fn to_toml(&self) -> Result<String, DefinitionError> {
        let mut definition = self.clone();
        // TOML has no null, and an empty description reads back as none.
        for question in definition.questions.values_mut() {
            let descriptions = question.criteria.as_object_mut().into_iter().flatten();
            for (_, description) in descriptions.filter(|(_, words)| words.is_null()) {
                *description = Value::from("");
            }
        }
        toml::to_string(&definition).map_err(|error| {
            DefinitionError::new(
                &[],
                format!("TOML cannot hold this decision ({error}); use JSON"),
            )
        })
    }
}

fn fault(path: &serde_path_to_error::Path, message: &str) -> DefinitionError {
    let message = (message.replace("unknown field", "unknown key"))
        .replace("unknown variant", "unknown value")
        .replace("expected f64", "expected a number, with no quotes");
    let mut error = DefinitionError::new(&[], message);
    error
        .path
        .extend(path.iter().filter_map(|segment| match segment {
            Segment::Seq { index } => Some(index.to_string()),
            Segment::Map { key } => Some(key.clone()),
            _ => None,
        }));
    error
}

/// Text pasted from a page brings characters that look right and are not, so they are named.
fn syntax_fault(source: &str, message: &str, span: Option<Range<usize>>) -> DefinitionError {
    let mut error = DefinitionError::new(&[], message).at(source, span);
    let line = error.line.and_then(|line| source.lines().nth(line - 1));
    let before_any_string = line.and_then(|line| line.split('"').next());
    let has = |marks: &[char]| before_any_string.is_some_and(|start| start.contains(marks));
    if has(&['\u{a0}']) {
        error.message += "; the line has a no-break space, so type its spaces again";
    } else if has(&['“', '”', '‘', '’']) {
        error.message += "; the line has curly quotes, so type straight ones";
    } else if line.is_some_and(|line| line.trim() == "[rules]") {
        error.message += "; start each rule with `[[rules]]`";
    }
    error
}

fn from_toml(source: &str) -> Result<Definition, DefinitionError> {
    let table = toml::Deserializer::parse(source).map_err(|error| {
        // TOML takes a bare word that starts like `nan` or `true` for a slip in one of those.
        let bare_word = ["invalid float", "invalid boolean"]
            .iter()
            .any(|start| error.message().starts_with(start));
        let advice = if bare_word {
            "; text must be quoted"
        } else {
            ""
        };
        syntax_fault(
            source,
            &format!("{}{advice}", error.message()),
            error.span(),
        )
    })?;
    serde_path_to_error::deserialize(table).map_err(|error| {
        fault(error.path(), error.inner().message()).at(source, error.inner().span())
    })
}

fn from_json(source: &str) -> Result<Definition, DefinitionError> {
    let wording = |error: &serde_json::Error| {
        let message = error.to_string();
        message
            .rsplit_once(" at line ")
            .map_or(message.clone(), |(cause, _)| cause.into())
    };
    serde_json::from_str::<Value>(source).map_err(|error| {
        let lines = source
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let offset = source.floor_char_boundary(offset);
        syntax_fault(source, &wording(&error), Some(offset..offset))
    })?;
    refuse_repeats(source, source)?;
    let mut json = serde_json::Deserializer::from_str(source);
    serde_path_to_error::deserialize(&mut json).map_err(|error| {
        let error = fault(error.path(), &wording(error.inner()));
        let span = json_span(source, &error.path);
        error.at(source, span)
    })
}

/// JSON readers let the last of two equal keys win, which would drop a question in silence.
fn refuse_repeats(source: &str, json: &str) -> Result<(), DefinitionError> {
    let mut seen = HashSet::new();
    for (key, value) in children(json) {
        if let Some(key) = seen.replace(key) {
            let message = format!("the key {} appears twice; remove one", quoted(&key));
            return Err(DefinitionError::new(&[], message).at(source, within(source, value)));
        }
        refuse_repeats(source, value)?;
    }
    Ok(())
}

/// The span of the deepest part of `path` that the file has.
fn toml_span(source: &str, path: &[String]) -> Option<Range<usize>> {
    let root = DeValue::Table(DeTable::parse(source).ok()?.into_inner());
    let (mut value, mut span) = (&root, None);
    for key in path {
        let item = key.parse::<usize>().ok().and_then(|index| value.get(index));
        let Some(child) = item.or_else(|| value.get(key.as_str())) else {
            break;
        };
        (value, span) = (child.get_ref(), Some(child.span()));
    }
    span
}

fn json_span(source: &str, path: &[String]) -> Option<Range<usize>> {
    let (mut json, mut span) = (source, None);
    for key in path {
        let Some((_, child)) = children(json).into_iter().find(|(k, _)| k == key) else {
            break;
        };
        (json, span) = (child, within(source, child));
    }
    span
}

fn within(source: &str, part: &str) -> Option<Range<usize>> {
    source.substr_range(part).map(Range::from)
}

/// The members of a JSON object or array, each as the slice of `json` that spells it.
fn children(json: &str) -> Vec<(String, &str)> {
    struct Members;

    impl<'a> Visitor<'a> for Members {
        type Value = Vec<(String, &'a RawValue)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }

    let members = match serde_json::from_str::<Vec<&RawValue>>(json) {
        Ok(items) => (0..).map(|i: usize| i.to_string()).zip(items).collect(),
        Err(_) => serde_json::Deserializer::from_str(json)
            .deserialize_map(Members)
            .unwrap_or_default(),
    };
    members
        .into_iter()
        .map(|(key, raw)| (key, raw.get()))
        .collect()
}
