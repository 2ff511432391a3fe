//! Regions of interest, in and out. The library has them in fractions of the window that it filters.

use gridfx::frame::Window;
use gridfx::{Rect, Vec2, vec2};
use gst_video::VideoRegionOfInterestMeta as RegionMeta;

/// Whether a meta is still true of a frame with the same size and new pixels.
///
/// A parent meta has no tags in GStreamer 1.22, but it would keep the camera's own buffer with the output.
pub fn survives(meta: &gst::MetaRef<gst::Meta>) -> bool {
    meta.downcast_ref::<gst::ParentBufferMeta>().is_none()
        && meta.tags().iter().all(|tag| ["video", "size", "orientation"].contains(&tag.as_str()))
}

fn corner_and_size(window: Window) -> [Vec2; 2] {
    [window.corner, window.size].map(|[x, y]| vec2(x as f32, y as f32))
}

fn to_rect(meta: &RegionMeta, window: Window) -> Rect {
    let ((x, y, width, height), [corner, size]) = (meta.rect(), corner_and_size(window));
    let min = vec2(x as f32, y as f32) - corner;
    Rect { min: min / size, max: (min + vec2(width as f32, height as f32)) / size }
}

fn to_pixels(rect: Rect, window: Window) -> (u32, u32, u32, u32) {
    let [corner, size] = corner_and_size(window);
    let [min, max] = [rect.min, rect.max].map(|point| (corner + point * size).round().as_uvec2());
    (min.x, min.y, max.x - min.x, max.y - min.y)
}

pub fn regions(buffer: &gst::BufferRef, window: Window) -> Vec<Rect> {
    buffer.iter_meta::<RegionMeta>().map(|meta| to_rect(&meta, window)).collect()
}

/// Moves the regions from upstream to where their content has gone.
pub fn move_regions(buffer: &mut gst::BufferRef, window: Window, locate: impl Fn(Vec2) -> Vec2) {
    for mut meta in buffer.iter_meta_mut::<RegionMeta>() {
        let before = to_rect(&meta, window);
        if let Some(after) =
            Some(before.mapped(&locate)).filter(|after| *after != before).and_then(|after| after.visible())
        {
            meta.set_rect(to_pixels(after, window));
        }
    }
}

/// For a buffer that holds only `picture` of the frame that its regions were given in.
pub fn crop_regions(buffer: &mut gst::BufferRef, picture: Window) {
    for mut meta in buffer.iter_meta_mut::<RegionMeta>() {
        let Rect { min, max } = to_rect(&meta, picture);
        let [min, max] = [min, max].map(|point| point.clamp(Vec2::ZERO, Vec2::ONE));
        meta.set_rect(to_pixels(Rect { min, max }, Window { corner: [0, 0], ..picture }));
    }
}

pub fn add_faces(buffer: &mut gst::Buffer, window: Window, faces: Vec<Rect>) {
    for face in faces {
        RegionMeta::add(buffer.make_mut(), "face", to_pixels(face, window));
    }
}
