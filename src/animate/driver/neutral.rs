//! The driver's face at rest, against which movements are measured.

use glam::Vec3;

use crate::animate::rig::fomm::Keypoints;
use crate::face::landmarks::{EYES, LIPS};
use crate::face::{Head, Pose};
use crate::geometry::smoothstep;

/// A first frame counts for this long, or the estimate would follow the first movements and hide them.
const FIRST_FRAME_SECONDS: f32 = 2.0;
/// People shift in their seats, but their faces keep their shapes.
const POSE_MEMORY_SECONDS: f32 = 10.0;
const SHAPE_MEMORY_SECONDS: f32 = 40.0;

/// A face that leaves the portrait at rest.
pub struct Rest {
    pub head: Head,
    /// A network's keypoints on it, once one has looked.
    pub keypoints: Option<Keypoints>,
}

impl Rest {
    pub fn new(head: &Head) -> Self {
        Self { head: head.clone(), keypoints: None }
    }
}

/// A mean over time in which each frame counts by how much it looks like a face at rest: towards
/// the camera, with the mouth shut and the eyes open.
pub struct Estimate {
    pub rest: Rest,
    pose_weight: f32,
    shape_weight: f32,
    /// The last head's share in the mean shape.
    shape_share: f32,
}

impl Estimate {
    pub fn new(head: &Head) -> Self {
        let [pose_weight, shape_weight] = restfulness(head).map(|weight| weight * FIRST_FRAME_SECONDS);
        Self { rest: Rest::new(head), pose_weight, shape_weight, shape_share: 0.0 }
    }

    /// Returns this head's share in the mean pose.
    pub fn observe(&mut self, head: &Head, seconds: f32) -> f32 {
        let share = |total: &mut f32, weight: f32, memory: f32| {
            *total = *total * (-seconds / memory).exp() + weight * seconds;
            weight * seconds / *total
        };
        let [pose_weight, shape_weight] = restfulness(head);
        let (mean, t) = (self.rest.head.pose, share(&mut self.pose_weight, pose_weight, POSE_MEMORY_SECONDS));
        self.rest.head.pose = Pose {
            origin: mean.origin.lerp(head.pose.origin, t),
            size: mean.size + (head.pose.size - mean.size) * t,
            rotation: mean.rotation.lerp(head.pose.rotation, t),
        };
        self.shape_share = share(&mut self.shape_weight, shape_weight, SHAPE_MEMORY_SECONDS);
        for (mean, point) in self.rest.head.shape.iter_mut().zip(head.shape.iter()) {
            *mean = mean.lerp(*point, self.shape_share);
        }
        t
    }

    /// Takes in the keypoints of the head last observed.
    pub fn observe_keypoints(&mut self, keypoints: &Keypoints) {
        let mean = self.rest.keypoints.get_or_insert(*keypoints);
        *mean = mean.lerp(keypoints, std::mem::take(&mut self.shape_share));
    }
}

/// Of the pose and of the shape. Neither is ever 0, so the best so far serves until there is better.
fn restfulness(head: &Head) -> [f32; 2] {
    let within = |value: f32, tolerance: f32| 1.0 / (1.0 + (value / tolerance).powi(6));
    // Cameras are above or below the face more often than beside it.
    let facing = head.pose.rotation * Vec3::Z;
    let frontal = within(facing.x, 0.11) * within(facing.y, 0.21);
    let eyes_open: f32 =
        EYES.iter().map(|eye| 0.01 + smoothstep(0.1, 0.28, eye.openness(&head.shape))).product();
    [frontal, frontal * eyes_open * within(LIPS.openness(&head.shape).min(1.0), 0.06)]
}
