//! Runs an element's effect from its start to its stop: its assets, its timing, its failures and its faces.

use std::mem::{Discriminant, discriminant};
use std::sync::Arc;
use std::time::{Duration, Instant};

use gridfx::frame::{FrameInfo, Orientation, Window};
use gridfx::{Context, Effect, Error, Outcome, Report, StreamFormat, Workers};
use gst::prelude::*;
use gst_base::BaseTransform;
use gst_base::prelude::*;
use gst_video::VideoInfo;

use super::controls::Controls;
use super::failure::{Failure, warn};
use super::loader::{Loader, Request};
use crate::CAT;
use crate::kind::{Kind, Settings};
use crate::metas::{self, FaceWriter};

/// How often a stream that waits for its first assets looks whether it has been stopped.
const POLL: Duration = Duration::from_millis(10);

pub struct Runner<K: Kind> {
    controls: Arc<Controls<K>>,
    effect: K::Effect,
    loader: Loader<K::Effect>,
    /// The properties, as they were when this frame began.
    request: Request<K::Effect>,
    input: Option<(VideoInfo, FrameInfo)>,
    pub orientation: Orientation,
    /// Whether a frame has gone through.
    streaming: bool,
    /// The last frame's timestamp, unless the next frame is a first one.
    last: Option<Option<gst::ClockTime>>,
    frame: Progress,
    /// The kinds of failure that have been reported for these caps and assets.
    warned: Vec<Discriminant<Error>>,
    faces: FaceWriter,
}

/// What has become of the frame in hand.
#[derive(Default)]
struct Progress {
    /// What the analysis gave, and what it did.
    analysis: Option<(Outcome, Report)>,
    analysis_time: Duration,
    error: Option<Error>,
    faces: usize,
}

impl<K: Kind> Runner<K> {
    const CONCEALS: bool = K::Effect::CONCEALS;

    pub fn start(element: &gst::Element, controls: Arc<Controls<K>>) -> gridfx::Result<Self> {
        let request = controls.request();
        let (assets, placements) = request.load(None)?;
        controls.reset();
        controls.announce(element, &placements);
        Ok(Self {
            controls,
            effect: K::Effect::with_assets(assets),
            loader: Loader::new(request.clone()),
            request,
            input: None,
            orientation: Orientation::Upright,
            streaming: false,
            last: None,
            frame: Progress::default(),
            warned: Vec::new(),
            faces: FaceWriter::default(),
        })
    }

    /// Takes new caps, and the frames that the effect will get with them. The picture goes on if they are the same.
    pub fn set_input(&mut self, caps: &VideoInfo, info: FrameInfo) -> gridfx::Result<()> {
        if self.input.replace((caps.clone(), info)).is_some_and(|(old, _)| old == *caps) {
            return Ok(());
        }
        self.forget();
        self.warned.clear();
        let format = StreamFormat { info, orientation: self.orientation };
        let prepared = self.effect.prepare(
            &self.loader.requested.settings,
            format,
            self.controls.request().options.workers(),
        );
        // On air, the frames themselves report what is wrong, and go on.
        if self.streaming { Ok(()) } else { prepared }
    }

    /// Makes the next frame a first one.
    pub fn forget(&mut self) {
        self.last = None;
    }

    pub fn workers(&self) -> Workers {
        self.request.options.workers()
    }

    /// Has `filter` turn one buffer into the output, and reports on it.
    pub fn run(
        &mut self,
        element: &BaseTransform,
        filter: impl FnOnce(&mut Self) -> Result<gst::Buffer, Failure>,
    ) -> Result<gst::Buffer, Failure> {
        self.refresh(element)?;
        let start = Instant::now();
        let output = filter(self);
        let (time, Progress { analysis, analysis_time, error, faces }) =
            (start.elapsed(), std::mem::take(&mut self.frame));
        let output = output?;
        let report = analysis.filter(|_| error.is_none()).map(|(_, report)| report);

        let mut stats = self.controls.stats.lock().unwrap();
        stats.count(report.unwrap_or_default());
        stats.frames += 1;
        stats.failed += u64::from(error.is_some());
        stats.analysis_time += analysis_time;
        stats.apply_time += time - analysis_time;
        (stats.last_frame_time, stats.faces) = (time, faces as u32);
        drop(stats);
        if let Some(error) = error.filter(|error| !self.warned.contains(&discriminant(error))) {
            self.warned.push(discriminant(&error));
            warn(
                element.upcast_ref(),
                &error,
                if Self::CONCEALS { "The portrait holds still" } else { "Frames pass unchanged" },
            );
        }
        let remark = if report.is_some_and(|report| report.analysed) { "" } else { ", with no analysis" };
        gst::log!(CAT, obj = element, "Frame took {} ns{remark}", time.as_nanos());
        // The time of a frame that reused an analysis says nothing of the latency.
        let reused = report.is_some_and(|report| !report.analysed);
        self.controls.qos.lock().unwrap().note(!reused);
        if !reused && self.controls.latency.lock().unwrap().observe(time) {
            drop(element.post_message(gst::message::Latency::builder().src(element).build()));
        }
        if self.request.options.post_messages {
            drop(element.post_message(self.faces.message(element, &output)));
        }
        self.faces.end_frame();
        Ok(output)
    }

    /// Takes the properties for a frame, and any assets that have been loaded for them. The first frame
    /// waits for those, and a bad one is an error. Later ones go on with the old assets.
    fn refresh(&mut self, element: &BaseTransform) -> Result<(), Failure> {
        loop {
            self.request = self.controls.request();
            if self.streaming {
                let old = self.loader.requested.options;
                (self.request.options.provider, self.request.options.device_id) =
                    (old.provider, old.device_id);
            }
            let format =
                self.input.as_ref().map(|&(_, info)| StreamFormat { info, orientation: self.orientation });
            self.loader.request(&self.request, format);
            let waits = !self.streaming && self.loader.is_busy();
            match self.loader.collect(if waits { POLL } else { Duration::ZERO }) {
                Some(Ok((assets, placements))) => {
                    self.effect.set_assets(assets);
                    self.controls.announce(element.upcast_ref(), &placements);
                    self.warned.clear();
                }
                Some(Err(error)) if self.streaming => {
                    warn(element.upcast_ref(), &error, "The old files stay in use")
                }
                Some(Err(error)) => return Err(error.into()),
                None => {}
            }
            if !waits {
                self.streaming = true;
                return Ok(());
            }
            // A pad that is being deactivated flushes first, and then waits for this thread.
            if [element.sink_pad(), element.src_pad()]
                .iter()
                .any(|pad| pad.pad_flags().contains(gst::PadFlags::FLUSHING))
            {
                return Err(Failure::Flow(gst::FlowError::Flushing));
            }
        }
    }

    /// Whether the frame is to be left alone, with no need to look at it.
    pub fn is_idle(&mut self) -> bool {
        let idle = K::Effect::is_idle(&self.request.settings);
        if idle {
            self.forget();
        }
        idle
    }

    /// The time since the last frame. Buffers that say nothing of time, in a stream with no frame rate, are separate photos.
    fn elapsed(&self, pts: Option<gst::ClockTime>) -> Option<Duration> {
        match (self.last?, pts, self.input.as_ref()?.0.fps()) {
            (Some(before), Some(now), _) if before != now => Some(now.absdiff(before).into()),
            (.., fps) if fps.numer() > 0 => {
                Some(Duration::from_secs(fps.denom() as u64) / fps.numer() as u32)
            }
            _ => None,
        }
    }

    /// Has the effect `analyse` the `window` of a buffer.
    pub fn analyse(
        &mut self,
        buffer: &gst::BufferRef,
        window: Window,
        analyse: impl FnOnce(&mut K::Effect, &Settings<K>, &Context) -> gridfx::Result<Outcome>,
    ) -> Result<Outcome, Failure> {
        if self.is_idle() {
            return Ok(Outcome::Unchanged);
        }
        let (start, scene) = (Instant::now(), metas::scene::read(buffer, window));
        let context = Context {
            elapsed: self.elapsed(buffer.pts()),
            orientation: self.orientation,
            regions: &metas::regions(buffer, window),
            scene: scene.as_deref(),
            save_time: self.controls.qos.lock().unwrap().should_save_time(),
            workers: self.workers(),
        };
        self.last = Some(buffer.pts());
        let outcome = analyse(&mut self.effect, &self.request.settings, &context);
        self.frame.analysis_time = start.elapsed();
        self.frame.analysis = outcome.as_ref().ok().map(|&outcome| (outcome, self.effect.report()));
        outcome.or_else(|error| self.fail(error))
    }

    /// Has the effect `apply` itself, and says whether it did.
    pub fn apply(
        &mut self,
        apply: impl FnOnce(&mut K::Effect, Workers) -> gridfx::Result<()>,
    ) -> Result<Outcome, Failure> {
        let workers = self.workers();
        apply(&mut self.effect, workers).map(|()| Outcome::Changed).or_else(|error| self.fail(error))
    }

    /// A failure is reported once, and the stream goes on. But a GL context that has failed can show no frame at all.
    fn fail(&mut self, error: Error) -> Result<Outcome, Failure> {
        if let Error::Gl(_) = error {
            return Err(error.into());
        }
        self.forget();
        self.frame.error = Some(error);
        Ok(if Self::CONCEALS { Outcome::Changed } else { Outcome::Unchanged })
    }

    /// Brings the output's metas up to date. `window` is the part of it that was filtered.
    pub fn annotate(&mut self, output: &mut gst::Buffer, window: Window) {
        let analysis = self.frame.analysis.filter(|_| self.frame.error.is_none());
        if analysis.is_some() || Self::CONCEALS {
            metas::scene::write(output, window, self.effect.scene());
        }
        let Some((outcome, report)) = analysis else { return };
        if outcome == Outcome::Changed {
            metas::move_boxes(output.make_mut(), window, |point| self.effect.locate(point));
        }
        let faces = self.effect.faces();
        self.frame.faces = faces.as_ref().map_or(0, Vec::len);
        if let Some(faces) = faces {
            self.faces.write(output, window, &faces, report.tracked_faces, Self::CONCEALS);
        }
    }
}
