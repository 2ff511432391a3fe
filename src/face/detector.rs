//! MediaPipe's full-range face detector, on square views of a frame.

use std::path::Path;

use glam::{Vec2, vec2};
use ndarray::{Axis, Ix3, Ix4, s};

use super::exposure::Metering;
use crate::frame::{Preview, Thumbnailer};
use crate::inference::{Model, Network, Signature, Size, TensorSpec};
use crate::{Engine, Rect, Result, Workers};

const SIDE: usize = 192;
/// Anchors along each side.
const ANCHORS: usize = 48;
const SIGNATURE: Signature = Signature {
    inputs: &[TensorSpec { name: "image", shape: &[1, 3, SIDE as i64, SIDE as i64] }],
    outputs: &[
        TensorSpec { name: "boxes", shape: &[1, (ANCHORS * ANCHORS) as i64, 16] },
        TensorSpec { name: "scores", shape: &[1, (ANCHORS * ANCHORS) as i64, 1] },
    ],
    size: Size::Small,
};
const MIN_SCORE: f32 = 0.25;

#[derive(Clone, Copy, Debug)]
pub struct Detection {
    /// From the brows to the chin, and square as displayed.
    pub bounds: Rect,
    pub score: f32,
}

/// Whether two boxes are near enough, and alike enough in size, to hold the same face.
pub fn same_face(a: &Rect, b: &Rect) -> bool {
    let (larger, smaller) = (a.size().max(b.size()), a.size().min(b.size()));
    ((a.centre() - b.centre()) / larger).length() < 0.5 && smaller.x > 0.3 * larger.x
}

/// A square of the picture, and how the detector is shown it.
#[derive(Clone, Copy, PartialEq)]
pub struct Framing {
    pub square: Rect,
    pub metering: Metering,
    pub mirrored: bool,
}

pub struct Detector {
    network: Network,
    thumbnailer: Thumbnailer,
    framing: Framing,
}

impl Detector {
    pub fn load(engine: &Engine, file: Option<&Path>) -> Result<Self> {
        let model = file.map_or(Model::Installed("face-detector.onnx"), Model::File);
        Ok(Self {
            network: Network::load(engine, model, &SIGNATURE)?,
            thumbnailer: Thumbnailer::default(),
            framing: Framing { square: Rect::FRAME, metering: Metering::Shadows, mirrored: false },
        })
    }

    /// Takes in a square, which is black where it hangs over the picture's edge.
    pub fn look(&mut self, picture: &Preview, framing: Framing, workers: Workers) {
        let view = framing.square;
        let pixel = view.size() / SIDE as f32;
        let first = (-view.min / pixel - 0.01).ceil().clamp(Vec2::ZERO, Vec2::splat(SIDE as f32));
        let end = ((1.0 - view.min) / pixel + 0.01).floor().clamp(first, Vec2::splat(SIDE as f32));
        self.framing = framing;
        let mut image = self.network.input::<Ix4>(0).index_axis_move(Axis(0), 0);
        image.fill(0.0);
        if framing.mirrored {
            image.invert_axis(Axis(2));
        }
        if let Some(crop) = (Rect { min: view.min + first * pixel, max: view.min + end * pixel }).visible() {
            let inside = s![.., first.y as usize..end.y as usize, first.x as usize..end.x as usize];
            self.thumbnailer.rgb(picture, crop, image.slice_mut(inside), workers);
            let metered = if framing.metering == Metering::Shadows {
                image.slice_mut(inside)
            } else {
                image.view_mut()
            };
            framing.metering.brighten(metered);
        }
        image.mapv_inplace(|value| 2.0 * value - 1.0);
    }

    /// The faces in the square last taken in, surest first.
    pub fn detect(&mut self) -> Result<Vec<Detection>> {
        self.network.run()?;
        let [boxes, scores] = [0, 1].map(|index| self.network.output::<Ix3>(index));
        let least_logit = (MIN_SCORE / (1.0 - MIN_SCORE)).ln();
        let candidates = scores.iter().enumerate().filter(|&(_, &logit)| logit > least_logit).filter_map(
            |(anchor, logit)| {
                let pair = |first: usize| {
                    vec2(boxes[[0, anchor, first]], boxes[[0, anchor, first + 1]]) / SIDE as f32
                };
                let centre = (vec2((anchor % ANCHORS) as f32, (anchor / ANCHORS) as f32) + 0.5)
                    / ANCHORS as f32
                    + pair(0);
                let side = pair(2).element_sum() / 2.0;
                let Framing { square, mirrored, .. } = self.framing;
                let centre = if mirrored { centre.with_x(1.0 - centre.x) } else { centre };
                let bounds = Rect::around(square.min + centre * square.size(), side * square.size());
                let plausible = (centre - 0.5).length() < 2.0 && (0.01..2.0).contains(&side);
                plausible.then(|| Detection { bounds, score: 1.0 / (1.0 + (-logit).exp()) })
            },
        );
        Ok(merge(candidates.collect()))
    }
}

/// Averages the boxes of each face, which is steadier than picking the best.
fn merge(mut candidates: Vec<Detection>) -> Vec<Detection> {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut faces = Vec::new();
    while let Some(&best) = candidates.first() {
        let (mut min, mut max, mut weight) = (Vec2::ZERO, Vec2::ZERO, 0.0);
        for Detection { bounds, score } in
            candidates.extract_if(.., |other| same_face(&best.bounds, &other.bounds))
        {
            (min, max, weight) = (min + bounds.min * score, max + bounds.max * score, weight + score);
        }
        faces.push(Detection { bounds: Rect { min: min / weight, max: max / weight }, ..best });
    }
    faces
}
