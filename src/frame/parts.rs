//! Views of a part of a frame: a window, or one field.

use super::{Frame, FrameInfo, FrameMut, FrameRef, Plane};
use crate::Workers;

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub corner: [usize; 2],
    pub size: [usize; 2],
}

impl FrameInfo {
    /// As much of `window` as is in the frame, moved up and left so as to split no chroma sample or pair of fields.
    pub fn fitted(&self, window: Window) -> Window {
        let [across, down] = self.format.chroma_subsampling();
        let (sides, units) =
            ([self.width, self.height], [across, down * if self.interlaced { 2 } else { 1 }]);
        let corner = [0, 1].map(|axis| window.corner[axis].min(sides[axis] - 1) / units[axis] * units[axis]);
        Window { corner, size: [0, 1].map(|axis| window.size[axis].clamp(1, sides[axis] - corner[axis])) }
    }

    /// The window's description, and the row and byte at which it starts in each plane.
    fn part(&self, window: Window) -> (Self, impl Iterator<Item = [usize; 2]> + use<>) {
        let Window { corner, size } = self.fitted(window);
        let before = Self { width: corner[0], height: corner[1], ..*self };
        let starts = (0..self.format.planes()).map(move |plane| before.plane_size(plane));
        (Self { width: size[0], height: size[1], ..*self }, starts)
    }

    /// How many fields are filtered apart. A frame too low to give each its own chroma counts as one.
    pub(crate) fn fields(&self) -> usize {
        if self.interlaced && self.height >= 4 { 2 } else { 1 }
    }

    /// One of the [fields](Self::fields), as a progressive picture.
    pub(crate) fn field(&self, index: usize) -> Self {
        let (height, pixel_aspect) =
            ((self.height - index).div_ceil(self.fields()), self.pixel_aspect / self.fields() as f32);
        Self { height, pixel_aspect, interlaced: false, ..*self }
    }
}

impl<'a> FrameRef<'a> {
    /// The [fitted](FrameInfo::fitted) window.
    pub fn part(&self, window: Window) -> Self {
        let (info, starts) = self.info.part(window);
        let planes = self.planes.iter().zip(starts);
        let planes = planes.map(|(&Plane { data, stride }, [left, top])| Plane {
            data: &data[top * stride + left..],
            stride,
        });
        Frame { info, planes: planes.collect() }
    }

    /// It leaves out a last row that has no chroma of its own.
    pub(crate) fn field(&self, index: usize) -> Self {
        let (fields, last) = (self.info.fields(), self.planes.len() - 1);
        let mut info = self.info.field(index);
        let chroma_rows = (self.info.plane_size(last)[1] - index).div_ceil(fields);
        info.height = info.height.min(chroma_rows * info.format.rows_down(last));
        let planes = self.planes.iter();
        let planes = planes
            .map(|&Plane { data, stride }| Plane { data: &data[index * stride..], stride: fields * stride });
        Frame { info, planes: planes.collect() }
    }
}

impl FrameMut<'_> {
    /// The same rows, as one moment.
    pub(crate) fn progressive(self) -> Self {
        Self { info: FrameInfo { interlaced: false, ..self.info }, ..self }
    }

    /// Copies all of a frame of the same description but a window, which is [fitted](FrameInfo::fitted).
    pub(crate) fn copy_around(&mut self, source: &FrameRef, window: Window, workers: Workers) {
        let (Window { corner: [left, top], size: [width, height] }, whole) = (window, self.info);
        let (right, bottom) = (left + width, top + height);
        let sides = [
            Window { corner: [0, 0], size: [whole.width, top] },
            Window { corner: [0, bottom], size: [whole.width, whole.height - bottom] },
            Window { corner: [0, top], size: [left, height] },
            Window { corner: [right, top], size: [whole.width - right, height] },
        ];
        for side in sides.into_iter().filter(|side| !side.size.contains(&0)) {
            self.view_mut().into_part(side).copy_from(&source.part(side), workers);
        }
    }

    /// The [fitted](FrameInfo::fitted) window.
    pub fn into_part(self, window: Window) -> Self {
        let (info, starts) = self.info.part(window);
        let planes = self.planes.into_iter().zip(starts);
        let planes = planes.map(|(Plane { data, stride }, [left, top])| Plane {
            data: &mut data[top * stride + left..],
            stride,
        });
        Frame { info, planes: planes.collect() }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_info, noise, seeded};

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn any_window_or_field_is_a_valid_frame(info in any_info(), corner in [0..220usize, 0..130usize], size in [0..220usize, 0..130usize]) {
            let frame = noise(info, 3, 1);
            let (whole, window) = (frame.view(), Window { corner, size });
            let part = whole.part(window);
            for view in (0..info.fields()).map(|index| whole.field(index)).chain([part.clone()]) {
                prop_assert!(Frame::new(view.info, view.planes).is_ok());
            }
            let [x, y] = info.fitted(window).corner;
            for component in info.format.components() {
                let [across, down] = component.subsampling;
                prop_assert_eq!(part.sample(component, [0, 0]), whole.sample(component, [x / across, y / down]));
            }
        }
    }
}
