//! MediaPipe's selfie segmenter, which tells people from their background.

use ndarray::{Array3, Axis, Ix4};

use super::exposure::Metering;
use crate::frame::{Preview, Thumbnailer};
use crate::inference::{Model, Network, Signature, Size, TensorSpec};
use crate::{Engine, Rect, Result, Workers};

const SIDE: usize = 256;
const SIGNATURE: Signature = Signature {
    inputs: &[TensorSpec { name: "image", shape: &[1, 3, SIDE as i64, SIDE as i64] }],
    outputs: &[TensorSpec { name: "person", shape: &[1, SIDE as i64, SIDE as i64, 1] }],
    size: Size::Small,
};

pub struct Segmenter {
    network: Network,
    thumbnailer: Thumbnailer,
}

impl Segmenter {
    pub fn load(engine: &Engine) -> Result<Self> {
        let network = Network::load(engine, Model::Installed("person-segmenter.onnx"), &SIGNATURE)?;
        Ok(Self { network, thumbnailer: Thumbnailer::default() })
    }

    /// Takes in a part of a picture.
    pub fn look(&mut self, picture: &Preview, crop: Rect, workers: Workers) {
        let mut image = self.network.input::<Ix4>(0).index_axis_move(Axis(0), 0);
        self.thumbnailer.rgb(picture, crop, image.view_mut(), workers);
        Metering::Spot(1.0).brighten(image);
    }

    /// How likely each point of that part is to be a person, as `[row, column, 1]`.
    pub fn segment(&mut self) -> Result<Array3<f32>> {
        self.network.run()?;
        Ok(self.network.output::<Ix4>(0).index_axis_move(Axis(0), 0).to_owned())
    }
}
