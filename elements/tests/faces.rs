//! Faces as applications get them: regions, messages and analytics.

mod support;

use std::ffi::{c_int, c_uint, c_void};

use gridfx::vec2;
use gridfx_scenes::{Person, RgbImage, Room};
use gst::prelude::*;
use gst_video::{VideoFormat, VideoRegionOfInterestMeta};
use support::*;

const ROOM: Room = Room { width: 640, height: 360, fov: 100.0 };

#[derive(Debug, PartialEq)]
struct Face {
    id: u32,
    place: [u32; 4],
    score: f64,
}

fn rig(description: &str) -> Rig {
    Rig::chain(description, &info(VideoFormat::Rgb, ROOM.width, ROOM.height))
}

fn people(places: &[f32]) -> RgbImage {
    ROOM.render(&places.iter().map(|&x| Person { at: vec2(x, 0.4), size: 0.06 }).collect::<Vec<_>>())
}

/// From left to right.
fn regions(buffer: &gst::BufferRef) -> Vec<Face> {
    let mut faces: Vec<_> = (buffer.iter_meta::<VideoRegionOfInterestMeta>())
        .map(|region| Face {
            id: region.id() as u32,
            place: region.rect().into(),
            score: region.param("detection").unwrap().get("confidence").unwrap(),
        })
        .collect();
    faces.sort_by_key(|face| face.place);
    faces
}

fn ids(rig: &mut Rig, picture: &RgbImage) -> Vec<u32> {
    regions(&rig.push(encode(picture, &rig.info))).iter().map(|face| face.id).collect()
}

#[test]
fn each_face_keeps_its_own_id_through_motion_gaps_flashes_and_new_settings() {
    let mut rig = rig("wideportrait name=filter fov=100 ! hdrnetenhance region=people");
    let first = ids(&mut rig, &people(&[0.2, 0.5, 0.8]));
    assert_eq!(first.iter().copied().collect::<std::collections::BTreeSet<_>>(), [1, 2, 3].into());
    for step in 1..30 {
        match step {
            8 => rig.frames += 60,
            12 => drop(ids(&mut rig, &RgbImage::from_pixel(640, 360, image::Rgb([255; 3])))),
            16 => rig.part("filter").set_property("close-up", 1.0f32),
            20 => rig.part("filter").set_property("n-threads", 1u32),
            _ => {}
        }
        let shift = 0.002 * step as f32;
        assert_eq!(ids(&mut rig, &people(&[0.2 + shift, 0.5, 0.8 - shift])), first, "frame {step}");
    }
}

#[test]
fn a_face_that_leaves_goes_at_once_and_one_that_is_hidden_is_held() {
    let mut rig = rig("wideportrait fov=100");
    let [stays, leaves] = ids(&mut rig, &people(&[0.3, 0.85]))[..] else { panic!("two faces") };
    let walk = |step: u32| 0.85 + 0.012 * step as f32;
    for step in 1..30 {
        let seen = ids(&mut rig, &people(&[0.3, walk(step)]));
        assert!(walk(step) > 0.95 || seen == [stays, leaves], "frame {step}: {seen:?}");
        assert!(walk(step) < 1.1 || seen == [stays], "frame {step}: {seen:?}");
    }
    for picture in [people(&[]), people(&[0.3])] {
        assert!((0..20).all(|_| ids(&mut rig, &picture) == [stays]));
    }
}

#[test]
fn dark_and_backlit_faces_are_found() {
    let (lit, wall) = (people(&[0.25, 0.7]), people(&[]));
    for wall_gain in [0.05, 1.4] {
        let mut picture = lit.clone();
        for (pixel, wall) in picture.pixels_mut().zip(wall.pixels()) {
            let gain = if pixel == wall { wall_gain } else { 0.05 };
            pixel.0 = pixel.0.map(|level| (f32::from(level) * gain) as u8);
        }
        assert_eq!(ids(&mut rig("wideportrait fov=100"), &picture).len(), 2, "{wall_gain}");
    }
}

#[test]
fn messages_are_posted_on_request_and_agree_with_the_regions() {
    let mut rig = rig("wideportrait name=filter fov=100");
    let picture = encode(&people(&[0.2, 0.7]), &rig.info);
    rig.push(picture.clone());
    assert!(rig.bus.pop_filtered(&[gst::MessageType::Element]).is_none());
    rig.part("filter").set_property("post-messages", true);
    let expected = regions(&rig.push(picture));
    let message = rig.bus.pop_filtered(&[gst::MessageType::Element]).unwrap();
    let message = message.structure().unwrap();
    assert_eq!((message.name().as_str(), message.get("running-time")), ("facedetect", Ok(FRAME_TIME)));
    let face = |value: &gst::glib::SendValue| {
        let face: gst::Structure = value.get().unwrap();
        let place = ["x", "y", "width", "height"].map(|name| face.get(name).unwrap());
        Face { id: face.get("id").unwrap(), place, score: face.get("confidence").unwrap() }
    };
    let mut posted: Vec<_> = message.get::<gst::List>("faces").unwrap().iter().map(face).collect();
    posted.sort_by_key(|face| face.place);
    assert!(
        posted.len() == 2
            && posted == expected
            && posted.iter().all(|face| (0.5..=1.0).contains(&face.score))
    );
}

/// Calls a function of GStreamer's analytics library.
macro_rules! analytics {
    ($library:expr, $name:literal, fn($($type:ty),*) -> $result:ty $(, $argument:expr)*) => {
        // SAFETY: the types are those of the library's headers, and the pointers are to live values.
        unsafe { $library.get::<unsafe extern "C" fn($($type),*) -> $result>($name).unwrap()($($argument),*) }
    };
}

#[repr(C)]
struct Entry(c_uint, *mut c_void);

#[test]
fn where_gstreamer_has_analytics_faces_are_added_and_boxes_move_with_the_warp() {
    let mut rig = rig("wideportrait fov=110 ! wideportrait fov=110 k1=-0.1");
    let mut input = encode(&people(&[0.15, 0.7]), &rig.info);
    if gst::version() < (1, 24, 0, 0) {
        let output = rig.push(input);
        assert!(
            regions(&output).len() == 2
                && output.iter_meta::<gst::Meta>().all(|meta| !meta.api().name().contains("Analytics"))
        );
        return;
    }
    // SAFETY: it is one of GStreamer's own libraries. It stays loaded, since it registers types.
    let library =
        &*Box::leak(Box::new(unsafe { libloading::Library::new("libgstanalytics-1.0.so.0") }.unwrap()));
    type Any = *mut c_void;
    let (mut entry, badge) = (Entry(0, std::ptr::null_mut()), (40, 200, 50, 40));
    let meta = analytics!(
        library,
        b"gst_buffer_add_analytics_relation_meta",
        fn(Any) -> Any,
        input.make_mut().as_mut_ptr().cast()
    );
    let (x, y, width, height) = badge;
    analytics!(
        library,
        b"gst_analytics_relation_meta_add_od_mtd",
        fn(Any, u32, u32, u32, u32, u32, f32, &mut Entry) -> c_int,
        meta,
        0,
        x,
        y,
        width,
        height,
        0.25,
        &mut entry
    );
    let mut region = VideoRegionOfInterestMeta::add(input.make_mut(), "badge", badge);
    region.add_param(gst::Structure::builder("detection").field("confidence", 0.25).build());

    let output = rig.push(input);
    let meta = analytics!(
        library,
        b"gst_buffer_get_analytics_relation_meta",
        fn(Any) -> Any,
        output.as_mut_ptr().cast()
    );
    let detections = analytics!(library, b"gst_analytics_od_mtd_get_mtd_type", fn() -> usize);
    let (mut state, mut found) = (std::ptr::null_mut(), Vec::new());
    while analytics!(
        library,
        b"gst_analytics_relation_meta_iterate",
        fn(Any, &mut Any, usize, &mut Entry) -> c_int,
        meta,
        &mut state,
        detections,
        &mut entry
    ) != 0
    {
        let (mut place, mut score, mut id) = ([0; 4], 0.0, 0);
        let [x, y, width, height] = &mut place;
        analytics!(
            library,
            b"gst_analytics_od_mtd_get_location",
            fn(&Entry, &mut u32, &mut u32, &mut u32, &mut u32, &mut f32) -> c_int,
            &entry,
            x,
            y,
            width,
            height,
            &mut score
        );
        let mut tracking = Entry(0, std::ptr::null_mut());
        if analytics!(
            library,
            b"gst_analytics_relation_meta_get_direct_related",
            fn(Any, c_uint, c_int, usize, Any, &mut Entry) -> c_int,
            meta,
            entry.0,
            c_int::MAX,
            0,
            std::ptr::null_mut(),
            &mut tracking
        ) != 0
        {
            analytics!(
                library,
                b"gst_analytics_tracking_mtd_get_info",
                fn(&Entry, &mut u64, &mut u64, &mut u64, &mut c_int) -> c_int,
                &tracking,
                &mut id,
                &mut 0,
                &mut 0,
                &mut 0
            );
        }
        found.push(Face { id: id as u32, place, score: score.into() });
    }
    found.sort_by_key(|face| face.place);
    let expected = regions(&output);
    assert!(found.len() == 3 && found.iter().all(|face| face.place != <[u32; 4]>::from(badge)), "{found:?}");
    for (found, expected) in found.iter().zip(expected) {
        assert_eq!((found.id, found.score), (expected.id, expected.score));
        assert!(
            found.place.iter().zip(expected.place).all(|(a, b)| a.abs_diff(b) <= 1),
            "{found:?} {expected:?}"
        );
    }
}
