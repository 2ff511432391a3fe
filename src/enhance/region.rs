//! The weights that confine the effect to a mask, to regions of interest or to people.

use glam::Vec2;
use ndarray::Array3;

use super::mask::{self, Mask};
use super::settings::{Region, Settings};
use crate::Rect;
use crate::effect::Analysis;
use crate::frame::Thumbnailer;
use crate::geometry::smoothstep;
use crate::temporal::{GridSmoother, Lattice, Origin, retention};

/// The weights are smoothed at most this much, so that they keep up with what they cover.
const MAX_SMOOTHING: f32 = 0.7;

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
            Region::OfInterest => regions.iter().map(|region| feathered(region, point)).fold(0.0, f32::max),
            Region::People => scene.people.as_ref().map_or(0.0, |people| people.at(point)),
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

/// 1 inside a region, fading to 0 just outside it.
fn feathered(region: &Rect, point: Vec2) -> f32 {
    let outside = (region.min - point).max(point - region.max).max(Vec2::ZERO);
    smoothstep(0.2, 0.0, (outside / region.size().max(Vec2::splat(1e-6))).length())
}
