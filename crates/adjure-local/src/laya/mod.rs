//! Laya-format checkpoints, which are trained to answer typed questions directly.
//!
//! A request that fits the checkpoint gets the `laya` package's tokens and temperatures. Where
//! the package would cut the text or the options, they are read in windows or shortlisted.

mod answer;
mod head;
mod prompt;

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use adjure_engine::{MarkerModel, Precision, Sequence};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Result;
use crate::checkpoint::{Shelf, Weights};
use crate::hub::{Role, unreadable, unusable};
use crate::queue::Runner;
pub(crate) use answer::answer;
use prompt::Prompt;
pub(crate) use prompt::show;

/// The file that marks a checkpoint as one of these.
pub(crate) const SETTINGS: &str = "rl_agent_config.json";
pub(crate) const TOKENIZER: &str = "tokenizer/tokenizer.json";
const TOKEN_NAMES: &str = "tokenizer/tokenizer_config.json";
pub(crate) const OTHER_FILES: [&str; 2] = ["encoder/config.json", TOKEN_NAMES];

pub(crate) static LAYAS: Shelf<Laya> = LazyLock::new(Default::default);

#[derive(Deserialize)]
#[serde(default)]
struct Settings {
    /// The most tokens of instructions and options that the checkpoint was trained on.
    head_max_len: usize,
    /// One for each kind of question.
    temperature: [f64; 3],
    /// By keys such as `choice:3-5`, in place of the above.
    temperature_by_options: HashMap<String, f64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            head_max_len: 192,
            temperature: [1.0; 3],
            temperature_by_options: HashMap::new(),
        }
    }
}

impl Settings {
    fn temperature(&self, prompt: &Prompt, options: usize) -> f64 {
        let size = match options {
            ..=2 => "2",
            3..=5 => "3-5",
            6..=10 => "6-10",
            _ => "11+",
        };
        let fitted = self
            .temperature_by_options
            .get(&format!("{}:{size}", prompt.kind_name()));
        // The package's bounds. Some published values would turn a toss-up into a certainty.
        fitted
            .unwrap_or(&self.temperature[prompt.kind])
            .clamp(0.5, 5.0)
    }
}

pub(crate) struct Laya {
    model: MarkerModel,
    settings: Settings,
    /// The tokenizer's settings, which name its control tokens.
    token_names: Value,
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = std::fs::read(path).map_err(|error| unreadable(path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| unreadable(path, error))
}

impl Weights for Laya {
    const ROLE: Role = Role::Laya;

    fn load(folder: &Path, precision: Precision) -> Result<Self> {
        Ok(Self {
            settings: read(&folder.join(SETTINGS))?,
            token_names: read(&folder.join(TOKEN_NAMES))?,
            model: MarkerModel::load(folder, precision).map_err(unusable)?,
        })
    }
}

impl Runner for Laya {
    fn cost_per_token(&self) -> usize {
        12
    }

    fn run(&self, batch: &[Sequence]) -> Result<Vec<Vec<f32>>> {
        self.model.logits(batch).map_err(unusable)
    }
}
