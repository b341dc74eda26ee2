//! The sentence encoder: vectors for texts, with those of options kept for the next request.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use adjure_engine::{Precision, SentenceEncoder, Sequence};

use crate::Result;
use crate::checkpoint::{Shelf, Weights};
use crate::hub::{Role, unusable};
use crate::memo::Memo;
use crate::queue::{self, Runner};
use crate::tokens::{Tokens, windows};

pub(crate) static ENCODERS: Shelf<Encoder> = LazyLock::new(Default::default);

pub(crate) struct Encoder {
    encoder: SentenceEncoder,
    passages: Memo<Arc<Passage>>,
    /// Held while passages are encoded, so that the first rows of a file do not all encode them.
    filling: tokio::sync::Mutex<()>,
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
        texts.iter().map(|text| self.passages.get(text)).collect()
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
        for (text, passage) in texts.iter().zip(&passages) {
            let bytes = size_of_val(&passage.vector[..]);
            self.passages.keep(text, passage.clone(), bytes);
        }
        Ok(passages)
    }
}

/// The unit vector along the sum of `vectors`.
fn mean_direction(vectors: impl Iterator<Item = Vec<f32>>) -> Vec<f32> {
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
            passages: Memo::default(),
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
