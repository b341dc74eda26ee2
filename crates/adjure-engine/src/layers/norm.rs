use rten_simd::SimdOp;
use rten_vecmath::{Sum, SumSquareSub};

use crate::error::Result;
use crate::kernels::vectorized;
use crate::weights::Weights;

/// Layer normalisation.
pub(crate) struct Norm {
    weight: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
    replaces_stream: bool,
}

impl Norm {
    pub fn load(weights: &Weights, prefix: &str, width: usize, epsilon: f32) -> Result<Self> {
        // The first BERT checkpoints use TensorFlow's names.
        let [weight, bias] = match weights.contains(&format!("{prefix}.gamma")) {
            true => ["gamma", "beta"],
            false => ["weight", "bias"],
        }
        .map(|name| format!("{prefix}.{name}"));
        let weight = weights.values(&weight, &[width])?;
        let bias = match weights.contains(&bias) {
            true => weights.values(&bias, &[width])?,
            false => vec![0.0; width],
        };
        Ok(Self {
            weight,
            bias,
            epsilon,
            replaces_stream: false,
        })
    }

    /// Makes [`Norm::branch`] normalise the residual stream too.
    ///
    /// That is all that sets BERT's post-norm layers apart from pre-norm ones, once each
    /// norm is counted with the block that follows it.
    pub fn replacing_stream(self) -> Self {
        Self {
            replaces_stream: true,
            ..self
        }
    }

    pub fn apply(&self, row: &mut [f32]) {
        let mean = Sum::new(row).dispatch() / row.len() as f32;
        let variance = SumSquareSub::new(row, mean).dispatch() / row.len() as f32;
        let scale = (variance + self.epsilon).sqrt().recip();
        vectorized(
            #[inline(always)]
            move || {
                for ((x, weight), bias) in row.iter_mut().zip(&self.weight).zip(&self.bias) {
                    *x = (*x - mean) * scale * weight + bias;
                }
            },
        );
    }

    /// Writes the input of the block that branches off the residual stream here.
    pub fn branch(&self, stream: &mut [f32], input: &mut [f32]) {
        input.copy_from_slice(stream);
        self.apply(input);
        if self.replaces_stream {
            stream.copy_from_slice(input);
        }
    }
}
