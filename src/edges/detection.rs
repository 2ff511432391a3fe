//! Finds and paints each frame's edges. They are the picture itself, so even the network runs on every frame.

use ndarray::Array2;

use super::boundaries::Boundaries;
use super::maps::Maps;
use super::network::BoundaryNetwork;
use super::paint::Painter;
use super::plan::Plan;
use super::settings::{Method, Output, Settings};
use crate::effect::{Algorithm, Analysis, Rendering};
use crate::frame::{FrameBuf, FrameInfo, FrameMut, FrameRef, Preview, Thumbnailer, luma_of};
use crate::scene::Needs;
use crate::temporal::retention;
use crate::{Engine, Outcome, Result, StreamFormat, Workers};

/// Each field of an interlaced frame has maps of its own.
#[derive(Default)]
pub struct Detection {
    thumbnailer: Thumbnailer,
    pub(super) lighting: f32,
    luma: Option<FrameBuf>,
    pub(super) boundaries: [Boundaries; 2],
    pub(super) maps: [Maps; 2],
}

impl<'a> Plan<'a> {
    /// Runs the method's network, if it has one, on a `picture` of the field that `info` describes.
    pub(super) fn for_field(
        boundaries: &'a mut Boundaries,
        network: Option<&mut BoundaryNetwork>,
        picture: Option<FrameRef>,
        info: FrameInfo,
        lighting: f32,
        rendering: &Rendering<'a, Settings>,
    ) -> Result<Self> {
        let Rendering { settings, scene, .. } = *rendering;
        let inputs = network.filter(|_| settings.method != Method::Canny).zip(picture);
        let probabilities = inputs
            .map(|(network, picture)| boundaries.find(network, picture, &info, rendering))
            .transpose()?;
        Ok(Self { settings, scene, grey: info.grey(), probabilities, lighting })
    }
}

impl Algorithm for Detection {
    type Settings = Settings;
    type Assets = Option<BoundaryNetwork>;

    fn needs(settings: &Settings) -> Needs {
        let motion = settings.temporal_smoothing > 0.0;
        // The stock element finds the edges of bars too, and plain Canny gives its bytes.
        let plain = settings.method == Method::Canny
            && settings.output != Output::Overlay
            && !settings.auto_threshold
            && !motion;
        Needs { picture: !plain, motion, exact_motion: motion, ..Needs::default() }
    }

    fn load(settings: &Settings, engine: &Engine) -> Result<Self::Assets> {
        settings.check()?;
        let load = || BoundaryNetwork::load(engine, settings.quality, settings.model_file.as_deref());
        (settings.method != Method::Canny).then(load).transpose()
    }

    fn same_assets(a: &Settings, b: &Settings) -> bool {
        let [a, b] = [a, b].map(|settings| {
            (settings.method != Method::Canny).then_some((settings.quality, &settings.model_file))
        });
        a == b
    }

    fn has_threads(settings: &Settings) -> bool {
        settings.method != Method::Canny
    }

    fn is_idle(settings: &Settings) -> bool {
        settings.strength <= 0.0
    }

    fn prepare(
        network: &mut Self::Assets,
        settings: &Settings,
        format: StreamFormat,
        _: Workers,
    ) -> Result<()> {
        let FrameInfo { width, height, .. } = format.info.field(0);
        let size = format.orientation.sides([width, height]);
        network.iter_mut().try_for_each(|network| network.prepare(size, settings.max_resolution as usize))
    }

    fn analyse(&mut self, _: &mut Self::Assets, analysis: Analysis<Settings>) -> Result<Outcome> {
        let Analysis { settings, preview, change, workers, .. } = analysis;
        settings.check()?;
        let fresh =
            if settings.auto_threshold { lighting(&mut self.thumbnailer, preview, workers) } else { 1.0 };
        let smoothed = change.motion().filter(|_| self.lighting > 0.0);
        let keep = smoothed.map_or(0.0, |motion| retention(settings.temporal_smoothing, motion.elapsed));
        self.lighting = fresh + (self.lighting - fresh) * keep;
        Ok(Outcome::Changed)
    }

    fn apply(
        &mut self,
        network: &mut Self::Assets,
        source: Option<&FrameRef>,
        target: &mut FrameMut,
        rendering: &Rendering<Settings>,
    ) -> Result<()> {
        let (frame, workers) = (source.cloned().unwrap_or_else(|| target.view()), rendering.workers);
        let (fields, mut style) = (frame.info().fields(), None);
        let needs_luma = network.is_none() || rendering.settings.method != Method::Hed;
        let luma = needs_luma.then(|| luma_of(&frame, &mut self.luma, workers));
        for (index, (boundaries, maps)) in
            self.boundaries.iter_mut().zip(&mut self.maps).enumerate().take(fields)
        {
            let (picture, info) = (Some(frame.field(index)), frame.info().field(index));
            let plan =
                Plan::for_field(boundaries, network.as_mut(), picture, info, self.lighting, rendering)?;
            maps.make(&plan, luma.as_ref().map(|luma| luma.field(index)), workers);
            style = Some(plan.style());
        }
        Painter { style: style.expect("a frame has a field"), fields: &self.maps[..fields] }
            .run(source, target, workers);
        Ok(())
    }
}

/// How bright the picture's whites are, where 1 is well lit.
fn lighting(thumbnailer: &mut Thumbnailer, picture: &Preview, workers: Workers) -> f32 {
    const WELL_LIT: f32 = 0.8;
    /// Lower thresholds would find only noise.
    const MIN_LIGHTING: f32 = 0.15;
    let mut thumbnail = Array2::zeros((48, 64));
    thumbnailer.luma(picture, thumbnail.view_mut(), workers);
    let levels = thumbnail.as_slice_mut().expect("grids are contiguous");
    (*levels.select_nth_unstable_by(levels.len() * 95 / 100, f32::total_cmp).1 / WELL_LIT).max(MIN_LIGHTING)
}
