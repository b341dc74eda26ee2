//! The BERT and DeBERTa-v2 encoders, which differ in their names and their positions.

use std::path::PathBuf;

use rayon::prelude::*;

use crate::batch::Scheduler;
use crate::config::Config;
use crate::error::Result;
use crate::layers::{
    Attention, Buckets, Embeddings, Layer, Linear, Norm, Projection, RelativePositions, Span,
    Stack, Workspace,
};
use crate::weights::Weights;
use crate::{Precision, Sequence};

/// Which tokens' results a head reads.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    FirstToken,
    AllTokens,
}

pub(super) struct Encoder {
    pub embeddings: Embeddings,
    pub stack: Stack,
    relative: Option<RelativePositions>,
    scheduler: Scheduler,
    path: PathBuf,
}

impl Encoder {
    pub fn load(config: &Config, weights: &Weights, precision: Precision) -> Result<Self> {
        let family = if config.is_deberta() {
            "deberta."
        } else {
            "bert."
        };
        // A checkpoint with a head keeps its encoder under the family's name.
        let has_head = weights.contains(&format!("{family}embeddings.word_embeddings.weight"));
        let loader = Loader {
            config,
            weights,
            precision,
            root: if has_head { family } else { "" },
            width: config.hidden_size.get(),
        };
        let count = config.num_hidden_layers.get();
        let final_norm = loader.norm(&format!("encoder.layer.{}.output", count - 1))?;
        let layers = (0..count).into_par_iter().map(|index| loader.layer(index));
        Ok(Self {
            embeddings: loader.embeddings()?,
            stack: Stack {
                layers: layers.collect::<Result<_>>()?,
                final_norm,
                width: loader.width,
            },
            relative: config
                .relative_attention
                .then(|| loader.relative_positions())
                .transpose()?,
            scheduler: Scheduler::default(),
            path: weights.path().into(),
        })
    }

    /// Encodes the sequences in groups. `head` turns each group's stream into its answers.
    pub fn run(
        &self,
        sequences: &[Sequence],
        wanted: Wanted,
        head: impl Fn(&[Span], &mut Workspace) -> Vec<Vec<f32>> + Sync,
    ) -> Result<Vec<Vec<f32>>> {
        sequences
            .iter()
            .try_for_each(|sequence| self.embeddings.check(&sequence.ids))?;
        let tokens = |sequence: &Sequence| sequence.ids.len();
        let longest = sequences.iter().map(tokens).max().unwrap_or(0);
        let offsets = self
            .relative
            .as_ref()
            .map(|relative| relative.offsets(longest, &self.stack.layers));
        let answers = self.scheduler.run(sequences, |group, workspace| {
            let span = |tokens| match wanted {
                Wanted::FirstToken => Span {
                    tokens,
                    outputs: 1,
                    places: None,
                },
                Wanted::AllTokens => Span {
                    tokens,
                    outputs: tokens,
                    places: None,
                },
            };
            let spans: Vec<_> = group.iter().map(tokens).map(span).collect();
            self.embeddings.write(group, &mut workspace.stream)?;
            self.stack.apply(&spans, offsets.as_deref(), workspace);
            Ok(head(&spans, workspace))
        })?;
        super::check_finite(answers, &self.path)
    }
}

struct Loader<'a> {
    config: &'a Config,
    weights: &'a Weights,
    precision: Precision,
    root: &'a str,
    width: usize,
}

impl Loader<'_> {
    fn norm(&self, owner: &str) -> Result<Norm> {
        let name = format!("{}{owner}.LayerNorm", self.root);
        Norm::load(self.weights, &name, self.width, self.config.epsilon())
            .map(Norm::replacing_stream)
    }

    fn projection(
        &self,
        layer: usize,
        name: &str,
        outputs: usize,
        inputs: usize,
    ) -> Result<Projection> {
        Projection::find(
            self.weights,
            &format!("{}encoder.layer.{layer}.{name}.", self.root),
            outputs,
            inputs,
        )
    }

    fn head_size(&self) -> usize {
        self.width / self.config.num_attention_heads
    }

    /// Attention's projections of one input, with a strip for each head.
    fn by_head(&self, layer: usize, names: &[&str]) -> Result<Linear> {
        let parts = names.iter().map(|name| {
            self.projection(
                layer,
                &format!("attention.self.{name}"),
                self.width,
                self.width,
            )
        });
        Linear::load(
            &parts.collect::<Result<Vec<_>>>()?,
            self.head_size(),
            self.precision,
        )
    }

    fn layer(&self, index: usize) -> Result<Layer> {
        let (width, units) = (self.width, self.config.intermediate_size.get());
        let dense = |name, outputs, inputs| {
            self.projection(index, name, outputs, inputs)?
                .load(self.precision)
        };
        Ok(Layer {
            attention_norm: match index {
                0 => self.norm("embeddings")?,
                _ => self.norm(&format!("encoder.layer.{}.output", index - 1))?,
            },
            query_key_value: match self.config.is_deberta() {
                true => self.by_head(index, &["query_proj", "key_proj", "value_proj"])?,
                false => self.by_head(index, &["query", "key", "value"])?,
            },
            attention: Attention {
                heads: self.config.num_attention_heads.get(),
                head_size: self.head_size(),
                scale: ((self.head_size() * (1 + self.config.relative_terms())) as f32)
                    .sqrt()
                    .recip(),
                rotary: None,
            },
            attention_output: dense("attention.output.dense", width, width)?,
            feed_forward_norm: self.norm(&format!("encoder.layer.{index}.attention.output"))?,
            expand: dense("intermediate.dense", units, width)?,
            activation: self.config.hidden_act,
            gates: None,
            contract: dense("output.dense", width, units)?,
        })
    }

    fn embeddings(&self) -> Result<Embeddings> {
        let name = |table| format!("{}embeddings.{table}_embeddings.weight", self.root);
        let table = |table, rows| match rows {
            0 => Ok(Vec::new()),
            _ => self.weights.values(&name(table), &[rows, self.width]),
        };
        let max_tokens = self.config.max_position_embeddings.get();
        Ok(Embeddings {
            words: self
                .weights
                .tensor(&name("word"), &[self.config.vocab_size, self.width])?,
            positions: table(
                "position",
                if self.config.has_absolute_positions() {
                    max_tokens
                } else {
                    0
                },
            )?,
            types: table("token_type", self.config.token_types())?,
            max_tokens,
        })
    }

    fn relative_positions(&self) -> Result<RelativePositions> {
        let config = self.config;
        let positive = |value: i32| usize::try_from(value).ok().filter(|value| *value > 0);
        let farthest =
            positive(config.max_relative_positions).unwrap_or(config.max_position_embeddings.get());
        let buckets = match positive(config.position_buckets) {
            Some(span) => Buckets {
                span,
                log_scale_to: Some(farthest),
            },
            None => Buckets {
                span: farthest,
                log_scale_to: None,
            },
        };
        let name = format!("{}encoder.rel_embeddings.weight", self.root);
        let mut embeddings = self
            .weights
            .values(&name, &[buckets.span.saturating_mul(2), self.width])?;
        if config.norm_rel_ebd.to_lowercase().contains("layer_norm") {
            let norm = self.norm("encoder")?;
            embeddings
                .chunks_mut(self.width)
                .for_each(|row| norm.apply(row));
        }
        let unshared = if config.share_att_key {
            0
        } else {
            config.num_hidden_layers.get()
        };
        let projections =
            (0..unshared).map(|layer| self.by_head(layer, &["pos_query_proj", "pos_key_proj"]));
        Ok(RelativePositions::new(
            buckets,
            embeddings,
            projections.collect::<Result<_>>()?,
        ))
    }
}
