//! Follows a [`Plan`] on the GPU. The candidates come back as bits, to be linked on the CPU.

use glam::{Vec3, Vec4};

use super::detection::Detection;
use super::evidence::{SENSOR_NOISE, Smoothing};
use super::grey;
use super::link::Bits;
use super::plan::{Coverage, Passes, Plan, Style};
use super::ridge::{CERTAIN, Mix};
use super::settings::{Method, Settings};
use super::sobel::{KERNELS_3, KERNELS_5, KERNELS_7, TAN_22_5};
use crate::Result;
use crate::effect::{Algorithm, GlAlgorithm, Rendering};
use crate::frame::{FrameInfo, FrameRef};
use crate::gl::{Argument, Device, Format, Gpu, Image, Shader, Texture, shader};

static GREY: Shader = shader!("shaders/grey.comp");
static BLUR: Shader = shader!("shaders/blur.comp");
static ENLARGE: Shader = shader!("shaders/enlarge.comp");
static SOBEL: Shader = shader!("shaders/sobel.comp");
static CREST: Shader = shader!("shaders/crest.comp");
static SUPPRESS: Shader = shader!("shaders/suppress.comp");
static PAINT: Shader = shader!("shaders/paint.comp");

/// Enough to place black bars to a line or two.
const THUMBNAIL_SIDE: usize = 960;
/// The blur's shader has room for no wider a bell.
const MAX_SIGMA: f32 = 10.0;

/// One field of a texture.
struct Field<'a> {
    device: &'a mut Device,
    source: &'a Texture,
    field: usize,
    info: FrameInfo,
}

impl Field<'_> {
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

    fn grey(&mut self, smoothing: Option<&Smoothing>) -> Image {
        let mut arguments =
            vec![("source", self.source.into()), ("field", self.rows()), ("kept_128ths", 0i16.into())];
        if let Some(Smoothing { origins, kept_128ths }) = smoothing {
            let past = self.map("past");
            arguments.extend([
                ("past", past.into()),
                ("origins", self.device.upload_mesh(origins).into()),
                ("kept_128ths", (*kept_128ths).into()),
                ("noise", SENSOR_NOISE.into()),
            ]);
        }
        self.fill("grey", &GREY, &arguments)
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

struct GlPasses<'a> {
    field: Field<'a>,
    settings: &'a Settings,
    /// The luma as the passes so far have left it, once one has needed it.
    grey: Option<Image>,
    /// Words in a row of the candidates.
    stride: usize,
    /// If edges are traced: their weak pixels, and then their strong ones.
    candidates: Option<Vec<Bits>>,
}

impl GlPasses<'_> {
    fn grey(&mut self) -> Image {
        self.grey.unwrap_or_else(|| self.field.grey(None))
    }

    fn suppress(&mut self, profile: Image, [low, high]: [i16; 2]) {
        let extent @ [words, rows] = [2 * self.stride, self.field.info.height];
        let arguments = [("source", profile.into()), ("low", low.into()), ("high", high.into())];
        self.field.device.compute_words(
            &SUPPRESS,
            extent,
            &arguments,
            self.candidates.insert(vec![0; words * rows]),
        );
    }
}

impl Passes for GlPasses<'_> {
    fn enlarge(&mut self, probabilities: &FrameRef) {
        let (field, size) = (&mut self.field, [probabilities.info().width, probabilities.info().height]);
        let small = field.device.upload(
            ("probabilities", field.field),
            Format::R8,
            size,
            probabilities.planes()[0].data,
        );
        field.fill("ridges", &ENLARGE, &[("source", small.into())]);
    }

    fn steady(&mut self, smoothing: Option<&Smoothing>) {
        let field = &mut self.field;
        self.grey = Some(field.grey(smoothing));
        field.map("past");
        field.device.swap(("grey", field.field), ("past", field.field));
    }

    fn blur(&mut self, sigma: f32) {
        let bell = grey::bell(sigma.min(MAX_SIGMA));
        for (name, axis) in [("scratch", [0, 1]), ("blurred", [1, 0])] {
            let arguments = [
                ("source", self.grey().into()),
                ("axis", axis.into()),
                ("radius", (bell.len() / 2).into()),
                ("bell", Argument::Floats(&bell)),
            ];
            self.grey = Some(self.field.fill(name, &BLUR, &arguments));
        }
    }

    fn trace_gradient(&mut self, limits: [i16; 2]) {
        let grey = self.grey();
        let profile = self.field.sobel(grey, self.settings, &[("mixed", false.into())]);
        self.suppress(profile, limits);
    }

    fn mix_gradient(&mut self, half: i16, mix: Mix) {
        let (grey, field) = (self.grey(), &mut self.field);
        let arguments = [
            ("mixed", true.into()),
            ("ridges", field.map("ridges").into()),
            ("half_strength", f32::from(half.max(1)).into()),
            ("gated", matches!(mix, Mix::Gate).into()),
            ("share", if let Mix::Blend(share) = mix { share } else { 0.0 }.into()),
        ];
        field.sobel(grey, self.settings, &arguments);
        field.device.swap(("scratch", field.field), ("ridges", field.field));
    }

    fn trace_ridges(&mut self, limits: [i16; 2], reach: usize) {
        let arguments = [("source", self.field.map("ridges").into()), ("reach", reach.into())];
        let profile = self.field.fill("scratch", &CREST, &arguments);
        self.suppress(profile, limits);
    }
}

impl GlAlgorithm for Detection {
    fn thumbnail_side(settings: &Settings) -> Option<usize> {
        Self::needs(settings).picture.then_some(THUMBNAIL_SIDE)
    }

    fn apply_texture(
        &mut self,
        network: &mut Self::Assets,
        gpu: &mut Gpu,
        source: &Texture,
        target: &Texture,
        rendering: &Rendering<Settings>,
    ) -> Result<()> {
        let (settings, fields, mut style) = (rendering.settings, source.info.fields(), None);
        for (field, (boundaries, maps)) in
            self.boundaries.iter_mut().zip(&mut self.maps).enumerate().take(fields)
        {
            let info = source.info.field(field);
            let side = settings.max_resolution.max(1) as usize;
            let has_network = network.is_some() && settings.method != Method::Canny;
            let picture = has_network.then(|| gpu.thumbnail(source, Some(field), side)).transpose()?;
            let plan =
                Plan::for_field(boundaries, network.as_mut(), picture, info, self.lighting, rendering)?;
            style = Some(plan.style());
            maps.edges.resize(info.width, info.height);
            let stride = maps.edges.stride();
            let candidates = gpu.run(|device| {
                let field = Field { device, source, field, info };
                let mut passes = GlPasses { field, settings, grey: None, stride, candidates: None };
                plan.run(&mut passes);
                passes.candidates
            })?;
            let Some(candidates) = candidates else { continue };
            maps.edges.link(rendering.workers, |(), rows, band| {
                for y in rows.clone() {
                    let (weak, strong) = band.row(y - rows.start);
                    weak.copy_from_slice(&candidates[y * stride..][..stride - 1]);
                    strong.copy_from_slice(&candidates[(info.height + y) * stride..][..stride - 1]);
                }
            });
        }
        let (style, maps) = (style.expect("a frame has a field"), &self.maps[..fields]);
        gpu.draw(target, |device, result| {
            for (field, maps) in maps.iter().enumerate() {
                Field { device, source, field, info: source.info.field(field) }.paint(
                    style,
                    maps.edges.words(),
                    result,
                );
            }
        })
    }
}
