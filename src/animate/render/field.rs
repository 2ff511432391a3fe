//! The dense motion field: for each vertex of the stage's mesh, where in the portrait it comes from.

use ndarray::Array2;

use super::canvas::Canvas;
use crate::Workers;
use crate::animate::rig::portrait::Portrait;
use crate::animate::rig::puppet::Puppet;
use crate::warp::Mesh;

const VERTICES_A_JOB: usize = 1024;

/// The meshes are in fractions of the stage.
pub struct Field {
    /// To the portrait with only its eyes and mouth moved. Unlike the whole movement, this has no edges in it.
    pub smooth: Mesh,
    /// To the canvas's figure.
    pub whole: Mesh,
    /// How much of the background each vertex hides.
    pub occlusion: Array2<f32>,
}

impl Field {
    pub fn new(portrait: &Portrait, canvas: &Canvas, puppet: &Puppet, workers: Workers) -> Self {
        let to_portrait = canvas.stage_to_portrait();
        let to_stage = to_portrait.inverse();
        let mut carried = canvas.mesh.clone();
        for (offset, &(point, binding)) in carried.offsets_mut().iter_mut().zip(&canvas.bindings) {
            *offset = to_stage.transform_vector2(puppet.carry(point, binding)).into();
        }
        let mut smooth = carried.inverse();
        let mut whole = carried;
        let [columns, rows] = whole.cells();
        let mut occlusion = Array2::zeros((rows + 1, columns + 1));
        let figure_shift = (canvas.stage.min - canvas.figure_corner) / canvas.stage.size();
        let offsets = smooth
            .offsets_mut()
            .chunks_mut(VERTICES_A_JOB)
            .zip(whole.offsets_mut().chunks_mut(VERTICES_A_JOB));
        let hidden = occlusion.as_slice_mut().expect("just made").chunks_mut(VERTICES_A_JOB);
        workers.run(
            offsets.zip(hidden).zip(canvas.bindings.chunks(VERTICES_A_JOB)),
            |(), (((smooth, whole), hidden), bindings)| {
                for (vertex, &(point, _)) in bindings.iter().enumerate() {
                    let relaxed =
                        puppet.relaxed(point + to_portrait.transform_vector2(smooth[vertex].into()));
                    let origin = puppet.closed(relaxed);
                    smooth[vertex] = to_stage.transform_vector2(relaxed - point).into();
                    whole[vertex] = (to_stage.transform_vector2(origin - point) + figure_shift).into();
                    hidden[vertex] = portrait.layers.matte(origin);
                }
            },
        );
        Self { smooth, whole, occlusion }
    }
}
