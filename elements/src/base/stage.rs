//! An element's effect behind a trait object, and the loading of its files.

use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use gridfx::frame::{FrameInfo, FrameMut, FrameRef};
#[cfg(feature = "gl")]
use gridfx::gl::{Gpu, Texture};
use gridfx::{Context, Outcome, Placement, Rect, Result, Vec2, Workers};

use super::Options;
use crate::kind::AnyEffect;

pub enum Input<'a> {
    Frame(&'a FrameRef<'a>),
    #[cfg(feature = "gl")]
    Texture(&'a mut Gpu, &'a Texture),
}

impl Input<'_> {
    pub fn info(&self) -> FrameInfo {
        match self {
            Self::Frame(frame) => *frame.info(),
            #[cfg(feature = "gl")]
            Self::Texture(_, texture) => texture.info,
        }
    }
}

/// But for `refresh`, these are the effect's own functions.
pub trait Stage: Send {
    /// Takes the settings for a frame, and gives the result of any loading that has just ended. Once
    /// `streaming`, new files load on another thread, and the old ones stay if they are bad.
    fn refresh(&mut self, options: Options, streaming: bool) -> Option<Result<Vec<Placement>>>;
    fn is_idle(&self) -> bool;
    fn conceals(&self) -> bool;
    fn analyse(&mut self, input: Input, context: &Context) -> Result<Outcome>;
    fn apply(&mut self, source: &FrameRef, target: &mut FrameMut, workers: Workers);
    fn apply_in_place(&mut self, frame: &mut FrameMut, workers: Workers);
    #[cfg(feature = "gl")]
    fn apply_texture(
        &mut self,
        gpu: &mut Gpu,
        source: &Texture,
        target: &Texture,
        workers: Workers,
    ) -> Result<()>;
    fn faces(&self) -> Vec<Rect>;
    fn was_cut(&self) -> bool;
    fn locate(&self, point: Vec2) -> Vec2;
}

pub type Loading<T> = Result<(T, Vec<Placement>)>;

pub struct Loaded<E: AnyEffect> {
    effect: E,
    properties: Arc<Mutex<E::Settings>>,
    /// A copy of them, taken once a frame.
    settings: E::Settings,
    /// What was last asked to be loaded, whether or not it could be had.
    requested: (E::Settings, Options),
    loader: Option<JoinHandle<Loading<E>>>,
}

fn load<E: AnyEffect>((settings, options): &(E::Settings, Options)) -> Loading<E> {
    let engine = options.engine();
    Ok((E::load(settings, &engine)?, engine.placements()))
}

impl<E: AnyEffect> Loaded<E> {
    pub fn start(properties: Arc<Mutex<E::Settings>>, options: Options) -> Loading<Box<dyn Stage>> {
        let settings = properties.lock().unwrap().clone();
        let requested = (settings.clone(), options);
        let (effect, placements) = load(&requested)?;
        Ok((Box::new(Self { effect, properties, settings, requested, loader: None }), placements))
    }
}

impl<E: AnyEffect> Drop for Loaded<E> {
    fn drop(&mut self) {
        drop(self.loader.take().map(JoinHandle::join));
    }
}

impl<E: AnyEffect> Stage for Loaded<E> {
    fn refresh(&mut self, options: Options, streaming: bool) -> Option<Result<Vec<Placement>>> {
        self.settings.clone_from(&self.properties.lock().unwrap());
        if let Some(loader) = self.loader.take_if(|loader| loader.is_finished()) {
            let loaded = loader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            return Some(loaded.map(|(effect, placements)| {
                self.effect.adopt(effect);
                placements
            }));
        }
        let (settings, old) = &self.requested;
        let moved = !streaming && (old.provider, old.device_id) != (options.provider, options.device_id);
        if self.loader.is_some() || (E::same_files(settings, &self.settings) && !moved) {
            return None;
        }
        let options = if streaming { Options { n_threads: options.n_threads, ..*old } } else { options };
        self.requested = (self.settings.clone(), options);
        if streaming {
            let requested = self.requested.clone();
            self.loader = Some(std::thread::spawn(move || load(&requested)));
            return None;
        }
        Some(load(&self.requested).map(|(effect, placements)| {
            self.effect = effect;
            placements
        }))
    }

    fn is_idle(&self) -> bool {
        E::is_idle(&self.settings)
    }

    fn conceals(&self) -> bool {
        E::CONCEALS
    }

    fn analyse(&mut self, input: Input, context: &Context) -> Result<Outcome> {
        match input {
            Input::Frame(frame) => self.effect.analyse(frame, &self.settings, context),
            #[cfg(feature = "gl")]
            Input::Texture(gpu, texture) => {
                self.effect.analyse_texture(gpu, texture, &self.settings, context)
            }
        }
    }

    fn apply(&mut self, source: &FrameRef, target: &mut FrameMut, workers: Workers) {
        self.effect.apply(source, target, workers);
    }

    fn apply_in_place(&mut self, frame: &mut FrameMut, workers: Workers) {
        self.effect.apply_in_place(frame, workers);
    }

    #[cfg(feature = "gl")]
    fn apply_texture(
        &mut self,
        gpu: &mut Gpu,
        source: &Texture,
        target: &Texture,
        workers: Workers,
    ) -> Result<()> {
        self.effect.apply_texture(gpu, source, target, workers)
    }

    fn faces(&self) -> Vec<Rect> {
        self.effect.faces()
    }

    fn was_cut(&self) -> bool {
        self.effect.was_cut()
    }

    fn locate(&self, point: Vec2) -> Vec2 {
        self.effect.locate(point)
    }
}
