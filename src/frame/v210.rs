//! v210, which packs six pixels of 10-bit 4:2:2 in 16 bytes. Effects take it as [`PixelFormat::I422_10`].

use super::{Frame, FrameMut, FrameRef, PixelFormat, Plane};
use crate::{Error, Result, Workers};

const BAND_ROWS: usize = 32;
/// The component, and its sample in the group, that each ten bits hold.
const ORDER: [(usize, usize); 12] =
    [(1, 0), (0, 0), (2, 0), (0, 1), (1, 1), (0, 2), (2, 1), (0, 3), (1, 2), (0, 4), (2, 2), (0, 5)];
const SAMPLES: [usize; 3] = [6, 3, 3];

/// Rows of each component, in whole groups.
type Line = [Vec<[u8; 2]>; 3];

/// The groups in a row.
fn check(packed: &Plane<impl AsRef<[u8]>>, frame: &Frame<impl AsRef<[u8]>>) -> Result<usize> {
    let (info, groups) = (frame.info(), frame.info().width.div_ceil(6));
    if info.format != PixelFormat::I422_10 {
        return Err(Error::Frame(format!("v210 unpacks to I422_10, not {:?}", info.format)));
    }
    packed.check(0, [16 * groups, info.height]).map(|()| groups)
}

fn fit(line: &mut Line, groups: usize) {
    line.iter_mut().zip(SAMPLES).for_each(|(samples, count)| samples.resize(groups * count, [0; 2]));
}

pub fn unpack(packed: &Plane<&[u8]>, target: &mut FrameMut, workers: Workers) -> Result<()> {
    let groups = check(packed, target)?;
    workers.run(target.bands(BAND_ROWS, None), |line: &mut Line, mut band| {
        fit(line, groups);
        for y in 0..band.target.info().height {
            let row = packed.data[(band.top + y) * packed.stride..].as_chunks::<16>().0;
            let [luma, u, v] = &mut *line;
            let runs = (luma.as_chunks_mut::<6>().0.iter_mut())
                .zip(u.as_chunks_mut::<3>().0)
                .zip(v.as_chunks_mut::<3>().0);
            for (((luma, u), v), group) in runs.zip(row) {
                let words: [u32; 4] =
                    std::array::from_fn(|word| u32::from_le_bytes(group.as_chunks().0[word]));
                let runs: [&mut [[u8; 2]]; 3] = [luma, u, v];
                for (index, (component, sample)) in ORDER.into_iter().enumerate() {
                    runs[component][sample] =
                        ((words[index / 3] >> (index % 3 * 10)) as u16 & 1023).to_le_bytes();
                }
            }
            for (plane, samples) in line.iter().enumerate() {
                let row = band.target.row_mut(plane, y);
                row.copy_from_slice(&samples.as_flattened()[..row.len()]);
            }
        }
    });
    Ok(())
}

pub fn pack(source: &FrameRef, packed: &mut Plane<&mut [u8]>, workers: Workers) -> Result<()> {
    let (groups, stride) = (check(packed, source)?, packed.stride);
    let bands =
        packed.data[..stride * (source.info().height - 1) + 16 * groups].chunks_mut(BAND_ROWS * stride);
    workers.run(bands.enumerate(), |line: &mut Line, (band, rows)| {
        fit(line, groups);
        for (y, row) in (band * BAND_ROWS..).zip(rows.chunks_mut(stride)) {
            for (plane, samples) in line.iter_mut().enumerate() {
                let row = source.row(plane, y);
                samples.as_flattened_mut()[..row.len()].copy_from_slice(row);
            }
            let [luma, u, v] = &*line;
            let runs = luma.as_chunks::<6>().0.iter().zip(u.as_chunks::<3>().0).zip(v.as_chunks::<3>().0);
            for (((luma, u), v), group) in runs.zip(row.as_chunks_mut::<16>().0) {
                let (runs, mut words): ([&[[u8; 2]]; 3], _) = ([luma, u, v], [0; 4]);
                for (index, (component, sample)) in ORDER.into_iter().enumerate() {
                    words[index / 3] |=
                        u32::from(u16::from_le_bytes(runs[component][sample]) & 1023) << (index % 3 * 10);
                }
                group.copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
            }
        }
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::frame::FrameInfo;
    use crate::testing::{PADDING, noise, picture_bytes, seeded};

    proptest! {
        #![proptest_config(seeded(50))]

        #[test]
        fn packing_loses_nothing_and_spares_the_padding(width in 1..50usize, height in 1..70usize, padding in 0..20usize) {
            let info = FrameInfo::new(PixelFormat::I422_10, width, height);
            let (source, mut target) = (noise(info, 3, 1), noise(info, 1, 9));
            let stride = 16 * width.div_ceil(6) + padding;
            let mut packed = vec![PADDING; stride * height];
            pack(&source.view(), &mut Plane { data: &mut packed, stride }, Workers::default()).unwrap();
            prop_assert!(packed.chunks(stride).all(|row| row[stride - padding..].iter().all(|&byte| byte == PADDING)));
            unpack(&Plane { data: &packed, stride }, &mut target.view_mut(), Workers::default()).unwrap();
            prop_assert!(picture_bytes(&target) == picture_bytes(&source));
        }
    }
}
