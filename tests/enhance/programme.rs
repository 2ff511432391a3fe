//! What is dark on purpose: titles, a covered lens and fades.

use super::*;

#[test]
fn titles_and_a_covered_lens_pass_unchanged() {
    let title = |frame: u32| {
        let is_letter =
            |x: u32, y: u32| (80..110).contains(&y) && (40..280).contains(&x) && (x % 20 < 4 || y % 15 < 3);
        RgbImage::from_fn(320, 180, |x, y| {
            Rgb(if is_letter(x + frame, y) { [225, 225, 205] } else { [16, 16, 24] })
        })
    };
    let covered = |frame: u32| noisy(&RgbImage::from_pixel(320, 180, Rgb([2; 3])), 1.5, frame);
    for clip in [&title as &dyn Fn(u32) -> RgbImage, &covered] {
        let mut player = player();
        assert!((0..10).map(clip).all(|picture| difference(&player.play(&picture), &picture) < 1.0));
    }
}

/// A dim picture that drifts, at a share of its light.
fn dimmed(frame: u32, light: f32) -> RgbImage {
    part(&lit(360, 200, |_, _| 0.35 * light), [frame, 0, 320, 180])
}

#[test]
fn a_fade_out_and_in_stays_a_fade() {
    let mut player = player();
    let full = mean(&player.play(&dimmed(0, 1.0)));
    assert!(full > 1.5 * mean(&dimmed(0, 1.0)));
    let mut play = |lights: &mut dyn Iterator<Item = i32>| -> Vec<_> {
        lights
            .map(|step| {
                mean(&player.play(&dimmed(step.unsigned_abs() / 4, step.max(0) as f32 / 30.0))) / full
            })
            .collect()
    };
    let (out, back) = (play(&mut (-12..30).rev()), play(&mut (-3..=30)));
    assert!(out.is_sorted_by(|a, b| a + 0.01 >= *b) && (0.45..0.7).contains(&out[14]), "{out:?}");
    assert!(
        back.is_sorted_by(|a, b| *a <= b + 0.01) && (0.45..0.7).contains(&back[18]) && back[33] > 0.9,
        "{back:?}"
    );
}

#[test]
fn a_room_that_has_dimmed_is_followed_once_it_is_steady() {
    let mut player = player();
    let lights = (0..75).map(|frame| 2.8 - 1.8 * (frame as f32 / 30.0).min(1.0));
    let last = lights.map(|light| player.play(&dimmed(0, light))).last().unwrap();
    assert!(difference(&last, &player.play(&dimmed(0, 1.0))) < 0.5);
    assert!(difference(&last, &still(Settings::default(), &dimmed(0, 1.0))) < 4.0);
}

#[test]
fn max_gain_limits_the_lift_of_every_pixel() {
    let dark = lit(320, 320, |_, _| 0.12);
    let [none, limited, free] = [0.0, 2.2, 12.0]
        .map(|max_gain| still(Settings { max_gain, white_balance: 0.0, ..Settings::default() }, &dark));
    assert!(
        difference(&none, &dark) < 0.5
            && mean(&free) > 3.0 * mean(&dark)
            && mean(&limited) > 1.5 * mean(&dark)
    );
    let [before, after] = [&dark, &limited].map(imageops::grayscale);
    assert!(
        before.iter().zip(&*after).all(|(&before, &after)| u32::from(after) <= 2 * u32::from(before) + 3)
    );
}
