//! Makes each frame's scene, from the parts that arrive with it and those that it works out.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::bars::Bars;
use super::people::{Matte, MatteTracker};
use super::picture::Picture;
use super::shots::{Change, ShotDetector};
use super::value::{Scene, Step};
use crate::face::{Face, FaceModels, FaceTracker, Segmenter};
use crate::frame::{FrameRef, Preview};
use crate::workers::side_by_side;
use crate::{Engine, Result, Workers};

/// The parts of a scene that an effect asks for.
#[derive(Clone, Default, PartialEq)]
pub struct Needs {
    /// The picture inside any black bars. Without this it is the whole frame.
    pub picture: bool,
    pub motion: bool,
    /// Whether the motion must be the same to the bit on a CPU and a GPU.
    pub exact_motion: bool,
    /// Whether it must give the changes in this picture's own light.
    pub light: bool,
    pub faces: bool,
    /// A face detector in place of the installed one.
    pub detector_file: Option<PathBuf>,
    pub people: bool,
}

impl Needs {
    pub fn has_models_of(&self, other: &Self) -> bool {
        (self.faces, &self.detector_file, self.people) == (other.faces, &other.detector_file, other.people)
    }
}

/// The networks that a scene's parts take.
pub struct Models {
    pub faces: Option<FaceModels>,
    segmenter: Option<Arc<Mutex<Segmenter>>>,
}

impl Models {
    pub fn load(needs: &Needs, engine: &Engine) -> Result<Self> {
        let (faces, segmenter) = side_by_side(
            || needs.faces.then(|| FaceModels::load(engine, needs.detector_file.as_deref())),
            || needs.people.then(|| Segmenter::load(engine).map(|it| Arc::new(it.into()))),
        );
        Ok(Self { faces: faces.transpose()?, segmenter: segmenter.transpose()? })
    }
}

/// One frame, as the analyser is given it.
pub struct Source<'a> {
    pub picture: Picture,
    pub preview: &'a Preview<'a>,
    /// What motion is measured in, if that is not the preview.
    pub miniature: Option<Preview<'a>>,
    /// What an earlier effect has worked out.
    pub arrived: Option<&'a Scene>,
    pub elapsed: Option<Duration>,
    /// Whether to leave out the looks of the networks that can be put off.
    pub save_time: bool,
    pub workers: Workers,
}

/// Which parts were worked out for a frame, and not taken from an earlier effect.
#[derive(Clone, Copy, Default)]
pub struct Work {
    pub flow: bool,
    pub faces: bool,
}

pub struct Analyser {
    id: u64,
    frames: u64,
    bars: Bars,
    shots: ShotDetector,
    /// The last frame's picture, if its motion was asked for, and the source and index of any step that came with it.
    last: Option<(Picture, Option<(u64, u64)>)>,
    tracker: FaceTracker,
    /// Whether the tracker has seen the last frame.
    tracking: bool,
    /// The last faces of this shot, whoever found them.
    known_faces: Vec<Face>,
    matte: MatteTracker,
    last_matte: Option<Matte>,
}

impl Default for Analyser {
    fn default() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self {
            id: COUNT.fetch_add(1, Ordering::Relaxed),
            frames: 0,
            bars: Bars::default(),
            shots: ShotDetector::default(),
            last: None,
            tracker: FaceTracker::default(),
            tracking: false,
            known_faces: Vec::new(),
            matte: MatteTracker::default(),
            last_matte: None,
        }
    }
}

impl Analyser {
    /// The picture in `frame`, which may be a reduced copy of the frame that `whole` covers.
    pub fn find_picture(&mut self, frame: &FrameRef, whole: Picture, continues: bool) -> Picture {
        if !continues {
            self.bars = Bars::default();
        }
        let mut picture = whole;
        picture.area = self.bars.advance(frame);
        picture
    }

    /// Makes the next frame a first one.
    pub fn forget(&mut self) {
        (self.last, self.tracking) = (None, false);
    }

    /// `wants_faces` is asked once the change is known, if `needs` has faces.
    pub fn advance(
        &mut self,
        models: &mut Models,
        source: &Source,
        needs: &Needs,
        wants_faces: impl FnOnce(&Change) -> bool,
    ) -> Result<(Scene, Work)> {
        let arrived = source.arrived.filter(|scene| scene.picture == source.picture);
        let mut scene = arrived.cloned().unwrap_or_else(|| Scene::of(source.picture));
        let mut work = Work::default();
        if !needs.motion {
            self.forget();
            return Ok((scene, work));
        }
        scene.step = Some(self.step(source, scene.step.as_ref(), needs, &mut work));
        let change = scene.change().clone();
        if matches!(change, Change::Start | Change::Cut) {
            self.known_faces.clear();
        }

        let face_models =
            models.faces.as_mut().filter(|_| needs.faces && scene.faces.is_none() && wants_faces(&change));
        work.faces = face_models.is_some();
        let was_tracking = std::mem::take(&mut self.tracking);
        if let Some(models) = face_models {
            let Source { preview, save_time, workers, .. } = *source;
            match &change {
                Change::Flash => {}
                Change::Moved { motion, .. } if was_tracking => {
                    self.tracker.follow(models, preview, motion, save_time, workers)?
                }
                _ => self.tracker.search(models, preview, &self.known_faces, workers)?,
            }
            self.tracking = was_tracking || !matches!(change, Change::Flash);
            scene.faces = self.tracking.then(|| self.tracker.faces());
        }
        if let Some(faces) = &scene.faces {
            self.known_faces.clone_from(faces);
        }

        let last_matte = self.last_matte.take();
        if let Some(segmenter) = models.segmenter.as_ref().filter(|_| needs.people && scene.people.is_none())
        {
            let motion = change.motion().filter(|_| last_matte.is_some());
            self.last_matte = match change {
                Change::Flash => last_matte,
                // With nobody in view, the segmenter finds people in furniture.
                _ if scene.faces().is_empty() => None,
                _ => Some(self.matte.advance(
                    segmenter,
                    source.preview,
                    motion,
                    source.save_time,
                    source.workers,
                )?),
            };
            scene.people.clone_from(&self.last_matte);
        }
        Ok((scene, work))
    }

    /// The step that arrived, if it starts from the last frame that came this way. Otherwise one of its own.
    fn step(&mut self, source: &Source, arrived: Option<&Step>, needs: &Needs, work: &mut Work) -> Step {
        let serial = arrived.map(|step| (step.source, step.index));
        let last = self.last.replace((source.picture, serial));
        let last =
            last.filter(|(picture, _)| source.elapsed.is_some() && picture.has_frame_of(&source.picture));
        let last_serial = last.and_then(|(_, serial)| serial);
        self.frames += 1;
        if let Some(step) = arrived.filter(|step| step.light_holds || !needs.light) {
            let follows = last_serial.map(|(source, index)| (source, index + 1)) == serial;
            if follows || last.is_none() {
                self.shots.forget();
                return Step {
                    change: if follows { step.change.clone() } else { Change::Start },
                    ..step.clone()
                };
            }
        }

        work.flow = true;
        let same_picture = last.is_some_and(|(picture, _)| picture == source.picture);
        let picture = source.miniature.as_ref().unwrap_or(source.preview);
        let change =
            match self.shots.advance(picture, source.elapsed.filter(|_| same_picture), source.workers) {
                // There was a frame before, with other bars or with a step that arrived. People have not changed for that.
                Change::Start if last.is_some() => {
                    let switched = serial.zip(last_serial).is_some_and(|(now, before)| now.0 != before.0);
                    let cut = arrived.is_some_and(|step| matches!(step.change, Change::Cut));
                    if switched || cut { Change::Cut } else { Change::Jump }
                }
                change => change,
            };
        Step { source: self.id, index: self.frames, change, light_holds: true }
    }
}
