//! A checkpoint's `config.json`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::layers::Activation;

/// The settings of a BERT or DeBERTa-v2 checkpoint, with the defaults of `transformers`.
#[derive(Deserialize)]
pub(crate) struct Config {
    model_type: String,
    pub hidden_size: NonZeroUsize,
    pub intermediate_size: NonZeroUsize,
    pub num_attention_heads: NonZeroUsize,
    pub num_hidden_layers: NonZeroUsize,
    pub max_position_embeddings: NonZeroUsize,
    pub vocab_size: usize,
    #[serde(default)]
    pub hidden_act: Activation,
    #[serde(default)]
    pub pooler_hidden_act: Activation,
    layer_norm_eps: Option<f32>,
    type_vocab_size: Option<usize>,
    pub id2label: Option<BTreeMap<usize, String>>,
    position_embedding_type: Option<String>,
    position_biased_input: Option<bool>,
    #[serde(default)]
    pub relative_attention: bool,
    #[serde(default)]
    pub share_att_key: bool,
    #[serde(default)]
    pub position_buckets: i32,
    #[serde(default)]
    pub max_relative_positions: i32,
    #[serde(default)]
    pub norm_rel_ebd: String,
    /// A list of names, or one string of names joined by `|`.
    #[serde(default)]
    pos_att_type: Value,
    #[serde(default)]
    conv_kernel_size: usize,
    #[serde(default)]
    is_decoder: bool,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let config: Self = read_model_config(path, &["bert", "deberta-v2"])?;
        check_heads(
            path,
            config.hidden_size.get(),
            config.num_attention_heads.get(),
        )?;
        match config.unsupported_setting() {
            Some(key) => Err(Error::config(path, format!("its `{key}` is not supported"))),
            None => Ok(config),
        }
    }

    fn unsupported_setting(&self) -> Option<&'static str> {
        let positions = self.position_embedding_type.as_deref();
        [
            (
                "position_embedding_type",
                !self.is_deberta() && positions.is_some_and(|kind| kind != "absolute"),
            ),
            (
                "pos_att_type",
                self.relative_attention && self.relative_terms() != 2,
            ),
            ("conv_kernel_size", self.conv_kernel_size > 0),
            ("is_decoder", self.is_decoder),
        ]
        .into_iter()
        .find_map(|(key, unsupported)| unsupported.then_some(key))
    }

    pub fn is_deberta(&self) -> bool {
        self.model_type == "deberta-v2"
    }

    pub fn epsilon(&self) -> f32 {
        self.layer_norm_eps
            .unwrap_or(if self.is_deberta() { 1e-7 } else { 1e-12 })
    }

    pub fn token_types(&self) -> usize {
        self.type_vocab_size
            .unwrap_or(if self.is_deberta() { 0 } else { 2 })
    }

    pub fn has_absolute_positions(&self) -> bool {
        self.position_biased_input.unwrap_or(true)
    }

    /// How many relative-position terms an attention score has.
    pub fn relative_terms(&self) -> usize {
        let names = self.pos_att_type.to_string().to_lowercase();
        ["c2p", "p2c"]
            .iter()
            .filter(|name| names.contains(*name))
            .count()
    }
}

/// Checks that a `config.json` describes a classifier or sentence encoder that the engine
/// can run, so that another model is refused before its weights are downloaded.
///
/// # Errors
///
/// Fails if the file is unreadable, or names an unsupported architecture or setting.
pub fn check_architecture(config_json: &Path) -> Result<(), Error> {
    Config::read(config_json).map(drop)
}

/// Reads the settings of a model in one of `families`.
pub(crate) fn read_model_config<T: DeserializeOwned>(path: &Path, families: &[&str]) -> Result<T> {
    #[derive(Deserialize)]
    struct Family {
        model_type: String,
    }
    // Other families name their sizes differently, so the family is checked first.
    let Family { model_type: name } = read_json(path)?;
    if !families.contains(&name.as_str()) {
        return Err(Error::UnsupportedArchitecture {
            path: path.into(),
            name,
        });
    }
    read_json(path)
}

pub(crate) fn check_heads(path: &Path, hidden: usize, heads: usize) -> Result<()> {
    if hidden.is_multiple_of(heads) {
        return Ok(());
    }
    Err(Error::config(
        path,
        "`hidden_size` is not a multiple of `num_attention_heads`",
    ))
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = std::fs::read(path).map_err(Error::read(path))?;
    serde_json::from_slice(&bytes).map_err(|error| Error::config(path, error))
}

/// Reads a file that a checkpoint may leave out.
pub(crate) fn read_optional_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    path.exists().then(|| read_json(path)).transpose()
}
