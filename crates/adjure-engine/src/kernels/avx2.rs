//! The int8 product for x86 CPUs that have no dot-product instruction.
//!
//! A general kernel must widen every 16-bit product sum at once, which takes a second
//! multiplication. This one adds 16 products in each 16-bit lane before it widens.
//! [`Limits`] keeps the Euclidean length of a lane's activations within 206 and that of
//! its weights within 159. By the Cauchy-Schwarz inequality their dot product is then at
//! most 32,754, so the result is exact for every input. Rotated rows are so even that
//! these bounds leave more precision than the usual seven-bit weights.

#![expect(unsafe_code, reason = "instructions chosen at run time")]

use std::arch::x86_64::*;

use super::{CHUNK, Limits, QuantizedRows};

/// Rounding 16 values adds at most 2 to their length.
pub(crate) const ACTIVATION_LIMITS: Limits = Limits {
    half_chunk_length: 204.0,
    ..Limits::FULL_RANGE
};

/// `vpmaddubsw` saturates unless 255 times the sum of two weights fits in 16 bits.
pub(crate) const WEIGHT_LIMITS: Limits = Limits {
    pair_sum: 127.0,
    half_chunk_length: 157.0,
    ..Limits::FULL_RANGE
};

/// Output channels that are computed together, as two vectors.
const PANEL: usize = 16;

/// Rows that are computed together. Their sums fill 12 of the 16 registers.
const TILE_ROWS: usize = 6;

/// Four bytes for each channel of a panel.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Line([u32; PANEL]);

impl Line {
    #[inline(always)]
    fn vectors(self) -> [__m256i; 2] {
        // SAFETY: both types are 64 bytes of plain integers.
        unsafe { std::mem::transmute(self) }
    }
}

/// A panel's weights for one chunk of the input.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Block {
    /// What each lane starts from, to cancel the 128 that is added to every activation.
    /// The sums on the way may wrap around, as the last one does not.
    start: Line,
    steps: [Line; CHUNK / 4],
}

pub(crate) fn is_available() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

/// The int8 weights of some output channels. One exists only if the CPU can run it.
pub(crate) struct Strip {
    blocks: Vec<Block>,
    scales: Vec<f32>,
}

impl Strip {
    /// The rows must keep [`WEIGHT_LIMITS`], and fill whole panels.
    pub fn new(rows: QuantizedRows) -> Self {
        assert!(is_available() && rows.scales.len().is_multiple_of(PANEL));
        // SAFETY: the CPU has the instructions, as checked above.
        let blocks = unsafe { pack(rows) };
        Self {
            blocks,
            scales: rows.scales.to_vec(),
        }
    }

    /// The rows must keep [`ACTIVATION_LIMITS`].
    pub fn multiply(&self, rows: &QuantizedRows, bias: &[f32], output: &mut [f32]) {
        // SAFETY: `new` checked that the CPU has the instructions.
        unsafe { self.multiply_panels(rows, bias, output) }
    }

    #[target_feature(enable = "avx2,fma")]
    fn multiply_panels(&self, rows: &QuantizedRows, bias: &[f32], output: &mut [f32]) {
        let columns = bias.len();
        let tiles = rows.scales.len().div_ceil(TILE_ROWS);
        for (index, blocks) in self.blocks.chunks_exact(rows.width / CHUNK).enumerate() {
            let channels = index * PANEL..(index + 1) * PANEL;
            let mut panel = Panel {
                blocks,
                scales: &self.scales[channels.clone()],
                bias: &bias[channels.clone()],
                ahead: blocks.as_ptr_range().end.cast(),
                lines_ahead: (size_of::<Block>() / size_of::<Line>()).div_ceil(tiles),
            };
            let inputs = rows
                .bytes
                .chunks(TILE_ROWS * rows.width)
                .zip(rows.scales.chunks(TILE_ROWS));
            for ((bytes, scales), output) in inputs.zip(output.chunks_mut(TILE_ROWS * columns)) {
                let output = &mut output[channels.start..];
                match scales.len() {
                    1 => panel.tile::<1>(bytes, scales, output, columns),
                    2 => panel.tile::<2>(bytes, scales, output, columns),
                    3 => panel.tile::<3>(bytes, scales, output, columns),
                    4 => panel.tile::<4>(bytes, scales, output, columns),
                    5 => panel.tile::<5>(bytes, scales, output, columns),
                    _ => panel.tile::<TILE_ROWS>(bytes, scales, output, columns),
                }
            }
        }
    }
}

#[target_feature(enable = "avx2")]
fn pack(rows: QuantizedRows) -> Vec<Block> {
    let mut blocks = Vec::with_capacity(rows.bytes.len() / (PANEL * CHUNK));
    for panel in rows.bytes.chunks_exact(PANEL * rows.width) {
        for chunk in 0..rows.width / CHUNK {
            let mut block = Block::default();
            for channel in 0..PANEL {
                let bytes = &panel[channel * rows.width + chunk * CHUNK..][..CHUNK];
                for (line, four) in block.steps.iter_mut().zip(bytes.as_chunks().0) {
                    line.0[channel] = u32::from_ne_bytes(*four) ^ 0x8080_8080;
                }
            }
            let mut start = [_mm256_setzero_si256(); 2];
            for line in block.steps {
                for (start, weights) in start.iter_mut().zip(line.vectors()) {
                    let excess = _mm256_maddubs_epi16(_mm256_set1_epi8(i8::MIN), weights);
                    *start = _mm256_sub_epi16(*start, excess);
                }
            }
            // SAFETY: both types are 64 bytes of plain integers.
            block.start = unsafe { std::mem::transmute::<[__m256i; 2], Line>(start) };
            blocks.push(block);
        }
    }
    blocks
}

struct Panel<'a> {
    blocks: &'a [Block],
    scales: &'a [f32],
    bias: &'a [f32],
    /// Weights come from main memory, so each tile prefetches its share of the next panel.
    /// This address is never dereferenced.
    ahead: *const Line,
    lines_ahead: usize,
}

impl Panel<'_> {
    #[target_feature(enable = "avx2,fma")]
    #[inline(never)]
    fn tile<const ROWS: usize>(
        &mut self,
        bytes: &[u8],
        scales: &[f32],
        output: &mut [f32],
        columns: usize,
    ) {
        let width = self.blocks.len() * CHUNK;
        assert_eq!(bytes.len(), ROWS * width);
        let mut totals = [[_mm256_setzero_si256(); 2]; ROWS];
        let mut ahead = self.ahead;
        for (chunk, block) in self.blocks.iter().enumerate() {
            for _ in 0..self.lines_ahead {
                _mm_prefetch::<_MM_HINT_T1>(ahead.cast());
                ahead = ahead.wrapping_add(1);
            }
            let mut sums = [block.start.vectors(); ROWS];
            for (step, line) in block.steps.iter().enumerate() {
                let weights = line.vectors();
                for (row, sums) in sums.iter_mut().enumerate() {
                    let at = row * width + chunk * CHUNK + step * 4;
                    // SAFETY: `bytes` holds `ROWS` rows of `width`, as checked above.
                    let four = unsafe { bytes.as_ptr().add(at).cast::<i32>().read_unaligned() };
                    let four = _mm256_set1_epi32(four);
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
        self.ahead = ahead;
        let (weight_scales, bias) = (&self.scales[..PANEL], &self.bias[..PANEL]);
        for (row, totals) in totals.into_iter().enumerate() {
            let output = &mut output[row * columns..][..PANEL];
            for (half, total) in totals.into_iter().enumerate() {
                // SAFETY: the three slices each hold a panel, which is two vectors.
                unsafe {
                    let scale = _mm256_loadu_ps(weight_scales.as_ptr().add(8 * half));
                    let scale = _mm256_mul_ps(scale, _mm256_set1_ps(scales[row]));
                    let bias = _mm256_loadu_ps(bias.as_ptr().add(8 * half));
                    let value = _mm256_fmadd_ps(_mm256_cvtepi32_ps(total), scale, bias);
                    _mm256_storeu_ps(output.as_mut_ptr().add(8 * half), value);
                }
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
