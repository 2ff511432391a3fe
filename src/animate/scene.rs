//! Keeps a portrait ready for the stream, and draws it.

use std::sync::Arc;
use std::thread::JoinHandle;

use glam::Vec2;

use super::canvas::Canvas;
use super::driver::Performance;
use super::field::Field;
use super::fomm::{Fomm, PlacedPatch};
use super::portrait::Portrait;
use super::puppet::Puppet;
use super::{Fit, Method, Overlay, backdrop, features};
use crate::face::Head;
use crate::frame::{FrameInfo, FrameMut, Line};
use crate::warp::{Interpolation, Remapper};
use crate::{Rect, Result, Workers};

pub struct Scene {
    portrait: Arc<Portrait>,
    fomm: Option<Fomm>,
    canvas: Option<Arc<Canvas>>,
    successor: Option<Successor>,
    remapper: Remapper,
    face: Option<Rect>,
}

/// All that is drawn for one frame.
pub struct Drawing {
    pub canvas: Arc<Canvas>,
    pub figure: Figure,
    pub lines: Vec<Line>,
}

/// What goes over the canvas's backdrop.
pub enum Figure {
    Warped {
        field: Field,
        features: Vec<features::Job>,
    },
    /// Nothing, while the portrait is at rest.
    Generated(Option<PlacedPatch>),
}

/// A new portrait or method, whose canvas is being made while the old one plays on.
struct Successor {
    portrait: Arc<Portrait>,
    fomm: Option<Fomm>,
    canvas: Option<JoinHandle<Canvas>>,
}

impl Drop for Successor {
    /// No thread may outlive its stream: the process might exit under it.
    fn drop(&mut self) {
        drop(self.canvas.take().map(JoinHandle::join));
    }
}

impl Scene {
    pub fn new(portrait: Arc<Portrait>, fomm: Option<Fomm>) -> Self {
        Self { portrait, fomm, canvas: None, successor: None, remapper: Remapper::default(), face: None }
    }

    pub fn has_begun(&self) -> bool {
        self.canvas.is_some()
    }

    /// What a driver's movement is fitted to: the portrait's head, and the network that has seen it.
    pub fn subject(&mut self) -> (&Head, Option<&mut Fomm>) {
        (&self.portrait.head, self.fomm.as_mut())
    }

    /// Where the face was last drawn.
    pub fn face(&self) -> Option<Rect> {
        self.face
    }

    /// Changes to the other's portrait, as soon as that can be done without holding up a frame.
    pub fn replace(&mut self, other: Self) {
        let Some(canvas) = &self.canvas else {
            (self.portrait, self.fomm) = (other.portrait, other.fomm);
            return;
        };
        let (portrait, info, fit) = (Arc::clone(&other.portrait), *canvas.backdrop.info(), canvas.fit);
        let method = method(&other.fomm);
        let canvas = std::thread::spawn(move || Canvas::new(&portrait, info, fit, method));
        self.successor = Some(Successor { portrait: other.portrait, fomm: other.fomm, canvas: Some(canvas) });
    }

    pub fn prepare(&mut self, info: &FrameInfo, fit: Fit) {
        if let Some(successor) = &mut self.successor
            && let Some(canvas) = successor.canvas.take_if(|canvas| canvas.is_finished())
        {
            self.canvas = Some(canvas.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).into());
            (self.portrait, self.fomm) = (Arc::clone(&successor.portrait), successor.fomm.take());
            self.successor = None;
        }
        // Both fields of an interlaced frame show the same moment.
        let info = FrameInfo { interlaced: false, ..*info };
        self.canvas.take_if(|canvas| (*canvas.backdrop.info(), canvas.fit) != (info, fit));
        self.canvas.get_or_insert_with(|| Canvas::new(&self.portrait, info, fit, method(&self.fomm)).into());
    }

    /// Runs the generator, if the method has one. That can fail, so it is not left until the frame is drawn.
    pub fn generate(&mut self, performance: &Performance, workers: Workers) -> Result<()> {
        let Some(fomm) = &mut self.fomm else { return Ok(()) };
        fomm.draw(&performance.gesture.movement(), &self.portrait, workers)
    }

    pub fn pose(&mut self, performance: &Performance, overlay: Overlay, workers: Workers) -> Drawing {
        let canvas = self.canvas.as_ref().expect("a frame is analysed before it is applied to");
        let in_frame = |point: Vec2| canvas.placement.transform_point2(point) / canvas.backdrop.info().size();
        let (figure, lines, face) = if let Some(fomm) = &self.fomm {
            let (tracks, face) = (fomm.tracks(), Rect::enclosing(self.portrait.points.iter().copied()));
            let shifts: Vec<_> =
                tracks.iter().filter(|[from, _]| face.contains(*from)).map(|[from, to]| to - from).collect();
            let shift = shifts.iter().sum::<Vec2>() / shifts.len().max(1) as f32;
            let patch = fomm.patch.as_ref().map(|patch| patch.placed(canvas.placement));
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
        self.face = face.visible();
        Drawing { canvas: Arc::clone(canvas), figure, lines }
    }

    /// Writes every sample of `target`, and reads none that it has not written.
    pub fn draw(
        &mut self,
        performance: &Performance,
        overlay: Overlay,
        target: &mut FrameMut,
        workers: Workers,
    ) {
        let Drawing { canvas, figure, lines } = self.pose(performance, overlay, workers);
        match figure {
            Figure::Warped { field, features } => {
                self.remapper.remap(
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

fn method(fomm: &Option<Fomm>) -> Method {
    if fomm.is_some() { Method::Fomm } else { Method::Landmarks }
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use glam::{Mat2, Quat, Vec3, vec2};
    use proptest::prelude::*;

    use super::*;
    use crate::animate::fomm::Networks;
    use crate::animate::gesture::Gesture;
    use crate::animate::sway::Sway;

    use crate::frame::PixelFormat;
    use crate::testing::{any_info, hash, noise, picture_bytes, seeded};

    static PORTRAIT: LazyLock<Arc<Portrait>> = LazyLock::new(|| {
        let path = gridfx_scenes::picture_path("astronaut.png");
        let engine = crate::Engine::default();
        Arc::new(Portrait::load(&engine, &path).unwrap().0)
    });

    proptest! {
        #![proptest_config(seeded(150))]

        #[test]
        fn nothing_of_the_frame_shows_and_the_workers_change_nothing(
            info in any_info(), cover: bool, generated: bool, padding in 1..9usize, seed: u32, wildness in prop_oneof![0.0..0.1f32, 0.0..3.0f32],
        ) {
            let mut performance = Performance::default();
            for (channel, value) in (0..).zip(performance.gesture.0.iter_mut()) {
                *value = wildness * (Vec3::from([0, 1, 2].map(|axis| hash(seed, channel, axis))) - 0.5);
            }
            let fomm = generated.then(|| Fomm::new(Networks::load(&crate::Engine::default(), None).unwrap(), &PORTRAIT, Workers::new(1)).unwrap());
            let mut scene = Scene::new(Arc::clone(&PORTRAIT), fomm);
            scene.prepare(&info, if cover { Fit::Cover } else { Fit::Contain });
            scene.generate(&performance, Workers::new(1)).unwrap();
            let mut drawn = |padding, camera, workers| {
                let mut frame = noise(info, padding, camera);
                scene.draw(&performance, Overlay::None, &mut frame.view_mut(), workers);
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
            FrameInfo::new(PixelFormat::I420, 1024, 1024),
            Fit::Contain,
            Method::Landmarks,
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
