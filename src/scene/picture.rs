use glam::Vec2;

use crate::Rect;
use crate::frame::{FrameInfo, Orientation, Window};

/// Where the picture is in a frame, and which way is up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Picture {
    /// The part of the frame inside any black bars, as it is stored.
    pub area: Rect,
    pub orientation: Orientation,
    /// The frame's size, and its pixels' shape.
    frame: (Vec2, f32),
}

impl Picture {
    pub fn whole(info: &FrameInfo, orientation: Orientation) -> Self {
        Self { area: Rect::FRAME, orientation, frame: (info.size(), info.pixel_aspect) }
    }

    /// Whether both are in frames of one size and orientation.
    pub fn has_frame_of(&self, other: &Self) -> bool {
        (self.frame, self.orientation) == (other.frame, other.orientation)
    }

    pub fn has_bars(&self) -> bool {
        self.area != Rect::FRAME
    }

    /// Its pixels in the frame, or in a copy of any size and format. No chroma sample of a bar is among them.
    pub fn window(&self, info: &FrameInfo) -> Window {
        let [across, down] = info.format.chroma_subsampling();
        let units = Vec2::new(across as f32, (down * info.fields()) as f32);
        let min = ((self.area.min * info.size() - 0.01) / units).ceil() * units;
        let max = ((self.area.max * info.size() + 0.01) / units).floor() * units;
        let max = Vec2::select(self.area.max.cmpge(Vec2::ONE), info.size(), max);
        let [corner, size] = [min, max - min].map(|pair| pair.to_array().map(|pixels| pixels as usize));
        info.fitted(Window { corner, size })
    }

    /// Its pixels across and down, upright.
    pub fn size(&self) -> Vec2 {
        self.orientation.sides((self.area.size() * self.frame.0).into()).into()
    }

    /// From fractions of the stored frame to those of the upright picture.
    pub fn to_picture(self, point: Vec2) -> Vec2 {
        self.orientation.point((point - self.area.min) / self.area.size())
    }

    pub fn to_frame(self, point: Vec2) -> Vec2 {
        self.area.min + self.orientation.inverse().point(point) * self.area.size()
    }
}
