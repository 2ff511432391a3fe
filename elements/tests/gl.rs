//! The GL elements beside their siblings, on Mesa's software driver.
#![cfg(feature = "gl")]

mod support;

use std::sync::LazyLock;

use gridfx_scenes::{Actor, RgbImage, film, noisy, picture_path};
use gst::prelude::*;
use gst_gl::prelude::*;
use gst_gl::{GLAPI, GLDisplay};
use gst_video::{
    VideoCaptionMeta, VideoFormat, VideoInfo, VideoInterlaceMode, VideoRegionOfInterestMeta,
    VideoTimeCodeMeta,
};
use support::*;

/// The releases that `./dev test gstreamer` installs are built without OpenGL ES.
fn has_gles() -> bool {
    std::env::var_os("GRIDFX_TEST_GSTREAMER").is_none()
}

/// Desktop GL and GLES. They last as long as the process, since EGL ends a display for all its users.
static DISPLAYS: LazyLock<Vec<GLDisplay>> = LazyLock::new(|| {
    init();
    let display = |api| {
        let display = GLDisplay::new();
        display.filter_gl_api(api);
        display
    };
    [GLAPI::OPENGL3].into_iter().chain(has_gles().then_some(GLAPI::GLES2)).map(display).collect()
});

fn gl_rig(display: &GLDisplay, filters: &str, info: &VideoInfo) -> Rig {
    let chain = format!("glupload ! {filters} ! gldownload ! capsfilter caps=video/x-raw,format=RGBA");
    let bin = gst::parse::bin_from_description(&chain, true).unwrap();
    let mut context = gst::Context::new(gst_gl::GL_DISPLAY_CONTEXT_TYPE, true);
    context.make_mut().set_gl_display(display);
    bin.set_context(&context);
    Rig::around(bin.upcast(), info)
}

fn on_each_buffer(
    element: &gst::Element,
    pad: &str,
    work: impl Fn(&mut gst::Buffer) + Send + Sync + 'static,
) {
    element.static_pad(pad).unwrap().add_probe(gst::PadProbeType::BUFFER, move |_, probed| {
        work(probed.buffer_mut().unwrap());
        gst::PadProbeReturn::Ok
    });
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
    let mut rigs: Vec<_> =
        DISPLAYS.iter().map(|display| gl_rig(display, &sibling(description), &infos[0])).collect();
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
fn denoising_matches_on_a_dark_noisy_pan() {
    init();
    let mut wide = scene(363, 261);
    wide.iter_mut().for_each(|level| *level /= 4);
    for mode in [VideoInterlaceMode::Progressive, VideoInterlaceMode::Interleaved] {
        let info = VideoInfo::builder(VideoFormat::Rgba, 323, 241)
            .fps((30, 1))
            .interlace_mode(mode)
            .build()
            .unwrap();
        let [mut cpu, mut plain] = ["hdrnetenhance", "hdrnetenhance denoise=0"].map(|it| Rig::new(it, &info));
        let mut rigs: Vec<_> =
            DISPLAYS.iter().map(|display| gl_rig(display, "glhdrnetenhance", &info)).collect();
        for step in 0..10 {
            let picture =
                noisy(&image::imageops::crop_imm(&wide, 3 * step, 2 * step, 323, 241).to_image(), 3.0, step);
            let (expected, undenoised) = (cpu.filter(&picture), plain.filter(&picture));
            assert!(step < 3 || psnr(&expected, &undenoised) < 36.0, "it does too little to tell");
            rigs.iter_mut().for_each(|rig| assert_alike("denoising", &rig.filter(&picture), &expected));
        }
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
fn bars_and_orientation_are_honoured_as_on_the_cpu() {
    let info = rgba(640, 480);
    for (Subject { description, .. }, display) in subjects().iter().zip(DISPLAYS.iter().cycle()) {
        let mut rigs = [Rig::new(description, &info), gl_rig(display, &sibling(description), &info)];
        rigs.iter_mut().for_each(|rig| rig.tag_orientation("rotate-90"));
        for picture in clip(description, 480, 360) {
            let mut frame = RgbImage::new(480, 640);
            image::imageops::replace(&mut frame, &picture, 0, 140);
            let [cpu, gl] = rigs.each_mut().map(|rig| rig.filter(&image::imageops::rotate270(&frame)));
            assert_alike(description, &gl, &cpu);
        }
    }
}

#[test]
fn fields_are_kept_apart_as_on_the_cpu() {
    init();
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
            let filter = rig.part("filter");
            // glupload and gldownload drop some metas, so they are added and counted between the two.
            on_each_buffer(&filter, "sink", |buffer| {
                let flags = gst_video::VideoTimeCodeFlags::empty();
                let code = gst_video::ValidVideoTimeCode::new((30, 1).into(), None, flags, 1, 2, 3, 4, 0);
                let buffer = buffer.make_mut();
                VideoRegionOfInterestMeta::add(buffer, "logo", (500, 10, 30, 20));
                VideoCaptionMeta::add(buffer, gst_video::VideoCaptionType::Cea608Raw, b"hi");
                VideoTimeCodeMeta::add(buffer, &code.unwrap());
                gst::ParentBufferMeta::add(buffer, &gst::Buffer::new());
            });
            let (sender, counts) = std::sync::mpsc::channel();
            on_each_buffer(&filter, "src", move |buffer| {
                let regions = buffer.iter_meta::<VideoRegionOfInterestMeta>();
                let counts = [
                    regions.filter(|meta| meta.roi_type() == "logo").count(),
                    buffer.iter_meta::<VideoCaptionMeta>().count(),
                    buffer.iter_meta::<VideoTimeCodeMeta>().count(),
                    // It would keep a camera's buffer, and its picture, with the output.
                    buffer.iter_meta::<gst::ParentBufferMeta>().count(),
                ];
                sender.send(counts).unwrap();
            });
            let output = rig.push(encode(&picture, &info));
            assert_alike(&subject.description, &decode(&output, &rig.output_info()), &expected);
            assert_eq!(
                (output.pts(), counts.try_recv()),
                (Some(gst::ClockTime::ZERO), Ok([1, 1, 1, 0])),
                "{chain}"
            );
        }
    }
}

#[test]
fn a_texture_with_spare_rows_gives_the_picture_that_the_caps_describe() {
    let picture = scene(320, 180);
    // The edge is repeated, as a decoder does, so that the chroma there is the same.
    let spare = RgbImage::from_fn(336, 192, |x, y| match (x, y) {
        (..322, ..182) => picture[(x.min(319), y.min(179))],
        _ => image::Rgb([255, 0, 255]),
    });
    for (subject, display) in subjects().iter().zip(DISPLAYS.iter().cycle()) {
        for format in [VideoFormat::Rgba, VideoFormat::Nv12] {
            let (exact, larger) = (info(format, 320, 180), info(format, 336, 192));
            let element = sibling(&subject.description);
            let expected = gl_rig(display, &element, &exact).filter(&picture);

            let (mut uploader, (sender, textures)) =
                (gl_rig(display, &format!("{element} name=filter"), &larger), std::sync::mpsc::channel());
            on_each_buffer(&uploader.part("filter"), "sink", move |buffer| {
                sender.send(buffer.clone()).unwrap()
            });
            uploader.filter(&spare);
            let texture = textures.try_recv().unwrap();
            // The same rig then has the same context, in which the texture lives.
            uploader.change_to(&exact);
            on_each_buffer(&uploader.part("filter"), "sink", move |buffer| *buffer = texture.clone());
            let result = uploader.filter(&picture);
            assert_alike(&subject.description, &result, &expected);
            assert!(format != VideoFormat::Rgba || result == expected, "{element}");
        }
    }
}

#[test]
fn upstream_hears_of_the_textures_that_downstream_holds() {
    let minimum = |held| {
        let mut rig = gl_rig(&DISPLAYS[0], "glwideportrait name=filter", &rgba(64, 48));
        propose_pool(&rig.part("filter"), None, held);
        rig.filter(&scene(64, 48));
        proposed_minimum(&rig.part("filter")).unwrap()
    };
    assert_eq!(minimum(9), minimum(0) + 9);
}

#[test]
fn a_property_set_while_playing_does_what_it_does_to_the_sibling() {
    let animate = format!("motionanimate source-image=\"{}\"", picture_path("astronaut.png").display());
    for (description, settings) in [
        ("wideportrait method=none", &[("k1", "-0.2"), ("strength", "0.3"), ("overlay", "mesh")][..]),
        ("hdrnetenhance", &[("strength", "0.3"), ("strength", "0")]),
        ("rsedgedetect", &[("mask", "false"), ("threshold2", "60"), ("output", "overlay")]),
        (&animate, &[("fit", "cover"), ("overlay", "keypoints")]),
    ] {
        let (info, picture) = (rgba(480, 270), &clip(description, 480, 270)[0]);
        let mut cpu = Rig::new(description, &info);
        let mut gl = gl_rig(&DISPLAYS[0], &format!("{} name=filter", sibling(description)), &info);
        let mut before = gl.filter(picture);
        cpu.filter(picture);
        for &(name, value) in settings {
            let elements = [cpu.element.clone(), gl.part("filter")];
            elements.iter().for_each(|element| element.set_property_from_str(name, value));
            let (expected, after) = (cpu.filter(picture), gl.filter(picture));
            assert_alike(description, &after, &expected);
            assert!(
                psnr(&after, &expected) > psnr(&before, &expected) + 6.0,
                "{description}: {name}={value} did nothing"
            );
            before = after;
        }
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
        if api == "gles2" && !has_gles() {
            continue;
        }
        let mut command = gst_launch(
            &std::env::temp_dir(),
            "videotestsrc num-buffers=1 ! glupload ! gledgedetect ! fakesink",
        );
        let message = clean_error(command.env("GST_GL_API", api).env(variable, version).output().unwrap());
        assert!(
            message.contains("need OpenGL 4.3 or OpenGL ES 3.1") && message.contains(version),
            "{message}"
        );
        assert_eq!(message.contains("GST_GL_API=gles2"), api == "opengl3", "{message}");
    }
}

#[test]
fn opengl_es_is_used_where_desktop_opengl_is_too_old() {
    if !has_gles() {
        return;
    }
    // A sink makes its context before the filter changes state.
    for sink in ["fakesink", "glimagesink"] {
        let pipeline = format!("videotestsrc num-buffers=2 ! glupload ! gledgedetect ! {sink}");
        let mut command = gst_launch(&std::env::temp_dir(), &pipeline);
        let output =
            command.env_remove("GST_GL_API").env("MESA_GL_VERSION_OVERRIDE", "3.3").output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}
