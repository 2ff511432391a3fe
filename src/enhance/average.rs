//! Averages each sample with its past, along the motion, and with its neighbours where its past is of no help.
//!
//! A band is worked in strips of a few rows. A strip is compared with its past, each of its columns is given
//! a weight from the window around it, and the two are blended. Weights are in 32768ths.

use fearless_simd::{prelude::*, u8x16};
use fearless_simd_macros::simd;
use glam::{Vec2, vec2};

use super::denoise::{BLOCK, Block, Limits, Plan, WINDOW, leading_component};
use super::lift::BINS;
use super::samples::{self, CODE, FRACTION_BITS, LINE, Samples, load, store};
use crate::simd::{prefetch_for_later, scaled, to_share};

pub const BAND_ROWS: usize = BLOCK[1];
const STRIP: usize = WINDOW[1];
const STRIPS: usize = BAND_ROWS / STRIP;
const _: () = assert!(BLOCK[0] == LINE && STRIP == 4 && BINS == 16);

/// The denoised frames. Each is read while the other is written, so neither is copied.
#[derive(Default)]
pub struct History {
    frames: [[Samples; 3]; 2],
    /// For each strip and column, the weight that the leading component last gave its past.
    kept: Samples,
}

/// The making of one denoised frame.
pub struct Average<'a> {
    plan: &'a Plan<'a>,
    history: &'a mut History,
}

/// The same for one band.
pub struct BandAverage<'a> {
    plan: &'a Plan<'a>,
    index: usize,
    past: &'a [Samples; 3],
    /// Padded rows, as are those of `kept`.
    results: [&'a mut [i16]; 3],
    kept: &'a mut [i16],
}

#[derive(Default)]
pub struct Scratch {
    blocks: Vec<Block>,
    origins: Vec<Origin>,
    /// For each column of a strip, the mean difference and the mean size of the differences.
    columns: Samples,
    /// For each strip of the leading component.
    strengths: Samples,
    /// The weights of the past and the strengths, for a strip of another component.
    followed: Samples,
}

impl History {
    pub fn advance<'a>(&'a mut self, plan: &'a Plan) -> Average<'a> {
        let (info, bands) = (&plan.info, plan.info.height.div_ceil(BAND_ROWS));
        self.frames.swap(0, 1);
        for frame in &mut self.frames {
            for (samples, component) in frame.iter_mut().zip(info.format.colour_components()) {
                samples.fit(info.samples(component)[0], bands * BAND_ROWS / component.subsampling[1]);
            }
        }
        self.kept.fit(info.width, bands * STRIPS);
        Average { plan, history: self }
    }
}

impl<'a> Average<'a> {
    pub fn bands(self) -> impl Iterator<Item = BandAverage<'a>> {
        let (plan, History { frames: [past, results], kept }) = (self.plan, self.history);
        let (past, bands) = (&*past, plan.info.height.div_ceil(BAND_ROWS));
        let split = |samples: &'a mut Samples| {
            let all = samples.all_mut();
            all.chunks_mut((all.len() / bands).max(1))
        };
        let mut results = results.each_mut().map(split);
        split(kept).enumerate().map(move |(index, kept)| {
            let results = results.each_mut().map(|bands| bands.next().unwrap_or_default());
            BandAverage { plan, index, past, results, kept }
        })
    }
}

impl BandAverage<'_> {
    /// As [`Samples::row`], once the band has been updated.
    pub fn row(&self, component: usize, y: usize) -> &[i16] {
        let info = &self.plan.info;
        let stride = samples::stride(info.samples(&info.format.components()[component])[0]);
        &self.results[component][y * stride..][LINE..stride]
    }

    /// The addresses at which the next band will read and write its row `y`, for prefetching. The past is taken
    /// half a band further on, since the picture may have moved up.
    pub fn upcoming(&self, component: usize, y: usize) -> [usize; 2] {
        let (past, results) = (&self.past[component], &*self.results[component]);
        let offset = size_of_val(results) + y * size_of_val(past.padded(0)) + 2 * LINE;
        [
            past.padded(0).as_ptr().addr()
                + self.index * size_of_val(results)
                + size_of_val(results) / 2
                + offset,
            results.as_ptr().addr() + offset,
        ]
    }

    /// Denoises `inputs`, which hold the band's rows. It fills their margins and any rows below the frame.
    #[simd]
    pub fn update<S: Simd>(&mut self, simd: S, inputs: &mut [Samples; 3], scratch: &mut Scratch) {
        let Scratch { blocks, origins, columns, strengths, followed } = scratch;
        let (plan, info) = (self.plan, &self.plan.info);
        let (components, leader, fields) =
            (info.format.colour_components(), leading_component(info), info.fields());
        plan.blocks(self.index, blocks);
        strengths.fit(info.width, STRIPS);
        followed.fit(info.width, 2);
        columns.fit(info.width, 2);
        let kept_row = |strip: usize| strip * samples::stride(info.width) + LINE..;

        for index in (0..components.len()).map(|index| (index + leader) % components.len()) {
            let ([width, height], [across, down]) =
                (info.samples(&components[index]), components[index].subsampling);
            let (rows, stride, limits) = (BAND_ROWS / down, samples::stride(width), &plan.limits[index]);
            let (top, input) = (self.index * rows, &mut inputs[index]);
            for y in 0..rows {
                if top + y >= height {
                    let above = y.saturating_sub(fields) * stride;
                    input.all_mut().copy_within(above..above + stride, y * stride);
                }
                samples::extend(&mut input.all_mut()[y * stride..][..stride], width);
            }
            let scale = vec2(across as f32, (down * fields) as f32);
            // The last component has the size of the one before.
            if index != 2 {
                origins.clear();
                for (column, blocks) in blocks.chunks(across).enumerate() {
                    let shift = blocks[0].shift.midpoint(blocks[blocks.len() - 1].shift);
                    origins.push(Origin::of(shift / scale, column, stride));
                }
            }
            let past =
                Past { samples: &self.past[index], fields, last_row: (height.div_ceil(fields) - 1) as isize };

            for strip in 0..rows / STRIP {
                // The rows of a strip are of one field. `first` counts that field's rows.
                let (field, first) = (strip % fields, strip / fields * STRIP);
                let row = |y: usize| y.min(rows / fields - 1) * fields + field;
                let around: [_; STRIP + 2] =
                    std::array::from_fn(|y| input.padded(row((first + y).saturating_sub(1))));
                let now = Strip { around, length: stride - 2 * LINE };
                if index == leader {
                    // For the next band.
                    let kept = self.kept.as_ptr().addr() + size_of_val(self.kept) + 2 * kept_row(strip).start;
                    (0..width).step_by(LINE).for_each(|x| prefetch_for_later(kept + 2 * x));
                }
                let mut results =
                    self.results[index].chunks_exact_mut(stride).skip(row(first)).step_by(fields);
                let mut results = [(); STRIP].map(|()| results.next().expect("bands are whole"));
                now.compare(simd, &past, [top / fields + first, field], origins, &mut results, columns);
                for sums in columns.all_mut().chunks_exact_mut(samples::stride(info.width)) {
                    samples::extend(sums, width);
                }
                let [kept, strengths] = if index == leader {
                    let (kept, strengths) = (&mut self.kept[kept_row(strip)], strengths.row_mut(strip));
                    now.allow(simd, blocks, plan.kept, kept, strengths);
                    [kept, strengths]
                } else {
                    let over = [0, down - 1].map(|part| (strip / fields * down + part) * fields + field);
                    let [kept, least] = followed.first_rows_mut();
                    now.follow(simd, over.map(|strip| &self.kept[kept_row(strip)]), across, kept);
                    now.follow(simd, over.map(|strip| strengths.row(strip)), across, least);
                    [kept, least]
                };
                now.distrust(simd, columns, limits, kept);
                now.blend(simd, [kept, strengths], limits, &mut results);
                results.into_iter().for_each(|result| samples::extend(result, width));
            }
        }
    }
}

/// Where a block of one component was.
struct Origin {
    /// Its first sample in a padded row, and the rows of its field down to it.
    x: usize,
    rows: isize,
    /// The weights of the next sample and of the next row.
    fractions: [i16; 2],
}

impl Origin {
    #[inline(always)]
    fn of(shift: Vec2, column: usize, stride: usize) -> Self {
        let eighths = [
            (8.0 * shift.x).round_ties_even() as i32 as isize,
            (8.0 * shift.y).round_ties_even() as i32 as isize,
        ];
        let x = (((column + 1) * LINE) as isize + (eighths[0] >> 3)).clamp(0, (stride - LINE - 1) as isize);
        Self { x: x as usize, rows: eighths[1] >> 3, fractions: eighths.map(|it| (it as i16 & 7) << 12) }
    }
}

struct Past<'a> {
    samples: &'a Samples,
    fields: usize,
    /// Of a field.
    last_row: isize,
}

impl Past<'_> {
    /// The padded rows of a field from `top` on. Its first and last are repeated.
    #[inline(always)]
    fn rows(&self, top: isize, field: usize) -> [&[i16]; STRIP + 1] {
        let mut rows = [&[][..]; STRIP + 1];
        for (row, y) in rows.iter_mut().zip(top..) {
            *row = self.samples.padded(y.min(self.last_row).max(0) as usize * self.fields + field);
        }
        rows
    }
}

/// A strip of the frame that has come.
struct Strip<'a> {
    /// Its padded rows, with one more above and below. A band repeats its own edge, since the next may have been
    /// written already.
    around: [&'a [i16]; STRIP + 2],
    /// The samples in a row, in whole blocks.
    length: usize,
}

impl Strip<'_> {
    /// Fills `differences` with the past less the present, and `columns`. The strip starts at row `top` of its `field`.
    #[simd]
    #[inline(never)]
    fn compare<S: Simd>(
        &self,
        simd: S,
        past: &Past,
        [top, field]: [usize; 2],
        origins: &[Origin],
        differences: &mut [&mut [i16]; STRIP],
        columns: &mut Samples,
    ) {
        let count = origins.len();
        let now: [_; STRIP] =
            std::array::from_fn(|y| &self.around[y + 1][LINE..].as_chunks::<LINE>().0[..count]);
        let differences =
            differences.each_mut().map(|row| &mut row[LINE..].as_chunks_mut::<LINE>().0[..count]);
        let [means, sizes] = columns.first_rows_mut().map(|row| &mut row.as_chunks_mut::<LINE>().0[..count]);
        let (mut down, mut rows) = (0, past.rows(top as isize, field));
        for (block, origin) in origins.iter().enumerate() {
            if origin.rows != down {
                (down, rows) = (origin.rows, past.rows(top as isize + origin.rows, field));
            }
            for lane in (0..LINE / S::i16s::LEN).map(|vector| vector * S::i16s::LEN) {
                let (x, zero) = (origin.x + lane, S::i16s::splat(simd, 0));
                let mut before = [zero; STRIP + 1];
                for y in 0..STRIP {
                    before[y] = load(simd, rows[y], x);
                }
                if origin.fractions != [0; 2] {
                    before[STRIP] = load(simd, rows[STRIP], x);
                    let [right, below] = origin.fractions;
                    for (before, row) in before.iter_mut().zip(rows) {
                        *before += scaled(simd, load(simd, row, x + 1) - *before, zero + right);
                    }
                    for y in 0..STRIP {
                        before[y] += scaled(simd, before[y + 1] - before[y], zero + below);
                    }
                }
                let (mut mean, mut size) = (zero, zero);
                for y in 0..STRIP {
                    let difference = before[y] - load(simd, &now[y][block], lane);
                    store::<S>(difference, &mut differences[y][block], lane);
                    (mean, size) = (mean.saturating_add(difference), size.saturating_add(difference.abs()));
                }
                // With two more bits to spare, a window's sum cannot overflow.
                store::<S>(mean >> 3, &mut means[block], lane);
                store::<S>(size >> 3, &mut sizes[block], lane);
            }
        }
    }

    /// Turns the weights that the leading component last gave its past into the most that it may give it now.
    #[simd]
    #[inline(never)]
    fn allow<S: Simd>(
        &self,
        simd: S,
        blocks: &[Block],
        [first, growth]: [f32; 2],
        kept: &mut [i16],
        strengths: &mut [i16],
    ) {
        let (first, growth, count) = (to_share(first), S::i16s::splat(simd, to_share(growth)), blocks.len());
        let now = [2, 3].map(|y| &self.around[y][LINE..].as_chunks::<LINE>().0[..count]);
        let [kept, strengths] = [kept, strengths].map(|row| &mut row.as_chunks_mut::<LINE>().0[..count]);
        for (index, block) in blocks.iter().enumerate() {
            let table = S::u8s::block_splat(u8x16::from_slice(simd, &block.strengths));
            for lane in (0..LINE / S::i16s::LEN).map(|vector| vector * S::i16s::LEN) {
                let bin = (load(simd, &now[0][index], lane) + load(simd, &now[1][index], lane))
                    >> (FRACTION_BITS + 5);
                // The byte in both halves of a word, and so a share of 65535.
                let strength: S::u16s = table.swizzle_dyn_within_blocks((bin * 0x0101).to_bytes()).bitcast();
                let strength = (strength >> 1).cast_signed();
                let most = scaled(simd, load(simd, &kept[index], lane), growth) + first;
                store::<S>(scaled(simd, most, strength), &mut kept[index], lane);
                store::<S>(strength, &mut strengths[index], lane);
            }
        }
    }

    /// The least of the leading component's weights over each column, which is `across` of its columns wide.
    #[inline(always)]
    fn follow<S: Simd>(&self, simd: S, [above, below]: [&[i16]; 2], across: usize, least: &mut [i16]) {
        if across == 1 {
            return least[..self.length].copy_from_slice(&above[..self.length]);
        }
        let lanes = S::i16s::LEN;
        let rows = above.chunks_exact(2 * lanes).zip(below.chunks_exact(2 * lanes));
        for (least, (a, b)) in least[..self.length].chunks_exact_mut(lanes).zip(rows) {
            let left = load(simd, a, 0).min(load(simd, b, 0));
            let (even, odd) = left.deinterleave(load(simd, a, lanes).min(load(simd, b, lanes)));
            even.min(odd).store_slice(least);
        }
    }

    /// Lowers the weights of the past where the window around a column has changed by more than noise.
    #[simd]
    #[inline(never)]
    fn distrust<S: Simd>(&self, simd: S, columns: &Samples, limits: &Limits, kept: &mut [i16]) {
        let (lanes, mean_ramp, size_ramp) = (S::i16s::LEN, Ramp::of(limits.mean), Ramp::of(limits.size));
        let [means, sizes] =
            [0, 1].map(|row| columns.padded(row)[LINE - WINDOW[0] / 2..].windows(lanes + WINDOW[0]));
        let windows = means.step_by(lanes).zip(sizes.step_by(lanes));
        for (kept, (means, sizes)) in kept[..self.length].chunks_exact_mut(lanes).zip(windows) {
            let (mut mean, mut size) = (load(simd, means, 0), load(simd, sizes, 0));
            for x in 1..WINDOW[0] {
                (mean, size) = (mean + load(simd, means, x), size + load(simd, sizes, x));
            }
            let trust = mean_ramp.at(simd, mean.abs()).min(size_ramp.at(simd, size));
            load(simd, kept, 0).min(trust).store_slice(kept);
        }
    }

    /// Turns the differences in `results` into the average.
    #[simd]
    #[inline(never)]
    fn blend<S: Simd>(
        &self,
        simd: S,
        [kept, strengths]: [&[i16]; 2],
        limits: &Limits,
        results: &mut [&mut [i16]; STRIP],
    ) {
        let (lanes, length, zero) = (S::i16s::LEN, self.length, S::i16s::splat(simd, 0));
        let [limit, spatial] = [limits.sample, limits.spatial].map(|codes| (CODE * codes) as i16);
        let around = self.around.map(|row| &row[LINE - 1..][..length + 2]);
        let results = results.each_mut().map(|row| &mut row[LINE..][..length]);
        let (kept, strengths) = (&kept[..length], &strengths[..length]);
        for x in (0..length / lanes).map(|vector| vector * lanes) {
            let kept = load(simd, kept, x);
            // A settled average takes little from the neighbours, or it would become as blurred as they are.
            let fresh = load(simd, strengths, x) - kept;
            let smoothed = scaled(simd, fresh, fresh.saturating_add(fresh));
            let mut blurred = [kept; STRIP + 2];
            for (blurred, row) in blurred.iter_mut().zip(around) {
                *blurred =
                    binomial::<S>([load(simd, row, x), load(simd, row, x + 1), load(simd, row, x + 2)]);
            }
            for y in 0..STRIP {
                let (now, difference) = (load(simd, around[y + 1], x + 1), load(simd, results[y], x));
                let near = difference.max(-limit).min(limit);
                let to_past = near + near - difference.max(-2 * limit).min(2 * limit);
                let to_neighbours = binomial::<S>([blurred[y], blurred[y + 1], blurred[y + 2]]) - now;
                // An edge is left alone, and so is what has not changed at all, such as a caption.
                let change = difference.abs();
                let bound =
                    (zero + 2 * spatial - to_neighbours.abs()).min(change + change).min(spatial).max(0);
                let to_neighbours = to_neighbours.max(-bound).min(bound);
                let result = now + scaled(simd, to_past, kept) + scaled(simd, to_neighbours, smoothed);
                store::<S>(result, results[y], x);
            }
        }
    }
}

/// A weight that falls from 1 to 0 as a window's sum rises between two limits on its mean.
struct Ramp {
    end: i16,
    length: i16,
    slope: i16,
}

impl Ramp {
    #[inline(always)]
    fn of(codes: [f32; 2]) -> Self {
        let [start, end] = codes.map(|codes| (codes * CODE * (WINDOW[0] * STRIP) as f32 / 8.0) as i16);
        let slope = i16::MAX / (end - start).max(1);
        Self { end, length: i16::MAX / slope, slope }
    }

    #[inline(always)]
    fn at<S: Simd>(&self, simd: S, sum: S::i16s) -> S::i16s {
        (S::i16s::splat(simd, self.end) - sum).max(0).min(self.length) * self.slope
    }
}

/// The mean with weights of 1, 2 and 1.
#[inline(always)]
fn binomial<S: Simd>([a, b, c]: [S::i16s; 3]) -> S::i16s {
    (((a + b) + (b + c)).cast_unsigned() >> 2).cast_signed()
}
