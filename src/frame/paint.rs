//! Making opaque frames from sRGB colours in 0..1.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use glam::Vec3A;

use super::{Band, FrameBuf, FrameInfo, Row, Transfer};
use crate::Workers;

const BAND_ROWS: usize = 32;

impl FrameBuf {
    /// Each sample has the colour that `picture` gives for its place, in fractions of the frame.
    #[cfg(feature = "testing")]
    pub fn painted(info: FrameInfo, picture: impl Fn(glam::Vec2) -> glam::Vec3) -> Self {
        use glam::{Vec2, vec2};

        let (mut frame, encoding) = (Self::black(info), info.encoding());
        for (index, component) in info.format.colour_components().iter().enumerate() {
            let pitch = Vec2::from(component.subsampling.map(|pixels| pixels as f32));
            let first = vec2(info.first_centre(component, 0), info.first_centre(component, 1));
            let [columns, rows] = info.samples(component);
            for (row, column) in ndarray::indices((rows, columns)) {
                let colour = picture((vec2(column as f32, row as f32) * pitch + first) / info.size());
                frame.set_sample(
                    component,
                    [column, row],
                    encoding.transform_point3(info.transfer.signal(colour))[index],
                );
            }
        }
        frame
    }

    /// Has `paint` give the colours of each row of pixels, which start black. Chroma is taken where it lies among them.
    pub(crate) fn from_rows(
        info: FrameInfo,
        workers: Workers,
        paint: impl Fn(usize, &mut [Vec3A]) + Sync,
    ) -> Self {
        let mut frame = Self::black(info);
        workers.run(frame.view_mut().bands(BAND_ROWS, None), |scratch, mut band| {
            dispatch!(workers.simd, simd => encode_band(simd, &info, &paint, &mut band, scratch));
        });
        frame
    }
}

#[simd]
fn encode_band<S: Simd>(
    _: S,
    info: &FrameInfo,
    paint: &impl Fn(usize, &mut [Vec3A]),
    band: &mut Band,
    (row, codes): &mut (Row, [Vec<Vec3A>; 2]),
) {
    let (encoding, depth) = (info.encoding(), info.format.depth());
    let [across, down] = [0, 1].map(|axis| usize::from(!info.cosited[axis]));
    for group in band.target.info().chroma_groups() {
        for (codes, y) in codes.iter_mut().zip(group.clone()) {
            codes.clear();
            codes.resize(info.width, Vec3A::ZERO);
            paint(band.top + y, codes);
            if info.transfer != Transfer::Sdr {
                codes.iter_mut().for_each(|colour| *colour = info.transfer.signal((*colour).into()).into());
            }
            let legal = |code: Vec3A| code.clamp(Vec3A::ZERO, Vec3A::splat(depth.largest_code()));
            codes.iter_mut().for_each(|colour| *colour = legal(encoding.transform_point3a(*colour)));
            // The last chroma sample of an odd width has one pixel.
            codes.push(codes[info.width - 1]);
        }
        let below = &codes[down * (group.len() - 1)];
        for (codes, y) in codes.iter().zip(group) {
            band.read(y, row);
            for (index, component) in info.format.colour_components().iter().enumerate() {
                let samples = &mut row.components[index];
                if component.subsampling[0] == 1 {
                    depth.write_run(codes.iter().map(|codes| codes[index]), samples);
                } else if info.leads_chroma(band.top + y) {
                    let pairs = codes.as_chunks::<2>().0.iter().zip(below.as_chunks::<2>().0);
                    depth.write_run(
                        pairs.map(|(a, b)| 0.25 * ((a[0] + a[across]) + (b[0] + b[across]))[index]),
                        samples,
                    );
                }
            }
            row.write(&mut band.target, y);
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::{Vec2, vec2, vec3};
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_info, seeded};

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn both_ways_paint_the_same(info in any_info()) {
            let info = FrameInfo { interlaced: false, ..info };
            let colour = |pixel: Vec2| vec3(pixel.x / 200.0, 0.5, 1.0 - pixel.y / 120.0);
            let expected = FrameBuf::painted(info, |at| colour(at * info.size()));
            let found = FrameBuf::from_rows(info, Workers::default(), |y, row| {
                row.iter_mut().zip(0..).for_each(|(it, x)| *it = colour(vec2(x as f32, y as f32) + 0.5).into());
            });
            for component in info.format.components() {
                for (x, y) in ndarray::indices(info.samples(component)) {
                    prop_assert!((found.sample(component, [x, y]) - expected.sample(component, [x, y])).abs() <= 1.0);
                }
            }
        }
    }
}
