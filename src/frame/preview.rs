use glam::Vec2;

use super::{FrameInfo, FrameRef, Orientation};

/// A picture as analysis sees it: upright, and only through a [`Thumbnailer`](super::Thumbnailer).
///
/// An analysis may be applied to later frames. With no way to the rows, it cannot keep a frame's own pixels.
#[derive(Clone)]
pub struct Preview<'a> {
    pub(super) frame: FrameRef<'a>,
    pub(super) orientation: Orientation,
}

impl<'a> Preview<'a> {
    pub fn new(frame: FrameRef<'a>, orientation: Orientation) -> Self {
        Self { frame, orientation }
    }

    pub fn upright(frame: FrameRef<'a>) -> Self {
        Self::new(frame, Orientation::Upright)
    }

    /// The description of what it is made from.
    pub fn stored_info(&self) -> &FrameInfo {
        self.frame.info()
    }

    /// In pixels.
    pub fn size(&self) -> Vec2 {
        self.orientation.sides(self.frame.info().size().into()).into()
    }

    /// As displayed, with the longer side 1.
    pub fn shape(&self) -> Vec2 {
        self.orientation.sides(self.frame.info().shape().into()).into()
    }
}
