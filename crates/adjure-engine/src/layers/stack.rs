//! Transformer layers in a row.

use rayon::prelude::*;

use super::linear::Input;
use super::relative::{HeadOffsets, Offsets};
use super::strips::Strips;
use super::{Activation, Attention, Linear, Norm, Span};
use crate::kernels::Aligned;

/// The memory that one group of sequences is computed in.
#[derive(Default)]
pub(crate) struct Workspace {
    /// The residual stream: a row for each token.
    pub stream: Aligned<f32>,
    input: Input,
    /// Queries, keys and values, and later the feed-forward block's hidden units.
    wide: Strips,
    context: Strips,
    /// A block's result. The next block adds it to the stream as it reads its input.
    update: Strips,
}

impl Workspace {
    /// Runs `rows` of the stream through a head with one hidden layer.
    pub fn score(
        &mut self,
        rows: &[usize],
        hidden: &Linear,
        activation: Activation,
        output: &Linear,
        outputs: usize,
    ) -> Vec<f32> {
        let Self {
            stream,
            input,
            wide,
            update,
            ..
        } = self;
        hidden.apply(
            rows.par_iter(),
            |index, row| row.copy_from_slice(&stream[index * row.len()..][..row.len()]),
            input,
            wide,
        );
        let activate = |index, row: &mut [f32]| {
            wide.copy_row(index, row);
            activation.apply(row);
        };
        output.apply((0..rows.len()).into_par_iter(), activate, input, update);
        let mut scores = vec![0.0; rows.len() * outputs];
        scores
            .chunks_mut(outputs)
            .enumerate()
            .for_each(|(index, row)| update.copy_row(index, row));
        scores
    }
}

/// An attention block and a feed-forward block, each with the norm that comes before it.
pub(crate) struct Layer {
    pub attention_norm: Norm,
    /// With a strip for each head.
    pub query_key_value: Linear,
    pub attention: Attention,
    pub attention_output: Linear,
    pub feed_forward_norm: Norm,
    pub expand: Linear,
    pub activation: Activation,
    /// The strip of `expand` at which the gates start, if its units are gated.
    pub gates: Option<usize>,
    pub contract: Linear,
}

impl Layer {
    /// Leaves only the spans' wanted rows in the stream, and the last update yet to be added.
    fn apply(
        &self,
        spans: &[Span],
        offsets: Option<&[HeadOffsets]>,
        is_first: bool,
        workspace: &mut Workspace,
    ) {
        let Workspace {
            stream,
            input,
            wide,
            context,
            update,
        } = workspace;
        let width = self.attention.heads * self.attention.head_size;
        let enter = |(index, stream), row: &mut [f32]| {
            let stream: &mut [f32] = stream;
            if !is_first {
                update.add_row(index, stream);
            }
            self.attention_norm.branch(stream, row);
        };
        self.query_key_value
            .apply(stream.par_chunks_mut(width).enumerate(), enter, input, wide);
        self.attention.apply(spans, offsets, wide, context);
        let rows = keep_wanted_rows(stream, spans, width);
        let rows = || (0..rows).into_par_iter();
        self.attention_output.apply(
            rows(),
            |index, row| context.copy_row(index, row),
            input,
            update,
        );

        let enter = |(index, stream), row: &mut [f32]| {
            let stream: &mut [f32] = stream;
            update.add_row(index, stream);
            self.feed_forward_norm.branch(stream, row);
        };
        self.expand
            .apply(stream.par_chunks_mut(width).enumerate(), enter, input, wide);
        let activate = |index, row: &mut [f32]| {
            wide.copy_row(index, row);
            self.activation.apply(row);
            if let Some(first) = self.gates {
                wide.merge_row(index, first, row, |unit, gate| *unit *= gate);
            }
        };
        self.contract.apply(rows(), activate, input, update);
    }
}

/// Moves each span's wanted rows up to follow the last span's, and returns their number.
fn keep_wanted_rows(stream: &mut Aligned<f32>, spans: &[Span], width: usize) -> usize {
    let (mut from, mut to) = (0, 0);
    for span in spans {
        if from != to {
            stream.copy_within(from * width..(from + span.outputs) * width, to * width);
        }
        (from, to) = (from + span.tokens, to + span.outputs);
    }
    stream.resized(to * width);
    to
}

pub(crate) struct Stack {
    pub layers: Vec<Layer>,
    pub final_norm: Norm,
    pub width: usize,
}

impl Stack {
    /// Replaces the stream with the results for each span's wanted tokens.
    pub fn apply(&self, spans: &[Span], offsets: Option<&Offsets>, workspace: &mut Workspace) {
        // Every token matters until the last layer.
        let whole: Vec<_> = spans
            .iter()
            .map(|span| Span {
                outputs: span.tokens,
                ..*span
            })
            .collect();
        for (index, layer) in self.layers.iter().enumerate() {
            let spans = if index + 1 == self.layers.len() {
                spans
            } else {
                &whole
            };
            let offsets = offsets.map(|offsets| offsets.layers[index].as_slice());
            layer.apply(spans, offsets, index == 0, workspace);
        }
        let Workspace { stream, update, .. } = workspace;
        if self.layers.is_empty() {
            keep_wanted_rows(stream, spans, self.width);
        }
        stream
            .par_chunks_mut(self.width)
            .enumerate()
            .for_each(|(index, row)| {
                if !self.layers.is_empty() {
                    update.add_row(index, row);
                }
                self.final_norm.apply(row);
            });
    }
}
