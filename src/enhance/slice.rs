//! Reads a bilateral grid trilinearly at each sample of a row, and applies what it finds there.
//!
//! The grid is blended to the row once. Between two columns, each value is then a bilinear function
//! of place and level, whose four terms are picked by level with a permute.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec4;
use ndarray::Array3;

use crate::simd::lookup;

/// Rows of samples are this much longer than the picture, so that a vector may run past its end.
pub const OVERHANG: usize = 16;
/// The intervals between levels that one permute can choose from.
const BANK: usize = 8;

/// A grid laid out for slicing: `[row][column][bank][value][at the level, step to the next][interval]`.
#[derive(Default)]
pub struct Table {
    entries: Vec<[f32; BANK]>,
    rows: usize,
    columns: usize,
    intervals: usize,
    values: usize,
}

impl Table {
    /// Each level of `grid` holds this many `values`. There are at least two levels.
    pub fn fill(&mut self, grid: &Array3<f32>, values: usize) {
        let (rows, columns, channels) = grid.dim();
        let intervals = channels / values - 1;
        (self.rows, self.columns, self.intervals, self.values) = (rows, columns, intervals, values);
        self.entries.clear();
        for node in grid.as_slice().expect("grids are contiguous").chunks_exact(channels) {
            for (bank, value) in
                (0..self.banks()).flat_map(|bank| (0..values).map(move |value| (bank, value)))
            {
                let level: [f32; BANK + 1] =
                    std::array::from_fn(|index| node[(bank * BANK + index).min(intervals) * values + value]);
                self.entries.push(std::array::from_fn(|index| level[index]));
                self.entries.push(std::array::from_fn(|index| level[index + 1] - level[index]));
            }
        }
    }

    fn banks(&self) -> usize {
        self.intervals.div_ceil(BANK)
    }
}

/// Where a row's samples lie, in fractions of the frame.
#[derive(Clone, Copy)]
pub struct Places {
    pub y: f32,
    pub first_x: f32,
    pub spacing: f32,
    pub count: usize,
}

/// One row to slice.
#[derive(Clone, Copy)]
pub struct Slice<'a> {
    pub table: &'a Table,
    pub places: Places,
    /// From the inputs to the guide, in 0..1.
    pub guide: Vec4,
    pub inputs: [&'a [f32]; 3],
}

impl Slice<'_> {
    /// Each output takes the next `TERMS` values, from `first_value` on: 4 for an affine function of
    /// the inputs, or 1 for the value itself.
    #[inline(always)]
    pub fn run<S: Simd, const OUTPUTS: usize, const TERMS: usize>(
        self,
        simd: S,
        first_value: usize,
        blended: &mut Vec<[f32; BANK]>,
        outputs: [&mut [f32]; OUTPUTS],
    ) {
        if self.table.intervals <= BANK {
            self.slice_row::<S, OUTPUTS, TERMS, false>(simd, first_value, blended, outputs);
        } else {
            self.slice_row::<S, OUTPUTS, TERMS, true>(simd, first_value, blended, outputs);
        }
    }

    /// It is never inlined: all its variants in one function take the compiler minutes.
    #[simd]
    #[inline(never)]
    fn slice_row<S: Simd, const OUTPUTS: usize, const TERMS: usize, const BANKED: bool>(
        self,
        simd: S,
        first_value: usize,
        blended: &mut Vec<[f32; BANK]>,
        mut outputs: [&mut [f32]; OUTPUTS],
    ) {
        let (table, places, wanted) = (self.table, self.places, 2 * OUTPUTS * TERMS);
        self.blend_rows(first_value, wanted, blended);
        let node = wanted * table.banks();
        let (first, spacing) =
            (places.first_x * table.columns as f32 - 0.5, places.spacing * table.columns as f32);
        let mut start = 0;
        for column in 0..table.columns.max(2) - 1 {
            let end = if column + 2 >= table.columns {
                places.count
            } else {
                (((column as f32 + 1.0 - first) / spacing).ceil() as usize).min(places.count)
            };
            let cell = Cell {
                left: &blended[column * node..][..node],
                right: &blended[(column + 1).min(table.columns - 1) * node..][..node],
                first: first - column as f32,
                spacing,
                // A vector that runs into the next cell is written over by that.
                samples: start..start + (end - start).next_multiple_of(S::f32s::LEN),
            };
            self.cell::<S, OUTPUTS, TERMS, BANKED>(simd, cell, &mut outputs);
            start = end;
        }
    }

    #[inline(always)]
    fn cell<S: Simd, const OUTPUTS: usize, const TERMS: usize, const BANKED: bool>(
        &self,
        simd: S,
        cell: Cell,
        outputs: &mut [&mut [f32]; OUTPUTS],
    ) {
        let (width, wanted, intervals) = (S::f32s::LEN, 2 * OUTPUTS * TERMS, self.table.intervals as i32);
        let guide = self.guide * intervals as f32;
        let bank = |bank: usize| {
            [cell.left, cell.right].map(|entries| -> &[[Ramp; TERMS]; OUTPUTS] {
                entries[bank * wanted..][..wanted].as_chunks().0.as_chunks().0.try_into().expect("one bank")
            })
        };
        let first_bank = bank(0);
        let [a, b, c] = self.inputs;
        let Range { start, end } = cell.samples;
        let vectors = a[start..end]
            .chunks_exact(width)
            .zip(b[start..end].chunks_exact(width))
            .zip(c[start..end].chunks_exact(width));
        let mut x = S::f32s::from_fn(simd, |lane| lane as f32) + start as f32;
        for (index, ((a, b), c)) in vectors.enumerate() {
            let input =
                [S::f32s::from_slice(simd, a), S::f32s::from_slice(simd, b), S::f32s::from_slice(simd, c)];
            let level = input[0].mul_add_precise(
                guide.x,
                input[1].mul_add_precise(guide.y, input[2].mul_add_precise(guide.z, guide.w)),
            );
            let level = level.clamp(0.0, intervals as f32);
            let interval = level.to_int::<S::i32s>().min(intervals - 1);
            let place = Place::<S> {
                interval: if BANKED { interval & (BANK as i32 - 1) } else { interval },
                up: level - interval.to_float::<S::f32s>(),
                across: x.mul_add_precise(cell.spacing, cell.first).clamp(0.0, 1.0),
                input,
            };
            let shared = interval[0] as usize;
            let results = if interval.simd_eq(interval[0]).all_true() {
                // Neighbours are mostly of a level, and then need no permutes.
                place.apply(simd, if BANKED { bank(shared / BANK) } else { first_bank }, Some(shared % BANK))
            } else if BANKED {
                let mut results = [level; OUTPUTS];
                for index in interval.reduce_min() as usize / BANK..interval.reduce_max() as usize / BANK + 1
                {
                    let reached = interval.simd_ge((index * BANK) as i32);
                    for (result, found) in results.iter_mut().zip(place.apply(simd, bank(index), None)) {
                        *result = reached.select(found, *result);
                    }
                }
                results
            } else {
                place.apply(simd, first_bank, None)
            };
            for (result, output) in results.iter().zip(&mut *outputs) {
                result.store_slice(&mut output[start + index * width..][..width]);
            }
            x += width as f32;
        }
    }

    /// Interpolates the wanted entries of each node to this row.
    #[inline(always)]
    fn blend_rows(&self, first_value: usize, wanted: usize, blended: &mut Vec<[f32; BANK]>) {
        let Table { entries, rows, columns, values, .. } = self.table;
        let position = (self.places.y * *rows as f32 - 0.5).clamp(0.0, *rows as f32 - 1.0);
        let (above, down, groups) = (position as usize, position.fract(), columns * self.table.banks());
        blended.resize(groups * wanted, [0.0; BANK]);
        for (group, blended) in blended.chunks_exact_mut(wanted).enumerate() {
            let of = |row: usize| {
                entries[2 * ((row * groups + group) * values + first_value)..][..wanted].as_flattened()
            };
            for ((value, a), b) in
                blended.as_flattened_mut().iter_mut().zip(of(above)).zip(of((above + 1).min(rows - 1)))
            {
                *value = a + (b - a) * down;
            }
        }
    }
}

/// The samples between two columns of the grid.
struct Cell<'a> {
    left: &'a [[f32; BANK]],
    right: &'a [[f32; BANK]],
    /// Sample `x` is `first + x * spacing` of the way across.
    first: f32,
    spacing: f32,
    samples: Range<usize>,
}

/// A value at each level, and its step to the next.
type Ramp = [[f32; BANK]; 2];

struct Place<S: Simd> {
    interval: S::i32s,
    up: S::f32s,
    across: S::f32s,
    input: [S::f32s; 3],
}

impl<S: Simd> Place<S> {
    /// `shared` is the interval, if all lanes have the same.
    #[inline(always)]
    fn apply<const OUTPUTS: usize, const TERMS: usize>(
        &self,
        simd: S,
        [left, right]: [&[[Ramp; TERMS]; OUTPUTS]; 2],
        shared: Option<usize>,
    ) -> [S::f32s; OUTPUTS] {
        let mut results = [self.up; OUTPUTS];
        for (output, result) in results.iter_mut().enumerate() {
            let left = self.at_column(simd, &left[output], shared);
            *result =
                (self.at_column(simd, &right[output], shared) - left).mul_add_precise(self.across, left);
        }
        results
    }

    #[inline(always)]
    fn at_column<const TERMS: usize>(
        &self,
        simd: S,
        terms: &[Ramp; TERMS],
        shared: Option<usize>,
    ) -> S::f32s {
        let mut sum = self.at_level(simd, &terms[TERMS - 1], shared);
        for (ramp, input) in terms[..TERMS - 1].iter().zip(self.input) {
            sum = self.at_level(simd, ramp, shared).mul_add_precise(input, sum);
        }
        sum
    }

    #[inline(always)]
    fn at_level(&self, simd: S, [value, step]: &Ramp, shared: Option<usize>) -> S::f32s {
        match shared {
            Some(interval) => self.up.mul_add_precise(step[interval], value[interval]),
            None => {
                self.up.mul_add_precise(lookup(simd, step, self.interval), lookup(simd, value, self.interval))
            }
        }
    }
}
