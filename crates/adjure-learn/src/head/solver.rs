//! Fits a linear map by stochastic dual coordinate ascent (Shalev-Shwartz and Zhang, 2013).
//!
//! It has no step size to tune, needs about ten passes, and touches only the n-grams of each row.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::Features;
use crate::simd::{Lane, add_lanes, add_scaled, dot, widest};

const MAX_PASSES: usize = 30;
/// A pass that moves the residuals by less than this share of their size is the last.
const TOLERANCE: f32 = 0.03;

/// A labelled text.
#[derive(Clone, Copy)]
pub(crate) struct Example<'a> {
    pub features: &'a Features,
    pub label: usize,
}

/// A map from features to one number an output, with a row of weights per feature.
#[derive(Clone)]
pub(crate) struct Linear {
    pub outputs: usize,
    /// Lanes in a row.
    lanes: usize,
    pub bias: Vec<Lane>,
    pub vector: Vec<Lane>,
    pub ngrams: Vec<Lane>,
}

/// What is minimised.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Loss {
    /// The log loss of a softmax over the outputs.
    Softmax,
    /// The squared distance of one output from the label less this number, which respects order.
    Squared(f32),
}

/// How far each kind of weight may stray from where it starts: its prior variance.
#[derive(Clone, Copy)]
pub(crate) struct Freedom {
    pub vector: f32,
    pub ngrams: f32,
    pub bias: f32,
}

impl Linear {
    pub fn zero(outputs: usize, dimensions: usize, ngrams: usize) -> Self {
        let lanes = outputs.div_ceil(8);
        let rows = |count: usize| vec![[0.0; 8]; count * lanes];
        Self {
            outputs,
            lanes,
            bias: rows(1),
            vector: rows(dimensions),
            ngrams: rows(ngrams),
        }
    }

    /// The map whose outputs are `scale` times the dot products with `vectors`.
    pub fn from_vectors(vectors: &[Vec<f32>], scale: f32, ngrams: usize) -> Self {
        let mut map = Self::zero(vectors.len(), vectors[0].len(), ngrams);
        for (dimension, row) in map.vector.chunks_mut(map.lanes).enumerate() {
            for (weight, vector) in row.as_flattened_mut().iter_mut().zip(vectors) {
                *weight = scale * vector[dimension];
            }
        }
        map
    }

    /// The rows of `weights`, one of this map's fields, without their padding.
    pub fn rows<'a>(&self, weights: &'a [Lane]) -> impl Iterator<Item = &'a [f32]> + use<'a> {
        let outputs = self.outputs;
        (weights.chunks(self.lanes)).map(move |row| &row.as_flattened()[..outputs])
    }

    /// Adds `factor` times `other`. A map with one output is spread over ours by `slopes`.
    pub fn add(&mut self, factor: f32, other: &Self, slopes: &[f32]) {
        for (ours, theirs) in [
            (&mut self.bias, &other.bias),
            (&mut self.vector, &other.vector),
            (&mut self.ngrams, &other.ngrams),
        ] {
            for (ours, theirs) in ours.chunks_mut(self.lanes).zip(other.rows(theirs)) {
                match theirs {
                    [only] => add_scaled(ours.as_flattened_mut(), factor * only, slopes),
                    _ => add_scaled(ours.as_flattened_mut(), factor, theirs),
                }
            }
        }
    }

    pub fn apply(&self, features: &Features) -> Vec<f32> {
        let mut out = self.bias.clone();
        widest(
            #[inline(always)]
            || self.accumulate(&features.vector, &features.ngrams, &mut out),
        );
        out.as_flattened()[..self.outputs].to_vec()
    }

    #[inline(always)]
    fn accumulate(&self, vector: &[f32], ngrams: &[(u32, f32)], out: &mut [Lane]) {
        for (x, row) in vector.iter().zip(self.vector.chunks_exact(self.lanes)) {
            add_lanes(out, *x, row);
        }
        if !self.ngrams.is_empty() {
            for (position, x) in ngrams {
                add_lanes(out, *x, &self.ngrams[*position as usize * self.lanes..]);
            }
        }
    }

    /// Moves this map, which is the prior mean, to the best fit of `examples`.
    pub fn fit(mut self, examples: &[Example], loss: Loss, freedom: Freedom) -> Self {
        // Texts of one domain share a large mean, which would slow the ascent and act as a bias.
        let mut mean = vec![0.0; self.vector.len() / self.lanes];
        for example in examples {
            let share = 1.0 / examples.len() as f32;
            add_scaled(&mut mean, share, &example.features.vector);
        }
        let shift = |map: &mut Self, sign: f32| {
            for (x, row) in mean.iter().zip(map.vector.chunks_exact(map.lanes)) {
                add_lanes(&mut map.bias, sign * x, row);
            }
        };
        shift(&mut self, 1.0);
        let mut residuals = vec![0.0; examples.len() * self.outputs];
        let mut order: Vec<usize> = (0..examples.len()).collect();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        for _ in 0..MAX_PASSES {
            order.shuffle(&mut random);
            let moved = widest(
                #[inline(always)]
                || self.pass(examples, &order, &mut residuals, &mean, loss, freedom),
            );
            if moved <= TOLERANCE * residuals.iter().map(|r| r.abs()).sum::<f32>() {
                break;
            }
        }
        shift(&mut self, -1.0);
        self
    }

    /// Visits each example once, and gives how far the residuals moved in all.
    #[inline(always)]
    fn pass(
        &mut self,
        examples: &[Example],
        order: &[usize],
        residuals: &mut [f32],
        mean: &[f32],
        loss: Loss,
        freedom: Freedom,
    ) -> f32 {
        let (lanes, outputs) = (self.lanes, self.outputs);
        let (mut out, mut step) = (self.bias.clone(), self.bias.clone());
        let (mut centred, mut active, mut moved) = (mean.to_vec(), Vec::new(), 0.0);
        for &index in order {
            let Example { features, label } = examples[index];
            for ((centred, x), mean) in centred.iter_mut().zip(&features.vector).zip(mean) {
                *centred = x - mean;
            }
            let ngrams = match self.ngrams.is_empty() {
                true => &[],
                false => &features.ngrams[..],
            };
            out.copy_from_slice(&self.bias);
            self.accumulate(&centred, ngrams, &mut out);
            let reach = freedom.bias
                + freedom.vector * dot(&centred, &centred)
                + freedom.ngrams * ngrams.iter().map(|(_, x)| x * x).sum::<f32>();
            let residual = &mut residuals[index * outputs..][..outputs];
            let (logits, change) = (&out.as_flattened()[..outputs], step.as_flattened_mut());
            change.fill(0.0);
            match loss {
                Loss::Squared(middle) => {
                    change[0] = (label as f32 - middle - logits[0] - residual[0]) / (1.0 + reach);
                }
                Loss::Softmax => softmax_step(logits, label, residual, reach, &mut active, change),
            }
            let size: f32 = change.iter().map(|x| x.abs()).sum();
            if size < 1e-4 {
                continue;
            }
            moved += size;
            add_scaled(residual, 1.0, change);
            add_lanes(&mut self.bias, freedom.bias, &step);
            for (x, row) in centred.iter().zip(self.vector.chunks_exact_mut(lanes)) {
                add_lanes(row, freedom.vector * x, &step);
            }
            for (position, x) in ngrams {
                let row = &mut self.ngrams[*position as usize * lanes..];
                add_lanes(row, freedom.ngrams * x, &step);
            }
        }
        moved
    }
}

/// An outcome with enough probability to matter in one example's step.
struct Active {
    outcome: usize,
    /// What `log_share + reach * share` must equal, up to a constant.
    target: f32,
    log_share: f32,
    share: f32,
}

/// Writes the change that makes one example's residual equal to its label less the softmax of
/// its logits, given that the change itself moves the logits by `reach` times as much.
fn softmax_step(
    logits: &[f32],
    label: usize,
    residual: &[f32],
    reach: f32,
    active: &mut Vec<Active>,
    change: &mut [f32],
) {
    let top = logits.iter().copied().fold(f32::MIN, f32::max);
    let old = |outcome: usize| f32::from(outcome == label) - residual[outcome];
    active.clear();
    for (outcome, logit) in logits.iter().enumerate() {
        if logit - top > -12.0 || old(outcome) > 0.0 {
            let log_share = old(outcome).ln().max(logit - top - 3.0);
            active.push(Active {
                outcome,
                target: logit - top + reach * old(outcome),
                log_share,
                share: log_share.exp(),
            });
        }
    }
    // Newton's method on the logarithms, with the shares held to a sum of 1.
    for _ in 0..20 {
        let gap = |a: &Active| a.target - a.log_share - reach * a.share;
        let give = |a: &Active| 1.0 / (1.0 + reach * a.share);
        let pull: f32 = (active.iter().map(|a| a.share * (1.0 + give(a) * gap(a)))).sum();
        let constant = (pull - 1.0) / active.iter().map(|a| a.share * give(a)).sum::<f32>();
        let mut largest = 0.0_f32;
        for a in active.iter_mut() {
            let before = a.share;
            a.log_share = (a.log_share + give(a) * (gap(a) - constant)).min(0.0);
            a.share = a.log_share.exp();
            largest = largest.max((a.share - before).abs());
        }
        if largest < 1e-4 {
            break;
        }
    }
    let sum: f32 = active.iter().map(|a| a.share).sum();
    for a in active {
        change[a.outcome] = old(a.outcome) - a.share / sum;
    }
}
