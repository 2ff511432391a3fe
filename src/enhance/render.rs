//! Denoises a frame and applies a grid of affines to it, a band at a time: luma at each pixel, and chroma at
//! its own size.

use fearless_simd::{Simd, dispatch, prelude::*};
use fearless_simd_macros::simd;
use glam::{Vec4, vec4};

use super::average::{self, Average, BAND_ROWS, BandAverage};
use super::detail::BaseLayer;
use super::grid::AFFINE;
use super::samples::{self, CODE, Samples};
use super::slice::{Ramp, Route, Slice, Table, Upcoming};
use crate::Workers;
use crate::frame::{Band, Component, FrameInfo, FrameMut, FrameRef, Range, Row};
use crate::simd::to_short;

/// Makes affines on codes into affines on samples.
pub const AFFINE_SCALES: [f32; AFFINE] = [1.0, 1.0, 1.0, CODE, 1.0, 1.0, 1.0, CODE, 1.0, 1.0, 1.0, CODE];
/// A weight of 1 is `1 << WEIGHT_BITS`.
pub const WEIGHT_BITS: u32 = 14;

pub struct Render<'a> {
    /// Scaled by [`AFFINE_SCALES`].
    pub affines: &'a Table,
    /// How much of the effect each place and level gets.
    pub weights: Option<&'a Table>,
    /// What the affines apply to, and the gain of the detail that is added back.
    pub base: Option<(&'a BaseLayer, f32)>,
}

#[derive(Default)]
struct Scratch {
    rows: [Row; BAND_ROWS],
    /// The band's components, as they came.
    inputs: [Samples; 3],
    average: average::Scratch,
    slicing: Slicing,
}

#[derive(Default)]
struct Slicing {
    /// The base layer of the rows that share chroma: each component, and then the second row's luma.
    bases: Samples,
    /// Luma at chroma's size, and then the chroma of grey.
    stand_ins: Samples,
    codes: Vec<f32>,
    coefficients: Vec<f32>,
    row: RowScratch,
}

#[derive(Default)]
struct RowScratch {
    /// For luma and chroma: through the affines, and through the weights.
    routes: [[Option<Route>; 2]; 2],
    blended: Vec<Ramp>,
    /// Each component, and then the weights.
    results: Samples,
}

impl Render<'_> {
    /// With no `source`, `target` is its own.
    pub fn run(
        &self,
        source: Option<&FrameRef>,
        target: &mut FrameMut,
        average: Option<Average>,
        workers: Workers,
    ) {
        let info = *target.info();
        let guide = super::grid::guide(&info) / vec4(CODE, CODE, CODE, 1.0);
        let mut averages = average.into_iter().flat_map(Average::bands);
        let bands = target.bands(BAND_ROWS, source).into_iter().map(|band| (band, averages.next()));
        workers.run(bands, |scratch, (mut band, mut average)| {
            let Scratch { rows, inputs, average: strips, slicing } = scratch;
            dispatch!(workers.simd, simd => read_band(simd, &band, rows, inputs));
            if let Some(average) = &mut average {
                dispatch!(workers.simd, simd => average.update(simd, inputs, strips));
            }
            let pass = Pass { render: self, info: &info, guide, inputs, average: average.as_ref() };
            dispatch!(workers.simd, simd => pass.slice_band(simd, &mut band, rows, slicing));
        });
    }
}

/// Fills `inputs`. `rows` keep what the effect does not write, such as alpha.
#[simd]
fn read_band<S: Simd>(_: S, band: &Band, rows: &mut [Row], inputs: &mut [Samples; 3]) {
    let info = band.target.info();
    let components = info.format.colour_components();
    for (input, component) in inputs.iter_mut().zip(components) {
        input.fit(info.samples(component)[0], BAND_ROWS / component.subsampling[1]);
    }
    for (y, row) in rows.iter_mut().enumerate().take(info.height) {
        let (planes, count) = if info.leads_chroma(y) { (info.format.planes(), 3) } else { (1, 1) };
        band.read_planes(y, planes, row);
        for (index, component) in components.iter().enumerate().take(count) {
            let y = info.plane_row(component.plane, y);
            samples::read(info.format.depth(), &row.components[index], inputs[index].row_mut(y));
        }
    }
}

/// The slicing of one band.
struct Pass<'a> {
    render: &'a Render<'a>,
    /// The whole frame's.
    info: &'a FrameInfo,
    guide: Vec4,
    inputs: &'a [Samples; 3],
    average: Option<&'a BandAverage<'a>>,
}

impl Pass<'_> {
    /// A row of a component, denoised.
    #[inline(always)]
    fn clean(&self, component: usize, y: usize) -> &[i16] {
        self.average.map_or(self.inputs[component].row(y), |average| average.row(component, y))
    }

    #[simd]
    fn slice_band<S: Simd>(&self, simd: S, band: &mut Band, rows: &mut [Row], scratch: &mut Slicing) {
        let Slicing { bases, stand_ins, codes, coefficients, row: row_scratch } = scratch;
        let (info, part) = (self.info, *band.target.info());
        bases.fit(info.width, 4);
        stand_ins.fit(info.width, 2);
        row_scratch.results.fit(info.width, 4);
        let components = info.format.colour_components();
        let (grey, chroma) = (components.len() == 1, &components[components.len() - 1]);
        if grey {
            stand_ins.row_mut(1).fill(128 * CODE as i16);
        }
        for group in part.chroma_groups() {
            let [y, last] =
                [group.clone().next(), group.clone().last()].map(|y| y.expect("a group has a row"));
            let chroma_y = part.plane_row(chroma.plane, y);
            let [u, v] = if grey { [(0, y); 2] } else { [(1, chroma_y), (2, chroma_y)] };
            let mut layers = [(0, y), u, v, (0, last)].map(|(component, y)| self.clean(component, y));
            if let Some((base, _)) = self.render.base {
                for (index, (component, y)) in [(0, y), (u.0, y), (v.0, y), (0, last)].into_iter().enumerate()
                {
                    if index == 3 && group.len() == 1 {
                        break;
                    }
                    codes.resize(layers[index].len(), 0.0);
                    codes.iter_mut().zip(layers[index]).for_each(|(code, &it)| *code = f32::from(it) / CODE);
                    base.row(component, band.top + y, coefficients, codes);
                    let samples = bases.row_mut(index).iter_mut();
                    samples.zip(&*codes).for_each(|(sample, code)| *sample = to_short(CODE * code));
                }
                layers = [0, 1, 2, 3 * (group.len() - 1)].map(|index| bases.row(index));
            }
            let [luma, u, v, last_luma] = layers;
            if !grey && chroma.subsampling[0] == 1 {
                self.slice::<S, 3, false>(simd, band, y, [luma, u, v], row_scratch, &mut rows[y]);
            } else {
                if !grey {
                    halve(simd, [luma, last_luma], info.width, stand_ins.row_mut(0));
                    self.slice::<S, 2, false>(
                        simd,
                        band,
                        y,
                        [stand_ins.row(0), u, v],
                        row_scratch,
                        &mut rows[y],
                    );
                }
                let [u, v] = if grey { [stand_ins.row(1); 2] } else { [u, v] };
                for (y, luma) in group.clone().zip([luma, last_luma]) {
                    self.slice::<S, 1, true>(simd, band, y, [luma, u, v], row_scratch, &mut rows[y]);
                }
            }
            for y in group {
                rows[y].write(&mut band.target, y);
            }
        }
    }

    /// Slices `layer` for the band's pixel row `y`. It writes `COUNT` components of `row`: luma, chroma or all.
    #[inline(always)]
    fn slice<S: Simd, const COUNT: usize, const HALVED: bool>(
        &self,
        simd: S,
        band: &Band,
        y: usize,
        layer: [&[i16]; 3],
        RowScratch { routes, blended, results }: &mut RowScratch,
        row: &mut Row,
    ) {
        let (info, first) = (self.info, usize::from(COUNT == 2));
        let (components, depth) = (info.format.components(), info.format.depth());
        let component = &components[first];
        let place = ((band.top + y) as f32 + info.first_centre(component, 1)) / info.height as f32;
        let y = band.target.info().plane_row(component.plane, y);
        let mut upcoming = [Upcoming::default(); COUNT];
        for (index, upcoming) in (first..).zip(&mut upcoming) {
            let Component { plane, step, subsampling: [_, down], .. } = components[index];
            upcoming.frame = (band.address(plane, y + (BAND_ROWS >> (down - 1))), step);
            upcoming.averages = self.average.map(|average| average.upcoming(index, y));
        }
        let [a, b, c, weights] = results.first_rows_mut();
        let mut results = [a, b, c];
        let results = results.first_chunk_mut::<COUNT>().expect("at most three");
        let ([route, weights_route], table) = (&mut routes[first], self.render.affines);
        let route = route.get_or_insert_with(|| Route::new(table, info, component, S::i16s::LEN));
        let slice = Slice { table, route, y: place, guide: self.guide, inputs: layer };
        slice.run::<S, COUNT, 4, HALVED>(
            simd,
            4 * first,
            blended,
            results.each_mut().map(|it| &mut **it),
            upcoming,
        );
        if let Some(table) = self.render.weights {
            let route = weights_route.get_or_insert_with(|| Route::new(table, info, component, S::i16s::LEN));
            Slice { table, route, ..slice }.run::<S, 1, 1, HALVED>(
                simd,
                0,
                blended,
                [weights],
                [upcoming[0]],
            );
        }
        for (index, results) in (first..).zip(results) {
            let results = &mut results[..info.samples(component)[0]];
            if let Some((_, gain)) = self.render.base {
                for ((result, clean), base) in results.iter_mut().zip(self.clean(index, y)).zip(layer[index])
                {
                    let sum = f32::from(*result) + gain * f32::from(clean - base);
                    *result = to_short(sum.clamp(0.0, 256.0 * CODE));
                }
            }
            let [low, high] = match info.range {
                Range::Full => [0.0, depth.largest_code()],
                Range::Limited => [16.0, if index == 0 || info.format.is_rgb() { 235.0 } else { 240.0 }],
            }
            .map(|code| (CODE * code) as i16);
            let results = results.iter().map(|&result| result.max(low).min(high));
            if self.render.weights.is_some() {
                // From the input as it came, so that the weights confine the denoising too.
                let weighted = results.zip(self.inputs[index].row(y)).zip(&*weights).map(
                    |((result, input), &weight)| {
                        input + ((i32::from(weight) * i32::from(result - input)) >> WEIGHT_BITS) as i16
                    },
                );
                samples::write(depth, weighted, &mut row.components[index]);
            } else {
                samples::write(depth, results, &mut row.components[index]);
            }
        }
    }
}

/// The mean of each two by two pixels.
#[inline(always)]
fn halve<S: Simd>(simd: S, [above, below]: [&[i16]; 2], width: usize, halved: &mut [i16]) {
    let lanes = S::i16s::LEN;
    let rows = above.chunks_exact(2 * lanes).zip(below.chunks_exact(2 * lanes));
    for (means, (a, b)) in halved[..(width / 2).next_multiple_of(lanes)].chunks_exact_mut(lanes).zip(rows) {
        let left = S::i16s::from_slice(simd, &a[..lanes]) + S::i16s::from_slice(simd, &b[..lanes]);
        let right = S::i16s::from_slice(simd, &a[lanes..]) + S::i16s::from_slice(simd, &b[lanes..]);
        let (even, odd) = left.deinterleave(right);
        ((even + odd + 2).cast_unsigned() >> 2).cast_signed().store_slice(means);
    }
    if width % 2 == 1 {
        halved[width / 2] = (above[width - 1] + below[width - 1]) / 2;
    }
}

#[cfg(test)]
mod tests {
    use glam::{Vec2, vec3};
    use ndarray::Array3;
    use proptest::prelude::*;

    use super::super::grid::{self, AFFINE};
    use super::*;
    use crate::frame::{Frame, FrameBuf, Matrix, PixelFormat, Plane};
    use crate::geometry::sample;
    use crate::testing::{any_info, hash, noise, picture_bytes, seeded, worst_difference};

    fn rendered(grid: &Array3<f32>, source: &FrameBuf, in_place: bool, workers: Workers) -> Vec<u8> {
        let (mut folded, mut table) = (grid.clone(), Table::default());
        grid::fold(&mut folded, 1.0, source.info());
        table.fill(&folded, AFFINE_SCALES);
        let mut target = if in_place { source.clone() } else { noise(*source.info(), 3, 9) };
        let render = Render { affines: &table, weights: None, base: None };
        render.run(Some(&source.view()).filter(|_| !in_place), &mut target.view_mut(), None, workers);
        picture_bytes(&target)
    }

    fn near_identity(shape: (usize, usize, usize), spread: f32) -> Array3<f32> {
        Array3::from_shape_fn((shape.0, shape.1, shape.2 * AFFINE), |(y, x, index)| {
            grid::identity()[[0, 0, index % AFFINE]] + spread * (hash(index as u32, x as i32, y as i32) - 0.5)
        })
    }

    #[test]
    fn the_slice_is_the_recipes_at_every_simd_level() {
        let values = include_bytes!("../../tests/data/enhance/grid.f32")
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| f32::from_le_bytes(bytes));
        let grid = Array3::from_shape_vec((5, 7, 8 * AFFINE), values.collect()).unwrap();
        let plane =
            Plane { data: include_bytes!("../../tests/data/enhance/input.rgb").to_vec(), stride: 303 };
        let source = Frame::new(FrameInfo::new(PixelFormat::Rgb, 101, 67), vec![plane]).unwrap();
        for (level, workers) in Workers::default().at_each_simd_level() {
            assert!(
                worst_difference(
                    PixelFormat::Rgb,
                    &rendered(&grid, &source, true, workers),
                    include_bytes!("../../tests/data/enhance/expected.rgb")
                ) <= 1,
                "{level}"
            );
        }
    }

    #[test]
    fn every_format_matrix_and_range_gets_the_colours_of_the_definition() {
        const LEVELS: usize = 21;
        let grid = near_identity((3, 4, LEVELS), 0.04) * 1.3;
        let picture = |at: Vec2| vec3(0.15 + 0.4 * at.x, 0.1 + 0.5 * at.y, 0.55 - 0.3 * at.x * at.y);
        let defined = |at: Vec2| {
            let node: [f32; LEVELS * AFFINE] = sample(&grid, at * Vec2::new(4.0, 3.0) - 0.5);
            let level = picture(at).dot(Matrix::BT601.luma_weights()) * (LEVELS - 1) as f32;
            let row = |level: usize, row: usize| Vec4::from_slice(&node[level * AFFINE + 4 * row..]);
            [0, 1, 2]
                .map(|index| {
                    row(level as usize, index)
                        .lerp(row(level as usize + 1, index), level.fract())
                        .dot(picture(at).extend(1.0))
                })
                .into()
        };
        for format in PixelFormat::ALL.into_iter().filter(|&format| format != PixelFormat::Gray8) {
            for (matrix, range) in [(Matrix::BT709, Range::Limited), (Matrix::BT601, Range::Full)] {
                let info = FrameInfo { matrix, range, ..FrameInfo::new(format, 258, 199) };
                let result = rendered(&grid, &FrameBuf::painted(info, picture), false, Workers::default());
                assert!(
                    worst_difference(format, &result, &picture_bytes(&FrameBuf::painted(info, defined))) <= 2,
                    "{format:?} {range:?}"
                );
            }
        }
    }

    #[test]
    fn interlaced_chroma_goes_with_its_own_field() {
        let info = FrameInfo { interlaced: true, ..FrameInfo::new(PixelFormat::I420, 32, 24) };
        let (grid, source) = (near_identity((1, 1, 8), 0.5), noise(info, 0, 1));
        let mut field = FrameBuf::black(info.field(1));
        field.copy_from(&source.view().field(1), Workers::default());
        let woven = rendered(&grid, &source, true, Workers::default());
        let (luma, chroma) = woven.split_at(32 * 24);
        let odd_rows = luma.chunks(32).chain(chroma.chunks(16)).skip(1).step_by(2);
        assert!(odd_rows.flatten().eq(&rendered(&grid, &field, true, Workers::default())));
    }

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn simd_level_threads_strides_and_place_change_nothing(info in any_info(), shape in (1..6usize, 1..20usize, 2..20usize)) {
            let grid = near_identity(shape, 0.5);
            let expected = rendered(&grid, &noise(info, 0, 1), true, Workers::new(1));
            for (level, workers) in Workers::new(3).at_each_simd_level() {
                prop_assert!(rendered(&grid, &noise(info, 5, 1), false, workers) == expected, "{level}");
            }
        }

        #[test]
        fn the_identity_changes_nothing(info in any_info()) {
            let source = noise(FrameInfo { range: Range::Full, ..info }, 0, 1);
            prop_assert!(rendered(&grid::identity(), &source, false, Workers::default()) == picture_bytes(&source));
        }
    }
}
