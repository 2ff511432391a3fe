//! The weights that confine the effect to a mask, to regions of interest or to people.

use glam::Vec2;
use ndarray::Array3;

use super::mask::{self, Mask};
use super::settings::{Region, Settings};
use crate::effect::Analysis;
use crate::frame::Thumbnailer;
use crate::geometry::smoothstep;
use crate::scene::Scene;
use crate::temporal::{GridSmoother, Lattice, Origin, retention};
use crate::{Face, Rect};

/// The weights are smoothed at most this much, so that they keep up with what they cover.
const MAX_SMOOTHING: f32 = 0.7;
/// A region is a face's if it is less than this many times as wide and as high.
const MAX_FACE_REGION: f32 = 2.5;

#[derive(Default)]
pub struct Confinement {
    thumbnailer: Thumbnailer,
    smoother: GridSmoother,
}

impl Confinement {
    /// The `[row, column, level]` grid of weights.
    pub fn advance(&mut self, mask: Option<&Mask>, analysis: &Analysis<Settings>) -> &Array3<f32> {
        let Analysis { settings, preview, scene, regions, workers, .. } = *analysis;
        let mut thumbnail = Array3::zeros((3, mask::SIDE, mask::SIDE));
        self.thumbnailer.rgb(preview, Rect::FRAME, thumbnail.view_mut(), workers);
        // A mask covers the whole frame as it is shown, bars included.
        let mask = mask.map(|mask| mask.part(scene.picture.orientation.rect(scene.picture.area)));
        let fresh = mask::weights(thumbnail.view(), mask.as_ref(), |point| match settings.region {
            Region::All => 1.0,
            Region::OfInterest => {
                regions.iter().map(|region| region_share(region, scene, point)).fold(0.0, f32::max)
            }
            Region::People => person_share(scene, point),
        });
        match analysis.change.motion() {
            None => self.smoother.restart(&fresh),
            Some(motion) => {
                let confidence = retention(settings.temporal_smoothing.min(MAX_SMOOTHING), motion.elapsed);
                // A mask is fixed to the frame, and regions and people come already moved.
                self.smoother.blend(&fresh, Lattice::Centres, workers, |point| Origin { point, confidence });
            }
        }
        self.smoother.grid()
    }
}

/// 1 on anyone. The segmenter can miss someone small, but their face is certain.
fn person_share(scene: &Scene, point: Vec2) -> f32 {
    let on_face = |face: &Face| {
        face.presence * smoothstep(0.6, 0.4, ((point - face.bounds.centre()) / face.bounds.size()).length())
    };
    let on_matte = scene.people.as_ref().map_or(0.0, |people| smoothstep(0.2, 0.8, people.at(point)));
    scene.faces().iter().map(on_face).fold(on_matte, f32::max)
}

/// How much of the effect a region gives a point. A region that is a face stands for its person, and one around
/// a person keeps to their outline. Any other is a rectangle.
fn region_share(region: &Rect, scene: &Scene, point: Vec2) -> f32 {
    let is_face = |face: &&Face| {
        region.contains(face.bounds.centre())
            && region.size().cmplt(MAX_FACE_REGION * face.bounds.size()).all()
    };
    if let Some(own) = scene.faces().iter().find(is_face) {
        // People stand upright, so the matte belongs to the face that is nearest across the picture.
        let distance = |face: &Face| (point.x - face.bounds.centre().x).abs() / face.bounds.size().x;
        let others =
            scene.faces().iter().filter(|face| face.id != own.id).map(distance).fold(f32::MAX, f32::min);
        return person_share(scene, point) * smoothstep(-0.5, 0.5, others - distance(own));
    }
    let has_person =
        scene.faces().iter().any(|face| region.contains(face.bounds.min) && region.contains(face.bounds.max));
    feathered(region, point) * if has_person { person_share(scene, point) } else { 1.0 }
}

/// 1 inside a region, fading to 0 just outside it.
fn feathered(region: &Rect, point: Vec2) -> f32 {
    let outside = (region.min - point).max(point - region.max).max(Vec2::ZERO);
    smoothstep(0.2, 0.0, (outside / region.size().max(Vec2::splat(1e-6))).length())
}
