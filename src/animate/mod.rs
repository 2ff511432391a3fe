//! Replaces each frame with a still portrait that moves as the person on camera does.
//!
//! The [`driver`] reduces the camera's picture to a gesture. Everything after that draws from the
//! portrait alone, which is what keeps the camera's pixels out of the result.

mod aperture;
mod backdrop;
mod canvas;
mod driver;
mod eye;
mod features;
mod field;
mod fomm;
mod gesture;
#[cfg(feature = "gl")]
mod gl;
mod head_movement;
mod layers;
mod mouth;
mod neutral;
mod overlay;
mod portrait;
mod puppet;
mod scene;
mod settings;
mod shade;
mod smoother;
mod spline;
mod sway;
mod teeth;

use self::driver::{Driver, Performance};
use self::fomm::{Fomm, Networks};
pub use self::overlay::Overlay;
use self::portrait::Portrait;
use self::scene::Scene;
pub use self::settings::{Fit, Method, Mode, Mouth, Neutral, Settings};

use crate::frame::{FrameInfo, FrameMut, FrameRef};
use crate::workers::side_by_side;
use crate::{Context, Effect, Engine, Error, Outcome, Rect, Result, Workers};

pub struct MotionAnimate {
    driver: Driver,
    scene: Scene,
    performance: Performance,
    overlay: Overlay,
}

impl MotionAnimate {
    /// Follows the driver in `picture`, for frames like `info`. After a failure the last pose can still be drawn.
    fn perform(
        &mut self,
        picture: &FrameRef,
        info: &FrameInfo,
        settings: &Settings,
        context: &Context,
    ) -> Result<Outcome> {
        let context = Context { elapsed: context.elapsed.filter(|_| self.scene.has_begun()), ..*context };
        self.scene.prepare(info, settings.fit);
        self.overlay = settings.overlay;
        self.performance = self.driver.advance(picture, self.scene.subject(), settings, &context)?;
        self.scene.generate(&self.performance, context.workers)?;
        Ok(Outcome::Changed)
    }
}

impl Effect for MotionAnimate {
    type Settings = Settings;

    const CONCEALS: bool = true;

    fn load(settings: &Settings, engine: &Engine) -> Result<Self> {
        let path = settings.source_image.as_deref().ok_or(Error::NoSourceImage)?;
        let load_networks = || {
            (settings.method == Method::Fomm).then(|| Networks::load(engine, settings.model_file.as_deref()))
        };
        let (portrait, networks) = side_by_side(|| Portrait::load(engine, path), load_networks);
        let (portrait, follower) = portrait?;
        let fomm = networks.map(|networks| Fomm::new(networks?, &portrait, engine.workers()));
        Ok(Self {
            scene: Scene::new(portrait.into(), fomm.transpose()?),
            driver: Driver::new(follower, settings),
            performance: Performance::default(),
            overlay: settings.overlay,
        })
    }

    fn same_files(a: &Settings, b: &Settings) -> bool {
        (&a.source_image, a.method) == (&b.source_image, b.method)
            && (a.method == Method::Landmarks || a.model_file == b.model_file)
    }

    fn adopt(&mut self, loaded: Self) {
        self.scene.replace(loaded.scene);
    }

    fn analyse(&mut self, frame: &FrameRef, settings: &Settings, context: &Context) -> Result<Outcome> {
        self.perform(frame, frame.info(), settings, context)
    }

    fn was_cut(&self) -> bool {
        self.driver.was_cut()
    }

    fn apply(&mut self, _: &FrameRef, target: &mut FrameMut, workers: Workers) {
        self.apply_in_place(target, workers);
    }

    fn apply_in_place(&mut self, frame: &mut FrameMut, workers: Workers) {
        self.scene.draw(&self.performance, self.overlay, frame, workers);
    }

    fn faces(&self) -> Vec<Rect> {
        self.scene.face().into_iter().collect()
    }
}
