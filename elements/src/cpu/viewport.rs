//! Which part of a buffer is the picture, and which part of that is to be shown.

use gridfx::frame::{FrameInfo, Window};
use gst_video::{VideoCropMeta, VideoInfo};

use crate::metas;

#[derive(Clone, Copy)]
pub struct Viewport {
    /// The part of the buffer that has the size in the caps.
    pub picture: Window,
    /// The part of the picture to filter.
    pub shown: Window,
    /// Whether a meta cuts the picture out of a larger frame, as a decoder's or `videocrop`'s does.
    pub cuts_out: bool,
}

impl Viewport {
    /// `whole` describes all that the buffer holds.
    pub fn of(buffer: &gst::BufferRef, caps: &VideoInfo, whole: &FrameInfo) -> Self {
        let all = Window { corner: [0, 0], size: [caps.width() as usize, caps.height() as usize] };
        let Some((x, y, width, height)) = buffer.meta::<VideoCropMeta>().map(|meta| meta.rect()) else {
            return Self { picture: all, shown: all, cuts_out: false };
        };
        let asked = Window { corner: [x as usize, y as usize], size: [width as usize, height as usize] };
        let fitted = whole.fitted(asked);
        if fitted.size == all.size {
            return Self { picture: fitted, shown: all, cuts_out: [whole.width, whole.height] != all.size };
        }
        // It grows to take in all that was asked for, and an empty one asks for nothing.
        let size = [0, 1].map(|axis| asked.size[axis] + asked.corner[axis] - fitted.corner[axis]);
        let picture = FrameInfo { width: all.size[0], height: all.size[1], ..*whole };
        let shown = if asked.size.contains(&0) { all } else { picture.fitted(Window { size, ..fitted }) };
        Self { picture: all, shown, cuts_out: false }
    }

    pub fn shows_all(&self) -> bool {
        self.shown.size == self.picture.size
    }

    /// Where the shown part is in the buffer.
    pub fn shown_in_buffer(&self) -> Window {
        Window {
            corner: [0, 1].map(|axis| self.picture.corner[axis] + self.shown.corner[axis]),
            ..self.shown
        }
    }

    /// Corrects the metas of an output that holds the picture alone.
    pub fn settle(&self, output: &mut gst::BufferRef) {
        if self.cuts_out {
            drop(output.meta_mut::<VideoCropMeta>().map(|meta| meta.remove()));
            metas::crop_boxes(output, self.picture);
        }
    }
}
