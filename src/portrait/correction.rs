//! The face correction of one stream: tracks faces, solves for their mesh and smooths it.

use std::path::Path;

use super::lens::Lens;
use super::sheet::Sheet;
use super::{Settings, solver};
use crate::face::{Face, FaceTracker};
use crate::frame::FrameRef;
use crate::temporal::{GridSmoother, Lattice, MotionEstimator, Origin, retention};
use crate::warp::Mesh;
use crate::{Context, Engine, Result};

/// The smoothed mesh has arrived when it is this many pixels from the solved one.
const SETTLED: f32 = 0.02;

/// All that the solved mesh depends on.
#[derive(PartialEq)]
struct Problem {
    lens: Lens,
    faces: Vec<Face>,
    strength: f32,
}

pub struct FaceCorrection {
    tracker: FaceTracker,
    motion: MotionEstimator,
    sheet: Option<Sheet>,
    solved: Option<(Problem, Mesh)>,
    smoother: GridSmoother,
    settled: bool,
}

impl FaceCorrection {
    pub fn load(engine: &Engine, model_file: Option<&Path>) -> Result<Self> {
        Ok(Self {
            tracker: FaceTracker::load(engine, model_file)?,
            motion: MotionEstimator::default(),
            sheet: None,
            solved: None,
            smoother: GridSmoother::default(),
            settled: false,
        })
    }

    pub fn was_cut(&self) -> bool {
        self.motion.was_cut()
    }

    pub fn faces(&self) -> impl Iterator<Item = Face> {
        self.tracker.faces()
    }

    /// The map from the perspective view to the corrected one, if it has changed.
    pub fn advance(
        &mut self,
        frame: &FrameRef,
        lens: Lens,
        settings: &Settings,
        context: &Context,
    ) -> Result<Option<Mesh>> {
        let motion = self.motion.advance(frame, context);
        self.tracker.advance(frame, motion.as_ref(), context.workers)?;

        let shape = frame.info().shape();
        if self.sheet.take_if(|sheet| sheet.shape() != shape).is_some() {
            self.solved = None;
        }
        let sheet = self.sheet.get_or_insert_with(|| Sheet::new(shape));
        let problem = Problem { lens, faces: self.tracker.faces().collect(), strength: settings.strength };
        let outdated = self.solved.take_if(|(solved, _)| *solved != problem);
        // A new setting shows at once: it is for the application to ease one in.
        let same_settings =
            outdated.as_ref().is_none_or(|(old, _)| (old.lens, old.strength) == (lens, problem.strength));
        let (_, solved) = self.solved.get_or_insert_with(|| {
            let [columns, rows] = Sheet::cells_for(shape);
            let mesh = solver::solve(sheet, &lens, &problem.faces, problem.strength)
                .unwrap_or_else(|| Mesh::identity(columns, rows));
            self.settled &= outdated.is_some_and(|(_, old)| old == mesh && same_settings);
            (problem, mesh)
        });
        if self.settled {
            return Ok(None);
        }

        if let Some(motion) = motion.filter(|_| same_settings) {
            let keep = retention(settings.temporal_smoothing, motion.elapsed);
            self.smoother.blend(&solved.offsets, Lattice::Corners, context.workers, |point| {
                let seen = lens.to_camera(point);
                let origin = motion.origin(seen);
                Origin { point: point + origin.point - seen, confidence: keep * origin.confidence }
            });
            let lag = Mesh { offsets: self.smoother.grid() - &solved.offsets };
            if lag.reach(frame.info().size()) > SETTLED {
                return Ok(Some(Mesh { offsets: &solved.offsets + sheet.relax(&lag).offsets }));
            }
        }
        self.smoother.restart(&solved.offsets);
        self.settled = true;
        Ok(Some(solved.clone()))
    }
}
