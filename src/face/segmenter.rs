//! MediaPipe's selfie segmenter, which tells people from their background.

use ndarray::{Array3, Axis, Ix4};

use crate::frame::{FrameRef, Thumbnailer};
use crate::inference::{Model, Network, Signature, Size, TensorSpec};
use crate::{Engine, Rect, Result, Workers};

const SIDE: usize = 256;
const SIGNATURE: Signature = Signature {
    inputs: &[TensorSpec { name: "image", shape: &[1, 3, SIDE as i64, SIDE as i64] }],
    outputs: &[TensorSpec { name: "person", shape: &[1, SIDE as i64, SIDE as i64, 1] }],
    size: Size::Small,
};

/// How likely each part of `crop` is to be a person, as `[row, column, 1]`. It loads the model at each call.
pub fn segment_people(
    engine: &Engine,
    still: &FrameRef,
    crop: Rect,
    workers: Workers,
) -> Result<Array3<f32>> {
    let mut network = Network::load(engine, Model::Installed("person-segmenter.onnx"), &SIGNATURE)?;
    Thumbnailer::default().rgb(still, crop, network.input::<Ix4>(0).index_axis_move(Axis(0), 0), workers);
    network.run(workers)?;
    Ok(network.output::<Ix4>(0).index_axis_move(Axis(0), 0).to_owned())
}
