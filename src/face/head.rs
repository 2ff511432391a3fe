//! Landmarks split into where a head is and what its face does.

use glam::{Mat3, Quat, Vec2, Vec3};

use super::landmarks::Landmarks;

/// Left and right twins at the eyes' corners, the temples and the cheekbones, which expressions hardly move.
const TWINS: [[usize; 2]; 6] = [[33, 263], [133, 362], [127, 356], [234, 454], [162, 389], [116, 345]];
/// The sum of the distances between twins, in widths of the face.
const TWIN_SPAN: f32 = 4.84;
const FOREHEAD: [usize; 5] = [10, 109, 338, 67, 297];
const NOSE_BASE: [usize; 3] = [2, 98, 327];

#[derive(Clone, Copy, Debug)]
pub struct Pose {
    /// A point inside the head, just below the eyes.
    pub origin: Vec2,
    /// The face's width.
    pub size: f32,
    /// From facing the camera upright.
    pub rotation: Quat,
}

impl Pose {
    /// The angle between where the head points and the camera, in radians.
    pub fn aversion(&self) -> f32 {
        (self.rotation * Vec3::Z).angle_between(Vec3::Z)
    }
}

#[derive(Clone)]
pub struct Head {
    pub pose: Pose,
    /// The landmarks with the pose undone, in widths of the face.
    pub shape: Box<Landmarks>,
}

impl Head {
    pub fn new(landmarks: &Landmarks) -> Self {
        let mean = |indices: &[usize]| {
            indices.iter().map(|&index| landmarks[index]).sum::<Vec3>() / indices.len() as f32
        };
        let span: Vec3 = TWINS.iter().map(|&[left, right]| landmarks[right] - landmarks[left]).sum();
        let across = span.normalize_or(Vec3::X);
        let down = (mean(&NOSE_BASE) - mean(&FOREHEAD)).reject_from_normalized(across).normalize_or(Vec3::Y);
        let axes = Mat3::from_cols(across, down, across.cross(down));
        let (origin, size) = (mean(TWINS.as_flattened()), span.length().max(1e-6) / TWIN_SPAN);
        Self {
            pose: Pose { origin: origin.truncate(), size, rotation: Quat::from_mat3(&axes).normalize() },
            shape: Box::new(landmarks.map(|point| axes.transpose() * (point - origin) / size)),
        }
    }
}
