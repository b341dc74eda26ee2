//! What a head sees of a text: its sentence vector and its hashed n-grams.

use std::collections::HashMap;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::packed;

/// The most n-grams in a vocabulary, and the most weights that all heads have for them.
const MAX_NGRAMS: usize = 1 << 16;
const MAX_WEIGHTS: usize = 1 << 22;

/// The lowest bit of a hash says whether it is of words or of characters.
const WORDS: u32 = 0;
const CHARACTERS: u32 = 1;

/// One text, ready for the heads that share a [`Vocabulary`].
#[derive(Clone, Debug)]
pub struct Features {
    pub(crate) vector: Vec<f32>,
    /// Positions in the vocabulary, with TF-IDF weights.
    pub(crate) ngrams: Vec<(u32, f32)>,
}

impl Features {
    /// The sentence vector.
    pub fn vector(&self) -> &[f32] {
        &self.vector
    }
}

/// The n-grams that occur in several training texts, by hash.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Vocabulary {
    #[serde(with = "packed")]
    hashes: Vec<u32>,
    /// Inverse document frequencies.
    #[serde(with = "packed")]
    rarities: Vec<f32>,
    unknown_rarity: f32,
    #[serde(skip)]
    positions: OnceLock<HashMap<u32, (u32, f32)>>,
}

impl Vocabulary {
    /// Keeps the commonest n-grams of `texts`, as many as suit heads with `outcomes` outcomes in all.
    pub fn new(texts: &[&str], outcomes: usize) -> Self {
        let mut counts: HashMap<u32, u32> = HashMap::new();
        for hash in texts.iter().flat_map(|text| ngrams(text)) {
            *counts.entry(hash).or_default() += 1;
        }
        let mut common: Vec<_> = counts.into_iter().filter(|(_, n)| *n >= 2).collect();
        common.sort_unstable_by_key(|&(hash, count)| (std::cmp::Reverse(count), hash));
        common.truncate(MAX_NGRAMS.min(MAX_WEIGHTS / outcomes.max(1)));
        let rarity = |count: u32| 1.0 + ((1 + texts.len()) as f32 / (1 + count) as f32).ln();
        Self {
            hashes: common.iter().map(|(hash, _)| *hash).collect(),
            rarities: common.iter().map(|(_, count)| rarity(*count)).collect(),
            unknown_rarity: rarity(1),
            positions: OnceLock::new(),
        }
    }

    /// The features of `text`, whose sentence vector is `vector`.
    pub fn features(&self, text: &str, vector: Vec<f32>) -> Features {
        let positions = self.positions.get_or_init(|| {
            let entries = (0..).zip(self.rarities.iter().copied());
            self.hashes.iter().copied().zip(entries).collect()
        });
        let hashes = ngrams(text);
        let mut known = Vec::with_capacity(hashes.len());
        for family in [WORDS, CHARACTERS] {
            let (start, mut squares) = (known.len(), 0.0);
            for hash in hashes.iter().filter(|hash| *hash & 1 == family) {
                // Unknown n-grams count towards the length, so a strange text gets a weak answer.
                let entry = positions.get(hash).copied();
                squares += entry.map_or(self.unknown_rarity, |e| e.1).powi(2);
                known.extend(entry);
            }
            let length = (2.0 * squares).sqrt();
            known[start..].iter_mut().for_each(|(_, x)| *x /= length);
        }
        let ngrams = known;
        Features { vector, ngrams }
    }

    pub(crate) fn len(&self) -> usize {
        self.hashes.len()
    }
}

/// The distinct words, word pairs and runs of two to five characters in `text`. Stored heads
/// depend on these hashes, so a change here needs a new version of the `.learned` format.
fn ngrams(text: &str) -> Vec<u32> {
    const START: u64 = 0xcbf2_9ce4_8422_2325;
    let step = |hash: u64, c: char| (hash ^ u64::from(c)).wrapping_mul(0x0100_0000_01b3);
    let finish = |hash: u64, family: u32| {
        (hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32 & !1 | family
    };
    let text = text.to_lowercase();
    let mut hashes = Vec::with_capacity(4 * text.len());
    let mut previous = START;
    let words = text.split(|c: char| !c.is_alphanumeric());
    for word in words.filter(|word| !word.is_empty()) {
        let alone = word.chars().fold(START, step);
        let pair = word.chars().fold(step(previous, ' '), step);
        hashes.extend([finish(alone, WORDS), finish(pair, WORDS)]);
        previous = alone;
    }
    let mut padded = Vec::new();
    for token in text.split_whitespace() {
        // The shape of a number says more than its digits.
        let shape = |c: char| if c.is_ascii_digit() { '0' } else { c };
        padded.clear();
        padded.extend([' '].into_iter().chain(token.chars().map(shape)));
        padded.push(' ');
        for (start, first) in padded.iter().enumerate() {
            let mut hash = step(START, *first);
            for c in padded[start + 1..].iter().take(4) {
                hash = step(hash, *c);
                hashes.push(finish(hash, CHARACTERS));
            }
        }
    }
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}
