//! Corrects the landmarks' idea of the head's and shoulders' movement by the optical flow.
//!
//! Landmarks see only the face, and take some of each blink or grimace for a movement of the head.
//! The flow on the hair is not fooled, but drifts, so its say fades with time.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Vec2, Vec3, vec2, vec3};

use crate::Rect;
use crate::animate::rig::gesture::Sway;
use crate::animate::rig::head_movement::HeadMovement;
use crate::face::Pose;
use crate::temporal::Motion;

const MEMORY_SECONDS: f32 = 4.0;
/// In widths of the face, as are the other lengths.
const MAX_CORRECTION: f32 = 0.1;
/// The radii and depth of an arch from ear to ear, just inside the head's outline.
const CROWN: Vec3 = vec3(0.56, 0.76, 0.1);
const CROWN_POINTS: usize = 15;
const SHOULDERS: [Vec2; 6] =
    [vec2(-0.9, 1.2), vec2(-0.7, 1.1), vec2(-0.5, 1.0), vec2(0.5, 1.0), vec2(0.7, 1.1), vec2(0.9, 1.2)];

impl Sway {
    pub fn scale(&mut self, factor: f32) {
        self.skull *= factor;
        self.shoulders *= factor;
    }

    /// `poses` are the previous frame's and this one's, on a frame of this `shape`.
    pub fn advance(&mut self, neutral: &Pose, poses: [&Pose; 2], motion: &Motion, shape: Vec2) {
        let movements = poses.map(|pose| HeadMovement::between(neutral, pose));
        let affines = movements.map(|movement| movement.affine());
        // The mean of what the flow adds to each expected step that ends at a point.
        let surplus = |steps: &mut dyn Iterator<Item = (Vec2, Vec2)>| {
            let (mut sum, mut weight) = (Vec2::ZERO, 0.0);
            for (point, step) in steps {
                let at = (neutral.origin + point * neutral.size) / shape;
                if Rect::FRAME.contains(at) {
                    let origin = motion.origin(at);
                    sum += ((at - origin.point) * shape / neutral.size - step) * origin.confidence;
                    weight += origin.confidence;
                }
            }
            sum / weight.max(1.0)
        };

        let mut crown = (0..CROWN_POINTS).map(|index| {
            let around =
                Vec2::from_angle(1.2 * PI * (index as f32 / (CROWN_POINTS - 1) as f32 - 0.5) - FRAC_PI_2);
            let point = neutral.rotation * (around.extend(1.0) * CROWN);
            let [before, now] = affines.map(|affine| affine.transform_point3(point).truncate());
            (now, now - before)
        });
        let [before, now] = movements.map(|movement| movement.shoulders(Vec2::ZERO));
        let mut shoulders = SHOULDERS.into_iter().map(|point| (point + now, now - before));
        self.scale((-motion.elapsed.as_secs_f32() / MEMORY_SECONDS).exp());
        self.skull = (self.skull + surplus(&mut crown)).clamp_length_max(MAX_CORRECTION);
        self.shoulders = (self.shoulders + surplus(&mut shoulders)).clamp_length_max(MAX_CORRECTION);
    }
}
