//! The square around a head that the networks see. Lengths are in the picture's longer side.

use glam::{Affine2, Vec2, vec2};

use crate::face::{Pose, View};

/// The square's side in widths of the face, and the least that it shrinks to so as to fit in a picture.
const SIDE: f32 = 2.4;
const MIN_SIDE: f32 = 1.8;
/// The share of its side by which it may leave the face off centre, so as to stay in the picture.
const MAX_SHIFT: f32 = 0.1;
/// How far, in its own widths, a face may move in the square before that goes along with it.
const LEASH: f32 = 0.3;
/// The same for growing or shrinking, as a factor.
const ZOOM_LEASH: f32 = 1.15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeadBox {
    centre: Vec2,
    side: f32,
}

impl HeadBox {
    pub fn around(face: &Pose, shape: Vec2) -> Self {
        let side = shape.min_element().clamp(MIN_SIDE * face.size, SIDE * face.size);
        let reach = Vec2::splat(side).min(shape) / 2.0;
        let (inside, shift) = (face.origin.clamp(reach, shape - reach), MAX_SHIFT * side);
        Self { centre: inside.clamp(face.origin - shift, face.origin + shift), side }
    }

    /// It stays where the head rests, since a crop that followed the head would hide its movement.
    pub fn following(rest: &Pose, face: &Pose, shape: Vec2) -> Self {
        let (offset, leash) = (face.origin - rest.origin, LEASH * face.size);
        let origin = rest.origin + (offset - offset.clamp_length_max(leash));
        let size = rest.size.clamp(face.size / ZOOM_LEASH, face.size * ZOOM_LEASH);
        Self::around(&Pose { origin, size, ..*rest }, shape)
    }

    pub fn view(self) -> View {
        View { centre: self.centre, across: vec2(self.side, 0.0) }
    }

    /// From the square, -1 to 1 each way, to widths of the face from its origin.
    pub fn to_face(self, face: &Pose) -> Affine2 {
        let scale = Vec2::splat(self.side / 2.0 / face.size);
        Affine2::from_scale_angle_translation(scale, 0.0, (self.centre - face.origin) / face.size)
    }
}

#[cfg(test)]
mod tests {
    use glam::Quat;

    use super::*;

    fn face(x: f32, size: f32) -> Pose {
        Pose { origin: vec2(x, 0.47), size, rotation: Quat::IDENTITY }
    }

    #[test]
    fn a_picture_that_is_already_cropped_is_taken_whole() {
        assert_eq!(
            HeadBox::around(&face(0.54, 0.42), Vec2::ONE),
            HeadBox { centre: Vec2::splat(0.5), side: 1.0 }
        );
    }

    #[test]
    fn the_crop_holds_still_for_small_movements_and_never_loses_the_face() {
        let rest = face(0.3, 0.1);
        assert_eq!(
            HeadBox::following(&rest, &face(0.32, 0.11), Vec2::ONE),
            HeadBox::around(&rest, Vec2::ONE)
        );
        for moved in [face(0.0, 0.1), face(0.9, 0.04), face(0.5, 0.9)] {
            let to_crop = HeadBox::following(&rest, &moved, Vec2::ONE).to_face(&moved).inverse();
            assert!(to_crop.translation.length() < 0.5, "{moved:?}");
            assert!((0.6..1.3).contains(&to_crop.matrix2.x_axis.x), "{moved:?}");
        }
    }
}
