//! What every element does whatever its memory: loading, timing, QoS, staying on air, and statistics.

mod failure;
pub mod info;
pub mod metas;
mod options;
mod pace;
mod stage;
mod stats;
mod turn;

use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use gridfx::Placement;
use gst::glib;
use gst::prelude::*;
use gst_base::prelude::*;
use gst_base::subclass::base_transform::GenerateOutputSuccess;
use gst_base::subclass::prelude::*;
use gst_video::VideoInfo;

pub use self::failure::Failure;
use self::failure::to_message;
use self::options::Options;
pub use self::options::{Shared, shared_properties};
use self::pace::Pace;
pub use self::stage::Input;
use self::stage::{Loaded, Loading, Stage};
use self::stats::Stats;
use self::turn::Run;
pub use self::turn::Turn;
use crate::camera;
use crate::kind::AnyEffect;

pub static CAT: LazyLock<gst::DebugCategory> = LazyLock::new(|| {
    gst::DebugCategory::new("gridfx", gst::DebugColorFlags::empty(), Some("gridfx video filters"))
});

type Starter = Box<dyn Fn(Options) -> Loading<Box<dyn Stage>> + Send + Sync>;

/// Only `run` is held for a whole frame, and only the streaming thread wants it while frames flow.
#[derive(Default)]
pub struct Base {
    starter: OnceLock<Starter>,
    options: Mutex<Options>,
    run: Mutex<Option<Run>>,
    pace: Mutex<Pace>,
    stats: Mutex<Stats>,
}

impl Base {
    /// Names the effect, and where its settings are kept.
    pub fn attach<E: AnyEffect>(&self, settings: Arc<Mutex<E::Settings>>) {
        self.starter
            .get_or_init(|| Box::new(move |options| Loaded::<E>::start(Arc::clone(&settings), options)));
    }

    fn options(&self) -> Options {
        *self.options.lock().unwrap()
    }

    pub fn threads(&self) -> u32 {
        self.options().n_threads
    }

    pub fn start(&self, element: &gst::Element) -> Result<(), gst::ErrorMessage> {
        let starter = self.starter.get().expect("attached by every subclass");
        let (stage, placements) = starter(self.options()).map_err(|error| to_message(&error))?;
        *self.run.lock().unwrap() = Some(Run::new(stage));
        *self.pace.lock().unwrap() = Pace::default();
        *self.stats.lock().unwrap() = Stats::default();
        self.announce(element, &placements);
        Ok(())
    }

    pub fn stop(&self) {
        *self.run.lock().unwrap() = None;
    }

    fn announce(&self, element: &gst::Element, placements: &[Placement]) {
        for Placement { network, provider, partial, reason } in placements {
            let share = if *partial { ", but for the operators that it leaves to the CPU" } else { "" };
            gst::info!(CAT, obj = element, "{network} runs on {provider}{share}: {reason}");
        }
        self.stats.lock().unwrap().place(placements);
        element.notify(options::ACTIVE_PROVIDER);
    }

    /// The picture goes on if only the output has changed.
    pub fn set_input(&self, info: &VideoInfo) {
        if let Some(run) = &mut *self.run.lock().unwrap() {
            run.set_input(info);
        }
    }

    /// Makes the next frame a first one.
    pub fn restart(&self) {
        if let Some(run) = &mut *self.run.lock().unwrap() {
            run.forget();
        }
    }

    pub fn sink_event(&self, imp: &impl BaseTransformImpl, event: gst::Event) -> bool {
        if matches!(event.type_(), gst::EventType::FlushStop | gst::EventType::StreamStart) {
            self.restart();
            self.pace.lock().unwrap().relax();
        }
        imp.parent_sink_event(event)
    }

    /// The parent drops frames as soon as it hears that one was late, so it hears only when nothing else helps.
    pub fn src_event(&self, imp: &impl BaseTransformImpl, event: gst::Event) -> bool {
        let element = imp.obj();
        let element = element.upcast_ref::<gst_base::BaseTransform>();
        if let gst::EventView::Qos(qos) = event.view()
            && let (kind, proportion, lateness, _) = qos.get()
            && kind != gst::QOSType::Throttle
            && element.property("qos")
            && self.pace.lock().unwrap().absorbs(proportion, lateness)
        {
            return element.sink_pad().push_event(event);
        }
        imp.parent_src_event(event)
    }

    pub fn query(
        &self,
        imp: &impl BaseTransformImpl,
        direction: gst::PadDirection,
        query: &mut gst::QueryRef,
    ) -> bool {
        let answered = BaseTransformImplExt::parent_query(imp, direction, query);
        match query.view_mut() {
            gst::QueryViewMut::Latency(query) if answered => {
                let ((live, least, most), own) = (query.result(), self.pace.lock().unwrap().latency());
                query.set(live, least + own, most.map(|most| most + own));
            }
            gst::QueryViewMut::Caps(query) if answered && direction == gst::PadDirection::Sink => {
                camera::steer(imp.obj().upcast_ref::<gst_base::BaseTransform>().sink_pad(), query);
            }
            _ => {}
        }
        answered
    }

    /// Has `filter` turn the queued buffer into the output.
    pub fn generate_output(
        &self,
        imp: &impl BaseTransformImpl<ParentType: IsA<gst_base::BaseTransform>>,
        filter: impl FnOnce(gst::Buffer, &mut Turn) -> Result<gst::Buffer, Failure>,
    ) -> Result<GenerateOutputSuccess, gst::FlowError> {
        let Some(input) = imp.take_queued_buffer() else {
            return Ok(GenerateOutputSuccess::NoOutput);
        };
        if input.size() == 0 && input.flags().contains(gst::BufferFlags::GAP) {
            return Ok(GenerateOutputSuccess::Buffer(input));
        }
        let element = imp.obj();
        let element = element.upcast_ref::<gst_base::BaseTransform>();
        if let Some(time) = element
            .segment()
            .downcast_ref::<gst::ClockTime>()
            .and_then(|segment| segment.to_stream_time(input.pts()))
        {
            // It fails only for a control source that has no value yet, which leaves the property as it is.
            let _: Result<(), glib::BoolError> = element.sync_values(time);
        }
        let mut run = self.run.lock().unwrap();
        let run = run.as_mut().ok_or(gst::FlowError::Flushing)?;
        let output = Turn::take(self, element.upcast_ref(), run, input.pts(), |turn| filter(input, turn));
        output.map(GenerateOutputSuccess::Buffer).map_err(|failure| failure.post(element.upcast_ref()))
    }
}

/// A buffer from the negotiated pool, with the input's timing, flags and metas.
pub fn allocate(imp: &impl BaseTransformImpl, input: &gst::BufferRef) -> Result<gst::Buffer, Failure> {
    use gst_base::subclass::base_transform::{InputBuffer, PrepareOutputBufferSuccess};
    match imp.parent_prepare_output_buffer(InputBuffer::Readable(input)).map_err(Failure::Flow)? {
        PrepareOutputBufferSuccess::Buffer(output) => Ok(output),
        PrepareOutputBufferSuccess::InputBuffer => Err(Failure::Flow(gst::FlowError::NotSupported)),
    }
}
