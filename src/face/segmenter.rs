//! MediaPipe's selfie segmenter, which tells people from their background.

use ndarray::{Array3, Array4, Axis};

use crate::frame::{FrameRef, Thumbnailer};
use crate::inference::{Model, Network, TensorSpec};
use crate::{Rect, Result, Workers};

const SIDE: usize = 256;
const INPUT: TensorSpec = TensorSpec { name: "image", shape: &[1, 3, SIDE as i64, SIDE as i64] };
const OUTPUTS: [TensorSpec; 1] = [TensorSpec { name: "person", shape: &[1, SIDE as i64, SIDE as i64, 1] }];

/// How likely each part of `crop` is to be a person, as `[row, column, 1]`. It loads the model at each call.
pub fn segment_people(still: &FrameRef, crop: Rect, workers: Workers) -> Result<Array3<f32>> {
    let mut network = Network::load(Model::Installed("person-segmenter.onnx"), &INPUT, &OUTPUTS)?;
    let mut image = Array4::zeros((1, 3, SIDE, SIDE));
    Thumbnailer::default().rgb(still, crop, image.index_axis_mut(Axis(0), 0), workers);
    let [person] = network.run(image.view())?;
    Ok(person.into_shape_with_order((SIDE, SIDE, 1)).expect("its shape was checked"))
}
