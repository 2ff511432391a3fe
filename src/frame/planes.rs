use glam::Vec3;

use super::{Component, FrameInfo, MAX_SIDE};
use crate::{Error, Result, Workers};

/// Rows of bytes, each `stride` after the one before.
#[derive(Clone, Debug, PartialEq)]
pub struct Plane<Data> {
    pub data: Data,
    pub stride: usize,
}

impl<Data: AsRef<[u8]>> Plane<Data> {
    pub(super) fn check(&self, index: usize, [bytes, rows]: [usize; 2]) -> Result<()> {
        let (stride, length) = (self.stride, self.data.as_ref().len());
        if stride < bytes || length < stride.saturating_mul(rows - 1).saturating_add(bytes) {
            return Err(Error::Frame(format!(
                "plane {index} needs {rows} rows of {bytes} bytes, but has {length} bytes at a stride of {stride}"
            )));
        }
        Ok(())
    }
}

/// A picture whose planes are known to be large enough.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame<Data> {
    pub(super) info: FrameInfo,
    pub(crate) planes: Vec<Plane<Data>>,
}

pub type FrameRef<'a> = Frame<&'a [u8]>;
pub type FrameMut<'a> = Frame<&'a mut [u8]>;
pub type FrameBuf = Frame<Vec<u8>>;

impl<Data: AsRef<[u8]>> Frame<Data> {
    pub fn new(info: FrameInfo, planes: Vec<Plane<Data>>) -> Result<Self> {
        let FrameInfo { format, width, height, .. } = info;
        if !(1..=MAX_SIDE).contains(&width) || !(1..=MAX_SIDE).contains(&height) {
            return Err(Error::Frame(format!("{width}x{height} is not within 1x1 to {MAX_SIDE}x{MAX_SIDE}")));
        }
        if planes.len() != format.planes() {
            return Err(Error::Frame(format!(
                "{format:?} has {} planes, not {}",
                format.planes(),
                planes.len()
            )));
        }
        for (index, plane) in planes.iter().enumerate() {
            plane.check(index, info.plane_size(index))?;
        }
        Ok(Self { info: info.with_usable_aspect(), planes })
    }

    pub fn info(&self) -> &FrameInfo {
        &self.info
    }

    pub fn planes(&self) -> &[Plane<Data>] {
        &self.planes
    }

    pub fn view(&self) -> FrameRef<'_> {
        let planes =
            self.planes.iter().map(|plane| Plane { data: plane.data.as_ref(), stride: plane.stride });
        Frame { info: self.info, planes: planes.collect() }
    }

    #[inline]
    pub(crate) fn sample(&self, component: &Component, [x, y]: [usize; 2]) -> f32 {
        let Plane { data, stride } = &self.planes[component.plane];
        self.info.format.depth().read(&data.as_ref()[y * stride + x * component.step + component.offset..])
    }

    /// A row of a plane, without its padding.
    pub(crate) fn row(&self, plane: usize, y: usize) -> &[u8] {
        let Plane { data, stride } = &self.planes[plane];
        &data.as_ref()[y * stride..][..self.info.plane_size(plane)[0]]
    }
}

impl<Data: AsMut<[u8]> + Send> Frame<Data> {
    pub fn view_mut(&mut self) -> FrameMut<'_> {
        let planes =
            self.planes.iter_mut().map(|plane| Plane { data: plane.data.as_mut(), stride: plane.stride });
        Frame { info: self.info, planes: planes.collect() }
    }

    /// Copies the picture of a frame with the same format and size.
    pub fn copy_from(&mut self, source: &FrameRef, workers: Workers) {
        const BYTES_A_JOB: usize = 1 << 18;
        let info = self.info;
        assert_eq!((info.format, info.size()), (source.info.format, source.info.size()));
        let jobs = self.planes.iter_mut().zip(&source.planes).enumerate().flat_map(|(index, (to, from))| {
            let [bytes, rows] = info.plane_size(index);
            let (band, strides) = (BYTES_A_JOB.div_ceil(bytes), (to.stride, from.stride));
            let to = to.data.as_mut()[..strides.0 * (rows - 1) + bytes].chunks_mut(band * strides.0);
            to.zip(from.data.chunks(band * strides.1)).map(move |bands| (bands, strides, bytes))
        });
        workers.run(jobs, |(), ((to, from), strides, bytes)| {
            for (to, from) in to.chunks_mut(strides.0).zip(from.chunks(strides.1)) {
                to[..bytes].copy_from_slice(&from[..bytes]);
            }
        });
    }

    pub(crate) fn row_mut(&mut self, plane: usize, y: usize) -> &mut [u8] {
        let Plane { data, stride } = &mut self.planes[plane];
        &mut data.as_mut()[y * *stride..][..self.info.plane_size(plane)[0]]
    }

    /// `x` and `y` count the component's own samples.
    #[inline]
    pub(crate) fn set_sample(&mut self, component: &Component, [x, y]: [usize; 2], code: f32) {
        let Plane { data, stride } = &mut self.planes[component.plane];
        self.info
            .format
            .depth()
            .write(code, &mut data.as_mut()[y * *stride + x * component.step + component.offset..]);
    }
}

impl FrameBuf {
    /// An opaque black frame with packed rows.
    ///
    /// # Panics
    /// If a side is 0 or above [`MAX_SIDE`].
    pub fn black(info: FrameInfo) -> Self {
        let codes = info.codes(Vec3::ZERO);
        let planes = (0..info.format.planes()).map(|plane| {
            let [stride, rows] = info.plane_size(plane);
            let mut row = vec![0; stride];
            for (component, code) in
                info.format.components().iter().zip(codes).filter(|(c, _)| c.plane == plane)
            {
                row[component.offset..]
                    .chunks_mut(component.step)
                    .for_each(|sample| info.format.depth().write(code, sample));
            }
            Plane { data: row.repeat(rows), stride }
        });
        Self::new(info, planes.collect()).expect("unsupported frame size")
    }

    /// The first plane, `count` rows at a time, each time with the number of the first.
    pub(crate) fn rows_mut(&mut self, count: usize) -> impl Iterator<Item = (usize, &mut [u8])> + Send {
        let Plane { data, stride } = &mut self.planes[0];
        data.chunks_mut(count * *stride).enumerate().map(move |(index, rows)| (index * count, rows))
    }

    /// The frame in `slot`, made anew if it does not match `info`.
    pub fn reuse<'a>(slot: &'a mut Option<Self>, info: &FrameInfo) -> &'a mut Self {
        slot.take_if(|frame| frame.info != *info);
        slot.get_or_insert_with(|| Self::black(*info))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::PixelFormat;

    #[test]
    fn planes_that_are_too_small_are_refused() {
        let frame = |length, stride| {
            Frame::new(FrameInfo::new(PixelFormat::Rgb, 2, 2), vec![Plane { data: vec![0; length], stride }])
        };
        assert!(frame(14, 8).is_ok(), "the last row needs no padding");
        assert!(frame(13, 8).unwrap_err().to_string().contains("2 rows of 6 bytes"));
        assert!(frame(100, 5).is_err());
    }
}
