//! MediaPipe's face mesh with attention, which refines the lips and eyes and adds the irises.

use glam::{Vec2, Vec3, vec2};
use ndarray::{Axis, Ix1, Ix2, Ix4};

use super::exposure::Metering;
use super::landmarks::{EYES, LANDMARKS, Landmarks};
use super::track::Face;
use super::view::{Cropper, View};
use crate::frame::Preview;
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
const MAX_MISFRAMING: f32 = 0.05;
/// The score from which a face is worth following. Any positive score keeps one.
const SURE: f32 = 5.0;
/// The score that no clutter reaches.
const CERTAIN: f32 = 12.0;

impl View {
    /// Where to look first for a face that the detector has found.
    pub fn around_face(bounds: &Rect, shape: Vec2) -> Self {
        Self { centre: bounds.centre() * shape, across: vec2(MARGIN * bounds.size().x * shape.x, 0.0) }
    }

    /// Where to look after a search has found `faces`. The detector misses one that fills the picture.
    pub fn around_each(faces: &[Face], shape: Vec2) -> Vec<Self> {
        let whole = Self { centre: shape / 2.0, across: vec2(1.25 * shape.min_element(), 0.0) };
        let views = faces.iter().map(|face| Self::around_face(&face.bounds, shape));
        views.chain(faces.is_empty().then_some(whole)).collect()
    }

    pub fn face_size(&self) -> f32 {
        self.across.length() / MARGIN
    }
}

/// The landmarks of one face in one picture.
pub struct FaceMesh {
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

    /// Whether there is certainly a face in a box that the detector gave.
    pub fn confirms(&mut self, picture: &Preview, bounds: &Rect, workers: Workers) -> Result<bool> {
        let mesh = self.locate(picture, View::around_face(bounds, picture.shape()), 1, workers)?;
        Ok(mesh.is_some_and(|mesh| mesh.score > CERTAIN))
    }

    /// The largest face that is in one of `views`, and is clear enough to follow.
    pub fn largest(
        &mut self,
        picture: &Preview,
        mut views: Vec<View>,
        workers: Workers,
    ) -> Result<Option<FaceMesh>> {
        views.sort_by(|a, b| b.across.x.total_cmp(&a.across.x));
        for view in views {
            if let Some(mesh) = self.locate(picture, view, 4, workers)?.filter(|found| found.score > SURE) {
                // From here on the face is seen through its own view, and the first sight should be no different.
                let settled = self.locate(picture, mesh.view, 1, workers)?;
                return Ok(Some(FaceMesh { view: mesh.view, ..settled.unwrap_or(mesh) }));
            }
        }
        Ok(None)
    }

    /// The face in a view, if any. A badly framed one is reframed until `max_looks` are spent.
    pub fn locate(
        &mut self,
        picture: &Preview,
        view: View,
        max_looks: u32,
        workers: Workers,
    ) -> Result<Option<FaceMesh>> {
        let mut image = self.network.input::<Ix4>(0).index_axis_move(Axis(0), 0);
        self.cropper.crop(picture, view, image.view_mut(), workers);
        Metering::Spot(0.4).brighten(image);
        self.network.run()?;
        let (points, score) = (self.network.output::<Ix2>(0), self.network.output::<Ix1>(1));
        let landmarks: Box<Landmarks> = Box::new(std::array::from_fn(|index| {
            // The model counts from the middle of the first pixel.
            let point = (Vec3::from_array([0, 1, 2].map(|axis| points[[index, axis]])) + 0.5) / SIDE as f32;
            view.placement().transform_point2(point.truncate()).extend(point.z * view.across.length())
        }));
        let mesh = FaceMesh { view: framing(&landmarks), landmarks, score: score[0] };
        let misframing = view.distance(&mesh.view);
        let in_frame = Rect::FRAME.contains(mesh.view.centre / picture.shape());
        if !(mesh.score > 0.0 && misframing < 1.0 && in_frame) {
            Ok(None)
        } else if misframing > MAX_MISFRAMING && max_looks > 1 {
            self.locate(picture, mesh.view, max_looks - 1, workers)
        } else {
            Ok(Some(mesh))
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
