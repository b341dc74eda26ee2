//! The small f32 products inside attention.
//!
//! They are too small to repay a library's packing, and relative positions need only a
//! diagonal band of theirs.

use std::ops::Range;

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

/// Rows that are computed together.
const TILE_ROWS: usize = 4;

/// A multiple of the panel width on every CPU.
pub(crate) const WIDEST_PANEL: usize = 32;

/// Columns that are computed together: two vectors.
#[inline(always)]
pub(crate) fn panel_width<I: Isa>(isa: I) -> usize {
    2 * isa.f32().len()
}

/// A row-major matrix.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub values: &'a [f32],
    pub stride: usize,
}

impl<'a> Rows<'a> {
    #[inline(always)]
    pub fn row(self, index: usize, len: usize) -> &'a [f32] {
        &self.values[index * self.stride..][..len]
    }
}

/// Lays `count` vectors of length `depth` out as the columns of consecutive panels.
#[inline(always)]
pub(crate) fn transpose_into_panels<'a, I: Isa>(
    isa: I,
    vector: impl Fn(usize) -> &'a [f32],
    count: usize,
    depth: usize,
    panels: &mut [f32],
) {
    let width = panel_width(isa);
    for index in 0..count {
        let panel = &mut panels[index / width * width * depth..][..width * depth];
        for (line, value) in panel.chunks_exact_mut(width).zip(vector(index)) {
            line[index % width] = *value;
        }
    }
}

/// Multiplies `rows` of `a` by the panel of `b` that starts at `column`, and passes each
/// row's index and result to `emit`.
#[inline(always)]
pub(crate) fn multiply<I: Isa>(
    isa: I,
    a: Rows,
    rows: Range<usize>,
    b: Rows,
    column: usize,
    mut emit: impl FnMut(usize, [I::F32; 2]),
) {
    let mut first = rows.start;
    // Only AVX-512 has the registers for a taller tile.
    while isa.f32().len() == 16 && first + TILE_ROWS < rows.end {
        tile::<I, { 2 * TILE_ROWS }>(isa, a, first..rows.end, b, column, &mut emit);
        first += 2 * TILE_ROWS;
    }
    for first in (first..rows.end).step_by(TILE_ROWS) {
        tile::<I, TILE_ROWS>(isa, a, first..rows.end, b, column, &mut emit);
    }
}

/// Does the first `ROWS` of `rows` for [`multiply`].
#[inline(always)]
fn tile<I: Isa, const ROWS: usize>(
    isa: I,
    a: Rows,
    rows: Range<usize>,
    b: Rows,
    column: usize,
    emit: &mut impl FnMut(usize, [I::F32; 2]),
) {
    let ops = isa.f32();
    let depth = b.values.len() / b.stride;
    assert!(column + panel_width(isa) <= b.stride);
    // A short tile repeats its last row.
    let mut tile = [a.row(rows.start, depth); ROWS];
    for (index, row) in tile.iter_mut().enumerate() {
        *row = a.row((rows.start + index).min(rows.end - 1), depth);
    }
    let mut sums = [[ops.zero(); 2]; ROWS];
    for (step, line) in (0..depth).zip(b.values.chunks_exact(b.stride)) {
        let line = &line[column..column + panel_width(isa)];
        let line = [ops.load(line), ops.load(&line[ops.len()..])];
        for (sums, row) in sums.iter_mut().zip(tile) {
            let value = ops.splat(row[step]);
            *sums = [
                ops.mul_add(value, line[0], sums[0]),
                ops.mul_add(value, line[1], sums[1]),
            ];
        }
    }
    for (index, sums) in sums.into_iter().enumerate() {
        if rows.start + index < rows.end {
            emit(rows.start + index, sums);
        }
    }
}

#[inline(always)]
pub(crate) fn store<I: Isa>(isa: I, sums: [I::F32; 2], output: &mut [f32]) {
    let ops = isa.f32();
    let output = &mut output[..panel_width(isa)];
    ops.store(sums[0], output);
    ops.store(sums[1], &mut output[ops.len()..]);
}

#[inline(always)]
pub(crate) fn accumulate<I: Isa>(isa: I, sums: [I::F32; 2], output: &mut [f32]) {
    let ops = isa.f32();
    let low = ops.add(sums[0], ops.load(output));
    let high = ops.add(sums[1], ops.load(&output[ops.len()..]));
    store(isa, [low, high], output);
}

/// One vector for each offset in `-reach..reach`, in panels.
pub(crate) struct OffsetTable {
    panels: super::Aligned<f32>,
    reach: usize,
    depth: usize,
}

impl OffsetTable {
    /// `reach` must be a multiple of [`WIDEST_PANEL`].
    pub fn new<'a>(reach: usize, depth: usize, vector: &dyn Fn(isize) -> &'a [f32]) -> Self {
        struct Fill<'a, 'b>(&'b mut OffsetTable, &'b dyn Fn(isize) -> &'a [f32]);
        impl SimdOp for Fill<'_, '_> {
            type Output = ();

            fn eval<I: Isa>(self, isa: I) {
                let OffsetTable {
                    panels,
                    reach,
                    depth,
                } = self.0;
                let vector = |index: usize| self.1(index as isize - *reach as isize);
                transpose_into_panels(
                    isa,
                    vector,
                    2 * *reach,
                    *depth,
                    panels.resized(2 * *reach * *depth),
                );
            }
        }
        let mut table = Self {
            panels: super::Aligned::default(),
            reach,
            depth,
        };
        Fill(&mut table, vector).dispatch();
        table
    }

    /// For each `row` and `column`, writes the dot product of `a[row]` and the vector at
    /// offset `column - row`.
    ///
    /// The output has a line of `stride` values for each row. Its columns start
    /// [`WIDEST_PANEL`] values in, and that many on either side may be overwritten.
    #[inline(always)]
    pub fn band<I: Isa>(
        &self,
        isa: I,
        a: Rows,
        rows: Range<usize>,
        columns: Range<usize>,
        output: &mut [f32],
        stride: usize,
    ) {
        let width = panel_width(isa);
        // Column `c` of row `r` is at index `c + reach - r` of the table.
        let (low, high) = (columns.start + self.reach, columns.end + self.reach);
        for panel in (low + 1 - rows.end) / width..(high - rows.start).div_ceil(width) {
            let index = panel * width;
            let touched =
                rows.start.max((low + 1).saturating_sub(index + width))..rows.end.min(high - index);
            let values = &self.panels[index * self.depth..][..width * self.depth];
            multiply(
                isa,
                a,
                touched,
                Rows {
                    values,
                    stride: width,
                },
                0,
                #[inline(always)]
                |row, sums| {
                    let start = (row - rows.start) * stride + WIDEST_PANEL + index + row - low;
                    store(isa, sums, &mut output[start..]);
                },
            );
        }
    }
}
