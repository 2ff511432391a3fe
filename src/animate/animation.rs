//! Joins a stream's driver to an avatar.

use super::driver::Driver;
use super::render::{Avatar, Drawing};
use super::rig::fomm::{Fomm, Networks};
use super::rig::gesture::Performance;
use super::rig::portrait::Portrait;
use super::settings::{Method, Settings};
use crate::effect::{Algorithm, Analysis, Rendering};
use crate::frame::{FrameInfo, FrameMut, FrameRef};
#[cfg(feature = "gl")]
use crate::gl::{Gpu, Texture};
use crate::scene::{Change, Needs, Scene};
use crate::warp::Remapper;
use crate::workers::side_by_side;
use crate::{Engine, Error, Face, Outcome, Rect, Result, StreamFormat, Workers};

#[derive(Default)]
pub struct Animation {
    driver: Driver,
    /// The last one, which can still be drawn after a failure.
    performance: Performance,
    remapper: Remapper,
    /// Where the face was last drawn.
    face: Option<Rect>,
}

impl Animation {
    fn pose(&mut self, avatar: &mut Avatar, info: FrameInfo, rendering: &Rendering<Settings>) -> Drawing {
        let Rendering { settings, scene, workers } = *rendering;
        avatar.prepare(StreamFormat { info, orientation: scene.picture.orientation }, settings.fit, workers);
        let drawing = avatar.pose(&self.performance, settings.overlay, workers);
        self.face = drawing.face;
        drawing
    }
}

impl Algorithm for Animation {
    type Settings = Settings;
    type Assets = Avatar;

    const CONCEALS: bool = true;

    fn needs(_: &Settings) -> Needs {
        Needs { picture: true, motion: true, faces: true, ..Needs::default() }
    }

    fn wants_faces(&self, _: &Avatar, _: &Settings, change: &Change) -> bool {
        change.motion().is_none() || self.driver.is_searching()
    }

    fn load(settings: &Settings, engine: &Engine) -> Result<Avatar> {
        let path = settings.source_image.as_deref().ok_or(Error::NoSourceImage)?;
        let load_networks = || {
            (settings.method == Method::Fomm).then(|| Networks::load(engine, settings.model_file.as_deref()))
        };
        let (portrait, networks) = side_by_side(|| Portrait::load(engine, path), load_networks);
        let portrait = portrait?;
        let fomm = networks.map(|networks| Fomm::new(networks?, &portrait, engine.workers()));
        Ok(Avatar::new(portrait.into(), fomm.transpose()?))
    }

    fn same_assets(a: &Settings, b: &Settings) -> bool {
        (&a.source_image, a.method) == (&b.source_image, b.method)
            && (a.method == Method::Landmarks || a.model_file == b.model_file)
    }

    fn has_threads(settings: &Settings) -> bool {
        settings.method == Method::Fomm
    }

    fn prepare(
        avatar: &mut Avatar,
        settings: &Settings,
        format: StreamFormat,
        workers: Workers,
    ) -> Result<()> {
        avatar.prepare(format, settings.fit, workers);
        Ok(())
    }

    fn analyse(&mut self, avatar: &mut Avatar, analysis: Analysis<Settings>) -> Result<Outcome> {
        let workers = analysis.workers;
        if let Some(performance) =
            self.driver.advance(&avatar.portrait.head, avatar.fomm.as_mut(), analysis)?
        {
            self.performance = performance;
        }
        // The generator can fail, so it is not left until the frame is drawn.
        if let Some(fomm) = &mut avatar.fomm {
            fomm.draw(&self.performance.gesture.movement(), &avatar.portrait, workers)?;
        }
        Ok(Outcome::Changed)
    }

    fn apply(
        &mut self,
        avatar: &mut Avatar,
        _: Option<&FrameRef>,
        target: &mut FrameMut,
        rendering: &Rendering<Settings>,
    ) -> Result<()> {
        self.pose(avatar, *target.info(), rendering).draw(&mut self.remapper, target, rendering.workers);
        Ok(())
    }

    fn carry(&mut self, _: &Scene) -> Option<Scene> {
        None
    }

    fn drawn_face(&self) -> Option<Face> {
        self.face.map(|bounds| Face { id: 1, bounds, score: 1.0, presence: 1.0, departed: false })
    }
}

#[cfg(feature = "gl")]
impl crate::effect::GlAlgorithm for Animation {
    /// Enough for the landmark model's view of a face an eighth of the frame wide.
    fn thumbnail_side(_: &Settings) -> Option<usize> {
        Some(960)
    }

    fn apply_texture(
        &mut self,
        avatar: &mut Avatar,
        gpu: &mut Gpu,
        _: &Texture,
        target: &Texture,
        rendering: &Rendering<Settings>,
    ) -> Result<()> {
        self.pose(avatar, target.info, rendering).draw_texture(gpu, target)
    }
}
