//! Exposure and white balance for the people in view.

use gridfx::Effect;
use gridfx_scenes::{Person, Room};

use super::*;

const ROOM: Room = Room { width: 480, height: 270, fov: 70.0 };
const SITTER: Person = Person { at: vec2(0.35, 0.35), size: 0.14 };
const CHEEKS: [u32; 4] = [152, 92, 32, 14];
const SUIT: [u32; 4] = [130, 220, 60, 40];
const WALL: [u32; 4] = [380, 20, 90, 120];

/// The room with these people, where they and the wall have been given a light each.
fn room(people: &[Person], on_people: [f32; 3], on_wall: [f32; 3]) -> RgbImage {
    let (mut picture, wall) = (ROOM.render(people), ROOM.render(&[]));
    for (pixel, wall) in picture.pixels_mut().zip(wall.pixels()) {
        let light = if pixel == wall { on_wall } else { on_people };
        pixel.0 = [0, 1, 2].map(|channel| (f32::from(pixel[channel]) * light[channel]) as u8);
    }
    picture
}

fn level(picture: &RgbImage, area: [u32; 4]) -> f32 {
    mean(&part(picture, area))
}

#[test]
fn a_backlit_face_is_lifted_and_a_lit_one_in_a_dark_room_is_not() {
    let backlit = room(&[SITTER], [0.25; 3], [1.15; 3]);
    let result = player().play(&backlit);
    assert!(level(&result, CHEEKS) > 1.6 * level(&backlit, CHEEKS), "{}", level(&result, CHEEKS));
    assert!(part(&result, WALL).iter().all(|&level| level < 255), "the wall is not clipped");

    let spotlit = room(&[SITTER], [0.9; 3], [0.1; 3]);
    assert!(level(&player().play(&spotlit), CHEEKS) < level(&spotlit, CHEEKS) + 8.0);
}

#[test]
fn white_balance_takes_a_cast_off_a_face_as_far_as_it_is_asked() {
    let blueness = |picture: &RgbImage| {
        let total =
            |channel| part(picture, CHEEKS).pixels().map(|pixel| f32::from(pixel[channel])).sum::<f32>();
        (total(2) / total(0)).ln()
    };
    let [white, blue] = [[0.8; 3], [0.66, 0.8, 0.98]].map(|light| room(&[SITTER], light, light));
    let left = [0.0, 0.5, 1.0].map(|white_balance| {
        let settings = Settings { white_balance, ..Settings::default() };
        (blueness(&still(settings.clone(), &blue)) - blueness(&still(settings, &white)))
            / (blueness(&blue) - blueness(&white))
    });
    assert!(left[0] > 0.85 && left[2] < 0.6 && left[2] < left[1] && left[1] < left[0], "{left:?}");
}

#[test]
fn someone_who_comes_or_goes_changes_the_room_gently_and_once() {
    let [empty, present] = [&[][..], &[SITTER]].map(|people| room(people, [0.9; 3], [0.2; 3]));
    // A walk in and out, so that no frame is a cut.
    let walker = |frame: u32| Person { at: SITTER.at.with_x(-0.25 + 0.02 * frame.min(30) as f32), ..SITTER };
    let mut player = player();
    let mut play = |frames: &mut dyn Iterator<Item = u32>| -> Vec<f32> {
        frames.map(|frame| level(&player.play(&room(&[walker(frame)], [0.9; 3], [0.2; 3])), WALL)).collect()
    };
    let (coming, going) = (play(&mut (0..90)), play(&mut (0..90).map(|frame| 30u32.saturating_sub(frame))));
    let [alone, with_her] =
        [&empty, &present].map(|picture| level(&still(Settings::default(), picture), WALL));
    let change = (alone - with_her).abs();
    assert!(change > 10.0, "{alone} and {with_her}");
    for (levels, end) in [(coming, with_her), (going, alone)] {
        let steps: Vec<_> = levels.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
        assert!(
            steps.iter().all(|&step| step < change / 8.0) && steps.iter().sum::<f32>() < 1.3 * change,
            "{levels:?}"
        );
        assert!((levels[levels.len() - 1] - end).abs() < 0.15 * change, "{levels:?} for {end}");
    }
}

#[test]
fn a_region_follows_the_persons_outline() {
    let dark = room(&[SITTER], [0.25; 3], [0.25; 3]);
    let mut finder = player();
    let everywhere = finder.play(&dark);
    let face = finder.effect.faces().unwrap()[0].bounds;
    for region in [Region::People, Region::OfInterest] {
        let mut player = Player::<HdrNetEnhance>::new(Settings { region, ..Settings::default() });
        player.context.regions = vec![face].leak();
        let result = player.play(&dark);
        let share = |area| {
            (level(&result, area) - level(&dark, area)) / (level(&everywhere, area) - level(&dark, area))
        };
        let beside_the_cheek = [228, 85, 10, 30];
        let shares = [CHEEKS, SUIT, beside_the_cheek, WALL].map(share);
        assert!(
            shares[0] > 0.9 && shares[1] > 0.8 && shares[2] < 0.2 && shares[3] < 0.01,
            "{region:?}: {shares:?}"
        );
    }
}
