use glam::{Vec2, Vec3};

use super::{FrameInfo, FrameMut};

/// Between points given in fractions of the frame.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    pub ends: [Vec2; 2],
    pub rgb: Vec3,
}

impl Line {
    /// Those of its pixels that are in the frame.
    pub fn pixels(self, info: &FrameInfo) -> impl Iterator<Item = [usize; 2]> + use<> {
        let size = info.size();
        let [from, to] = self.ends.map(|end| end * size);
        let steps = (to - from).abs().max_element().ceil().max(1.0);
        (0..=steps as usize)
            .map(move |step| from.lerp(to, step as f32 / steps))
            .filter(move |point| point.cmpge(Vec2::ZERO).all() && point.cmplt(size).all())
            .map(|point| [point.x as usize, point.y as usize])
    }
}

impl FrameMut<'_> {
    /// Alpha is kept.
    pub(crate) fn draw_lines(&mut self, lines: &[Line]) {
        let info = *self.info();
        for line in lines {
            let codes = info.codes(line.rgb);
            for [x, y] in line.pixels(&info) {
                for (component, code) in info.format.colour_components().iter().zip(codes) {
                    let sample = [x / component.subsampling[0], info.plane_row(component.plane, y)];
                    self.set_sample(component, sample, code);
                }
            }
        }
    }
}
