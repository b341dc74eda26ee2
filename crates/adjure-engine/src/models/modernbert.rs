//! The ModernBERT encoder.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use crate::Precision;
use crate::config::{check_heads, read_model_config};
use crate::error::{Error, Result};
use crate::layers::{
    Activation, Attention, Embeddings, Layer, Linear, Norm, Projection, Rotary, Stack,
};
use crate::weights::Weights;

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum LayerType {
    FullAttention,
    SlidingAttention,
}

/// The settings, as versions 4 and 5 of `transformers` write them.
#[derive(Deserialize)]
pub(super) struct Config {
    hidden_size: NonZeroUsize,
    intermediate_size: NonZeroUsize,
    num_attention_heads: NonZeroUsize,
    num_hidden_layers: NonZeroUsize,
    max_position_embeddings: usize,
    vocab_size: usize,
    local_attention: usize,
    norm_eps: f32,
    #[serde(default)]
    hidden_activation: Activation,
    #[serde(default)]
    layer_types: Vec<LayerType>,
    global_attn_every_n_layers: Option<usize>,
    #[serde(default)]
    rope_parameters: Value,
    global_rope_theta: Option<f32>,
    local_rope_theta: Option<f32>,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let config: Self = read_model_config(path, &["modernbert"])?;
        check_heads(
            path,
            config.hidden_size.get(),
            config.num_attention_heads.get(),
        )?;
        let types = [LayerType::FullAttention, LayerType::SlidingAttention];
        let mut names = types
            .into_iter()
            .filter_map(|kind| config.rope(kind)["rope_type"].as_str());
        match names.find(|name| *name != "default") {
            Some(name) => Err(Error::config(
                path,
                format!("its `rope_type` `{name}` is not supported"),
            )),
            None => Ok(config),
        }
    }

    fn rope(&self, kind: LayerType) -> &Value {
        let key = match kind {
            LayerType::FullAttention => "full_attention",
            LayerType::SlidingAttention => "sliding_attention",
        };
        self.rope_parameters
            .get(key)
            .unwrap_or(&self.rope_parameters)
    }

    fn head_size(&self) -> usize {
        self.hidden_size.get() / self.num_attention_heads
    }

    fn rotary(&self, kind: LayerType, max_tokens: usize) -> Arc<Rotary> {
        let (theta, window) = match kind {
            LayerType::FullAttention => (self.global_rope_theta.unwrap_or(160_000.0), None),
            LayerType::SlidingAttention => (
                self.local_rope_theta.unwrap_or(10_000.0),
                Some(self.local_attention / 2),
            ),
        };
        let theta = self.rope(kind)["rope_theta"]
            .as_f64()
            .map_or(theta, |theta| theta as f32);
        Arc::new(Rotary::new(theta, self.head_size(), max_tokens, window))
    }

    fn is_sliding(&self, layer: usize) -> bool {
        match self.layer_types.get(layer) {
            Some(kind) => *kind == LayerType::SlidingAttention,
            None => !layer.is_multiple_of(self.global_attn_every_n_layers.unwrap_or(3)),
        }
    }

    /// Loads the encoder whose tensors' names start with `encoder.`.
    pub fn load(
        &self,
        weights: &Weights,
        max_tokens: usize,
        precision: Precision,
    ) -> Result<(Embeddings, Stack)> {
        let (width, units) = (self.hidden_size.get(), self.intermediate_size.get());
        let max_tokens = max_tokens.min(self.max_position_embeddings);
        let words = weights.tensor(
            "encoder.embeddings.tok_embeddings.weight",
            &[self.vocab_size, width],
        )?;
        let full = self.rotary(LayerType::FullAttention, max_tokens);
        let sliding = self.rotary(LayerType::SlidingAttention, max_tokens);
        let norm =
            |name: &str| Norm::load(weights, &format!("encoder.{name}"), width, self.norm_eps);
        let layer = |index| {
            let find = |name, outputs, inputs| {
                Projection::find(
                    weights,
                    &format!("encoder.layers.{index}.{name}."),
                    outputs,
                    inputs,
                )
            };
            let (expand, gates) =
                find("mlp.Wi", units.saturating_mul(2), width)?.load_gated(precision)?;
            Ok(Layer {
                attention_norm: match index {
                    0 => norm("embeddings.norm")?.replacing_stream(),
                    _ => norm(&format!("layers.{index}.attn_norm"))?,
                },
                query_key_value: Linear::load(
                    &[find("attn.Wqkv", 3 * width, width)?],
                    self.head_size(),
                    precision,
                )?,
                attention: Attention {
                    rotary: Some(
                        if self.is_sliding(index) {
                            &sliding
                        } else {
                            &full
                        }
                        .clone(),
                    ),
                    ..Attention::new(self.num_attention_heads.get(), self.head_size())
                },
                attention_output: find("attn.Wo", width, width)?.load(precision)?,
                feed_forward_norm: norm(&format!("layers.{index}.mlp_norm"))?,
                expand,
                activation: self.hidden_activation,
                gates: Some(gates),
                contract: find("mlp.Wo", width, units)?.load(precision)?,
            })
        };
        let layers = (0..self.num_hidden_layers.get())
            .into_par_iter()
            .map(layer)
            .collect::<Result<_>>()?;
        let embeddings = Embeddings {
            words,
            positions: Vec::new(),
            types: Vec::new(),
            max_tokens,
        };
        Ok((
            embeddings,
            Stack {
                layers,
                final_norm: norm("final_norm")?,
                width,
            },
        ))
    }
}
