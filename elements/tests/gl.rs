//! The GL elements beside their siblings, on Mesa's software driver.
#![cfg(feature = "gl")]

mod support;

use std::sync::LazyLock;

use gridfx_scenes::{Actor, RgbImage, film, noisy, picture_path};
use gst::prelude::*;
use gst_gl::prelude::*;
use gst_gl::{GLAPI, GLDisplay};
use gst_video::{VideoFormat, VideoInfo, VideoInterlaceMode, VideoRegionOfInterestMeta};
use support::*;

/// Desktop GL and GLES. They last as long as the process, since EGL ends a display for all its users.
static DISPLAYS: LazyLock<[GLDisplay; 2]> = LazyLock::new(|| {
    init();
    [GLAPI::OPENGL3, GLAPI::GLES2].map(|api| {
        let display = GLDisplay::new();
        display.filter_gl_api(api);
        display
    })
});

fn gl_rig(display: &GLDisplay, filters: &str, info: &VideoInfo) -> Rig {
    let chain = format!("glupload ! {filters} ! gldownload ! capsfilter caps=video/x-raw,format=RGBA");
    let bin = gst::parse::bin_from_description(&chain, true).unwrap();
    let mut context = gst::Context::new(gst_gl::GL_DISPLAY_CONTEXT_TYPE, true);
    context.make_mut().set_gl_display(display);
    bin.set_context(&context);
    Rig::around(bin.upcast(), info)
}

fn sibling(description: &str) -> String {
    format!("gl{}", description.trim_start_matches("rs"))
}

fn psnr(a: &RgbImage, b: &RgbImage) -> f64 {
    let squares: f64 = a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2)).sum();
    10.0 * (255.0 * 255.0 * a.len() as f64 / squares).log10()
}

#[track_caller]
fn assert_alike(description: &str, gl: &RgbImage, cpu: &RgbImage) {
    if description.contains("edgedetect") && !description.contains("probability") {
        let differs =
            |(a, b): &(&image::Rgb<u8>, &image::Rgb<u8>)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > 1);
        let percent =
            100.0 * gl.pixels().zip(cpu.pixels()).filter(differs).count() as f64 / gl.pixels().len() as f64;
        println!("{description} {}: {percent:.3}% differ", gl.width());
        assert!(percent <= 0.5, "{description}: {percent}% of pixels differ");
    } else {
        println!("{description} {}: {:.1} dB", gl.width(), psnr(gl, cpu));
        assert!(psnr(gl, cpu) >= 40.0, "{description}: {} dB", psnr(gl, cpu));
    }
}

fn clip(description: &str, width: u32, height: u32) -> Vec<RgbImage> {
    let wide = scene(width + 8, height);
    let frame = |step: u32| match step as f32 {
        step if description.contains("animate") => {
            film(width, height, &[Actor { roll: 0.03 * step, jaw: 0.4 * step, ..Actor::RESTING }])
        }
        _ => noisy(&image::imageops::crop_imm(&wide, 3 * step, 0, width, height).to_image(), 1.5, step),
    };
    (0..3).map(frame).collect()
}

/// Plays a short clip with each of the caps in turn, on both APIs.
fn compare(description: &str, infos: &[VideoInfo]) {
    let mut cpu = Rig::new(description, &infos[0]);
    let mut rigs = DISPLAYS.each_ref().map(|display| gl_rig(display, &sibling(description), &infos[0]));
    for info in infos {
        rigs.iter_mut().chain([&mut cpu]).for_each(|rig| rig.change_to(info));
        let mut changed = false;
        for picture in clip(description, info.width(), info.height()) {
            let expected = cpu.filter(&picture);
            changed |= psnr(&expected, &picture) < 38.0;
            rigs.iter_mut().for_each(|rig| assert_alike(description, &rig.filter(&picture), &expected));
        }
        assert!(changed, "{description} does too little to tell");
    }
}

fn rgba(width: u32, height: u32) -> VideoInfo {
    info(VideoFormat::Rgba, width, height)
}

#[test]
fn each_matches_its_sibling_through_caps_changes() {
    let others =
        subjects().into_iter().map(|subject| subject.description).filter(|it| !it.contains("edgedetect"));
    for description in
        others.chain(["rsedgedetect".into(), "rsedgedetect method=fused threshold2=100".into()])
    {
        compare(&description, &[rgba(640, 360), rgba(1920, 1080), rgba(323, 241)]);
    }
}

#[test]
fn so_does_each_way_of_drawing() {
    let animate = format!("motionanimate source-image=\"{}\"", picture_path("astronaut.png").display());
    for description in [
        "wideportrait fov=110 interpolation=bicubic overlay=mesh",
        "wideportrait method=none k1=-0.2",
        "wideportrait method=network fov=110",
        "hdrnetenhance detail-split=true detail=2",
        &format!("hdrnetenhance mask-file=\"{}\"", picture_path("coffee.png").display()),
        "rsedgedetect aperture=5 l2-gradient=true mask=false sigma=1.5 auto-threshold=true",
        "rsedgedetect aperture=7 output=overlay strength=0.7 temporal-smoothing=0.8",
        "rsedgedetect output=probability",
        "rsedgedetect method=hed max-resolution=256 threshold2=80 mask=false",
        "rsedgedetect method=fused temporal-smoothing=0.8 threshold2=100",
        "rsedgedetect method=gated gate=0.2",
        "rsedgedetect method=gated output=probability",
        &format!("{animate} fit=cover mouth=driver overlay=keypoints"),
        &format!("{animate} method=fomm fit=cover overlay=keypoints"),
    ] {
        compare(description, &[rgba(480, 270)]);
    }
}

#[test]
fn smoothed_edges_match_where_motion_is_measured_at_a_smaller_size() {
    for description in [
        "rsedgedetect temporal-smoothing=0.8",
        "rsedgedetect method=fused temporal-smoothing=0.8 threshold2=100",
    ] {
        compare(description, &[rgba(1283, 721), rgba(1920, 1080)]);
    }
}

#[test]
fn fields_are_kept_apart_as_on_the_cpu() {
    let woven = VideoInfo::builder(VideoFormat::Rgba, 480, 270)
        .fps((30, 1))
        .interlace_mode(VideoInterlaceMode::Interleaved);
    let woven = [woven.build().unwrap()];
    for description in ["wideportrait method=none k1=-0.2", "rsedgedetect temporal-smoothing=0.5"] {
        compare(description, &woven);
    }
}

#[test]
fn nv12_is_taken_with_or_without_a_converter_and_keeps_its_metas() {
    let (info, picture) = (info(VideoFormat::Nv12, 640, 360), scene(640, 360));
    let to_rgba = "glcolorconvert ! video/x-raw(memory:GLMemory),format=RGBA";
    for (subject, display) in subjects().iter().zip(DISPLAYS.iter().cycle()) {
        let converted = gl_rig(display, to_rgba, &info).filter(&picture);
        let expected = filter(&subject.description, VideoFormat::Rgba, &converted);
        for chain in [sibling(&subject.description), format!("{to_rgba} ! {}", sibling(&subject.description))]
        {
            let mut rig = gl_rig(display, &format!("{chain} name=filter"), &info);
            // glupload and gldownload drop regions, so they are added and counted between the two.
            let filter = rig.element.downcast_ref::<gst::Bin>().unwrap().by_name("filter").unwrap();
            filter.static_pad("sink").unwrap().add_probe(gst::PadProbeType::BUFFER, |_, probed| {
                VideoRegionOfInterestMeta::add(
                    probed.buffer_mut().unwrap().make_mut(),
                    "logo",
                    (500, 10, 30, 20),
                );
                gst::PadProbeReturn::Ok
            });
            let (sender, logos) = std::sync::mpsc::channel();
            filter.static_pad("src").unwrap().add_probe(gst::PadProbeType::BUFFER, move |_, probed| {
                let regions = probed.buffer().unwrap().iter_meta::<VideoRegionOfInterestMeta>();
                sender.send(regions.filter(|meta| meta.roi_type() == "logo").count()).unwrap();
                gst::PadProbeReturn::Ok
            });
            let output = rig.push(encode(&picture, &info));
            assert_alike(&subject.description, &decode(&output, &rig.output_info()), &expected);
            assert_eq!((output.pts(), logos.try_recv()), (Some(gst::ClockTime::ZERO), Ok(1)));
        }
    }
}

#[test]
fn siblings_have_the_same_properties() {
    init();
    for subject in subjects() {
        let [cpu, gl] = [subject.description.clone(), sibling(&subject.description)]
            .map(|it| gst::parse::launch(&it).unwrap());
        assert!(
            cpu.list_properties()
                .iter()
                .all(|spec| gl.has_property_with_type(spec.name(), spec.value_type()))
        );
    }
}

#[test]
fn they_play_into_glimagesink() {
    let pipeline = "videotestsrc num-buffers=3 ! glupload ! glwideportrait k1=-0.1 ! glhdrnetenhance ! gledgedetect ! glimagesink";
    let output = gst_launch(&std::env::temp_dir(), pipeline).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn an_old_context_is_an_error_that_says_so() {
    for (api, variable, version) in
        [("opengl3", "MESA_GL_VERSION_OVERRIDE", "3.3"), ("gles2", "MESA_GLES_VERSION_OVERRIDE", "3.0")]
    {
        let mut command = gst_launch(
            &std::env::temp_dir(),
            "videotestsrc num-buffers=1 ! glupload ! gledgedetect ! fakesink",
        );
        let message = clean_error(command.env("GST_GL_API", api).env(variable, version).output().unwrap());
        assert!(
            message.contains("need OpenGL 4.3 or OpenGL ES 3.1") && message.contains(version),
            "{message}"
        );
    }
}
