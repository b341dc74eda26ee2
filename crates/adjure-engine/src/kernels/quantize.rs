//! Rows of `f32` to rows of bytes, with one scale a row.

use rten_simd::ops::{BitOps, FloatOps, NarrowSaturate, NumOps};
use rten_simd::{Isa, Simd, SimdOp};

use super::{CHUNK, swap_lanes};

/// Rows in which byte `b` stands for `(b - 128) * scale`.
#[derive(Clone, Copy)]
pub(crate) struct QuantizedRows<'a> {
    pub bytes: &'a [u8],
    pub scales: &'a [f32],
    pub width: usize,
}

/// The bounds that a kernel needs a row of integers to keep. They hold before rounding.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// On the size of one value.
    pub value: f32,
    /// On the size of the sum of values `2i` and `2i + 1`.
    pub pair_sum: f32,
    /// On the Euclidean length of a chunk's even pairs, and on that of its odd pairs.
    pub half_chunk_length: f32,
}

impl Limits {
    pub const FULL_RANGE: Self = Self {
        value: 127.0,
        pair_sum: f32::INFINITY,
        half_chunk_length: f32::INFINITY,
    };

    /// Fills `bytes` at the finest scale that keeps the limits, and returns that scale.
    ///
    /// The row must have been rotated, which spreads a NaN to every value. The scale then
    /// passes it on, where the bytes could not.
    pub fn quantize(self, row: &[f32], bytes: &mut [u8]) -> f32 {
        let scale = Quantize {
            limits: self,
            row,
            bytes,
        }
        .dispatch();
        if row[0].is_finite() { scale } else { f32::NAN }
    }
}

struct Quantize<'a> {
    limits: Limits,
    row: &'a [f32],
    bytes: &'a mut [u8],
}

impl SimdOp for Quantize<'_> {
    type Output = f32;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> f32 {
        let Self { limits, row, bytes } = self;
        let (ops, ints) = (isa.f32(), isa.i32());
        let scale = match (
            limits.pair_sum.is_finite(),
            limits.half_chunk_length.is_finite(),
        ) {
            (true, _) => finest_scale::<I, true, true>(isa, limits, row),
            (false, true) => finest_scale::<I, false, true>(isa, limits, row),
            (false, false) => finest_scale::<I, false, false>(isa, limits, row),
        };
        let (factor, zero) = (ops.splat(scale.recip()), ops.splat(128.0));
        let step = 4 * ops.len();
        for (values, bytes) in row.chunks_exact(step).zip(bytes.chunks_exact_mut(step)) {
            let mut x = [ints.zero(); 4];
            for (x, values) in x.iter_mut().zip(values.chunks_exact(ops.len())) {
                *x = ops.to_int_round(ops.mul_add(ops.load(values), factor, zero));
            }
            let (low, high) = (
                ints.narrow_saturate(x[0], x[1]),
                ints.narrow_saturate(x[2], x[3]),
            );
            isa.u8().store(isa.i16().narrow_saturate(low, high), bytes);
        }
        scale
    }
}

#[inline(always)]
fn finest_scale<I: Isa, const PAIRS: bool, const LENGTHS: bool>(
    isa: I,
    limits: Limits,
    row: &[f32],
) -> f32 {
    let ops = isa.f32();
    // The largest squares seen so far.
    let [mut value, mut pair_sum, mut length] = [ops.zero(); 3];
    for chunk in row.as_chunks::<CHUNK>().0 {
        let [mut values, mut pair_sums, mut sum] = [ops.zero(); 3];
        for x in chunk.chunks_exact(ops.len()) {
            let x = ops.load(x);
            let square = ops.mul(x, x);
            values = ops.max(values, square);
            sum = ops.add(sum, square);
            if PAIRS {
                let pair = ops.add(x, swap_lanes(isa, x, 1));
                pair_sums = ops.max(pair_sums, ops.mul(pair, pair));
            }
        }
        // Lanes that differ in bit 1 hold different halves of the chunk.
        for distance in [1, 4, 8] {
            if distance < ops.len() {
                sum = ops.add(sum, swap_lanes(isa, sum, distance));
            }
        }
        value = ops.max(value, values);
        pair_sum = ops.max(pair_sum, pair_sums);
        if LENGTHS {
            length = ops.max(length, sum);
        }
    }
    // The floor keeps the reciprocal finite for a row of zeros.
    let mut square = ops.splat(f32::MIN_POSITIVE);
    for (seen, limit) in [
        (value, limits.value),
        (pair_sum, limits.pair_sum),
        (length, limits.half_chunk_length),
    ] {
        square = ops.max(square, ops.mul(seen, ops.splat(limit.powi(2).recip())));
    }
    for distance in [1, 2, 4, 8] {
        square = ops.max(square, swap_lanes(isa, square, distance));
    }
    square.to_array()[0].sqrt()
}
