use super::{Interpolation, Settings, WidePortrait};
use crate::gl::{Argument, GlEffect, Gpu, Shader, Texture, shader};
use crate::{Context, Effect, Outcome, Result, Workers};

static WARP: Shader = shader!("shaders/warp.comp");
/// Enough for the detector's close-ups of faces a thirtieth of the frame wide.
const THUMBNAIL_SIDE: usize = 800;

impl GlEffect for WidePortrait {
    fn analyse_texture(
        &mut self,
        gpu: &mut Gpu,
        source: &Texture,
        settings: &Settings,
        context: &Context,
    ) -> Result<Outcome> {
        self.analyse(&gpu.thumbnail(source, None, THUMBNAIL_SIDE)?, settings, context)
    }

    fn apply_texture(&mut self, gpu: &mut Gpu, source: &Texture, target: &Texture, _: Workers) -> Result<()> {
        let lines = self.overlay.lines(source.info.size(), &self.mesh, &self.faces());
        let (mesh, cubic) = (&self.mesh, self.interpolation == Interpolation::Bicubic);
        gpu.draw(target, |device, result| {
            let arguments = [
                ("source", source.into()),
                ("mesh", device.upload_mesh(mesh).into()),
                ("cubic", cubic.into()),
                ("fields", source.info.fields().into()),
                ("target", Argument::Target(result)),
            ];
            device.dispatch(&WARP, result.size, &arguments);
            device.draw_lines(result, &target.info, &lines);
        })
    }
}
