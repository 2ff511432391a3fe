//! What every element does whatever its memory.

mod controls;
mod failure;
pub mod info;
mod latency;
mod loader;
mod options;
mod orientation;
mod qos;
mod runner;
mod stats;

use std::sync::{Arc, Mutex};

use gridfx::frame::FrameInfo;
use gst::glib;
use gst::prelude::*;
use gst_base::BaseTransform;
use gst_base::prelude::*;
use gst_base::subclass::base_transform::GenerateOutputSuccess;
use gst_base::subclass::prelude::*;
use gst_video::VideoInfo;

pub use self::controls::Controls;
pub use self::failure::Failure;
use self::failure::to_message;
use self::orientation::OrientationTags;
pub use self::runner::Runner;
use crate::kind::Kind;
use crate::{CAT, camera};

/// The part of a class that answers `BaseTransform`'s calls.
pub struct Base<K: Kind> {
    pub controls: Arc<Controls<K>>,
    /// It is held for a whole frame, and only the streaming thread wants it while frames flow.
    runner: Mutex<Option<Runner<K>>>,
    tags: Mutex<OrientationTags>,
}

impl<K: Kind> Default for Base<K> {
    fn default() -> Self {
        Self { controls: Arc::default(), runner: Mutex::default(), tags: Mutex::default() }
    }
}

impl<K: Kind> Base<K> {
    pub fn start(&self, element: &gst::Element) -> Result<(), gst::ErrorMessage> {
        let runner =
            Runner::start(element, Arc::clone(&self.controls)).map_err(|error| to_message(&error))?;
        *self.runner.lock().unwrap() = Some(runner);
        Ok(())
    }

    pub fn stop(&self) {
        *self.runner.lock().unwrap() = None;
        *self.tags.lock().unwrap() = OrientationTags::default();
    }

    /// `info` describes the frames that the effect will get.
    pub fn set_input(
        &self,
        element: &gst::Element,
        caps: &VideoInfo,
        info: FrameInfo,
    ) -> Result<(), gst::LoggableError> {
        let prepared =
            self.runner.lock().unwrap().as_mut().map_or(Ok(()), |runner| runner.set_input(caps, info));
        prepared.map_err(|error| {
            gst::loggable_error!(CAT, "Cannot prepare: {}", Failure::from(error).post(element))
        })
    }

    /// Makes the next frame a first one.
    pub fn restart(&self) {
        self.runner.lock().unwrap().iter_mut().for_each(Runner::forget);
    }

    pub fn sink_event(&self, imp: &impl BaseTransformImpl, event: gst::Event) -> bool {
        if matches!(event.type_(), gst::EventType::FlushStop | gst::EventType::StreamStart) {
            self.restart();
            self.controls.qos.lock().unwrap().relax();
        }
        let orientation =
            self.tags.lock().unwrap().advance(imp.obj().upcast_ref::<BaseTransform>().sink_pad(), &event);
        if let Some(orientation) = orientation {
            self.runner.lock().unwrap().iter_mut().for_each(|runner| runner.orientation = orientation);
        }
        imp.parent_sink_event(event)
    }

    /// The parent drops frames as soon as it hears that one was late, so it hears only when nothing else helps.
    pub fn src_event(&self, imp: &impl BaseTransformImpl, event: gst::Event) -> bool {
        let element = imp.obj();
        let element = element.upcast_ref::<BaseTransform>();
        if let gst::EventView::Qos(qos) = event.view()
            && let (kind, proportion, lateness, _) = qos.get()
            && kind != gst::QOSType::Throttle
            && element.property("qos")
            && self.controls.qos.lock().unwrap().absorbs(proportion, lateness)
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
                let ((live, min, max), own) = (query.result(), self.controls.latency.lock().unwrap().get());
                query.set(live, min + own, max.map(|max| max + own));
            }
            gst::QueryViewMut::Caps(query) if answered && direction == gst::PadDirection::Sink => {
                camera::steer(imp.obj().upcast_ref::<BaseTransform>().sink_pad(), query);
            }
            _ => {}
        }
        answered
    }

    /// Has `filter` turn the queued buffer into the output.
    pub fn generate_output(
        &self,
        imp: &impl BaseTransformImpl<ParentType: IsA<BaseTransform>>,
        filter: impl FnOnce(gst::Buffer, &mut Runner<K>) -> Result<gst::Buffer, Failure>,
    ) -> Result<GenerateOutputSuccess, gst::FlowError> {
        let Some(input) = imp.take_queued_buffer() else {
            return Ok(GenerateOutputSuccess::NoOutput);
        };
        if input.size() == 0 && input.flags().contains(gst::BufferFlags::GAP) {
            return Ok(GenerateOutputSuccess::Buffer(input));
        }
        let element = imp.obj();
        let element = element.upcast_ref::<BaseTransform>();
        if let Some(time) = element
            .segment()
            .downcast_ref::<gst::ClockTime>()
            .and_then(|segment| segment.to_stream_time(input.pts()))
        {
            // It fails only for a control source that has no value yet, which leaves the property as it is.
            let _: Result<(), glib::BoolError> = element.sync_values(time);
        }
        let mut runner = self.runner.lock().unwrap();
        let output =
            runner.as_mut().ok_or(gst::FlowError::Flushing)?.run(element, |runner| filter(input, runner));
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
