//! What is particular to one effect.

use std::time::Duration;

use glam::Vec2;

use super::api::{Outcome, StreamFormat};
use crate::face::{Face, Landmarker};
use crate::frame::{FrameMut, FrameRef, Preview};
use crate::scene::{Change, Needs, Scene};
use crate::{Engine, Rect, Result, Workers};

/// All that an analysis is given. Places are in fractions of the upright picture.
pub struct Analysis<'a, Settings> {
    pub settings: &'a Settings,
    pub preview: &'a Preview<'a>,
    pub scene: &'a Scene,
    /// The change and the time since the last analysis, which may be several frames ago.
    pub change: &'a Change,
    pub elapsed: Duration,
    pub regions: &'a [Rect],
    /// There if the effect needs faces.
    pub landmarker: Option<&'a mut Landmarker>,
    /// Whether the assets have been replaced since the last analysis.
    pub new_assets: bool,
    pub workers: Workers,
}

/// What the rendering of a frame is given, beside its pixels.
pub struct Rendering<'a, Settings> {
    pub settings: &'a Settings,
    /// This frame's own, even if the analysis is an earlier one's.
    pub scene: &'a Scene,
    pub workers: Workers,
}

/// One effect's work, and what it has learnt of its stream.
///
/// Under overload `analyse` is left out for some frames, so it sees only a [`Preview`]. Whatever depends on a
/// frame's own pixels is for `apply`.
pub trait Algorithm: Default + Send + 'static {
    type Settings: Clone + Default + PartialEq + Send + Sync + 'static;
    type Assets: Send + 'static;

    /// Whether it replaces the whole frame, bars and all, and never shows any of it.
    const CONCEALS: bool = false;

    fn needs(settings: &Self::Settings) -> Needs;

    /// Whether it has a use for faces in a frame that follows by `change`.
    fn wants_faces(&self, _: &Self::Assets, _: &Self::Settings, _change: &Change) -> bool {
        true
    }

    fn load(settings: &Self::Settings, engine: &Engine) -> Result<Self::Assets>;

    fn same_assets(a: &Self::Settings, b: &Self::Settings) -> bool;

    fn has_threads(_settings: &Self::Settings) -> bool {
        false
    }

    fn is_idle(_settings: &Self::Settings) -> bool {
        false
    }

    fn prepare(_: &mut Self::Assets, _: &Self::Settings, _: StreamFormat, _: Workers) -> Result<()> {
        Ok(())
    }

    fn analyse(&mut self, assets: &mut Self::Assets, analysis: Analysis<Self::Settings>) -> Result<Outcome>;

    /// Both frames are the picture alone, as it is stored. With no `source`, `target` is its own. It fails
    /// before it has written anything, or not at all.
    fn apply(
        &mut self,
        assets: &mut Self::Assets,
        source: Option<&FrameRef>,
        target: &mut FrameMut,
        rendering: &Rendering<Self::Settings>,
    ) -> Result<()>;

    /// The result's scene. It is asked for once a frame.
    fn carry(&mut self, scene: &Scene) -> Option<Scene> {
        Some(scene.relit())
    }

    /// The face that it has drawn, in fractions of the stored frame.
    fn drawn_face(&self) -> Option<Face> {
        None
    }

    /// Where a point of the upright picture goes.
    fn locate(&self, point: Vec2) -> Vec2 {
        point
    }
}
