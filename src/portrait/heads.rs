//! The mesh method: tracks faces, and solves again whenever they have moved.

use glam::Vec2;

use super::close_up::CloseUps;
use super::lens::Lens;
use super::sheet::Sheet;
use super::{Settings, solver};
use crate::face::{Face, FaceTracker};
use crate::frame::FrameRef;
use crate::temporal::Motion;
use crate::warp::Mesh;
use crate::{Engine, Result, Workers};

/// All that the solved mesh depends on.
#[derive(PartialEq)]
struct Problem {
    shape: Vec2,
    lens: Lens,
    faces: Vec<Face>,
    strength: f32,
}

pub struct Heads {
    tracker: FaceTracker,
    close_ups: Option<CloseUps>,
    solved: Option<(Problem, Mesh)>,
}

impl Heads {
    pub fn load(engine: &Engine, settings: &Settings) -> Result<Self> {
        Ok(Self {
            tracker: FaceTracker::load(engine, settings.model_file.as_deref())?,
            close_ups: settings.needs_landmarks().then(|| CloseUps::load(engine)).transpose()?,
            solved: None,
        })
    }

    pub fn faces(&self) -> Vec<Face> {
        self.tracker.faces().collect()
    }

    /// The map from the perspective view to the corrected one.
    pub fn advance(
        &mut self,
        frame: &FrameRef,
        motion: Option<&Motion>,
        lens: Lens,
        sheet: &Sheet,
        settings: &Settings,
        workers: Workers,
    ) -> Result<Mesh> {
        self.tracker.advance(frame, motion, workers)?;
        let (shape, strength) = (sheet.shape(), settings.strength);
        let problem = Problem { shape, lens, faces: self.faces(), strength };
        self.solved.take_if(|(solved, _)| *solved != problem);
        let (Problem { faces, .. }, solved) = self.solved.get_or_insert_with(|| {
            let mesh = solver::solve(sheet, &lens, &problem.faces, strength);
            (problem, mesh.unwrap_or_else(|| Sheet::at_rest(shape)))
        });
        let Some(close_ups) = &mut self.close_ups else { return Ok(solved.clone()) };
        close_ups.follow(frame, faces, motion.map(|motion| motion.elapsed), lens, workers)?;
        Ok(match close_ups.mesh(shape, lens, strength * settings.close_up) {
            Some(stepped_back) => stepped_back.then(|point| solved.map(point)),
            None => solved.clone(),
        })
    }
}
