//! The kernel for AVX-512 VNNI, whose one instruction sums four products in 32 bits.

use std::arch::x86_64::*;

use super::{LANES, Line, Tile, four_bytes};
use crate::kernels::{QuantizedRows, ROW_STEP};

/// Output channels that are computed together, as two vectors.
pub(super) const PANEL: usize = 2 * LANES;

/// Rows that are computed together. More would run out of registers for their addresses.
pub(super) const TILE_ROWS: usize = 8;

pub(super) const BY_HEIGHT: [unsafe fn(Tile); TILE_ROWS] = [
    multiply::<1>,
    multiply::<2>,
    multiply::<3>,
    multiply::<4>,
    multiply::<5>,
    multiply::<6>,
    multiply::<7>,
    multiply::<8>,
];

pub(super) fn is_available() -> bool {
    is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni")
}

#[inline(always)]
fn vector(line: Line) -> __m512i {
    // SAFETY: both types are 64 bytes of plain integers.
    unsafe { std::mem::transmute(line) }
}

/// A panel has two lines for every four inputs. Two more lines hold what the sums start
/// from, which cancels the 128 that is added to every activation.
#[target_feature(enable = "avx512f,avx512vnni")]
pub(super) fn pack(rows: QuantizedRows) -> Vec<Line> {
    let width = rows.width;
    let mut lines = Vec::with_capacity(rows.scales.len() / PANEL * (width / 2 + 2));
    for panel in rows.bytes.chunks_exact(PANEL * width) {
        let mut excess = [_mm512_setzero_si512(); 2];
        for column in (0..width).step_by(4) {
            for (half, excess) in excess.iter_mut().enumerate() {
                let line = Line::gather(&panel[half * LANES * width..], width, column);
                *excess = _mm512_dpbusd_epi32(*excess, _mm512_set1_epi8(i8::MIN), vector(line));
                lines.push(line);
            }
        }
        for excess in excess {
            let start = _mm512_sub_epi32(_mm512_setzero_si512(), excess);
            // SAFETY: both types are 64 bytes of plain integers.
            lines.push(unsafe { std::mem::transmute::<__m512i, Line>(start) });
        }
    }
    lines
}

#[target_feature(enable = "avx512f,avx512vnni")]
fn multiply<const ROWS: usize>(tile: Tile) {
    let (blocks, start) = tile.lines.as_chunks::<{ ROW_STEP / 2 }>();
    let width = blocks.len() * ROW_STEP;
    assert_eq!(tile.bytes.len(), ROWS * width);
    let mut sums = [[vector(start[0]), vector(start[1])]; ROWS];
    let mut prefetch = tile.ahead.over(blocks.len());
    for (index, block) in blocks.iter().enumerate() {
        prefetch();
        for (step, lines) in block.as_chunks::<2>().0.iter().enumerate() {
            for (row, sums) in sums.iter_mut().enumerate() {
                let at = row * width + index * ROW_STEP + step * 4;
                // SAFETY: `bytes` holds `ROWS` rows of `width`, as checked above.
                let four = _mm512_set1_epi32(unsafe { four_bytes(tile.bytes, at) });
                for (sum, line) in sums.iter_mut().zip(lines) {
                    *sum = _mm512_dpbusd_epi32(*sum, four, vector(*line));
                }
            }
        }
    }
    let (weight_scales, bias) = (&tile.weight_scales[..PANEL], &tile.bias[..PANEL]);
    for (row, sums) in sums.into_iter().enumerate() {
        let output = &mut tile.output[row * tile.columns..][..PANEL];
        for (half, sum) in sums.into_iter().enumerate() {
            // SAFETY: the three slices each hold a panel, which is two vectors.
            unsafe {
                let scale = _mm512_loadu_ps(weight_scales.as_ptr().add(LANES * half));
                let scale = _mm512_mul_ps(scale, _mm512_set1_ps(tile.scales[row]));
                let bias = _mm512_loadu_ps(bias.as_ptr().add(LANES * half));
                let value = _mm512_fmadd_ps(_mm512_cvtepi32_ps(sum), scale, bias);
                _mm512_storeu_ps(output.as_mut_ptr().add(LANES * half), value);
            }
        }
    }
}
