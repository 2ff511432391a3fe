use glam::{Vec2, Vec3, vec2};
use ndarray::Array3;

use super::aperture::Outline;
use crate::Workers;
use crate::face::landmarks::{LIPS, Landmarks};
use crate::face::{Cropper, View};
use crate::frame::Preview;
use crate::geometry::sample;

/// The inside of the driver's mouth.
pub struct DriverMouth {
    /// `[row, column, channel]`.
    crop: Array3<f32>,
    /// On the crop, in its pixels.
    outline: Outline,
}

impl DriverMouth {
    const SIDE: usize = 96;

    pub fn copy(picture: &Preview, landmarks: &Landmarks, cropper: &mut Cropper, workers: Workers) -> Self {
        let [left, right] = LIPS.corners.map(|corner| landmarks[corner].truncate());
        let view = View { centre: left.midpoint(right), across: 1.4 * (right - left) };
        let mut crop = Array3::zeros((3, Self::SIDE, Self::SIDE));
        cropper.crop(picture, view, crop.view_mut(), workers);
        let to_crop = view.placement().inverse();
        let points =
            landmarks.map(|point| to_crop.transform_point2(point.truncate()) * Self::SIDE as f32 - 0.5);
        Self {
            crop: crop.permuted_axes([1, 2, 0]).as_standard_layout().into_owned(),
            outline: Outline::new(&LIPS, &points),
        }
    }

    /// `at` is in fractions of the opening, and is kept clear of the driver's lips.
    pub fn colour(&self, at: Vec2) -> Vec3 {
        let at = 0.5 + (at.clamp(Vec2::ZERO, Vec2::ONE) - 0.5) * vec2(0.94, 0.86);
        let edges = self.outline.edges.at(at.x);
        let place = vec2(at.x * self.outline.width, edges.x + (edges.y - edges.x) * at.y);
        Vec3::from(sample(&self.crop, self.outline.from_local.transform_point2(place)))
    }
}
