//! Reads a bilateral grid trilinearly at each sample of a row, and applies what it finds there.
//!
//! The grid is blended to the row once. Between two columns, each value is then a bilinear function
//! of place and level, whose four terms are picked by level with a permute. Samples are taken in pairs,
//! the even ones in one vector and the odd ones in another, so that subsampled chroma lines up with both.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;
use glam::Vec4;
use ndarray::Array3;

use super::samples::load;
use crate::frame::{Component, FrameInfo};
use crate::simd::{lookup, prefetch_for_later};

/// The intervals between levels that one permute can choose from.
const BANK: usize = 8;

/// A value at each level, and its step to the next. It fills one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Ramp([[f32; BANK]; 2]);

/// A grid laid out for slicing: `[row][column][bank][value]`.
#[derive(Default)]
pub struct Table {
    ramps: Vec<Ramp>,
    rows: usize,
    columns: usize,
    intervals: usize,
    values: usize,
}

impl Table {
    /// Each level of `grid` holds one value for each of `scales`, by which it is multiplied. There are at least
    /// two levels.
    pub fn fill<const VALUES: usize>(&mut self, grid: &Array3<f32>, scales: [f32; VALUES]) {
        let (rows, columns, channels) = grid.dim();
        let intervals = channels / VALUES - 1;
        (self.rows, self.columns, self.intervals, self.values) = (rows, columns, intervals, VALUES);
        let banks = self.banks();
        self.ramps.resize(rows * columns * banks * VALUES, Ramp::default());
        let nodes = grid.as_slice().expect("grids are contiguous").chunks_exact(channels);
        for (node, ramps) in nodes.zip(self.ramps.chunks_exact_mut(banks * VALUES)) {
            let node = node.as_chunks::<VALUES>().0;
            for (bank, ramps) in ramps.as_chunks_mut::<VALUES>().0.iter_mut().enumerate() {
                let levels: [_; BANK + 1] =
                    std::array::from_fn(|index| &node[(bank * BANK + index).min(intervals)]);
                for (value, (Ramp([at_level, step]), scale)) in ramps.iter_mut().zip(scales).enumerate() {
                    for index in 0..BANK {
                        at_level[index] = scale * levels[index][value];
                        step[index] = scale * levels[index + 1][value] - at_level[index];
                    }
                }
            }
        }
    }

    /// The top level has an interval of its own, with no step, so that it needs no special case.
    fn banks(&self) -> usize {
        self.intervals / BANK + 1
    }
}

/// A row cut into vectors, none of which reaches back into an earlier cell of the grid. One that runs into the next
/// cell is written over by that.
#[derive(Default)]
pub struct Route {
    steps: Vec<Step>,
    /// The share of a cell from one sample to the next.
    spacing: f32,
}

#[derive(Clone, Copy)]
struct Step {
    /// Its first sample, which is even.
    start: usize,
    /// Whether that sample belongs to the cell before.
    straddles: bool,
    /// The columns on each side. Before the first and after the last, they are the same.
    columns: [u16; 2],
    /// Sample `x` is `first + x * spacing` of the way across.
    first: f32,
}

impl Route {
    /// For the rows of one component.
    pub fn new(table: &Table, info: &FrameInfo, component: &Component, lanes: usize) -> Self {
        let (count, scale) = (info.samples(component)[0], table.columns as f32 / info.width as f32);
        let (first, spacing) =
            (info.first_centre(component, 0) * scale - 0.5, component.subsampling[0] as f32 * scale);
        let (mut steps, mut from) = (Vec::new(), 0);
        for right in 0..table.columns + 1 {
            let end = (((right as f32 - first) / spacing).ceil() as usize).min(count);
            let end = if right == table.columns { count } else { end };
            steps.extend((from & !1..end).step_by(lanes).map(|start| Step {
                start,
                straddles: start < from,
                columns: [right.saturating_sub(1), right.min(table.columns - 1)].map(|column| column as u16),
                first: first + 1.0 - right as f32,
            }));
            from = end;
        }
        Self { steps, spacing }
    }
}

/// One row to slice. Its inputs and outputs are rows of [`Samples`](super::samples::Samples), so a vector may run
/// past their ends.
#[derive(Clone, Copy)]
pub struct Slice<'a> {
    pub table: &'a Table,
    /// For this table, and for vectors of `i16`.
    pub route: &'a Route,
    /// In fractions of the frame.
    pub y: f32,
    /// From the inputs to the guide, in 0..1.
    pub guide: Vec4,
    pub inputs: [&'a [i16]; 3],
}

/// Where an output's later work will be. Slicing needs little memory, so it fetches these rows as it goes.
#[derive(Clone, Copy, Default)]
pub struct Upcoming {
    /// The address of a row of the frame, and its bytes from one sample to the next.
    pub frame: (usize, usize),
    /// The addresses of rows of samples.
    pub averages: Option<[usize; 2]>,
}

impl Slice<'_> {
    /// Each output takes the next `TERMS` values, from `first_value` on: 4 for an affine function of
    /// the inputs, or 1 for the value itself. If `HALVED`, the last two inputs have one sample for each pair.
    #[inline(always)]
    pub fn run<S: Simd, const OUTPUTS: usize, const TERMS: usize, const HALVED: bool>(
        &self,
        simd: S,
        first_value: usize,
        blended: &mut Vec<Ramp>,
        outputs: [&mut [i16]; OUTPUTS],
        upcoming: [Upcoming; OUTPUTS],
    ) {
        self.blend_rows(simd, first_value, OUTPUTS * TERMS, blended);
        let nodes = blended.as_chunks().0.as_chunks().0;
        if self.table.banks() == 1 {
            self.slice_row::<S, OUTPUTS, TERMS, HALVED, false>(simd, nodes, outputs, upcoming);
        } else {
            self.slice_row::<S, OUTPUTS, TERMS, HALVED, true>(simd, nodes, outputs, upcoming);
        }
    }

    /// It is never inlined: all its variants in one function take the compiler minutes.
    #[simd]
    #[inline(never)]
    fn slice_row<
        S: Simd,
        const OUTPUTS: usize,
        const TERMS: usize,
        const HALVED: bool,
        const BANKED: bool,
    >(
        &self,
        simd: S,
        nodes: &[[[Ramp; TERMS]; OUTPUTS]],
        mut outputs: [&mut [i16]; OUTPUTS],
        upcoming: [Upcoming; OUTPUTS],
    ) {
        let Route { ref steps, spacing } = *self.route;
        let (banks, top) = (if BANKED { self.table.banks() } else { 1 }, self.table.intervals as f32);
        let (guide, inputs) = (self.guide * top, self.inputs);
        let lanes = S::f32s::from_fn(simd, |lane| 2.0 * lane as f32);
        let mut next = Place::<S>::pair::<HALVED>(simd, inputs, 0, guide, top);
        for (index, step) in steps.iter().enumerate() {
            // Each place is found a step early. Its long chain of sums would otherwise hold up all that follows.
            let (start, [even, odd]) = (step.start, next);
            next = Place::pair::<HALVED>(
                simd,
                inputs,
                steps.get(index + 1).map_or(0, |it| it.start),
                guide,
                top,
            );
            for Upcoming { frame: (frame, bytes), averages } in upcoming {
                prefetch_for_later(frame + bytes * start);
                if let Some([past, result]) = averages {
                    prefetch_for_later(past + 2 * start);
                    prefetch_for_later(result + 2 * start);
                }
            }
            let across = (lanes + start as i32 as f32).mul_add_precise(spacing, step.first);
            let cell = Cell::<S, OUTPUTS, TERMS> {
                left: &nodes[usize::from(step.columns[0]) * banks..][..banks],
                right: &nodes[usize::from(step.columns[1]) * banks..][..banks],
                across: [across, across + spacing],
            };
            let shared = even.interval[0];
            // Neighbours are mostly of a level, and then need no permutes. With AVX-512 those cost less than the test.
            let results = if (BANKED || S::f32s::LEN < 16)
                && (even.interval.simd_eq(shared) & odd.interval.simd_eq(shared)).all_true()
            {
                let bank = if BANKED { shared as usize / BANK } else { 0 };
                cell.apply(simd, bank, [even, odd], Some(shared as usize % BANK))
            } else if BANKED {
                cell.apply_banks(simd, [even, odd])
            } else {
                cell.apply(simd, 0, [even, odd], None)
            };
            for (&[even, odd], output) in results.iter().zip(&mut outputs) {
                let output = &mut output[start..start + S::i16s::LEN];
                let both: S::i16s = ((short::<S>(even) & 0xffff) | (short::<S>(odd) << 16)).bitcast();
                if step.straddles {
                    output[1..].copy_from_slice(&both.as_slice()[1..]);
                } else {
                    both.store_slice(output);
                }
            }
        }
    }

    /// Interpolates the wanted ramps of each node to this row.
    #[inline(always)]
    fn blend_rows<S: Simd>(&self, simd: S, first_value: usize, wanted: usize, blended: &mut Vec<Ramp>) {
        let Table { ramps, rows, columns, values, .. } = self.table;
        let position = (self.y * *rows as f32 - 0.5).clamp(0.0, *rows as f32 - 1.0);
        let (above, down, groups) = (position as usize, position.fract(), columns * self.table.banks());
        if blended.len() < groups * wanted {
            blended.resize(groups * wanted, Ramp::default());
        }
        let of = |row: usize| &ramps[row * groups * values + first_value..];
        let (above, below) = (of(above), of((above + 1).min(rows - 1)));
        for (group, blended) in blended.chunks_exact_mut(wanted).take(groups).enumerate() {
            let (above, below) = (&above[group * values..][..wanted], &below[group * values..][..wanted]);
            for ((ramp, a), b) in blended.iter_mut().zip(above).zip(below) {
                let a = f32x16::from_slice(simd, a.0.as_flattened());
                let b = f32x16::from_slice(simd, b.0.as_flattened());
                (a + (b - a) * down).store_slice(ramp.0.as_flattened_mut());
            }
        }
    }
}

/// The even and the odd ones of some samples, which are not negative.
#[inline(always)]
fn pairs<S: Simd>(simd: S, samples: &[i16], start: usize) -> [S::f32s; 2] {
    let both: S::i32s = load(simd, samples, start).bitcast();
    [(both & 0xffff).to_float(), (both >> 16).to_float()]
}

#[inline(always)]
fn singles<S: Simd>(simd: S, samples: &[i16], start: usize) -> S::f32s {
    load(simd, samples, start).widen().0.to_float()
}

/// It rounds towards zero, so that rounding to the frame's depth later is the only rounding that shows.
#[inline(always)]
fn short<S: Simd>(value: S::f32s) -> S::i32s {
    value.max(f32::from(i16::MIN)).min(f32::from(i16::MAX)).to_int()
}

/// The samples between two columns of the grid.
struct Cell<'a, S: Simd, const OUTPUTS: usize, const TERMS: usize> {
    /// The banks of the node on each side.
    left: &'a [[[Ramp; TERMS]; OUTPUTS]],
    right: &'a [[[Ramp; TERMS]; OUTPUTS]],
    /// How far across the even and the odd samples are.
    across: [S::f32s; 2],
}

impl<S: Simd, const OUTPUTS: usize, const TERMS: usize> Cell<'_, S, OUTPUTS, TERMS> {
    /// `shared` is the interval, if all lanes have the same.
    #[inline(always)]
    fn apply(
        &self,
        simd: S,
        bank: usize,
        places: [Place<S>; 2],
        shared: Option<usize>,
    ) -> [[S::f32s; 2]; OUTPUTS] {
        let mut results = [[places[0].up; 2]; OUTPUTS];
        for (output, results) in results.iter_mut().enumerate() {
            let left = at_column(simd, &self.left[bank][output], &places, shared);
            let right = at_column(simd, &self.right[bank][output], &places, shared);
            for (side, result) in results.iter_mut().enumerate() {
                *result = (right[side] - left[side]).mul_add_precise(self.across[side], left[side]);
            }
        }
        results
    }

    /// As [`Self::apply`], with each lane taken from its own bank.
    #[inline(always)]
    fn apply_banks(&self, simd: S, [even, odd]: [Place<S>; 2]) -> [[S::f32s; 2]; OUTPUTS] {
        let lowest = even.interval.min(odd.interval).reduce_min() as usize;
        let highest = even.interval.max(odd.interval).reduce_max() as usize;
        let within = [even.in_bank(), odd.in_bank()];
        let mut results = [[even.up; 2]; OUTPUTS];
        for bank in lowest / BANK..highest / BANK + 1 {
            let first = (bank * BANK) as i32;
            for (result, found) in results.iter_mut().zip(self.apply(simd, bank, within, None)) {
                result[0] = even.interval.simd_ge(first).select(found[0], result[0]);
                result[1] = odd.interval.simd_ge(first).select(found[1], result[1]);
            }
        }
        results
    }
}

/// Where some samples are among the levels.
#[derive(Clone, Copy)]
struct Place<S: Simd> {
    interval: S::i32s,
    up: S::f32s,
    input: [S::f32s; 3],
}

impl<S: Simd> Place<S> {
    /// The even and the odd samples from `start` on.
    #[inline(always)]
    fn pair<const HALVED: bool>(
        simd: S,
        [a, b, c]: [&[i16]; 3],
        start: usize,
        guide: Vec4,
        top: f32,
    ) -> [Self; 2] {
        let a = pairs(simd, a, start);
        let [b, c] = if HALVED {
            [[singles(simd, b, start / 2); 2], [singles(simd, c, start / 2); 2]]
        } else {
            [pairs(simd, b, start), pairs(simd, c, start)]
        };
        [Self::new([a[0], b[0], c[0]], guide, top), Self::new([a[1], b[1], c[1]], guide, top)]
    }

    #[inline(always)]
    fn new(input: [S::f32s; 3], guide: Vec4, top: f32) -> Self {
        let rest = input[1].mul_add_precise(guide.y, input[2].mul_add_precise(guide.z, guide.w));
        let level = input[0].mul_add_precise(guide.x, rest).max(0.0).min(top);
        let interval = level.to_int::<S::i32s>();
        Self { interval, up: level - interval.to_float::<S::f32s>(), input }
    }

    #[inline(always)]
    fn in_bank(self) -> Self {
        Self { interval: self.interval & (BANK as i32 - 1), ..self }
    }

    /// The function at the level below (`part` 0), or its step to the next (1). The first input is added last, so
    /// that a pair with one chroma shares the rest.
    #[inline(always)]
    fn sum<const TERMS: usize>(
        &self,
        simd: S,
        terms: &[Ramp; TERMS],
        part: usize,
        shared: Option<usize>,
    ) -> S::f32s {
        let mut sum = self.pick(simd, &terms[TERMS - 1].0[part], shared);
        for index in (0..TERMS - 1).rev() {
            sum = self.pick(simd, &terms[index].0[part], shared).mul_add_precise(self.input[index], sum);
        }
        sum
    }

    #[inline(always)]
    fn pick(&self, simd: S, values: &[f32; BANK], shared: Option<usize>) -> S::f32s {
        match shared {
            Some(interval) => S::f32s::splat(simd, values[interval]),
            None => lookup(simd, values, self.interval),
        }
    }
}

#[inline(always)]
fn at_column<S: Simd, const TERMS: usize>(
    simd: S,
    terms: &[Ramp; TERMS],
    [even, odd]: &[Place<S>; 2],
    shared: Option<usize>,
) -> [S::f32s; 2] {
    let values = [even.sum(simd, terms, 0, shared), odd.sum(simd, terms, 0, shared)];
    let steps = [even.sum(simd, terms, 1, shared), odd.sum(simd, terms, 1, shared)];
    [steps[0].mul_add_precise(even.up, values[0]), steps[1].mul_add_precise(odd.up, values[1])]
}
