use std::sync::Arc;

use glam::Vec2;

use super::canvas::Canvas;
use super::field::Field;
use super::{Drawing, Figure};
use crate::animate::rig::fomm::PlacedPatch;
use crate::gl::{Argument, Device, Format, Gpu, Image, Shader, Texture, shader};
use crate::{Rect, Result};

static STAGE: Shader = shader!("shaders/stage.comp");
static PATCH: Shader = shader!("shaders/patch.comp");
const NOWHERE: Rect = Rect { min: Vec2::ZERO, max: Vec2::ZERO };

impl Drawing {
    pub fn draw_texture(self, gpu: &mut Gpu, target: &Texture) -> Result<()> {
        let Self { canvas, figure, lines, .. } = self;
        gpu.draw(target, |device, result| {
            match &figure {
                Figure::Warped { field, features } => {
                    draw_stage(device, &canvas, field, result);
                    device.draw_dots(result, features.iter().flat_map(|job| job.drawn.iter().copied()));
                }
                Figure::Generated(patch) => draw_patch(device, &canvas, patch.as_ref(), result),
            }
            device.draw_lines(result, &target.info, &lines);
        })
    }
}

fn draw_stage(device: &mut Device, canvas: &Arc<Canvas>, field: &Field, result: Image) {
    let owner = Arc::downgrade(canvas);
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
}

fn draw_patch(device: &mut Device, canvas: &Arc<Canvas>, patch: Option<&PlacedPatch>, result: Image) {
    let backdrop = device.still("backdrop", &canvas.backdrop, Arc::<Canvas>::downgrade(canvas));
    let (picture, [area, shown]) =
        patch.map_or((backdrop, [NOWHERE; 2]), |PlacedPatch { image, area, shown }| {
            let size = [image.width() as usize, image.height() as usize];
            (device.upload(("patch", 0), Format::Rgba8, size, image.as_raw()), [*area, *shown])
        });
    let arguments = [
        ("backdrop", backdrop.into()),
        ("picture", picture.into()),
        ("area_corner", area.min.into()),
        ("area_size", area.size().into()),
        ("shown_start", shown.min.into()),
        ("shown_end", shown.max.into()),
        ("target", Argument::Target(result)),
    ];
    device.dispatch(&PATCH, result.size, &arguments);
}
