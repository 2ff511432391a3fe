use glam::{Affine2, Mat2, Vec2, Vec2Swizzles, vec2};
use ndarray::{ArrayBase, Axis, Dimension, RawData};

use crate::Rect;

/// What a player must do to a stored picture to show it upright. Turns are clockwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Orientation {
    #[default]
    Upright,
    Rotate90,
    Rotate180,
    Rotate270,
    FlipHorizontal,
    FlipVertical,
    /// A flip about the diagonal through the top left corner.
    Transpose,
    /// A flip about the other diagonal.
    Transverse,
}

impl Orientation {
    /// Whether the axes are exchanged, and whether each is then reversed: across, down.
    fn steps(self) -> (bool, [bool; 2]) {
        match self {
            Self::Upright => (false, [false, false]),
            Self::FlipHorizontal => (false, [true, false]),
            Self::FlipVertical => (false, [false, true]),
            Self::Rotate180 => (false, [true, true]),
            Self::Transpose => (true, [false, false]),
            Self::Rotate90 => (true, [true, false]),
            Self::Rotate270 => (true, [false, true]),
            Self::Transverse => (true, [true, true]),
        }
    }

    pub(crate) fn inverse(self) -> Self {
        match self {
            Self::Rotate90 => Self::Rotate270,
            Self::Rotate270 => Self::Rotate90,
            other => other,
        }
    }

    /// Turns a width and a height.
    pub(crate) fn sides<T>(self, [across, down]: [T; 2]) -> [T; 2] {
        if self.steps().0 { [down, across] } else { [across, down] }
    }

    /// Turns a point that is given in fractions of the picture.
    #[inline]
    pub(crate) fn point(self, point: Vec2) -> Vec2 {
        let (transposed, reversed) = self.steps();
        let point = if transposed { point.yx() } else { point };
        Vec2::select(reversed.into(), 1.0 - point, point)
    }

    pub(crate) fn vector(self, vector: Vec2) -> Vec2 {
        let (transposed, reversed) = self.steps();
        let vector = if transposed { vector.yx() } else { vector };
        Vec2::select(reversed.into(), -vector, vector)
    }

    pub(crate) fn rect(self, rect: Rect) -> Rect {
        Rect::enclosing([rect.min, rect.max].map(|corner| self.point(corner)))
    }

    /// Turns the pixels of a picture that has this size beforehand.
    pub(crate) fn affine(self, size: Vec2) -> Affine2 {
        let matrix = Mat2::from_cols(self.vector(vec2(1.0, 0.0)), self.vector(vec2(0.0, 1.0)));
        Affine2::from_mat2_translation(matrix, self.point(Vec2::ZERO) * Vec2::from(self.sides(size.into())))
    }

    /// Turns an array, without moving its elements. Its rows are along the axis `rows`, and its columns along the next.
    pub(crate) fn array<S: RawData, D: Dimension>(
        self,
        mut array: ArrayBase<S, D>,
        rows: usize,
    ) -> ArrayBase<S, D> {
        let (transposed, [across, down]) = self.steps();
        if transposed {
            array.swap_axes(rows, rows + 1);
        }
        for (axis, _) in [(rows, down), (rows + 1, across)].into_iter().filter(|&(_, reversed)| reversed) {
            array.invert_axis(Axis(axis));
        }
        array
    }

    /// Turns packed rows of pixels, `width` to a row.
    pub(crate) fn pixels<Pixel: Copy>(self, pixels: &mut [Pixel], width: usize) {
        if self != Self::Upright {
            let rows =
                ndarray::ArrayView2::from_shape((pixels.len() / width, width), pixels).expect("whole rows");
            let turned: Vec<_> = self.array(rows, 0).iter().copied().collect();
            pixels.copy_from_slice(&turned);
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::testing::ORIENTATIONS;

    #[test]
    fn a_clockwise_turn_takes_the_top_left_corner_to_the_top_right() {
        assert_eq!(Orientation::Rotate90.point(Vec2::ZERO), Vec2::X);
    }

    #[test]
    fn points_pixels_and_arrays_turn_alike_and_turn_back() {
        let (size, centre) = (vec2(4.0, 2.0), |(y, x): (usize, usize)| vec2(x as f32, y as f32) + 0.5);
        for orientation in ORIENTATIONS {
            let turned_size = Vec2::from(orientation.sides(size.into()));
            for (index, &before) in orientation.array(Array2::from_shape_fn((2, 4), centre), 0).indexed_iter()
            {
                assert_eq!(orientation.affine(size).transform_point2(before), centre(index));
                assert_eq!(orientation.point(before / size), centre(index) / turned_size);
                assert_eq!(orientation.inverse().point(centre(index) / turned_size), before / size);
            }
        }
    }
}
