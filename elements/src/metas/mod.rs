//! What travels with a buffer: the scene, regions of interest, faces and analytics.

mod analytics;
mod faces;
mod regions;
pub mod scene;

pub use self::faces::FaceWriter;
pub use self::regions::{crop_boxes, move_boxes, regions};

/// Whether a meta is still true of a frame with the same size and new pixels.
///
/// A parent meta has no tags in GStreamer 1.22, but it would keep the camera's own buffer with the output.
pub fn survives(meta: &gst::MetaRef<gst::Meta>) -> bool {
    meta.downcast_ref::<gst::ParentBufferMeta>().is_none()
        && meta.tags().iter().all(|tag| ["video", "size", "orientation"].contains(&tag.as_str()))
}
