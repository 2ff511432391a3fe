use std::sync::Arc;

use super::people::Matte;
use super::picture::Picture;
use super::shots::Change;
use crate::face::Face;
use crate::temporal::Motion;
use crate::warp::Mesh;

/// What is known of one frame. Pass one effect's [scene](crate::Effect::scene) to the next in its
/// [`Context`](crate::Context), and that works out only the parts that are missing.
#[derive(Clone, Debug)]
pub struct Scene {
    pub(crate) picture: Picture,
    pub(crate) step: Option<Step>,
    pub(crate) faces: Option<Vec<Face>>,
    pub(crate) people: Option<Matte>,
}

/// How a frame follows from the last one that its analyser saw.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// Tells one analyser's steps from another's.
    pub source: u64,
    /// Counts that analyser's frames, so that a gap shows where one has been dropped since.
    pub index: u64,
    pub change: Change,
    /// Whether the light is still what was measured.
    pub light_holds: bool,
}

impl Scene {
    pub(crate) fn of(picture: Picture) -> Self {
        Self { picture, step: None, faces: None, people: None }
    }

    pub(crate) fn change(&self) -> &Change {
        self.step.as_ref().map_or(&Change::Start, |step| &step.change)
    }

    pub(crate) fn motion(&self) -> Option<&Motion> {
        self.change().motion()
    }

    pub(crate) fn faces(&self) -> &[Face] {
        self.faces.as_deref().unwrap_or_default()
    }

    /// The scene of a picture whose pixels have stayed in place, and changed their levels.
    pub(crate) fn relit(&self) -> Self {
        Self { step: self.step.clone().map(|step| Step { light_holds: false, ..step }), ..self.clone() }
    }

    /// The scene of a warped picture. Each mesh maps a result to its source: this frame's, and the last one's.
    pub(crate) fn warped(&self, mesh: &Mesh, previous_mesh: &Mesh) -> Self {
        let mut scene = self.clone();
        if let Some(Step { change: Change::Moved { motion, .. }, .. }) = &mut scene.step {
            let (mesh, previous_mesh) = (mesh.clone(), previous_mesh.clone());
            let earlier = move |point, guess| previous_mesh.unmap_from(point, guess, 2);
            *motion = Arc::new(motion.warped(move |point| mesh.map(point), earlier));
        }
        for face in scene.faces.iter_mut().flatten() {
            face.bounds = face.bounds.mapped(|point| mesh.unmap(point));
        }
        scene.people = scene.people.map(|matte| matte.moved(|point| mesh.map(point)));
        scene
    }
}
