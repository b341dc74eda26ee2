//! The kernel for CPUs that have no dot-product instruction.
//!
//! A general kernel must widen every 16-bit product sum at once, which takes a second
//! multiplication. This one adds 16 products in each 16-bit lane before it widens.
//! [`Limits`] keeps the Euclidean length of a lane's activations within 206 and that of
//! its weights within 159. By the Cauchy-Schwarz inequality their dot product is then at
//! most 32,754, so the result is exact for every input. Rotated rows are so even that
//! these bounds leave more precision than the usual seven-bit weights.

use std::arch::x86_64::*;

use super::{LANES, Line, Tile, four_bytes};
use crate::kernels::{CHUNK, Limits, QuantizedRows};

/// Rounding 16 values adds at most 2 to their length.
pub(super) const ACTIVATION_LIMITS: Limits = Limits {
    half_chunk_length: 204.0,
    ..Limits::FULL_RANGE
};

/// `vpmaddubsw` saturates unless 255 times the sum of two weights fits in 16 bits.
pub(super) const WEIGHT_LIMITS: Limits = Limits {
    pair_sum: 127.0,
    half_chunk_length: 157.0,
    ..Limits::FULL_RANGE
};

/// Rows that are computed together. Their sums fill 12 of the 16 registers.
pub(super) const TILE_ROWS: usize = 6;

pub(super) const BY_HEIGHT: [unsafe fn(Tile); TILE_ROWS] = [
    multiply::<1>,
    multiply::<2>,
    multiply::<3>,
    multiply::<4>,
    multiply::<5>,
    multiply::<6>,
];

/// A panel's lines for one chunk of the input. The first is what each lane starts from, to
/// cancel the 128 that is added to every activation. The sums on the way may wrap around, as
/// the last one does not.
const BLOCK: usize = 1 + CHUNK / 4;

pub(super) fn is_available() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

#[inline(always)]
fn vectors(line: Line) -> [__m256i; 2] {
    // SAFETY: both types are 64 bytes of plain integers.
    unsafe { std::mem::transmute(line) }
}

#[target_feature(enable = "avx2")]
pub(super) fn pack(rows: QuantizedRows) -> Vec<Line> {
    let mut lines = Vec::with_capacity(rows.bytes.len() / (LANES * CHUNK) * BLOCK);
    for panel in rows.bytes.chunks_exact(LANES * rows.width) {
        for first in (0..rows.width).step_by(CHUNK) {
            let steps: [Line; CHUNK / 4] =
                std::array::from_fn(|step| Line::gather(panel, rows.width, first + 4 * step));
            let mut start = [_mm256_setzero_si256(); 2];
            for line in steps {
                for (start, weights) in start.iter_mut().zip(vectors(line)) {
                    let excess = _mm256_maddubs_epi16(_mm256_set1_epi8(i8::MIN), weights);
                    *start = _mm256_sub_epi16(*start, excess);
                }
            }
            // SAFETY: both types are 64 bytes of plain integers.
            lines.push(unsafe { std::mem::transmute::<[__m256i; 2], Line>(start) });
            lines.extend(steps);
        }
    }
    lines
}

#[target_feature(enable = "avx2,fma")]
fn multiply<const ROWS: usize>(tile: Tile) {
    let blocks = tile.lines.as_chunks::<BLOCK>().0;
    let width = blocks.len() * CHUNK;
    assert_eq!(tile.bytes.len(), ROWS * width);
    let mut totals = [[_mm256_setzero_si256(); 2]; ROWS];
    let mut prefetch = tile.ahead.over(blocks.len());
    for (chunk, [start, steps @ ..]) in blocks.iter().enumerate() {
        prefetch();
        let mut sums = [vectors(*start); ROWS];
        for (step, line) in steps.iter().enumerate() {
            let weights = vectors(*line);
            for (row, sums) in sums.iter_mut().enumerate() {
                let at = row * width + chunk * CHUNK + step * 4;
                // SAFETY: `bytes` holds `ROWS` rows of `width`, as checked above.
                let four = _mm256_set1_epi32(unsafe { four_bytes(tile.bytes, at) });
                for (sum, weights) in sums.iter_mut().zip(weights) {
                    *sum = pinned(_mm256_add_epi16(*sum, _mm256_maddubs_epi16(four, weights)));
                }
            }
        }
        for (total, sum) in totals
            .as_flattened_mut()
            .iter_mut()
            .zip(sums.as_flattened())
        {
            *total = _mm256_add_epi32(*total, _mm256_madd_epi16(*sum, _mm256_set1_epi16(1)));
        }
    }
    let (weight_scales, bias) = (&tile.weight_scales[..LANES], &tile.bias[..LANES]);
    for (row, totals) in totals.into_iter().enumerate() {
        let output = &mut tile.output[row * tile.columns..][..LANES];
        for (half, total) in totals.into_iter().enumerate() {
            // SAFETY: the three slices each hold a panel, which is two vectors.
            unsafe {
                let scale = _mm256_loadu_ps(weight_scales.as_ptr().add(8 * half));
                let scale = _mm256_mul_ps(scale, _mm256_set1_ps(tile.scales[row]));
                let bias = _mm256_loadu_ps(bias.as_ptr().add(8 * half));
                let value = _mm256_fmadd_ps(_mm256_cvtepi32_ps(total), scale, bias);
                _mm256_storeu_ps(output.as_mut_ptr().add(8 * half), value);
            }
        }
    }
}

/// Stops the compiler from regrouping the additions, which makes it run out of registers.
#[target_feature(enable = "avx2")]
#[inline]
fn pinned(mut sum: __m256i) -> __m256i {
    // SAFETY: there is no instruction here, only a comment.
    unsafe {
        std::arch::asm!("/* {0} */", inout(ymm_reg) sum, options(nomem, nostack, preserves_flags));
    }
    sum
}
