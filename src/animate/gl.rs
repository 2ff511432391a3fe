use std::sync::Arc;

use super::scene::Drawing;
use super::{MotionAnimate, Settings};
use crate::gl::{Argument, Format, GlEffect, Gpu, Shader, Texture, shader};
use crate::{Context, Outcome, Result, Workers};

static STAGE: Shader = shader!("shaders/stage.comp");
/// Enough for the landmark model's view of a face an eighth of the frame wide.
const THUMBNAIL_SIDE: usize = 960;

impl GlEffect for MotionAnimate {
    fn analyse_texture(
        &mut self,
        gpu: &mut Gpu,
        source: &Texture,
        settings: &Settings,
        context: &Context,
    ) -> Result<Outcome> {
        self.perform(&gpu.thumbnail(source, None, THUMBNAIL_SIDE)?, &source.info, settings, context)
    }

    fn apply_texture(
        &mut self,
        gpu: &mut Gpu,
        _: &Texture,
        target: &Texture,
        workers: Workers,
    ) -> Result<()> {
        let Drawing { canvas, field, features, lines } =
            self.scene.pose(&self.performance, self.overlay, workers);
        gpu.draw(target, |device, result| {
            let owner = Arc::downgrade(&canvas);
            let (occlusion, vertices) = (
                field.occlusion.as_slice().expect("grids are contiguous"),
                field.whole.cells().map(|cells| cells + 1),
            );
            let arguments = [
                ("backdrop", device.still("backdrop", &canvas.backdrop, owner.clone()).into()),
                ("figure", device.still("figure", &canvas.figure, owner).into()),
                ("mesh", device.upload_mesh(&field.whole).into()),
                ("occlusion", device.upload(("occlusion", 0), Format::R32f, vertices, occlusion).into()),
                ("stage_corner", canvas.stage.min.into()),
                ("stage_size", canvas.stage.size().into()),
                ("target", Argument::Target(result)),
            ];
            device.dispatch(&STAGE, result.size, &arguments);
            device.draw_dots(result, features.iter().flat_map(|job| job.drawn.iter().copied()));
            device.draw_lines(result, &target.info, &lines);
        })
    }
}
