//! MediaPipe's face mesh with attention, which refines the lips and eyes and adds the irises.

use glam::{Vec2, Vec3, vec2};
use ndarray::{Axis, Ix1, Ix2, Ix4};

use super::landmarks::{EYES, LANDMARKS, Landmarks};
use super::view::{Cropper, View};
use crate::frame::FrameRef;
use crate::inference::{Model, Network, Signature, Size, TensorSpec};
use crate::{Engine, Rect, Result, Workers};

const SIDE: usize = 192;
const SIGNATURE: Signature = Signature {
    inputs: &[TensorSpec { name: "image", shape: &[1, 3, SIDE as i64, SIDE as i64] }],
    outputs: &[
        TensorSpec { name: "landmarks", shape: &[LANDMARKS as i64, 3] },
        TensorSpec { name: "score", shape: &[1] },
    ],
    size: Size::Small,
};
/// The framing that the model was trained on: a view's side over the face's.
const MARGIN: f32 = 1.5;
/// A face further than this from its view, in the view's sides, is looked at again.
const MOST_MISFRAMING: f32 = 0.05;

impl View {
    /// Where to look first for a face that the detector has found.
    pub fn around_face(bounds: &Rect, shape: Vec2) -> Self {
        Self { centre: bounds.centre() * shape, across: vec2(MARGIN * bounds.size().x * shape.x, 0.0) }
    }

    pub fn face_size(&self) -> f32 {
        self.across.length() / MARGIN
    }
}

pub struct Sighting {
    /// On the frame as it is displayed, in units of its longer side.
    pub landmarks: Box<Landmarks>,
    /// Where to look for this face next.
    pub view: View,
    /// The logit of there being a face.
    pub score: f32,
}

pub struct Landmarker {
    network: Network,
    cropper: Cropper,
}

impl Landmarker {
    pub fn load(engine: &Engine) -> Result<Self> {
        Ok(Self {
            network: Network::load(engine, Model::Installed("face-landmarks.onnx"), &SIGNATURE)?,
            cropper: Cropper::default(),
        })
    }

    /// The face in a view, if any. A badly framed one is reframed until `most_looks` are spent.
    pub fn sight(
        &mut self,
        frame: &FrameRef,
        view: View,
        most_looks: u32,
        workers: Workers,
    ) -> Result<Option<Sighting>> {
        self.cropper.crop(frame, view, self.network.input::<Ix4>(0).index_axis_move(Axis(0), 0), workers);
        self.network.run(workers)?;
        let (points, score) = (self.network.output::<Ix2>(0), self.network.output::<Ix1>(1));
        let landmarks: Box<Landmarks> = Box::new(std::array::from_fn(|index| {
            // The model counts from the middle of the first pixel.
            let point = (Vec3::from_array([0, 1, 2].map(|axis| points[[index, axis]])) + 0.5) / SIDE as f32;
            view.placement().transform_point2(point.truncate()).extend(point.z * view.across.length())
        }));
        let sighting = Sighting { view: framing(&landmarks), landmarks, score: score[0] };
        let misframing = view.distance(&sighting.view);
        let in_frame = Rect::FRAME.contains(sighting.view.centre / frame.info().shape());
        if !(sighting.score > 0.0 && misframing < 1.0 && in_frame) {
            Ok(None)
        } else if misframing > MOST_MISFRAMING && most_looks > 1 {
            self.sight(frame, sighting.view, most_looks - 1, workers)
        } else {
            Ok(Some(sighting))
        }
    }
}

/// The view around a face that is level with its eyes.
fn framing(landmarks: &Landmarks) -> View {
    let level =
        (landmarks[EYES[1].corners[1]] - landmarks[EYES[0].corners[0]]).truncate().normalize_or(Vec2::X);
    let upright = landmarks.iter().map(|point| vec2(level.x, -level.y).rotate(point.truncate()));
    let bounds = Rect::enclosing(upright);
    View { centre: level.rotate(bounds.centre()), across: level * MARGIN * bounds.size().max_element() }
}
