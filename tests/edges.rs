//! Edge detection on generated pictures.

mod support;

use gridfx::edges::{EdgeDetect, Method, Output, Quality, Settings};
use gridfx::{Workers, vec2};
use gridfx_scenes::{RgbImage, hash, noisy, picture, texture};
use image::Rgb;
use image::imageops::crop_imm;
use proptest::prelude::*;
use support::Player;

const WHITE: Settings = {
    let mut settings = Settings::DEFAULT;
    settings.mask = false;
    settings
};

type Edges = Vec<(u32, u32)>;

fn lit_pixels(picture: &RgbImage) -> Edges {
    picture.enumerate_pixels().filter(|(.., pixel)| pixel[0] > 127).map(|(x, y, _)| (x, y)).collect()
}

fn edges(settings: Settings, picture: &RgbImage) -> Edges {
    lit_pixels(&Player::<EdgeDetect>::new(settings).play(picture))
}

fn grey(width: u32, height: u32, level: impl Fn(u32, u32) -> f32) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| Rgb([level(x, y) as u8; 3]))
}

/// The share of `some` that are within `reach` pixels of one of `others`.
fn share_near(some: &Edges, others: &Edges, reach: u32) -> f32 {
    let others: std::collections::HashSet<_> = others.iter().collect();
    let around = |at: u32| at.saturating_sub(reach)..=at + reach;
    some.iter().filter(|&&(x, y)| around(x).any(|x| around(y).any(|y| others.contains(&(x, y))))).count()
        as f32
        / some.len() as f32
}

/// Canny's method, a pixel at a time, with OpenCV's rounding and ties.
fn by_definition(picture: &RgbImage, [low, high]: [i32; 2], aperture: usize) -> Edges {
    let (width, height) = (picture.width() as i32, picture.height() as i32);
    let (smooth, derive, divisor): (&[i32], &[i32], i32) = match aperture {
        3 => (&[1, 2, 1], &[-1, 0, 1], 1),
        5 => (&[1, 4, 6, 4, 1], &[-1, -2, 0, 2, 1], 1),
        _ => (&[1, 6, 15, 20, 15, 6, 1], &[-1, -4, -5, 0, 5, 4, 1], 16),
    };
    let filter = |x: i32, y: i32, across: &[i32], down: &[i32]| {
        let place = |at: i32, tap: usize, size: i32| {
            (at + tap as i32 - aperture as i32 / 2).clamp(0, size - 1) as u32
        };
        let taps = (0..aperture).flat_map(|i| (0..aperture).map(move |j| (i, j)));
        let sum: i32 = taps
            .map(|(i, j)| {
                across[i] * down[j] * i32::from(picture[(place(x, i, width), place(y, j, height))][0])
            })
            .sum();
        (f64::from(sum) / f64::from(divisor)).round_ties_even() as i32
    };
    let all = || (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
    let index = |x: i32, y: i32| {
        ((0..width).contains(&x) && (0..height).contains(&y)).then(|| (y * width + x) as usize)
    };
    let gradients: Vec<_> =
        all().map(|(x, y)| (filter(x, y, derive, smooth), filter(x, y, smooth, derive))).collect();
    let magnitude = |x, y| index(x, y).map_or(0, |index| gradients[index].0.abs() + gradients[index].1.abs());
    let is_candidate = |x, y| {
        let (m, (dx, dy)) = (magnitude(x, y), index(x, y).map_or((0, 0), |index| gradients[index]));
        let (run, rise, lean) =
            (i64::from(dx.abs()), i64::from(dy.abs()) << 15, if dx ^ dy < 0 { -1 } else { 1 });
        m > low.min(high) / divisor
            && if rise < run * 13573 {
                m > magnitude(x - 1, y) && m >= magnitude(x + 1, y)
            } else if rise > run * (13573 + 65536) {
                m > magnitude(x, y - 1) && m >= magnitude(x, y + 1)
            } else {
                m > magnitude(x - lean, y - 1) && m > magnitude(x + lean, y + 1)
            }
    };
    let mut found = vec![false; gradients.len()];
    let mut stack: Vec<_> = all().filter(|&(x, y)| magnitude(x, y) > low.max(high) / divisor).collect();
    while let Some((x, y)) = stack.pop() {
        if is_candidate(x, y) && !std::mem::replace(&mut found[(y * width + x) as usize], true) {
            stack.extend((0..9).map(|near| (x + near % 3 - 1, y + near / 3 - 1)));
        }
    }
    all().zip(found).filter(|pixel| pixel.1).map(|((x, y), _)| (x as u32, y as u32)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_simd_level_and_thread_count_gives_the_definition(
        width in 1..200u32, height in 1..110u32, seed: u32, grain in prop_oneof![0.0..0.1f32, 0.0..3.0f32],
        thresholds in [0..200, 0..1001], aperture in prop::sample::select(&[3, 5, 7][..]),
    ) {
        let picture = grey(width, height, |x, y| 255.0 * (texture(seed, vec2(x as f32, y as f32) / 300.0) + grain * (hash(seed, x as i32, y as i32) - 0.5)));
        let expected = by_definition(&picture, thresholds, aperture as usize);
        for (level, workers) in [1, 3].into_iter().flat_map(|threads| Workers::new(threads).at_each_simd_level()) {
            let mut player = Player::<EdgeDetect>::new(Settings { threshold1: thresholds[1], threshold2: thresholds[0], aperture, ..WHITE });
            player.context.workers = workers;
            prop_assert!(lit_pixels(&player.play(&picture)) == expected, "{level}");
        }
    }
}

#[test]
fn a_weak_edge_is_followed_up_and_down_the_whole_frame() {
    // A faint serpent, with one bright end.
    let on_serpent = |x: u32, y: u32| {
        (5..195).contains(&y) && (x % 20 < 10 || if (x / 20).is_multiple_of(2) { y >= 185 } else { y < 15 })
    };
    let picture = grey(390, 200, |x, y| {
        if on_serpent(x, y) { 20.0 + 30.0 * (1.0 - (x + y) as f32 / 60.0).max(0.0) } else { 0.0 }
    });
    let found = edges(WHITE, &picture);
    assert!(found == by_definition(&picture, [50, 150], 3) && found.iter().any(|&(x, _)| x > 370));
}

fn with(method: Method) -> Settings {
    Settings { method, ..WHITE }
}

#[test]
fn a_flat_frame_has_no_edges_even_at_its_border() {
    for method in [Method::Canny, Method::Hed, Method::Fused, Method::Gated] {
        for (level, quality) in
            [(0.0, Quality::Fast), (128.0, Quality::Fast), (255.0, Quality::Fast), (255.0, Quality::Best)]
        {
            assert_eq!(
                edges(Settings { quality, ..with(method) }, &grey(333, 200, |_, _| level)),
                [],
                "{method:?} {level}"
            );
        }
    }
}

#[test]
fn a_learned_step_is_one_thin_line_in_its_place_at_any_size() {
    for (width, height, column) in [
        (320, 240, 100),
        (641, 361, 333),
        (641, 361, 334),
        (641, 361, 335),
        (1920, 1080, 1201),
        (3840, 2160, 2002),
        (3840, 2160, 2007),
    ] {
        let found =
            edges(with(Method::Hed), &grey(width, height, |x, _| if x < column { 50.0 } else { 190.0 }));
        // The step lies between two columns, and the network's pixels may each be several of the frame's.
        let scale = (width as f32 / WHITE.max_resolution as f32).max(1.0);
        let offsets: Vec<_> = found.iter().map(|pixel| pixel.0 as f32 + 0.5 - column as f32).collect();
        assert!(offsets.iter().all(|offset| offset.abs() <= 0.75 * scale), "{width}, {column}");
        assert!(
            (offsets.iter().sum::<f32>() / offsets.len() as f32).abs() <= 0.5 * scale,
            "{width}, {column}"
        );
        assert!(
            found.len().abs_diff(height as usize) <= height as usize / 50,
            "{width}: {} pixels",
            found.len()
        );
    }
}

#[test]
fn gating_keeps_cannys_pixels_on_boundaries_and_fusing_adds_its_detail() {
    let in_disc = |x: u32, y: u32| vec2(x as f32 - 160.0, y as f32 - 120.0).length() < 70.0;
    let picture = grey(320, 240, |x, y| {
        70.0 * hash(1, x as i32 / 2, y as i32 / 2) + if in_disc(x, y) { 160.0 } else { 10.0 }
    });
    let outline = edges(WHITE, &grey(320, 240, |x, y| 200.0 * f32::from(in_disc(x, y))));
    let [canny, gated, learned] =
        [Method::Canny, Method::Gated, Method::Hed].map(|method| edges(with(method), &picture));
    assert!(share_near(&canny, &outline, 3) < 0.2 && share_near(&gated, &canny, 0) == 1.0);
    for found in [&gated, &learned] {
        assert!(share_near(found, &outline, 3) > 0.9 && share_near(&outline, found, 2) > 0.95);
    }
    assert!(edges(Settings { canny_weight: 0.0, ..with(Method::Fused) }, &picture) == learned);
    assert!(
        share_near(
            &canny,
            &edges(Settings { canny_weight: 1.0, threshold2: 100, ..with(Method::Fused) }, &picture),
            1
        ) > 0.8
    );
}

#[test]
fn smoothing_holds_edges_still_under_noise_and_leaves_no_trails() {
    let photo = picture("coffee.png");
    let flips = |settings: Settings| {
        let mut player = Player::<EdgeDetect>::new(settings);
        let frames: Vec<_> = (0..14)
            .map(|seed| {
                lit_pixels(&player.play(&noisy(&crop_imm(&photo, 100, 50, 320, 240).to_image(), 2.0, seed)))
            })
            .collect();
        frames[8..].windows(2).map(|pair| 1.0 - share_near(&pair[0], &pair[1], 0)).sum::<f32>()
    };
    for method in [Method::Canny, Method::Hed] {
        let (smoothed, raw) =
            (flips(Settings { temporal_smoothing: 0.8, ..with(method) }), flips(with(method)));
        assert!(smoothed < raw / 3.0, "{method:?}: {smoothed} against {raw}");
    }

    let mut player = Player::<EdgeDetect>::new(Settings { temporal_smoothing: 0.8, ..WHITE });
    let pan = |step: u32| crop_imm(&photo, 3 * step, 50, 320, 240).to_image();
    let (found, expected) =
        (lit_pixels(&(0..20).map(|step| player.play(&pan(step))).last().unwrap()), edges(WHITE, &pan(19)));
    assert!(share_near(&expected, &found, 1) > 0.9 && share_near(&found, &expected, 1) > 0.95);
}

#[test]
fn automatic_thresholds_keep_the_edges_when_the_light_dims_by_half() {
    let (bright, mut dim) = (picture("coffee.png"), picture("coffee.png"));
    dim.iter_mut().for_each(|level| *level /= 2);
    let automatic = Settings { auto_threshold: true, ..WHITE };
    let (before, after) = (edges(automatic.clone(), &bright), edges(automatic, &dim));
    assert!(share_near(&before, &after, 1) > 0.95 && share_near(&after, &before, 1) > 0.95);
    assert!(share_near(&edges(WHITE, &bright), &edges(WHITE, &dim), 1) < 0.6);
}

#[test]
fn sigma_drops_noise_and_the_l2_gradient_weighs_diagonals_as_they_are() {
    let step = noisy(&grey(200, 100, |x, _| if x < 100 { 60.0 } else { 200.0 }), 20.0, 0);
    assert!(edges(WHITE, &step).len() > 2000);
    assert!(
        edges(Settings { sigma: 1.5, ..WHITE }, &step)
            .iter()
            .map(|pixel| pixel.0)
            .filter(|x| (99..=100).contains(x))
            .count()
            >= 100
    );
    assert!(edges(Settings { sigma: 1.5, ..WHITE }, &step).len() < 120);

    // Each part of the gradient is 90: their sum is above the threshold, and their length is not.
    let diagonal = grey(100, 100, |x, y| if x > y { 30.0 } else { 0.0 });
    assert!(
        edges(WHITE, &diagonal).len() > 90
            && edges(Settings { l2_gradient: true, ..WHITE }, &diagonal).is_empty()
    );
}

#[test]
fn the_outputs_draw_what_they_say() {
    let photo = picture("coffee.png");
    let draw = |settings| Player::<EdgeDetect>::new(settings).play(&photo);
    let [white, masked, overlay, strength] = [
        WHITE,
        Settings::DEFAULT,
        Settings { output: Output::Overlay, edge_colour: 0x10_ff80, ..WHITE },
        Settings { output: Output::Probability, ..WHITE },
    ]
    .map(draw);
    for (x, y, &pixel) in photo.enumerate_pixels() {
        let expected =
            if white[(x, y)][0] == 255 { [pixel, Rgb([0x10, 0xff, 0x80])] } else { [Rgb([0; 3]), pixel] };
        assert_eq!([masked[(x, y)], overlay[(x, y)]], expected);
    }
    // The lower threshold is a third of the higher, which is mid-grey.
    assert!(lit_pixels(&white).iter().all(|&at| strength[at][0] >= 63));
    assert!(strength.pixels().filter(|pixel| pixel[0] >= 63).count() > 2 * lit_pixels(&white).len());
}
