//! Dense products on `rten-gemm`: f32 everywhere, and int8 on CPUs that have no kernel of
//! ours, such as Arm.

use rayon::prelude::*;
use rten_gemm::{
    GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedAMatrix, PackedBMatrix, QuantParams,
};
use rten_tensor::Matrix;

use super::{Limits, QuantizedRows, vectorized};

thread_local! {
    static F32: GemmExecutor = GemmExecutor::new();
    static INT8: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

/// A multiple of every kernel's tile height, and too few for the library to split further.
const BLOCK_ROWS: usize = 48;

const SHAPES_AGREE: &str = "shapes are checked when a layer is loaded";

pub(crate) fn weight_limits() -> Limits {
    // Without a dot-product instruction, two products by up to 255 must fit in 16 bits.
    let pair_sum = if INT8.with(GemmExecutor::may_saturate) {
        127.0
    } else {
        f32::INFINITY
    };
    Limits {
        pair_sum,
        ..Limits::FULL_RANGE
    }
}

fn matrix<T>(values: &[T], width: usize) -> Matrix<'_, T> {
    Matrix::from_data([values.len() / width, width], values)
}

/// The f32 weights of some output channels.
pub(crate) struct FloatStrip(PackedBMatrix<f32>);

impl FloatStrip {
    pub fn new(weights: &[f32], width: usize) -> Self {
        Self(F32.with(|gemm| gemm.prepack_b(matrix(weights, width).transposed())))
    }

    pub fn multiply(&self, rows: &[f32], bias: &[f32], output: &mut [f32]) {
        let width = self.0.rows();
        for (rows, output) in rows
            .chunks(BLOCK_ROWS * width)
            .zip(output.chunks_mut(BLOCK_ROWS * bias.len()))
        {
            output
                .chunks_exact_mut(bias.len())
                .for_each(|row| row.copy_from_slice(bias));
            let (a, b) = (
                GemmInputA::Unpacked(matrix(rows, width)),
                GemmInputB::Packed(&self.0),
            );
            let options = GemmOptions {
                beta: 1.0,
                ..GemmOptions::default()
            };
            F32.with(|gemm| gemm.gemm(output, a, b, options))
                .expect(SHAPES_AGREE);
        }
    }
}

/// Activations in the library's layout, packed once for all strips.
pub(crate) struct PackedRows<'a> {
    blocks: Vec<PackedAMatrix<u8>>,
    scales: &'a [f32],
}

impl<'a> PackedRows<'a> {
    pub fn new(rows: QuantizedRows<'a>) -> Self {
        let pack = |bytes: &[u8]| {
            let zero_point = &[128; BLOCK_ROWS][..bytes.len() / rows.width];
            INT8.with(|gemm| {
                gemm.prepack_a_quantized(matrix(bytes, rows.width), QuantParams { zero_point })
            })
            .expect(SHAPES_AGREE)
        };
        Self {
            blocks: rows
                .bytes
                .par_chunks(BLOCK_ROWS * rows.width)
                .map(pack)
                .collect(),
            scales: rows.scales,
        }
    }
}

/// The int8 weights of some output channels.
pub(crate) struct Int8Strip {
    weights: PackedBMatrix<i8>,
    scales: Vec<f32>,
}

impl Int8Strip {
    pub fn new(rows: QuantizedRows) -> Self {
        let signed: Vec<i8> = rows
            .bytes
            .iter()
            .map(|byte| (byte ^ 128).cast_signed())
            .collect();
        let weights = INT8.with(|gemm| gemm.prepack_b(matrix(&signed, rows.width).transposed()));
        Self {
            weights,
            scales: rows.scales.to_vec(),
        }
    }

    pub fn multiply(&self, rows: &PackedRows, bias: &[f32], output: &mut [f32]) {
        let columns = bias.len();
        let mut sums = vec![0; BLOCK_ROWS * columns];
        let blocks = rows.blocks.iter().zip(rows.scales.chunks(BLOCK_ROWS));
        for ((block, scales), output) in blocks.zip(output.chunks_mut(BLOCK_ROWS * columns)) {
            let sums = &mut sums[..output.len()];
            let (a, b) = (GemmInputA::Packed(block), GemmInputB::Packed(&self.weights));
            INT8.with(|gemm| gemm.gemm(sums, a, b, GemmOptions::default()))
                .expect(SHAPES_AGREE);
            vectorized(
                #[inline(always)]
                || {
                    for ((output, sums), row_scale) in output
                        .chunks_exact_mut(columns)
                        .zip(sums.chunks_exact(columns))
                        .zip(scales)
                    {
                        for (((output, sum), scale), bias) in
                            output.iter_mut().zip(sums).zip(&self.scales).zip(bias)
                        {
                            *output = *sum as f32 * (row_scale * scale) + bias;
                        }
                    }
                },
            );
        }
    }
}
