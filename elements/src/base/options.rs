//! The properties that every element has.

use gridfx::{Engine, Provider, Workers};
use gst::glib::{self, ParamSpec};
use gst::prelude::*;

use crate::properties::{Property, mirror_enum};

pub const ACTIVE_PROVIDER: &str = "active-provider";
pub const STATS: &str = "stats";

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub n_threads: u32,
    pub provider: Provider,
    pub device_id: u32,
    pub post_messages: bool,
}

impl Options {
    pub fn workers(self) -> Workers {
        Workers::new(self.n_threads as usize)
    }

    pub fn engine(self) -> Engine {
        Engine::new(self.provider, self.device_id, self.workers())
    }
}

mirror_enum!(ExecutionProvider("GstGridfxExecutionProvider") for Provider {
    Auto("auto", "A real GPU for each network that it speeds up, and otherwise the CPU"),
    Cpu("cpu", "The CPU"),
    Cuda("cuda", "An NVIDIA GPU, through CUDA"),
    TensorRt("tensorrt", "An NVIDIA GPU, through TensorRT"),
    WebGpu("webgpu", "Any GPU, through Vulkan"),
});

pub fn properties() -> Vec<Property<Options>> {
    let all = 0..=i32::MAX as u32;
    vec![
        Property::unsigned(
            ["n-threads", "Threads", "Most threads to use (0 = one for each core)"],
            |it| &mut it.n_threads,
            all.clone(),
        ),
        Property::choice(
            ["execution-provider", "Execution provider", "Where networks run"],
            |it: &mut Options| &mut it.provider,
        )
        .before_playing(),
        Property::unsigned(
            ["device-id", "Device", "Which of the provider's GPUs to use, from 0"],
            |it: &mut Options| &mut it.device_id,
            all,
        )
        .before_playing(),
        Property::boolean(["post-messages", "Post messages", "Post each frame's faces on the bus"], |it| {
            &mut it.post_messages
        }),
    ]
}

pub fn read_only_specs() -> [ParamSpec; 2] {
    [
        glib::ParamSpecString::builder(ACTIVE_PROVIDER)
            .nick("Active provider")
            .blurb("The execution provider in use, or none if there is no network")
            .default_value("none")
            .read_only()
            .build(),
        glib::ParamSpecBoxed::builder::<gst::Structure>(STATS)
            .nick("Statistics")
            .blurb("Frames, times, faces and cuts since the element started")
            .read_only()
            .build(),
    ]
}
