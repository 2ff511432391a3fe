use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};

use gst::glib;
use gst_base::subclass::BaseTransformMode;
use gst_base::subclass::base_transform::GenerateOutputSuccess;
use gst_video::prelude::*;
use gst_video::subclass::prelude::*;

use super::caps;
use super::stream::Stream;
use crate::allocation::Demand;
use crate::base::{self, Base, CAT, Failure, Shared, info, metas};

static PROPERTIES: LazyLock<Shared> = LazyLock::new(base::shared_properties);

#[derive(Default)]
pub struct Filter {
    pub(super) base: Base,
    downstream_reads_strides: AtomicBool,
    demand: Mutex<Demand>,
    stream: Mutex<Option<Stream>>,
}

#[glib::object_subclass]
impl ObjectSubclass for Filter {
    const NAME: &'static str = "GstGridfxFilter";
    const ABSTRACT: bool = true;
    type Type = super::Filter;
    type ParentType = gst_video::VideoFilter;
}

impl ObjectImpl for Filter {
    fn properties() -> &'static [glib::ParamSpec] {
        PROPERTIES.specs()
    }

    fn property(&self, id: usize, spec: &glib::ParamSpec) -> glib::Value {
        PROPERTIES.get(&self.base, id, spec)
    }

    fn set_property(&self, id: usize, value: &glib::Value, _: &glib::ParamSpec) {
        PROPERTIES.set(&self.base, id, value);
    }
}

impl GstObjectImpl for Filter {}

impl ElementImpl for Filter {
    fn pad_templates() -> &'static [gst::PadTemplate] {
        static TEMPLATES: LazyLock<[gst::PadTemplate; 2]> =
            LazyLock::new(|| info::pad_templates(&caps::template(), &caps::template()));
        &*TEMPLATES
    }
}

impl BaseTransformImpl for Filter {
    // This makes the parent negotiate a pool, which allocates nothing until it is used.
    // `generate_output` chooses, buffer by buffer, between the pool and working in place.
    const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
    const PASSTHROUGH_ON_SAME_CAPS: bool = false;
    const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;

    fn start(&self) -> Result<(), gst::ErrorMessage> {
        self.base.start(self.obj().upcast_ref())
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        self.base.stop();
        *self.stream.lock().unwrap() = None;
        Ok(())
    }

    fn transform_caps(
        &self,
        _: gst::PadDirection,
        caps: &gst::Caps,
        filter: Option<&gst::Caps>,
    ) -> Option<gst::Caps> {
        Some(info::other_caps(caps, &caps::template(), filter))
    }

    fn fixate_caps(&self, direction: gst::PadDirection, caps: &gst::Caps, other: gst::Caps) -> gst::Caps {
        caps::keep_hdr(caps, self.parent_fixate_caps(direction, caps, caps::closest(caps, other)))
    }

    fn query(&self, direction: gst::PadDirection, query: &mut gst::QueryRef) -> bool {
        self.base.query(self, direction, query)
    }

    fn propose_allocation(
        &self,
        decided: Option<&gst::query::Allocation>,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        self.parent_propose_allocation(decided, query)?;
        query.add_allocation_meta::<gst_video::VideoCropMeta>(None);
        if self.stream.lock().unwrap().as_ref().is_some_and(Stream::can_forward) {
            self.demand.lock().unwrap().relay_to(query);
        }
        Ok(())
    }

    fn decide_allocation(&self, query: &mut gst::query::Allocation) -> Result<(), gst::LoggableError> {
        let reads_strides = query.find_allocation_meta::<gst_video::VideoMeta>().is_some();
        self.downstream_reads_strides.store(reads_strides, Ordering::Relaxed);
        *self.demand.lock().unwrap() = Demand::of(query);
        self.parent_decide_allocation(query)
    }

    fn sink_event(&self, event: gst::Event) -> bool {
        self.base.sink_event(self, event)
    }

    fn src_event(&self, event: gst::Event) -> bool {
        self.base.src_event(self, event)
    }

    fn transform_meta<'a>(
        &self,
        _: &mut gst::BufferRef,
        meta: gst::MetaRef<'a, gst::Meta>,
        _: &'a gst::BufferRef,
    ) -> bool {
        metas::survives(&meta)
    }

    fn generate_output(&self) -> Result<GenerateOutputSuccess, gst::FlowError> {
        self.base.generate_output(self, |input, turn| {
            let mut stream = self.stream.lock().unwrap();
            let stream = stream.as_mut().ok_or(Failure::Flow(gst::FlowError::NotNegotiated))?;
            let reads_strides = self.downstream_reads_strides.load(Ordering::Relaxed);
            stream.process(input, turn, reads_strides, |input| base::allocate(self, input))
        })
    }
}

impl VideoFilterImpl for Filter {
    fn set_info(
        &self,
        input_caps: &gst::Caps,
        input: &gst_video::VideoInfo,
        output_caps: &gst::Caps,
        output: &gst_video::VideoInfo,
    ) -> Result<(), gst::LoggableError> {
        gst::debug!(CAT, imp = self, "Filtering {input_caps} to {output_caps}");
        *self.stream.lock().unwrap() = Some(Stream::new(input, output, self.base.threads())?);
        self.base.set_input(input);
        Ok(())
    }
}
