//! From a decision to a JSON Schema.

use serde_json::{Map, Value, json};

use super::EXTENSION;
use crate::text::plain;
use crate::{Decision, Field, QuestionType};

impl Decision {
    /// The JSON Schema of this decision's values. Whatever JSON Schema cannot say stands under
    /// `x-adjure`, so that [`Schema::new`](crate::Schema::new) gives the same decision again.
    pub fn to_schema(&self) -> Value {
        let definition = self.definition();
        let mut schema = json!({"title": self.name()});
        let routes = definition.routes.iter().map(|(name, route)| {
            let description = route.description.as_ref().unwrap_or(name);
            let mut schema = json!({"title": name, "description": description});
            self.add_fields(&mut schema, Some(name));
            schema
        });
        match self.route_field() {
            Some(_) => schema["anyOf"] = routes.collect(),
            None => self.add_fields(&mut schema, None),
        }
        schema[EXTENSION] = without(json!(definition), &["questions", "routes"]).into();
        schema
    }

    fn add_fields(&self, schema: &mut Value, route: Option<&str>) {
        make_object(schema);
        for field in self.fields_of(route) {
            let mut place = &mut *schema;
            for key in field.name().split('.') {
                make_object(place);
                if let Some(required) = place["required"].as_array_mut()
                    && !required.iter().any(|known| known == key)
                {
                    required.push(key.into());
                }
                place = &mut place["properties"][key];
            }
            *place = of_field(field);
        }
    }
}

fn make_object(schema: &mut Value) {
    if schema.get("properties").is_none() {
        schema["type"] = "object".into();
        schema["properties"] = json!({});
        schema["required"] = json!([]);
    }
}

fn without(table: Value, keys: &[&str]) -> Map<String, Value> {
    let entries = table.as_object().into_iter().flatten();
    let kept = entries.filter(|(key, _)| !keys.contains(&key.as_str()));
    kept.map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

fn of_field(field: &Field) -> Value {
    let def = field.def();
    let count = field.outcomes().len();
    let mut schema = match (field.question_type(), def.scale) {
        (QuestionType::Noul, Some(scale)) => {
            json!({"type": "number", "minimum": 0, "maximum": scale})
        }
        (QuestionType::Noul, None) if def.criteria.is_null() => json!({"type": "boolean"}),
        (QuestionType::Noul, None) => options(field, "boolean", [1, 0]),
        (QuestionType::Choice, _) => options(field, "string", 0..count),
        (QuestionType::Multi, _) => {
            json!({"type": "array", "items": options(field, "string", 0..count)})
        }
        (QuestionType::Text, _) => json!({"type": "string"}),
        (QuestionType::Score, _) => {
            let mut schema = options(field, "integer", 0..count);
            (schema["minimum"], schema["maximum"]) = (0.into(), (count - 1).into());
            schema
        }
    };
    let mut settings = without(
        json!(def),
        &["type", "scale", "level_names", "instructions", "criteria"],
    );
    let mut descriptions = (0..count).filter_map(|index| field.description(index));
    if descriptions.any(|words| !words.is_string() || def.scale.is_some()) {
        settings.insert("criteria".into(), def.criteria.clone());
    }
    if let Some(instructions) = &def.instructions {
        let question = instructions.get("question").unwrap_or(instructions);
        schema["description"] = plain(question).into();
        match instructions {
            Value::String(_) => settings.insert("bare".into(), true.into()),
            parts => settings.insert("instructions".into(), parts.clone()),
        };
    }
    if !settings.is_empty() {
        schema[EXTENSION] = settings.into();
    }
    schema
}

/// An `enum`, or if any option is described an `anyOf` of `const` and `description`.
fn options(
    field: &Field,
    of_type: &str,
    indexes: impl IntoIterator<Item = usize> + Clone,
) -> Value {
    let each = || indexes.clone().into_iter();
    if each().all(|index| field.description(index).is_none()) {
        return json!({"type": of_type, "enum": each().map(|index| field.value(index)).collect::<Value>()});
    }
    let member = |index: usize| {
        let mut member = json!({"const": field.value(index)});
        if let Some(name) = field.def().level_names.get(index) {
            member["title"] = name.as_str().into();
        }
        if let Some(words) = field.description(index) {
            member["description"] = plain(words).into();
        }
        member
    };
    json!({"type": of_type, "anyOf": each().map(member).collect::<Value>()})
}
