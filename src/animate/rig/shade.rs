use glam::{Vec2, Vec3};

use super::aperture::Aperture;

/// The recipe for a pixel at an eye or the mouth: parts of the portrait, and paint for the rest.
pub struct Shade {
    /// Points of the portrait and their shares: the upper edge's, the lower edge's and the inside's.
    pub taps: [(Vec2, f32); 3],
    /// RGB in 0..1.
    pub paint: Vec3,
}

impl Shade {
    /// The skin above and below `cuts`, whose edges are `softness` wide, and black paint between them.
    #[inline(always)]
    pub fn skin(aperture: &Aperture, place: Vec2, cuts: Vec2, softness: f32) -> Self {
        let lower = ((place.y - cuts.y) / softness + 0.5).clamp(0.0, 1.0);
        let upper = ((cuts.x - place.y) / softness + 0.5).clamp(0.0, 1.0 - lower);
        let origins = aperture.origins(place);
        let point = |y: f32| aperture.outline.from_local.transform_point2(place.with_y(y));
        Self {
            taps: [(point(origins.x), upper), (point(origins.y), lower), (Vec2::ZERO, 0.0)],
            paint: Vec3::ZERO,
        }
    }

    #[inline]
    pub fn paint_share(&self) -> f32 {
        1.0 - self.taps[0].1 - self.taps[1].1 - self.taps[2].1
    }
}
