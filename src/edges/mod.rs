//! Finds edges, by Canny's method or by a holistically-nested network (Xie and Tu 2015).

mod evidence;
#[cfg(feature = "gl")]
mod gl;
mod grey;
mod link;
mod maps;
mod miniature;
mod network;
mod paint;
mod plan;
mod ridge;
mod settings;
mod sobel;
mod survey;
mod thin;

use self::maps::Maps;
use self::network::BoundaryNetwork;
pub use self::network::Quality;
use self::paint::Painter;
use self::plan::Style;
pub use self::settings::{Method, Output, Settings};
use self::survey::Survey;
use crate::frame::{FrameBuf, FrameInfo, FrameMut, FrameRef};
use crate::{Context, Effect, Engine, Outcome, Result, Workers};

/// Each field of an interlaced frame is a stream of its own.
pub struct EdgeDetect {
    style: Style,
    network: Option<BoundaryNetwork>,
    luma: Option<FrameBuf>,
    miniature: Option<FrameBuf>,
    surveys: [Survey; 2],
    maps: [Maps; 2],
}

impl EdgeDetect {
    /// The settings that can be followed with the files that have been loaded.
    fn accept(&mut self, settings: &Settings, info: &FrameInfo) -> Result<Settings> {
        settings.check()?;
        let method = if self.network.is_some() { settings.method } else { Method::Canny };
        let settings = Settings { method, ..settings.clone() };
        self.style = Style::new(&settings);
        self.surveys[info.fields()..].iter_mut().for_each(|survey| survey.estimator.forget());
        Ok(settings)
    }

    fn paint(&self, source: Option<&FrameRef>, target: &mut FrameMut, workers: Workers) {
        Painter { style: self.style, fields: &self.maps[..target.info().fields()] }
            .run(source, target, workers);
    }
}

impl Effect for EdgeDetect {
    type Settings = Settings;

    fn load(settings: &Settings, engine: &Engine) -> Result<Self> {
        settings.check()?;
        let load = || BoundaryNetwork::load(engine, settings.quality, settings.model_file.as_deref());
        Ok(Self {
            style: Style::new(settings),
            network: (settings.method != Method::Canny).then(load).transpose()?,
            luma: None,
            miniature: None,
            surveys: Default::default(),
            maps: Default::default(),
        })
    }

    fn is_idle(settings: &Settings) -> bool {
        settings.strength <= 0.0
    }

    fn same_files(a: &Settings, b: &Settings) -> bool {
        let [a, b] = [a, b].map(|settings| {
            (settings.method != Method::Canny).then_some((settings.quality, &settings.model_file))
        });
        a == b
    }

    fn analyse(&mut self, frame: &FrameRef, settings: &Settings, context: &Context) -> Result<Outcome> {
        let settings = self.accept(settings, frame.info())?;
        let (workers, needs_miniature) = (context.workers, Survey::needs_miniature(&settings));
        let luma = (settings.method != Method::Hed || needs_miniature)
            .then(|| grey::luma(frame, &mut self.luma, workers));
        for (index, (survey, maps)) in
            self.surveys.iter_mut().zip(&mut self.maps).enumerate().take(frame.info().fields())
        {
            let info = grey::info(&frame.info().field(index));
            let luma = luma.as_ref().map(|luma| luma.field(index));
            let findings = survey.advance(
                Survey::needs_picture(&settings).then(|| frame.field(index)),
                luma.as_ref()
                    .filter(|_| needs_miniature)
                    .map(|luma| miniature::make(luma, &mut self.miniature, workers)),
                &info,
                self.network.as_mut(),
                &settings,
                context,
            )?;
            maps.make(luma, &info, &findings, &settings, workers);
        }
        Ok(Outcome::Changed)
    }

    fn apply(&mut self, source: &FrameRef, target: &mut FrameMut, workers: Workers) {
        self.paint(Some(source), target, workers);
    }

    fn apply_in_place(&mut self, frame: &mut FrameMut, workers: Workers) {
        self.paint(None, frame, workers);
    }

    fn was_cut(&self) -> bool {
        self.surveys[0].estimator.was_cut()
    }
}
