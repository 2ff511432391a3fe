//! Regions of interest, in and out. The library has them in fractions of the window that it filters.

use gridfx::frame::Window;
use gridfx::{Rect, Vec2, vec2};
use gst_video::VideoRegionOfInterestMeta as RegionMeta;

use super::analytics::{self, Pixels};

fn corner_and_size(window: Window) -> [Vec2; 2] {
    [window.corner, window.size].map(|[x, y]| vec2(x as f32, y as f32))
}

fn to_rect((x, y, width, height): Pixels, window: Window) -> Rect {
    let [corner, size] = corner_and_size(window);
    let min = vec2(x as f32, y as f32) - corner;
    Rect { min: min / size, max: (min + vec2(width as f32, height as f32)) / size }
}

pub fn to_pixels(rect: Rect, window: Window) -> Pixels {
    let [corner, size] = corner_and_size(window);
    let [min, max] = [rect.min, rect.max].map(|point| (corner + point * size).round().as_uvec2());
    (min.x, min.y, max.x - min.x, max.y - min.y)
}

pub fn regions(buffer: &gst::BufferRef, window: Window) -> Vec<Rect> {
    buffer.iter_meta::<RegionMeta>().map(|meta| to_rect(meta.rect(), window)).collect()
}

/// Changes each region and each analytics box for which `change` gives a new place.
fn change_boxes(buffer: &mut gst::BufferRef, change: impl Fn(Pixels) -> Option<Pixels>) {
    for mut meta in buffer.iter_meta_mut::<RegionMeta>() {
        if let Some(pixels) = change(meta.rect()) {
            meta.set_rect(pixels);
        }
    }
    if let Some(library) = analytics::library() {
        library.change_boxes(buffer, change);
    }
}

/// Moves the boxes from upstream to where their content has gone.
pub fn move_boxes(buffer: &mut gst::BufferRef, window: Window, locate: impl Fn(Vec2) -> Vec2) {
    change_boxes(buffer, |pixels| {
        let before = to_rect(pixels, window);
        let after = Some(before.mapped(&locate)).filter(|after| *after != before)?;
        Some(to_pixels(after.visible()?, window))
    });
}

/// For a buffer that holds only `picture` of the frame that its boxes were given in.
pub fn crop_boxes(buffer: &mut gst::BufferRef, picture: Window) {
    change_boxes(buffer, |pixels| {
        let Rect { min, max } = to_rect(pixels, picture);
        let [min, max] = [min, max].map(|point| point.clamp(Vec2::ZERO, Vec2::ONE));
        Some(to_pixels(Rect { min, max }, Window { corner: [0, 0], ..picture }))
    });
}
