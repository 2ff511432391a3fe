//! The grid of one stream: the network's, smoothed along the optical flow.

use ndarray::Array3;

use super::adaptation::{Adaptation, Response, relit_share};
use super::grid;
use super::network::{Answer, GridNetwork};
use super::settings::Settings;
use crate::effect::Analysis;
use crate::frame::Thumbnailer;
use crate::scene::Change;
use crate::temporal::{GridSmoother, Lattice, Origin};
use crate::workers::Pending;
use crate::{Result, Workers};

/// The network runs again once this share of the grid has been drawn from its last answer. The first is for a
/// look, and the second for a network that sees people, which costs more.
const STALE_SHARES: [f32; 2] = [0.025, 0.07];
/// A frame that draws less than this share does not wait for the new answer, and runs the network every other frame at most.
const PATIENT_SHARE: f32 = 0.2;
/// How many times faster the past is forgotten where the flow cannot be trusted.
const DISTRUST: f32 = 4.0;

#[derive(Default)]
pub struct Predictor {
    /// A run beside the rest of its frame's work. It is always collected at the next frame.
    pending: Option<Pending<Answer>>,
    thumbnailer: Thumbnailer,
    /// The network's last answer, and the white balance that it was asked with.
    fresh: Array3<f32>,
    white_balance: f32,
    /// The grid of a flash, which is no part of the stream's past.
    flash: Array3<f32>,
    smoother: GridSmoother,
    share_since_run: f32,
    adaptation: Adaptation,
}

impl Predictor {
    /// The picture's grid. In place of one that is not finite, the last of the same shot is used.
    pub fn advance(&mut self, network: &GridNetwork, analysis: &Analysis<Settings>) -> Result<&Array3<f32>> {
        let Analysis { settings, preview, scene, change, workers, .. } = *analysis;
        let faces = if network.is_look { &[] } else { scene.faces() };
        let mut answer = self.pending.take().map(Pending::wait);
        let mut look =
            || network.look(preview, scene, settings.white_balance, &mut self.thumbnailer, workers);
        // A new setting shows at once: it is for the application to ease one in.
        let goes_on =
            !analysis.new_assets && !self.fresh.is_empty() && self.white_balance == settings.white_balance;
        let (Change::Moved { motion, fading }, true) = (change, goes_on) else {
            let grid = look()()?.unwrap_or_else(grid::identity);
            if let (Change::Flash, true) = (change, goes_on) {
                self.flash = grid;
                return Ok(&self.flash);
            }
            (self.fresh, self.white_balance, self.share_since_run) = (grid, settings.white_balance, 0.0);
            self.adaptation = Adaptation::new(faces);
            self.smoother.restart(&self.fresh);
            return Ok(self.smoother.grid());
        };

        let response = self.adaptation.advance(
            motion,
            Some(*fading).filter(|_| !network.is_look),
            faces,
            settings.temporal_smoothing,
        );
        let mut keep =
            if let Response::Follow(keep) | Response::FollowDown(keep) = response { keep } else { 1.0 };
        // After a hold the last answer is stale, so the next frame that follows waits for a new one.
        let was_held = self.share_since_run.is_infinite();
        self.share_since_run =
            if let Response::Hold = response { f32::INFINITY } else { self.share_since_run + 1.0 - keep };
        if keep < 1.0 && self.share_since_run >= STALE_SHARES[usize::from(!network.is_look)] {
            if 1.0 - keep >= PATIENT_SHARE || was_held {
                (answer, self.share_since_run) = (Some(look()()), 0.0);
            } else if answer.is_none() || network.is_look {
                (self.pending, self.share_since_run) = (Some(workers.start(look())), 0.0);
            }
        }
        if let Some(fresh) = answer.transpose()?.flatten() {
            self.fresh = fresh;
        }
        if matches!(response, Response::FollowDown(_))
            && grid::lift(&self.fresh) >= grid::lift(self.smoother.grid())
        {
            keep = 1.0;
        }
        self.smoother.blend(&self.fresh, Lattice::Centres, Workers::new(1), |point| {
            let origin = motion.origin(point);
            let relit = if let Response::Follow(_) = response { relit_share(motion, point) } else { 0.0 };
            Origin {
                confidence: keep.powf(1.0 + DISTRUST * (1.0 - origin.confidence)) * (1.0 - relit),
                ..origin
            }
        });
        Ok(self.smoother.grid())
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use glam::{Vec2, Vec3};

    use super::*;
    use crate::Engine;
    use crate::frame::{FrameBuf, FrameInfo, PixelFormat};
    use crate::geometry::smoothstep;
    use crate::testing::Camera;
    use gridfx_scenes::{colour, picture};

    #[test]
    fn under_a_pan_across_a_half_dark_scene_the_flow_lessens_the_lag() {
        let (photo, workers) = (picture("coffee.png"), Workers::default());
        // A look is run on every frame here, so all of the lag is the smoother's.
        let look = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/enhance/version-1.onnx");
        let (network, settings) = (
            GridNetwork::load(&Engine::default(), Some(&look)).unwrap(),
            Settings { temporal_smoothing: 0.9, ..Settings::default() },
        );
        let (mut predictor, mut camera, mut in_place) =
            (Predictor::default(), Camera::default(), GridSmoother::default());
        let (mut lag_with_flow, mut lag_without) = (0.0, 0.0);
        for step in 0..20 {
            let scene = |at: Vec2| -> Vec3 {
                let at = at.with_x(0.7 * at.x + 0.012 * step as f32);
                colour(&photo, at) * (0.15 + 0.85 * smoothstep(0.42, 0.52, at.x))
            };
            let frame = FrameBuf::painted(FrameInfo::new(PixelFormat::Rgb, 320, 256), scene);
            let smoothed = camera.analyse(&frame, &settings, |analysis| {
                predictor.advance(&network, &analysis).unwrap().clone()
            });
            in_place.blend(&predictor.fresh, Lattice::Centres, workers, |point| Origin {
                point,
                confidence: 0.9,
            });
            lag_with_flow += (smoothed - &predictor.fresh).abs().sum();
            lag_without += (in_place.grid() - &predictor.fresh).abs().sum();
        }
        assert!(lag_with_flow < 0.7 * lag_without, "{lag_with_flow} against {lag_without}");
    }
}
