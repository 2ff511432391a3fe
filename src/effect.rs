use std::time::Duration;

use glam::Vec2;

use crate::frame::{FrameMut, FrameRef};
use crate::{Engine, Rect, Result, Workers};

/// What comes with a frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context<'a> {
    /// Stream time since the previous frame. `None` starts afresh: a photo, a seek or a new format.
    pub elapsed: Option<Duration>,
    /// Regions of interest that an earlier stage found.
    pub regions: &'a [Rect],
    pub workers: Workers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The frame is already right, and must not be applied to.
    Unchanged,
    Changed,
}

/// A video effect for one stream: [`analyse`](Self::analyse) each frame, then apply it.
pub trait Effect: Sized + Send + 'static {
    type Settings: Clone + Send + 'static;

    /// Whether the frame must never show. Such an effect is applied even if its analysis has failed.
    const CONCEALS: bool = false;

    /// Loads the models and other files that `settings` call for.
    fn load(settings: &Self::Settings, engine: &Engine) -> Result<Self>;

    /// As [`load`](Self::load), with each network where it is fastest.
    fn new(settings: &Self::Settings) -> Result<Self> {
        Self::load(settings, &Engine::default())
    }

    /// Whether these settings leave every frame alone, so that none need even be analysed.
    fn is_idle(_settings: &Self::Settings) -> bool {
        false
    }

    /// Whether an effect made for `a` has the files that `b` calls for. One that has not goes on
    /// with those it has; all other settings may change at any frame.
    fn same_files(a: &Self::Settings, b: &Self::Settings) -> bool;

    /// Takes over the files of an effect that was made for new settings.
    fn adopt(&mut self, loaded: Self) {
        *self = loaded;
    }

    fn analyse(&mut self, frame: &FrameRef, settings: &Self::Settings, context: &Context) -> Result<Outcome>;

    /// Writes the result for `source` to a frame of the same description. `source` is the frame last
    /// analysed or, to save time, a later one like it.
    fn apply(&mut self, source: &FrameRef, target: &mut FrameMut, workers: Workers);

    /// As [`apply`](Self::apply), with `frame` as both.
    fn apply_in_place(&mut self, frame: &mut FrameMut, workers: Workers);

    /// The faces in the frame last analysed, where they are in its result.
    fn faces(&self) -> Vec<Rect> {
        Vec::new()
    }

    /// Whether the frame last analysed began a new shot. Only an effect that follows motion can tell.
    fn was_cut(&self) -> bool;

    /// Where a point of the frame last analysed is in its result, in fractions of the frame.
    fn locate(&self, point: Vec2) -> Vec2 {
        point
    }

    /// Analyses a frame and replaces it with the result.
    fn process(
        &mut self,
        frame: &mut FrameMut,
        settings: &Self::Settings,
        context: &Context,
    ) -> Result<Outcome> {
        let outcome = self.analyse(&frame.view(), settings, context)?;
        if outcome == Outcome::Changed {
            self.apply_in_place(frame, context.workers);
        }
        Ok(outcome)
    }
}
