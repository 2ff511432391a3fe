use ndarray::Array3;

use super::detail::{BLOCK, EDGE_VARIANCE};
use super::{HdrNetEnhance, Settings, grid};
use crate::gl::{Argument, Device, Format, GlEffect, Gpu, Image, Shader, Texture, shader};
use crate::{Context, Outcome, Result, Workers};

static BASE: Shader = shader!("shaders/base.comp");
static SLICE: Shader = shader!("shaders/slice.comp");
/// Twice the network's 256 rows in a 16:9 frame, so that it sees as sharp a picture as on the CPU.
const THUMBNAIL_SIDE: usize = 960;

/// The grid as a texture, and its columns and rows.
fn upload(
    device: &mut Device,
    name: &'static str,
    format: Format,
    grid: &Array3<f32>,
) -> (Image, [usize; 2]) {
    let (rows, columns, values) = grid.dim();
    let size = [if format == Format::Rgba32f { values / 4 } else { values }, rows * columns];
    (device.upload((name, 0), format, size, grid.as_slice().expect("grids are contiguous")), [columns, rows])
}

fn base_layer(device: &mut Device, source: &Texture) -> Argument<'static> {
    let [columns, rows] = source.size().map(|side| side.div_ceil(BLOCK));
    (0..3usize).fold(source.into(), |source, stage| {
        let target = device.image(("base", stage % 2), Format::Rgba32f, [columns, 2 * rows]);
        let arguments = [
            ("source", source),
            ("stage", stage.into()),
            ("block", BLOCK.into()),
            ("edge_variance", EDGE_VARIANCE.into()),
            ("target", Argument::Target(target)),
        ];
        device.dispatch(&BASE, [columns, rows], &arguments);
        target.into()
    })
}

impl GlEffect for HdrNetEnhance {
    fn analyse_texture(
        &mut self,
        gpu: &mut Gpu,
        source: &Texture,
        settings: &Settings,
        context: &Context,
    ) -> Result<Outcome> {
        self.analyse_grids(&gpu.thumbnail(source, None, THUMBNAIL_SIDE)?, settings, context)
    }

    fn apply_texture(&mut self, gpu: &mut Gpu, source: &Texture, target: &Texture, _: Workers) -> Result<()> {
        let (folded, detail) = (&self.folded, self.base.as_ref().map(|&(_, gain)| gain));
        let limit = self.limit.as_ref().map(|limit| limit.smoother.grid());
        gpu.draw(target, |device, result| {
            let (affines, affine_nodes) = upload(device, "affines", Format::Rgba32f, folded);
            let (weights, weight_nodes) =
                limit.map_or((affines, affine_nodes), |grid| upload(device, "weights", Format::R32f, grid));
            let arguments = [
                ("source", source.into()),
                ("affines", affines.into()),
                ("affine_nodes", affine_nodes.into()),
                ("limited", limit.is_some().into()),
                ("weights", weights.into()),
                ("weight_nodes", weight_nodes.into()),
                ("split", detail.is_some().into()),
                ("base", if detail.is_some() { base_layer(device, source) } else { source.into() }),
                ("block", BLOCK.into()),
                ("detail", detail.unwrap_or(0.0).into()),
                ("guide", grid::guide(&source.info).into()),
                ("target", Argument::Target(result)),
            ];
            device.dispatch(&SLICE, result.size, &arguments);
        })
    }
}
