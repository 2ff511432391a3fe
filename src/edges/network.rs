//! The boundary network, run on a frame of any size.

use std::path::Path;

use ndarray::{Ix4, s};

use super::grey;
use crate::frame::{FrameBuf, FrameInfo, FrameRef, Range, Thumbnailer};
use crate::inference::{Model, Network, Signature, Size, TensorSpec};
use crate::simd::to_byte;
use crate::{Engine, Rect, Result, Workers};

const ANY: i64 = TensorSpec::ANY;
const SIGNATURE: Signature = Signature {
    inputs: &[TensorSpec { name: "image", shape: &[1, 3, ANY, ANY] }],
    outputs: &[TensorSpec { name: "edges", shape: &[1, 1, ANY, ANY] }],
    size: Size::Large,
};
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
}

impl BoundaryNetwork {
    pub fn load(engine: &Engine, quality: Quality, file: Option<&Path>) -> Result<Self> {
        let installed = Model::Installed(match quality {
            Quality::Fast => "edges-fast.onnx",
            Quality::Best => "edges-best.onnx",
        });
        let network = Network::load(engine, file.map_or(installed, Model::File), &SIGNATURE)?;
        let mut boundaries = Self { network, thumbnailer: Thumbnailer::default() };
        // The output's size is known only once it has run.
        boundaries.infer(engine.workers())?;
        Ok(boundaries)
    }

    fn infer(&mut self, workers: Workers) -> Result<()> {
        self.network.run(workers)?;
        let ((.., rows, columns), (.., found_rows, found_columns)) =
            (self.network.input::<Ix4>(0).dim(), self.network.output::<Ix4>(0).dim());
        if (rows, columns) != (found_rows, found_columns) {
            return Err(self.network.unusable(format!(
                "expected edges of the image's size, {columns}x{rows}, but found {found_columns}x{found_rows}"
            )));
        }
        Ok(())
    }

    /// Each pixel's probability of being on a boundary, as a grey picture no longer than `longest_side`.
    /// `picture` shows the frame that `info` describes, at any size.
    pub fn run<'a>(
        &mut self,
        picture: &FrameRef,
        info: &FrameInfo,
        longest_side: usize,
        slot: &'a mut Option<FrameBuf>,
        workers: Workers,
    ) -> Result<&'a FrameBuf> {
        let scale = (longest_side as f32 / info.size().max_element()).min(1.0);
        let fixed = self.network.fixed_size(0);
        let [width, height] = fixed
            .unwrap_or([info.width, info.height].map(|side| ((side as f32 * scale).round() as usize).max(1)));
        // Repeating the last pixels, unlike stretching, leaves every other one where it was.
        let [columns, rows] = fixed.unwrap_or([width, height].map(|side| side.next_multiple_of(STRIDE)));
        self.network.reshape(0, &[1, 3, rows, columns])?;
        let mut image = self.network.input::<Ix4>(0);
        self.thumbnailer.rgb(picture, Rect::FRAME, image.slice_mut(s![0, .., ..height, ..width]), workers);
        let (inside, mut right) =
            image.multi_slice_mut((s![.., .., .., width - 1..width], s![.., .., .., width..]));
        right.assign(&inside);
        let (inside, mut below) =
            image.multi_slice_mut((s![.., .., height - 1..height, ..], s![.., .., height.., ..]));
        below.assign(&inside);

        self.infer(workers)?;
        let edges = self.network.output::<Ix4>(0);
        let small = FrameInfo { width, height, range: Range::Full, interlaced: false, ..grey::info(info) };
        let probabilities = FrameBuf::reuse(slot, &small);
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
