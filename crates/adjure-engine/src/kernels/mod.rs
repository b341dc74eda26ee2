//! Arithmetic on rows and tiles. Vector instructions are chosen at run time.

mod decode;
pub(crate) mod library;
mod quantize;
mod rotation;
#[cfg(test)]
mod tests;
pub(crate) mod tiles;
#[cfg(target_arch = "x86_64")]
pub(crate) mod x86;

use std::ops::{Deref, DerefMut};

use rten_simd::ops::BitOps;
use rten_simd::{Isa, Simd, SimdOp};

pub(crate) use decode::Format;
pub(crate) use quantize::{Limits, QuantizedRows};
pub(crate) use rotation::Rotation;

/// Rows that enter a dense layer are padded to a multiple of this many values, which is
/// four of the widest vectors.
pub(crate) const ROW_STEP: usize = 64;

/// The run of a row's values that the AVX2 kernel sums in 16 bits.
const CHUNK: usize = 32;

/// Runs plain loops with the widest instructions that the CPU has.
///
/// Mark the closure `#[inline(always)]`, or it is compiled for the baseline CPU.
#[inline(always)]
pub(crate) fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    struct Work<F>(F);
    impl<T, F: FnOnce() -> T> SimdOp for Work<F> {
        type Output = T;

        #[inline(always)]
        fn eval<I: Isa>(self, _: I) -> T {
            self.0()
        }
    }
    Work(work).dispatch()
}

/// Swaps each lane with the one `distance` away, a power of two. Compiles to one shuffle.
#[inline(always)]
fn swap_lanes<I: Isa>(isa: I, x: I::F32, distance: usize) -> I::F32 {
    let ops = isa.f32();
    let lanes = x.to_array();
    let mut swapped = lanes;
    for lane in 0..ops.len() {
        swapped[lane] = lanes[(lane ^ distance) % ops.len()];
    }
    ops.load(swapped.as_ref())
}

/// A reusable buffer that starts on a cache line, so that no vector straddles two.
#[derive(Default)]
pub(crate) struct Aligned<T> {
    values: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Copy + Default> Aligned<T> {
    /// Sets the length. The contents are unspecified, unless it is shrinking.
    pub fn resized(&mut self, len: usize) -> &mut [T] {
        const LINE: usize = 64;
        if self.start + len > self.values.len() {
            self.values = vec![T::default(); len + LINE];
            self.start = self.values.as_ptr().align_offset(LINE).min(LINE);
        }
        self.len = len;
        self
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.values[self.start..][..self.len]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values[self.start..][..self.len]
    }
}
