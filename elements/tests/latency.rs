//! The latency that the elements report. No test here depends on the machine's speed.

mod support;

use std::time::Duration;

use gst::prelude::*;
use gst::subclass::prelude::*;
use gst::{ClockTime, glib};
use gst_video::VideoFormat;
use support::*;

const DELAY: ClockTime = ClockTime::from_mseconds(40);

glib::wrapper! {
    /// A pool that makes each frame take `DELAY` at least.
    pub struct SlowPool(ObjectSubclass<SlowPoolImp>) @extends gst::BufferPool, gst::Object;
}

#[derive(Default)]
pub struct SlowPoolImp;

#[glib::object_subclass]
impl ObjectSubclass for SlowPoolImp {
    const NAME: &'static str = "SlowPool";
    type Type = SlowPool;
    type ParentType = gst::BufferPool;
}

impl ObjectImpl for SlowPoolImp {}

impl GstObjectImpl for SlowPoolImp {}

impl BufferPoolImpl for SlowPoolImp {
    fn acquire_buffer(
        &self,
        params: Option<&gst::BufferPoolAcquireParams>,
    ) -> Result<gst::Buffer, gst::FlowError> {
        std::thread::sleep(Duration::from(DELAY));
        self.parent_acquire_buffer(params)
    }
}

fn rig(description: &str) -> Rig {
    let mut rig = Rig::new(description, &info(VideoFormat::I420, 64, 48));
    rig.harness.set_upstream_latency(FRAME_TIME);
    rig
}

/// What the element adds to upstream's latency.
fn added(rig: &Rig) -> ClockTime {
    rig.harness.query_latency().unwrap() - FRAME_TIME
}

fn announcements(rig: &Rig) -> usize {
    rig.bus.iter_filtered(&[gst::MessageType::Latency]).count()
}

#[test]
fn none_is_added_unless_four_frames_in_a_row_took_over_10_ms() {
    for Subject { description, .. } in subjects() {
        let (mut rig, mut times) = (rig(&description), Vec::new());
        for _ in 0..8 {
            rig.filter(&scene(64, 48));
            times.push(ClockTime::from_nseconds(rig.stat("last-frame-time")));
            let was_slow =
                times.windows(4).any(|four| four.iter().all(|&time| time > 10 * ClockTime::MSECOND));
            assert_eq!(added(&rig) > ClockTime::ZERO, was_slow, "{description}: {times:?}");
        }
    }
}

#[test]
fn it_rises_in_a_slow_spell_and_falls_after_it() {
    let mut rig = rig("hdrnetenhance");
    propose_pool(&rig.element, Some(glib::Object::new::<SlowPool>().upcast()), 0);
    // The buffer is shared, so each output comes from the pool.
    let frame = encode(&scene(64, 48), &rig.info);
    let times = [(); 4].map(|()| {
        assert_eq!((added(&rig), announcements(&rig)), (ClockTime::ZERO, 0));
        rig.push(frame.clone());
        rig.stat("last-frame-time")
    });
    let quickest = ClockTime::from_nseconds(times.into_iter().min().unwrap());
    assert!(quickest >= DELAY);
    assert_eq!((added(&rig), announcements(&rig)), (quickest * 3 / 2, 1));

    rig.element.set_property("strength", 0.0f32);
    let recovery = (1..=1000).find(|_| {
        rig.push(frame.clone());
        added(&rig) == ClockTime::ZERO
    });
    assert!(recovery >= Some(120) && announcements(&rig) > 0, "{recovery:?}");
}
