//! Calibration: a softmax over a weighted sum of signals, fitted on rows that they have not seen.

use serde::{Deserialize, Serialize};

/// One row's signals, each with a number per outcome.
pub(crate) type Signals = Vec<Vec<f32>>;

/// A belief about a weight before any label is seen. With few labels it decides.
#[derive(Clone, Copy)]
pub(crate) struct Prior {
    pub mean: f64,
    pub deviation: f64,
}

/// A weight for each signal, and a bias for each outcome or for none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Blend {
    pub weights: Vec<f64>,
    pub biases: Vec<f64>,
}

/// How a number that grows with the level bears on each level's logit. A blend of such signals is
/// an adjacent-category logit model, and for two levels a logistic regression.
pub(crate) fn slopes(levels: usize) -> Vec<f32> {
    let middle = (levels - 1) as f32 / 2.0;
    (0..levels).map(|level| level as f32 - middle).collect()
}

/// The signal of a number that grows with the level.
pub(crate) fn ordered(number: f32, levels: usize) -> Vec<f32> {
    slopes(levels).iter().map(|slope| slope * number).collect()
}

pub(crate) fn softmax(logits: &[f32]) -> Vec<f64> {
    let top = logits.iter().copied().fold(f32::MIN, f32::max);
    let mut shares: Vec<f64> = logits.iter().map(|x| f64::from(x - top).exp()).collect();
    let sum: f64 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= sum);
    shares
}

impl Blend {
    /// The most probable blend, by Newton's method. `biases` is how many there are.
    pub fn fit(rows: &[(&Signals, usize)], weights: &[Prior], biases: usize) -> Self {
        let bias = Prior {
            mean: 0.0,
            deviation: 0.7,
        };
        let priors = [weights, &vec![bias; biases]].concat();
        let blend = |values: &[f64]| Self {
            weights: values[..weights.len()].to_vec(),
            biases: values[weights.len()..].to_vec(),
        };
        let cost = |values: &[f64]| -> f64 {
            let blend = blend(values);
            let surprise = |(signals, label): &(&Signals, usize)| {
                -softmax(&blend.logits(signals))[*label].max(1e-300).ln()
            };
            let strain = |(x, p): (&f64, &Prior)| ((x - p.mean) / p.deviation).powi(2) / 2.0;
            let strains = values.iter().zip(&priors).map(strain);
            rows.iter().map(surprise).chain(strains).sum()
        };
        let mut values: Vec<f64> = priors.iter().map(|prior| prior.mean).collect();
        let mut least = cost(&values);
        for _ in 0..50 {
            let (mut gradient, mut hessian) = blend(&values).derivatives(rows);
            for (i, prior) in priors.iter().enumerate() {
                gradient[i] += (values[i] - prior.mean) / prior.deviation.powi(2);
                hessian[i][i] += 1.0 / prior.deviation.powi(2);
            }
            let step = solve(hessian, gradient);
            let better = (0..20).find_map(|halvings| {
                let shorter = |(x, step): (&f64, &f64)| x - step * 0.5_f64.powi(halvings);
                let next: Vec<f64> = values.iter().zip(&step).map(shorter).collect();
                Some((cost(&next), next)).filter(|(cost, _)| *cost < least + 1e-3)
            });
            let Some((cost, next)) = better else { break };
            let gained = least - cost;
            (least, values) = (cost, next);
            if gained < 1e-2 {
                break;
            }
        }
        blend(&values)
    }

    pub fn logits(&self, signals: &Signals) -> Vec<f32> {
        let mut logits = vec![0.0; signals.first().map_or(0, Vec::len)];
        for (logit, bias) in logits.iter_mut().zip(&self.biases) {
            *logit = *bias as f32;
        }
        for (weight, signal) in self.weights.iter().zip(signals) {
            crate::simd::add_scaled(&mut logits, *weight as f32, signal);
        }
        logits
    }

    /// The gradient and Hessian of the log loss, over the weights and then the biases.
    fn derivatives(&self, rows: &[(&Signals, usize)]) -> (Vec<f64>, Vec<Vec<f64>>) {
        let count = self.weights.len() + self.biases.len();
        let (mut gradient, mut hessian) = (vec![0.0; count], vec![vec![0.0; count]; count]);
        let mut terms = Vec::new();
        for (signals, label) in rows {
            let mut mean = vec![0.0; count];
            for (outcome, share) in softmax(&self.logits(signals)).into_iter().enumerate() {
                terms.clear();
                terms.extend(signals.iter().map(|s| f64::from(s[outcome])).enumerate());
                terms.extend((!self.biases.is_empty()).then_some((signals.len() + outcome, 1.0)));
                for &(i, x) in &terms {
                    mean[i] += share * x;
                    gradient[i] += (share - f64::from(outcome == *label)) * x;
                    for &(j, y) in &terms {
                        hessian[i][j] += share * x * y;
                    }
                }
            }
            for (row, x) in hessian.iter_mut().zip(&mean) {
                row.iter_mut().zip(&mean).for_each(|(h, y)| *h -= x * y);
            }
        }
        (gradient, hessian)
    }
}

/// Solves a positive definite system, which needs no pivoting.
fn solve(mut matrix: Vec<Vec<f64>>, mut right: Vec<f64>) -> Vec<f64> {
    for i in 0..right.len() {
        let pivot = matrix[i].clone();
        for j in (0..right.len()).filter(|j| *j != i) {
            let factor = matrix[j][i] / pivot[i];
            (matrix[j].iter_mut().zip(&pivot)).for_each(|(x, p)| *x -= factor * p);
            right[j] -= factor * right[i];
        }
    }
    (0..right.len()).map(|i| right[i] / matrix[i][i]).collect()
}
