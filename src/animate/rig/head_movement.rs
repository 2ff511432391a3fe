//! The head as a rigid body. Lengths are in widths of the face from the head's origin.

use glam::{Affine3A, Quat, Vec2, Vec3, vec2, vec3};

use crate::face::Pose;

/// The depth of the ears and of the hair's outline.
pub const RIM_DEPTH: f32 = 0.3;
/// The share of the head's shift that the shoulders follow.
const SHOULDER_SHARE: f32 = 0.25;
/// The most that the neck stretches before the shoulders follow in full.
const MAX_NECK_STRETCH: Vec2 = vec2(0.2, 0.14);

/// Blinks and speech seem to change the head's size, pitch and yaw by up to this much.
const FALSE_LOG_ZOOM: f32 = 0.03;
const FALSE_TURN: f32 = 0.05;

/// The most that one photo can show.
const MOST: HeadMovement =
    HeadMovement { shift: vec2(0.7, 0.45), log_zoom: 0.25, turn: vec3(0.36, 0.4, 0.6) };

#[derive(Clone, Copy)]
pub struct HeadMovement {
    pub shift: Vec2,
    pub log_zoom: f32,
    /// About each of the camera's axes, in radians.
    pub turn: Vec3,
}

impl HeadMovement {
    /// Leaves out what may be false, which would make the whole head throb.
    pub fn between(from: &Pose, to: &Pose) -> Self {
        let beyond = |value: f32, doubt: f32| value - doubt * (value / doubt).tanh();
        let turn = to.rotation * from.rotation.inverse();
        let turn = (if turn.w < 0.0 { -turn } else { turn }).to_scaled_axis();

        Self {
            shift: (to.origin - from.origin) / from.size,
            log_zoom: beyond((to.size / from.size).ln(), FALSE_LOG_ZOOM),
            turn: vec3(beyond(turn.x, FALSE_TURN), beyond(turn.y, FALSE_TURN), turn.z),
        }
    }

    pub fn limited(self) -> Self {
        // Pitch and yaw hide the same cheek, so they share one limit.
        let away = (self.turn / MOST.turn).truncate().length().max(1e-6);
        Self {
            shift: Vec2::from_array([0, 1].map(|axis| limited(self.shift[axis], MOST.shift[axis]))),
            log_zoom: limited(self.log_zoom, MOST.log_zoom),
            turn: (self.turn.truncate() * limited(away, 1.0) / away)
                .extend(limited(self.turn.z, MOST.turn.z)),
        }
    }

    pub fn affine(&self) -> Affine3A {
        let (scale, rotation) = (Vec3::splat(self.log_zoom.exp()), Quat::from_scaled_axis(self.turn));
        Affine3A::from_scale_rotation_translation(scale, rotation, self.shift.extend(0.0))
    }

    /// How far the shoulders go with the head, given a `shrug` of their own.
    pub fn shoulders(&self, shrug: Vec2) -> Vec2 {
        const NECK: Vec3 = vec3(0.0, 0.4, 0.1);
        let neck = (self.affine().transform_point3(NECK) - NECK).truncate();
        let stretch = (1.0 - SHOULDER_SHARE) * neck - shrug;
        neck - Vec2::from_array([0, 1].map(|axis| limited(stretch[axis], MAX_NECK_STRETCH[axis])))
    }
}

/// Leaves a value of up to half of `most` as it is, and eases the rest towards `most`.
fn limited(value: f32, most: f32) -> f32 {
    let knee = most / 2.0;
    let kept = value.clamp(-knee, knee);
    kept + knee * ((value - kept) / knee).tanh()
}
