//! One schema, seen through its references.

use serde_json::{Map, Value};

use super::EXTENSION;
use crate::MAX_OUTCOMES;
use crate::text::quoted;

/// How deep references, unions and objects may nest. It also ends a cycle.
pub(super) const MAX_DEPTH: usize = 16;

pub(super) const TOO_DEEP: &str = "it contains itself, or nests more than 16 deep; flatten it";

/// A schema and those that it refers to, outermost first. The outer keywords win.
#[derive(Clone)]
pub(super) struct View<'a> {
    root: &'a Value,
    layers: Vec<&'a Map<String, Value>>,
}

/// One value that a field may take.
pub(super) struct Alternative<'a> {
    pub value: &'a Value,
    pub description: Option<&'a str>,
    pub title: Option<&'a str>,
}

fn words<'a>(layer: &'a Map<String, Value>, key: &str) -> Option<&'a str> {
    let words = layer.get(key)?.as_str()?;
    (!words.trim().is_empty()).then_some(words)
}

impl<'a> View<'a> {
    pub fn new(root: &'a Value, schema: &'a Value) -> Result<Self, String> {
        let (mut layers, mut next) = (Vec::new(), Some(schema));
        while let Some(schema) = next {
            let layer = schema.as_object().ok_or("a schema must be a JSON object")?;
            if layers.len() == MAX_DEPTH {
                return Err(TOO_DEEP.into());
            }
            layers.push(layer);
            let all_of = layer.get("allOf").and_then(Value::as_array);
            next = match (words(layer, "$ref"), all_of.map(Vec::as_slice)) {
                (None, None) => None,
                (None, Some([only])) => Some(only),
                (Some(target), None) => {
                    let found = target.strip_prefix('#').and_then(|at| root.pointer(at));
                    let advice = "is not in this schema; put its target under `$defs`";
                    Some(found.ok_or_else(|| format!("the `$ref` {} {advice}", quoted(target)))?)
                }
                _ => return Err("`allOf` joins several schemas; merge them into one".into()),
            };
        }
        Ok(Self { root, layers })
    }

    pub fn child(&self, schema: &'a Value) -> Result<Self, String> {
        Self::new(self.root, schema)
    }

    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.layers.iter().find_map(|layer| layer.get(keyword))
    }

    pub fn words(&self, keyword: &str) -> Option<&'a str> {
        self.layers.iter().find_map(|layer| words(layer, keyword))
    }

    /// The description that stands on the field itself.
    pub fn own_description(&self) -> Option<&'a str> {
        words(self.layers[0], "description")
    }

    /// The type that the field refers to.
    pub fn referred(&self) -> Option<Self> {
        let layers = self.layers[1..].to_vec();
        let root = self.root;
        (!layers.is_empty()).then_some(Self { root, layers })
    }

    /// The title and the description, as a line of context.
    pub fn summary(&self) -> Option<String> {
        let description = self.words("description")?;
        Some(match self.words("title") {
            Some(title) => format!("{title}: {description}"),
            None => description.into(),
        })
    }

    /// The keys under `x-adjure`.
    pub fn settings(&self) -> Result<Map<String, Value>, String> {
        let mut settings = Map::new();
        for given in self.layers.iter().rev().filter_map(|l| l.get(EXTENSION)) {
            let given = given.as_object().ok_or("`x-adjure` must be an object")?;
            settings.extend(given.clone());
        }
        Ok(settings)
    }

    /// The members of an `anyOf` or a `oneOf`.
    pub fn members(&self) -> Result<Vec<Self>, String> {
        let members = self.get("anyOf").or(self.get("oneOf"));
        let members = members.and_then(Value::as_array).into_iter().flatten();
        members.map(|member| self.child(member)).collect()
    }

    /// Every value that the schema allows, if it lists them.
    pub fn alternatives(&self) -> Result<Option<Vec<Alternative<'a>>>, String> {
        let mut found = Vec::new();
        Ok(self.collect(&mut found, 0)?.then_some(found))
    }

    fn collect(&self, found: &mut Vec<Alternative<'a>>, depth: usize) -> Result<bool, String> {
        if depth == MAX_DEPTH {
            return Err(TOO_DEEP.into());
        }
        let listed = self.get("enum").and_then(Value::as_array);
        let values = match (self.get("const"), listed) {
            (Some(only), _) => std::slice::from_ref(only),
            (None, Some(values)) => values,
            _ if self.words("type") == Some("null") => &[Value::Null],
            _ => {
                let members = self.members()?;
                for member in &members {
                    if !member.collect(found, depth + 1)? {
                        return Ok(false);
                    }
                }
                return Ok(!members.is_empty());
            }
        };
        if found.len() + values.len() > MAX_OUTCOMES {
            return Err(format!(
                "it has more than {MAX_OUTCOMES} options; split the question"
            ));
        }
        // The words on a list of values describe the list, not each value.
        let of_value = |keyword| self.words(keyword).filter(|_| values.len() == 1);
        found.extend(values.iter().map(|value| Alternative {
            value,
            description: of_value("description"),
            title: of_value("title"),
        }));
        Ok(!values.is_empty())
    }
}
