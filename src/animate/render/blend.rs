//! Enlarges a patch bicubically over a frame of any format.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use glam::{Vec3, Vec4};

use crate::Workers;
use crate::animate::rig::fomm::PlacedPatch;
use crate::frame::{Band, Component, Enlargement, FrameInfo, FrameMut, Row, WideRows};
use crate::geometry::cubic_weights;

const ROWS_A_JOB: usize = 32;

/// Components that are sampled at the same places, and those of the places that the patch covers.
struct Layer<'a> {
    components: &'a [(usize, &'a Component)],
    columns: Range<usize>,
    rows: Range<usize>,
    enlargement: Enlargement,
}

#[derive(Default)]
struct Scratch {
    row: Row,
    wide_codes: [WideRows; 3],
    wide_opacity: [WideRows; 2],
    opacity: Vec<f32>,
    old: Vec<f32>,
}

impl PlacedPatch {
    /// `target` holds a still that `info` describes.
    pub fn blend(&self, info: &FrameInfo, target: &mut FrameMut, workers: Workers) {
        let components: Vec<_> = info.format.colour_components().iter().enumerate().collect();
        let alike = components.chunk_by(|(_, a), (_, b)| a.subsampling == b.subsampling);
        let layers: Vec<_> = alike.map(|components| self.layer(info, components)).collect();
        let (codes, width) = (self.codes(info), self.image.width() as usize);
        let mut target = target.view_mut().progressive();
        workers.run(target.bands(ROWS_A_JOB, None), |scratch, mut band| {
            dispatch!(workers.simd, simd => blend_band(simd, &codes, width, &layers, &mut band, scratch));
        });
    }

    /// Each pixel's three codes, and its opacity from 0 to 1.
    fn codes(&self, info: &FrameInfo) -> Vec<[f32; 4]> {
        let encoding = info.encoding();
        let code = |colour: Vec3| encoding.transform_point3a(info.transfer.signal(colour).into());
        let levels = self
            .image
            .as_chunks()
            .0
            .iter()
            .map(|pixel: &[u8; 4]| Vec4::from(pixel.map(f32::from)) * (1.0 / 255.0));
        levels.map(|it| code(it.truncate()).extend(it.w).into()).collect()
    }

    fn layer<'a>(&self, info: &FrameInfo, components: &'a [(usize, &'a Component)]) -> Layer<'a> {
        let (component, size) =
            (components[0].1, [self.image.width() as usize, self.image.height() as usize]);
        let lattice = |axis: usize| (component.subsampling[axis] as f32, info.first_centre(component, axis));
        let covered = |axis: usize| {
            let (step, first) = lattice(axis);
            let [start, end] = [self.shown.min, self.shown.max].map(|corner| {
                (((corner[axis] - first) / step).ceil() as usize).min(info.samples(component)[axis])
            });
            start..end
        };
        let places = [0, 1].map(|axis| {
            let (step, first) = lattice(axis);
            covered(axis).map(move |sample| {
                (first + sample as f32 * step - self.area.min[axis]) / self.area.size()[axis]
                    * size[axis] as f32
                    - 0.5
            })
        });
        Layer {
            components,
            columns: covered(0),
            rows: covered(1),
            enlargement: Enlargement::new(size, places, cubic_weights),
        }
    }
}

/// Blends the patch, whose `codes` are in rows `width` long, over a band.
#[simd]
fn blend_band<S: Simd>(
    _: S,
    codes: &[[f32; 4]],
    width: usize,
    layers: &[Layer],
    band: &mut Band,
    scratch: &mut Scratch,
) {
    let Scratch { row, wide_codes, wide_opacity, opacity, old } = scratch;
    let depth = band.target.info().format.depth();
    let channel = |index: usize| {
        move |y: usize, row: &mut [f32]| {
            row.iter_mut().zip(&codes[y * width..]).for_each(|(code, pixel)| *code = pixel[index])
        }
    };
    for y in 0..band.target.info().height {
        band.read(y, row);
        for (Layer { components, columns, rows, enlargement }, wide) in layers.iter().zip(&mut *wide_opacity)
        {
            let (y, down) = (band.top + y, components[0].1.subsampling[1]);
            if y % down != 0 || !rows.contains(&(y / down)) {
                continue;
            }
            let y = y / down - rows.start;
            [&mut *opacity, &mut *old].into_iter().for_each(|run| run.resize(columns.len(), 0.0));
            for (opacity, enlarged) in opacity.iter_mut().zip(enlargement.row(y, wide, channel(3))) {
                *opacity = enlarged.clamp(0.0, 1.0);
            }
            for &(index, _) in *components {
                let samples = &mut row.components[index][columns.start * depth.bytes()..];
                depth.read_run(samples, old);
                let new = enlargement.row(y, &mut wide_codes[index], channel(index));
                let mixed = new.zip(old.iter().zip(&*opacity)).map(|(new, (old, opacity))| {
                    old + (new.clamp(0.0, depth.largest_code()) - old) * opacity
                });
                depth.write_run(mixed, samples);
            }
        }
        row.write(&mut band.target, y);
    }
}
