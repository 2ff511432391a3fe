//! The grid of one stream: the network's, smoothed along the optical flow.

use std::path::Path;
use std::sync::{Arc, Mutex};

use ndarray::{Array3, Ix4, Ix6, s};

use super::grid::{self, AFFINE};
use crate::frame::{FrameRef, Thumbnailer};
use crate::geometry::smoothstep;
use crate::inference::{Model, Network, Signature, Size, TensorSpec};
use crate::temporal::{GridSmoother, Lattice, Motion, Origin, retention};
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
const LARGEST_GRID: usize = 65;
/// Past this, a coefficient is as useless as one that is not finite.
const LARGEST_COEFFICIENT: f32 = 1e4;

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

pub struct Predictor {
    network: Arc<Mutex<Network>>,
    /// Runs beside the rest of its frame's work, and is always collected at the next frame.
    pending: Option<Pending<Answer>>,
    thumbnailer: Thumbnailer,
    fresh: Array3<f32>,
    smoother: GridSmoother,
    share_since_run: f32,
    unfollowed_light: f32,
}

fn ask(network: &Mutex<Network>) -> Answer {
    let mut network = network.lock().unwrap();
    network.run(Workers::new(1))?;
    let grid = network.output::<Ix6>(0);
    let [rows, columns, levels] = [1, 2, 3].map(|axis| grid.shape()[axis]);
    if levels < 2 || rows.max(columns).max(levels) > LARGEST_GRID {
        return Err(network.unusable(format!(
            "expected a grid with at least 2 levels and no side above {LARGEST_GRID}, but found {rows}x{columns}x{levels}"
        )));
    }
    let sane = grid.fold(true, |sane, value| sane & (value.abs() <= LARGEST_COEFFICIENT));
    Ok(grid.to_owned().into_shape_with_order((rows, columns, levels * AFFINE)).ok().filter(|_| sane))
}

impl Predictor {
    pub fn load(engine: &Engine, file: Option<&Path>) -> Result<Self> {
        let mut network = Network::load(engine, file.map_or(BUILT_IN, Model::File), &SIGNATURE)?;
        network.input::<Ix4>(0).fill(0.5);
        let network = Arc::new(Mutex::new(network));
        // The grid's size may be known only once it has run.
        ask(&network)?;
        Ok(Self {
            network,
            pending: None,
            thumbnailer: Thumbnailer::default(),
            fresh: grid::identity(),
            smoother: GridSmoother::default(),
            share_since_run: 0.0,
            unfollowed_light: 0.0,
        })
    }

    fn look(&mut self, frame: &FrameRef, workers: Workers) {
        let mut network = self.network.lock().unwrap();
        self.thumbnailer.rgb(
            frame,
            Rect::FRAME,
            network.input::<Ix4>(0).slice_move(s![0, .., .., ..]),
            workers,
        );
        self.share_since_run = 0.0;
    }

    /// The grid for `frame`. In place of one that is not finite, the last of the same shot is used.
    pub fn advance(
        &mut self,
        frame: &FrameRef,
        motion: Option<&Motion>,
        smoothing: f32,
        workers: Workers,
    ) -> Result<&Array3<f32>> {
        let mut answer = self.pending.take().map(Pending::wait);
        let Some(motion) = motion else {
            self.look(frame, workers);
            self.fresh = ask(&self.network)?.unwrap_or_else(grid::identity);
            self.unfollowed_light = 0.0;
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
            self.look(frame, workers);
            if 1.0 - keep < PATIENT_SHARE {
                let network = Arc::clone(&self.network);
                self.pending = Some(workers.start(move || ask(&network)));
            } else {
                answer = Some(ask(&self.network));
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
    use std::time::Duration;

    use glam::{Vec2, Vec3};

    use super::*;
    use crate::Context;
    use crate::frame::{FrameBuf, FrameInfo, PixelFormat};
    use crate::temporal::MotionEstimator;
    use gridfx_scenes::{colour, picture};

    #[test]
    fn under_a_pan_across_a_half_dark_scene_the_flow_lessens_the_lag() {
        let (photo, workers) = (picture("coffee.png"), Workers::default());
        let context = Context { elapsed: Some(Duration::from_secs(1) / 30), ..Context::default() };
        let (mut predictor, mut estimator, mut in_place) = (
            Predictor::load(&Engine::default(), None).unwrap(),
            MotionEstimator::default(),
            GridSmoother::default(),
        );
        let (mut lag_with_flow, mut lag_without) = (0.0, 0.0);
        for step in 0..20 {
            let scene = |at: Vec2| -> Vec3 {
                let at = at.with_x(0.7 * at.x + 0.012 * step as f32);
                colour(&photo, at) * (0.15 + 0.85 * smoothstep(0.42, 0.52, at.x))
            };
            let frame = FrameBuf::painted(FrameInfo::new(PixelFormat::Rgb, 320, 256), scene);
            let motion = estimator.advance(&frame.view(), &context);
            let smoothed = predictor.advance(&frame.view(), motion.as_ref(), 0.9, workers).unwrap().clone();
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
