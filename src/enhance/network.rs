//! The network that gives a picture's grid. A look sees only the picture, and the built-in kind its people too.

use std::path::Path;
use std::sync::{Arc, Mutex};

use glam::{Vec2, vec2};
use ndarray::{Array3, ArrayViewMut2, Ix1, Ix4, Ix6, s};

use super::grid::AFFINE;
use crate::frame::{Preview, Thumbnailer};
use crate::inference::{Model, Network, Signature, Size, TensorSpec};
use crate::scene::Scene;
use crate::{Engine, Face, Rect, Result, Workers};

const SIDE: usize = 256;
const ANY: i64 = TensorSpec::ANY;
const PLANE: &[i64] = &[1, 1, SIDE as i64, SIDE as i64];
const INPUTS: &[TensorSpec] = &[
    TensorSpec { name: "image", shape: &[1, 3, SIDE as i64, SIDE as i64] },
    TensorSpec { name: "faces", shape: PLANE },
    TensorSpec { name: "people", shape: PLANE },
    TensorSpec { name: "white_balance", shape: &[1] },
];
const EXPOSURE: Signature = Signature {
    inputs: INPUTS,
    outputs: &[TensorSpec { name: "grid", shape: &[1, ANY, ANY, ANY, 3, 4] }],
    size: Size::Small,
};
const LOOK: Signature = Signature { inputs: INPUTS.split_at(1).0, ..EXPOSURE };
const BUILT_IN: Model =
    Model::BuiltIn { name: "enhance.onnx", bytes: include_bytes!("../../models/enhance/enhance.onnx") };
/// The most rows, columns and levels.
const MAX_GRID_SIDE: usize = 65;
/// Past this, a coefficient is as useless as one that is not finite.
const MAX_COEFFICIENT: f32 = 1e4;
/// The matte is read once for each square of this many pixels. It is no sharper than that.
const MATTE_STEP: usize = 4;

/// The network's grid, unless it is not finite.
pub type Answer = Result<Option<Array3<f32>>>;

#[derive(Clone)]
pub struct GridNetwork {
    network: Arc<Mutex<Network>>,
    /// Whether it has the image as its only input. Such a model's grid is applied as it is: it is not limited, held
    /// through fades or denoised.
    pub is_look: bool,
}

impl GridNetwork {
    pub fn load(engine: &Engine, file: Option<&Path>) -> Result<Self> {
        let model = file.map_or(BUILT_IN, Model::File);
        let mut network = Network::load_one_of(engine, model, &[&EXPOSURE, &LOOK])?;
        let is_look = network.input_count() == LOOK.inputs.len();
        network.input::<Ix4>(0).fill(0.5);
        let loaded = Self { network: Arc::new(Mutex::new(network)), is_look };
        // The grid's size may be known only once it has run.
        loaded.run()?;
        Ok(loaded)
    }

    /// Takes in a picture, and gives the rest of the work, which any thread can do.
    pub fn look(
        &self,
        picture: &Preview,
        scene: &Scene,
        white_balance: f32,
        thumbnailer: &mut Thumbnailer,
        workers: Workers,
    ) -> impl FnOnce() -> Answer + Send + use<> {
        let mut network = self.network.lock().unwrap();
        thumbnailer.rgb(picture, Rect::FRAME, network.input::<Ix4>(0).slice_move(s![0, .., .., ..]), workers);
        let (this, scene) = (self.clone(), scene.clone());
        move || {
            if !this.is_look {
                let mut network = this.network.lock().unwrap();
                paint_faces(scene.faces(), network.input::<Ix4>(1).slice_move(s![0, 0, .., ..]));
                paint_people(&scene, network.input::<Ix4>(2).slice_move(s![0, 0, .., ..]));
                network.input::<Ix1>(3).fill(white_balance);
            }
            this.run()
        }
    }

    fn run(&self) -> Answer {
        let mut network = self.network.lock().unwrap();
        network.run()?;
        let grid = network.output::<Ix6>(0);
        let [rows, columns, levels] = [1, 2, 3].map(|axis| grid.shape()[axis]);
        if levels < 2 || rows.max(columns).max(levels) > MAX_GRID_SIDE {
            return Err(network.unusable(format!(
                "expected a grid with at least 2 levels and no side above {MAX_GRID_SIDE}, but found {rows}x{columns}x{levels}"
            )));
        }
        let sane = grid.fold(true, |sane, value| sane & (value.abs() <= MAX_COEFFICIENT));
        Ok(grid.to_owned().into_shape_with_order((rows, columns, levels * AFFINE)).ok().filter(|_| sane))
    }
}

/// The `faces` tensor of the model's card: an ellipse with a soft rim in each box.
fn paint_faces(faces: &[Face], mut plane: ArrayViewMut2<f32>) {
    plane.fill(0.0);
    for &Face { bounds, presence, .. } in faces {
        let [min, max] = [bounds.min, bounds.max]
            .map(|corner| (corner * SIDE as f32).clamp(Vec2::ZERO, Vec2::splat(SIDE as f32)));
        for y in min.y as usize..max.y.ceil() as usize {
            for x in min.x as usize..max.x.ceil() as usize {
                let point = (vec2(x as f32, y as f32) + 0.5) / SIDE as f32;
                let radius = (2.0 * (point - bounds.centre()) / bounds.size()).length();
                plane[[y, x]] = plane[[y, x]].max(presence * (4.0 * (1.0 - radius)).clamp(0.0, 1.0));
            }
        }
    }
}

fn paint_people(scene: &Scene, mut plane: ArrayViewMut2<f32>) {
    let Some(matte) = &scene.people else { return plane.fill(0.0) };
    let bands = plane.as_slice_mut().expect("a tensor is contiguous").chunks_exact_mut(MATTE_STEP * SIDE);
    for (row, band) in bands.enumerate() {
        for (column, pixels) in band[..SIDE].chunks_exact_mut(MATTE_STEP).enumerate() {
            pixels.fill(matte.at((vec2(column as f32, row as f32) + 0.5) * MATTE_STEP as f32 / SIDE as f32));
        }
        (1..MATTE_STEP).for_each(|copy| band.copy_within(..SIDE, copy * SIDE));
    }
}
