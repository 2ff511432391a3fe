//! The face correction of one stream: the method's mesh for each frame, smoothed along the optical flow.

use super::heads::Heads;
use super::lens::Lens;
use super::network::MeshNetwork;
use super::sheet::Sheet;
use super::{Method, Settings};
use crate::face::Face;
use crate::frame::FrameRef;
use crate::temporal::{GridSmoother, Lattice, MotionEstimator, Origin, retention};
use crate::warp::Mesh;
use crate::{Context, Engine, Result};

/// The smoothed mesh has arrived when it is this many pixels from the method's.
const SETTLED: f32 = 0.02;
/// The network tracks nothing, so its past is kept this many times longer than the solver's.
const NETWORK_MEMORY: u32 = 2;

enum Analysis {
    Heads(Box<Heads>),
    Network(Box<MeshNetwork>),
}

pub struct FaceCorrection {
    analysis: Analysis,
    motion: MotionEstimator,
    sheet: Option<Sheet>,
    /// The lens, `strength` and `close_up` of the last frame.
    settings: Option<(Lens, f32, f32)>,
    smoother: GridSmoother,
    settled: bool,
}

impl FaceCorrection {
    /// `None` if the method leaves faces alone.
    pub fn load(engine: &Engine, settings: &Settings) -> Result<Option<Self>> {
        let analysis = match settings.method {
            Method::Mesh => Analysis::Heads(Box::new(Heads::load(engine, settings)?)),
            Method::Network => {
                Analysis::Network(Box::new(MeshNetwork::load(engine, settings.model_file.as_deref())?))
            }
            Method::None => return Ok(None),
        };
        Ok(Some(Self {
            analysis,
            motion: MotionEstimator::default(),
            sheet: None,
            settings: None,
            smoother: GridSmoother::default(),
            settled: false,
        }))
    }

    pub fn was_cut(&self) -> bool {
        self.motion.was_cut()
    }

    pub fn faces(&self) -> Vec<Face> {
        match &self.analysis {
            Analysis::Heads(heads) => heads.faces(),
            Analysis::Network(_) => Vec::new(),
        }
    }

    /// The map from the perspective view to the corrected one, if it has changed.
    pub fn advance(
        &mut self,
        frame: &FrameRef,
        lens: Lens,
        settings: &Settings,
        context: &Context,
    ) -> Result<Option<Mesh>> {
        let shape = frame.info().shape();
        self.sheet.take_if(|sheet| sheet.shape() != shape);
        let sheet = self.sheet.get_or_insert_with(|| Sheet::new(shape));
        // A new setting shows at once: it is for the application to ease one in.
        let now = (lens, settings.strength, settings.close_up);
        let same_settings = self.settings.replace(now) == Some(now);

        let mut estimate = || self.motion.advance(frame, context);
        let (target, motion) = match &mut self.analysis {
            Analysis::Heads(heads) => {
                let motion = estimate();
                (heads.advance(frame, motion.as_ref(), lens, sheet, settings, context.workers)?, motion)
            }
            Analysis::Network(network) => {
                let (ran, motion) =
                    context.workers.both(|| network.run(frame, lens, context.workers), estimate);
                ran?;
                (network.mesh(shape, same_settings && motion.is_some(), settings.strength), motion)
            }
        };
        if self.settled && same_settings && self.smoother.grid() == target.offsets {
            return Ok(None);
        }

        if let Some(motion) = motion.filter(|_| same_settings) {
            let memory = if matches!(self.analysis, Analysis::Network(_)) { NETWORK_MEMORY } else { 1 };
            let keep = retention(settings.temporal_smoothing, motion.elapsed / memory);
            self.smoother.blend(&target.offsets, Lattice::Corners, context.workers, |point| {
                let seen = lens.to_camera(point);
                let origin = motion.origin(seen);
                Origin { point: point + origin.point - seen, confidence: keep * origin.confidence }
            });
            let lag = Mesh { offsets: self.smoother.grid() - &target.offsets };
            if lag.reach(frame.info().size()) > SETTLED {
                self.settled = false;
                return Ok(Some(Mesh { offsets: target.offsets + sheet.relax(&lag).offsets }));
            }
        }
        self.smoother.restart(&target.offsets);
        self.settled = true;
        Ok(Some(target))
    }
}
