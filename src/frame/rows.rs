//! Bands of rows, and rows as one run of samples for each component, whatever the layout.

use std::ops::Range;

use super::depth::narrow;
use super::{Depth, Frame, FrameInfo, FrameMut, FrameRef, Plane};
use crate::simd::prefetch;

/// Some rows of a frame that is being written.
pub struct Band<'a> {
    /// The first of them.
    pub top: usize,
    pub target: FrameMut<'a>,
    /// The whole frame that they are made from, unless that is the target.
    source: Option<&'a FrameRef<'a>>,
}

impl FrameMut<'_> {
    /// Splits the frame into bands of `rows`, which is a multiple of 4.
    pub(crate) fn bands<'a>(&'a mut self, rows: usize, source: Option<&'a FrameRef<'a>>) -> Vec<Band<'a>> {
        let info = self.info;
        let band = |top: usize| {
            let info = FrameInfo { height: rows.min(info.height - top), ..info };
            Band { top, target: Frame { info, planes: Vec::new() }, source }
        };
        let mut bands: Vec<_> = (0..info.height).step_by(rows).map(band).collect();
        for (index, Plane { data, stride }) in self.planes.iter_mut().enumerate() {
            for (band, data) in
                bands.iter_mut().zip(data.chunks_mut(rows / info.format.rows_down(index) * *stride))
            {
                band.target.planes.push(Plane { data, stride: *stride });
            }
        }
        bands
    }
}

impl Band<'_> {
    /// Reads the input that belongs with row `y` of the band.
    #[inline(always)]
    pub fn read(&self, y: usize, row: &mut Row) {
        self.read_planes(y, 0..self.target.planes.len(), row);
    }

    /// Where the input has row `y` of a plane, which is counted from the band's top and may be past the frame.
    /// It is for prefetching.
    #[inline(always)]
    pub fn address(&self, plane: usize, y: usize) -> usize {
        let (data, stride, y) = match self.source {
            Some(Frame { info, planes }) => {
                (planes[plane].data, planes[plane].stride, self.top / info.format.rows_down(plane) + y)
            }
            None => (&*self.target.planes[plane].data, self.target.planes[plane].stride, y),
        };
        data.as_ptr().addr() + y * stride
    }

    /// As [`Self::read`], from some planes alone.
    #[inline(always)]
    pub fn read_planes(&self, y: usize, planes: Range<usize>, row: &mut Row) {
        match self.source {
            Some(source) => row.read_planes(source, self.top + y, planes),
            None => row.read_planes(&self.target, y, planes),
        }
    }

    /// The input's first plane, as it is stored, for row `y` of the band.
    #[inline(always)]
    pub fn first_plane(&self, y: usize) -> &[u8] {
        self.source.map_or_else(|| self.target.row(0, y), |source| source.row(0, self.top + y))
    }
}

/// The samples of one row of pixels.
#[derive(Default)]
pub struct Row {
    /// Each stored as the format's depth says.
    pub components: [Vec<u8>; 4],
    chroma_pairs: Vec<u8>,
}

impl Row {
    pub fn fit(&mut self, info: &FrameInfo) {
        for (samples, component) in self.components.iter_mut().zip(info.format.components()) {
            // Packed 4:2:2 of an odd width has a spare luma sample.
            samples.resize(
                info.plane_size(component.plane)[0] / component.step * info.format.depth().bytes(),
                0,
            );
        }
        self.chroma_pairs.resize(info.width.next_multiple_of(2), 0);
    }

    /// Reads the samples that cover pixel row `y`.
    #[inline(always)]
    pub fn read(&mut self, frame: &Frame<impl AsRef<[u8]>>, y: usize) {
        self.read_planes(frame, y, 0..frame.planes.len());
    }

    #[inline(always)]
    fn read_planes(&mut self, frame: &Frame<impl AsRef<[u8]>>, y: usize, planes: Range<usize>) {
        self.fit(&frame.info);
        for plane in planes {
            let row = frame.info.plane_row(plane, y);
            let bytes = frame.row(plane, row);
            // The hardware's prefetcher stops at each page, and rows are read between long sums.
            let Plane { data, stride } = &frame.planes[plane];
            let next = (row + 1) * stride;
            (next..next + bytes.len()).step_by(64).for_each(|index| prefetch(data.as_ref(), index));
            match self.interleaving(&frame.info, plane) {
                Interleaving::One(samples) => samples.copy_from_slice(bytes),
                Interleaving::Two(runs) => split(bytes, runs),
                Interleaving::TwoWords(runs) => split(bytes.as_chunks().0, runs),
                Interleaving::Three(runs) => split(bytes, runs),
                Interleaving::Four(runs) => split(bytes, runs),
                Interleaving::Nested { luma, luma_first, pairs, chroma } => {
                    split(bytes, if luma_first { [luma, &mut *pairs] } else { [&mut *pairs, luma] });
                    split(pairs, chroma);
                }
            }
        }
    }

    /// As [`Self::read`], rounded to one byte a sample.
    #[inline(always)]
    pub fn read_bytes(&mut self, frame: &FrameRef, y: usize) {
        self.read(frame, y);
        if let Depth::Word { shift } = frame.info.format.depth() {
            for samples in &mut self.components {
                let rounded = &mut self.chroma_pairs[..samples.len() / 2];
                narrow(samples, shift, rounded);
                samples[..rounded.len()].copy_from_slice(rounded);
            }
        }
    }

    /// Writes pixel row `y`. Chroma that two rows share is written with the first.
    #[inline(always)]
    pub fn write(&mut self, frame: &mut FrameMut, y: usize) {
        self.write_planes(frame, y, 0..frame.planes.len());
    }

    /// As [`Self::write`], to some planes alone.
    #[inline(always)]
    pub fn write_planes(&mut self, frame: &mut FrameMut, y: usize, planes: Range<usize>) {
        let info = frame.info;
        for index in planes {
            if index > 0 && !info.leads_chroma(y) {
                continue;
            }
            let bytes = frame.row_mut(index, info.plane_row(index, y));
            match self.interleaving(&info, index) {
                Interleaving::One(samples) => bytes.copy_from_slice(samples),
                Interleaving::Two(runs) => merge(runs, bytes),
                Interleaving::TwoWords(runs) => merge(runs, bytes.as_chunks_mut().0),
                Interleaving::Three(runs) => merge(runs, bytes),
                Interleaving::Four(runs) => merge(runs, bytes),
                Interleaving::Nested { luma, luma_first, pairs, chroma } => {
                    merge(chroma, pairs);
                    merge(if luma_first { [luma, pairs] } else { [pairs, luma] }, bytes);
                }
            }
        }
    }

    fn interleaving(&mut self, info: &FrameInfo, plane: usize) -> Interleaving<'_> {
        let mut by_offset: [&mut [u8]; 4] = Default::default();
        let (mut count, mut step) = (0, 0);
        for (samples, component) in self.components.iter_mut().zip(info.format.components()) {
            if component.plane == plane {
                by_offset[component.offset] = samples;
                (count, step) = (count + 1, component.step);
            }
        }
        let ([a, b, c, d], pairs) = (by_offset, &mut self.chroma_pairs[..]);
        match count {
            1 => Interleaving::One(a),
            2 if b.is_empty() => Interleaving::TwoWords([a, c].map(|run| run.as_chunks_mut().0)),
            2 => Interleaving::Two([a, b]),
            3 if step == 3 => Interleaving::Three([a, b, c]),
            3 if c.is_empty() => Interleaving::Nested { luma: a, luma_first: true, pairs, chroma: [b, d] },
            3 => Interleaving::Nested { luma: b, luma_first: false, pairs, chroma: [a, c] },
            _ => Interleaving::Four([a, b, c, d]),
        }
    }
}

/// The runs that alternate in a plane, in its order.
enum Interleaving<'a> {
    One(&'a mut [u8]),
    Two([&'a mut [u8]; 2]),
    TwoWords([&'a mut [[u8; 2]]; 2]),
    Three([&'a mut [u8]; 3]),
    Four([&'a mut [u8]; 4]),
    /// Luma alternates with chroma, which itself alternates.
    Nested {
        luma: &'a mut [u8],
        luma_first: bool,
        pairs: &'a mut [u8],
        chroma: [&'a mut [u8]; 2],
    },
}

#[inline(always)]
fn split<T: Copy, const N: usize>(samples: &[T], mut runs: [&mut [T]; N]) {
    let groups = samples.as_chunks::<N>().0;
    assert!(runs.iter().all(|run| run.len() == groups.len()));
    for (index, group) in groups.iter().enumerate() {
        for (run, &sample) in runs.iter_mut().zip(group) {
            // SAFETY: each run is as long as `groups`. A check here would stop the loop being vectorised.
            *unsafe { run.get_unchecked_mut(index) } = sample;
        }
    }
}

#[inline(always)]
fn merge<T: Copy, const N: usize>(runs: [&mut [T]; N], samples: &mut [T]) {
    let groups = samples.as_chunks_mut::<N>().0;
    assert!(runs.iter().all(|run| run.len() == groups.len()));
    for (index, group) in groups.iter_mut().enumerate() {
        for (run, sample) in runs.iter().zip(group) {
            // SAFETY: as in `split`.
            *sample = *unsafe { run.get_unchecked(index) };
        }
    }
}

/// Fills `margin` places at each end of a row with the nearest value inside them.
#[inline(always)]
pub(crate) fn repeat_ends<T: Copy>(row: &mut [T], margin: usize) {
    let end = row.len() - margin;
    let (first, last) = (row[margin], row[end - 1]);
    row[..margin].fill(first);
    row[end..].fill(last);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_info, noise, picture_bytes, seeded};

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn rows_hold_each_components_samples_and_write_them_back(info in any_info(), padding in 0..5usize) {
            let (source, mut target, depth) = (noise(info, padding, 1), noise(info, padding, 9), info.format.depth());
            let mut row = Row::default();
            for mut band in target.view_mut().bands(8, Some(&source.view())) {
                for y in 0..band.target.info.height {
                    band.read(y, &mut row);
                    for (samples, component) in row.components.iter().zip(info.format.components()) {
                        let at = [(info.width - 1) / component.subsampling[0], info.plane_row(component.plane, band.top + y)];
                        prop_assert_eq!(depth.read(&samples[at[0] * depth.bytes()..]), source.sample(component, at));
                    }
                    row.write(&mut band.target, y);
                }
            }
            prop_assert!(picture_bytes(&target) == picture_bytes(&source));
        }
    }
}
