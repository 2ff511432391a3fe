use glam::{Vec2, vec2};
use ndarray::Array3;

use crate::frame::Orientation;
use crate::geometry::sample;

/// A map of the frame: offsets, in fractions of it, at the corners of equal cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    /// `[row, column, axis]`.
    pub offsets: Array3<f32>,
}

impl Mesh {
    pub fn identity(columns: usize, rows: usize) -> Self {
        Self { offsets: Array3::zeros((rows + 1, columns + 1, 2)) }
    }

    /// Cells across and down.
    pub fn cells(&self) -> [usize; 2] {
        let (rows, columns, _) = self.offsets.dim();
        [columns - 1, rows - 1]
    }

    fn scale(&self) -> Vec2 {
        Vec2::from(self.cells().map(|count| count as f32))
    }

    /// Where a vertex is before it is moved.
    pub fn vertex(&self, column: usize, row: usize) -> Vec2 {
        vec2(column as f32, row as f32) / self.scale()
    }

    /// Row by row.
    pub fn vertices(&self) -> impl Iterator<Item = Vec2> {
        let [columns, rows] = self.cells();
        (0..=rows).flat_map(move |row| (0..=columns).map(move |column| self.vertex(column, row)))
    }

    /// Row by row.
    pub fn offsets_mut(&mut self) -> &mut [[f32; 2]] {
        self.offsets.as_slice_mut().expect("grids are contiguous").as_chunks_mut().0
    }

    pub fn offset(&self, column: usize, row: usize) -> Vec2 {
        vec2(self.offsets[[row, column, 0]], self.offsets[[row, column, 1]])
    }

    #[inline]
    pub fn map(&self, point: Vec2) -> Vec2 {
        point + Vec2::from(sample(&self.offsets, point * self.scale()))
    }

    /// The point that maps to `target`.
    pub fn unmap(&self, target: Vec2) -> Vec2 {
        self.unmap_from(target, target, 12)
    }

    /// The same, by this many of Newton's steps from a first guess.
    pub fn unmap_from(&self, target: Vec2, guess: Vec2, steps: usize) -> Vec2 {
        let mut point = guess;
        for _ in 0..steps {
            let (here, probe) = (self.map(point), 0.5 / self.scale());
            let slope =
                |step: Vec2| (self.map(point + step) - self.map(point - step)) / (2.0 * step.element_sum());
            let jacobian = glam::Mat2::from_cols(slope(probe.with_y(0.0)), slope(probe.with_x(0.0)));
            if jacobian.determinant() < 1e-3 {
                break;
            }
            point += (jacobian.inverse() * (target - here)).clamp_length_max(0.2);
        }
        point
    }

    /// This map followed by `next`.
    pub fn then(mut self, next: impl Fn(Vec2) -> Vec2) -> Self {
        let [columns, rows] = self.cells();
        for row in 0..=rows {
            for column in 0..=columns {
                let vertex = self.vertex(column, row);
                let offset = next(vertex + self.offset(column, row)) - vertex;
                (self.offsets[[row, column, 0]], self.offsets[[row, column, 1]]) = offset.into();
            }
        }
        self
    }

    /// The inverse of a mesh whose edges slide along the frame's. It is found one axis at a time,
    /// which needs no iteration and turns a fold into a crease.
    pub fn inverse(&self) -> Self {
        let [columns, rows] = self.cells();
        let mut across = self.clone();
        for row in 0..=rows {
            invert_line(
                columns,
                |column| self.offset(column, row),
                |column, offset| {
                    (across.offsets[[row, column, 0]], across.offsets[[row, column, 1]]) = offset.into();
                },
            );
        }
        let mut inverse = self.clone();
        for column in 0..=columns {
            let swapped = |row| glam::Vec2Swizzles::yx(across.offset(column, row));
            invert_line(rows, swapped, |row, offset| {
                (inverse.offsets[[row, column, 1]], inverse.offsets[[row, column, 0]]) = (-offset).into();
            });
        }
        inverse
    }

    /// The same map of a picture that has been turned.
    pub fn turned(&self, orientation: Orientation) -> Self {
        let offsets = orientation.array(self.offsets.view(), 0).as_standard_layout().into_owned();
        let mut mesh = Self { offsets };
        mesh.offsets_mut()
            .iter_mut()
            .for_each(|offset| *offset = orientation.vector((*offset).into()).into());
        mesh
    }

    /// The longest offset along either axis, in pixels of a frame of this size.
    pub fn reach(&self, size: Vec2) -> f32 {
        let offsets = self.offsets.as_slice().expect("grids are contiguous").as_chunks::<2>().0;
        (offsets.iter().fold(Vec2::ZERO, |most, &offset| most.max(Vec2::from(offset).abs())) * size)
            .max_element()
    }
}

/// For each vertex of a line, the offset of the point that lands on it; `x` runs along the line.
fn invert_line(cells: usize, offset: impl Fn(usize) -> Vec2, mut landed: impl FnMut(usize, Vec2)) {
    let lands = |vertex: usize| vertex as f32 + offset(vertex).x * cells as f32;
    let mut cell = 0;
    for vertex in 0..=cells {
        while cell + 1 < cells && lands(cell + 1) < vertex as f32 {
            cell += 1;
        }
        let t = (vertex as f32 - lands(cell)) / (lands(cell + 1) - lands(cell)).max(1e-6);
        landed(vertex, offset(cell).lerp(offset(cell + 1), t.clamp(0.0, 1.0)));
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;

    use super::*;

    #[test]
    fn both_inverses_undo_the_map() {
        let wave =
            |at: Vec2| at + 0.1 * vec2((PI * at.x).sin() * (3.0 * at.y).cos(), (PI * at.y).sin() * at.x);
        let mesh = Mesh::identity(80, 45).then(wave);
        let inverse = mesh.inverse();
        for point in [Vec2::ZERO, vec2(0.3, 0.8), vec2(0.95, 0.1), vec2(1.0, 0.5)] {
            assert!(inverse.map(wave(point)).distance(point) < 3e-4, "{point}");
            assert!(mesh.unmap(wave(point)).distance(point) < 3e-4, "{point}");
        }
    }
}
