use super::settings::Settings;
use super::warping::Warping;
use crate::Result;
use crate::effect::{GlAlgorithm, Rendering};
use crate::gl::{Argument, Gpu, Shader, Texture, shader};
use crate::warp::Interpolation;

static WARP: Shader = shader!("shaders/warp.comp");
/// Enough for the detector's close-ups of faces a thirtieth of the frame wide.
const THUMBNAIL_SIDE: usize = 800;

impl GlAlgorithm for Warping {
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
        let ((mesh, lines), cubic) =
            (self.drawing(rendering), rendering.settings.interpolation == Interpolation::Bicubic);
        gpu.draw(target, |device, result| {
            let arguments = [
                ("source", source.into()),
                ("mesh", device.upload_mesh(&mesh).into()),
                ("cubic", cubic.into()),
                ("fields", source.info.fields().into()),
                ("target", Argument::Target(result)),
            ];
            device.dispatch(&WARP, result.size, &arguments);
            device.draw_lines(result, &target.info, &lines);
        })
    }
}
