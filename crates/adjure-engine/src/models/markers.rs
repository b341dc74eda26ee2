//! Laya-format checkpoints: ModernBERT, and a head that scores marked tokens.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Deserialize;

use super::modernbert;
use crate::batch::Scheduler;
use crate::config::{check_heads, read_json};
use crate::error::{Error, Result};
use crate::layers::{
    Activation, Attention, Embeddings, Layer, Linear, Norm, Place, Projection, Span, Stack,
    Workspace,
};
use crate::weights::Weights;
use crate::{Precision, Sequence};

/// The rows of the head's table of kinds.
const KINDS: usize = 3;

/// PyTorch's default, which the head keeps.
const EPSILON: f32 = 1e-5;

impl Sequence {
    /// Where each span starts, and then where the last one ends.
    fn bounds(&self) -> Vec<usize> {
        [&self.markers[..], &[self.second_segment.saturating_sub(1)]].concat()
    }

    fn check_markers(&self) -> Result<()> {
        let fits = self.second_segment <= self.ids.len() && self.kind < KINDS;
        match fits && !self.markers.is_empty() && self.bounds().is_sorted_by(|a, b| a < b) {
            true => Ok(()),
            false => Err(Error::BadMarkers),
        }
    }

    /// Places in which all spans start at one position, so that their order is invisible.
    fn parallel_places(&self) -> Vec<Place> {
        let shared = |position| Place {
            position,
            option: None,
        };
        let start = self.markers[0];
        let mut places: Vec<_> = (0..start).map(shared).collect();
        let mut longest = 0;
        for (option, span) in self.bounds().windows(2).enumerate() {
            let length = span[1] - span[0];
            places.extend((start..start + length).map(|position| Place {
                position,
                option: Some(option),
            }));
            longest = longest.max(length);
        }
        let rest = self.ids.len() - places.len();
        places.extend((start + longest..).take(rest).map(shared));
        places
    }
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Layout {
    #[default]
    Sequential,
    Parallel,
}

#[derive(Deserialize)]
struct Settings {
    head_layers: usize,
    max_len: Option<usize>,
    #[serde(default)]
    option_layout: Layout,
}

/// A Laya-format checkpoint, which gives a logit for each marked token.
pub struct MarkerModel {
    embeddings: Embeddings,
    encoder: Stack,
    kinds: Vec<f32>,
    head: Stack,
    hidden: Linear,
    output: Linear,
    layout: Layout,
    scheduler: Scheduler,
    path: PathBuf,
}

impl MarkerModel {
    /// Loads `rl_agent_config.json`, `encoder/config.json` and `model.safetensors` from `folder`.
    ///
    /// # Errors
    ///
    /// Fails if a file is missing or damaged, or the encoder is not ModernBERT.
    pub fn load(folder: &Path, precision: Precision) -> Result<Self, Error> {
        let settings: Settings = read_json(&folder.join("rl_agent_config.json"))?;
        let config_path = folder.join("encoder/config.json");
        let config = modernbert::Config::read(&config_path)?;
        let weights = Weights::open(folder)?;
        let (embeddings, encoder) =
            config.load(&weights, settings.max_len.unwrap_or(512), precision)?;
        let width = encoder.width;
        let heads = (width / 64).max(1);
        check_heads(&config_path, width, heads)?;
        let layers = (0..settings.head_layers)
            .into_par_iter()
            .map(|index| head_layer(&weights, index, width, heads, precision));
        let scorer =
            |name, outputs| Projection::find(&weights, name, outputs, width)?.load(Precision::F32);
        Ok(Self {
            embeddings,
            encoder,
            kinds: weights.values("type_emb.weight", &[KINDS, width])?,
            head: Stack {
                layers: layers.collect::<Result<_>>()?,
                final_norm: Norm::load(&weights, "scorer.0", width, EPSILON)?,
                width,
            },
            hidden: scorer("scorer.1.", width)?,
            output: scorer("scorer.3.", 1)?,
            layout: settings.option_layout,
            scheduler: Scheduler::default(),
            path: weights.path().into(),
        })
    }

    /// For each sequence, a logit for each of its markers.
    ///
    /// # Errors
    ///
    /// Fails if a sequence is too long, has an unknown token or is wrongly sequence, or if the
    /// weights prove to be damaged.
    pub fn logits(&self, sequences: &[Sequence]) -> Result<Vec<Vec<f32>>, Error> {
        for sequence in sequences {
            self.embeddings.check(&sequence.ids)?;
            sequence.check_markers()?;
        }
        let logits = self
            .scheduler
            .run(sequences, |group, workspace| self.score(group, workspace))?;
        super::check_finite(logits, &self.path)
    }

    fn score(&self, group: &[Sequence], workspace: &mut Workspace) -> Result<Vec<Vec<f32>>> {
        let places: Vec<_> = group
            .iter()
            .map(|sequence| (self.layout == Layout::Parallel).then(|| sequence.parallel_places()))
            .collect();
        let lengths = group.iter().map(|sequence| sequence.ids.len());
        let mut spans: Vec<_> = lengths
            .zip(&places)
            .map(|(tokens, places)| Span {
                tokens,
                outputs: tokens,
                places: places.as_deref(),
            })
            .collect();
        self.embeddings.write(group, &mut workspace.stream)?;
        self.encoder.apply(&spans, None, workspace);

        let width = self.encoder.width;
        let mut stream = workspace.stream.chunks_mut(width);
        let (mut marked_rows, mut first_row) = (Vec::new(), 0);
        for (sequence, span) in group.iter().zip(&mut spans) {
            let kind = &self.kinds[sequence.kind * width..][..width];
            for row in stream.by_ref().take(span.tokens) {
                row.iter_mut().zip(kind).for_each(|(x, added)| *x += added);
            }
            span.outputs = sequence.markers.last().map_or(0, |last| last + 1);
            marked_rows.extend(sequence.markers.iter().map(|marker| first_row + marker));
            first_row += span.outputs;
        }
        self.head.apply(&spans, None, workspace);
        let mut logits = workspace
            .score(
                &marked_rows,
                &self.hidden,
                Activation::Gelu,
                &self.output,
                1,
            )
            .into_iter();
        Ok(group
            .iter()
            .map(|sequence| logits.by_ref().take(sequence.markers.len()).collect())
            .collect())
    }

    /// The length of the longest sequence that the model was trained to read.
    pub fn max_tokens(&self) -> usize {
        self.embeddings.max_tokens
    }

    /// One more than the largest token id.
    pub fn vocab_size(&self) -> usize {
        self.embeddings.words.rows
    }
}

/// PyTorch's `TransformerEncoderLayer`, with its norms first.
fn head_layer(
    weights: &Weights,
    index: usize,
    width: usize,
    heads: usize,
    precision: Precision,
) -> Result<Layer> {
    let name = |part| format!("head.layers.{index}.{part}");
    let find = |part, outputs, inputs| Projection::find(weights, &name(part), outputs, inputs);
    Ok(Layer {
        attention_norm: Norm::load(weights, &name("norm1"), width, EPSILON)?,
        query_key_value: Linear::load(
            &[find("self_attn.in_proj_", 3 * width, width)?],
            width / heads,
            precision,
        )?,
        attention: Attention::new(heads, width / heads),
        attention_output: find("self_attn.out_proj.", width, width)?.load(precision)?,
        feed_forward_norm: Norm::load(weights, &name("norm2"), width, EPSILON)?,
        expand: find("linear1.", 4 * width, width)?.load(precision)?,
        activation: Activation::Relu,
        gates: None,
        contract: find("linear2.", width, 4 * width)?.load(precision)?,
    })
}
