//! The grid of one stream: the network's, smoothed along the optical flow.

use std::path::Path;
use std::sync::{Arc, Mutex};

use ndarray::{Array3, Ix4, Ix6, s};

use super::grid::{self, AFFINE};
use super::settings::Settings;
use crate::effect::Analysis;
use crate::frame::{Preview, Thumbnailer};
use crate::geometry::smoothstep;
use crate::inference::{Model, Network, Signature, Size, TensorSpec};
use crate::scene::Change;
use crate::temporal::{GridSmoother, Lattice, Origin, retention};
use crate::workers::Pending;
use crate::{Engine, Rect, Result, Workers};

const SIDE: usize = 256;
const ANY: i64 = TensorSpec::ANY;
const SIGNATURE: Signature = Signature {
    inputs: &[TensorSpec { name: "image", shape: &[1, 3, SIDE as i64, SIDE as i64] }],
    outputs: &[TensorSpec { name: "grid", shape: &[1, ANY, ANY, ANY, 3, 4] }],
    size: Size::Small,
};
const BUILT_IN: Model =
    Model::BuiltIn { name: "enhance.onnx", bytes: include_bytes!("../../models/enhance/enhance.onnx") };
/// The most rows, columns and levels.
const MAX_GRID_SIDE: usize = 65;
/// Past this, a coefficient is as useless as one that is not finite.
const MAX_COEFFICIENT: f32 = 1e4;

/// The network runs again once this share of the grid has been drawn from its last answer.
const STALE_SHARE: f32 = 0.025;
/// A frame that draws less than this share does not wait for the new answer.
const PATIENT_SHARE: f32 = 0.2;
/// From the first of these relative changes in the light that the grid has not yet followed, it
/// hurries, and at the second it keeps only `HURRIED` of itself over 1/30 s.
const LIGHT_CHANGES: [f32; 2] = [0.015, 0.15];
const HURRIED: f32 = 0.3;
/// Likewise for one place in one frame, which at the second starts afresh.
const LOCAL_LIGHT_CHANGES: [f32; 2] = [0.15, 0.5];
/// Below this brightness the grid does not hurry after a light that falls. A fade to black then
/// fades, and is not dragged up into noise and rounding errors.
const NEARLY_BLACK: [f32; 2] = [0.035, 0.075];
/// How many times faster the past is forgotten where the flow cannot be trusted.
const DISTRUST: f32 = 4.0;

/// The network's grid, unless it is not finite.
type Answer = Result<Option<Array3<f32>>>;

pub struct GridNetwork(Arc<Mutex<Network>>);

#[derive(Default)]
pub struct Predictor {
    /// Runs beside the rest of its frame's work, and is always collected at the next frame.
    pending: Option<Pending<Answer>>,
    thumbnailer: Thumbnailer,
    fresh: Array3<f32>,
    /// The grid of a flash, which is no part of the stream's past.
    flash: Array3<f32>,
    smoother: GridSmoother,
    share_since_run: f32,
    unfollowed_light: f32,
}

fn ask(network: &Mutex<Network>) -> Answer {
    let mut network = network.lock().unwrap();
    network.run()?;
    let grid = network.output::<Ix6>(0);
    let [rows, columns, levels] = [1, 2, 3].map(|axis| grid.shape()[axis]);
    if levels < 2 || rows.max(columns).max(levels) > MAX_GRID_SIDE {
        return Err(network.unusable(format!(
            "expected a grid with at least 2 levels and no side above {MAX_GRID_SIDE}, but found {rows}x{columns}x{levels}"
        )));
    }
    let sane = grid.fold(true, |sane, value| sane & (value.abs() <= MAX_COEFFICIENT));
    Ok(grid.to_owned().into_shape_with_order((rows, columns, levels * AFFINE)).ok().filter(|_| sane))
}

impl GridNetwork {
    pub fn load(engine: &Engine, file: Option<&Path>) -> Result<Self> {
        let mut network = Network::load(engine, file.map_or(BUILT_IN, Model::File), &SIGNATURE)?;
        network.input::<Ix4>(0).fill(0.5);
        let network = Arc::new(Mutex::new(network));
        // The grid's size may be known only once it has run.
        ask(&network)?;
        Ok(Self(network))
    }
}

impl Predictor {
    fn look(&mut self, network: &Mutex<Network>, picture: &Preview, workers: Workers) {
        let mut network = network.lock().unwrap();
        self.thumbnailer.rgb(
            picture,
            Rect::FRAME,
            network.input::<Ix4>(0).slice_move(s![0, .., .., ..]),
            workers,
        );
        self.share_since_run = 0.0;
    }

    /// The picture's grid. In place of one that is not finite, the last of the same shot is used.
    pub fn advance(
        &mut self,
        GridNetwork(network): &GridNetwork,
        analysis: &Analysis<Settings>,
    ) -> Result<&Array3<f32>> {
        let Analysis { preview, change, workers, .. } = *analysis;
        let smoothing = analysis.settings.temporal_smoothing;
        let mut answer = self.pending.take().map(Pending::wait);
        let Some(motion) = change.motion().filter(|_| !analysis.new_assets && !self.fresh.is_empty()) else {
            self.look(network, preview, workers);
            let grid = ask(network)?.unwrap_or_else(grid::identity);
            if let Change::Flash = change {
                self.flash = grid;
                return Ok(&self.flash);
            }
            (self.fresh, self.unfollowed_light) = (grid, 0.0);
            self.smoother.restart(&self.fresh);
            return Ok(self.smoother.grid());
        };
        // Slow smoothing hides the network's jitter, but would lag behind a real change of light.
        self.unfollowed_light += motion.light_change;
        let urgency = |change: f32, [least, most]: [f32; 2]| {
            let worth_following = if change < 0.0 {
                smoothstep(NEARLY_BLACK[0], NEARLY_BLACK[1], motion.brightness)
            } else {
                1.0
            };
            worth_following * smoothstep(least, most, change.abs())
        };
        let hurry = urgency(self.unfollowed_light, LIGHT_CHANGES);
        let keep = retention(smoothing * (1.0 + hurry * (HURRIED - 1.0)), motion.elapsed);
        // The grid is no linear function of the light, so the hurry outlasts what it is for.
        self.unfollowed_light *= keep.powf(0.4);

        self.share_since_run += 1.0 - keep;
        if self.share_since_run >= STALE_SHARE {
            self.look(network, preview, workers);
            if 1.0 - keep < PATIENT_SHARE {
                let network = Arc::clone(network);
                self.pending = Some(workers.start(move || ask(&network)));
            } else {
                answer = Some(ask(network));
            }
        }
        if let Some(fresh) = answer.transpose()?.flatten() {
            self.fresh = fresh;
        }
        self.smoother.blend(&self.fresh, Lattice::Centres, Workers::new(1), |point| {
            let origin = motion.origin(point);
            let relit = urgency(motion.light_change_at(point), LOCAL_LIGHT_CHANGES);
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
    use glam::{Vec2, Vec3};

    use super::*;
    use crate::frame::{FrameBuf, FrameInfo, PixelFormat};
    use crate::testing::Camera;
    use gridfx_scenes::{colour, picture};

    #[test]
    fn under_a_pan_across_a_half_dark_scene_the_flow_lessens_the_lag() {
        let (photo, workers) = (picture("coffee.png"), Workers::default());
        let (network, settings) = (
            GridNetwork::load(&Engine::default(), None).unwrap(),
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
