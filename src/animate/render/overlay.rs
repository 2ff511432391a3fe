use glam::{Vec2, Vec3, vec2, vec3};

use super::canvas::Canvas;
use super::field::Field;
use crate::animate::settings::Overlay;
use crate::frame::Line;

const GREEN: Vec3 = vec3(0.1, 1.0, 0.2);
const YELLOW: Vec3 = vec3(1.0, 0.9, 0.1);
/// Cells from one drawn line to the next.
const SPACING: usize = 3;

impl Overlay {
    /// `keypoints` are in fractions of the frame.
    pub(super) fn lines(self, canvas: &Canvas, field: &Field, keypoints: &[Vec2]) -> Vec<Line> {
        let (size, mut lines) = (canvas.backdrop.info().size(), Vec::new());
        match self {
            Self::None => {}
            Self::Keypoints => lines.extend(keypoints.iter().flat_map(|&point| cross(canvas, point, 0.005))),
            Self::Motion => {
                let shown = |&((row, column), &hidden): &((usize, usize), &f32)| {
                    row % SPACING == 0 && column % SPACING == 0 && hidden > 0.5
                };
                for ((row, column), _) in field.occlusion.indexed_iter().filter(shown) {
                    let vertex = field.whole.vertex(column, row) * canvas.stage.size();
                    let origin =
                        canvas.figure_corner + vertex + field.whole.offset(column, row) * canvas.stage.size();
                    lines.push(Line {
                        ends: [origin / size, (canvas.stage.min + vertex) / size],
                        rgb: YELLOW,
                    });
                }
            }
        }
        lines
    }

    /// Each of `tracks` is from where a network's keypoint rests to where it is, in fractions of the frame.
    pub(super) fn learned_lines(self, canvas: &Canvas, tracks: &[[Vec2; 2]]) -> Vec<Line> {
        match self {
            Self::None => Vec::new(),
            Self::Keypoints => tracks.iter().flat_map(|&[_, point]| cross(canvas, point, 0.04)).collect(),
            Self::Motion => tracks.iter().map(|&ends| Line { ends, rgb: YELLOW }).collect(),
        }
    }
}

/// `arm` is in widths of the face.
fn cross(canvas: &Canvas, centre: Vec2, arm: f32) -> [Line; 2] {
    let arm = arm * canvas.placement.matrix2.y_axis.length() / canvas.backdrop.info().size();
    [vec2(arm.x, 0.0), vec2(0.0, arm.y)].map(|arm| Line { ends: [centre - arm, centre + arm], rgb: GREEN })
}
