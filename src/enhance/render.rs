//! Denoises a frame and applies a grid of affines to it, a band at a time: luma at each pixel, and chroma at
//! its own size.

use fearless_simd::{Simd, dispatch, prelude::*};
use fearless_simd_macros::simd;
use ndarray::Array3;

use super::average::{self, Average, BAND_ROWS, BandAverage};
use super::detail::BaseLayer;
use super::grid::AFFINE;
use super::samples::{self, CODE, FRACTION_BITS, Samples};
use super::slice::{Slicer, Upcoming};
use crate::Workers;
use crate::frame::{Band, Component, FrameInfo, FrameMut, FrameRef, Range, Row};
use crate::simd::to_short;

/// A weight of 1 is sliced as 256 codes.
const WEIGHT_BITS: u32 = 8 + FRACTION_BITS;

pub struct Render<'a> {
    /// On the frame's own codes.
    pub affines: &'a Array3<f32>,
    /// How much of the effect each place and level gets.
    pub weights: Option<&'a Array3<f32>>,
    /// What the affines apply to, and the gain of the detail that is added back.
    pub base: Option<(&'a BaseLayer, f32)>,
}

#[derive(Default)]
struct Scratch<'a> {
    rows: [Row; BAND_ROWS],
    /// The band's components, as they came.
    inputs: [Samples; 3],
    average: average::Scratch,
    bases: Bases,
    slicing: Option<Slicing<'a>>,
    /// Luma at chroma's size, or else the chroma of grey.
    stand_in: Samples,
}

/// The band's base layer.
#[derive(Default)]
struct Bases {
    components: [Samples; 3],
    codes: Vec<f32>,
    coefficients: Vec<f32>,
}

struct Slicing<'a> {
    affines: Slicer<'a, AFFINE>,
    weights: Option<Slicer<'a, 1>>,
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
        let mut averages = average.into_iter().flat_map(Average::bands);
        let bands = target.bands(BAND_ROWS, source).into_iter().map(|band| (band, averages.next()));
        workers.run(bands, |scratch, (mut band, mut average)| {
            let Scratch { rows, inputs, average: strips, bases, slicing, stand_in } = scratch;
            dispatch!(workers.simd, simd => read_band(simd, &band, rows, inputs));
            if let Some(average) = &mut average {
                dispatch!(workers.simd, simd => average.update(simd, inputs, strips));
            }
            let mut pass = Pass { render: self, info: &info, inputs, average: average.as_ref(), bases: None };
            if let Some((base, _)) = self.base {
                dispatch!(workers.simd, simd => pass.split(simd, base, &band, bases));
                pass.bases = Some(&bases.components);
            }
            dispatch!(workers.simd, simd => pass.slice_band(simd, &mut band, rows, slicing, stand_in));
        });
    }
}

/// 1 if luma has a plane to itself, and otherwise 0. It is then read and written there, and not through a [`Row`].
#[inline(always)]
fn direct_planes(info: &FrameInfo) -> usize {
    usize::from(info.format.components()[0].step == info.format.depth().bytes())
}

/// Fills `inputs`. `rows` keep what the effect does not write, such as alpha.
#[simd]
fn read_band<S: Simd>(_: S, band: &Band, rows: &mut [Row], inputs: &mut [Samples; 3]) {
    let info = band.target.info();
    let (components, direct) = (info.format.colour_components(), direct_planes(info));
    for (input, component) in inputs.iter_mut().zip(components) {
        input.fit(info.samples(component)[0], BAND_ROWS / component.subsampling[1]);
    }
    for (y, row) in rows.iter_mut().enumerate().take(info.height) {
        let (planes, count) = if info.leads_chroma(y) { (info.format.planes(), 3) } else { (1, 1) };
        if direct < planes {
            band.read_planes(y, direct..planes, row);
        }
        for (index, component) in components.iter().enumerate().take(count) {
            let bytes = if index < direct { band.first_plane(y) } else { &row.components[index] };
            samples::read(
                info.format.depth(),
                bytes,
                inputs[index].row_mut(info.plane_row(component.plane, y)),
            );
        }
    }
}

/// The slicing of one band.
struct Pass<'a, 'grids> {
    render: &'a Render<'grids>,
    /// The whole frame's.
    info: &'a FrameInfo,
    inputs: &'a [Samples; 3],
    average: Option<&'a BandAverage<'a>>,
    bases: Option<&'a [Samples; 3]>,
}

impl<'grids> Pass<'_, 'grids> {
    /// A row of a component, denoised.
    #[inline(always)]
    fn clean(&self, component: usize, y: usize) -> &[i16] {
        self.average.map_or(self.inputs[component].row(y), |average| average.row(component, y))
    }

    /// A row of what the affines apply to.
    #[inline(always)]
    fn layer(&self, component: usize, y: usize) -> &[i16] {
        match self.bases {
            Some(bases) => bases[component].row(y),
            None => self.clean(component, y),
        }
    }

    #[simd]
    fn split<S: Simd>(&self, _: S, base: &BaseLayer, band: &Band, bases: &mut Bases) {
        let (Bases { components, codes, coefficients }, info) = (bases, band.target.info());
        for (index, (bases, component)) in
            components.iter_mut().zip(info.format.colour_components()).enumerate()
        {
            bases.fit(info.samples(component)[0], BAND_ROWS);
            for y in (0..info.height).filter(|&y| index == 0 || info.leads_chroma(y)) {
                let row = info.plane_row(component.plane, y);
                let clean = self.clean(index, row);
                codes.resize(clean.len(), 0.0);
                codes.iter_mut().zip(clean).for_each(|(code, &sample)| *code = f32::from(sample) / CODE);
                base.row(index, band.top + y, coefficients, codes);
                bases
                    .row_mut(row)
                    .iter_mut()
                    .zip(&*codes)
                    .for_each(|(base, code)| *base = to_short(CODE * code));
            }
        }
    }

    /// Subsampled chroma is all sliced before any luma, so that each one's tables stay in the nearest cache.
    #[simd]
    fn slice_band<S: Simd>(
        &self,
        simd: S,
        band: &mut Band,
        rows: &mut [Row],
        slicing: &mut Option<Slicing<'grids>>,
        stand_in: &mut Samples,
    ) {
        let (info, part) = (self.info, *band.target.info());
        let slicing = slicing.get_or_insert_with(|| Slicing {
            affines: Slicer::new(simd, self.render.affines, info),
            weights: self.render.weights.map(|grid| Slicer::new(simd, grid, info)),
            results: Samples::default(),
        });
        slicing.results.fit(info.width, 4);
        stand_in.fit(info.width, 1);
        let chroma = info.format.components().get(1);
        let subsampled = chroma.filter(|chroma| chroma.subsampling[0] > 1);
        if let Some(chroma) = subsampled {
            for mut group in part.chroma_groups() {
                let y = group.next().expect("a group has a row");
                let (last, row) = (group.next().unwrap_or(y), part.plane_row(chroma.plane, y));
                halve(simd, [self.layer(0, y), self.layer(0, last)], info.width, stand_in.row_mut(0));
                let layer = [stand_in.row(0), self.layer(1, row), self.layer(2, row)];
                self.slice::<S, 1, 2, false>(simd, band, y, layer, slicing, &mut rows[y]);
            }
        } else if chroma.is_none() {
            stand_in.row_mut(0).fill(128 * CODE as i16);
        }
        let planes = direct_planes(info)..info.format.planes();
        for (y, row) in rows.iter_mut().enumerate().take(part.height) {
            let [u, v] = match chroma.map(|chroma| part.plane_row(chroma.plane, y)) {
                Some(y) => [self.layer(1, y), self.layer(2, y)],
                None => [stand_in.row(0); 2],
            };
            if chroma.is_some() && subsampled.is_none() {
                self.slice::<S, 0, 3, false>(simd, band, y, [self.layer(0, y), u, v], slicing, row);
            } else {
                self.slice::<S, 0, 1, true>(simd, band, y, [self.layer(0, y), u, v], slicing, row);
            }
            row.write_planes(&mut band.target, y, planes.clone());
        }
    }

    /// Slices `layer` for the band's pixel row `y`. It writes `COUNT` components of `row`, from `FIRST` on.
    #[inline(always)]
    fn slice<S: Simd, const FIRST: usize, const COUNT: usize, const HALVED: bool>(
        &self,
        simd: S,
        band: &mut Band,
        y: usize,
        layer: [&[i16]; 3],
        scratch: &mut Slicing,
        row: &mut Row,
    ) {
        let (info, components, depth) = (self.info, self.info.format.components(), self.info.format.depth());
        let component = &components[FIRST];
        let (pixel_y, y) = (band.top + y, band.target.info().plane_row(component.plane, y));
        let mut upcoming = [Upcoming { frame: (0, 0), averages: None }; COUNT];
        for (index, upcoming) in (FIRST..).zip(&mut upcoming) {
            let Component { plane, step, subsampling: [_, down], .. } = components[index];
            upcoming.frame = (band.address(plane, y + (BAND_ROWS >> (down - 1))), step);
            upcoming.averages = self.average.map(|average| average.upcoming(index, y));
        }
        let [a, b, c, weights] = scratch.results.first_rows_mut();
        let mut results = [a, b, c];
        let results = results.first_chunk_mut::<COUNT>().expect("at most three");
        let outputs = results.each_mut().map(|it| &mut **it);
        scratch.affines.run::<S, FIRST, COUNT, 4, HALVED>(simd, pixel_y, layer, outputs, upcoming);
        if let Some(slicer) = &mut scratch.weights {
            slicer.run::<S, FIRST, 1, 1, HALVED>(simd, pixel_y, layer, [weights], [upcoming[0]]);
        }
        for (index, results) in (FIRST..).zip(results) {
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
            let bytes = if index < direct_planes(info) {
                band.target.row_mut(0, y)
            } else {
                &mut row.components[index]
            };
            if self.render.weights.is_some() {
                // From the input as it came, so that the weights confine the denoising too.
                let weighted = results.zip(self.inputs[index].row(y)).zip(&*weights).map(
                    |((result, input), &weight)| {
                        input + ((i32::from(weight) * i32::from(result - input)) >> WEIGHT_BITS) as i16
                    },
                );
                samples::write(depth, weighted, bytes);
            } else {
                samples::write(depth, results, bytes);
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
    use glam::{Vec2, Vec4, vec3};
    use proptest::prelude::*;

    use super::super::grid;
    use super::*;
    use crate::frame::{Frame, FrameBuf, Matrix, PixelFormat, Plane};
    use crate::geometry::sample;
    use crate::testing::{any_info, hash, noise, picture_bytes, seeded, worst_difference};

    fn rendered(grid: &Array3<f32>, source: &FrameBuf, in_place: bool, workers: Workers) -> Vec<u8> {
        let mut folded = grid.clone();
        grid::fold(&mut folded, 1.0, source.info());
        let mut target = if in_place { source.clone() } else { noise(*source.info(), 3, 9) };
        let render = Render { affines: &folded, weights: None, base: None };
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

    /// What the definition gives for some codes at a place, by a grid on those codes.
    fn by_definition(grid: &Array3<f32>, info: &FrameInfo, at: Vec2, codes: Vec4) -> [f32; 3] {
        let ((rows, columns, channels), at) = (grid.dim(), at.as_dvec2());
        let level = grid::guide(info).dot(codes) * (channels / AFFINE - 1) as f32;
        let corners = |at: f64, count: usize| {
            let at = at.clamp(0.0, count as f64 - 1.0);
            [(at as usize, 1.0 - at.fract()), ((at as usize + 1).min(count - 1), at.fract())]
        };
        let mut sums = [0.0; 3];
        for (y, down) in corners(at.y * rows as f64 - 0.5, rows) {
            for (x, across) in corners(at.x * columns as f64 - 0.5, columns) {
                for (z, up) in corners(level.into(), channels / AFFINE) {
                    for index in 0..AFFINE {
                        let term = f64::from(grid[[y, x, z * AFFINE + index]]) * f64::from(codes[index % 4]);
                        sums[index / 4] += down * across * up * term;
                    }
                }
            }
        }
        sums.map(|sum| sum.clamp(0.0, 255.0) as f32)
    }

    #[test]
    fn steep_and_large_grids_are_sliced_within_a_level() {
        for (shape, gain) in [
            ((16, 16, 8), 3.0),
            ((16, 16, 8), 25.0),
            ((3, 5, 8), 60.0),
            ((65, 65, 65), 12.0),
            ((2, 3, 9), 1e4),
        ] {
            // The gain falls away from black, so that dark pixels are steep and bright ones are not clipped.
            let mut grid = near_identity(shape, 0.1);
            for ((y, x, index), value) in grid.indexed_iter_mut() {
                let lift = 1.0
                    + (gain - 1.0) * (0.5 + 0.5 * hash(7, x as i32, y as i32))
                        / 8f32.powi((index / AFFINE) as i32);
                *value *= if index % 4 == 3 { 1.0 } else { lift };
            }
            for format in [PixelFormat::Rgb, PixelFormat::Y444] {
                let info = FrameInfo { range: Range::Full, ..FrameInfo::new(format, 203, 70) };
                let source = FrameBuf::painted(info, |at| {
                    let [x, y] = (at * info.size()).as_ivec2().to_array();
                    glam::Vec3::from([0, 1, 2].map(|channel| hash(channel, x, y))) * hash(3, x, y).powi(3)
                });
                let (mut folded, mut expected, components) =
                    (grid.clone(), source.clone(), format.components());
                grid::fold(&mut folded, 1.0, &info);
                for (y, x) in ndarray::indices((info.height, info.width)) {
                    let codes =
                        glam::Vec3::from([0, 1, 2].map(|index| source.sample(&components[index], [x, y])));
                    let at = (Vec2::new(x as f32, y as f32) + 0.5) / info.size();
                    for (component, code) in
                        components.iter().zip(by_definition(&folded, &info, at, codes.extend(1.0)))
                    {
                        expected.set_sample(component, [x, y], code);
                    }
                }
                for (level, workers) in Workers::default().at_each_simd_level() {
                    let worst = worst_difference(
                        format,
                        &rendered(&grid, &source, true, workers),
                        &picture_bytes(&expected),
                    );
                    assert!(worst <= 1, "{worst} at a gain of {gain}, {format:?}, {level}");
                }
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
