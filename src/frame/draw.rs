use glam::{Vec2, Vec3};

use super::FrameMut;

/// Draws a line between points given in fractions of the frame. Alpha is kept.
pub(crate) fn draw_line(frame: &mut FrameMut, from: Vec2, to: Vec2, rgb: Vec3) {
    let info = *frame.info();
    let codes = info.codes(rgb);
    let (from, to) = (from * info.size(), to * info.size());
    let steps = (to - from).abs().max_element().ceil().max(1.0);
    for step in 0..=steps as usize {
        let point = from.lerp(to, step as f32 / steps);
        if point.cmpge(Vec2::ZERO).all() && point.cmplt(info.size()).all() {
            for (component, code) in info.format.colour_components().iter().zip(codes) {
                *frame.sample_mut(component, point.x as usize, point.y as usize) = code;
            }
        }
    }
}
