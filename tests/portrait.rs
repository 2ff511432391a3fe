//! The face correction on generated views, where the true shape of each face is known.

#[path = "portrait/close_up.rs"]
mod close_up;
#[path = "portrait/network.rs"]
mod network;
mod support;

use std::f32::consts::PI;
use std::time::Duration;

use gridfx::portrait::{LensModel, Method, Settings, WidePortrait};
use gridfx::{Effect, Vec2, vec2};
use gridfx_scenes::{Person, RgbImage, Room, noisy};
use image::Rgb;
use support::Player;

const WIDE: Room = Room { width: 960, height: 540, fov: 105.0 };
const CORNER: Person = Person { at: vec2(0.15, 0.27), size: 0.06 };

fn player(fov: f32) -> Player<WidePortrait> {
    Player::new(Settings { fov, ..Settings::default() })
}

/// How much longer a face is drawn away from the centre than across, once `map` has moved it.
fn stretch(room: &Room, person: &Person, map: impl Fn(Vec2) -> Vec2) -> f32 {
    let outward = ((person.at - 0.5) * room.size()).normalize_or(Vec2::X);
    let length = |axis: Vec2| {
        let [a, b] = [0.4, -0.4].map(|reach| map(room.project(person, reach * axis)) * room.size());
        a.distance(b)
    };
    length(outward) / length(outward.perp()) - 1.0
}

fn stretch_after(player: &Player<WidePortrait>, room: &Room, person: &Person) -> f32 {
    stretch(room, person, |point| player.effect.locate(point))
}

/// Where a lattice of points all over the frame has gone, in pixels.
fn lattice(player: &Player<WidePortrait>) -> Vec<Vec2> {
    (0..144)
        .map(|index| {
            player.effect.locate(vec2((index % 16) as f32 / 15.0, (index / 16) as f32 / 8.0)) * WIDE.size()
        })
        .collect()
}

fn furthest(a: &[Vec2], b: &[Vec2]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
}

/// How far the last of three lattices is from where the first two were heading.
fn jump(three: &[Vec<Vec2>]) -> f32 {
    let coasted: Vec<_> = three[0].iter().zip(&three[1]).map(|(a, b)| 2.0 * b - a).collect();
    furthest(&coasted, &three[2])
}

#[test]
fn every_face_gets_its_shape_back_on_the_first_frame_and_the_edges_stay() {
    let people =
        [CORNER, Person { at: vec2(0.87, 0.6), size: 0.05 }, Person { at: vec2(0.72, 0.15), size: 0.025 }];
    let mut player = player(WIDE.fov);
    player.play(&WIDE.render(&[people[2], people[1], people[0]]));
    assert_eq!(player.effect.faces().unwrap().len(), 3);
    for person in &people {
        assert!(stretch(&WIDE, person, |point| point) > 0.15);
        assert!(stretch_after(&player, &WIDE, person).abs() < 0.03, "{person:?}");
    }
    for along in [0.1, 0.3, 0.8] {
        assert!(
            player.effect.locate(vec2(0.0, along)).x.abs() < 1e-4
                && player.effect.locate(vec2(along, 0.0)).y.abs() < 1e-4
        );
    }
}

#[test]
fn the_defaults_do_no_harm_on_ordinary_cameras() {
    for (fov, height) in [65.0, 78.0, 90.0].into_iter().flat_map(|fov| [(fov, 540), (fov, 720)]) {
        let (room, person) = (Room { width: 960, height, fov }, Person { at: vec2(0.15, 0.5), size: 0.1 });
        let mut player = player(Settings::default().fov);
        player.play(&room.render(&[person]));
        let (before, after) =
            (stretch(&room, &person, |point| point), stretch_after(&player, &room, &person));
        println!("{fov} degrees, 960x{height}: {before:.3} to {after:.3}");
        assert!(after >= -0.04 && after.abs() < before / 2.0);
    }
}

#[test]
fn the_correction_follows_a_face_to_a_corner_and_back_and_nothing_jumps() {
    const FRAMES: usize = 90;
    let person = |frame: usize| Person {
        at: Vec2::splat(0.5).lerp(CORNER.at, (PI * frame as f32 / FRAMES as f32).sin().powi(2)),
        ..CORNER
    };
    let uncorrected = |frame: usize| stretch(&WIDE, &person(frame), |point| point);
    let (mut player, mut history) = (player(WIDE.fov), Vec::new());
    for frame in 0..=FRAMES {
        player.play(&noisy(&WIDE.render(&[person(frame)]), 2.0, frame as u32));
        let three_frames_late = (uncorrected(frame) - uncorrected(frame.saturating_sub(3))).abs();
        let left = stretch_after(&player, &WIDE, &person(frame));
        assert!(left.abs() <= 0.025 + three_frames_late, "{left} on frame {frame}");
        history.push(lattice(&player));
    }
    for (frame, three) in history.windows(3).enumerate() {
        assert!(jump(three) < 1.0, "a jump of {} px on frame {frame}", jump(three));
    }
}

#[test]
fn a_still_face_holds_still_under_noise() {
    let (mut player, picture) = (player(WIDE.fov), WIDE.render(&[CORNER]));
    player.play(&noisy(&picture, 4.0, 0));
    let first = lattice(&player);
    for frame in 1..40 {
        player.play(&noisy(&picture, 4.0, frame));
        assert!(furthest(&first, &lattice(&player)) < 0.1);
    }
}

#[test]
fn faces_fade_in_and_out_and_survive_being_hidden_at_any_frame_rate() {
    let (empty, present) = (WIDE.render(&[]), WIDE.render(&[Person { size: 0.035, ..CORNER }]));
    for fps in [15, 60] {
        let mut player = player(WIDE.fov);
        player.context.elapsed = Some(Duration::from_secs(1) / fps);
        player.play(&empty);
        let rest = lattice(&player);
        let mut show = |picture: &RgbImage, seconds: f32| -> Vec<f32> {
            let reach = |_| {
                player.play(picture);
                furthest(&rest, &lattice(&player))
            };
            (0..(seconds * fps as f32) as u32).map(reach).collect()
        };
        let (entering, hidden, back, leaving) =
            (show(&present, 2.0), show(&empty, 0.6), show(&present, 0.6), show(&empty, 2.5));
        let full = entering[entering.len() - 1];
        assert!(full > 8.0);
        assert!(
            hidden.iter().chain(&back).all(|reach| (reach - full).abs() < 0.1 * full),
            "{hidden:?} {back:?}"
        );
        let fastest = entering
            .windows(2)
            .chain(leaving.windows(2))
            .map(|pair| (pair[1] - pair[0]).abs())
            .fold(0.0, f32::max);
        assert!(fastest * (fps as f32) < 7.0 * full, "{entering:?} {leaving:?}");
        assert!(player.play(&empty) == empty);
    }
}

#[test]
fn the_first_frame_after_a_cut_is_fully_corrected() {
    let (mut player, picture) = (player(WIDE.fov), WIDE.render(&[CORNER]));
    let other =
        image::imageops::resize(&gridfx_scenes::picture("coffee.png"), 960, 540, image::imageops::Triangle);
    (0..5).for_each(|_| drop(player.play(&other)));
    assert!(player.play(&picture) == self::player(WIDE.fov).play(&picture));
}

#[test]
fn barrel_and_fisheye_lenses_are_straightened_with_no_black_corners() {
    let half_diagonal = WIDE.size().length() / 2.0;
    for (lens, fov, k1, k2) in [
        (LensModel::Perspective, 80.0, -0.25, 0.06),
        (LensModel::Fisheye, 150.0, 0.0, 0.0),
        (LensModel::Fisheye, 140.0, -0.03, 0.01),
    ] {
        let (half, fisheye) = (f32::to_radians(fov) / 2.0, lens == LensModel::Fisheye);
        let focal = half_diagonal / if fisheye { half } else { half.tan() };
        // The camera looks at a dark line at a fixed height, on a pale wall.
        let picture = RgbImage::from_fn(960, 540, |x, y| {
            let seen = (vec2(x as f32, y as f32) + 0.5 - WIDE.size() / 2.0) / focal;
            let r =
                (0..30).fold(seen.length(), |r, _| seen.length() / (1.0 + k1 * r.powi(2) + k2 * r.powi(4)));
            let height = seen.normalize().y * if fisheye { r.tan() } else { r };
            Rgb([(100.0 + 100.0 * ((height + 0.3).abs() * focal / 4.0).min(1.0)) as u8; 3])
        });
        let bow = |picture: &RgbImage| {
            let row = |x: u32| {
                let darkness = |y: u32| f32::from(200 - picture[(x, y)][0]);
                (0..540).map(|y| y as f32 * darkness(y)).sum::<f32>() / (0..540).map(darkness).sum::<f32>()
            };
            [10, 200, 760, 950].map(|x| (row(x) - row(480)).abs()).into_iter().fold(0.0, f32::max)
        };
        let result = Player::<WidePortrait>::new(Settings {
            method: Method::None,
            lens,
            fov,
            k1,
            k2,
            ..Settings::default()
        })
        .play(&picture);
        assert!(
            bow(&picture) > 15.0 && bow(&result) < 0.5,
            "{lens:?}: {} to {}",
            bow(&picture),
            bow(&result)
        );
        assert!(result.iter().all(|&level| level >= 100));
    }
}
