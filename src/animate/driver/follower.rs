//! Keeps to one person's face: by its own landmarks while it is in view, and among the scene's faces when it is not.

use crate::Result;
use crate::animate::settings::Settings;
use crate::effect::Analysis;
use crate::face::{FaceMesh, Landmarker, View};
use crate::scene::Change;

/// For this long after a face is lost, only one that appears near where it was may take its place.
const RESERVED_SECONDS: f32 = 3.0;
/// What counts as near, in sides of the lost face's view.
const NEAR: f32 = 0.8;
/// A view that is off by less than this share of its side stays, so that a still face gives still landmarks.
const BACKLASH: f32 = 0.01;

#[derive(Clone, Copy, Default)]
enum State {
    Following(View),
    Lost {
        view: View,
        seconds: f32,
    },
    #[default]
    Vacant,
}

/// What a frame shows of the person.
pub enum Presence {
    Seen(Followed),
    Absent,
    /// This frame cannot tell, so nothing should move.
    Unknown,
}

pub struct Followed {
    pub mesh: FaceMesh,
    /// Whether this may be someone other than the person followed so far.
    pub newcomer: bool,
    /// Whether the face was followed from the last frame, and not found again.
    pub continuous: bool,
}

#[derive(Default)]
pub struct Follower {
    state: State,
    /// Whether the last frame's faces were looked through.
    searched: bool,
}

impl Follower {
    pub fn is_searching(&self) -> bool {
        !matches!(self.state, State::Following(_))
    }

    /// Of several new faces the largest is chosen.
    pub fn advance(
        &mut self,
        landmarker: &mut Landmarker,
        analysis: &Analysis<Settings>,
    ) -> Result<Presence> {
        let Analysis { preview, scene, change, workers, .. } = *analysis;
        match change {
            Change::Flash => return Ok(Presence::Unknown),
            Change::Start => self.state = State::Vacant,
            _ => {}
        }
        let (cut, fresh_search) =
            (matches!(change, Change::Cut), !std::mem::take(&mut self.searched) || change.motion().is_none());
        if let State::Following(view) = self.state
            && let Some(mesh) = landmarker.locate(preview, view, 2, workers)?
        {
            self.state =
                State::Following(if view.distance(&mesh.view) > BACKLASH { mesh.view } else { view });
            return Ok(Presence::Seen(Followed { mesh, newcomer: cut, continuous: !cut }));
        }
        self.state = match self.state {
            _ if cut => State::Vacant,
            State::Following(view) => State::Lost { view, seconds: 0.0 },
            State::Lost { view, seconds } if seconds < RESERVED_SECONDS => {
                State::Lost { view, seconds: seconds + analysis.elapsed.as_secs_f32() }
            }
            _ => State::Vacant,
        };
        // No faces are looked for while one is followed, so they come with the next frame.
        let Some(faces) = &scene.faces else { return Ok(Presence::Unknown) };
        self.searched = true;
        let mut views = if faces.is_empty() && !fresh_search {
            Vec::new()
        } else {
            View::around_each(faces, preview.shape())
        };
        if let State::Lost { view: last, .. } = self.state {
            // Across a jump in time someone who is alone may have moved anywhere.
            let alone = matches!(change, Change::Jump) && views.len() == 1;
            views.retain(|view| alone || last.distance(view) < NEAR);
        }
        let Some(mesh) = landmarker.largest(preview, views, workers)? else { return Ok(Presence::Absent) };
        let newcomer =
            matches!(std::mem::replace(&mut self.state, State::Following(mesh.view)), State::Vacant);
        Ok(Presence::Seen(Followed { mesh, newcomer, continuous: false }))
    }
}
