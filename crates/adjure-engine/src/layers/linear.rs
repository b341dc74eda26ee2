//! The dense layer, in f32 or int8.

use std::ops::Range;

use rayon::prelude::*;

use super::strips::{self, Strips};
use crate::Precision;
use crate::error::Result;
use crate::kernels::library::{self, FloatStrip, Int8Strip, PackedRows};
#[cfg(target_arch = "x86_64")]
use crate::kernels::x86;
use crate::kernels::{Aligned, Limits, QuantizedRows, ROW_STEP, Rotation};
use crate::weights::{Tensor, Weights};

/// Output channels in a strip, where the strips are not attention heads.
const STRIP_WIDTH: usize = 64;

/// Some output channels of a dense layer, with their weights still in the file.
#[derive(Clone)]
pub(crate) struct Projection {
    weight: Tensor,
    channels: Range<usize>,
    bias: Option<Vec<f32>>,
}

impl Projection {
    /// The tensors `{prefix}weight` and, if there is one, `{prefix}bias`.
    pub fn find(weights: &Weights, prefix: &str, outputs: usize, inputs: usize) -> Result<Self> {
        let weight = weights.tensor(&format!("{prefix}weight"), &[outputs, inputs])?;
        let bias = format!("{prefix}bias");
        let bias = weights
            .contains(&bias)
            .then(|| weights.values(&bias, &[outputs]))
            .transpose()?;
        Ok(Self {
            weight,
            channels: 0..outputs,
            bias,
        })
    }

    /// Loads the two halves of a gated layer. Also returns the strip where the gates start.
    pub fn load_gated(self, precision: Precision) -> Result<(Linear, usize)> {
        let half = self.channels.len() / 2;
        let parts = [0..half, half..2 * half].map(|channels| Self {
            channels,
            ..self.clone()
        });
        Ok((
            Linear::load(&parts, STRIP_WIDTH, precision)?,
            half.div_ceil(STRIP_WIDTH),
        ))
    }

    pub fn load(self, precision: Precision) -> Result<Linear> {
        Linear::load(&[self], STRIP_WIDTH, precision)
    }
}

/// The part of a projection that becomes one strip.
struct Source<'a> {
    weight: &'a Tensor,
    channels: Range<usize>,
    /// The strip's channels, with padding.
    stride: usize,
    /// The length of an input row, with padding.
    width: usize,
}

impl Source<'_> {
    fn floats(&self) -> Result<FloatStrip> {
        let mut values = vec![0.0; self.stride * self.width];
        self.weight
            .for_each_row(self.channels.clone(), self.width, |index, row| {
                values[index * self.width..][..self.width].copy_from_slice(row);
            })?;
        Ok(FloatStrip::new(&values, self.width))
    }

    fn quantized<T>(
        &self,
        rotation: &Rotation,
        limits: Limits,
        pack: impl Fn(QuantizedRows) -> T,
    ) -> Result<T> {
        let (mut bytes, mut scales) = (vec![128; self.stride * self.width], vec![0.0; self.stride]);
        self.weight
            .for_each_row(self.channels.clone(), self.width, |index, row| {
                rotation.apply(row);
                scales[index] =
                    limits.quantize(row, &mut bytes[index * self.width..][..self.width]);
            })?;
        Ok(pack(QuantizedRows {
            bytes: &bytes,
            scales: &scales,
            width: self.width,
        }))
    }
}

enum Kernel {
    F32(Vec<FloatStrip>),
    Int8(Rotation, Vec<Int8Strip>),
    #[cfg(target_arch = "x86_64")]
    X86(Rotation, x86::Kernel, Vec<x86::Strip>),
}

impl Kernel {
    fn new(sources: &[Source], width: usize, precision: Precision) -> Result<Self> {
        let sources = sources.par_iter();
        if precision == Precision::F32 {
            return sources
                .map(Source::floats)
                .collect::<Result<_>>()
                .map(Self::F32);
        }
        let rotation = Rotation::new(width);
        #[cfg(target_arch = "x86_64")]
        if let Some(kernel) = x86::Kernel::available().next() {
            let strips = sources.map(|source| {
                source.quantized(&rotation, kernel.weight_limits(), |rows| {
                    x86::Strip::new(kernel, rows)
                })
            });
            let strips = strips.collect::<Result<_>>()?;
            return Ok(Self::X86(rotation, kernel, strips));
        }
        let strips = sources
            .map(|source| source.quantized(&rotation, library::weight_limits(), Int8Strip::new));
        let strips = strips.collect::<Result<_>>()?;
        Ok(Self::Int8(rotation, strips))
    }
}

/// Takes a strip's index, its bias and its output.
type MultiplyStrip<'a> = dyn Fn(usize, &[f32], &mut [f32]) + Sync + 'a;

/// Memory for the rows that enter a dense layer.
#[derive(Default)]
pub(crate) struct Input {
    floats: Aligned<f32>,
    bytes: Aligned<u8>,
    scales: Aligned<f32>,
}

/// A dense layer that is ready to run.
pub(crate) struct Linear {
    kernel: Kernel,
    /// Padded as the strips are.
    bias: Vec<f32>,
    inputs: usize,
    strip_width: usize,
}

impl Linear {
    /// Joins projections of the same input into one layer. Each starts a new strip.
    pub fn load(parts: &[Projection], strip_width: usize, precision: Precision) -> Result<Self> {
        let inputs = parts[0].weight.columns;
        let (stride, width) = (
            strips::stride(strip_width),
            inputs.next_multiple_of(ROW_STEP),
        );
        let (mut sources, mut bias) = (Vec::new(), Vec::new());
        for part in parts {
            for first in part.channels.clone().step_by(strip_width) {
                let channels = first..part.channels.end.min(first + strip_width);
                bias.extend(part.bias.iter().flat_map(|bias| &bias[channels.clone()]));
                sources.push(Source {
                    weight: &part.weight,
                    channels,
                    stride,
                    width,
                });
                bias.resize(sources.len() * stride, 0.0);
            }
        }
        Ok(Self {
            kernel: Kernel::new(&sources, width, precision)?,
            bias,
            inputs,
            strip_width,
        })
    }

    /// Applies the layer to one row for each of `rows`, which `fill` writes.
    ///
    /// Whatever comes before the layer belongs in `fill`: a row is then made, rotated and
    /// quantized while it is in the fastest cache.
    pub fn apply<T: Send>(
        &self,
        rows: impl IndexedParallelIterator<Item = T>,
        fill: impl Fn(T, &mut [f32]) + Sync,
        input: &mut Input,
        output: &mut Strips,
    ) {
        let (count, width) = (rows.len(), self.inputs.next_multiple_of(ROW_STEP));
        let fill = |item, row: &mut [f32]| {
            let (values, padding) = row.split_at_mut(self.inputs);
            fill(item, values);
            padding.fill(0.0);
        };
        let (rotation, limits) = match &self.kernel {
            Kernel::F32(_) => {
                let floats = input.floats.resized(count * width).par_chunks_mut(width);
                rows.zip(floats).for_each(|(item, row)| fill(item, row));
                return self.multiply(count, input, output);
            }
            Kernel::Int8(rotation, _) => (rotation, Limits::FULL_RANGE),
            #[cfg(target_arch = "x86_64")]
            Kernel::X86(rotation, kernel, _) => (rotation, kernel.activation_limits()),
        };
        let bytes = input.bytes.resized(count * width).par_chunks_mut(width);
        rows.zip(bytes)
            .zip(input.scales.resized(count))
            .for_each_init(Aligned::default, |row, ((item, bytes), scale)| {
                let row = row.resized(width);
                fill(item, row);
                rotation.apply(row);
                *scale = limits.quantize(row, bytes);
            });
        self.multiply(count, input, output);
    }

    fn multiply(&self, count: usize, input: &Input, output: &mut Strips) {
        let stride = strips::stride(self.strip_width);
        let (values, strip_len) =
            output.reshaped(self.bias.len() / stride, self.strip_width, count);
        let mut each_strip = |multiply: &MultiplyStrip| {
            let strips = values
                .par_chunks_mut(strip_len)
                .zip(self.bias.par_chunks(stride));
            strips
                .enumerate()
                .for_each(|(index, (output, bias))| multiply(index, bias, output));
        };
        let rows = QuantizedRows {
            bytes: &input.bytes,
            scales: &input.scales,
            width: self.inputs.next_multiple_of(ROW_STEP),
        };
        match &self.kernel {
            Kernel::F32(strips) => each_strip(&|index, bias, output| {
                strips[index].multiply(&input.floats, bias, output)
            }),
            Kernel::Int8(_, strips) => {
                let rows = PackedRows::new(rows);
                each_strip(&|index, bias, output| strips[index].multiply(&rows, bias, output));
            }
            #[cfg(target_arch = "x86_64")]
            Kernel::X86(_, _, strips) => each_strip(&|index, bias, output| {
                let next = strips.get(index + 1).unwrap_or(&strips[index]);
                strips[index].multiply(&rows, bias, output, next);
            }),
        }
    }
}
