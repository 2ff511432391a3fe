//! What the elements tell upstream of the buffers that downstream holds.

mod support;

use gst::prelude::*;
use gst_video::VideoFormat;
use support::*;

/// As many as x264 holds back by default.
const HELD: u32 = 41;

fn rig(description: &str, held: Option<u32>) -> Rig {
    let rig = Rig::new(description, &info(VideoFormat::Nv12, 64, 48));
    if let Some(held) = held {
        propose_pool(&rig.element, None, held);
    }
    rig
}

#[test]
fn a_pool_of_the_size_that_is_asked_for_never_runs_dry() {
    let idle = subjects().into_iter().map(|subject| format!("{} strength=0", subject.description));
    for description in subjects().into_iter().map(|subject| subject.description).chain(idle) {
        let mut rig = rig(&description, Some(HELD));
        let buffers = proposed_minimum(&rig.element).unwrap() + 1;
        let pool = gst::BufferPool::new();
        let mut config = pool.config();
        config.set_params(None, rig.info.size() as u32, buffers, buffers);
        pool.set_config(config).unwrap();
        pool.set_active(true).unwrap();
        let no_wait = gst::BufferPoolAcquireParams::with_flags(gst::BufferPoolAcquireFlags::DONTWAIT);
        let mut encoder = std::collections::VecDeque::new();
        for frame in 0..HELD + 3 {
            let Ok(mut buffer) = pool.acquire_buffer(Some(&no_wait)) else {
                panic!("{description} stalls at frame {frame}")
            };
            buffer.make_mut().map_writable().unwrap().fill(128);
            encoder.push_front(rig.push(buffer));
            encoder.truncate(HELD as usize);
        }
    }
}

#[test]
fn no_pool_is_proposed_when_downstream_proposes_none() {
    assert_eq!(proposed_minimum(&rig("wideportrait", None).element), None);
}

#[test]
fn an_element_that_converts_holds_none_of_upstreams_buffers() {
    let mut rig = rig("wideportrait", Some(HELD));
    rig.harness.set_sink_caps_str("video/x-raw,format=BGRx");
    rig.filter(&scene(64, 48));
    assert_eq!(proposed_minimum(&rig.element), Some(0));
}
