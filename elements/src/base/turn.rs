//! One frame's way through the effect.

use std::mem::{Discriminant, discriminant};
use std::time::{Duration, Instant};

use gridfx::frame::{FrameInfo, Window};
use gridfx::{Context, Error, Outcome, Rect, Workers};
use gst::prelude::*;
use gst_video::VideoInfo;

use super::failure::warn;
use super::stage::{Input, Stage};
use super::{Base, CAT, Failure, metas};

/// What lasts from an element's start to its stop.
pub struct Run {
    stage: Box<dyn Stage>,
    input: Option<VideoInfo>,
    streaming: bool,
    /// The last analysis, unless the next frame is a first one.
    last: Option<Analysis>,
    /// The kinds of failure that have been reported for these caps and files.
    warned: Vec<Discriminant<Error>>,
}

struct Analysis {
    pts: Option<gst::ClockTime>,
    /// The frames that it can be applied to again. An effect that has since been replaced has none.
    repeatable_for: Option<FrameInfo>,
    outcome: Outcome,
}

impl Run {
    pub fn new(stage: Box<dyn Stage>) -> Self {
        Self { stage, input: None, streaming: false, last: None, warned: Vec::new() }
    }

    pub fn set_input(&mut self, info: &VideoInfo) {
        if self.input.replace(info.clone()).as_ref() != Some(info) {
            self.forget();
            self.warned.clear();
        }
    }

    pub fn forget(&mut self) {
        self.last = None;
    }

    /// Buffers that say nothing of time, in a stream with no frame rate, are separate photos.
    fn elapsed(&self, pts: Option<gst::ClockTime>) -> Option<Duration> {
        match (self.last.as_ref()?.pts, pts, self.input.as_ref()?.fps()) {
            (Some(before), Some(now), _) if before != now => Some(now.absdiff(before).into()),
            (.., fps) if fps.numer() > 0 => {
                Some(Duration::from_secs(fps.denom() as u64) / fps.numer() as u32)
            }
            _ => None,
        }
    }
}

pub struct Turn<'a> {
    base: &'a Base,
    element: &'a gst::Element,
    run: &'a mut Run,
    pts: Option<gst::ClockTime>,
    pub workers: Workers,
    analysis_time: Option<Duration>,
    /// Whether the frame reused the last analysis, so that its time says nothing of the latency.
    repeated: bool,
    faces: usize,
}

impl<'a> Turn<'a> {
    pub(super) fn take(
        base: &'a Base,
        element: &'a gst::Element,
        run: &'a mut Run,
        pts: Option<gst::ClockTime>,
        filter: impl FnOnce(&mut Self) -> Result<gst::Buffer, Failure>,
    ) -> Result<gst::Buffer, Failure> {
        let (start, options) = (Instant::now(), base.options());
        match run.stage.refresh(options, run.streaming) {
            Some(Ok(placements)) => {
                base.announce(element, &placements);
                run.warned.clear();
                run.last.iter_mut().for_each(|last| last.repeatable_for = None);
            }
            Some(Err(error)) if run.streaming => warn(element, &error, "The old files stay in use"),
            Some(Err(error)) => return Err(error.into()),
            None => {}
        }
        run.streaming = true;
        let mut turn = Self {
            base,
            element,
            run,
            pts,
            workers: options.workers(),
            analysis_time: None,
            repeated: false,
            faces: 0,
        };
        let output = filter(&mut turn)?;

        let (time, analysis_time) = (start.elapsed(), turn.analysis_time.unwrap_or_default());
        let mut stats = base.stats.lock().unwrap();
        stats.frames += 1;
        stats.analysis_time += analysis_time;
        stats.apply_time += time - analysis_time;
        (stats.last_frame_time, stats.faces) = (time, turn.faces as u32);
        drop(stats);
        let remark = if turn.analysis_time.is_none() { ", with no analysis" } else { "" };
        gst::log!(CAT, obj = element, "Frame took {} ns{remark}", time.as_nanos());
        if !turn.repeated && base.pace.lock().unwrap().observe(time) {
            drop(element.post_message(gst::message::Latency::builder().src(element).build()));
        }
        Ok(output)
    }

    pub fn stage(&mut self) -> &mut dyn Stage {
        &mut *self.run.stage
    }

    /// Whether the frame is to be left alone, with no need to look at it.
    pub fn is_idle(&mut self) -> bool {
        let idle = self.run.stage.is_idle();
        if idle {
            self.run.forget();
        }
        idle
    }

    /// An analysis that fails is reported once, and the stream goes on.
    pub fn analyse(&mut self, input: Input, regions: &[Rect]) -> Result<Outcome, Failure> {
        if self.is_idle() {
            return Ok(Outcome::Unchanged);
        }
        let (start, info, run) = (Instant::now(), input.info(), &mut *self.run);
        let repeatable =
            run.last.as_ref().filter(|last| last.repeatable_for == Some(info)).map(|last| last.outcome);
        if let (true, Some(outcome)) =
            (self.base.pace.lock().unwrap().repeats(repeatable.is_some()), repeatable)
        {
            self.repeated = true;
            return Ok(outcome);
        }
        let context = Context { elapsed: run.elapsed(self.pts), regions, workers: self.workers };
        let result = run.stage.analyse(input, &context);
        self.analysis_time = Some(start.elapsed());
        run.last = result.as_ref().ok().map(|&outcome| Analysis {
            pts: self.pts,
            repeatable_for: Some(info),
            outcome,
        });
        let mut stats = self.base.stats.lock().unwrap();
        match result {
            Ok(outcome) => {
                stats.analysed += 1;
                stats.cuts += u64::from(run.stage.was_cut());
                Ok(outcome)
            }
            // A GL context that has failed can show no frame at all.
            Err(error @ Error::Gl(_)) => Err(error.into()),
            Err(error) => {
                stats.failed += 1;
                drop(stats);
                let conceals = run.stage.conceals();
                if !run.warned.contains(&discriminant(&error)) {
                    run.warned.push(discriminant(&error));
                    warn(
                        self.element,
                        &error,
                        if conceals { "The portrait holds still" } else { "Frames pass unchanged" },
                    );
                }
                Ok(if conceals { Outcome::Changed } else { Outcome::Unchanged })
            }
        }
    }

    /// Moves the regions from upstream with the picture, and adds the faces. `window` is what was filtered.
    pub fn mark_regions(&mut self, output: &mut gst::Buffer, window: Window) {
        let Some(Analysis { outcome, .. }) = self.run.last else { return };
        if outcome == Outcome::Changed {
            metas::move_regions(output.make_mut(), window, |point| self.run.stage.locate(point));
        }
        let faces = self.run.stage.faces();
        self.faces = faces.len();
        metas::add_faces(output, window, faces);
    }
}
