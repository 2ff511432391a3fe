//! Enlarges a patch bicubically over a frame of any format.

use glam::{Vec3, Vec4, Vec4Swizzles};

use super::PlacedPatch;
use crate::Workers;
use crate::frame::{Component, FrameInfo, FrameMut};
use crate::geometry::cubic_taps;

const ROWS_A_JOB: usize = 32;

/// The four of the patch's pixels, along one axis, that a sample is made from.
struct Taps {
    pixels: [usize; 4],
    weights: Vec4,
}

impl Taps {
    #[inline]
    fn mix(&self, pixel: impl Fn(usize) -> Vec4) -> Vec4 {
        let ([a, b, c, d], weights) = (self.pixels, self.weights);
        pixel(a) * weights.xxxx()
            + pixel(b) * weights.yyyy()
            + pixel(c) * weights.zzzz()
            + pixel(d) * weights.wwww()
    }
}

impl PlacedPatch {
    /// `target` holds a still that `info` describes.
    pub fn blend(&self, info: &FrameInfo, target: &mut FrameMut, workers: Workers) {
        let (codes, width, depth) = (self.codes(info), self.image.width() as usize, info.format.depth());
        let largest = Vec3::splat(depth.largest_code()).extend(1.0);
        let components: Vec<_> = info.format.colour_components().iter().enumerate().collect();
        // Components that are sampled at the same places are enlarged together.
        for alike in components.chunk_by(|(_, a), (_, b)| a.subsampling == b.subsampling) {
            let [columns, rows] = [0, 1].map(|axis| self.taps(info, alike[0].1, axis));
            let down = alike[0].1.subsampling[1];
            workers.run(
                target.bands(ROWS_A_JOB, None),
                |(line, enlarged): &mut (Vec<Vec4>, Vec<Vec4>), mut band| {
                    let band_rows = band.top / down..(band.top + ROWS_A_JOB) / down;
                    for (y, taps) in (rows.0..).zip(&rows.1).filter(|(y, _)| band_rows.contains(y)) {
                        line.clear();
                        line.extend((0..width).map(|x| taps.mix(|row| codes[row * width + x])));
                        enlarged.clear();
                        enlarged.extend(
                            columns.1.iter().map(|taps| taps.mix(|x| line[x]).max(Vec4::ZERO).min(largest)),
                        );
                        for &(index, component) in alike {
                            let row = band.target.row_mut(component.plane, y - band_rows.start);
                            let samples = row[component.offset..].chunks_mut(component.step).skip(columns.0);
                            for (sample, new) in samples.zip(&*enlarged).filter(|(_, new)| new.w > 0.0) {
                                let old = depth.read(sample);
                                depth.write(old + (new[index] - old) * new.w, sample);
                            }
                        }
                    }
                },
            );
        }
    }

    /// Each pixel's three codes, and its opacity from 0 to 1.
    fn codes(&self, info: &FrameInfo) -> Vec<Vec4> {
        let encoding = info.encoding();
        let levels = self.image.pixels().map(|pixel| Vec4::from(pixel.0.map(f32::from)) / 255.0);
        levels.map(|it| encoding.transform_point3(info.transfer.signal(it.truncate())).extend(it.w)).collect()
    }

    /// The first of a component's samples that the patch covers along an axis, and the taps of each from there.
    fn taps(&self, info: &FrameInfo, component: &Component, axis: usize) -> (usize, Vec<Taps>) {
        let length = [self.image.width(), self.image.height()][axis];
        let (step, first) = (component.subsampling[axis] as f32, info.first_centre(component, axis));
        let [start, end] = [self.shown.min, self.shown.max].map(|corner| {
            (((corner[axis] - first) / step).ceil() as usize).min(info.samples(component)[axis])
        });
        let taps = (start..end).map(|sample| {
            let share = (first + sample as f32 * step - self.area.min[axis]) / self.area.size()[axis];
            let (pixels, weights) = cubic_taps(share * length as f32 - 0.5, length as usize);
            Taps { pixels, weights }
        });
        (start, taps.collect())
    }
}
