//! The portrait animation, driven by a generated actor.

mod support;

use gridfx::animate::{Fit, Mode, MotionAnimate, Mouth, Neutral, Overlay, Settings};
use gridfx::{Context, Effect, Engine, Provider, Rect, Vec2, Workers, vec2};
use gridfx_scenes::{Actor, RgbImage, film, noisy, picture, picture_path};
use image::imageops::{self, FilterType};
use support::Player;

/// The source image's own size, so that places in it are places in the result.
const SIDE: u32 = 512;
const MOUTH: Area = [208, 140, 32, 26];
const EYES: Area = [196, 97, 60, 10];
const FACE: Area = [185, 85, 80, 90];
const FLAG: Area = [0, 0, 80, 150];
const REST: Actor = Actor::RESTING;

/// Left, top, width and height.
type Area = [u32; 4];
type Animator = Player<MotionAnimate>;

fn settings() -> Settings {
    Settings { source_image: Some(picture_path("astronaut.png")), ..Settings::default() }
}

/// The last of `frames` results for a picture that holds still.
fn hold(player: &mut Animator, picture: &RgbImage, frames: usize) -> RgbImage {
    (0..frames).map(|_| player.play(picture)).last().unwrap()
}

fn act(player: &mut Animator, actor: Actor, frames: usize) -> RgbImage {
    hold(player, &film(SIDE, SIDE, &[actor]), frames)
}

/// A player whose driver has been at rest for a moment.
fn settled(settings: Settings) -> (Animator, RgbImage) {
    let mut player = Player::new(settings);
    let result = act(&mut player, REST, 40);
    (player, result)
}

fn pixels(picture: &RgbImage, [left, top, width, height]: Area) -> Vec<u8> {
    imageops::crop_imm(picture, left, top, width, height).to_image().into_raw()
}

/// The mean difference, in levels.
fn change(a: &RgbImage, b: &RgbImage, area: Area) -> f32 {
    let (a, b) = (pixels(a, area), pixels(b, area));
    a.iter().zip(&b).map(|(a, b)| f32::from(a.abs_diff(*b))).sum::<f32>() / a.len() as f32
}

fn count(picture: &RgbImage, area: Area, matches: impl Fn(&[u8]) -> bool) -> usize {
    pixels(picture, area).chunks(3).filter(|pixel| matches(pixel)).count()
}

fn face(player: &Animator) -> Rect {
    player.effect.faces().unwrap()[0].bounds
}

/// How far the portrait's face is from where it was, in its own widths on a square frame.
fn moved(player: &Animator, from: Rect) -> Vec2 {
    (face(player).centre() - from.centre()) / from.size().x
}

#[test]
fn the_first_frame_and_no_strength_give_the_source() {
    let (source, mut player) = (picture("astronaut.png"), Player::new(settings()));
    assert!(change(&act(&mut player, REST, 1), &source, [0, 0, SIDE, SIDE]) < 0.01);
    player.settings.strength = 0.0;
    let result = act(&mut player, Actor { jaw: 1.0, roll: 0.2, ..REST }, 5);
    assert!(change(&result, &source, [0, 0, SIDE, SIDE]) < 0.01);
}

#[test]
fn the_head_follows_and_the_background_holds_still() {
    let (mut player, rest) = settled(settings());
    let start = face(&player);
    let results: Vec<_> = (1..=6)
        .map(|step| act(&mut player, Actor { at: REST.at + 0.01 * step as f32 * vec2(1.0, 0.5), ..REST }, 1))
        .collect();
    assert!(moved(&player, start).distance(vec2(0.2, 0.1)) < 0.04, "{}", moved(&player, start));
    let beside_the_hair = [335, 20, 25, 130];
    assert!(
        results
            .iter()
            .all(|result| change(result, &rest, FLAG) + change(result, &rest, beside_the_hair) == 0.0)
    );
}

#[test]
fn the_mouth_opens_and_the_eyes_shut() {
    let dark = |pixel: &[u8]| pixel[0] < 130 && pixel[1] < 70;
    let (mut player, rest) = settled(settings());
    let talking = act(&mut player, Actor { jaw: 1.0, ..REST }, 3);
    assert!(count(&talking, MOUTH, dark) > count(&rest, MOUTH, dark) + 100);

    let iris = |pixel: &[u8]| pixel[0] < 110;
    let blinking = act(&mut player, Actor { blink: 1.0, ..REST }, 3);
    let upper_half = [196, 97, 60, 5];
    assert!(2 * count(&blinking, upper_half, iris) < count(&rest, upper_half, iris));
    assert!(change(&talking, &rest, EYES) < change(&blinking, &rest, EYES));
}

#[test]
fn the_cameras_mouth_shows_only_on_request() {
    let mut driver = film(SIDE, SIDE, &[Actor { jaw: 1.0, ..REST }]);
    driver.pixels_mut().filter(|pixel| pixel.0 == [60, 18, 22]).for_each(|pixel| pixel.0 = [20, 20, 90]);
    let blue = |pixel: &[u8]| pixel[2] > pixel[0].saturating_add(30);
    let shown = [Mouth::Synthetic, Mouth::Driver].map(|mouth| {
        let (mut player, _) = settled(Settings { mouth, ..settings() });
        count(&hold(&mut player, &driver, 3), MOUTH, blue)
    });
    assert!(shown[0] == 0 && shown[1] > 50, "{shown:?}");
}

#[test]
fn a_first_frame_that_is_not_at_rest_is_forgotten() {
    let (_, expected) = settled(settings());
    for first in [Actor { jaw: 1.0, ..REST }, Actor { turn: 0.25, ..REST }] {
        let [estimated, kept] = [Neutral::Estimated, Neutral::FirstFrame].map(|neutral| {
            let mut player = Player::new(Settings { neutral, ..settings() });
            act(&mut player, first, 5);
            change(&act(&mut player, REST, 120), &expected, FACE)
        });
        assert!(estimated < 0.35 * kept, "{first:?}: {estimated} against {kept}");
    }
}

#[test]
fn a_face_taken_as_neutral_leaves_the_portrait_at_rest() {
    let (source, tilted) = (picture("astronaut.png"), Actor { roll: 0.15, jaw: 0.5, ..REST });
    let (mut player, _) = settled(settings());
    assert!(change(&act(&mut player, tilted, 10), &source, FACE) > 10.0);
    player.settings.neutral_requests += 1;
    assert!(change(&act(&mut player, tilted, 1), &source, FACE) > 8.0, "it eases");
    assert!(change(&act(&mut player, tilted, 60), &source, FACE) < 0.5);
}

#[test]
fn absolute_mode_takes_the_drivers_angle_from_the_start() {
    let mut player = Player::new(Settings { mode: Mode::Absolute, ..settings() });
    let result = act(&mut player, Actor { roll: 0.2, ..REST }, 1);
    let eye_height = |left: u32| {
        let level =
            |y: &u32| pixels(&result, [left, *y, 14, 3]).iter().map(|&level| u32::from(level)).sum::<u32>();
        (94..116).min_by_key(level).unwrap() as f32
    };
    let roll = ((eye_height(240) - eye_height(198)) / 42.0).atan();
    assert!((roll - 0.25).abs() < 0.08, "the source's own roll is 0.05, and the result's {roll}");
}

#[test]
fn a_small_driver_off_centre_drives_a_tall_source_unsquashed() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("tall.png");
    imageops::crop_imm(&picture("astronaut.png"), 100, 0, 250, 500).to_image().save(&path).unwrap();
    let frame = vec2(960.0, 540.0);
    for (fit, scale) in [(Fit::Contain, frame.y / 500.0), (Fit::Cover, frame.x / 250.0)] {
        let mut player = Player::new(Settings { source_image: Some(path.clone()), fit, ..settings() });
        let driver = |x: f32| film(960, 540, &[Actor { at: vec2(x, 0.7), size: 0.1, ..REST }]);
        let result = hold(&mut player, &driver(0.85), 1);
        let start = face(&player);
        assert!((start.size() * frame / scale).distance(vec2(92.0, 108.0)) < 5.0, "{fit:?} {start:?}");
        assert_eq!(
            count(&result, [0, 0, 300, 540], |pixel| pixel == [0; 3]) == 300 * 540,
            fit == Fit::Contain
        );
        hold(&mut player, &driver(0.86), 4);
        let expected = 0.01 * frame.x / (0.1 * frame.y);
        assert!((moved(&player, start).x - expected).abs() < 0.04, "{fit:?} {}", moved(&player, start));
    }
}

#[test]
fn a_large_source_stays_sharp_while_it_moves() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("large.png");
    let grain =
        noisy(&imageops::resize(&picture("astronaut.png"), 768, 768, FilterType::CatmullRom), 10.0, 1);
    let source = imageops::resize(&grain, 1024, 1024, FilterType::CatmullRom);
    source.save(&path).unwrap();
    let detail =
        |picture: &RgbImage| change(picture, &imageops::blur(picture, 1.0), FACE.map(|length| 2 * length));
    let mut player = Player::new(Settings { source_image: Some(path), ..settings() });
    player.play(&film(1024, 1024, &[REST]));
    let result = hold(&mut player, &film(1024, 1024, &[Actor { roll: 0.05, ..REST }]), 3);
    assert!(change(&result, &source, FACE.map(|length| 2 * length)) > 5.0);
    assert!(detail(&result) > 0.88 * detail(&source), "{} of {}", detail(&result), detail(&source));
}

#[test]
fn it_eases_to_rest_when_the_driver_leaves_and_resumes_after() {
    let (source, tilted) = (picture("astronaut.png"), Actor { roll: 0.2, ..REST });
    let (mut player, _) = settled(settings());
    let present = change(&act(&mut player, tilted, 5), &source, FACE);
    let empty = film(SIDE, SIDE, &[]);
    let easing: Vec<_> = (0..70).map(|_| change(&player.play(&empty), &source, FACE)).collect();
    assert!(
        easing[0] > 0.8 * present && easing[10] < 0.6 * present && easing[69] < 0.01,
        "{present} {easing:?}"
    );
    act(&mut player, REST, 40);
    assert!(change(&act(&mut player, tilted, 5), &source, FACE) > 0.8 * present);
}

#[test]
fn a_second_face_does_not_take_over() {
    let driver = Actor { at: vec2(0.25, 0.4), size: 0.17, ..REST };
    let other = |frame: u32| Actor {
        at: vec2(1.2 - 0.03 * frame.min(15) as f32, 0.4),
        size: 0.22,
        roll: 0.2 * (0.3 * frame as f32).sin(),
        ..REST
    };
    let mut player = Player::new(settings());
    let rest = hold(&mut player, &film(SIDE, SIDE, &[driver]), 40);
    for frame in 0..40 {
        assert!(
            change(&player.play(&film(SIDE, SIDE, &[driver, other(frame)])), &rest, FACE) < 3.0,
            "frame {frame}"
        );
    }
    // Nor does it as soon as the driver has slipped out.
    let leaving = |frame: u32| Actor { at: driver.at - Vec2::X * 0.03 * frame as f32, ..driver };
    let result =
        (0..80).map(|frame| player.play(&film(SIDE, SIDE, &[leaving(frame), other(40 + frame)]))).last();
    assert!(change(&result.unwrap(), &picture("astronaut.png"), FACE) < 0.1);
}

#[test]
fn sensor_noise_does_not_shake_the_portrait() {
    let [raw, smoothed] = [0.0, 0.8].map(|temporal_smoothing| {
        let (mut player, mut previous) = settled(Settings { temporal_smoothing, ..settings() });
        let still = film(SIDE, SIDE, &[REST]);
        let changes = (0..30).map(|seed| {
            let before = std::mem::replace(&mut previous, player.play(&noisy(&still, 4.0, seed)));
            change(&before, &previous, FACE)
        });
        changes.sum::<f32>() / 30.0
    });
    assert!(smoothed < 0.5 * raw && smoothed < 0.5, "{smoothed} against {raw}");
}

#[test]
fn overlays_draw_on_the_face_alone() {
    let tilted = Actor { roll: 0.15, ..REST };
    let [plain, overlaid @ ..] = [Overlay::None, Overlay::Keypoints, Overlay::Motion]
        .map(|overlay| act(&mut settled(Settings { overlay, ..settings() }).0, tilted, 3));
    assert!(
        overlaid
            .iter()
            .all(|result| change(result, &plain, FACE) > 2.0 && change(result, &plain, FLAG) == 0.0)
    );
}

#[path = "animate/fomm.rs"]
mod fomm;

#[test]
fn one_thread_means_one_thread_while_the_canvas_is_built() {
    // The pool is the process's, so this test runs again in a process of its own.
    const NAME: &str = "one_thread_means_one_thread_while_the_canvas_is_built";
    if std::env::var_os(NAME).is_none() {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        return assert!(child.arg(NAME).env(NAME, "1").output().unwrap().status.success());
    }
    let context = Context { workers: Workers::new(1), ..Context::default() };
    let effect = MotionAnimate::load(&settings(), &Engine::new(Provider::Cpu, 0, context.workers)).unwrap();
    act(&mut Player { effect, settings: settings(), context }, REST, 1);
    for thread in std::fs::read_dir("/proc/self/task").unwrap() {
        let name = std::fs::read_to_string(thread.unwrap().path().join("comm")).unwrap_or_default();
        assert!(!name.starts_with("gridfx"), "{name}");
    }
}
