//! The boundary network, run on a frame of any size.

use std::path::Path;

use ndarray::{Array4, Ix4, s};

use super::grey;
use crate::frame::{FrameBuf, FrameInfo, FrameRef, Range, Thumbnailer};
use crate::inference::{Model, Network, TensorSpec};
use crate::simd::to_byte;
use crate::{Rect, Result, Workers};

const ANY: i64 = TensorSpec::ANY;
const INPUT: TensorSpec = TensorSpec { name: "image", shape: &[1, 3, ANY, ANY] };
const OUTPUTS: [TensorSpec; 1] = [TensorSpec { name: "edges", shape: &[1, 1, ANY, ANY] }];
/// The network's sides are multiples of this.
const STRIDE: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quality {
    #[default]
    Fast,
    Best,
}

pub struct BoundaryNetwork {
    network: Network,
    thumbnailer: Thumbnailer,
    image: Array4<f32>,
    probabilities: Option<FrameBuf>,
}

impl BoundaryNetwork {
    pub fn load(quality: Quality, file: Option<&Path>) -> Result<Self> {
        let installed = Model::Installed(match quality {
            Quality::Fast => "edges-fast.onnx",
            Quality::Best => "edges-best.onnx",
        });
        let network = Network::load(file.map_or(installed, Model::File), &INPUT, &OUTPUTS)?;
        Ok(Self {
            network,
            thumbnailer: Thumbnailer::default(),
            image: Array4::zeros((0, 0, 0, 0)),
            probabilities: None,
        })
    }

    /// Each pixel's probability of being on a boundary, as a grey picture no longer than `longest_side`.
    pub fn run(&mut self, frame: &FrameRef, longest_side: usize, workers: Workers) -> Result<&FrameBuf> {
        let info = frame.info();
        let scale = (longest_side as f32 / info.size().max_element()).min(1.0);
        let fixed = self.network.fixed_input_size();
        let [width, height] = fixed
            .unwrap_or([info.width, info.height].map(|side| ((side as f32 * scale).round() as usize).max(1)));
        // Repeating the last pixels, unlike stretching, leaves every other one where it was.
        let [columns, rows] = fixed.unwrap_or([width, height].map(|side| side.next_multiple_of(STRIDE)));
        if self.image.dim() != (1, 3, rows, columns) {
            self.image = Array4::zeros((1, 3, rows, columns));
        }
        self.thumbnailer.rgb(frame, Rect::FRAME, self.image.slice_mut(s![0, .., ..height, ..width]), workers);
        let (inside, mut right) =
            self.image.multi_slice_mut((s![.., .., .., width - 1..width], s![.., .., .., width..]));
        right.assign(&inside);
        let (inside, mut below) =
            self.image.multi_slice_mut((s![.., .., height - 1..height, ..], s![.., .., height.., ..]));
        below.assign(&inside);

        self.network.prepare(self.image.shape(), workers)?;
        let [edges] = self.network.run(self.image.view())?;
        let edges = edges.into_dimensionality::<Ix4>().expect("checked against its spec");
        if edges.dim() != (1, 1, rows, columns) {
            let (.., found_rows, found_columns) = edges.dim();
            return Err(self.network.unusable(format!(
                "expected edges of the image's size, {columns}x{rows}, but found {found_columns}x{found_rows}"
            )));
        }
        let small = FrameInfo { width, height, range: Range::Full, interlaced: false, ..grey::info(info) };
        let probabilities = FrameBuf::reuse(&mut self.probabilities, &small);
        for ((_, levels), row) in probabilities.rows_mut(1).zip(edges.rows()) {
            // NaN counts as no edge.
            let to_level = |probability: f32| {
                to_byte(if probability > 0.0 { 255.0 * probability.min(1.0) } else { 0.0 })
            };
            levels
                .iter_mut()
                .zip(row.to_slice().expect("rows are contiguous"))
                .for_each(|(level, &probability)| *level = to_level(probability));
        }
        Ok(probabilities)
    }
}
