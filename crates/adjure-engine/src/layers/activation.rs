use rten_simd::SimdUnaryOp;
use rten_vecmath::{ApproxGelu, Gelu, Silu, Tanh};
use serde::Deserialize;

/// A non-linearity, under its name in `transformers`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Activation {
    #[default]
    Gelu,
    #[serde(alias = "gelu_pytorch_tanh", alias = "gelu_fast")]
    GeluNew,
    Relu,
    #[serde(alias = "swish")]
    Silu,
    Tanh,
}

impl Activation {
    pub fn apply(self, row: &mut [f32]) {
        match self {
            Self::Gelu => Gelu {}.map_mut(row),
            Self::GeluNew => ApproxGelu {}.map_mut(row),
            Self::Relu => row
                .iter_mut()
                .for_each(|x| *x = x.clamp(0.0, f32::INFINITY)),
            Self::Silu => Silu {}.map_mut(row),
            Self::Tanh => Tanh {}.map_mut(row),
        }
    }
}
