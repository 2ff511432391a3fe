//! `close-up`, on a rendered head whose view from any distance is known.

use gridfx_scenes::Bust;

use super::*;

/// About 30 cm away.
const NEAR: Bust = Bust { distance: 2.0, at: vec2(0.5, 0.5) };

fn player(bust: &Bust, close_up: f32) -> Player<WidePortrait> {
    Player::new(Settings { fov: bust.fov(), close_up, ..Settings::default() })
}

/// Where places all over the face are drawn, in pixels.
fn drawn(bust: &Bust, map: impl Fn(Vec2) -> Vec2) -> Vec<Vec2> {
    let places = (0..121).map(|index| vec2((index % 11 - 5) as f32, (index / 11 - 5) as f32) / 5.0);
    (places.filter(|place| place.length() <= 1.0))
        .map(|place| map(bust.project(place * vec2(0.48, 0.6))) * Bust::SIZE)
        .collect()
}

fn shown(bust: &Bust, player: &Player<WidePortrait>) -> Vec<Vec2> {
    drawn(bust, |point| player.effect.locate(point))
}

/// The RMS distance between two drawings of a face, once their places and sizes are matched.
fn unlikeness(seen: &[Vec2], truth: &[Vec2]) -> f32 {
    let [seen, truth] = [seen, truth].map(|points| {
        let middle = points.iter().sum::<Vec2>() / points.len() as f32;
        points.iter().map(|point| point - middle).collect::<Vec<_>>()
    });
    let dot = |a: &[Vec2], b: &[Vec2]| a.iter().zip(b).map(|(a, b)| a.dot(*b)).sum::<f32>();
    let scale = dot(&seen, &truth) / dot(&seen, &seen);
    (seen.iter().zip(&truth).map(|(a, b)| (a * scale).distance_squared(*b)).sum::<f32>() / seen.len() as f32)
        .sqrt()
}

#[test]
fn a_near_head_is_drawn_as_from_further_away() {
    for (distance, close_up) in [(2.0, 1.0), (2.0, 0.5), (3.5, 1.0)] {
        let bust = Bust { distance, ..NEAR };
        let distant = Bust { distance: distance / (1.0 - close_up), ..bust };
        let mut player = player(&bust, close_up);
        player.play(&bust.render());
        let truth = drawn(&distant, |point| point);
        let [before, after] =
            [drawn(&bust, |point| point), shown(&bust, &player)].map(|seen| unlikeness(&seen, &truth));
        let nose = |bust: &Bust, map: &dyn Fn(Vec2) -> Vec2| {
            let width = |half: f32| [half, -half].map(|x| map(bust.project(Bust::NOSE.with_x(x))).x);
            let [[a, b], [c, d]] = [0.12, 0.48].map(width);
            (a - b) / (c - d)
        };
        let [large, left] = [nose(&bust, &|point| point), nose(&bust, &|point| player.effect.locate(point))]
            .map(|share| share / nose(&distant, &|point| point) - 1.0);
        println!("{distance} widths, {close_up}: {before:.2} px to {after:.2}, nose {large:.3} to {left:.3}");
        assert!(after < 0.6 * before && left.abs() < 0.2 * large);
    }
}

#[test]
fn it_is_off_by_default_and_leaves_a_distant_head_alone() {
    for (bust, close_up) in [(NEAR, Settings::default().close_up), (Bust { distance: 20.0, ..NEAR }, 1.0)] {
        let picture = bust.render();
        assert!(player(&bust, close_up).play(&picture) == picture);
    }
}

#[test]
fn it_adds_to_the_lens_correction_and_the_edges_stay() {
    let bust = Bust { at: vec2(0.17, 0.4), ..NEAR };
    let [plain, both] = [0.0, 1.0].map(|close_up| {
        let mut player = player(&bust, close_up);
        player.play(&bust.render());
        player
    });
    assert!(furthest(&shown(&bust, &plain), &shown(&bust, &both)) > 3.0);
    assert!(both.effect.locate(vec2(0.0, 0.4)).x.abs() < 1e-4);
    let across_the_room = vec2(0.8, 0.4);
    let [plain, both] = [plain, both].map(|player| player.effect.locate(across_the_room));
    assert!(plain != across_the_room && plain.distance(both) < 1e-4);
}

#[test]
fn the_shape_is_steady_at_rest_and_on_the_move_and_fades_when_the_face_goes() {
    let (mut player, picture) = (player(&NEAR, 1.0), NEAR.render());
    player.play(&picture);
    let first = shown(&NEAR, &player);
    for frame in 0..20 {
        player.play(&noisy(&picture, 4.0, frame));
        assert!(furthest(&first, &shown(&NEAR, &player)) < 0.1, "frame {frame}");
    }
    for frame in 1..12 {
        let bust = Bust { at: NEAR.at + vec2(0.004 * frame as f32, 0.0), ..NEAR };
        player.play(&bust.render());
        let change = unlikeness(&shown(&bust, &player), &first);
        assert!(change < 0.5, "{change} px on frame {frame}");
    }

    let mut hidden = picture.clone();
    hidden.enumerate_pixels_mut().for_each(|(x, y, pixel)| {
        if (240..420).contains(&x) && (150..340).contains(&y) {
            *pixel = Rgb([90; 3]);
        }
    });
    let rest = drawn(&NEAR, |point| point);
    let mut reaches = vec![furthest(&rest, &shown(&NEAR, &player))];
    for _ in 0..60 {
        player.play(&hidden);
        reaches.push(furthest(&rest, &shown(&NEAR, &player)));
    }
    assert!(reaches.windows(2).all(|pair| pair[0] - pair[1] < 0.25 * reaches[0]), "{reaches:?}");
    assert!(player.play(&hidden) == hidden);
}
