//! The layout of a dense layer's output.

use crate::kernels::tiles::{Rows, WIDEST_PANEL};
use crate::kernels::{Aligned, vectorized};

/// A matrix that is stored as vertical strips, each row-major.
///
/// A strip is what one core computes at a time, and in attention it is one head.
#[derive(Default)]
pub(crate) struct Strips {
    values: Aligned<f32>,
    rows: usize,
    /// Columns in a strip.
    width: usize,
}

/// The distance between the rows of a strip with `width` columns.
pub(super) fn stride(width: usize) -> usize {
    width.next_multiple_of(WIDEST_PANEL)
}

impl Strips {
    /// Sets the shape, and returns the values with the length of one strip.
    pub fn reshaped(&mut self, strips: usize, width: usize, rows: usize) -> (&mut [f32], usize) {
        (self.rows, self.width) = (rows, width);
        let strip = rows * stride(width);
        (self.values.resized(strips * strip), strip)
    }

    /// The values, with the length of one strip.
    pub fn values_mut(&mut self) -> (&mut [f32], usize) {
        (&mut self.values, self.rows * stride(self.width))
    }

    pub fn strip(&self, index: usize) -> Rows<'_> {
        let stride = stride(self.width);
        Rows {
            values: &self.values[index * self.rows * stride..][..self.rows * stride],
            stride,
        }
    }

    /// Calls `merge` on each of `target`'s values and the one in the same column of `row`,
    /// counting columns from the start of strip `first`.
    #[inline(always)]
    pub fn merge_row(
        &self,
        row: usize,
        first: usize,
        target: &mut [f32],
        merge: impl Fn(&mut f32, f32),
    ) {
        let (values, stride) = (&*self.values, stride(self.width));
        vectorized(
            #[inline(always)]
            || {
                for (strip, target) in (first..).zip(target.chunks_mut(self.width)) {
                    let source = &values[(strip * self.rows + row) * stride..][..target.len()];
                    let (whole, rest) = target.as_chunks_mut::<WIDEST_PANEL>();
                    let (whole_source, rest_source) = source.as_chunks::<WIDEST_PANEL>();
                    // Fixed-size copies compile to bare vector instructions.
                    for (target, source) in whole.iter_mut().zip(whole_source) {
                        let (mut merged, source) = (*target, *source);
                        merged.iter_mut().zip(source).for_each(|(a, b)| merge(a, b));
                        *target = merged;
                    }
                    rest.iter_mut()
                        .zip(rest_source)
                        .for_each(|(a, b)| merge(a, *b));
                }
            },
        );
    }

    pub fn copy_row(&self, row: usize, target: &mut [f32]) {
        self.merge_row(row, 0, target, |target, value| *target = value);
    }

    pub fn add_row(&self, row: usize, target: &mut [f32]) {
        self.merge_row(row, 0, target, |target, value| *target += value);
    }
}
