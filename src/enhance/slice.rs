//! Reads a bilateral grid trilinearly at each sample of a row, and applies what it finds there.
//!
//! The grid is blended to the row once. Within a cell, each value is then a bilinear function of place and level,
//! whose four terms are picked by level with a byte shuffle. It is all in 16-bit fixed point, but for cells whose
//! values are too large for that.

use fearless_simd::{i16x8, prelude::*};
use fearless_simd_macros::simd;
use glam::{Vec3, Vec4};
use ndarray::Array3;

use super::cells::{self, BANK, Cells, Line, MIDDLE, Scale};
use super::grid::{self, AFFINE};
use super::samples::{CODE, LINE, load};
use crate::frame::FrameInfo;
use crate::simd::{prefetch_for_later, scaled, to_share};

const CENTRE: i16 = (MIDDLE * CODE) as i16;
/// The vectors whose levels are found before any is looked up. As one chain, the two would keep the CPU waiting.
const BATCH: usize = 8;

/// One thread's means of slicing one grid for one frame. Each level holds `VALUES`: an affine on the frame's codes,
/// or a weight, which comes out as that share of 256 codes.
pub struct Slicer<'a, const VALUES: usize> {
    grid: &'a Array3<f32>,
    info: FrameInfo,
    /// From codes to the level.
    guide: Vec4,
    ladder: Ladder,
    /// For the first component, and for the others.
    routes: [Route; 2],
    cells: Cells,
    blended: Vec<Line>,
}

/// Where an output's later work will be. Slicing needs little memory, so it fetches these rows as it goes.
#[derive(Clone, Copy)]
pub struct Upcoming {
    /// The address of a row of the frame, and its bytes from one sample to the next.
    pub frame: (usize, usize),
    /// The addresses of rows of samples.
    pub averages: Option<[usize; 2]>,
}

/// From centred inputs to the level, with as many bits of fraction as fit.
#[derive(Clone, Copy)]
struct Ladder {
    shares: [i16; 3],
    offset: i16,
    top: i16,
    fraction_bits: u32,
}

/// A component's row, cut into vectors that each start in their own cell. One that runs into the next cell is
/// written over by that.
struct Route {
    steps: Vec<Step>,
    /// The first sample of each cell, and the end of the last.
    starts: Vec<usize>,
    /// How far across its cell each sample is, in 32768ths. It runs a line past the last.
    across: Vec<i16>,
}

#[derive(Clone, Copy)]
struct Step {
    /// Its first sample. That is even, so that subsampled chroma lines up.
    start: u16,
    cell: u16,
    /// Whether its first sample belongs to the cell before.
    straddles: bool,
}

impl Route {
    fn new(columns: usize, info: &FrameInfo, component: usize, lanes: usize) -> Self {
        let component = &info.format.components()[component];
        let (count, scale) = (info.samples(component)[0], columns as f32 / info.width as f32);
        let (first, spacing) =
            (info.first_centre(component, 0) * scale + 0.5, component.subsampling[0] as f32 * scale);
        let mut route = Self { steps: Vec::new(), starts: vec![0], across: Vec::with_capacity(count + LINE) };
        for cell in 0..columns + 1 {
            let (from, first) = (route.across.len(), first - cell as f32);
            let end =
                if cell == columns { count } else { (((1.0 - first) / spacing).ceil() as usize).min(count) };
            route.across.extend((from as i32..end as i32).map(|x| to_share(first + x as f32 * spacing)));
            let step =
                |start: usize| Step { start: start as u16, cell: cell as u16, straddles: start < from };
            route.steps.extend((from & !1..end).step_by(lanes).map(step));
            route.starts.push(end);
        }
        route.across.resize(count + LINE, 0);
        route
    }
}

impl<'a, const VALUES: usize> Slicer<'a, VALUES> {
    /// The grid has at least two levels.
    pub fn new<S: Simd>(_: S, grid: &'a Array3<f32>, info: &FrameInfo) -> Self {
        let top = grid.dim().2 / VALUES - 1;
        let (guide, fraction_bits) = (grid::guide(info) * top as f32, 14 - top.ilog2());
        let fixed = |levels: f32| (levels * (1 << fraction_bits) as f32).round() as i16;
        let ladder = Ladder {
            shares: (MIDDLE * guide.truncate()).to_array().map(fixed),
            offset: fixed(guide.dot(Vec3::splat(MIDDLE).extend(1.0))),
            top: fixed(top as f32),
            fraction_bits,
        };
        let last = info.format.colour_components().len() - 1;
        let routes = [0, last].map(|component| Route::new(grid.dim().1, info, component, S::i16s::LEN));
        Self { grid, info: *info, guide, ladder, routes, cells: Cells::default(), blended: Vec::new() }
    }

    /// Slices pixel row `y` for `OUTPUTS` components from `FIRST` on, or for a weight at the places of that one.
    /// `TERMS` is 4 for affines and 1 for weights. If `HALVED`, the last two inputs have one sample for each two.
    /// All the rows are those of [`Samples`](super::samples::Samples), with their margins after them.
    #[inline(always)]
    pub fn run<S: Simd, const FIRST: usize, const OUTPUTS: usize, const TERMS: usize, const HALVED: bool>(
        &mut self,
        simd: S,
        y: usize,
        inputs: [&[i16]; 3],
        mut outputs: [&mut [i16]; OUTPUTS],
        upcoming: [Upcoming; OUTPUTS],
    ) {
        let (info, rows) = (&self.info, self.grid.dim().0 as f32);
        let y = (y as f32 + info.first_centre(&info.format.components()[FIRST], 1)) / info.height as f32;
        let y = (y * rows - 0.5).clamp(0.0, rows - 1.0);
        self.cells.move_to::<S, VALUES>(simd, self.grid, y as usize);
        let first = if TERMS == 1 { 0 } else { FIRST * TERMS };
        self.cells.blend::<S, VALUES>(simd, first..first + OUTPUTS * TERMS, y.fract(), &mut self.blended);
        if cells::banks::<VALUES>(self.grid) == 1 {
            self.slice_row::<S, FIRST, OUTPUTS, TERMS, HALVED, false>(simd, inputs, &mut outputs, upcoming);
        } else {
            self.slice_row::<S, FIRST, OUTPUTS, TERMS, HALVED, true>(simd, inputs, &mut outputs, upcoming);
        }
        if VALUES == AFFINE {
            for &cell in &self.cells.oversized {
                self.slice_oversized(cell, y, FIRST, inputs, usize::from(HALVED), &mut outputs);
            }
        }
    }

    /// It is never inlined: all its variants in one function take the compiler minutes.
    #[simd]
    #[inline(never)]
    fn slice_row<
        S: Simd,
        const FIRST: usize,
        const OUTPUTS: usize,
        const TERMS: usize,
        const HALVED: bool,
        const BANKED: bool,
    >(
        &self,
        simd: S,
        inputs: [&[i16]; 3],
        outputs: &mut [&mut [i16]; OUTPUTS],
        upcoming: [Upcoming; OUTPUTS],
    ) {
        let (Route { steps, across, .. }, ladder, lanes) = (&self.routes[FIRST], self.ladder, S::i16s::LEN);
        let (banks, scales) =
            (if BANKED { cells::banks::<VALUES>(self.grid) } else { 1 }, &self.cells.scales[..]);
        let lines = &self.blended.as_chunks::<TERMS>().0.as_chunks::<OUTPUTS>().0[..scales.len() * banks];
        // With rows of one length, one check of a step's bounds does for them all.
        let (steps, across, length) = (&steps[..], &across[..], across.len());
        let (luma, halved) = (&inputs[0][..length], if HALVED { (length + LINE) / 2 } else { length });
        let (b, c) = (&inputs[1][..halved], &inputs[2][..halved]);
        let mut outputs = outputs.each_mut().map(|output| &mut output[..length]);
        let zero = S::i16s::splat(simd, 0);
        let mut places =
            [Place::<S> { level: zero, bytes: zero.to_bytes(), up: zero, input: [zero; 3] }; BATCH];
        for steps in steps.chunks(BATCH) {
            for (place, step) in places.iter_mut().zip(steps) {
                let start = usize::from(step.start);
                place.input = [
                    centred::<S, false>(simd, luma, start),
                    centred::<S, HALVED>(simd, b, start),
                    centred::<S, HALVED>(simd, c, start),
                ];
                let (level, up) = ladder.climb(simd, place.input);
                let in_bank = if BANKED { level & (BANK as i16 - 1) } else { level };
                (place.bytes, place.up) = ((in_bank * 0x0202 + 0x0100).to_bytes(), up);
                if BANKED {
                    place.level = level;
                }
            }
            for (place, step) in places.iter().zip(steps) {
                let (start, cell) = (usize::from(step.start), usize::from(step.cell));
                for Upcoming { frame: (frame, bytes), averages } in upcoming {
                    prefetch_for_later(frame + bytes * start);
                    if let Some([past, result]) = averages {
                        prefetch_for_later(past + 2 * start);
                        prefetch_for_later(result + 2 * start);
                    }
                }
                let (across, Scale { limits: [low, high], factor }) =
                    (load(simd, across, start), scales[cell]);
                let mut results = [zero; OUTPUTS];
                let reached =
                    if BANKED { [place.level.reduce_min(), place.level.reduce_max()] } else { [0; 2] };
                for bank in reached[0] as usize / BANK..reached[1] as usize / BANK + 1 {
                    for (output, (result, terms)) in
                        results.iter_mut().zip(&lines[cell * banks + bank]).enumerate()
                    {
                        let found = place.apply(simd, terms, across, FIRST + output);
                        *result = if BANKED {
                            place.level.simd_ge((bank * BANK) as i16).select(found, *result)
                        } else {
                            found
                        };
                    }
                }
                for (result, output) in results.into_iter().zip(&mut outputs) {
                    let (output, samples) =
                        (&mut output[start..start + lanes], result.max(low).min(high) * factor + CENTRE);
                    let before = step.straddles.then(|| output[0]);
                    samples.store_slice(output);
                    if let Some(before) = before {
                        output[0] = before;
                    }
                }
            }
        }
    }

    /// Slices one cell's samples in floating point, one at a time. `y` is in rows of the grid, and the last two inputs
    /// are subsampled by `halvings`.
    #[inline(never)]
    fn slice_oversized(
        &self,
        cell: usize,
        y: f32,
        first: usize,
        [a, b, c]: [&[i16]; 3],
        halvings: usize,
        outputs: &mut [&mut [i16]],
    ) {
        let ((rows, columns, channels), route) = (self.grid.dim(), &self.routes[first]);
        let (values, top) = (self.grid.as_slice().expect("grids are contiguous"), channels / AFFINE - 1);
        let [left, right] = [cell.saturating_sub(1), cell.min(columns - 1)].map(|column| {
            let node = |row: usize| {
                values[(row.min(rows - 1) * columns + column) * channels..][..channels].chunks_exact(4)
            };
            let blend = |(above, below)| Vec4::from_slice(above).lerp(Vec4::from_slice(below), y.fract());
            node(y as usize).zip(node(y as usize + 1)).map(blend).collect::<Vec<_>>()
        });
        for x in route.starts[cell]..route.starts[cell + 1] {
            let codes =
                (Vec3::from([a[x], b[x >> halvings], c[x >> halvings]].map(f32::from)) / CODE).extend(1.0);
            let level = self.guide.dot(codes).clamp(0.0, top as f32);
            let (below, across) = ((level as usize).min(top - 1), f32::from(route.across[x]) / 32768.0);
            for (row, output) in (first..).zip(&mut *outputs) {
                let at = |level: usize| left[3 * level + row].lerp(right[3 * level + row], across);
                output[x] = (CODE * at(below).lerp(at(below + 1), level - below as f32).dot(codes)) as i16;
            }
        }
    }
}

/// Samples from `start` on, with the range of codes spread over all that of a lane.
#[inline(always)]
fn centred<S: Simd, const HALVED: bool>(simd: S, row: &[i16], start: usize) -> S::i16s {
    let samples = load(simd, row, if HALVED { start / 2 } else { start });
    let centred = (samples << 2) ^ i16::MIN;
    if HALVED { centred.zip_low(centred) } else { centred }
}

impl Ladder {
    /// The level below each lane, and how far it is from there to the next, in 32768ths.
    #[inline(always)]
    fn climb<S: Simd>(&self, simd: S, [a, b, c]: [S::i16s; 3]) -> (S::i16s, S::i16s) {
        let [x, y, z] = self.shares;
        let luma = scaled(simd, a, S::i16s::splat(simd, x));
        let rest = scaled(simd, b, S::i16s::splat(simd, y)) + scaled(simd, c, S::i16s::splat(simd, z));
        let level = (luma + rest).saturating_add(self.offset).max(0).min(self.top);
        (level >> self.fraction_bits, (level << (15 - self.fraction_bits)) & i16::MAX)
    }
}

/// Where some samples are among the levels.
#[derive(Clone, Copy)]
struct Place<S: Simd> {
    level: S::i16s,
    /// The shuffle that picks each one's level from a bank.
    bytes: S::u8s,
    up: S::i16s,
    input: [S::i16s; 3],
}

impl<S: Simd> Place<S> {
    /// The result for the component that is input `own`. Its own term is the largest, so it comes last.
    #[inline(always)]
    fn apply<const TERMS: usize>(
        &self,
        simd: S,
        terms: &[Line; TERMS],
        across: S::i16s,
        own: usize,
    ) -> S::i16s {
        let offset = self.value(simd, &terms[TERMS - 1], across);
        if TERMS == 1 {
            return offset;
        }
        let others = self.product(simd, terms, across, (own + 1) % 3)
            + self.product(simd, terms, across, (own + 2) % 3);
        (offset + others).saturating_add(self.product(simd, terms, across, own))
    }

    #[inline(always)]
    fn product(&self, simd: S, terms: &[Line], across: S::i16s, index: usize) -> S::i16s {
        scaled(simd, self.input[index], self.value(simd, &terms[index], across))
    }

    #[inline(always)]
    fn value(&self, simd: S, line: &Line, across: S::i16s) -> S::i16s {
        let left = self.pick(simd, line, 0) + scaled(simd, self.pick(simd, line, 1), self.up);
        let slope = self.pick(simd, line, 2) + scaled(simd, self.pick(simd, line, 3), self.up);
        left + scaled(simd, slope, across)
    }

    #[inline(always)]
    fn pick(&self, simd: S, Line(terms): &Line, term: usize) -> S::i16s {
        if S::i16s::LEN == 4 * BANK {
            // One load then does for all four terms.
            let line = load(simd, terms.as_flattened(), 0).to_bytes();
            line.swizzle_dyn(self.bytes + (2 * BANK * term) as u8).bitcast()
        } else {
            S::i16s::block_splat(i16x8::from_slice(simd, &terms[term])).swizzle_dyn_within_blocks(self.bytes)
        }
    }
}
