//! Filters a video file into a new H.264 one, copies its audio as it is, and shows the progress.
//!
//!     cargo run --release --example convert -- INPUT OUTPUT.mp4|OUTPUT.mkv 'wideportrait fov=90 ! hdrnetenhance'

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use gst::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn build(input: &str, output: &str, effects: &str) -> Result<gst::Bin> {
    let muxer = match Path::new(output).extension().and_then(|extension| extension.to_str()) {
        Some("mp4") => "mp4mux",
        Some("mkv") => "matroskamux",
        _ => return Err("the output's name must end in .mp4 or .mkv".into()),
    };
    let pipeline = gst::parse::launch(&format!(
        "filesrc name=source ! parsebin name=parser \
         queue name=video ! decodebin ! videoconvert ! videoflip video-direction=auto ! {effects} ! \
         x264enc pass=qual quantizer=20 ! h264parse ! {muxer} name=muxer ! filesink name=sink"
    ))?;
    let pipeline: gst::Bin = pipeline.downcast().expect("a pipeline of several elements");
    let part = |name| pipeline.by_name(name).expect("named above");
    // As properties, file names need no quoting.
    part("source").set_property("location", input);
    part("sink").set_property("location", output);

    let (video, muxer) = (part("video").static_pad("sink").expect("a queue has one"), part("muxer"));
    part("parser").connect_pad_added(move |parser, pad| {
        let caps = pad.query_caps(None);
        let kind = caps.structure(0).map_or("", |structure| structure.name().as_str());
        let linked = if kind.starts_with("audio/") {
            copy_audio(pad, &muxer)
        } else if (kind.starts_with("video/") || kind == "image/jpeg") && !video.is_linked() {
            pad.link(&video).map(drop).map_err(Into::into)
        } else {
            return eprintln!("Leaving out a stream of {kind}");
        };
        if linked.is_err() {
            gst::element_error!(parser, gst::StreamError::Mux, ("The output cannot hold {kind}. Try .mkv"));
        }
    });
    let video = part("video").static_pad("sink").expect("a queue has one");
    part("parser").connect_no_more_pads(move |parser| {
        if !video.is_linked() {
            gst::element_error!(parser, gst::StreamError::WrongType, ("The input has no video"));
        }
    });
    Ok(pipeline)
}

fn copy_audio(pad: &gst::Pad, muxer: &gst::Element) -> Result<()> {
    // The encoder holds back seconds of video, and the audio must be able to wait for it.
    let queue = gst::parse::launch("queue max-size-buffers=0 max-size-bytes=0 max-size-time=0")?;
    muxer.parent().and_downcast::<gst::Bin>().ok_or("no pipeline")?.add(&queue)?;
    queue.link_pads(None, muxer, Some("audio_%u"))?;
    pad.link(&queue.static_pad("sink").expect("a queue has one"))?;
    Ok(queue.sync_state_with_parent()?)
}

fn play(pipeline: &gst::Bin) -> Result<()> {
    let (bus, video) = (pipeline.bus().ok_or("no bus")?, pipeline.by_name("video").expect("named above"));
    // If it fails, the reason comes on the bus.
    let _ = pipeline.set_state(gst::State::Playing);
    loop {
        let message = bus.timed_pop_filtered(
            200 * gst::ClockTime::MSECOND,
            &[gst::MessageType::Eos, gst::MessageType::Error],
        );
        match message.as_ref().map(|message| message.view()) {
            Some(gst::MessageView::Error(message)) => return Err(message.error().into()),
            Some(_) => break,
            None => {
                let times =
                    video.query_position::<gst::ClockTime>().zip(video.query_duration::<gst::ClockTime>());
                if let Some((done, all)) = times.filter(|(_, all)| !all.is_zero()) {
                    eprint!("\r{:3}%", (100 * done.nseconds() / all.nseconds()).min(99));
                }
            }
        }
    }
    eprintln!("\r100%");
    Ok(())
}

fn run() -> Result<()> {
    let [_, input, output, effects] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give an input file, an output file and the elements to apply".into());
    };
    gst::init()?;
    gstgridfx::plugin_register_static()?;
    let pipeline = build(input, output, effects)?;
    std::fs::File::create_new(output).map_err(|error| format!("{output}: {error}"))?;
    let outcome = play(&pipeline);
    pipeline.set_state(gst::State::Null)?;
    outcome.inspect_err(|_| drop(std::fs::remove_file(output)))
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("convert: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
