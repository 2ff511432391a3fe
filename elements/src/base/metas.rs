//! Regions of interest, in and out.

use gridfx::{Rect, Vec2, vec2};
use gst_video::{VideoInfo, VideoRegionOfInterestMeta as RegionMeta};

/// Whether a meta is still true of a frame with the same size and new pixels.
pub fn survives(meta: &gst::MetaRef<gst::Meta>) -> bool {
    meta.tags().iter().all(|tag| ["video", "size", "orientation"].contains(&tag.as_str()))
}

fn size(info: &VideoInfo) -> Vec2 {
    vec2(info.width() as f32, info.height() as f32)
}

fn to_rect(meta: &RegionMeta, info: &VideoInfo) -> Rect {
    let (x, y, width, height) = meta.rect();
    let min = vec2(x as f32, y as f32);
    Rect { min: min / size(info), max: (min + vec2(width as f32, height as f32)) / size(info) }
}

fn to_pixels(rect: Rect, info: &VideoInfo) -> (u32, u32, u32, u32) {
    let (min, max) = ((rect.min * size(info)).round().as_uvec2(), (rect.max * size(info)).round().as_uvec2());
    (min.x, min.y, max.x - min.x, max.y - min.y)
}

pub fn regions(buffer: &gst::BufferRef, info: &VideoInfo) -> Vec<Rect> {
    buffer.iter_meta::<RegionMeta>().map(|meta| to_rect(&meta, info)).collect()
}

/// Moves the regions from upstream to where their content has gone.
pub fn move_regions(buffer: &mut gst::BufferRef, info: &VideoInfo, locate: impl Fn(Vec2) -> Vec2) {
    for mut meta in buffer.iter_meta_mut::<RegionMeta>() {
        let before = to_rect(&meta, info);
        if let Some(after) =
            Some(before.mapped(&locate)).filter(|after| *after != before).and_then(|after| after.visible())
        {
            meta.set_rect(to_pixels(after, info));
        }
    }
}

pub fn add_faces(buffer: &mut gst::Buffer, info: &VideoInfo, faces: Vec<Rect>) {
    for face in faces {
        RegionMeta::add(buffer.make_mut(), "face", to_pixels(face, info));
    }
}
