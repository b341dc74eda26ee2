//! Self-attention over sequences that are packed end to end.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rten_simd::{Isa, SimdOp};
use rten_vecmath::Softmax;

use super::relative::HeadOffsets;
use super::rotary::Rotary;
use super::strips::{self, Strips};
use crate::kernels::Aligned;
use crate::kernels::tiles::{self, Rows, WIDEST_PANEL};

/// Queries whose scores are held at a time, which bounds the memory for a long sequence.
const QUERY_BLOCK: usize = 128;

/// The same under a sliding window, where a taller block would score more unseen keys.
const WINDOW_QUERY_BLOCK: usize = 16;

/// Keys whose relative-position terms are computed, then transposed, at a time.
const KEY_BLOCK: usize = 32;

/// Where a token stands, when that is not simply its index.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub position: usize,
    /// Tokens of different options do not see each other.
    pub option: Option<usize>,
}

/// One sequence among the packed rows.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub tokens: usize,
    /// How many leading tokens' results are wanted.
    pub outputs: usize,
    /// For layers with rotary positions.
    pub places: Option<&'a [Place]>,
}

pub(crate) struct Attention {
    pub heads: usize,
    pub head_size: usize,
    pub scale: f32,
    pub rotary: Option<Arc<Rotary>>,
}

#[derive(Default)]
struct Scratch {
    key_panels: Aligned<f32>,
    scores: Aligned<f32>,
    key_terms: Aligned<f32>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

impl Attention {
    /// Scaled dot-product attention that knows nothing of positions.
    pub fn new(heads: usize, head_size: usize) -> Self {
        Self {
            heads,
            head_size,
            scale: (head_size as f32).sqrt().recip(),
            rotary: None,
        }
    }

    /// Attends within each span. `projected` has a strip for each head's queries, then
    /// keys, then values. `context` gets a strip a head and a row for each wanted token.
    pub fn apply(
        &self,
        spans: &[Span],
        offsets: Option<&[HeadOffsets]>,
        projected: &mut Strips,
        context: &mut Strips,
    ) {
        let outputs = spans.iter().map(|span| span.outputs).sum();
        let (context, context_len) = context.reshaped(self.heads, self.head_size, outputs);
        let (projected, strip_len) = projected.values_mut();
        let (queries, rest) = projected.split_at_mut(self.heads * strip_len);
        let (keys, values) = rest.split_at_mut(self.heads * strip_len);
        let stride = strips::stride(self.head_size);
        let heads = (
            queries.par_chunks_mut(strip_len),
            keys.par_chunks_mut(strip_len),
            values.par_chunks(strip_len),
            context.par_chunks_mut(context_len),
        );
        heads
            .into_par_iter()
            .enumerate()
            .for_each(|(head, (queries, keys, values, context))| {
                SCRATCH.with_borrow_mut(|scratch| {
                    let (mut start, mut output_start) = (0, 0);
                    for span in spans {
                        let rows = start..start + span.tokens * stride;
                        let head = Head {
                            attention: self,
                            span,
                            offsets: offsets.map(|offsets| &offsets[head]),
                            stride,
                        };
                        Attend {
                            head,
                            queries: &mut queries[rows.clone()],
                            keys: &mut keys[rows.clone()],
                            values: &values[rows.clone()],
                            context: &mut context[output_start..],
                            scratch,
                        }
                        .dispatch();
                        (start, output_start) = (rows.end, output_start + span.outputs * stride);
                    }
                });
            });
    }
}

/// One head of one sequence.
#[derive(Clone, Copy)]
struct Head<'a> {
    attention: &'a Attention,
    span: &'a Span<'a>,
    offsets: Option<&'a HeadOffsets>,
    stride: usize,
}

impl Head<'_> {
    /// Scales the queries, and applies rotary positions.
    #[inline(always)]
    fn prepare(self, queries: &mut [f32], keys: &mut [f32]) {
        let scale = self.attention.scale;
        queries[..self.span.outputs * self.stride]
            .iter_mut()
            .for_each(|x| *x *= scale);
        let Some(rotary) = &self.attention.rotary else {
            return;
        };
        for vectors in [queries, keys] {
            for (token, vector) in vectors.chunks_exact_mut(self.stride).enumerate() {
                rotary.apply(
                    self.span
                        .places
                        .map_or(token, |places| places[token].position),
                    vector,
                );
            }
        }
    }

    /// The sliding window, if it can be counted in indices.
    #[inline(always)]
    fn window(self) -> Option<usize> {
        self.attention
            .rotary
            .as_ref()?
            .window
            .filter(|_| self.span.places.is_none())
    }

    /// The keys that any of `queries` may see.
    #[inline(always)]
    fn visible(self, queries: Range<usize>) -> Range<usize> {
        let window = self.window().unwrap_or(self.span.tokens);
        queries.start.saturating_sub(window)
            ..queries.end.saturating_add(window).min(self.span.tokens)
    }

    /// Turns one query's scores for the keys from `first_key` on into weights.
    #[inline(always)]
    fn weigh<I: Isa>(self, isa: I, query: usize, first_key: usize, scores: &mut [f32]) {
        if let (Some(places), Some(rotary)) = (self.span.places, &self.attention.rotary) {
            let own = places[query];
            for (score, other) in scores.iter_mut().zip(&places[first_key..]) {
                let rivals = own.option.zip(other.option).is_some_and(|(a, b)| a != b);
                if rivals
                    || rotary
                        .window
                        .is_some_and(|window| own.position.abs_diff(other.position) > window)
                {
                    *score = f32::NEG_INFINITY;
                }
            }
        }
        let visible = self.visible(query..query + 1);
        let (before, rest) = scores.split_at_mut(visible.start - first_key);
        let (seen, after) = rest.split_at_mut(visible.len());
        Softmax::new_mut(seen).eval(isa);
        if self.window().is_some() {
            before.fill(0.0);
            after.fill(0.0);
        }
    }
}

struct Attend<'a> {
    head: Head<'a>,
    queries: &'a mut [f32],
    keys: &'a mut [f32],
    values: &'a [f32],
    context: &'a mut [f32],
    scratch: &'a mut Scratch,
}

impl SimdOp for Attend<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self {
            head,
            context,
            scratch,
            ..
        } = self;
        let (
            Span {
                tokens, outputs, ..
            },
            stride,
        ) = (*head.span, head.stride);
        let (depth, width) = (head.attention.head_size, tiles::panel_width(isa));
        head.prepare(self.queries, self.keys);
        let (queries, keys) = (
            Rows {
                values: self.queries,
                stride,
            },
            Rows {
                values: self.keys,
                stride,
            },
        );
        let key_panels = scratch
            .key_panels
            .resized(tokens.next_multiple_of(width) * depth);
        tiles::transpose_into_panels(isa, |key| keys.row(key, depth), tokens, depth, key_panels);

        let block_size = if head.window().is_some() {
            WINDOW_QUERY_BLOCK
        } else {
            QUERY_BLOCK
        };
        for first in (0..outputs).step_by(block_size) {
            let block = first..outputs.min(first + block_size);
            let visible = head.visible(block.clone());
            let seen = visible.start / width * width..visible.end;
            let line = padded_line(seen.len());
            let scores = scratch.scores.resized(block.len() * line);
            if let Some(offsets) = head.offsets {
                offsets
                    .keys
                    .band(isa, queries, block.clone(), seen.clone(), scores, line);
                add_key_terms(
                    isa,
                    offsets,
                    keys,
                    block.clone(),
                    &mut scratch.key_terms,
                    scores,
                    line,
                );
            }
            let scores = &mut scores[WIDEST_PANEL..];
            for key in seen.clone().step_by(width) {
                let panel = Rows {
                    values: &key_panels[key * depth..][..width * depth],
                    stride: width,
                };
                tiles::multiply(
                    isa,
                    queries,
                    block.clone(),
                    panel,
                    0,
                    #[inline(always)]
                    |query, sums| {
                        let scores = &mut scores[(query - first) * line + key - seen.start..];
                        match head.offsets {
                            Some(_) => tiles::accumulate(isa, sums, scores),
                            None => tiles::store(isa, sums, scores),
                        }
                    },
                );
            }
            for (query, scores) in block.clone().zip(scores.chunks_mut(line)) {
                head.weigh(isa, query, seen.start, &mut scores[..seen.len()]);
            }
            let weights = Rows {
                values: scores,
                stride: line,
            };
            let values = Rows {
                values: &self.values[seen.start * stride..seen.end * stride],
                stride,
            };
            for column in (0..depth).step_by(width) {
                tiles::multiply(
                    isa,
                    weights,
                    0..block.len(),
                    values,
                    column,
                    #[inline(always)]
                    |row, sums| {
                        tiles::store(isa, sums, &mut context[(first + row) * stride + column..])
                    },
                );
            }
        }
    }
}

/// The length of a line of scores, with room on either side for a panel to overhang.
fn padded_line(columns: usize) -> usize {
    columns.next_multiple_of(WIDEST_PANEL) + 2 * WIDEST_PANEL
}

/// Adds each key's product with the query vector for its offset.
#[inline(always)]
fn add_key_terms<I: Isa>(
    isa: I,
    offsets: &HeadOffsets,
    keys: Rows,
    block: Range<usize>,
    terms: &mut Aligned<f32>,
    scores: &mut [f32],
    line: usize,
) {
    const TERMS_LINE: usize = QUERY_BLOCK + 2 * WIDEST_PANEL + 16;
    let tokens = keys.values.len() / keys.stride;
    let terms = terms.resized(KEY_BLOCK * TERMS_LINE);
    for first in (0..tokens).step_by(KEY_BLOCK) {
        let key_block = first..tokens.min(first + KEY_BLOCK);
        offsets.queries.band(
            isa,
            keys,
            key_block.clone(),
            block.clone(),
            terms,
            TERMS_LINE,
        );
        let terms = &terms.as_chunks::<TERMS_LINE>().0[..KEY_BLOCK];
        for (query, scores) in (0..QUERY_BLOCK).zip(scores.chunks_exact_mut(line)) {
            // Past the last key this adds stale values to the padding, which nothing reads.
            let column: [f32; KEY_BLOCK] =
                std::array::from_fn(|key| terms[key][WIDEST_PANEL + query]);
            let scores = &mut scores[WIDEST_PANEL + first..][..KEY_BLOCK];
            scores
                .iter_mut()
                .zip(column)
                .for_each(|(score, term)| *score += term);
        }
    }
}
