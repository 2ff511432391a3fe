//! Redraws near faces as a more distant camera would see them (after Fried et al. 2016).
//!
//! A point that lies `z` behind the middle of a head at distance `d` is drawn `1 + z / d` times too
//! small. The landmarks give `z` and the lens gives `d`, both in the picture's own units.

use std::f32::consts::TAU;
use std::time::Duration;

use glam::{Vec2, Vec3, vec2, vec3};

use super::lens::Lens;
use super::sheet::Sheet;
use crate::face::landmarks::{LANDMARKS, Landmarks, SKIN};
use crate::face::{Face, FaceMesh, Head, Landmarker, Pose, View};
use crate::frame::Preview;
use crate::geometry::smoothstep;
use crate::warp::Mesh;
use crate::{Result, Workers};

/// Each costs a run of the landmark model on every frame.
const MAX_FACES: usize = 4;
/// A face's width over its distance, from where the correction starts to where it is whole.
const NEAR: [f32; 2] = [0.07, 0.12];
/// No landmark is taken to be further before or behind the head's middle than this share of its distance.
const DEEPEST: f32 = 0.35;
const FADE_SECONDS: f32 = 0.4;
/// A near face that the landmark model refuses is offered to it again after this many frames.
const FRAMES_BETWEEN_TRIES: u32 = 8;
/// The landmark model's jitter, in face widths. A smaller movement is ignored.
const PLACE_JITTER: f32 = 0.004;
const SHAPE_JITTER: f32 = 0.012;
/// In a head's own frame: the point that the camera steps back from, which keeps its place and scale.
const PIVOT: Vec3 = vec3(0.0, 0.12, -0.08);
const SKULL_CENTRE: Vec3 = vec3(0.0, 0.05, 0.3);
const SKULL_RADII: Vec2 = vec2(0.62, 0.9);
/// Depth is smoothed over about this many face widths, since the mesh could follow no finer relief.
const SOFTNESS: f32 = 0.08;
/// Between these distances from a head's middle, in face widths across, the background takes up the change.
const FADE_RADII: [f32; 2] = [0.7, 1.7];
const HEAD_PROPORTIONS: Vec2 = vec2(1.0, 1.25);
/// Within this many face widths of the frame's edge, offsets across it fade out.
const EDGE_MARGIN: f32 = 0.4;

struct NearFace {
    view: View,
    landmarks: Box<Landmarks>,
    /// Rises to 1 while the landmarks are seen, and falls to 0 while they are not.
    presence: f32,
}

#[derive(Default)]
pub struct CloseUps {
    faces: Vec<NearFace>,
    frames: u32,
}

impl CloseUps {
    /// `elapsed` is `None` if this frame does not follow from the last.
    pub fn follow(
        &mut self,
        landmarker: &mut Landmarker,
        picture: &Preview,
        tracked: &[Face],
        elapsed: Option<Duration>,
        lens: Lens,
        workers: Workers,
    ) -> Result<()> {
        if elapsed.is_none() {
            (self.faces, self.frames) = (Vec::new(), 0);
        }
        let shape = picture.shape();
        let fade = elapsed.map_or(1.0, |elapsed| elapsed.as_secs_f32() / FADE_SECONDS);
        let is_near = |view: &View| nearness(view.centre / shape, view.face_size(), lens, shape) > NEAR[0];
        for index in 0..self.faces.len() {
            let (earlier, [face, ..]) = self.faces.split_at_mut(index) else { continue };
            let mesh = landmarker.locate(picture, face.view, 2, workers)?;
            // One person who passes another can leave both views on the same face.
            let is_own = |view: &View| !earlier.iter().any(|other| other.covers(view));
            match mesh.filter(|mesh| is_near(&mesh.view) && is_own(&mesh.view)) {
                Some(mesh) => {
                    face.move_towards(&mesh);
                    face.presence = (face.presence + fade).min(1.0);
                }
                None => face.presence -= fade,
            }
        }
        self.faces.retain(|face| face.presence > 0.0);

        if self.frames == 0 {
            let mut views: Vec<_> =
                tracked.iter().map(|face| View::around_face(&face.bounds, shape)).filter(is_near).collect();
            views.sort_by(|a, b| b.face_size().total_cmp(&a.face_size()));
            for view in views.into_iter().take(MAX_FACES) {
                if self.faces.len() < MAX_FACES
                    && !self.faces.iter().any(|face| face.covers(&view))
                    && let Some(found) = landmarker.locate(picture, view, 4, workers)?
                {
                    self.faces.push(NearFace {
                        view: found.view,
                        landmarks: found.landmarks,
                        presence: fade.min(1.0),
                    });
                }
            }
        }
        self.frames = (self.frames + 1) % FRAMES_BETWEEN_TRIES;
        Ok(())
    }

    /// The map of the perspective view that removes `amount` of each face's foreshortening, if any is near.
    pub fn mesh(&self, shape: Vec2, lens: Lens, amount: f32) -> Option<Mesh> {
        let step_back = |mesh: Mesh, face: &NearFace| face.step_back(mesh, shape, lens, amount);
        (!self.faces.is_empty()).then(|| self.faces.iter().fold(Sheet::at_rest(shape), step_back))
    }
}

/// A face's width over its distance, from its middle in fractions of the camera's picture and its
/// width in units of the longer side.
fn nearness(middle: Vec2, width: f32, lens: Lens, shape: Vec2) -> f32 {
    let direction = |offset: Vec2| lens.ray(lens.to_view(middle + offset * width / shape)).extend(1.0);
    let [across, down] =
        [Vec2::X, Vec2::Y].map(|axis| direction(axis / 2.0).angle_between(direction(-axis / 2.0)));
    2.0 * ((across * down).sqrt() / 2.0).tan()
}

impl NearFace {
    fn covers(&self, view: &View) -> bool {
        self.view.centre.distance(view.centre) < 0.5 * self.view.face_size().max(view.face_size())
    }

    fn move_towards(&mut self, seen: &FaceMesh) {
        let steps = || self.landmarks.iter().zip(&*seen.landmarks).map(|(held, seen)| seen - held);
        let slide = steps().sum::<Vec3>() / LANDMARKS as f32;
        let change = steps().map(|step| step.distance(slide)).sum::<f32>() / LANDMARKS as f32;
        let [slid, changed] = [(slide.truncate().length(), PLACE_JITTER), (change, SHAPE_JITTER)]
            .map(|(amount, jitter)| (1.0 - jitter * self.view.face_size() / amount).max(0.0));
        if slid + changed > 0.0 {
            self.view = seen.view;
            for (held, seen) in self.landmarks.iter_mut().zip(&*seen.landmarks) {
                *held += slide * slid + (seen - *held - slide) * changed;
            }
        }
    }

    fn step_back(&self, mesh: Mesh, shape: Vec2, lens: Lens, amount: f32) -> Mesh {
        let head = Head::new(&self.landmarks);
        let nearness = nearness(head.pose.origin / shape, head.pose.size, lens, shape);
        let amount = amount * smoothstep(0.0, 1.0, self.presence) * smoothstep(NEAR[0], NEAR[1], nearness);
        let in_view = |point: Vec2| lens.to_view(point / shape);
        let Pose { origin, size, rotation } = head.pose;
        let side = |axis: Vec2| {
            let [a, b] = [0.5, -0.5].map(|reach| in_view(origin + reach * size * axis));
            ((a - b) * shape).length()
        };
        let to_widths = shape / vec2(side(Vec2::X), side(Vec2::Y)).max(Vec2::splat(1e-3));
        let pivot = rotation * PIVOT;
        let middle = in_view(origin + pivot.truncate() * size);
        let relief: Vec<_> = (head.shape[..SKIN].iter().copied().chain(skull()))
            .map(|upright| {
                let point = rotation * upright;
                ((in_view(origin + point.truncate() * size) - middle) * to_widths).extend(point.z - pivot.z)
            })
            .collect();

        mesh.then(|point| {
            let place = (point - middle) * to_widths;
            let grip = 1.0 - smoothstep(FADE_RADII[0], FADE_RADII[1], (place / HEAD_PROPORTIONS).length());
            if grip == 0.0 {
                return point;
            }
            let behind = (depth_at(&relief, place) * nearness).clamp(-DEEPEST, DEEPEST);
            let growth = (1.0 + behind) / (1.0 + (1.0 - amount) * behind) - 1.0;
            let room = (point.min(1.0 - point) * to_widths).map(|gap| smoothstep(0.0, EDGE_MARGIN, gap));
            point + (point - middle) * growth * grip * room
        })
    }
}

/// A ring over the crown, past the ears and round the neck, where there are no landmarks.
fn skull() -> impl Iterator<Item = Vec3> {
    const POINTS: usize = 64;
    let outward = |index: usize| Vec2::from_angle(TAU * index as f32 / POINTS as f32);
    (0..POINTS).map(move |index| SKULL_CENTRE + (outward(index) * SKULL_RADII).extend(0.0))
}

/// A mean of the nearest points' depths.
fn depth_at(relief: &[Vec3], place: Vec2) -> f32 {
    let sums = relief.iter().map(|point| {
        vec2(point.z, 1.0) / (point.truncate().distance_squared(place) + SOFTNESS * SOFTNESS).powi(3)
    });
    let Vec2 { x: depths, y: weights } = sums.sum();
    depths / weights
}
