//! How a decision names a model.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

/// A model's name, and for a remote one where it is. It never holds a key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct ModelSpec {
    /// Such as `local` or `system-one:nimble`.
    pub name: String,
    /// The server, in place of the one that the standard variables name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// The variable that holds the key. A `base_url` given here gets no other key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
}

impl Default for ModelSpec {
    fn default() -> Self {
        "local".into()
    }
}

impl From<&str> for ModelSpec {
    fn from(name: &str) -> Self {
        Self {
            name: name.into(),
            base_url: None,
            api_key_env: None,
        }
    }
}

impl Serialize for ModelSpec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (&self.base_url, &self.api_key_env) {
            (None, None) => self.name.serialize(serializer),
            _ => Self::serialize(self, serializer),
        }
    }
}

impl<'de> Deserialize<'de> for ModelSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(name) => Ok(name.as_str().into()),
            table @ Value::Object(_) => Self::deserialize(table).map_err(de::Error::custom),
            _ => Err(de::Error::custom(
                "a model is a name, or a table of `name`, `base_url` and `api_key_env`",
            )),
        }
    }
}
