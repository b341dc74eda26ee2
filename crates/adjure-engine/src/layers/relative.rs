//! DeBERTa's relative positions.
//!
//! The score of query `i` and key `j` has two more terms: the query times a key for the
//! offset `i - j`, and the key times a query for that offset. Those offset vectors do not
//! depend on the text, so they are projected once, and only as far as texts have reached.

use std::sync::{Arc, PoisonError, RwLock};

use rayon::prelude::*;

use super::linear::{Input, Linear};
use super::stack::Layer;
use super::strips::Strips;
use crate::kernels::tiles::{OffsetTable, WIDEST_PANEL};

/// Maps an offset to its row of the embedding table.
#[derive(Clone, Copy)]
pub(crate) struct Buckets {
    /// Half the number of rows.
    pub span: usize,
    /// The distance that a logarithmic scale ends at, if far offsets share rows.
    pub log_scale_to: Option<usize>,
}

impl Buckets {
    fn row(self, offset: isize) -> usize {
        let (span, exact) = (self.span as isize, (self.span / 2) as f32);
        let distance = offset.unsigned_abs() as f32;
        let bucket = match self.log_scale_to {
            Some(end) if distance > exact => {
                let share = (distance / exact).ln() / ((end - 1) as f32 / exact).ln();
                (((share * (exact - 1.0)).ceil() + exact) as isize).saturating_mul(offset.signum())
            }
            _ => offset,
        };
        (bucket.clamp(-span, span - 1) + span) as usize
    }
}

/// One head's vectors for each offset.
pub(crate) struct HeadOffsets {
    /// Indexed by the key's position less the query's.
    pub keys: OffsetTable,
    /// Indexed by the query's position less the key's.
    pub queries: OffsetTable,
}

/// The tables for sequences of up to `reach` tokens, by layer and head.
#[derive(Default)]
pub(crate) struct Offsets {
    reach: usize,
    pub layers: Vec<Vec<HeadOffsets>>,
}

pub(crate) struct RelativePositions {
    buckets: Buckets,
    embeddings: Vec<f32>,
    /// For each layer, a query and a key projection. Empty if the content's are shared.
    projections: Vec<Linear>,
    projected: RwLock<Arc<Offsets>>,
}

impl RelativePositions {
    pub fn new(buckets: Buckets, embeddings: Vec<f32>, projections: Vec<Linear>) -> Self {
        Self {
            buckets,
            embeddings,
            projections,
            projected: RwLock::default(),
        }
    }

    /// Tables that serve sequences of up to `tokens`.
    pub fn offsets(&self, tokens: usize, layers: &[Layer]) -> Arc<Offsets> {
        let known = self
            .projected
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        if known.reach >= tokens {
            return known;
        }
        // No lock is held meanwhile: a pool thread that waited for it could be the one
        // that the holder needs.
        let reach = tokens.next_power_of_two().max(WIDEST_PANEL);
        let layers = layers
            .par_iter()
            .enumerate()
            .map(|(index, layer)| self.project(reach, index, layer));
        let offsets = Arc::new(Offsets {
            reach,
            layers: layers.collect(),
        });
        let mut known = self
            .projected
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        if known.reach < reach {
            *known = offsets;
        }
        known.clone()
    }

    fn project(&self, reach: usize, index: usize, layer: &Layer) -> Vec<HeadOffsets> {
        let (heads, head_size) = (layer.attention.heads, layer.attention.head_size);
        let rows: Vec<_> = (-(reach as isize)..=reach as isize)
            .map(|offset| self.buckets.row(offset))
            .collect();
        let first = rows.iter().copied().min().unwrap_or(0);
        let last = rows.iter().copied().max().unwrap_or(0);
        let width = heads * head_size;
        let embeddings = self.embeddings[first * width..(last + 1) * width].par_chunks(width);
        let mut projected = Strips::default();
        self.projections
            .get(index)
            .unwrap_or(&layer.query_key_value)
            .apply(
                embeddings,
                |embedding, row| row.copy_from_slice(embedding),
                &mut Input::default(),
                &mut projected,
            );
        // The content's queries are scaled as they are used, and these once.
        let (values, strip_len) = projected.values_mut();
        values[..heads * strip_len]
            .iter_mut()
            .for_each(|x| *x *= layer.attention.scale);
        let vector = |strip, offset| {
            let row = rows[reach.saturating_add_signed(offset)] - first;
            projected.strip(strip).row(row, head_size)
        };
        (0..heads)
            .map(|head| HeadOffsets {
                keys: OffsetTable::new(reach, head_size, &|offset| vector(heads + head, -offset)),
                queries: OffsetTable::new(reach, head_size, &|offset| vector(head, offset)),
            })
            .collect()
    }
}
