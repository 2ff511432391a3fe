//! Carries a driver's movement over to the source's keypoints.

use std::array::from_fn;

use glam::{Affine2, Mat2, Vec2, Vec4};

pub const KEYPOINTS: usize = 10;
/// A Jacobian is singular if its determinant is under this share of the sum of its squares, which is at most a half.
const MIN_ROUNDNESS: f32 = 0.01;
/// The largest norm of a strain. Below 1, the identity plus a strain always has an inverse.
const MAX_STRAIN: f32 = 0.8;
/// Movements are scaled by no more than this factor either way.
const MAX_SCALE: f32 = 2.0;

/// Each keypoint's place as a translation, with its Jacobian.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keypoints(pub [Affine2; KEYPOINTS]);

impl Keypoints {
    pub fn places(&self) -> [Vec2; KEYPOINTS] {
        self.0.map(|keypoint| keypoint.translation)
    }

    pub fn mapped(&self, map: Affine2) -> Self {
        Self(self.0.map(|keypoint| map * keypoint))
    }

    pub fn lerp(&self, other: &Self, t: f32) -> Self {
        Self(from_fn(|index| {
            let (from, to) = (self.0[index], other.0[index]);
            let jacobian = from.matrix2 + (to.matrix2 - from.matrix2) * t;
            Affine2::from_mat2_translation(jacobian, from.translation.lerp(to.translation, t))
        }))
    }

    /// A keypoint whose Jacobian is next to singular gets the identity, and so moves without turning.
    pub fn invertible(&self) -> Self {
        Self(self.0.map(|keypoint| match guarded_inverse(keypoint.matrix2) {
            Some(_) => keypoint,
            None => Affine2::from_translation(keypoint.translation),
        }))
    }

    /// The area of the places' convex hull, by Andrew's monotone chain.
    fn area(&self) -> f32 {
        let mut places = self.places();
        places.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
        let mut twice = 0.0;
        for _lower_then_upper in 0..2 {
            let mut chain: Vec<Vec2> = Vec::new();
            for place in places {
                while matches!(chain[..], [.., a, b] if (b - a).perp_dot(place - a) <= 0.0) {
                    chain.pop();
                }
                chain.push(place);
            }
            twice += chain.windows(2).map(|edge| edge[0].perp_dot(edge[1])).sum::<f32>();
            places.reverse();
        }
        twice / 2.0
    }
}

fn entries(matrix: Mat2) -> Vec4 {
    matrix.to_cols_array().into()
}

fn guarded_inverse(matrix: Mat2) -> Option<Mat2> {
    let least = (MIN_ROUNDNESS * entries(matrix).length_squared()).max(1e-6);
    (matrix.determinant().abs() > least).then(|| matrix.inverse())
}

/// Each keypoint's shift as a translation, with its strain: the factor on its Jacobian, less the identity.
/// All are 0 at rest.
#[derive(Clone, Copy)]
pub struct Movement(pub [Affine2; KEYPOINTS]);

impl Movement {
    /// Shifts are scaled to `source`, by how much larger its keypoints' spread is than `neutral`'s.
    pub fn between(neutral: &Keypoints, driver: &Keypoints, source: &Keypoints) -> Self {
        let [wanted, found] = [source, neutral].map(|keypoints| keypoints.area().max(1e-4));
        let scale = (wanted / found).sqrt().clamp(MAX_SCALE.recip(), MAX_SCALE);
        Self(from_fn(|index| {
            let (from, to) = (neutral.0[index], driver.0[index]);
            let strain = guarded_inverse(from.matrix2).map(|inverse| (to.matrix2 - from.matrix2) * inverse);
            Affine2::from_mat2_translation(
                strain.unwrap_or(Mat2::ZERO),
                (to.translation - from.translation) * scale,
            )
        }))
    }

    pub fn applied_to(&self, source: &Keypoints) -> Keypoints {
        Keypoints(from_fn(|index| {
            let (change, rest) = (self.0[index], source.0[index]);
            let strain = Mat2::from_cols_array(&entries(change.matrix2).clamp_length_max(MAX_STRAIN).into());
            Affine2::from_mat2_translation(
                rest.matrix2 + strain * rest.matrix2,
                rest.translation + change.translation,
            )
        }))
    }
}

#[cfg(test)]
mod tests {
    use glam::vec2;

    use super::*;

    /// The corners of a square of this side, and points inside it, each with a Jacobian of its own.
    fn square(side: f32) -> Keypoints {
        Keypoints(from_fn(|index| {
            let corner = vec2((index % 2) as f32, (index / 2 % 2) as f32) - 0.5;
            let place = side * corner / (1 + index / 4) as f32;
            Affine2::from_scale_angle_translation(vec2(1.0, 1.0 + side), 0.3 * index as f32, place)
        }))
    }

    #[test]
    fn a_turn_and_a_shift_carry_over_at_the_sources_scale() {
        let (neutral, source) = (square(0.5), square(0.75));
        assert!((source.area() - 0.75 * 0.75).abs() < 1e-6);
        let [driver, expected] = [(neutral, 0.1), (source, 0.15)]
            .map(|(rest, shift)| rest.mapped(Affine2::from_angle_translation(0.2, vec2(shift, 0.0))));
        let moved = Movement::between(&neutral, &driver, &source).applied_to(&source);
        assert!(moved.0.iter().zip(expected.0).all(|(found, wanted)| found.abs_diff_eq(wanted, 1e-5)));
        assert_eq!(Movement::between(&neutral, &neutral, &source).applied_to(&source), source);
    }

    #[test]
    fn collapsed_keypoints_give_finite_and_invertible_ones() {
        let flat = Keypoints([Affine2::from_cols(Vec2::ONE, Vec2::ONE, Vec2::ZERO); KEYPOINTS]);
        let (point, good) = (Keypoints([Affine2::ZERO; KEYPOINTS]), square(0.5));
        for [neutral, driver, source] in [[flat, good, good], [good, point, good], [point, flat, flat]] {
            let source = source.invertible();
            let moved = Movement::between(&neutral, &driver, &source).applied_to(&source);
            assert!(moved.0.iter().all(|it| it.translation.length() < 1.5 && it.matrix2.determinant() > 0.1));
        }
    }
}
