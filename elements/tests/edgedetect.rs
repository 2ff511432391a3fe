mod support;

use std::path::Path;
use std::process::Command;

use gridfx_scenes::picture;
use gst::prelude::*;
use gst_video::VideoFormat;
use support::*;

/// Keeps a command from every plugin but the system's, and from any other registry.
fn without_gridfx<'a>(command: &'a mut Command, registry: &Path) -> &'a mut Command {
    command
        .env_remove("GST_PLUGIN_PATH")
        .env("XDG_DATA_HOME", registry.with_file_name("none"))
        .env("GST_REGISTRY", registry)
}

#[test]
fn on_rgb_it_gives_the_stock_elements_bytes() {
    let (folder, photo) = (tempfile::tempdir().unwrap(), picture("coffee.png"));
    std::fs::write(folder.path().join("photo"), photo.as_raw()).unwrap();
    for properties in [
        "",
        "mask=false threshold1=200 threshold2=20",
        "aperture=5 threshold1=400 threshold2=900",
        "aperture=7 threshold1=700 threshold2=1000",
    ] {
        let pipeline = format!(
            "filesrc location=photo ! rawvideoparse format=rgb width=600 height=400 ! edgedetect {properties} ! fdsink"
        );
        let stock =
            without_gridfx(&mut gst_launch(folder.path(), &pipeline), &folder.path().join("registry"))
                .output()
                .unwrap();
        assert!(stock.status.success(), "gstreamer1.0-opencv is installed");
        assert!(
            filter(&format!("rsedgedetect {properties}"), VideoFormat::Rgb, &photo).into_raw()
                == stock.stdout,
            "{properties}"
        );
    }
}

#[test]
fn it_has_the_name_beside_the_stock_plugin_on_any_registry() {
    let folder = tempfile::tempdir().unwrap();
    let launch = || gst_launch(folder.path(), "videotestsrc num-buffers=1 ! edgedetect sigma=1 ! fakesink");
    let (fresh, stock_first) = (folder.path().join("fresh"), folder.path().join("stock-first"));
    let stock = without_gridfx(&mut launch(), &stock_first).output().unwrap();
    assert!(clean_error(stock).contains("sigma"), "the stock element is installed, and has no such property");
    for registry in [&fresh, &fresh, &stock_first, &stock_first] {
        assert!(launch().env("GST_REGISTRY", registry).status().unwrap().success());
    }
}

#[test]
fn yuv_looks_as_rgb_does_on_the_streams_own_black() {
    let photo = picture("coffee.png");
    let count =
        |picture: &gridfx_scenes::RgbImage| picture.pixels().filter(|pixel| pixel[1] > 127).count() as f32;
    let expected = count(&filter("rsedgedetect mask=false", VideoFormat::Rgb, &photo));
    for format in [VideoFormat::I420, VideoFormat::Uyvy, VideoFormat::Gray8] {
        assert!(
            (count(&filter("rsedgedetect mask=false", format, &photo)) / expected - 1.0).abs() < 0.04,
            "{format}"
        );
    }
    let info = info(VideoFormat::Yuy2, 64, 48);
    let flat = Rig::new("rsedgedetect", &info)
        .push(encode(&gridfx_scenes::RgbImage::from_pixel(64, 48, image::Rgb([200, 90, 30])), &info));
    assert!(flat.map_readable().unwrap().chunks(2).all(|pair| pair == [16, 128]));
}

#[test]
fn canny_needs_no_runtime_and_refuses_an_aperture_of_4() {
    let folder = tempfile::tempdir().unwrap();
    let run = |element: &str| {
        gst_launch(folder.path(), &format!("videotestsrc num-buffers=2 ! {element} ! fakesink"))
            .env("GRIDFX_DATA_DIR", folder.path())
            .output()
            .unwrap()
    };
    assert!(run("rsedgedetect temporal-smoothing=0.8").status.success());
    assert!(clean_error(run("rsedgedetect aperture=4")).contains("aperture must be 3, 5 or 7, not 4"));

    let mut rig = Rig::new("rsedgedetect aperture=5", &info(VideoFormat::Rgb, 64, 48));
    let before = rig.filter(&scene(64, 48));
    rig.element.set_property("aperture", 4);
    assert!(rig.bus.pop_filtered(&[gst::MessageType::Warning]).is_some());
    assert!(rig.filter(&scene(64, 48)) == before);
}
