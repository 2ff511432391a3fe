//! The same actor, through the First Order Motion Model.

use gridfx::Engine;
use gridfx::animate::Method;
use gridfx::frame::{FrameBuf, FrameInfo, PixelFormat};
use gridfx_scenes::colour;

use super::*;

const SHIFTED: Actor = Actor { at: vec2(0.53, 0.42), ..REST };

fn fomm() -> Settings {
    Settings { method: Method::Fomm, ..settings() }
}

fn first_frame() -> Settings {
    Settings { neutral: Neutral::FirstFrame, ..fomm() }
}

fn qualcomm() -> Settings {
    Settings {
        model_file: Some(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/fomm").into()),
        ..first_frame()
    }
}

fn begun(settings: Settings) -> Animator {
    let mut player = Player::new(settings);
    act(&mut player, REST, 1);
    player
}

/// By how many pixels across and down the picture of the face is from the source's.
fn face_shift(result: &RgbImage) -> Vec2 {
    let source = pixels(&picture("astronaut.png"), FACE);
    let error = |&[x, y]: &[i32; 2]| {
        let there = pixels(
            result,
            [FACE[0].wrapping_add_signed(x), FACE[1].wrapping_add_signed(y), FACE[2], FACE[3]],
        );
        there.iter().zip(&source).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>()
    };
    let shifts = (-20..=20).flat_map(|x| (-8..=8).map(move |y| [x, y]));
    Vec2::from(shifts.min_by_key(error).unwrap().map(|pixels| pixels as f32))
}

#[test]
fn the_first_frame_and_no_strength_give_the_source() {
    let (source, mut player) = (picture("astronaut.png"), Player::new(fomm()));
    assert!(act(&mut player, REST, 1) == source);
    player.settings.strength = 0.0;
    assert!(act(&mut player, SHIFTED, 3) == source);
}

#[test]
fn the_head_follows_a_driver_of_any_size_and_place_and_the_rest_is_untouched() {
    for (frame, actor) in
        [([512, 512], REST), ([960, 540], Actor { at: vec2(0.85, 0.7), size: 0.15, ..REST })]
    {
        let (mut player, [width, height]) = (Player::new(first_frame()), frame);
        player.play(&film(width, height, &[actor]));
        let (start, step) = (face(&player), 0.1 * actor.size * height as f32 / width as f32);
        let result =
            hold(&mut player, &film(width, height, &[Actor { at: actor.at + Vec2::X * step, ..actor }]), 4);
        assert!((moved(&player, start).x - 0.1).abs() < 0.035, "{frame:?}: {}", moved(&player, start));
        if width == SIDE {
            assert!(face_shift(&result).distance(vec2(9.2, 0.0)) < 3.0, "{}", face_shift(&result));
            let beyond_the_crop = [FLAG, [360, 0, 152, SIDE], [0, 260, SIDE, 252]];
            assert!(
                beyond_the_crop.iter().all(|&area| change(&result, &picture("astronaut.png"), area) == 0.0)
            );
        }
    }
}

#[test]
fn the_mouth_moves_and_the_cameras_never_shows() {
    let mut driver = film(SIDE, SIDE, &[Actor { jaw: 1.0, ..REST }]);
    driver.pixels_mut().filter(|pixel| pixel.0 == [60, 18, 22]).for_each(|pixel| pixel.0 = [20, 20, 90]);
    let result = hold(&mut begun(Settings { mouth: Mouth::Driver, ..first_frame() }), &driver, 3);
    let source = picture("astronaut.png");
    assert!(change(&result, &source, MOUTH) > 8.0, "{}", change(&result, &source, MOUTH));
    assert_eq!(count(&result, MOUTH, |pixel| pixel[2] > pixel[0].saturating_add(30)), 0);
}

#[test]
fn each_kind_of_neutral_face_brings_the_portrait_to_rest() {
    let (source, tilted) = (picture("astronaut.png"), Actor { roll: 0.1, jaw: 1.0, ..REST });
    let [estimated, kept] = [fomm(), first_frame()].map(|settings| {
        let mut player = Player::new(settings);
        act(&mut player, Actor { jaw: 1.0, ..REST }, 3);
        change(&act(&mut player, REST, 120), &source, MOUTH)
    });
    assert!(estimated < 0.5 * kept, "{estimated} against {kept}");

    let mut player = begun(fomm());
    let away = change(&act(&mut player, tilted, 3), &source, FACE);
    player.settings.neutral_requests += 1;
    assert!(away > 8.0 && change(&act(&mut player, tilted, 1), &source, FACE) > 0.8 * away, "it eases");
    assert!(change(&act(&mut player, tilted, 60), &source, FACE) < 0.01);
}

#[test]
fn absolute_mode_needs_no_neutral_face() {
    let [upright, tilted] = [0.0, 0.2].map(|roll| {
        let mut player = Player::new(Settings { mode: Mode::Absolute, ..fomm() });
        change(&act(&mut player, Actor { roll, ..REST }, 1), &picture("astronaut.png"), FACE)
    });
    assert!(tilted > upright + 4.0, "{tilted} against {upright}");
}

#[test]
fn it_eases_to_rest_when_the_driver_leaves() {
    let (source, mut player) = (picture("astronaut.png"), begun(first_frame()));
    let present = face_shift(&act(&mut player, SHIFTED, 3)).x;
    let empty = film(SIDE, SIDE, &[]);
    let soon = face_shift(&hold(&mut player, &empty, 4)).x;
    assert!(0.0 < soon && soon < present, "{soon} of {present}");
    assert!(hold(&mut player, &empty, 60) == source);
}

#[test]
fn a_model_with_qualcomms_tensors_loads_as_it_is() {
    let mut player = begun(qualcomm());
    let start = face(&player);
    let shift = face_shift(&act(&mut player, SHIFTED, 4));
    let keypoints = (face(&player).centre() - start.centre()) * SIDE as f32;
    assert!(shift.x >= 3.0 && shift.distance(keypoints) < 1.0, "{shift} for {keypoints}");
}

#[test]
fn keypoints_that_are_not_numbers_are_an_error_and_the_last_picture_stays() {
    let mut player = begun(qualcomm());
    let before = act(&mut player, SHIFTED, 2);
    let grey = image::DynamicImage::from(imageops::grayscale(&film(SIDE, SIDE, &[SHIFTED]))).into_rgb8();
    let mut frame = FrameBuf::painted(FrameInfo::new(PixelFormat::Rgb, 512, 512), |at| colour(&grey, at));
    let error = player
        .effect
        .process(&mut frame.view_mut(), &player.settings, &player.context)
        .unwrap_err()
        .to_string();
    assert!(error.contains("FOMMDetector.onnx") && error.contains("not numbers"), "{error}");
    assert!(frame.planes()[0].data == *before);
}

#[test]
fn the_method_and_the_model_change_in_mid_stream() {
    // At rest, only the marks tell one from another.
    let marked = |settings| Settings { overlay: Overlay::Keypoints, temporal_smoothing: 0.0, ..settings };
    let landmarks = Settings { method: Method::Landmarks, ..first_frame() };
    for [before, settings] in [[landmarks, qualcomm()], [qualcomm(), first_frame()]].map(|it| it.map(marked))
    {
        let mut player = begun(before);
        assert!(!MotionAnimate::same_assets(&player.settings, &settings));
        player.effect.set_assets(MotionAnimate::load_assets(&settings, &Engine::default(), None).unwrap());
        player.settings = settings.clone();
        let mut fresh = Player::new(settings);
        let at_rest = act(&mut fresh, REST, 1);
        assert!(change(&act(&mut player, REST, 1), &at_rest, FACE) < 0.5, "it takes over");
        let [found, expected] = [&mut player, &mut fresh].map(|player| act(player, SHIFTED, 2));
        assert!(change(&found, &expected, FACE) < 0.1 * change(&at_rest, &expected, FACE));
    }
}

#[test]
fn overlays_mark_the_keypoints() {
    let [plain, overlaid @ ..] = [Overlay::None, Overlay::Keypoints, Overlay::Motion]
        .map(|overlay| act(&mut begun(Settings { overlay, ..first_frame() }), SHIFTED, 2));
    assert!(
        overlaid
            .iter()
            .all(|result| change(result, &plain, FACE) > 0.2 && change(result, &plain, FLAG) == 0.0)
    );
}
