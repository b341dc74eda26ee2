//! The sentence encoder: vectors for texts, with those of options kept for the next request.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use adjure_engine::{Precision, SentenceEncoder, Sequence};

use crate::Result;
use crate::checkpoint::{Shelf, Weights};
use crate::hub::{Role, unusable};
use crate::queue::{self, Runner};
use crate::tokens::{Tokens, windows};

pub(crate) static ENCODERS: Shelf<Encoder> = LazyLock::new(Default::default);

/// The bytes of passages and vectors kept. Past it, the store starts afresh.
const KEPT_BYTES: usize = 16 << 20;

pub(crate) struct Encoder {
    encoder: SentenceEncoder,
    kept: Mutex<Kept>,
    /// Held while passages are encoded, so that the first rows of a file do not all encode them.
    filling: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Kept {
    passages: HashMap<String, Arc<Passage>>,
    bytes: usize,
}

/// An option's words, encoded.
pub(crate) struct Passage {
    pub vector: Vec<f32>,
    pub tokens: usize,
}

impl Encoder {
    /// The sequences that together cover a text.
    pub fn cover(&self, tokens: &Tokens, ids: &[u32]) -> Vec<Sequence> {
        let room = self.encoder.max_tokens().saturating_sub(2);
        windows(ids, room).map(|ids| tokens.single(ids)).collect()
    }

    /// One vector a text, each given as its [`cover`](Self::cover): the mean over its windows.
    pub async fn vectors(self: &Arc<Self>, covers: Vec<Vec<Sequence>>) -> Result<Vec<Vec<f32>>> {
        let counts: Vec<usize> = covers.iter().map(Vec::len).collect();
        let sequences = covers.into_iter().flatten().collect();
        let mut vectors = queue::run(self.clone(), sequences).await?.into_iter();
        let mean = |count| mean_direction(vectors.by_ref().take(count));
        Ok(counts.into_iter().map(mean).collect())
    }

    /// The passages, if every one has been encoded before.
    pub fn kept(&self, texts: &[String]) -> Option<Vec<Arc<Passage>>> {
        let kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let found = texts.iter().map(|text| kept.passages.get(text).cloned());
        found.collect()
    }

    /// Encodes passages from their covers, and keeps them.
    pub async fn keep(
        self: &Arc<Self>,
        texts: &[String],
        covers: Vec<Vec<Sequence>>,
    ) -> Result<Vec<Arc<Passage>>> {
        let _filling = self.filling.lock().await;
        if let Some(passages) = self.kept(texts) {
            return Ok(passages);
        }
        let sizes: Vec<usize> = covers.iter().map(|cover| queue::tokens(cover)).collect();
        let passages = self.vectors(covers).await?.into_iter().zip(sizes);
        let passages = passages.map(|(vector, tokens)| Arc::new(Passage { vector, tokens }));
        let passages: Vec<_> = passages.collect();
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if kept.bytes > KEPT_BYTES {
            *kept = Kept::default();
        }
        for (text, passage) in texts.iter().zip(&passages) {
            kept.bytes += text.len() + size_of_val(&passage.vector[..]);
            kept.passages.insert(text.clone(), passage.clone());
        }
        Ok(passages)
    }
}

/// The unit vector along the sum of `vectors`.
pub(crate) fn mean_direction(vectors: impl Iterator<Item = Vec<f32>>) -> Vec<f32> {
    let add = |a: Vec<f32>, b: Vec<f32>| a.iter().zip(b).map(|(a, b)| a + b).collect();
    let sum = vectors.reduce(add).unwrap_or_default();
    let length = dot(&sum, &sum).sqrt().max(f32::MIN_POSITIVE);
    sum.into_iter().map(|x| x / length).collect()
}

pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Weights for Encoder {
    const ROLE: Role = Role::SentenceEncoder;

    fn load(folder: &Path, precision: Precision) -> Result<Self> {
        Ok(Self {
            encoder: SentenceEncoder::load(folder, precision).map_err(unusable)?,
            kept: Mutex::default(),
            filling: tokio::sync::Mutex::default(),
        })
    }
}

impl Runner for Encoder {
    fn cost_per_token(&self) -> usize {
        1
    }

    fn run(&self, batch: &[Sequence]) -> Result<Vec<Vec<f32>>> {
        self.encoder.vectors(batch).map_err(unusable)
    }
}
