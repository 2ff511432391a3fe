use std::array::from_fn;

use glam::{Vec2, Vec3};
use ndarray::Array3;

use super::denoise::{self, Limits, Plan, WINDOW};
use super::detail::{BLOCK, EDGE_VARIANCE};
use super::enhancement::Enhancement;
use super::grid;
use super::lift::BINS;
use super::noise::{self, Probes};
use super::samples;
use super::settings::Settings;
use crate::Result;
use crate::effect::{GlAlgorithm, Rendering};
use crate::gl::{Argument, Device, Format, Gpu, Image, Shader, Texture, shader};

static BASE: Shader = shader!("shaders/base.comp");
static PROBE: Shader = shader!("shaders/probe.comp");
static WEIGH: Shader = shader!("shaders/past.glsl", "shaders/weigh.comp");
static SLICE: Shader = shader!("shaders/past.glsl", "shaders/slice.comp");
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

/// Reads back the patches in which the noise is measured.
fn probes(device: &mut Device, source: &Texture) -> Probes {
    let mut pixels = vec![[0u8; 4]; noise::COUNT * noise::AREA];
    let arguments =
        [("source", source.into()), ("probes", noise::PROBES.into()), ("patch_size", noise::PATCH.into())];
    device.compute_words(&PROBE, [noise::AREA, noise::COUNT], &arguments, &mut pixels);
    let sample = |component: usize, patch, index| {
        let pixel: [u8; 4] = pixels[patch * noise::AREA + index];
        samples::from_byte(pixel[component])
    };
    Probes((0..3).map(|it| from_fn(|patch| from_fn(|index| sample(it, patch, index)))).collect())
}

/// Weighs the past, and gives the arguments with which the slice then denoises.
fn denoising(device: &mut Device, source: &Texture, plan: &Plan) -> Vec<(&'static str, Argument<'static>)> {
    let [columns, rows] = [0, 1].map(|axis| source.size()[axis].div_ceil(denoise::BLOCK[axis]));
    let (mut row_blocks, mut shifts, mut strengths) = (Vec::new(), Vec::new(), Vec::new());
    for row in 0..rows {
        plan.blocks(row, &mut row_blocks);
        shifts.extend(row_blocks.iter().map(|block| block.shift.to_array()));
        strengths.extend(row_blocks.iter().map(|block| block.strengths));
    }
    let strips = [source.info.width, rows * denoise::BLOCK[1] / WINDOW[1]];
    let [[past, average], [last_weights, weights]] = [("average", source.size()), ("past weights", strips)]
        .map(|(name, size)| {
            device.swap((name, 0), (name, 1));
            [0, 1].map(|index| device.image((name, index), Format::Rgba16f, size))
        });
    let limit = |of: fn(&Limits) -> f32| Vec3::from(plan.limits.each_ref().map(of)).extend(0.0).into();
    let shared = [
        ("past", past.into()),
        ("shifts", device.upload(("shifts", 0), Format::Rg32f, [columns, rows], &shifts).into()),
        ("moving_block", denoise::BLOCK.into()),
        ("window", WINDOW.into()),
        ("fields", plan.info.fields().into()),
    ];
    let weighing = [
        ("source", source.into()),
        ("last_weights", last_weights.into()),
        ("strengths", device.upload(("strengths", 0), Format::R8, [columns * BINS, rows], &strengths).into()),
        ("bins", BINS.into()),
        ("kept", Vec2::from(plan.kept).into()),
        ("mean_start", limit(|limits| limits.mean[0])),
        ("mean_end", limit(|limits| limits.mean[1])),
        ("size_start", limit(|limits| limits.size[0])),
        ("size_end", limit(|limits| limits.size[1])),
        ("target", Argument::Target(weights)),
    ];
    device.dispatch(&WEIGH, strips, &[&shared[..], &weighing].concat());
    let slicing = [
        ("past_weights", weights.into()),
        ("sample_limit", limit(|limits| limits.sample)),
        ("spatial_limit", limit(|limits| limits.spatial)),
        ("average", Argument::Target(average)),
    ];
    [&shared[..], &slicing].concat()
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
        let probes =
            self.correction.denoises().then(|| gpu.run(|device| probes(device, source))).transpose()?;
        let plan = self.renderer.gl_denoiser.plan(probes, &self.correction, &source.info, rendering.scene);
        gpu.draw(target, |device, result| {
            let denoising = plan.as_ref().map_or(Vec::new(), |plan| denoising(device, source, plan));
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
                ("denoised", plan.is_some().into()),
                ("target", Argument::Target(result)),
            ];
            device.dispatch(&SLICE, result.size, &[&arguments[..], &denoising].concat());
        })
    }
}
