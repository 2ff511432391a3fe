use std::sync::Arc;
use std::time::Duration;

use glam::Vec2;

use crate::frame::{FrameInfo, FrameMut, FrameRef, Orientation};
use crate::{Engine, Face, Rect, Result, Scene, Workers};

/// What comes with a frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context<'a> {
    /// Stream time since the previous frame. `None` starts afresh: a photo, a seek or a new format.
    pub elapsed: Option<Duration>,
    /// How a player will turn the frame. The result is stored as the frame is.
    pub orientation: Orientation,
    /// Regions of interest that an earlier stage found.
    pub regions: &'a [Rect],
    /// What the effect before this one knows of the frame.
    pub scene: Option<&'a Scene>,
    /// Whether to reuse the last analysis if the shot and the settings are the same, because the stream is late.
    pub save_time: bool,
    pub workers: Workers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The frame is already right, and must not be applied to.
    Unchanged,
    Changed,
}

/// What was done for one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// Whether it had an analysis of its own, and not an earlier frame's.
    pub analysed: bool,
    /// Whether it began a new shot. Only an effect that follows motion can tell.
    pub cut: bool,
    /// Whether this effect worked out the optical flow, and whether it tracked the faces. It does
    /// neither where an earlier effect has.
    pub estimated_flow: bool,
    pub tracked_faces: bool,
}

/// The frames that a stream will have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StreamFormat {
    pub info: FrameInfo,
    pub orientation: Orientation,
}

impl StreamFormat {
    pub(super) fn usable(self) -> Self {
        Self { info: self.info.with_usable_aspect(), ..self }
    }
}

pub trait Sealed {}

/// A video effect for one stream. [`process`](Self::process) each frame, or [`analyse`](Self::analyse) and then apply it.
///
/// Places are in fractions of the frame as it is stored. Only this crate can implement the trait.
pub trait Effect: Sealed + Sized + Send + 'static {
    type Settings: Clone + Default + PartialEq + Send + 'static;
    /// The models and images that the settings call for. They hold nothing of the stream's past.
    type Assets: Send + 'static;

    /// Whether the frame must never show. Such an effect is applied even if its analysis has failed.
    const CONCEALS: bool;

    /// Loads an effect, with each network where it is fastest.
    fn new(settings: &Self::Settings) -> Result<Self> {
        Self::load(settings, &Engine::default())
    }

    fn load(settings: &Self::Settings, engine: &Engine) -> Result<Self> {
        Ok(Self::with_assets(Self::load_assets(settings, engine, None)?))
    }

    /// Loads assets, which may be slow and may be done on any thread. With a `format` it also does what
    /// the first such frame would have to wait for.
    fn load_assets(
        settings: &Self::Settings,
        engine: &Engine,
        format: Option<StreamFormat>,
    ) -> Result<Self::Assets>;

    fn with_assets(assets: Self::Assets) -> Self;

    /// Goes on with other assets. Tracks and all else that the stream has learnt are kept.
    fn set_assets(&mut self, assets: Self::Assets);

    /// Whether assets that were loaded for `a` serve for `b`. An effect goes on with those that it has until
    /// it is given others. All other settings may change at any frame.
    fn same_assets(a: &Self::Settings, b: &Self::Settings) -> bool;

    /// Whether the assets for these settings have threads of their own, as many as their [`Engine`] allowed.
    fn has_threads(settings: &Self::Settings) -> bool;

    /// Whether these settings leave every frame alone, so that none need even be analysed.
    fn is_idle(settings: &Self::Settings) -> bool;

    /// Does ahead of time what the first frame of this format would have to wait for.
    fn prepare(&mut self, settings: &Self::Settings, format: StreamFormat, workers: Workers) -> Result<()>;

    fn analyse(&mut self, frame: &FrameRef, settings: &Self::Settings, context: &Context) -> Result<Outcome>;

    /// Writes the result for `source`, the frame last analysed, to a frame of the same description. After an
    /// error that holds a copy of `source`, unless the effect [conceals](Self::CONCEALS).
    fn apply(&mut self, source: &FrameRef, target: &mut FrameMut, workers: Workers) -> Result<()>;

    /// As [`apply`](Self::apply), with `frame` as both.
    fn apply_in_place(&mut self, frame: &mut FrameMut, workers: Workers) -> Result<()>;

    /// Analyses a frame and replaces it with the result. After an error the frame is as it was, unless the effect
    /// [conceals](Self::CONCEALS) it.
    fn process(
        &mut self,
        frame: &mut FrameMut,
        settings: &Self::Settings,
        context: &Context,
    ) -> Result<Outcome> {
        let outcome = self.analyse(&frame.view(), settings, context);
        if outcome.as_ref().map_or(Self::CONCEALS, |&outcome| outcome == Outcome::Changed) {
            self.apply_in_place(frame, context.workers)?;
        }
        outcome
    }

    /// What is known of the last result, for the next effect in a chain.
    fn scene(&self) -> Option<&Arc<Scene>>;

    /// The faces in the last result, or `None` if nothing has looked for any.
    fn faces(&self) -> Option<Vec<Face>>;

    /// Where a point of the last frame is in its result.
    fn locate(&self, point: Vec2) -> Vec2;

    fn report(&self) -> Report;
}
