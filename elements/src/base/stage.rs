//! An element's effect behind a trait object, and the loading of its files.

use std::thread::JoinHandle;

use gridfx::frame::{FrameMut, FrameRef};
use gridfx::{Context, Effect, Outcome, Rect, Result, Vec2, Workers};
use gst::prelude::*;
use gst::subclass::prelude::*;

use super::{Filter, FilterImpl};

pub trait Stage: Send {
    fn analyse(&mut self, element: &Filter, frame: &FrameRef, context: &Context) -> Result<Outcome>;
    fn apply(&mut self, source: &FrameRef, target: &mut FrameMut, workers: Workers);
    fn apply_in_place(&mut self, frame: &mut FrameMut, workers: Workers);
    fn faces(&self) -> Vec<Rect>;
    fn locate(&self, point: Vec2) -> Vec2;
}

type Settings<T> = <<T as FilterImpl>::Effect as Effect>::Settings;

struct Loaded<T: FilterImpl> {
    effect: T::Effect,
    /// The settings whose files were last asked for, whether or not they could be had.
    requested: Settings<T>,
    loader: Option<JoinHandle<Result<T::Effect>>>,
    streaming: bool,
}

fn settings<T: FilterImpl>(element: &Filter) -> Settings<T> {
    T::from_obj(element.dynamic_cast_ref().expect("an instance of its own class")).settings()
}

pub fn new<T: FilterImpl>(element: &Filter) -> Result<Box<dyn Stage>> {
    let requested = settings::<T>(element);
    Ok(Box::new(Loaded::<T> {
        effect: T::Effect::new(&requested)?,
        requested,
        loader: None,
        streaming: false,
    }))
}

impl<T: FilterImpl> Loaded<T> {
    /// Once frames flow, new files load on another thread, and the old ones stay if they are bad.
    fn follow_files(&mut self, element: &Filter, settings: &Settings<T>) -> Result<()> {
        if let Some(loader) = self.loader.take_if(|loader| loader.is_finished()) {
            match loader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                Ok(effect) => self.effect.adopt(effect),
                Err(error) => gst::element_warning!(element, gst::ResourceError::OpenRead, ("{error}")),
            }
        }
        if self.loader.is_none() && !T::Effect::same_files(&self.requested, settings) {
            if self.streaming {
                let settings = settings.clone();
                self.loader = Some(std::thread::spawn(move || T::Effect::new(&settings)));
            } else {
                self.effect = T::Effect::new(settings)?;
            }
            self.requested = settings.clone();
        }
        self.streaming = true;
        Ok(())
    }
}

impl<T: FilterImpl> Drop for Loaded<T> {
    fn drop(&mut self) {
        if let Some(loader) = self.loader.take() {
            drop(loader.join());
        }
    }
}

impl<T: FilterImpl> Stage for Loaded<T> {
    fn analyse(&mut self, element: &Filter, frame: &FrameRef, context: &Context) -> Result<Outcome> {
        let settings = settings::<T>(element);
        self.follow_files(element, &settings)?;
        self.effect.analyse(frame, &settings, context)
    }

    fn apply(&mut self, source: &FrameRef, target: &mut FrameMut, workers: Workers) {
        self.effect.apply(source, target, workers);
    }

    fn apply_in_place(&mut self, frame: &mut FrameMut, workers: Workers) {
        self.effect.apply_in_place(frame, workers);
    }

    fn faces(&self) -> Vec<Rect> {
        self.effect.faces()
    }

    fn locate(&self, point: Vec2) -> Vec2 {
        self.effect.locate(point)
    }
}
