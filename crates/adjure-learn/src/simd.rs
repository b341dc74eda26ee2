//! The few inner loops, written so that the compiler vectorises them.

use rten_simd::{Isa, SimdOp};

/// Eight numbers. Rows of weights are padded to whole lanes, so their loops have no tail.
pub(crate) type Lane = [f32; 8];

/// Runs `work` compiled for the widest vectors of this CPU. Mark the closure `#[inline(always)]`.
///
/// Nothing is fused or reordered, so the result is the same on every CPU.
pub(crate) fn widest<T>(work: impl FnOnce() -> T) -> T {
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

/// Adds `factor` times `from` to `to`.
#[inline(always)]
pub(crate) fn add_lanes(to: &mut [Lane], factor: f32, from: &[Lane]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to = std::array::from_fn(|i| to[i] + factor * from[i]);
    }
}

/// Adds `factor` times `from` to `to`.
#[inline(always)]
pub(crate) fn add_scaled<T: Copy + Into<f32>>(to: &mut [f32], factor: f32, from: &[T]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to += factor * (*from).into();
    }
}

/// The dot product of two vectors.
#[inline(always)]
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_tail), (b, b_tail)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|i| sums[i] + a[i] * b[i]);
    }
    let tail = a_tail.iter().zip(b_tail).map(|(a, b)| a * b);
    sums.into_iter().chain(tail).sum()
}
