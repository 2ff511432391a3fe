//! The network method: a mesh straight from a thumbnail, with no face detector (after Zhu et al. 2022).

use std::path::Path;

use glam::{Vec2, vec2};
use ndarray::{Array3, Axis, Ix2, Ix4, arr1};

use super::lens::Lens;
use super::sheet::Sheet;
use crate::frame::{Preview, Thumbnailer};
use crate::geometry::{sample, smoothstep};
use crate::inference::{Model, Network, Signature, Size, TensorSpec};
use crate::warp::Mesh;
use crate::{Engine, Rect, Result, Workers};

const SIDE: usize = 256;
const SIGNATURE: Signature = Signature {
    inputs: &[
        TensorSpec { name: "image", shape: &[1, 3, SIDE as i64, SIDE as i64] },
        TensorSpec { name: "lens", shape: &[1, 2] },
    ],
    outputs: &[TensorSpec { name: "offsets", shape: &[1, TensorSpec::ANY, TensorSpec::ANY, 2] }],
    size: Size::Small,
};
/// The network's own jitter, as a share of the frame's longer side. A smaller change in its mesh is
/// ignored, and so is a smaller mesh.
const JITTER: f32 = 0.001;

pub struct MeshNetwork {
    network: Network,
    thumbnailer: Thumbnailer,
}

impl MeshNetwork {
    pub fn load(engine: &Engine, file: Option<&Path>) -> Result<Self> {
        let network =
            Network::load(engine, file.map_or(Model::Installed("portrait.onnx"), Model::File), &SIGNATURE)?;
        Ok(Self { network, thumbnailer: Thumbnailer::default() })
    }

    /// The map from the perspective view to the corrected one.
    pub fn predict(&mut self, picture: &Preview, lens: Lens, workers: Workers) -> Result<Mesh> {
        self.look(picture, lens, workers);
        self.network.run()?;
        let offsets = self.network.output::<Ix4>(0).index_axis_move(Axis(0), 0).to_owned();
        Ok(confined(&Mesh { offsets }, picture.shape()))
    }

    /// Gives the network the perspective view, which is all that it knows how to correct.
    fn look(&mut self, picture: &Preview, lens: Lens, workers: Workers) {
        self.network.input::<Ix2>(1).assign(&arr1(&lens.ray(Vec2::ONE).to_array()));
        let mut image = self.network.input::<Ix4>(0).index_axis_move(Axis(0), 0);
        self.thumbnailer.rgb(picture, Rect::FRAME, image.view_mut(), workers);
        if !lens.is_ideal() {
            let seen = Array3::from_shape_fn((SIDE, SIDE, 3), |(y, x, channel)| image[[channel, y, x]]);
            for (y, x) in ndarray::indices((SIDE, SIDE)) {
                let at = lens.to_camera((vec2(x as f32, y as f32) + 0.5) / SIDE as f32) * SIDE as f32 - 0.5;
                for (channel, level) in sample::<3>(&seen, at).into_iter().enumerate() {
                    image[[channel, y, x]] = level;
                }
            }
        }
    }
}

/// Takes the network's jitter out of its meshes.
#[derive(Default)]
pub struct Steadier {
    held: Option<Mesh>,
}

impl Steadier {
    pub fn steady(&mut self, mut mesh: Mesh, shape: Vec2, continues: bool, strength: f32) -> Mesh {
        let share = smoothstep(JITTER / 2.0, JITTER, mesh.reach(shape));
        mesh.offsets *= strength * share;
        if let Some(held) = self.held.take().filter(|_| continues && share > 0.0) {
            let change = Mesh { offsets: mesh.offsets - &held.offsets };
            let followed = (1.0 - strength * JITTER / change.reach(shape)).max(0.0);
            mesh = Mesh { offsets: held.offsets + change.offsets * followed };
        }
        self.held.insert(mesh).clone()
    }
}

/// Any model's answer on the sheet's cells, with nothing leaving the frame and the edges kept on its own.
fn confined(predicted: &Mesh, shape: Vec2) -> Mesh {
    let at_rest = Sheet::at_rest(shape);
    if predicted.offsets.is_empty() || !predicted.offsets.iter().all(|offset| offset.abs() <= 1.0) {
        return at_rest;
    }
    at_rest.then(|vertex| {
        let on_edge = vertex.cmple(Vec2::ZERO) | vertex.cmpge(Vec2::ONE);
        Vec2::select(on_edge, vertex, predicted.map(vertex).clamp(Vec2::ZERO, Vec2::ONE))
    })
}
