//! Models of format version 1, which take the image alone.

use super::*;

/// The stored result is that of the release which had that version. See `make_version_1_result.py`.
#[test]
fn a_stored_model_gives_the_picture_that_it_gave_before() {
    let model_file = Some(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/enhance/version-1.onnx").into());
    let mut player =
        Player::<HdrNetEnhance>::new(Settings { model_file, max_gain: 1.0, ..Settings::default() });
    let photo = picture("astronaut.png");
    let frame = |index: u32| {
        RgbImage::from_fn(128, 96, |x, y| {
            let grain = (x * x + 13 * y + 5 * index) % 5;
            Rgb(photo[(160 + index + x, 70 + y)]
                .0
                .map(|level| (u32::from(level) * (40 - 2 * index) / 100 + grain) as u8))
        })
    };
    let results: Vec<_> = (0..12).map(|index| player.play(&frame(index))).collect();
    let stored = include_bytes!("../data/enhance/version-1.rgb").chunks(128 * 96 * 3);
    for (index, expected) in (0..).step_by(5).zip(stored) {
        let errors = results[index].iter().zip(expected).map(|(found, expected)| found.abs_diff(*expected));
        assert!(errors.clone().max() <= Some(1), "frame {index} is off by {:?}", errors.max());
        assert!(difference(&results[index], &frame(index as u32)) > 20.0);
    }
}
