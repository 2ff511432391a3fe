//! The mesh method: solves again whenever the faces have moved.

use glam::Vec2;

use super::close_up::CloseUps;
use super::lens::Lens;
use super::settings::Settings;
use super::sheet::Sheet;
use super::solver;
use crate::effect::Analysis;
use crate::warp::Mesh;
use crate::{Rect, Result};

/// All that the solved mesh depends on.
#[derive(PartialEq)]
struct Problem {
    shape: Vec2,
    lens: Lens,
    /// Each face's box and presence.
    faces: Vec<(Rect, f32)>,
    strength: f32,
}

#[derive(Default)]
pub struct Heads {
    close_ups: CloseUps,
    solved: Option<(Problem, Mesh)>,
}

impl Heads {
    /// The map from the perspective view to the corrected one.
    pub fn advance(&mut self, lens: Lens, sheet: &Sheet, analysis: &mut Analysis<Settings>) -> Result<Mesh> {
        let Analysis { settings, preview, scene, change, workers, .. } = *analysis;
        let (shape, strength, faces) = (sheet.shape(), settings.strength, scene.faces());
        let problem = Problem {
            shape,
            lens,
            faces: faces.iter().map(|face| (face.bounds, face.presence)).collect(),
            strength,
        };
        self.solved.take_if(|(solved, _)| *solved != problem);
        let (_, solved) = self.solved.get_or_insert_with(|| {
            (problem, solver::solve(sheet, &lens, faces, strength).unwrap_or_else(|| Sheet::at_rest(shape)))
        });
        match analysis.landmarker.as_mut().filter(|_| settings.close_up > 0.0) {
            Some(landmarker) => {
                let elapsed = change.motion().map(|motion| motion.elapsed);
                self.close_ups.follow(landmarker, preview, faces, elapsed, lens, workers)?;
            }
            None => self.close_ups = CloseUps::default(),
        }
        Ok(match self.close_ups.mesh(shape, lens, strength * settings.close_up) {
            Some(stepped_back) => stepped_back.then(|point| solved.map(point)),
            None => solved.clone(),
        })
    }
}
