//! MediaPipe's full-range face detector, on square views of a frame.

use std::path::Path;

use glam::{Vec2, vec2};
use ndarray::{Ix3, Ix4, s};

use crate::frame::{FrameRef, Thumbnailer};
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
const LEAST_SCORE: f32 = 0.25;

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

pub struct Detector {
    network: Network,
    thumbnailer: Thumbnailer,
    view: Rect,
}

impl Detector {
    pub fn load(engine: &Engine, file: Option<&Path>) -> Result<Self> {
        let model = file.map_or(Model::Installed("face-detector.onnx"), Model::File);
        Ok(Self {
            network: Network::load(engine, model, &SIGNATURE)?,
            thumbnailer: Thumbnailer::default(),
            view: Rect::FRAME,
        })
    }

    /// Takes in a view, which is black where it hangs over the frame's edge.
    pub fn look(&mut self, frame: &FrameRef, view: Rect, workers: Workers) {
        let pixel = view.size() / SIDE as f32;
        let first = (-view.min / pixel - 0.01).ceil().clamp(Vec2::ZERO, Vec2::splat(SIDE as f32));
        let end = ((1.0 - view.min) / pixel + 0.01).floor().clamp(first, Vec2::splat(SIDE as f32));
        self.view = view;
        let mut image = self.network.input::<Ix4>(0);
        image.fill(0.0);
        if let Some(crop) = (Rect { min: view.min + first * pixel, max: view.min + end * pixel }).visible() {
            let target = image.slice_mut(s![
                0,
                ..,
                first.y as usize..end.y as usize,
                first.x as usize..end.x as usize
            ]);
            self.thumbnailer.rgb(frame, crop, target, workers);
        }
        image.mapv_inplace(|value| 2.0 * value - 1.0);
    }

    /// The faces in the view last taken in, surest first.
    pub fn detect(&mut self) -> Result<Vec<Detection>> {
        self.network.run(Workers::new(1))?;
        let [boxes, scores] = [0, 1].map(|index| self.network.output::<Ix3>(index));
        let least_logit = (LEAST_SCORE / (1.0 - LEAST_SCORE)).ln();
        let candidates = scores.iter().enumerate().filter(|&(_, &logit)| logit > least_logit).filter_map(
            |(anchor, logit)| {
                let pair = |first: usize| {
                    vec2(boxes[[0, anchor, first]], boxes[[0, anchor, first + 1]]) / SIDE as f32
                };
                let centre = (vec2((anchor % ANCHORS) as f32, (anchor / ANCHORS) as f32) + 0.5)
                    / ANCHORS as f32
                    + pair(0);
                let side = pair(2).element_sum() / 2.0;
                let bounds = Rect::around(self.view.min + centre * self.view.size(), side * self.view.size());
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
