use glam::{Vec2, Vec3, vec3};

use super::settings::Overlay;
use crate::Rect;
use crate::frame::Line;
use crate::warp::Mesh;

const GREEN: Vec3 = vec3(0.1, 1.0, 0.2);
const YELLOW: Vec3 = vec3(1.0, 0.9, 0.1);
/// Cells from one drawn line or arrow to the next.
const SPACING: usize = 2;

impl Overlay {
    /// `mesh` maps the result, which is `size` pixels, to the camera's picture.
    pub(super) fn lines(self, size: Vec2, mesh: &Mesh, faces: &[Rect]) -> Vec<Line> {
        let mut lines = Vec::new();
        let mut draw = |from, to, rgb| lines.push(Line { ends: [from, to], rgb });
        let [columns, rows] = mesh.cells();
        let vertices = (0..=rows)
            .step_by(SPACING)
            .flat_map(|row| (0..=columns).step_by(SPACING).map(move |column| (column, row)));
        match self {
            Self::None => {}
            Self::Faces => {
                for corners in faces.iter().map(Rect::corners) {
                    (0..4).for_each(|side| draw(corners[side], corners[(side + 1) % 4], GREEN));
                }
            }
            Self::Mesh => {
                for (column, row) in vertices {
                    let [here, right, below] = [(0, 0), (SPACING, 0), (0, SPACING)]
                        .map(|(x, y)| mesh.unmap(mesh.vertex(column + x, row + y)));
                    draw(here, right, GREEN);
                    draw(here, below, GREEN);
                }
            }
            Self::Arrows => {
                for (column, row) in vertices {
                    let (tip, shaft) = (mesh.vertex(column, row), mesh.offset(column, row));
                    draw(tip + shaft, tip, YELLOW);
                    let barb = (0.3 * shaft * size).clamp_length_max(0.005 * size.max_element());
                    for angle in [-0.5, 0.5] {
                        draw(tip + Vec2::from_angle(angle).rotate(barb) / size, tip, YELLOW);
                    }
                }
            }
        }
        lines
    }
}
