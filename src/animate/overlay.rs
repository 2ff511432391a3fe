use glam::{Vec2, Vec3, vec2, vec3};

use super::canvas::Canvas;
use super::field::Field;
use crate::frame::Line;

const GREEN: Vec3 = vec3(0.1, 1.0, 0.2);
const YELLOW: Vec3 = vec3(1.0, 0.9, 0.1);
/// Cells from one drawn line to the next.
const SPACING: usize = 3;

/// What to draw over the result, to show what the effect is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Overlay {
    #[default]
    None,
    /// A cross on each landmark that steers the skin.
    Keypoints,
    /// Lines from where points of the person were to where they are.
    Motion,
}

impl Overlay {
    /// `keypoints` are in fractions of the frame.
    pub(super) fn lines(self, canvas: &Canvas, field: &Field, keypoints: &[Vec2]) -> Vec<Line> {
        let (size, mut lines) = (canvas.backdrop.info().size(), Vec::new());
        match self {
            Self::None => {}
            Self::Keypoints => {
                let arm = 0.005 * canvas.placement.matrix2.y_axis.y / size;
                for &point in keypoints {
                    for arm in [vec2(arm.x, 0.0), vec2(0.0, arm.y)] {
                        lines.push(Line { ends: [point - arm, point + arm], rgb: GREEN });
                    }
                }
            }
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
}
