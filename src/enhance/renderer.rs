//! Applies a correction to each frame at full size.

use ndarray::Array3;

use super::average::History;
use super::denoise::Denoiser;
use super::detail::BaseLayer;
use super::noise::Probes;
use super::render::Render;
use super::settings::Settings;
use crate::effect::Rendering;
use crate::frame::{FrameMut, FrameRef};

/// What an analysis asks to be done. The grids are turned as the picture is stored.
#[derive(Default)]
pub struct Correction {
    /// On the frame's own codes.
    pub affines: Array3<f32>,
    /// How much of the effect each place and level gets.
    pub weights: Option<Array3<f32>>,
    /// How strongly to denoise. 1 suits the measured noise, and 0 is off.
    pub denoise: f32,
}

impl Correction {
    pub(super) fn denoises(&self) -> bool {
        self.denoise > 0.0
    }
}

#[derive(Default)]
pub struct Renderer {
    base: Option<BaseLayer>,
    denoiser: Denoiser,
    history: History,
    /// Its past is in the GPU's textures.
    #[cfg(feature = "gl")]
    pub(super) gl_denoiser: Denoiser,
}

impl Settings {
    /// The gain with which detail is added back, if it is split off.
    pub(super) fn detail_gain(&self) -> Option<f32> {
        self.detail_split.then_some(1.0 + self.strength * (self.detail - 1.0))
    }
}

impl Renderer {
    /// With no `source`, `target` is its own.
    pub fn render(
        &mut self,
        correction: &Correction,
        source: Option<&FrameRef>,
        target: &mut FrameMut,
        rendering: &Rendering<Settings>,
    ) {
        let gain = rendering.settings.detail_gain();
        self.base = gain.map(|_| self.base.take().unwrap_or_default());
        if let Some(base) = &mut self.base {
            base.fit(source.unwrap_or(&target.view()), rendering.workers);
        }
        let probes = correction.denoises().then(|| Probes::of(source.unwrap_or(&target.view())));
        let plan = self.denoiser.plan(probes, correction, target.info(), rendering.scene);
        let average = plan.as_ref().map(|plan| self.history.advance(plan));
        let (affines, weights) = (&correction.affines, correction.weights.as_ref());
        Render { affines, weights, base: self.base.as_ref().zip(gain) }.run(
            source,
            target,
            average,
            rendering.workers,
        );
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use glam::{Vec2, Vec3, vec2};
    use proptest::prelude::*;

    use super::super::grid::{self, AFFINE};
    use super::*;
    use crate::Workers;
    use crate::frame::{FrameBuf, FrameInfo, Orientation, PixelFormat, Preview};
    use crate::scene::{Picture, Scene, ShotDetector, Step};
    use crate::testing::{ORIENTATIONS, any_info, hash, picture_bytes, seeded, texture};

    const FRAMES: usize = 10;
    const SIDE: usize = 128;

    /// A dim texture that pans by this share of the frame at each step, with noise of `sigma` codes.
    #[derive(Clone, Copy)]
    struct Clip {
        info: FrameInfo,
        orientation: Orientation,
        pan: Vec2,
        sigma: f32,
    }

    impl Clip {
        fn new(format: PixelFormat) -> Self {
            let (info, pan) = (FrameInfo::new(format, SIDE, SIDE), vec2(3.0, -2.0) / SIDE as f32);
            Self { info, orientation: Orientation::Upright, pan, sigma: 2.5 }
        }

        fn frame(&self, step: usize) -> FrameBuf {
            FrameBuf::painted(self.info, |at| {
                let (place, pixel) = (
                    self.orientation.point(at) + self.pan * step as f32,
                    (2.0 * at * self.info.size()).as_ivec2(),
                );
                let bell = |channel: u32| {
                    (0..3)
                        .map(|draw| hash(9 * step as u32 + 3 * channel + draw, pixel.x, pixel.y) - 0.5)
                        .sum()
                };
                0.03 + 0.25 * texture(1, place) + Vec3::from([0, 1, 2].map(bell)) * 2.0 * self.sigma / 255.0
            })
        }

        /// The flow is measured in a clean picture of a useful size, whatever the clip's own.
        fn shots(&self) -> Vec<(FrameBuf, Scene)> {
            let (mut detector, plain) = (
                ShotDetector::default(),
                Self { sigma: 0.0, pan: self.pan, ..Self::new(PixelFormat::Gray8) },
            );
            let shot = |index: usize| {
                let (frame, elapsed) = (plain.frame(index), Some(Duration::from_secs(1) / 30));
                let change = detector.advance(&Preview::upright(frame.view()), elapsed, Workers::new(1));
                let step = Some(Step { source: 0, index: index as u64, change, light_holds: true });
                (self.frame(index), Scene { step, ..Scene::of(Picture::whole(&self.info, self.orientation)) })
            };
            (0..FRAMES).map(shot).collect()
        }

        fn correction(&self, gain: f32, denoise: f32) -> Correction {
            let mut affines = grid::identity() * gain;
            grid::fold(&mut affines, 1.0, &self.info);
            Correction { affines, weights: None, denoise }
        }

        /// The share of the noise that is left in each component of the last frame. It is taken in the middle, which
        /// has been in view all along.
        fn noise_left(&self) -> Vec<f32> {
            let (shots, clean) = (self.shots(), Self { sigma: 0.0, ..*self }.shots());
            let [denoised, noisy, clean] = [(&shots, 1.0), (&shots, 0.0), (&clean, 0.0)]
                .map(|(shots, denoise)| last(shots, &self.correction(3.0, denoise)));
            let left = |component| {
                let [columns, rows] = self.info.samples(component);
                let places = (rows / 4..3 * rows / 4)
                    .flat_map(|y| (columns / 4..3 * columns / 4).map(move |x| [x, y]));
                let error = |frame: &FrameBuf| -> f32 {
                    places
                        .clone()
                        .map(|at| (frame.sample(component, at) - clean.sample(component, at)).powi(2))
                        .sum()
                };
                (error(&denoised) / error(&noisy)).sqrt()
            };
            self.info.format.colour_components().iter().map(left).collect()
        }
    }

    fn render(
        renderer: &mut Renderer,
        (frame, scene): &(FrameBuf, Scene),
        correction: &Correction,
        workers: Workers,
    ) -> FrameBuf {
        let (mut target, rendering) =
            (frame.clone(), Rendering { settings: &Settings::default(), scene, workers });
        // With several threads it is not in place, so that one comparison covers both.
        renderer.render(
            correction,
            (workers.threads() > 1).then_some(&frame.view()),
            &mut target.view_mut(),
            &rendering,
        );
        target
    }

    fn last(shots: &[(FrameBuf, Scene)], correction: &Correction) -> FrameBuf {
        let mut renderer = Renderer::default();
        shots
            .iter()
            .map(|shot| render(&mut renderer, shot, correction, Workers::new(1)))
            .fold(None, |_, it| Some(it))
            .unwrap()
    }

    #[test]
    fn a_pan_loses_its_noise_in_every_format_and_component() {
        for format in PixelFormat::ALL {
            let left = Clip::new(format).noise_left();
            assert!(left.iter().all(|&left| left < 0.55), "{format:?}: {left:?}");
        }
    }

    #[test]
    fn the_motion_is_followed_however_the_picture_is_stored() {
        let upright = Clip::new(PixelFormat::I420).noise_left()[0];
        for orientation in ORIENTATIONS {
            let left = Clip { orientation, ..Clip::new(PixelFormat::I420) }.noise_left()[0];
            assert!(left < 1.1 * upright, "{orientation:?}: {left} against {upright}");
        }
    }

    #[test]
    fn fields_are_denoised_apart() {
        let clip = Clip::new(PixelFormat::I420);
        let clip = Clip { info: FrameInfo { interlaced: true, ..clip.info }, pan: Vec2::ZERO, ..clip };
        let left = clip.noise_left();
        assert!(left.iter().all(|&left| left < 0.55), "{left:?}");

        // Each component of the second field is two codes higher. Blended fields would be closer.
        let mut shots = clip.shots();
        let components = clip.info.format.components();
        let places =
            |component| ndarray::indices(clip.info.samples(component)).into_iter().map(|(x, y)| [x, y]);
        for (frame, _) in &mut shots {
            for (component, at) in components.iter().flat_map(|it| places(it).map(move |at| (it, at))) {
                frame.set_sample(component, at, frame.sample(component, at) + 2.0 * (at[1] % 2) as f32);
            }
        }
        let [denoised, noisy] = [1.0, 0.0].map(|denoise| last(&shots[..3], &clip.correction(3.0, denoise)));
        for component in components {
            let comb = |frame: &FrameBuf| -> f32 {
                places(component).map(|at| frame.sample(component, at) * ((at[1] % 2) as f32 - 0.5)).sum()
            };
            assert!((comb(&denoised) / comb(&noisy) - 1.0).abs() < 0.1);
        }
    }

    #[test]
    fn what_is_clean_or_not_lifted_keeps_its_bytes() {
        let noisy = Clip::new(PixelFormat::Nv12);
        for (clip, gain) in
            [(noisy, 1.15), (noisy, 0.7), (Clip { sigma: 0.0, pan: Vec2::ZERO, ..noisy }, 3.0)]
        {
            let [on, off] = [1.0, 0.0].map(|denoise| last(&clip.shots(), &clip.correction(gain, denoise)));
            assert!(picture_bytes(&on) == picture_bytes(&off), "{gain}");
        }

        // Only the left half is lifted, by the grid or through the weights.
        let clip = Clip::new(PixelFormat::Gray8);
        let by_grid = |denoise| {
            let gain = |(_, x, index)| grid::identity()[[0, 0, index]] * if x < 4 { 3.0 } else { 1.0 };
            Correction { affines: Array3::from_shape_fn((1, 8, 2 * AFFINE), gain), weights: None, denoise }
        };
        let by_weights = |denoise| {
            let weights = Some(Array3::from_shape_fn((1, 8, 2), |(_, x, _)| f32::from(x < 4)));
            Correction { weights, ..clip.correction(3.0, denoise) }
        };
        for corrections in [[1.0, 0.0].map(by_grid), [1.0, 0.0].map(by_weights)] {
            let [on, off] = corrections.map(|correction| picture_bytes(&last(&clip.shots(), &correction)));
            for (on, off) in on.chunks(SIDE).zip(off.chunks(SIDE)) {
                assert!(on[..SIDE / 4] != off[..SIDE / 4] && on[3 * SIDE / 4..] == off[3 * SIDE / 4..]);
            }
        }
    }

    #[test]
    fn a_past_that_has_missed_a_frame_is_forgotten() {
        let clip = Clip::new(PixelFormat::I420);
        let (shots, on, workers) = (clip.shots(), clip.correction(3.0, 1.0), Workers::new(1));
        let smaller = Clip { info: FrameInfo { width: 90, ..clip.info }, ..clip }.shots();
        let expected = picture_bytes(&last(&shots[6..], &on));
        for gap in [None, Some((&shots[5], &clip.correction(3.0, 0.0))), Some((&smaller[5], &on))] {
            let mut renderer = Renderer::default();
            let all = shots[..5]
                .iter()
                .map(|shot| (shot, &on))
                .chain(gap)
                .chain(shots[6..].iter().map(|shot| (shot, &on)));
            let results: Vec<_> =
                all.map(|(shot, correction)| render(&mut renderer, shot, correction, workers)).collect();
            assert!(picture_bytes(results.last().unwrap()) == expected);
        }
    }

    proptest! {
        #![proptest_config(seeded(40))]

        #[test]
        fn simd_level_threads_and_place_change_no_denoised_byte(info in any_info(), x in -0.03..0.03f32, y in -0.03..0.03f32) {
            let clip = Clip { info, pan: vec2(x, y), ..Clip::new(info.format) };
            let (shots, correction) = (&clip.shots()[..4], clip.correction(3.0, 1.0));
            let expected = picture_bytes(&last(shots, &correction));
            prop_assert!(info.width.min(info.height) < 8 || expected != picture_bytes(&last(shots, &clip.correction(3.0, 0.0))));
            for (level, workers) in Workers::new(3).at_each_simd_level() {
                let mut renderer = Renderer::default();
                let results: Vec<_> = shots.iter().map(|shot| render(&mut renderer, shot, &correction, workers)).collect();
                prop_assert!(picture_bytes(&results[3]) == expected, "{level}");
            }
        }
    }
}
