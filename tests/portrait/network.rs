//! `method=network`, on someone whom it was not trained on.

use super::*;

fn settings() -> Settings {
    Settings { method: Method::Network, fov: WIDE.fov, ..Settings::default() }
}

fn after_one_frame(settings: Settings, picture: &RgbImage) -> Player<WidePortrait> {
    let mut player = Player::new(settings);
    player.play(picture);
    player
}

#[test]
fn most_of_the_stretch_goes_on_the_first_frame_at_any_shape_and_angle() {
    for (width, height, fov) in [(960, 540, 105.0), (720, 540, 90.0), (540, 960, 105.0), (960, 540, 120.0)] {
        let room = Room { width, height, fov };
        let size = 0.06 * width.max(height) as f32 / width as f32;
        let people = [Person { at: vec2(0.2, 0.2), size }, Person { at: vec2(0.82, 0.75), size }];
        let player = after_one_frame(Settings { fov, ..settings() }, &room.render(&people));
        for person in &people {
            let (before, after) =
                (stretch(&room, person, |point| point), stretch_after(&player, &room, person));
            println!("{room:?}: {before:.3} to {after:.3}");
            assert!(after.abs() < before / 3.0);
        }
    }
}

#[test]
fn strength_scales_the_offsets() {
    let [whole, half] = [1.0, 0.5].map(|strength| {
        let player = after_one_frame(Settings { strength, ..settings() }, &WIDE.render(&[CORNER]));
        player.effect.locate(CORNER.at + 0.04) - CORNER.at - 0.04
    });
    assert!(whole.length() > 0.005 && (2.0 * half).distance(whole) < 0.03 * whole.length(), "{whole} {half}");
}

#[test]
fn a_frame_with_no_face_is_left_alone_and_so_is_one_that_a_face_has_left() {
    let (mut player, empty) = (Player::<WidePortrait>::new(settings()), WIDE.render(&[]));
    assert!(player.play(&empty) == empty);
    let present = WIDE.render(&[CORNER]);
    assert!(player.play(&present) != present);
    assert!((0..30).any(|_| player.play(&empty) == empty));
}

#[test]
fn a_face_is_found_and_corrected_through_a_barrel_lens() {
    const K1: f32 = -0.06;
    let extent = WIDE.size().normalize() * 2.0 * (WIDE.fov.to_radians() / 2.0).tan();
    let barrel = |point: Vec2| 1.0 + K1 * ((point - 0.5) * extent).length_squared();
    let ideal = WIDE.render(&[CORNER]);
    let picture = RgbImage::from_fn(WIDE.width, WIDE.height, |x, y| {
        let seen = (vec2(x as f32, y as f32) + 0.5) / WIDE.size();
        let point = (0..8).fold(seen, |point, _| 0.5 + (seen - 0.5) / barrel(point));
        Rgb((255.0 * gridfx_scenes::colour(&ideal, point)).to_array().map(|level| level as u8))
    });
    let [lens_alone, both] = [Method::None, Method::Network].map(|method| {
        let player = after_one_frame(Settings { method, k1: K1, ..settings() }, &picture);
        stretch(&WIDE, &CORNER, |point| player.effect.locate(0.5 + (point - 0.5) * barrel(point)))
    });
    assert!(lens_alone > 0.25 && both.abs() < lens_alone / 3.0, "{lens_alone} to {both}");
}

#[test]
fn a_still_face_holds_still_under_noise() {
    let picture = WIDE.render(&[CORNER]);
    let mut player = after_one_frame(settings(), &noisy(&picture, 4.0, 0));
    let first = lattice(&player);
    for frame in 1..20 {
        player.play(&noisy(&picture, 4.0, frame));
        assert!(furthest(&first, &lattice(&player)) < 0.1);
    }
}

#[test]
fn a_moving_face_stays_corrected_and_smoothing_steadies_it() {
    let person = |frame: u32| Person { at: CORNER.at + frame as f32 * vec2(0.002, 0.001), ..CORNER };
    let frames: Vec<_> = (0..40).map(|frame| noisy(&WIDE.render(&[person(frame)]), 2.0, frame)).collect();
    let [raw, smoothed] = [0.0, 0.5].map(|temporal_smoothing| {
        let mut player = Player::new(Settings { temporal_smoothing, ..settings() });
        let mut history = Vec::new();
        for (frame, picture) in (0..).zip(&frames) {
            player.play(picture);
            let before = stretch(&WIDE, &person(frame), |point| point);
            assert!(stretch_after(&player, &WIDE, &person(frame)).abs() < before / 3.0, "frame {frame}");
            history.push(lattice(&player));
        }
        history.windows(3).map(jump).fold(0.0, f32::max)
    });
    println!("{raw} px to {smoothed}");
    assert!(smoothed < 1.0 && smoothed < raw);
}

#[test]
fn a_model_file_is_used_but_cannot_move_the_edges() {
    let with = |name: &str| Settings {
        model_file: Some([env!("CARGO_MANIFEST_DIR"), "tests/data", name].iter().collect()),
        ..settings()
    };
    let Err(error) = WidePortrait::new(&with("enhance/wrong-tensors.onnx")) else { panic!("it loaded") };
    assert!(["wrong-tensors.onnx", "lens", "offsets"].iter().all(|word| error.to_string().contains(word)));

    let grey = |level: u8| RgbImage::from_pixel(320, 240, Rgb([level; 3]));
    let effect = after_one_frame(with("portrait/slides-or-nan.onnx"), &grey(50)).effect;
    for (from, to) in [([0.5, 0.5], [0.505, 0.505]), ([0.0, 0.5], [0.0, 0.505]), ([0.5, 1.0], [0.505, 1.0])] {
        assert!(effect.locate(from.into()).distance(to.into()) < 1e-4, "{from:?}");
    }
    let effect = after_one_frame(with("portrait/slides-or-nan.onnx"), &grey(200)).effect;
    assert_eq!(effect.locate(Vec2::splat(0.5)), Vec2::splat(0.5));
}
