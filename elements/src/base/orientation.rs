//! Which way is up, from a stream's `image-orientation` tags.

use gridfx::frame::Orientation;
use gst::prelude::*;
use gst_video::VideoOrientationMethod as Method;

use crate::topology::elements_before;

/// A stream's own tag overrides its file's, as in `videoflip`.
#[derive(Default)]
pub struct OrientationTags {
    stream_id: Option<String>,
    stream: Option<Method>,
    global: Option<Method>,
}

impl OrientationTags {
    /// Takes in an event that has come to `sink`, and gives the orientation if the event bears on it.
    pub fn advance(&mut self, sink: &gst::Pad, event: &gst::Event) -> Option<Orientation> {
        match event.view() {
            gst::EventView::StreamStart(start) if self.stream_id.as_deref() != Some(start.stream_id()) => {
                *self = Self { stream_id: Some(start.stream_id().into()), ..Self::default() };
            }
            gst::EventView::Tag(tags) => {
                let is_global = tags.tag().scope() == gst::TagScope::Global;
                *if is_global { &mut self.global } else { &mut self.stream } = Method::from_tag(tags.tag());
            }
            _ => return None,
        }
        let method = self.stream.or(self.global).filter(|&method| !is_done_upstream(sink, method));
        Some(match method {
            Some(Method::_90r) => Orientation::Rotate90,
            Some(Method::_180) => Orientation::Rotate180,
            Some(Method::_90l) => Orientation::Rotate270,
            Some(Method::Horiz) => Orientation::FlipHorizontal,
            Some(Method::Vert) => Orientation::FlipVertical,
            Some(Method::UlLr) => Orientation::Transpose,
            Some(Method::UrLl) => Orientation::Transverse,
            _ => Orientation::Upright,
        })
    }
}

/// Whether an element upstream has already turned the picture by `method`, and has left the tag as it was.
/// `videoflip` does that when it is set by hand, and on GStreamer 1.22.0 even when it follows the tag.
fn is_done_upstream(sink: &gst::Pad, method: Method) -> bool {
    let elements = elements_before(sink).map(|(element, _)| element);
    let mut flips = elements.filter(|it| it.has_property_with_type("video-direction", Method::static_type()));
    flips.any(|flip| [Method::Auto, method].contains(&flip.property("video-direction")))
}
