//! Takes a frame through its scene's analysis and an algorithm.

use std::sync::Arc;
use std::time::Duration;

use glam::Vec2;

use super::algorithm::{Algorithm, Analysis, Rendering};
use super::api::{Context, Effect, Outcome, Report, Sealed, StreamFormat};
use crate::frame::{FrameBuf, FrameInfo, FrameMut, FrameRef, Preview, luma_of};
use crate::scene::{Analyser, Change, Models, Needs, Picture, Scene, Source, miniature};
use crate::workers::side_by_side;
use crate::{Engine, Error, Face, Result, Workers};

/// The type of every [`Effect`]. Each effect's module has a name for its own.
pub struct Filter<A: Algorithm> {
    pub(super) algorithm: A,
    pub(super) assets: Assets<A>,
    new_assets: bool,
    analyser: Analyser,
    /// The frame last given.
    pub(super) frame: Option<Analysed<A::Settings>>,
    /// The change and the time over the frames that have had no analysis of their own.
    backlog: (Option<Change>, Duration),
    luma: Option<FrameBuf>,
    pub(super) miniature: Option<FrameBuf>,
}

pub struct Assets<A: Algorithm> {
    pub(super) own: A::Assets,
    scene: Models,
}

pub(super) struct Analysed<Settings> {
    settings: Settings,
    scene: Scene,
    /// The part of the frame that the algorithm is applied to.
    pub target: Picture,
    /// `None` after an error.
    outcome: Option<Outcome>,
    result: Option<Arc<Scene>>,
    report: Report,
}

impl<Settings> Analysed<Settings> {
    pub fn rendering(&self, workers: Workers) -> Rendering<'_, Settings> {
        Rendering { settings: &self.settings, scene: &self.scene, workers }
    }
}

pub(super) fn nothing_analysed() -> Error {
    Error::Frame("it has not been analysed".into())
}

impl<A: Algorithm> Filter<A> {
    /// Begins a frame. From here on a concealing effect can draw, whatever fails. Gives the frame before.
    pub(super) fn begin(
        &mut self,
        info: &FrameInfo,
        settings: &A::Settings,
        context: &Context,
    ) -> Option<Analysed<A::Settings>> {
        let whole = Picture::whole(info, context.orientation);
        let (settings, report) = (settings.clone(), Report::default());
        self.frame.replace(Analysed {
            settings,
            scene: Scene::of(whole),
            target: whole,
            outcome: None,
            result: None,
            report,
        })
    }

    /// The picture in the frame that has been begun. `copy` is that frame at any size, if `needs` has a picture.
    pub(super) fn find_picture(
        &mut self,
        copy: &FrameRef,
        needs: &Needs,
        before: Option<&Analysed<A::Settings>>,
        context: &Context,
    ) -> Picture {
        let whole = self.frame.as_ref().expect("begun").target;
        match context.scene.map(|scene| scene.picture).filter(|picture| picture.has_frame_of(&whole)) {
            Some(picture) => picture,
            None if needs.picture => {
                let continues =
                    context.elapsed.is_some() && before.is_some_and(|it| it.target.has_frame_of(&whole));
                self.analyser.find_picture(copy, whole, continues)
            }
            None => whole,
        }
    }

    /// Makes the scene of the frame that has been begun, and analyses it. `part` is its `picture`, at any size.
    pub(super) fn analyse_picture(
        &mut self,
        picture: Picture,
        part: FrameRef,
        has_miniature: bool,
        before: Option<Analysed<A::Settings>>,
        context: &Context,
    ) -> Result<Outcome> {
        let Self { algorithm, assets, frame, .. } = self;
        let frame = frame.as_mut().expect("begun");
        let (needs, workers) = (A::needs(&frame.settings), context.workers);
        if needs.picture && !A::CONCEALS {
            frame.target = picture;
        }
        let preview = &Preview::new(part, picture.orientation);
        let miniature = self.miniature.as_ref().filter(|_| has_miniature);
        let source = Source {
            picture,
            preview,
            miniature: miniature.map(|it| Preview::new(it.view(), picture.orientation)),
            arrived: context.scene,
            elapsed: context.elapsed,
            save_time: context.save_time,
            workers,
        };
        let (scene, work) = self.analyser.advance(&mut assets.scene, &source, &needs, |change| {
            algorithm.wants_faces(&assets.own, &frame.settings, change)
        })?;
        frame.scene = scene;

        let step = if needs.motion { frame.scene.change().clone() } else { Change::Start };
        let cut = matches!(step, Change::Cut);
        let goes_on = if needs.motion { step.motion().is_some() } else { context.elapsed.is_some() };
        let elapsed =
            context.elapsed.map_or(Duration::ZERO, |elapsed| elapsed + std::mem::take(&mut self.backlog.1));
        let change = if let Change::Flash = step { step } else { step.after(self.backlog.0.take()) };
        let reusable = before
            .filter(|before| (before.scene.picture, &before.settings) == (picture, &frame.settings))
            .and_then(|before| before.outcome)
            .filter(|_| context.save_time && goes_on && !self.new_assets);
        let outcome = if let Some(outcome) = reusable {
            self.backlog = (Some(change), elapsed);
            outcome
        } else {
            let regions: Vec<_> =
                context.regions.iter().map(|it| it.mapped(|point| picture.to_picture(point))).collect();
            let analysis = Analysis {
                settings: &frame.settings,
                preview,
                scene: &frame.scene,
                change: &change,
                elapsed,
                regions: &regions,
                landmarker: assets.scene.faces.as_mut().map(|models| &mut models.landmarker),
                new_assets: std::mem::take(&mut self.new_assets),
                workers,
            };
            algorithm.analyse(&mut assets.own, analysis)?
        };
        frame.report = Report {
            analysed: reusable.is_none(),
            cut,
            estimated_flow: work.flow,
            tracked_faces: work.faces,
        };
        let known = needs.picture || context.scene.is_some_and(|scene| scene.picture == picture);
        frame.result = algorithm.carry(&frame.scene).filter(|_| known).map(Arc::new);
        Ok(*frame.outcome.insert(outcome))
    }

    fn render(&mut self, source: Option<&FrameRef>, target: &mut FrameMut, workers: Workers) -> Result<()> {
        let frame = self.frame.as_ref().ok_or_else(nothing_analysed)?;
        let window = frame.target.window(target.info());
        if let Some(source) = source.filter(|_| frame.target.has_bars()) {
            target.copy_around(source, window, workers);
        }
        let (part, rendering) = (source.map(|source| source.part(window)), frame.rendering(workers));
        let mut target = target.view_mut().into_part(window);
        let applied = self.algorithm.apply(&mut self.assets.own, part.as_ref(), &mut target, &rendering);
        if let Some(part) = part.filter(|_| applied.is_err() && !A::CONCEALS) {
            target.copy_from(&part, workers);
        }
        applied
    }
}

impl<A: Algorithm> Sealed for Filter<A> {}

impl<A: Algorithm> Effect for Filter<A> {
    type Settings = A::Settings;
    type Assets = Assets<A>;

    const CONCEALS: bool = A::CONCEALS;

    fn load_assets(
        settings: &A::Settings,
        engine: &Engine,
        format: Option<StreamFormat>,
    ) -> Result<Assets<A>> {
        let (own, scene) =
            side_by_side(|| A::load(settings, engine), || Models::load(&A::needs(settings), engine));
        let mut assets = Assets { own: own?, scene: scene? };
        if let Some(format) = format {
            A::prepare(&mut assets.own, settings, format.usable(), engine.workers())?;
        }
        Ok(assets)
    }

    fn with_assets(assets: Assets<A>) -> Self {
        Self {
            algorithm: A::default(),
            assets,
            new_assets: true,
            analyser: Analyser::default(),
            frame: None,
            backlog: Default::default(),
            luma: None,
            miniature: None,
        }
    }

    fn set_assets(&mut self, assets: Assets<A>) {
        (self.assets, self.new_assets) = (assets, true);
    }

    fn same_assets(a: &A::Settings, b: &A::Settings) -> bool {
        A::same_assets(a, b) && A::needs(a).has_models_of(&A::needs(b))
    }

    fn has_threads(settings: &A::Settings) -> bool {
        A::has_threads(settings)
    }

    fn is_idle(settings: &A::Settings) -> bool {
        A::is_idle(settings)
    }

    fn prepare(&mut self, settings: &A::Settings, format: StreamFormat, workers: Workers) -> Result<()> {
        A::prepare(&mut self.assets.own, settings, format.usable(), workers)
    }

    fn analyse(&mut self, frame: &FrameRef, settings: &A::Settings, context: &Context) -> Result<Outcome> {
        let (needs, before) = (A::needs(settings), self.begin(frame.info(), settings, context));
        let picture = self.find_picture(frame, &needs, before.as_ref(), context);
        let part = frame.part(picture.window(frame.info()));
        if needs.exact_motion {
            miniature::make(
                &luma_of(&part, &mut self.luma, context.workers),
                &mut self.miniature,
                context.workers,
            );
        }
        self.analyse_picture(picture, part, needs.exact_motion, before, context)
    }

    fn apply(&mut self, source: &FrameRef, target: &mut FrameMut, workers: Workers) -> Result<()> {
        self.render(Some(source), target, workers)
    }

    fn apply_in_place(&mut self, frame: &mut FrameMut, workers: Workers) -> Result<()> {
        self.render(None, frame, workers)
    }

    fn scene(&self) -> Option<&Arc<Scene>> {
        self.frame.as_ref()?.result.as_ref()
    }

    fn faces(&self) -> Option<Vec<Face>> {
        if A::CONCEALS {
            return Some(self.algorithm.drawn_face().into_iter().collect());
        }
        let Scene { picture, faces, .. } = &**self.scene()?;
        let in_frame = |face: &Face| {
            Some(Face { bounds: face.bounds.visible()?.mapped(|point| picture.to_frame(point)), ..*face })
        };
        Some(faces.as_ref()?.iter().filter(|face| !face.departed).filter_map(in_frame).collect())
    }

    fn locate(&self, point: Vec2) -> Vec2 {
        let picture = self.frame.as_ref().map(|frame| frame.target);
        let Some(picture) = picture.filter(|it| !it.has_bars() || it.area.contains(point)) else {
            return point;
        };
        let upright = picture.to_picture(point);
        Some(self.algorithm.locate(upright))
            .filter(|&moved| moved != upright)
            .map_or(point, |moved| picture.to_frame(moved))
    }

    fn report(&self) -> Report {
        self.frame.as_ref().map(|frame| frame.report).unwrap_or_default()
    }
}
