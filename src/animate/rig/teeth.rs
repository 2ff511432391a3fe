//! Paints teeth, a tongue and the dark behind them. Lengths are in widths of the face.

use glam::{Vec2, Vec3, vec2};

use super::aperture::{Aperture, OUTWARD};
use crate::geometry::smoothstep;

/// How far below the line of shut lips the upper teeth end.
const BITE: f32 = 0.016;
const CROWN: f32 = 0.065;
/// Where each tooth ends as seen from the front, from the middle outward.
const UPPER_TEETH: [f32; 6] = [0.056, 0.098, 0.131, 0.156, 0.176, 0.2];
const LOWER_TEETH: [f32; 6] = [0.035, 0.071, 0.106, 0.136, 0.16, 0.2];

/// Colours that suit a portrait's light, so that a grey or a dim one gets a mouth to match.
#[derive(Clone, Copy)]
pub struct Palette {
    enamel: Vec3,
    flesh: Vec3,
}

impl Palette {
    /// From the colours of the skin and the lips, and the level of the face's highlights.
    pub fn new(skin: Vec3, lips: Vec3, highlight: f32) -> Self {
        let hue = |colour: Vec3| (colour + 0.01) / (colour.max_element() + 0.01);
        let level = (0.3 + 0.65 * highlight).min(0.86);
        Self {
            enamel: Vec3::ONE.lerp(hue(skin).powf(1.3), 0.33) * level,
            flesh: hue(lips).powf(1.5) * (0.5 * level + 0.45 * lips.max_element()),
        }
    }
}

pub struct Interior {
    palette: Palette,
    middle: f32,
    /// The heights of the upper and lower teeth's edges, in the middle.
    bite: Vec2,
    /// The same for the lips.
    lips: Vec2,
    /// 0 if the portrait shows upper teeth of its own.
    upper_teeth: f32,
}

impl Interior {
    pub fn new(palette: Palette, aperture: &Aperture, jaw_drop: f32) -> Self {
        let middle = aperture.outline.width / 2.0;
        let [rest, lips] = aperture.edges(middle);
        let upper = (rest.x + BITE).max(rest.y - 0.005);
        // The chin's landmark is less sure than the lip's, which the teeth never stand far above.
        let lower = (upper + jaw_drop).max(lips.y - 0.03).max(upper + 0.002);
        let upper_teeth = 1.0 - smoothstep(0.02, 0.035, rest.dot(OUTWARD));
        Self { palette, middle, bite: vec2(upper, lower), lips, upper_teeth }
    }

    /// The colour at a place, which is `along` the mouth and between edges at the heights `cuts`.
    pub fn colour(&self, place: Vec2, along: f32, cuts: Vec2, softness: f32) -> Vec3 {
        let Palette { enamel, flesh } = self.palette;
        let (aside, softness) = ((place.x - self.middle).abs(), softness.max(0.004));
        let opening = self.lips.dot(OUTWARD);

        let tongue_top =
            (self.bite.y - 0.55 * (self.bite.y - self.bite.x)).max(self.bite.x + 0.008) + 1.8 * aside * aside;
        let tongue =
            smoothstep(-0.015, 0.04, place.y - tongue_top) * (0.85 + 0.15 * smoothstep(0.0, 0.03, aside));
        let mut colour = flesh * (0.22 + 0.55 * tongue);

        // The arches curve away from the camera, and so up the picture and into shadow.
        let arch = 0.55 * aside * aside;
        let shadow = 0.25 * flesh;
        let lit = 1.0 - 0.8 * smoothstep(0.04, 0.19, aside);
        let (cover, tone) = tooth(&LOWER_TEETH, aside, place.y - self.bite.y + arch, softness);
        colour = colour.lerp(shadow.lerp(enamel * tone, 0.72 * lit), cover);
        let height = self.bite.x - arch - place.y;
        let (cover, tone) = tooth(&UPPER_TEETH, aside, height, softness);
        let gum = smoothstep(CROWN - 0.008, CROWN + 0.004, height + 0.05 * (1.0 - tone));
        colour = colour.lerp(shadow.lerp((enamel * tone).lerp(flesh, gum), lit), cover * self.upper_teeth);

        let under_lip = 0.4 + 0.6 * smoothstep(-0.002, 0.022, place.y - cuts.x);
        let over_lip = 0.5 + 0.5 * smoothstep(0.0, 0.014, cuts.y - place.y);
        let corner = 0.1 + 0.9 * smoothstep(0.02, 0.25, along.min(1.0 - along));
        // Little light gets between lips that have barely parted.
        (1.2 * shadow)
            .lerp(colour, under_lip * over_lip * corner * (0.2 + 0.8 * smoothstep(0.005, 0.045, opening)))
    }
}

/// How much of a pixel a row of teeth covers and how bright it is there, `height` from their edge towards their roots.
fn tooth(ends: &[f32; 6], aside: f32, height: f32, softness: f32) -> (f32, f32) {
    let from_gap = ends.iter().fold(aside, |least, end| least.min((aside - end).abs()));
    let rounding = 0.0025 * (1.0 - smoothstep(0.0, 0.012, from_gap));
    let groove = 1.0 - smoothstep(0.0, 0.002 + softness, from_gap);
    let tone = 1.0 - 0.15 * groove * (0.004 / softness) - 0.07 * (1.0 - smoothstep(0.0, 0.02, from_gap));
    (smoothstep(-0.6 * softness, 0.6 * softness, height - rounding), tone)
}
