//! JSON Schema to questions and back, by the rules that Pydantic AI follows.

mod instance;
mod question;
mod read;
mod view;
mod write;

use indexmap::IndexMap;
use serde_json::Value;

use crate::{Definition, DefinitionError, ROUTE, Values};
use instance::Node;

/// The keyword that holds Adjure's own keys: a question's on a field, a decision's at the root.
const EXTENSION: &str = "x-adjure";

/// A JSON Schema read as a decision, with the way from a record's values back to an instance.
///
/// ```
/// use adjure_core::Schema;
/// use serde_json::json;
///
/// let schema = Schema::new(&json!({"properties": {
///     "retries": {"description": "How many tries did it take?", "enum": [1, 2, 5]},
/// }}))?;
/// assert!(schema.definition().questions.contains_key("retries"));
/// let values = [("retries".into(), json!("5"))].into_iter().collect();
/// assert_eq!(schema.instance(&values), Some(json!({"retries": 5})));
/// # Ok::<(), adjure_core::DefinitionError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Schema {
    definition: Definition,
    /// One tree per route, or a single one under `None`.
    trees: IndexMap<Option<String>, Node>,
}

impl Schema {
    /// Reads a schema. An object's fields are questions, and a union of objects is a set of routes.
    pub fn new(json: &Value) -> Result<Self, DefinitionError> {
        read::schema(json)
    }

    /// The decision that the schema describes. It has a name only if `x-adjure` gives one.
    pub fn definition(&self) -> &Definition {
        &self.definition
    }

    /// The instance that a record's [final values](crate::Record::final_values) stand for, with
    /// defaults applied. There is none if a value is missing or belongs to another decision.
    pub fn instance(&self, values: &Values) -> Option<Value> {
        let route = values.get(ROUTE).and_then(Value::as_str);
        Some(self.tree(route)?.instance(values)?.value)
    }

    /// The values that an instance of `route` stands for: the reverse of [`instance`](Self::instance).
    pub fn values(&self, route: Option<&str>, instance: &Value) -> Option<Values> {
        let mut values = Values::new();
        values.extend(route.map(|route| (ROUTE.into(), route.into())));
        self.tree(route)?.values(instance, &mut values)?;
        Some(values)
    }

    /// An instance of `route` with each question's name in the place of its value.
    pub fn names(&self, route: Option<&str>) -> Option<Value> {
        self.tree(route).map(Node::names)
    }

    /// The key of an optional pick's extra option: `none`, with `_` added while it is taken.
    pub fn none_key(is_taken: impl Fn(&str) -> bool) -> String {
        question::free("none".into(), "_", is_taken)
    }

    fn tree(&self, route: Option<&str>) -> Option<&Node> {
        (self.trees.get(&None)).or_else(|| self.trees.get(&route.map(String::from)))
    }
}
