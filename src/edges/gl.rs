//! Follows a [`Plan`] on the GPU. The candidates come back as bits, to be linked on the CPU.

use glam::{Vec3, Vec4};

use super::evidence::{SENSOR_NOISE, kept_128ths, origins};
use super::link::Bits;
use super::plan::{Coverage, Gradient, Mix, Plan, Style};
use super::ridge::CERTAIN;
use super::sobel::{KERNELS_3, KERNELS_5, KERNELS_7, TAN_22_5};
use super::survey::{Findings, Survey};
use super::{EdgeDetect, Method, Settings, grey, miniature};
use crate::frame::{FrameBuf, FrameInfo, FrameRef};
use crate::gl::{Argument, Device, Format, GlEffect, Gpu, Image, Shader, Texture, shader};
use crate::{Context, Outcome, Result, Workers};

static MINIATURE: Shader = shader!("shaders/miniature.comp");
static GREY: Shader = shader!("shaders/grey.comp");
static BLUR: Shader = shader!("shaders/blur.comp");
static ENLARGE: Shader = shader!("shaders/enlarge.comp");
static SOBEL: Shader = shader!("shaders/sobel.comp");
static CREST: Shader = shader!("shaders/crest.comp");
static SUPPRESS: Shader = shader!("shaders/suppress.comp");
static PAINT: Shader = shader!("shaders/paint.comp");

/// Enough to measure the lighting, when there is no network to feed.
const THUMBNAIL_SIDE: usize = 512;
/// The blur's shader has room for no wider a bell.
const MOST_SIGMA: f32 = 10.0;

/// The passes over one field.
struct Passes<'a> {
    device: &'a mut Device,
    source: &'a Texture,
    field: usize,
    info: FrameInfo,
}

impl Passes<'_> {
    fn rows(&self) -> Argument<'static> {
        [self.field, self.source.info.fields()].into()
    }

    fn map(&mut self, name: &'static str) -> Image {
        self.device.image((name, self.field), Format::R32f, [self.info.width, self.info.height])
    }

    fn fill(&mut self, name: &'static str, shader: &Shader, arguments: &[(&str, Argument)]) -> Image {
        let target = self.map(name);
        let shared = [("target", Argument::Target(target)), ("certain", f32::from(CERTAIN).into())];
        self.device.dispatch(shader, target.size, &[arguments, &shared].concat());
        target
    }

    fn miniature<'a>(&mut self, slot: &'a mut Option<FrameBuf>) -> FrameRef<'a> {
        let (halvings, small) = miniature::layout(&self.info);
        let mut words = vec![0u32; small.width * small.height];
        let arguments =
            [("source", self.source.into()), ("field", self.rows()), ("factor", (1usize << halvings).into())];
        self.device.compute_words(&MINIATURE, [small.width, small.height], &arguments, &mut words);
        let target = FrameBuf::reuse(slot, &small);
        let levels = target.rows_mut(small.height).flat_map(|(_, levels)| levels);
        levels.zip(words).for_each(|(level, word)| *level = word as u8);
        target.view()
    }

    fn grey(&mut self, findings: &Findings, settings: &Settings) -> Image {
        let mut arguments =
            vec![("source", self.source.into()), ("field", self.rows()), ("kept_128ths", 0i16.into())];
        if let Some(motion) = &findings.motion {
            let past = self.map("past");
            arguments.extend([
                ("past", past.into()),
                ("origins", self.device.upload_mesh(&origins(motion, &self.info)).into()),
                ("kept_128ths", kept_128ths(motion, settings.temporal_smoothing).into()),
                ("noise", SENSOR_NOISE.into()),
            ]);
        }
        let mut grey = self.fill("grey", &GREY, &arguments);
        if settings.temporal_smoothing > 0.0 {
            self.map("past");
            self.device.swap(("grey", self.field), ("past", self.field));
        }
        if settings.sigma > 0.0 {
            let bell = grey::bell(settings.sigma.min(MOST_SIGMA));
            for (name, axis) in [("scratch", [0, 1]), ("blurred", [1, 0])] {
                let radius = ("radius", (bell.len() / 2).into());
                grey = self.fill(
                    name,
                    &BLUR,
                    &[
                        ("source", grey.into()),
                        ("axis", axis.into()),
                        radius,
                        ("bell", Argument::Floats(&bell)),
                    ],
                );
            }
        }
        grey
    }

    /// Fills the scratch map.
    fn sobel(&mut self, grey: Image, settings: &Settings, more: &[(&str, Argument)]) -> Image {
        let kernels = match settings.aperture {
            3 => KERNELS_3.as_flattened(),
            5 => KERNELS_5.as_flattened(),
            _ => KERNELS_7.as_flattened(),
        };
        let (smoothing, derivative) = kernels.split_at(kernels.len() / 2);
        let arguments = [
            ("source", grey.into()),
            ("aperture", smoothing.len().into()),
            ("smoothing", Argument::Ints(smoothing)),
            ("derivative", Argument::Ints(derivative)),
            ("tan_22_5", Argument::Int(TAN_22_5 as i32)),
            ("l2", settings.l2_gradient.into()),
        ];
        self.fill("scratch", &SOBEL, &[&arguments, more].concat())
    }

    /// Leaves the ridges on the device. If edges are to be traced, gives their weak pixels and then their
    /// strong ones, in rows `stride` long.
    fn follow(&mut self, findings: &Findings, settings: &Settings, stride: usize) -> Option<Vec<Bits>> {
        let plan = Plan::new(settings, findings, &self.info);
        let mut ridges = findings.probabilities.as_ref().map(|small| {
            let size = [small.info().width, small.info().height];
            let small =
                self.device.upload(("probabilities", self.field), Format::R8, size, small.planes()[0].data);
            self.fill("ridges", &ENLARGE, &[("source", small.into())])
        });
        let mut profile = None;
        if let Some(gradient) = plan.gradient {
            let grey = self.grey(findings, settings);
            match gradient {
                Gradient::Traced(limits) => {
                    profile = Some((self.sobel(grey, settings, &[("mixed", false.into())]), limits))
                }
                Gradient::Mixed { half, mix } => {
                    let arguments = [
                        ("mixed", true.into()),
                        ("ridges", self.map("ridges").into()),
                        ("half_strength", f32::from(half.max(1)).into()),
                        ("gated", matches!(mix, Mix::Gate).into()),
                        ("share", if let Mix::Blend(share) = mix { share } else { 0.0 }.into()),
                    ];
                    ridges = Some(self.sobel(grey, settings, &arguments));
                    self.device.swap(("scratch", self.field), ("ridges", self.field));
                }
            }
        }
        if let Some((ridges, limits)) = ridges.zip(plan.ridge_limits) {
            let arguments = [("source", ridges.into()), ("reach", plan.ridge_reach.into())];
            profile = Some((self.fill("scratch", &CREST, &arguments), limits));
        }
        let (profile, [low, high]) = profile?;
        let mut candidates = vec![0; 2 * stride * self.info.height];
        let arguments = [("source", profile.into()), ("low", low.into()), ("high", high.into())];
        self.device.compute_words(&SUPPRESS, [2 * stride, self.info.height], &arguments, &mut candidates);
        Some(candidates)
    }

    fn paint(&mut self, style: Style, edges: &[Bits], result: Image) {
        let colour =
            |rgb: Option<Vec3>| rgb.map_or(Vec4::ZERO, |rgb| Vec4::from(self.source.info.codes(rgb)) / 255.0);
        let [foreground, background] = [style.foreground, style.background].map(colour);
        let row_words = 2 * edges.len() / self.info.height;
        let (row_words, gate, ridges) = match style.coverage {
            Coverage::Edges => (row_words, 0, self.source.into()),
            Coverage::Gated(least) => (row_words, least, self.map("ridges").into()),
            Coverage::Ridges => (0, 0, self.map("ridges").into()),
        };
        self.device.write_words(edges);
        let arguments = [
            ("source", self.source.into()),
            ("field", self.rows()),
            ("ridges", ridges),
            ("certain", f32::from(CERTAIN).into()),
            ("row_words", row_words.into()),
            ("gate", gate.into()),
            ("foreground", foreground.into()),
            ("background", background.into()),
            ("strength", (f32::from(style.strength) / 255.0).into()),
            ("target", Argument::Target(result)),
        ];
        self.device.dispatch(&PAINT, [self.info.width, self.info.height], &arguments);
    }
}

impl GlEffect for EdgeDetect {
    fn analyse_texture(
        &mut self,
        gpu: &mut Gpu,
        source: &Texture,
        settings: &Settings,
        context: &Context,
    ) -> Result<Outcome> {
        let settings = self.accept(settings, &source.info)?;
        let side = if settings.method == Method::Canny {
            THUMBNAIL_SIDE
        } else {
            settings.max_resolution.max(1) as usize
        };
        for (field, (survey, maps)) in
            self.surveys.iter_mut().zip(&mut self.maps).enumerate().take(source.info.fields())
        {
            let info = grey::info(&source.info.field(field));
            let slot = &mut self.miniature;
            let miniature = Survey::needs_miniature(&settings)
                .then(|| gpu.run(|device| Passes { device, source, field, info }.miniature(slot)))
                .transpose()?;
            let picture = Survey::needs_picture(&settings)
                .then(|| gpu.thumbnail(source, Some(field), side))
                .transpose()?;
            let findings =
                survey.advance(picture, miniature, &info, self.network.as_mut(), &settings, context)?;
            maps.edges.resize(info.width, info.height);
            let stride = maps.edges.stride();
            let Some(candidates) = gpu
                .run(|device| Passes { device, source, field, info }.follow(&findings, &settings, stride))?
            else {
                continue;
            };
            maps.edges.link(context.workers, |(), rows, band| {
                for y in rows.clone() {
                    let (weak, strong) = band.row(y - rows.start);
                    weak.copy_from_slice(&candidates[y * stride..][..stride - 1]);
                    strong.copy_from_slice(&candidates[(info.height + y) * stride..][..stride - 1]);
                }
            });
        }
        Ok(Outcome::Changed)
    }

    fn apply_texture(&mut self, gpu: &mut Gpu, source: &Texture, target: &Texture, _: Workers) -> Result<()> {
        let (style, maps) = (self.style, &self.maps[..source.info.fields()]);
        gpu.draw(target, |device, result| {
            for (field, maps) in maps.iter().enumerate() {
                Passes { device, source, field, info: source.info.field(field) }.paint(
                    style,
                    maps.edges.words(),
                    result,
                );
            }
        })
    }
}
