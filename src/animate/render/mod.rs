//! Draws a performance with a portrait.

mod backdrop;
mod blend;
mod canvas;
mod features;
mod field;
#[cfg(feature = "gl")]
mod gl;
mod overlay;

use std::sync::Arc;

use glam::Vec2;

use self::canvas::Canvas;
use self::field::Field;
use super::rig::fomm::{Fomm, PlacedPatch};
use super::rig::gesture::Performance;
use super::rig::portrait::Portrait;
use super::rig::puppet::Puppet;
use super::settings::{Fit, Method, Overlay};
use crate::frame::{FrameInfo, FrameMut, Line};
use crate::warp::{Interpolation, Remapper};
use crate::{Rect, StreamFormat, Workers};

/// A portrait that is ready to be drawn.
pub struct Avatar {
    pub portrait: Arc<Portrait>,
    pub fomm: Option<Fomm>,
    /// For the format last asked for.
    canvas: Option<Arc<Canvas>>,
}

/// All that is drawn for one frame.
pub struct Drawing {
    canvas: Arc<Canvas>,
    figure: Figure,
    lines: Vec<Line>,
    /// Where the face is, in fractions of the frame.
    pub face: Option<Rect>,
}

/// What goes over the canvas's backdrop.
enum Figure {
    Warped {
        field: Field,
        features: Vec<features::Job>,
    },
    /// Nothing, while the portrait is at rest.
    Generated(Option<PlacedPatch>),
}

impl Avatar {
    pub fn new(portrait: Arc<Portrait>, fomm: Option<Fomm>) -> Self {
        Self { portrait, fomm, canvas: None }
    }

    /// Makes the canvas, unless the last one serves.
    pub fn prepare(&mut self, mut format: StreamFormat, fit: Fit, workers: Workers) {
        // Both fields of an interlaced frame show the same moment.
        format.info = FrameInfo { interlaced: false, ..format.info };
        self.canvas.take_if(|old| {
            (*old.backdrop.info(), old.orientation, old.fit) != (format.info, format.orientation, fit)
        });
        let method = if self.fomm.is_some() { Method::Fomm } else { Method::Landmarks };
        self.canvas.get_or_insert_with(|| Canvas::new(&self.portrait, format, fit, method, workers).into());
    }

    pub fn pose(&self, performance: &Performance, overlay: Overlay, workers: Workers) -> Drawing {
        let canvas = self.canvas.as_ref().expect("an avatar is prepared before it is posed");
        let in_frame = |point: Vec2| canvas.placement.transform_point2(point) / canvas.backdrop.info().size();
        let (figure, lines, face) = if let Some(fomm) = &self.fomm {
            let (tracks, face) = (fomm.tracks(), Rect::enclosing(self.portrait.points.iter().copied()));
            let shifts: Vec<_> =
                tracks.iter().filter(|[from, _]| face.contains(*from)).map(|[from, to]| to - from).collect();
            let shift = shifts.iter().sum::<Vec2>() / shifts.len().max(1) as f32;
            let patch =
                fomm.patch.as_ref().map(|patch| patch.placed(canvas.placement, canvas.orientation.inverse()));
            let lines = overlay.learned_lines(canvas, &tracks.map(|track| track.map(in_frame)));
            (Figure::Generated(patch), lines, face.mapped(|point| in_frame(point + shift)))
        } else {
            let puppet = Puppet::new(&self.portrait, performance);
            let field = Field::new(&self.portrait, canvas, &puppet, workers);
            let features = features::paint(canvas, &puppet, &field, workers);
            let carried =
                |&point: &Vec2| in_frame(point + puppet.carry(point, self.portrait.layers.binding(point)));
            let keypoints: Vec<_> = puppet.keypoints.iter().map(carried).collect();
            let lines = overlay.lines(canvas, &field, &keypoints);
            (Figure::Warped { field, features }, lines, Rect::enclosing(keypoints))
        };
        Drawing { canvas: Arc::clone(canvas), figure, lines, face: face.visible() }
    }
}

impl Drawing {
    /// Writes every sample of `target`, and reads none that it has not written.
    pub fn draw(self, remapper: &mut Remapper, target: &mut FrameMut, workers: Workers) {
        let Self { canvas, figure, lines, .. } = self;
        match figure {
            Figure::Warped { field, features } => {
                remapper.remap(
                    &field.whole,
                    Interpolation::Bicubic,
                    &canvas.figure.view(),
                    &mut canvas.stage_of(target),
                    workers,
                );
                backdrop::fill(&canvas, &field.occlusion, target, workers);
                features::draw(&features, target);
            }
            Figure::Generated(patch) => {
                target.copy_from(&canvas.backdrop.view(), workers);
                if let Some(patch) = patch {
                    patch.blend(canvas.backdrop.info(), target, workers);
                }
            }
        }
        target.draw_lines(&lines);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use glam::{Mat2, Quat, Vec3, vec2};
    use proptest::prelude::*;

    use super::*;
    use crate::animate::rig::fomm::Networks;
    use crate::animate::rig::gesture::{Gesture, Sway};
    use crate::frame::{Orientation, PixelFormat};
    use crate::testing::{ORIENTATIONS, any_info, hash, noise, picture_bytes, seeded};

    static PORTRAIT: LazyLock<Arc<Portrait>> = LazyLock::new(|| {
        let path = gridfx_scenes::picture_path("astronaut.png");
        let engine = crate::Engine::default();
        Arc::new(Portrait::load(&engine, &path).unwrap())
    });

    proptest! {
        #![proptest_config(seeded(150))]

        #[test]
        fn nothing_of_the_frame_shows_and_the_workers_change_nothing(
            info in any_info(), orientation in prop::sample::select(&ORIENTATIONS[..]), cover: bool, generated: bool, padding in 1..9usize, seed: u32, wildness in prop_oneof![0.0..0.1f32, 0.0..3.0f32],
        ) {
            let mut performance = Performance::default();
            for (channel, value) in (0..).zip(performance.gesture.0.iter_mut()) {
                *value = wildness * (Vec3::from([0, 1, 2].map(|axis| hash(seed, channel, axis))) - 0.5);
            }
            let fomm = generated.then(|| Fomm::new(Networks::load(&crate::Engine::default(), None).unwrap(), &PORTRAIT, Workers::new(1)).unwrap());
            let mut avatar = Avatar::new(Arc::clone(&PORTRAIT), fomm);
            avatar.prepare(StreamFormat { info, orientation }, if cover { Fit::Cover } else { Fit::Contain }, Workers::new(1));
            if let Some(fomm) = &mut avatar.fomm {
                fomm.draw(&performance.gesture.movement(), &PORTRAIT, Workers::new(1)).unwrap();
            }
            let drawn = |padding, camera, workers| {
                let mut frame = noise(info, padding, camera);
                avatar.pose(&performance, Overlay::None, workers).draw(&mut Remapper::default(), &mut frame.view_mut(), workers);
                picture_bytes(&frame)
            };
            let expected = drawn(0, 1, Workers::new(1));
            for (level, workers) in Workers::new(3).at_each_simd_level() {
                prop_assert!(drawn(padding, 7, workers) == expected, "{level}");
            }
        }
    }

    #[test]
    fn no_turn_folds_or_tears_the_face() {
        let portrait = &**PORTRAIT;
        let canvas = Canvas::new(
            portrait,
            StreamFormat {
                info: FrameInfo::new(PixelFormat::I420, 1024, 1024),
                orientation: Orientation::Upright,
            },
            Fit::Contain,
            Method::Landmarks,
            Workers::default(),
        );
        let to_stage = canvas.stage_to_portrait().inverse();
        for direction in 0..8 {
            let mut turned = portrait.head.clone();
            let axis = Vec2::from_angle(direction as f32 * std::f32::consts::FRAC_PI_4).extend(0.0);
            turned.pose.rotation = Quat::from_axis_angle(axis, 80f32.to_radians()) * turned.pose.rotation;
            let performance = Performance {
                gesture: Gesture::between(&portrait.head, &turned, Sway::default()),
                mouth: None,
            };
            let puppet = Puppet::new(portrait, &performance);
            let Field { whole, .. } = Field::new(portrait, &canvas, &puppet, Workers::default());
            let step = whole.vertex(1, 1);
            for &point in &puppet.keypoints {
                let at =
                    to_stage.transform_point2(point + puppet.carry(point, portrait.layers.binding(point)));
                let slope =
                    |step: Vec2| (whole.map(at + step) - whole.map(at - step)) / (2.0 * step.element_sum());
                let area = Mat2::from_cols(slope(vec2(step.x, 0.0)), slope(vec2(0.0, step.y))).determinant();
                assert!(
                    (0.4..4.0).contains(&area),
                    "turn {direction} scales the area at {point} by 1/{area}"
                );
            }
        }
    }
}
