//! The boundary network, run on a frame of any size.

use std::path::Path;

use ndarray::{Ix4, s};

use super::settings::Quality;
use crate::frame::{FrameBuf, FrameInfo, FrameRef, Orientation, Preview, Range, Thumbnailer};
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
        // The output's size is known only once it has run. TensorRT would take minutes over a size that no frame has.
        if !boundaries.network.needs_engine_per_shape() {
            boundaries.infer()?;
        }
        Ok(boundaries)
    }

    fn infer(&mut self) -> Result<()> {
        self.network.run()?;
        let ((.., rows, columns), (.., found_rows, found_columns)) =
            (self.network.input::<Ix4>(0).dim(), self.network.output::<Ix4>(0).dim());
        if (rows, columns) != (found_rows, found_columns) {
            return Err(self.network.unusable(format!(
                "expected edges of the image's size, {columns}x{rows}, but found {found_columns}x{found_rows}"
            )));
        }
        Ok(())
    }

    /// Shapes the input for an upright picture of `size`, and gives the part of it that the picture fills.
    fn fit(&mut self, size: [usize; 2], longest_side: usize) -> Result<[usize; 2]> {
        let scale = (longest_side as f32 / size[0].max(size[1]) as f32).min(1.0);
        let fixed = self.network.fixed_size(0);
        let filled = fixed.unwrap_or(size.map(|side| ((side as f32 * scale).round() as usize).max(1)));
        // Repeating the last pixels, unlike stretching, leaves every other one where it was.
        let [columns, rows] = fixed.unwrap_or(filled.map(|side| side.next_multiple_of(STRIDE)));
        self.network.reshape(0, &[1, 3, rows, columns])?;
        Ok(filled)
    }

    /// Readies the network for upright pictures of `size`. TensorRT builds an engine for each shape, which takes minutes.
    pub fn prepare(&mut self, size: [usize; 2], longest_side: usize) -> Result<()> {
        self.fit(size, longest_side)?;
        self.network.warm_up()
    }

    /// Each pixel's probability of being on a boundary, as a grey picture no longer than `longest_side`.
    /// `picture` shows the stored frame that `info` describes, at any size, and the result is turned as that is.
    pub fn run<'a>(
        &mut self,
        (picture, orientation): (FrameRef, Orientation),
        info: &FrameInfo,
        longest_side: usize,
        slot: &'a mut Option<FrameBuf>,
        workers: Workers,
    ) -> Result<&'a FrameBuf> {
        let picture = &Preview::new(picture, orientation);
        let [width, height] = self.fit(orientation.sides([info.width, info.height]), longest_side)?;
        let mut image = self.network.input::<Ix4>(0);
        self.thumbnailer.rgb(picture, Rect::FRAME, image.slice_mut(s![0, .., ..height, ..width]), workers);
        let (inside, mut right) =
            image.multi_slice_mut((s![.., .., .., width - 1..width], s![.., .., .., width..]));
        right.assign(&inside);
        let (inside, mut below) =
            image.multi_slice_mut((s![.., .., height - 1..height, ..], s![.., .., height.., ..]));
        below.assign(&inside);

        self.infer()?;
        let edges = self.network.output::<Ix4>(0);
        let [stored_width, stored_height] = orientation.sides([width, height]);
        let small = FrameInfo {
            width: stored_width,
            height: stored_height,
            range: Range::Full,
            interlaced: false,
            ..info.grey()
        };
        let probabilities = FrameBuf::reuse(slot, &small);
        let levels = &mut probabilities.planes[0].data;
        for (levels, row) in levels.chunks_exact_mut(width).zip(edges.rows()) {
            // NaN counts as no edge.
            let to_level = |probability: f32| {
                to_byte(if probability > 0.0 { 255.0 * probability.min(1.0) } else { 0.0 })
            };
            levels
                .iter_mut()
                .zip(row.to_slice().expect("rows are contiguous"))
                .for_each(|(level, &probability)| *level = to_level(probability));
        }
        orientation.inverse().pixels(levels, width);
        Ok(probabilities)
    }
}
