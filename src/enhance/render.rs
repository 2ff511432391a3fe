//! Applies a grid of affines to a frame: luma at each pixel, and chroma at its own size.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use glam::Vec4;

use super::detail::BaseLayer;
use super::slice::{OVERHANG, Places, Slice, Table};
use crate::Workers;
use crate::frame::{Band, FrameInfo, FrameMut, FrameRef, Range, Row};

const BAND_ROWS: usize = 16;

pub struct Render<'a> {
    /// On the frame's own codes.
    pub affines: &'a Table,
    /// How much of the effect each place and level gets.
    pub weights: Option<&'a Table>,
    /// What the affines apply to, and the gain of the detail that is added back.
    pub base: Option<(&'a BaseLayer, f32)>,
}

type Samples = [Vec<f32>; 3];

#[derive(Default)]
struct Scratch {
    rows: [Row; 2],
    /// For each row: the input, and its base layer.
    inputs: [Samples; 2],
    bases: [Samples; 2],
    /// The components that are not being written, at the size of those that are.
    resampled: Samples,
    results: Samples,
    weights: Vec<f32>,
    blended: Vec<[f32; 8]>,
    coefficients: Vec<f32>,
}

impl Render<'_> {
    /// With no `source`, `target` is its own.
    pub fn run(&self, source: Option<&FrameRef>, target: &mut FrameMut, workers: Workers) {
        let info = *target.info();
        let guide = super::grid::guide(&info);
        workers.run(target.bands(BAND_ROWS, source), |scratch, mut band| {
            dispatch!(workers.simd, simd => self.enhance_band(simd, &info, guide, &mut band, scratch));
        });
    }

    #[simd]
    fn enhance_band<S: Simd>(
        &self,
        simd: S,
        info: &FrameInfo,
        guide: Vec4,
        band: &mut Band,
        scratch: &mut Scratch,
    ) {
        let Scratch { rows, inputs, bases, resampled, results, weights, blended, coefficients } = scratch;
        let samples = inputs.iter_mut().chain(&mut *bases).chain([&mut *resampled, &mut *results]).flatten();
        // Grey has no chroma to read, so this is also its neutral value.
        samples.chain([&mut *weights]).for_each(|samples| samples.resize(info.width + 2 * OVERHANG, 128.0));
        let components = info.format.colour_components();
        let chroma = &components[components.len() - 1];
        let (across, depth) = (chroma.subsampling[0], info.format.depth());
        let places = |component: &_, y: usize| Places {
            y: (y as f32 + info.first_centre(component, 1)) / info.height as f32,
            first_x: info.first_centre(component, 0) / info.width as f32,
            spacing: component.subsampling[0] as f32 / info.width as f32,
            count: info.samples(component)[0],
        };
        let mut pass = Pass { render: self, info, guide, results, weights, blended };

        for group in band.target.info().chroma_groups() {
            let count = group.len();
            for (index, y) in group.clone().enumerate() {
                band.read(y, &mut rows[index]);
                for component in 0..if index == 0 { components.len() } else { 1 } {
                    let (codes, input) = (&rows[index].components[component], &mut inputs[index][component]);
                    depth.read_run(codes, input);
                    if let Some((base, _)) = self.base {
                        base.row(
                            component,
                            band.top + y,
                            &input[..codes.len() / depth.bytes()],
                            coefficients,
                            &mut bases[index][component],
                        );
                    }
                }
            }
            let layers = if self.base.is_some() { &*bases } else { &*inputs };
            let y = band.top + group.clone().next().expect("a group has a row");
            let [luma, u, v] = &layers[0];
            if across == 1 && components.len() == 3 {
                pass.run::<S, 3>(simd, places(chroma, y), [luma, u, v], 0, &inputs[0], &mut rows[0]);
            } else {
                if components.len() == 3 {
                    halve([luma, &layers[count - 1][0]], info.width, &mut resampled[0]);
                    pass.run::<S, 2>(
                        simd,
                        places(chroma, y),
                        [&resampled[0], u, v],
                        1,
                        &inputs[0],
                        &mut rows[0],
                    );
                    double(u, &mut resampled[1]);
                    double(v, &mut resampled[2]);
                }
                for (index, y) in group.clone().enumerate() {
                    let layer = [&layers[index][0][..], &resampled[1], &resampled[2]];
                    pass.run::<S, 1>(
                        simd,
                        places(&components[0], band.top + y),
                        layer,
                        0,
                        &inputs[index],
                        &mut rows[index],
                    );
                }
            }
            for (row, y) in rows.iter_mut().zip(group) {
                row.write(&mut band.target, y);
            }
        }
    }
}

struct Pass<'a> {
    render: &'a Render<'a>,
    info: &'a FrameInfo,
    guide: Vec4,
    results: &'a mut Samples,
    weights: &'a mut [f32],
    blended: &'a mut Vec<[f32; 8]>,
}

impl Pass<'_> {
    /// Slices `layer`, and writes `COUNT` components of `row` from `first` on.
    #[inline(always)]
    fn run<S: Simd, const COUNT: usize>(
        &mut self,
        simd: S,
        places: Places,
        layer: [&[f32]; 3],
        first: usize,
        inputs: &Samples,
        row: &mut Row,
    ) {
        let slice = Slice { table: self.render.affines, places, guide: self.guide, inputs: layer };
        let results = self.results.first_chunk_mut::<COUNT>().expect("at most three");
        slice.run::<S, COUNT, 4>(simd, 4 * first, self.blended, results.each_mut().map(Vec::as_mut_slice));
        if let Some(table) = self.render.weights {
            Slice { table, ..slice }.run::<S, 1, 1>(simd, 0, self.blended, [self.weights]);
        }
        for (component, results) in (first..).zip(results) {
            let (results, inputs) = (&mut results[..places.count], &inputs[component]);
            if let Some((_, gain)) = self.render.base {
                for ((result, input), base) in results.iter_mut().zip(inputs).zip(layer[component]) {
                    *result += gain * (input - base);
                }
            }
            let depth = self.info.format.depth();
            let (low, high) = match self.info.range {
                Range::Full => (0.0, depth.largest_code()),
                Range::Limited => {
                    (16.0, if component == 0 || self.info.format.is_rgb() { 235.0 } else { 240.0 })
                }
            };
            let legal = |value: f32| if value < high { if value > low { value } else { low } } else { high };
            let (codes, results) =
                (&mut row.components[component], results.iter().map(|&result| legal(result)));
            if self.render.weights.is_some() {
                let weighted = results
                    .zip(inputs)
                    .zip(&*self.weights)
                    .map(|((result, input), weight)| input + weight * (result - input));
                depth.write_run(weighted, codes);
            } else {
                depth.write_run(results, codes);
            }
        }
    }
}

/// The mean of each two by two pixels.
#[inline(always)]
fn halve([above, below]: [&[f32]; 2], width: usize, halved: &mut [f32]) {
    for ((mean, a), b) in
        halved.iter_mut().zip(above[..width].as_chunks::<2>().0).zip(below.as_chunks::<2>().0)
    {
        *mean = 0.25 * ((a[0] + b[0]) + (a[1] + b[1]));
    }
    halved[width / 2] = 0.5 * (above[width - 1] + below[width - 1]);
}

#[inline(always)]
fn double(samples: &[f32], doubled: &mut [f32]) {
    for (pair, &sample) in doubled.as_chunks_mut::<2>().0.iter_mut().zip(samples) {
        *pair = [sample; 2];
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
        table.fill(&folded, AFFINE);
        let mut target = if in_place { source.clone() } else { noise(*source.info(), 3, 9) };
        let render = Render { affines: &table, weights: None, base: None };
        render.run(Some(&source.view()).filter(|_| !in_place), &mut target.view_mut(), workers);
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
