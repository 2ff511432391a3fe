//! What a driver does, in terms that fit any face.

use glam::{Affine2, Affine3A, Vec2, Vec3, vec2};

use super::driver_mouth::DriverMouth;
use super::fomm::{KEYPOINTS, Movement};
use super::head_movement::{HeadMovement, RIM_DEPTH};
use crate::face::Head;
use crate::face::landmarks::{EYES, IRISES, Landmarks, Rim, SKIN};
use crate::geometry::smoothstep;

/// The landmarks of a shut eye stay this far apart, as a share of those of the same eye when open.
const SHUT_EYE: f32 = 0.3;

const SHIFT: usize = SKIN;
const TURN: usize = SKIN + 1;
const LIDS: usize = SKIN + 2;
const GAZE: usize = SKIN + 4;
const SHRUG: usize = SKIN + 5;
/// Three for each of a network's keypoints: its strain's columns, and its shift.
const LEARNED: usize = SKIN + 6;
pub const CHANNELS: usize = LEARNED + 3 * KEYPOINTS;

/// All that the portrait is told of the camera's picture.
#[derive(Default)]
pub struct Performance {
    pub gesture: Gesture,
    /// Only if the settings ask for it.
    pub mouth: Option<DriverMouth>,
}

/// How much further the skull and the shoulders have moved than the landmarks say.
#[derive(Clone, Copy, Default)]
pub struct Sway {
    pub skull: Vec2,
    pub shoulders: Vec2,
}

/// Changes from a neutral face. All are 0 at rest, so gestures can be scaled, mixed and filtered.
#[derive(Clone, PartialEq)]
pub struct Gesture(pub Box<[Vec3; CHANNELS]>);

impl Default for Gesture {
    fn default() -> Self {
        Self(Box::new([Vec3::ZERO; CHANNELS]))
    }
}

impl Gesture {
    pub fn between(neutral: &Head, head: &Head, sway: Sway) -> Self {
        let mut channels = Self::default().0;
        let (from, to) = (neutral.pose, head.pose);
        let mut movement = HeadMovement::between(&from, &to);
        // Half of the skull's sway is a shift and half a turn, so that the face stays where it is.
        movement.shift += sway.skull / 2.0;
        movement.turn += (sway.skull.perp() / 2.0 / RIM_DEPTH).extend(0.0);
        channels[SHIFT] = movement.shift.extend(movement.log_zoom);
        channels[TURN] = movement.turn;
        channels[SHRUG] = sway.shoulders.extend(0.0);

        // Whatever the head's movement leaves unexplained is the skin's.
        let seen = Affine3A::from_scale_rotation_translation(
            Vec3::splat(to.size / from.size),
            to.rotation,
            ((to.origin - from.origin) / from.size).extend(0.0),
        );
        let to_neutral = (movement.affine() * Affine3A::from_quat(from.rotation)).inverse() * seen;
        // The landmarks of a face that is half hidden are guesses.
        let trust = 1.0 - 0.8 * smoothstep(25f32.to_radians(), 50f32.to_radians(), to.aversion());
        for (offset, (&point, &rest)) in
            channels[..SKIN].iter_mut().zip(head.shape.iter().zip(&*neutral.shape))
        {
            *offset = (to_neutral.transform_point3(point) - rest) * trust * mobility(rest);
        }
        for (side, eye) in EYES.iter().enumerate() {
            let moved = |index| in_eye(eye, &head.shape, index) - in_eye(eye, &neutral.shape, index);
            let open = eye.openness(&neutral.shape).max(0.15);
            let closure =
                (eye.openness(&neutral.shape) - eye.openness(&head.shape)) / (open * (1.0 - SHUT_EYE));
            let lower = (-moved(eye.middle()[1]).y / open).clamp(-0.08, 0.4);
            channels[LIDS + side] = vec2(closure - lower, lower).extend(0.0) * trust;
            // Eyes move together, and a shut one has no iris to find.
            channels[GAZE] +=
                (moved(IRISES[side]) * (1.0 - smoothstep(0.4, 0.9, closure))).extend(0.0) * trust / 2.0;
        }
        Self(channels)
    }

    /// How much a channel's measurement wavers from frame to frame.
    pub fn jitter(channel: usize) -> f32 {
        match channel {
            TURN => 0.006,
            LIDS..GAZE => 0.03,
            GAZE => 0.01,
            _ => 0.002,
        }
    }

    /// How far each point of the skin has moved on the head, in widths of the face.
    pub fn offsets(&self) -> &[Vec3] {
        &self.0[..SKIN]
    }

    pub fn head(&self) -> HeadMovement {
        HeadMovement { shift: self.0[SHIFT].truncate(), log_zoom: self.0[SHIFT].z, turn: self.0[TURN] }
    }

    /// The shoulders' own movement, in widths of the face.
    pub fn shrug(&self) -> Vec2 {
        self.0[SHRUG].truncate()
    }

    /// The shares of an eye's opening that its upper and lower lid have covered.
    pub fn lids(&self, side: usize) -> Vec2 {
        self.0[LIDS + side].truncate()
    }

    /// The irises' movement, in widths of an eye.
    pub fn gaze(&self) -> Vec2 {
        self.0[GAZE].truncate()
    }

    pub fn movement(&self) -> Movement {
        let channels = self.0[LEARNED..].as_chunks().0;
        Movement(std::array::from_fn(|index| {
            let [across, down, shift] = channels[index].map(Vec3::truncate);
            Affine2::from_cols(across, down, shift)
        }))
    }

    pub fn set_movement(&mut self, movement: &Movement) {
        for (channels, change) in self.0[LEARNED..].as_chunks_mut().0.iter_mut().zip(movement.0) {
            *channels = change.to_cols_array_2d().map(|column| Vec2::from(column).extend(0.0));
        }
    }
}

/// The outline of the upper face lies on bone, so any movement that is measured there is noise.
fn mobility(point: Vec3) -> f32 {
    let temple = smoothstep(0.36, 0.48, point.x.abs()) * (1.0 - smoothstep(0.2, 0.5, point.y));
    (1.0 - temple) * smoothstep(-0.45, -0.25, point.y)
}

/// Where a landmark is from the middle of an eye's corners, in widths of the eye.
fn in_eye(eye: &Rim, shape: &Landmarks, index: usize) -> Vec2 {
    let [left, right] = eye.corners.map(|corner| shape[corner]);
    (shape[index] - left.midpoint(right)).truncate() / left.distance(right)
}
