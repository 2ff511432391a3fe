//! When the detector looks, and the squares in which it surveys a picture.

use std::time::Duration;

use glam::{Vec2, vec2};

use super::detector::Framing;
use super::exposure::Metering;
use crate::Rect;
use crate::frame::Preview;

/// Ticks from one routine look to the next. A tick is a frame, or 1/30 s of a slower stream.
const LOOK_INTERVAL: u32 = 4;
/// A tile's side as a share of the picture's longer side. Tiles show faces too small for the whole view.
const TILE_SIDE: f32 = 0.45;

#[derive(Default)]
pub struct Schedule {
    ticks_since_look: u32,
    ticks_since_survey: u32,
    surveys: usize,
}

impl Schedule {
    pub fn advance(&mut self, elapsed: Duration) {
        let ticks = ((30.0 * elapsed.as_secs_f32()).round() as u32).max(1);
        self.ticks_since_look = self.ticks_since_look.saturating_add(ticks);
        self.ticks_since_survey = self.ticks_since_survey.saturating_add(ticks);
    }

    /// There is at most one look every other tick, so that the detector's cost is spread out.
    pub fn allows_look(&self) -> bool {
        self.ticks_since_look >= 2
    }

    pub fn look_is_due(&self) -> bool {
        self.ticks_since_look >= LOOK_INTERVAL
    }

    pub fn survey_is_overdue(&self) -> bool {
        self.ticks_since_survey >= 2 * LOOK_INTERVAL
    }

    pub fn note_look(&mut self) {
        self.ticks_since_look = 0;
    }

    /// The whole picture every other time, and between those each tile in turn.
    pub fn next_survey(&mut self, picture: &Preview) -> Framing {
        let (all, count) = (surveys(picture), self.surveys);
        (self.ticks_since_survey, self.surveys) = (0, count + 1);
        all[if count % 2 == 1 && all.len() > 1 { 1 + count / 2 % (all.len() - 1) } else { 0 }]
    }
}

/// The square around the whole picture. Then overlapping tiles, unless it is so small that they would show no more.
pub fn surveys(picture: &Preview) -> Vec<Framing> {
    let size = TILE_SIDE / picture.shape();
    let gaps = ((1.0 - size) / (0.75 * size)).ceil().max(Vec2::ZERO);
    let (columns, rows) = (gaps.x as usize + 1, gaps.y as usize + 1);
    let count = if picture.size().max_element() > 256.0 { columns * rows } else { 0 };
    let tiles = (0..count).map(|index| {
        let place = vec2((index % columns) as f32, (index / columns) as f32) - gaps / 2.0;
        Rect::around(0.5 + place * (1.0 - size) / gaps.max(Vec2::ONE), size)
    });
    let squares = [Rect::around(Vec2::splat(0.5), picture.shape().recip())].into_iter().chain(tiles);
    squares.map(|square| Framing { square, metering: Metering::Shadows, mirrored: false }).collect()
}
