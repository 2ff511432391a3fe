//! Which of a camera's modes the elements put first.
//!
//! `v4l2src` sorts modes differently in each release, but all of them open the first structure of their
//! peer's answer if it is exactly one of their modes. `./dev test camera` shows that on a real driver.

mod support;

use gst::prelude::*;
use support::*;

/// A width, a height, and the rates that they come at.
type Mode = (i32, i32, &'static str);

/// The kernel's `vivid` webcam. As on USB, the larger the slower.
const WEBCAM: [Mode; 6] = [
    (3840, 2160, "{2/1,1/1}"),
    (1920, 1080, "{5/1,4/1,2/1,1/1}"),
    (1280, 720, "{10/1,5/1,1/1}"),
    (640, 480, "{25/1,15/1,10/1,5/1,1/1}"),
    (640, 360, "{40/1,30/1,25/1,15/1,10/1,5/1,1/1}"),
    (320, 180, "{60/1,50/1,40/1,30/1,25/1,15/1,10/1,5/1,1/1}"),
];
const RAW: &str = "video/x-raw,format=YUY2";

fn offer(kind: &str, modes: &[Mode]) -> String {
    modes
        .iter()
        .map(|(width, height, rates)| format!("{kind},width={width},height={height},framerate={rates};"))
        .collect()
}

/// What a source that offers these caps hears from `chain`.
fn answer(offered: &str, chain: &str, filter: Option<&gst::Caps>) -> gst::Caps {
    init();
    let pipeline =
        gst::parse::launch(&format!("capsfilter name=camera caps=\"{offered}\" ! {chain} ! fakesink"));
    let pipeline: gst::Bin = pipeline.unwrap().downcast().unwrap();
    pipeline.by_name("camera").unwrap().static_pad("src").unwrap().peer_query_caps(filter)
}

fn first_mode(caps: &gst::Caps) -> Option<(i32, i32, i32)> {
    let first = caps.structure(0)?;
    Some((
        first.get("width").ok()?,
        first.get("height").ok()?,
        first.get::<gst::Fraction>("framerate").ok()?.numer(),
    ))
}

fn chosen(modes: &[Mode], chain: &str) -> Option<(i32, i32, i32)> {
    first_mode(&answer(&offer(RAW, modes), chain, None))
}

#[test]
fn the_largest_fluid_mode_comes_first_and_else_the_fastest() {
    let mut chains: Vec<_> = subjects().into_iter().map(|subject| subject.description).collect();
    chains.extend(
        [
            "queue ! videoconvertscale ! wideportrait ! hdrnetenhance ! rsedgedetect",
            "videorate ! wideportrait",
            "tee ! wideportrait ! video/x-raw,format=BGRx",
        ]
        .map(String::from),
    );
    chains.extend(cfg!(feature = "gl").then(|| "glupload ! glwideportrait ! glhdrnetenhance".into()));
    for chain in &chains {
        assert_eq!(chosen(&WEBCAM, chain), Some((640, 480, 25)), "{chain}");
        assert_eq!(chosen(&WEBCAM[..3], chain), Some((1280, 720, 10)), "{chain}");
        let card = [(1280, 720, "120/1"), (1920, 1080, "{30/1,60/1}")];
        assert_eq!(chosen(&card, chain), Some((1920, 1080, 60)), "{chain}");
        let film = [(640, 480, "30/1"), (1920, 1080, "24000/1001"), (3840, 2160, "23/1")];
        assert_eq!(chosen(&film, chain), Some((1920, 1080, 24000)), "{chain}");
    }
}

#[test]
fn a_mode_that_is_asked_for_is_granted_before_or_after_the_element() {
    for (wish, expected) in [
        ("video/x-raw,width=1920", (1920, 1080, 5)),
        ("video/x-raw,framerate=30/1", (640, 360, 30)),
        ("video/x-raw,height=180,framerate=15/1", (320, 180, 15)),
        ("video/x-raw,width=1280;video/x-raw,width=640", (1280, 720, 10)),
    ] {
        let wish = format!("capsfilter caps=\"{wish}\"");
        for chain in [format!("{wish} ! wideportrait"), format!("wideportrait ! hdrnetenhance ! {wish}")] {
            // The source intersects the answer with its modes, and takes the fastest of a size's rates.
            let modes: gst::Caps = {
                init();
                offer(RAW, &WEBCAM).parse().unwrap()
            };
            let mut open = answer(&offer(RAW, &WEBCAM), &chain, None)
                .intersect_with_mode(&modes, gst::CapsIntersectMode::First);
            open.fixate();
            assert_eq!(first_mode(&open), Some(expected), "{chain}");
        }
    }
}

#[test]
fn no_mode_is_ruled_out_and_a_filter_is_obeyed() {
    let offered = offer(RAW, &WEBCAM);
    let heard = answer(&offered, "wideportrait", None);
    assert!(offered.parse::<gst::Caps>().unwrap().is_subset(&heard));
    let filter: gst::Caps = "video/x-raw,height=[1,360]".parse().unwrap();
    let heard = answer(&offered, "wideportrait", Some(&filter));
    assert!(heard.is_subset(&filter));
    assert_eq!(first_mode(&heard), Some((640, 360, 40)));
}

#[test]
fn only_modes_that_can_reach_the_element_count() {
    let mjpeg = offer("image/jpeg", &[(3840, 2160, "15/1"), (1920, 1080, "30/1"), (640, 480, "120/1")]);
    let bayer = offer("video/x-bayer,format=bggr", &[(4096, 2160, "60/1")]);
    let camera = [mjpeg, bayer, offer(RAW, &WEBCAM)].concat();
    assert_eq!(first_mode(&answer(&camera, "wideportrait", None)), Some((640, 480, 25)));
    assert_eq!(first_mode(&answer(&camera, "jpegdec ! wideportrait", None)), Some((1920, 1080, 30)));
}

#[test]
fn a_source_with_no_modes_is_not_steered() {
    for offered in [
        "video/x-raw,width=[16,4096],height=[16,4096],framerate=[1/1,90/1]",
        "video/x-raw,width=1920,height=1080,framerate=[0/1,2147483647/1]",
    ] {
        let heard = answer(offered, "wideportrait", None);
        assert!(heard.iter().all(|structure| structure.get::<i32>("width").is_err()), "{heard}");
    }
}

#[test]
fn system_memory_is_chosen_over_dmabuf() {
    let camera =
        offer("video/x-raw(memory:DMABuf),format=YUY2", &[(1920, 1080, "30/1")]) + &offer(RAW, &WEBCAM);
    for subject in subjects() {
        let heard = answer(&camera, &subject.description, None);
        assert_eq!(first_mode(&heard), Some((640, 480, 25)));
        assert!(heard.is_subset(&"video/x-raw".parse::<gst::Caps>().unwrap()));
    }
}
