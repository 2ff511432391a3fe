use ndarray::Array3;

use super::detail::{BLOCK, EDGE_VARIANCE};
use super::enhancement::Enhancement;
use super::grid;
use super::settings::Settings;
use crate::Result;
use crate::effect::{GlAlgorithm, Rendering};
use crate::gl::{Argument, Device, Format, Gpu, Image, Shader, Texture, shader};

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

impl GlAlgorithm for Enhancement {
    fn thumbnail_side(_: &Settings) -> Option<usize> {
        Some(THUMBNAIL_SIDE)
    }

    fn apply_texture(
        &mut self,
        _: &mut Self::Assets,
        gpu: &mut Gpu,
        source: &Texture,
        target: &Texture,
        rendering: &Rendering<Settings>,
    ) -> Result<()> {
        let (folded, limit, detail) =
            (&self.correction.affines, self.correction.weights.as_ref(), rendering.settings.detail_gain());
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
