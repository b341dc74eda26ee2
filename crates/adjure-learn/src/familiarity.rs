//! Whether an input is like the training rows, and whether recent inputs as a whole still are.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::packed::{self, ByteMatrix};
use crate::simd::widest;

/// Every input is compared with this many training rows at most, which takes microseconds.
const MAX_REFERENCES: usize = 2048;
/// The most training rows whose own nearness is kept for ranking.
const MAX_RANKED: usize = 4096;
/// With fewer rows, too many ordinary inputs would be the strangest yet.
const MIN_ROWS: usize = 50;
const NEIGHBOURS: usize = 3;

/// Ranks under these are unfamiliar: as a rule, and while the inputs have drifted.
const USUAL_CUT: f64 = 0.01;
const DRIFTED_CUT: f64 = 0.02;
/// Drift is a surplus of inputs with a rank under this.
const FRINGE: f64 = 0.08;
/// An input's weight in the recent ones falls by 1/e over this many.
const MEMORY: f64 = 200.0;

/// A sample of the training rows' sentence vectors, and how near such rows lie to each other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Familiarity {
    references: ByteMatrix,
    /// The nearness of training rows to the references other than themselves, lowest first.
    #[serde(with = "packed")]
    usual: Vec<f32>,
}

impl Familiarity {
    /// Learns from unit vectors in an order that has nothing to do with their labels. There is
    /// none if they are too few.
    pub fn new(vectors: &[&[f32]]) -> Option<Self> {
        if vectors.len() < MIN_ROWS {
            return None;
        }
        let references = ByteMatrix::new(vectors.iter().copied().take(MAX_REFERENCES));
        let ranked = vectors.par_iter().enumerate().take(MAX_RANKED);
        let near = |(row, vector): (usize, &&[f32])| nearness(&references, vector, Some(row));
        let mut usual: Vec<f32> = ranked.map(near).collect();
        usual.sort_by(f32::total_cmp);
        Some(Self { references, usual })
    }

    /// The share of training rows that lie further from the others than `vector` does. For inputs
    /// like them it is uniform from 0 to 1.
    pub fn rank(&self, vector: &[f32]) -> f64 {
        let nearness = nearness(&self.references, vector, None);
        self.usual.partition_point(|usual| *usual < nearness) as f64 / self.usual.len() as f64
    }
}

/// The mean cosine with the nearest references.
fn nearness(references: &ByteMatrix, vector: &[f32], skip: Option<usize>) -> f32 {
    const UNIT: f32 = 16384.0;
    let words: Vec<i16> = vector.iter().map(|x| (x * UNIT) as i16).collect();
    let mut nearest = [-1.0; NEIGHBOURS];
    widest(
        #[inline(always)]
        || {
            for row in (0..references.len()).filter(|row| Some(*row) != skip) {
                let Some((scale, bytes)) = references.row(row, words.len()) else {
                    break;
                };
                let mut sum = 0;
                for (byte, word) in bytes.iter().zip(&words) {
                    sum += i32::from(*byte) * i32::from(*word);
                }
                let cosine = sum as f32 * scale / UNIT;
                if cosine > nearest[0] {
                    nearest[0] = cosine;
                    nearest.sort_by(f32::total_cmp);
                }
            }
        },
    );
    nearest.iter().sum::<f32>() / NEIGHBOURS as f32
}

/// How many recent inputs lay at the fringe of the training rows. It needs no labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drift {
    inputs: f64,
    fringe: f64,
    drifted: bool,
}

impl Drift {
    /// Counts an input of this [rank](Familiarity::rank).
    pub fn observe(&mut self, rank: f64, familiarity: &Familiarity) {
        let keep = 1.0 - 1.0 / MEMORY;
        self.inputs = self.inputs * keep + 1.0;
        self.fringe = self.fringe * keep + f64::from(rank < FRINGE);
        // Fading weights average more inputs than they sum to, and the fringe itself is an estimate.
        let averaged = self.inputs / (1.0 - self.inputs / (2.0 * MEMORY));
        let noise = 1.0 / averaged + 1.0 / familiarity.usual.len() as f64;
        let deviation = (FRINGE * (1.0 - FRINGE) * noise).sqrt();
        // It takes more to start than to go on, so that the check does not flicker.
        let deviations = if self.drifted { 2.0 } else { 4.0 };
        let surplus = self.fringe / self.inputs - FRINGE;
        self.drifted = self.fringe >= 5.0 && surplus > deviations * deviation;
    }

    /// Whether recent inputs are stranger than the training rows, beyond chance.
    pub fn has_drifted(&self) -> bool {
        self.drifted
    }

    /// The rank under which an input is unfamiliar now.
    pub fn cut(&self) -> f64 {
        if self.drifted { DRIFTED_CUT } else { USUAL_CUT }
    }

    /// The score that is needed now, under a certificate with this threshold for `max_error`.
    ///
    /// A low threshold is proven by the many sure answers above it. New kinds of input mostly get
    /// weak answers, so under drift each answer must come close to the bound by itself.
    pub fn threshold(&self, certified: f64, max_error: f64) -> f64 {
        match self.drifted {
            true => 1.0 - ((1.0 - certified) / 2.0).min(2.0 * max_error),
            false => certified,
        }
    }
}
