//! Which modes the elements put first for `pipewiresrc`, with stand-ins for it and for the daemon.
//!
//! `./dev test camera` shows the same on a real PipeWire and a real driver.

mod support;

use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use gst::glib;
use gst::prelude::*;

mod source {
    use std::sync::Mutex;
    use std::sync::atomic::AtomicI32;

    use gst::glib;
    use gst::prelude::*;
    use gst::subclass::prelude::*;

    /// Offers any caps, as `pipewiresrc` does.
    #[derive(Default, glib::Properties)]
    #[properties(wrapper_type = super::Source)]
    pub struct Source {
        #[property(get, set, nullable)]
        target_object: Mutex<Option<String>>,
        #[property(get, set, nullable)]
        path: Mutex<Option<String>>,
        #[property(get, set, construct, default = -1)]
        fd: AtomicI32,
    }

    #[glib::object_subclass]
    impl ObjectSubclass for Source {
        const NAME: &str = "StandInPipeWireSrc";
        type Type = super::Source;
        type ParentType = gst::Element;
    }

    #[glib::derived_properties]
    impl ObjectImpl for Source {
        fn constructed(&self) {
            self.parent_constructed();
            let pad = gst::Pad::builder(gst::PadDirection::Src).name("src").build();
            self.obj().add_pad(&pad).unwrap();
        }
    }

    impl GstObjectImpl for Source {}

    impl ElementImpl for Source {
        fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
            static METADATA: std::sync::LazyLock<gst::subclass::ElementMetadata> =
                std::sync::LazyLock::new(|| {
                    gst::subclass::ElementMetadata::new("Source", "Source", "A stand-in", "gridfx")
                });
            Some(&METADATA)
        }
    }
}

glib::wrapper! {
    pub struct Source(ObjectSubclass<source::Source>) @extends gst::Element, gst::Object;
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}

fn pod(kind: u32, body: &[u8]) -> Vec<u8> {
    let mut bytes = [&words(&[body.len() as u32, kind]), body].concat();
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes
}

fn int(number: u32) -> Vec<u8> {
    pod(4, &words(&[number]))
}

fn text(text: &str) -> Vec<u8> {
    pod(8, &[text.as_bytes(), &[0]].concat())
}

fn event(object: u32, opcode: u32, arguments: &[Vec<u8>]) -> Vec<u8> {
    let body = pod(14, &arguments.concat());
    [words(&[object, opcode << 24 | body.len() as u32, 0, 0]), body].concat()
}

fn global(id: u32, interface: &str, properties: &[&str]) -> Vec<u8> {
    let mut dictionary = int(properties.len() as u32 / 2);
    dictionary.extend(properties.iter().flat_map(|word| text(word)));
    let interface = text(&format!("PipeWire:Interface:{interface}"));
    event(2, 0, &[int(id), int(0o700), interface, int(3), pod(14, &dictionary)])
}

/// A subtype and a pixel format, by PipeWire's numbers.
type Kind = [u32; 2];
const YUY2: Kind = [1, 4];
const NV12: Kind = [1, 23];
const MJPEG: Kind = [0x2_0002, 1];
type Mode = (Kind, [u32; 2], &'static [u32]);

const WEBCAM: &[Mode] = &[
    (YUY2, [320, 180], &[60, 30]),
    (YUY2, [640, 360], &[40, 30]),
    (YUY2, [640, 480], &[15, 25]),
    (YUY2, [1920, 1080], &[5]),
    (MJPEG, [1280, 720], &[30]),
];
const CARD: &[Mode] = &[(YUY2, [1920, 1080], &[10]), (NV12, [1920, 1080], &[60])];

fn format(node: u32, &([subtype, pixels], size, rates): &Mode) -> Vec<u8> {
    let property = |key, kind, body: &[u32]| [words(&[key, 0]), pod(kind, &words(body))].concat();
    let mut choice = vec![3, 0, 8, 11, rates[0], 1];
    choice.extend(rates.iter().flat_map(|&rate| [rate, 1]));
    let object = [
        words(&[0x4_0003, 3]),
        property(1, 3, &[2]),
        property(2, 3, &[subtype]),
        property(0x2_0001, 3, &[pixels]),
        property(0x2_0003, 10, &size),
        property(0x2_0004, 19, &choice),
    ];
    event(node, 1, &[int(0), pod(3, &words(&[3])), int(0), int(1), pod(15, &object.concat())])
}

/// How many bytes the daemon sends to a client before it hangs up.
static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);

/// Answers one client. Metadata 30 makes node 41 the default camera, and 40 is a capture card.
fn serve(mut client: UnixStream) -> std::io::Result<()> {
    let word = |bytes: &[u8], at: usize| u32::from_ne_bytes(bytes[at..at + 4].try_into().unwrap());
    let camera = |id, serial, name| {
        global(id, "Node", &["object.serial", serial, "node.name", name, "media.class", "Video/Source"])
    };
    let (mut bound, mut left) = (0, LIMIT.load(SeqCst));
    loop {
        let mut header = [0; 16];
        client.read_exact(&mut header)?;
        let mut body = vec![0; word(&header, 4) as usize & 0xff_ffff];
        client.read_exact(&mut body)?;
        let answer = match (word(&header, 0), word(&header, 4) >> 24) {
            (0, 2) => vec![event(0, 1, &[int(0), int(0)])],
            (0, 5) => vec![
                global(30, "Metadata", &["metadata.name", "default"]),
                camera(40, "140", "card"),
                camera(41, "141", "webcam"),
            ],
            (2, 1) => {
                bound = word(&body, 16);
                let default = [
                    int(0),
                    text("default.video.source"),
                    text("Spa:String:JSON"),
                    text(r#"{"name":"webcam"}"#),
                ];
                Vec::from_iter((bound == 30).then(|| event(word(&body, body.len() - 8), 0, &default)))
            }
            (node @ 3.., 2) => {
                if bound == 40 { CARD } else { WEBCAM }.iter().map(|mode| format(node, mode)).collect()
            }
            _ => Vec::new(),
        }
        .concat();
        client.write_all(&answer[..answer.len().min(left)])?;
        let Some(rest) = left.checked_sub(answer.len()) else { return Ok(()) };
        left = rest;
    }
}

/// The first structure that a started source hears, as "FORMAT WIDTHxHEIGHT@LEAST_RATE".
fn first_wish(rest_of_line: &str) -> String {
    let pipeline = gst::parse::launch(&format!("pipewiresrc name=camera {rest_of_line} ! fakesink")).unwrap();
    let source = pipeline.downcast_ref::<gst::Bin>().unwrap().by_name("camera").unwrap();
    source.set_state(gst::State::Ready).unwrap();
    let heard = source.static_pad("src").unwrap().peer_query_caps(None);
    source.set_state(gst::State::Null).unwrap();
    let first = heard.structure(0).unwrap();
    let side = |name| first.get::<i32>(name).map_or("any".into(), |side| side.to_string());
    let rate = first
        .get("framerate")
        .or_else(|_| first.get("framerate").map(|rates: gst::FractionRange| rates.min()));
    format!("{} {}x{}@{}", first.get("format").unwrap_or("any"), side("width"), side("height"), rate.unwrap())
}

/// It is the program's only test, because it sets the environment.
#[test]
fn the_daemon_tells_the_modes_and_else_a_fluid_rate_is_asked_for() {
    const ONLY_A_RATE: &str = "any anyxany@24000/1001";
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("pipewire-0");
    // SAFETY: no other thread that uses the environment has started.
    unsafe {
        std::env::set_var("PIPEWIRE_RUNTIME_DIR", folder.path());
        std::env::remove_var("PIPEWIRE_REMOTE");
        std::env::remove_var("PIPEWIRE_NODE");
    }
    support::init();
    gst::Element::register(None, "pipewiresrc", gst::Rank::NONE, Source::static_type()).unwrap();
    assert_eq!(first_wish("! wideportrait"), ONLY_A_RATE, "with no daemon");

    let listener = UnixListener::bind(&socket).unwrap();
    assert_eq!(first_wish("! wideportrait"), ONLY_A_RATE, "with a silent daemon");
    std::thread::spawn(move || listener.incoming().for_each(|client| drop(serve(client.unwrap()))));

    for (line, expected) in [
        ("! wideportrait", "YUY2 640x480@25"),
        ("! queue ! videoconvert ! wideportrait ! hdrnetenhance", "YUY2 640x480@25"),
        ("! jpegdec ! wideportrait", "any 1280x720@30"),
        ("! video/x-raw,width=1920 ! wideportrait", "YUY2 1920x1080@5"),
        ("! wideportrait ! video/x-raw,width=1920", "YUY2 1920x1080@5"),
        ("! video/x-raw,framerate=30/1 ! wideportrait", "YUY2 640x360@30"),
        ("target-object=card ! wideportrait", "NV12 1920x1080@60"),
        ("target-object=140 ! wideportrait", "NV12 1920x1080@60"),
        ("path=40 ! video/x-raw,format=YUY2 ! wideportrait", "YUY2 1920x1080@10"),
        ("target-object=screen ! wideportrait", ONLY_A_RATE),
        ("fd=0 ! wideportrait", ONLY_A_RATE),
    ] {
        assert_eq!(first_wish(line), expected, "{line}");
    }
    for limit in (0..1600).step_by(77) {
        LIMIT.store(limit, SeqCst);
        assert_eq!(first_wish("! wideportrait"), ONLY_A_RATE, "with a daemon that stops at {limit} bytes");
    }
}
