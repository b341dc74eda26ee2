//! Int8 products for x86 CPUs.
//!
//! Unlike a general library's, they read the activations as they are, write scaled `f32`
//! straight from the registers, and fetch the next weights from memory while they compute.

#![expect(unsafe_code, reason = "instructions chosen at run time")]

mod avx2;
mod vnni;

use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};

use super::{Limits, QuantizedRows};

/// The output channels in a [`Line`].
const LANES: usize = 16;

/// Four weights for each of some output channels: one cache line.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Line([u32; LANES]);

impl Line {
    /// Weights `column..column + 4` of the first channels in `bytes`, as signed bytes.
    #[inline(always)]
    fn gather(bytes: &[u8], width: usize, column: usize) -> Self {
        assert!((LANES - 1) * width + column + 4 <= bytes.len());
        Self(std::array::from_fn(|channel| {
            // SAFETY: the last channel's bytes are in bounds, as checked above.
            unsafe { four_bytes(bytes, channel * width + column) }.cast_unsigned() ^ 0x8080_8080
        }))
    }
}

/// # Safety
///
/// `at + 4` must not exceed the length of `bytes`.
#[inline(always)]
unsafe fn four_bytes(bytes: &[u8], at: usize) -> i32 {
    // SAFETY: the caller keeps the read in bounds.
    unsafe { bytes.as_ptr().add(at).cast::<i32>().read_unaligned() }
}

#[derive(Clone, Copy)]
enum Instructions {
    Vnni,
    Avx2,
}

/// A kernel. One exists only if the CPU can run it.
#[derive(Clone, Copy)]
pub(crate) struct Kernel(Instructions);

impl Kernel {
    /// The kernels that this CPU can run, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [
            (Instructions::Vnni, vnni::is_available()),
            (Instructions::Avx2, avx2::is_available()),
        ]
        .into_iter()
        .filter_map(|(instructions, runs)| runs.then_some(Self(instructions)))
    }

    pub fn weight_limits(self) -> Limits {
        match self.0 {
            Instructions::Vnni => Limits::FULL_RANGE,
            Instructions::Avx2 => avx2::WEIGHT_LIMITS,
        }
    }

    pub fn activation_limits(self) -> Limits {
        match self.0 {
            Instructions::Vnni => Limits::FULL_RANGE,
            Instructions::Avx2 => avx2::ACTIVATION_LIMITS,
        }
    }

    /// The output channels and the most rows that are computed together.
    fn tile_shape(self) -> (usize, usize) {
        match self.0 {
            Instructions::Vnni => (vnni::PANEL, vnni::TILE_ROWS),
            Instructions::Avx2 => (LANES, avx2::TILE_ROWS),
        }
    }
}

/// The int8 weights of some output channels, as panels of equal length.
pub(crate) struct Strip {
    kernel: Kernel,
    lines: Vec<Line>,
    scales: Vec<f32>,
}

impl Strip {
    /// The rows must keep the kernel's weight limits, and fill whole panels.
    pub fn new(kernel: Kernel, rows: QuantizedRows) -> Self {
        assert!(rows.scales.len().is_multiple_of(kernel.tile_shape().0));
        // SAFETY: the kernel exists, so the CPU has its instructions.
        let lines = unsafe {
            match kernel.0 {
                Instructions::Vnni => vnni::pack(rows),
                Instructions::Avx2 => avx2::pack(rows),
            }
        };
        Self {
            kernel,
            lines,
            scales: rows.scales.to_vec(),
        }
    }

    /// The rows must keep the kernel's activation limits. `next` is the strip likely to follow.
    pub fn multiply(&self, rows: &QuantizedRows, bias: &[f32], output: &mut [f32], next: &Self) {
        let (columns, count) = (self.scales.len(), rows.scales.len());
        let (channels, tallest) = self.kernel.tile_shape();
        let tiles = count.div_ceil(tallest);
        let panels = self.lines.chunks(self.lines.len() / (columns / channels));
        let following = panels.clone().skip(1).chain([&next.lines[..]]);
        for (index, (lines, following)) in panels.zip(following).enumerate() {
            let channels = index * channels..(index + 1) * channels;
            let mut first = 0;
            // Tiles of even height, since a very short one leaves the multipliers idle.
            for left in (1..=tiles).rev() {
                let height = (count - first).div_ceil(left);
                let share = lines.len().div_ceil(tiles);
                let tile = Tile {
                    bytes: &rows.bytes[first * rows.width..][..height * rows.width],
                    scales: &rows.scales[first..][..height],
                    lines,
                    weight_scales: &self.scales[channels.clone()],
                    bias: &bias[channels.clone()],
                    output: &mut output[first * columns + channels.start..],
                    columns,
                    ahead: Ahead {
                        line: following.as_ptr().wrapping_add((tiles - left) * share),
                        share,
                    },
                };
                // SAFETY: the kernel exists, so the CPU has its instructions.
                unsafe {
                    match self.kernel.0 {
                        Instructions::Vnni => vnni::BY_HEIGHT[height - 1](tile),
                        Instructions::Avx2 => avx2::BY_HEIGHT[height - 1](tile),
                    }
                }
                first += height;
            }
        }
    }
}

/// A few rows of activations, one panel of weights, and the place for their product.
struct Tile<'a> {
    bytes: &'a [u8],
    scales: &'a [f32],
    lines: &'a [Line],
    weight_scales: &'a [f32],
    bias: &'a [f32],
    output: &'a mut [f32],
    /// The distance between the rows of `output`.
    columns: usize,
    ahead: Ahead,
}

/// Weights come from main memory, so each tile prefetches its share of the next panel.
struct Ahead {
    /// Never dereferenced.
    line: *const Line,
    share: usize,
}

impl Ahead {
    /// A function that prefetches the whole share over `steps` calls.
    #[inline(always)]
    fn over(self, steps: usize) -> impl FnMut() {
        let (mut line, at_a_time) = (self.line, self.share.div_ceil(steps));
        move || {
            for _ in 0..at_a_time {
                // SAFETY: every x86-64 CPU has the instruction, and it accepts any address.
                unsafe { _mm_prefetch::<_MM_HINT_T1>(line.cast()) };
                line = line.wrapping_add(1);
            }
        }
    }
}
