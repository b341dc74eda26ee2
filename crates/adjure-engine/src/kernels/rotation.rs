//! The rotation that makes eight bits enough.
//!
//! A few channels of a transformer's activations are far larger than the rest, and would
//! leave the others no precision. Rotating both the activations and the weights keeps
//! every dot product and spreads those channels evenly, with no calibration data.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp};

use super::{Aligned, ROW_STEP, swap_lanes};

/// A fixed orthogonal map on rows of one width: sign flips, a Walsh-Hadamard transform on
/// the largest power-of-two blocks that divide the row, and a reflection across the blocks.
pub(crate) struct Rotation {
    /// The sign flips, times the factor that keeps the transform's length.
    signs: Aligned<f32>,
}

impl Rotation {
    /// `width` must be a multiple of [`ROW_STEP`].
    pub fn new(width: usize) -> Self {
        assert!(width.is_multiple_of(ROW_STEP));
        let size = (block_size(width) as f32).sqrt().recip();
        let mut signs = Aligned::default();
        let mut state = 0x9e37_79b9_u32;
        for sign in signs.resized(width) {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            *sign = if state >> 31 == 0 { size } else { -size };
        }
        Self { signs }
    }

    pub fn apply(&self, row: &mut [f32]) {
        assert_eq!(row.len(), self.signs.len());
        Rotate {
            signs: &self.signs,
            row,
        }
        .dispatch();
    }
}

fn block_size(width: usize) -> usize {
    1 << width.trailing_zeros()
}

struct Rotate<'a> {
    signs: &'a [f32],
    row: &'a mut [f32],
}

impl SimdOp for Rotate<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self { signs, row } = self;
        let ops = isa.f32();
        let lanes = ops.len();
        for (values, signs) in row
            .chunks_exact_mut(4 * lanes)
            .zip(signs.chunks_exact(4 * lanes))
        {
            let mut x = [ops.zero(); 4];
            for (index, x) in x.iter_mut().enumerate() {
                *x = ops.mul(
                    ops.load(&values[index * lanes..]),
                    ops.load(&signs[index * lanes..]),
                );
                *x = across_lanes::<I, 1>(isa, *x);
                *x = across_lanes::<I, 2>(isa, *x);
                *x = across_lanes::<I, 4>(isa, *x);
                *x = across_lanes::<I, 8>(isa, *x);
            }
            for (index, x) in across_vectors(isa, x).into_iter().enumerate() {
                ops.store(x, &mut values[index * lanes..]);
            }
        }
        let block = block_size(row.len());
        let mut distance = 4 * lanes;
        while distance < block {
            distance *= match block / distance {
                2 => pass::<I, 2>(isa, row, distance),
                4 | 16 => pass::<I, 4>(isa, row, distance),
                _ => pass::<I, 8>(isa, row, distance),
            };
        }
        match row.len() / block {
            1 => {}
            // The usual case, spelled out so that its loops unroll.
            3 => reflect(isa, row, block, 3),
            blocks => reflect(isa, row, block, blocks),
        }
    }
}

/// One stage of the transform inside a vector.
#[inline(always)]
fn across_lanes<I: Isa, const DISTANCE: usize>(isa: I, x: I::F32) -> I::F32 {
    let ops = isa.f32();
    if DISTANCE >= ops.len() {
        return x;
    }
    let mut signs = ops.one().to_array();
    for lane in 0..ops.len() {
        signs[lane] = if lane & DISTANCE == 0 { 1.0 } else { -1.0 };
    }
    ops.mul_add(x, ops.load(signs.as_ref()), swap_lanes(isa, x, DISTANCE))
}

/// The transform of `N` vectors, lane by lane.
#[inline(always)]
fn across_vectors<I: Isa, const N: usize>(isa: I, mut x: [I::F32; N]) -> [I::F32; N] {
    let ops = isa.f32();
    for stage in 0..N.ilog2() {
        let before = x;
        for (index, x) in x.iter_mut().enumerate() {
            let other = before[index ^ (1 << stage)];
            *x = if index >> stage & 1 == 0 {
                ops.add(*x, other)
            } else {
                ops.sub(other, *x)
            };
        }
    }
    x
}

/// Transforms every `N` values that lie `distance` apart, and returns `N`.
#[inline(always)]
fn pass<I: Isa, const N: usize>(isa: I, row: &mut [f32], distance: usize) -> usize {
    let ops = isa.f32();
    for group in row.chunks_exact_mut(N * distance) {
        let mut parts = group.chunks_exact_mut(distance);
        let mut parts: [&mut [f32]; N] = std::array::from_fn(|_| parts.next().unwrap_or_default());
        for vector in 0..distance / ops.len() {
            let start = vector * ops.len();
            let mut x = [ops.zero(); N];
            for (x, part) in x.iter_mut().zip(&parts) {
                *x = ops.load(&part[start..start + ops.len()]);
            }
            for (x, part) in across_vectors(isa, x).into_iter().zip(&mut parts) {
                ops.store(x, &mut part[start..start + ops.len()]);
            }
        }
    }
    N
}

/// Subtracts twice the mean block from each block, which is a Householder reflection.
#[inline(always)]
fn reflect<I: Isa>(isa: I, row: &mut [f32], block: usize, blocks: usize) {
    let ops = isa.f32();
    let factor = ops.splat(-2.0 / blocks as f32);
    for vector in 0..block / ops.len() {
        let place = |index: usize| {
            let start = index * block + vector * ops.len();
            start..start + ops.len()
        };
        let mut sum = ops.load(&row[place(0)]);
        for index in 1..blocks {
            sum = ops.add(sum, ops.load(&row[place(index)]));
        }
        for index in 0..blocks {
            let values = &mut row[place(index)];
            ops.store(ops.mul_add(sum, factor, ops.load(values)), values);
        }
    }
}
