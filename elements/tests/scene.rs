//! What every element makes of real video's troubles, and how a chain shares its analysis.

mod support;

use gridfx_scenes::{Actor, RgbImage, film, noisy, picture_path};
use gst::prelude::*;
use gst_video::{VideoFormat, VideoInfo};
use image::{Rgb, imageops};
use support::*;

const FRAMES: u32 = 6;

fn rgb(width: u32, height: u32) -> VideoInfo {
    info(VideoFormat::Rgb, width, height)
}

fn animate() -> String {
    format!("motionanimate source-image=\"{}\"", picture_path("astronaut.png").display())
}

#[test]
fn a_tagged_clip_gives_what_the_upright_one_gives() {
    let clip: Vec<_> = (0..FRAMES).map(|index| drifting(400, 224, index)).collect();
    for Subject { description, .. } in subjects() {
        let mut upright = Rig::new(&description, &rgb(400, 224));
        let expected: Vec<_> = clip.iter().map(|picture| upright.filter(picture)).collect();
        for tag in [
            "rotate-90",
            "rotate-180",
            "rotate-270",
            "flip-rotate-0",
            "flip-rotate-90",
            "flip-rotate-180",
            "flip-rotate-270",
        ] {
            let store = match tag {
                "rotate-90" => "rotate-270",
                "rotate-270" => "rotate-90",
                same => same,
            };
            // `videoflip` stands for both the phone and the player.
            let turn = |picture: &RgbImage, tag: &str| {
                let mut flip =
                    Rig::new("videoflip video-direction=auto", &rgb(picture.width(), picture.height()));
                flip.tag_orientation(tag);
                flip.filter(picture)
            };
            let (width, height) = turn(&clip[0], store).dimensions();
            let mut tagged = Rig::new(&description, &rgb(width, height));
            tagged.tag_orientation(tag);
            for (picture, expected) in clip.iter().zip(&expected) {
                let shown = turn(&tagged.filter(&turn(picture, store)), tag);
                let (error, effect) = (difference(&shown, expected), difference(picture, expected));
                assert!(
                    error < (0.15 * effect).min(1.0),
                    "{description}, {tag}: off by {error}, where the effect is {effect}"
                );
            }
        }
    }
}

#[test]
fn a_picture_that_a_flip_has_set_upright_is_not_turned_again() {
    let picture = scene(320, 320);
    let expected = filter("wideportrait fov=100", VideoFormat::Rgb, &picture);
    for direction in ["auto", "90r"] {
        let mut rig = Rig::chain(
            &format!("videoflip video-direction={direction} ! identity ! wideportrait fov=100"),
            &rgb(320, 320),
        );
        rig.tag_orientation("rotate-90");
        assert!(rig.filter(&imageops::rotate270(&picture)) == expected, "{direction}");
    }
}

#[test]
fn a_picture_between_bars_comes_out_as_it_does_without_them() {
    for Subject { description, .. } in subjects() {
        for ([left, top], level) in [([80, 0], 0), ([0, 40], 14)] {
            let (width, height) = (320 + 2 * left, 240 + 2 * top);
            let [mut barred, mut plain] =
                [rgb(width, height), rgb(320, 240)].map(|info| Rig::new(&description, &info));
            let between_bars = |picture: &RgbImage| {
                let mut frame = RgbImage::from_pixel(width, height, Rgb([level; 3]));
                imageops::replace(&mut frame, picture, left.into(), top.into());
                frame
            };
            for index in 0..FRAMES {
                let picture = drifting(320, 240, index);
                // Every other buffer is shared, and so is not changed in place.
                let input = encode(&between_bars(&picture), &barred.info);
                let _holder = (index % 2 == 1).then(|| input.clone());
                let (shown, expected) = (decode(&barred.push(input), &barred.info), plain.filter(&picture));
                if description.contains("animate") {
                    let [a, b] = [&barred, &plain]
                        .map(|rig| rig.element.property::<gst::Structure>("stats").get::<u32>("faces"));
                    assert!(
                        a == b && shown[(0, 0)] != Rgb([14; 3]),
                        "{description} replaces the whole frame"
                    );
                } else {
                    assert!(shown == between_bars(&expected), "{description}, frame {index}");
                }
            }
        }
    }
}

#[test]
fn plain_canny_finds_the_edges_of_bars_as_the_stock_element_does() {
    let mut frame = RgbImage::new(480, 240);
    imageops::replace(&mut frame, &scene(320, 240), 80, 0);
    let edges = filter("rsedgedetect mask=false", VideoFormat::Rgb, &frame);
    assert!((0..240).filter(|&y| edges[(79, y)][0].max(edges[(80, y)][0]) == 255).count() > 200);
}

/// A driver who rolls their head in a dim room, before a plain wall.
fn dim_driver(index: u32, grain: f32) -> RgbImage {
    let actor = Actor { roll: 0.2 * (0.3 * index as f32).sin(), size: 0.2, ..Actor::RESTING };
    let (mut picture, wall) = (film(320, 240, &[actor]), film(320, 240, &[]));
    for (pixel, wall) in picture.pixels_mut().zip(wall.pixels()) {
        pixel.0 = if pixel == wall { [150; 3] } else { pixel.0 }.map(|level| level / 3);
    }
    noisy(&picture, grain, index)
}

fn movement(rig: &mut Rig, clip: impl Iterator<Item = RgbImage>) -> f64 {
    let shown: Vec<_> = clip.map(|picture| rig.filter(&picture)).collect();
    shown.iter().zip(&shown[4..]).map(|(a, b)| difference(a, b)).sum()
}

#[test]
fn grain_is_no_cut() {
    for Subject { description, .. } in subjects() {
        let mut rig = Rig::new(&description, &rgb(320, 240));
        let grainy = movement(&mut rig, (0..16).map(|index| dim_driver(index, 6.0)));
        assert_eq!(rig.stat("cuts"), 0, "{description}");
        if description.contains("animate") {
            let clean = movement(
                &mut Rig::new(&description, &rgb(320, 240)),
                (0..16).map(|index| dim_driver(index, 0.0)),
            );
            assert!(
                clean > 5.0 && (0.7..1.4).contains(&(grainy / clean)),
                "{description}: {grainy} against {clean}"
            );
        }
    }
}

#[test]
fn a_flash_is_no_cut_and_leaves_no_trace() {
    let flashes: [fn(u8) -> u8; 3] = [|_| 255, |_| 0, |level| level.saturating_mul(5)];
    for Subject { description, .. } in subjects().into_iter().filter(|it| !it.description.contains("edge")) {
        for (length, flash) in [1, 2].into_iter().flat_map(|length| flashes.map(|flash| (length, flash))) {
            let [mut flashed, mut calm] = [(); 2].map(|()| Rig::new(&description, &rgb(320, 180)));
            let mut error = 0.0;
            for index in 0..12 {
                let mut picture = drifting(320, 180, index);
                let expected = calm.filter(&picture);
                if (4..4 + length).contains(&index) {
                    picture.iter_mut().for_each(|level| *level = flash(*level));
                }
                error = difference(&flashed.filter(&picture), &expected);
            }
            assert!(
                flashed.stat("cuts") == 0 && error < 1.0,
                "{description}, {length} of {}: {error}",
                flash(20)
            );
        }
    }
}

#[test]
fn a_driver_outlasts_gaps_and_a_white_frame() {
    let driver = |roll: f32| film(320, 240, &[Actor { roll, ..Actor::RESTING }]);
    let tilt_after = |step: u64, between: &[RgbImage]| {
        let mut rig = Rig::new(&format!("{} temporal-smoothing=0", animate()), &rgb(320, 240));
        let pictures = [driver(0.0), driver(0.0), driver(0.1)]
            .into_iter()
            .chain(between.iter().cloned())
            .chain([driver(0.25), driver(0.25)]);
        let shown: Vec<_> =
            pictures.map(|picture| (rig.frames += step - 1, rig.filter(&picture)).1).collect();
        let [first, last] =
            [0, shown.len() - 1].map(|index| imageops::crop_imm(&shown[index], 120, 25, 50, 55).to_image());
        difference(&first, &last)
    };
    let fluid = tilt_after(1, &[]);
    let white = RgbImage::from_pixel(320, 240, Rgb([255; 3]));
    let found = [tilt_after(6, &[]), tilt_after(30, &[]), tilt_after(1, &[white])];
    assert!(fluid > 2.0 && found.iter().all(|&found| found > 0.8 * fluid), "{found:?} against {fluid}");
}

#[test]
fn a_chain_of_all_four_finds_the_flow_and_the_faces_once() {
    let chain = format!(
        "wideportrait name=a fov=100 ! videoconvert ! video/x-raw,format=I420 ! hdrnetenhance name=b region=people ! queue ! \
         rsedgedetect name=c output=overlay temporal-smoothing=0.5 ! {} name=d",
        animate()
    );
    let mut rig = Rig::chain(&chain, &rgb(480, 270));
    let shown: Vec<_> = (0..10)
        .map(|index| {
            let mut buffer = encode(&drifting(480, 270, index), &rig.info);
            buffer.make_mut().set_pts(u64::from(index) * FRAME_TIME);
            decode(&rig.harness.push_and_pull(buffer).unwrap(), &rig.output_info())
        })
        .collect();
    let counts = |name| ["a", "b", "c", "d"].map(|part| stat(&rig.part(part), name));
    assert_eq!(counts("frames-analysed"), [10; 4]);
    assert_eq!([counts("frames-flow-estimated"), counts("frames-faces-tracked")], [[10, 0, 0, 0]; 2]);
    assert!(difference(&shown[0], &shown[9]) > 1.0, "the portrait follows the driver");
}

#[test]
fn a_scene_that_went_through_the_warp_is_as_good_as_a_new_one() {
    const SECOND: &str = "rsedgedetect temporal-smoothing=0.9 output=probability";
    let (info, first) = (rgb(480, 270), "wideportrait fov=120 k1=-0.2");
    let (mut chain, mut apart) =
        (Rig::chain(&format!("{first} ! {SECOND}"), &info), [first, SECOND].map(|it| Rig::new(it, &info)));
    let (wide, mut errors) = (scene(520, 270), [0.0; 2]);
    for index in 0..10 {
        let picture = imageops::crop_imm(&wide, 3 * index, 0, 480, 270).to_image();
        let warped = apart[0].filter(&picture);
        let truth = filter(SECOND, VideoFormat::Rgb, &warped);
        errors[0] += difference(&chain.filter(&picture), &truth);
        errors[1] += difference(&apart[1].filter(&warped), &truth);
    }
    assert!(errors[0] < 1.15 * errors[1], "{errors:?}");
}

#[test]
fn after_a_scaler_a_crop_or_a_flip_an_element_looks_for_itself() {
    let (info, first, second) = (rgb(480, 270), "wideportrait fov=100", "wideportrait name=second fov=120");
    for between in [
        "videoscale ! video/x-raw,width=320,height=240,pixel-aspect-ratio=1/1",
        "videocrop left=40",
        "videoflip video-direction=horiz",
    ] {
        let mut chain = Rig::chain(&format!("{first} ! {between} ! {second}"), &info);
        let (mut before, mut after) = (Rig::chain(&format!("{first} ! {between} ! identity"), &info), None);
        for index in 0..FRAMES {
            let handed_on = before.filter(&drifting(480, 270, index));
            let after = after.get_or_insert_with(|| Rig::new(second, &before.output_info()));
            assert!(chain.filter(&drifting(480, 270, index)) == after.filter(&handed_on), "{between}");
        }
    }
}

#[test]
fn an_element_finds_its_own_flow_across_frames_that_were_dropped_before_it() {
    let mut rig = Rig::chain(
        "wideportrait fov=100 ! valve name=valve drop-mode=forward-sticky-events ! hdrnetenhance name=second",
        &rgb(320, 180),
    );
    for index in 0..12 {
        rig.part("valve").set_property("drop", index == 4);
        let mut buffer = encode(&drifting(320, 180, index), &rig.info);
        buffer.make_mut().set_pts(u64::from(index) * FRAME_TIME);
        rig.harness.push(buffer).unwrap();
    }
    assert_eq!(
        ["frames", "frames-flow-estimated", "cuts"].map(|name| stat(&rig.part("second"), name)),
        [11, 1, 0]
    );
}
