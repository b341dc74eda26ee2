//! Sequences, and how a batch of them is shared among the cores.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::error::Result;
use crate::layers::Workspace;

/// The token ids of one text or pair of texts, with their control tokens and no padding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sequence {
    /// The token ids.
    pub ids: Vec<u32>,
    /// The index from which tokens have type 1. Models without token types ignore it.
    pub second_segment: usize,
    /// For a [`MarkerModel`](crate::MarkerModel), the first token of each span to score, in
    /// order. A span runs up to the next marker, or to the first segment's closing separator.
    pub markers: Vec<usize>,
    /// For a [`MarkerModel`](crate::MarkerModel), the row of its table of kinds: 0, 1 or 2.
    pub kind: usize,
}

impl Sequence {
    /// One text.
    pub fn single(ids: Vec<u32>) -> Self {
        let end = ids.len();
        Self::pair(ids, end)
    }

    /// Two texts, the second of which starts at index `second_segment`.
    pub fn pair(ids: Vec<u32>, second_segment: usize) -> Self {
        Self {
            ids,
            second_segment,
            markers: Vec::new(),
            kind: 0,
        }
    }
}

/// Enough tokens to repay reading the weights, and few enough for their activations to
/// stay in the cache.
const GROUP_TOKENS: usize = 192;

/// Cuts a batch into runs of whole sequences with about the same number of tokens.
fn groups(sequences: &[Sequence]) -> Vec<Range<usize>> {
    let lengths = sequences.iter().map(|sequence| sequence.ids.len());
    let total: usize = lengths.clone().sum();
    let target = total.div_ceil(total.div_ceil(GROUP_TOKENS).max(1));
    let mut groups = Vec::new();
    let (mut start, mut tokens) = (0, 0);
    for (index, length) in lengths.enumerate() {
        tokens += length;
        if tokens >= target || index + 1 == sequences.len() {
            groups.push(start..index + 1);
            (start, tokens) = (index + 1, 0);
        }
    }
    groups
}

/// Runs batches, and keeps their working memory for the next one.
#[derive(Default)]
pub(crate) struct Scheduler {
    idle: Mutex<Vec<Workspace>>,
}

impl Scheduler {
    /// Calls `answer` on groups of `sequences`, and returns its results in their order.
    ///
    /// Each core takes whole groups while there are any. A core with none left helps with
    /// the layers of another's, which is also how a lone sequence is split.
    pub fn run(
        &self,
        sequences: &[Sequence],
        answer: impl Fn(&[Sequence], &mut Workspace) -> Result<Vec<Vec<f32>>> + Sync,
    ) -> Result<Vec<Vec<f32>>> {
        let groups = groups(sequences);
        let next = AtomicUsize::new(0);
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |_| {
            let mut workspace = idle().pop().unwrap_or_default();
            let mut done = Vec::new();
            while let Some(group) = groups.get(next.fetch_add(1, Ordering::Relaxed)) {
                done.push((
                    group.start,
                    answer(&sequences[group.clone()], &mut workspace),
                ));
            }
            idle().push(workspace);
            done
        };
        // Entering the pool once spares every layer a hand-over from the calling thread.
        let mut done: Vec<_> = rayon::scope(|_| {
            let workers = groups.len().min(rayon::current_num_threads());
            (0..workers).into_par_iter().flat_map_iter(work).collect()
        });
        done.sort_unstable_by_key(|(start, _)| *start);
        let mut answers = Vec::with_capacity(sequences.len());
        for (_, group) in done {
            answers.extend(group?);
        }
        Ok(answers)
    }
}
