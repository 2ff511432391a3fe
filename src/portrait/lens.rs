//! Relates the camera's picture to the distortion-free perspective view that is shown.

use glam::Vec2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LensModel {
    /// OpenCV's standard model: r (1 + k1 r² + k2 r⁴), where r = tan θ.
    #[default]
    Perspective,
    /// OpenCV's fisheye model: θ (1 + k1 θ² + k2 θ⁴).
    Fisheye,
}

/// The widest view shown, as the tangent of half its diagonal angle (170°).
const WIDEST: f32 = 11.43;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    model: LensModel,
    k: [f32; 2],
    /// From fractions of the frame, about its centre, to focal lengths: of the camera and of the view.
    camera_scale: Vec2,
    view_scale: Vec2,
    /// The tangent up to which the distortion keeps rising.
    limit: f32,
}

impl Lens {
    /// `fov` is the diagonal angle, in degrees, that the focal length gives without `k`.
    pub fn new(model: LensModel, fov: f32, k: [f32; 2], shape: Vec2) -> Self {
        let half_angle = fov.clamp(1.0, 360.0).to_radians() / 2.0;
        let corner = match model {
            LensModel::Perspective => half_angle.min(WIDEST.atan()).tan(),
            LensModel::Fisheye => half_angle,
        };
        let camera_scale = shape.normalize() * 2.0 * corner;
        let mut lens = Self { model, k, camera_scale, view_scale: camera_scale, limit: WIDEST };
        if !lens.is_ideal() {
            lens.crop(shape);
        }
        lens
    }

    /// Whether the view is the camera's picture.
    pub fn is_ideal(&self) -> bool {
        self.model == LensModel::Perspective && self.k == [0.0; 2]
    }

    /// Finds the widest view that shows nothing from outside the camera's picture.
    fn crop(&mut self, shape: Vec2) {
        const STEPS: usize = 1024;
        let tangent = |step: usize| (WIDEST.atan() * step as f32 / STEPS as f32).tan();
        let falls = |&step: &usize| self.distorted(tangent(step + 1)) <= self.distorted(tangent(step));
        self.limit = (1..STEPS).find(falls).map_or(WIDEST, tangent);
        let view_scale = |corner: f32| shape.normalize() * 2.0 * corner;
        let corner = bisect(self.limit, |corner| {
            let lens = Self { view_scale: view_scale(corner), ..*self };
            let mut edge = (0..=32).flat_map(|step| {
                [Vec2::ONE.with_x(0.5 + step as f32 / 64.0), Vec2::ONE.with_y(0.5 + step as f32 / 64.0)]
            });
            edge.all(|point| lens.to_camera(point).max_element() <= 1.0)
        });
        self.view_scale = view_scale(corner);
    }

    fn distorted(&self, tangent: f32) -> f32 {
        let r = if self.model == LensModel::Fisheye { tangent.atan() } else { tangent };
        r * (1.0 + r * r * (self.k[0] + r * r * self.k[1]))
    }

    /// The direction of a point of the view, as tangents from the optical axis.
    pub fn ray(&self, point: Vec2) -> Vec2 {
        (point - 0.5) * self.view_scale
    }

    pub fn to_camera(self, point: Vec2) -> Vec2 {
        if self.is_ideal() {
            return point;
        }
        let ray = self.ray(point);
        0.5 + ray.normalize_or_zero() * self.distorted(ray.length()) / self.camera_scale
    }

    pub fn to_view(self, point: Vec2) -> Vec2 {
        if self.is_ideal() {
            return point;
        }
        let seen = (point - 0.5) * self.camera_scale;
        let tangent = bisect(self.limit, |tangent| self.distorted(tangent) <= seen.length());
        0.5 + seen.normalize_or_zero() * tangent / self.view_scale
    }
}

/// The largest value in `0..limit` that holds, given that all smaller ones do.
fn bisect(limit: f32, holds: impl Fn(f32) -> bool) -> f32 {
    let (mut low, mut high) = (0.0, limit);
    for _ in 0..28 {
        let middle = f32::midpoint(low, high);
        (low, high) = if holds(middle) { (middle, high) } else { (low, middle) };
    }
    low
}

#[cfg(test)]
mod tests {
    use glam::vec2;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn the_view_never_leaves_the_picture(
            fisheye: bool, fov in 10.0..220.0f32, k in [-1.0..1.0f32, -1.0..1.0f32], height in 0.3..1.0f32, along in 0.0..1.0f32,
        ) {
            let model = if fisheye { LensModel::Fisheye } else { LensModel::Perspective };
            let lens = Lens::new(model, fov, k, vec2(1.0, height));
            for edge in [vec2(along, 0.0), vec2(1.0, along)] {
                prop_assert!((lens.to_camera(edge) - 0.5).abs().max_element() < 0.501);
                let inside = edge.lerp(Vec2::splat(0.5), 0.3);
                prop_assert!(lens.to_view(lens.to_camera(inside)).distance(inside) < 1e-3);
            }
        }
    }
}
