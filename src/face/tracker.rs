//! Decides where the detector looks, and keeps a track for each face that it finds.

use std::iter::once;
use std::path::Path;
use std::sync::{Arc, Mutex};

use glam::{Vec2, vec2};

use super::Face;
use super::detector::{Detection, Detector, same_face};
use super::track::Track;
use crate::frame::{FrameInfo, FrameRef};
use crate::temporal::Motion;
use crate::workers::Pending;
use crate::{Engine, Rect, Result, Workers};

pub const MOST_FACES: usize = 32;
/// Frames from one routine look to the next.
const LOOK_INTERVAL: u32 = 4;
/// A tile's side as a share of the frame's longer side. Tiles show faces too small for the whole view.
const TILE_SIDE: f32 = 0.45;
/// The sides, in face sizes, of the close-ups that a candidate gets for as long as they half see it.
/// The score of a turned or partly hidden face swings with the framing.
const CLOSE_UP_SIDES: [f32; 3] = [4.0, 3.0, 5.0];
/// The score that admits a face. A stream offers the same clutter again and again, so it is high.
const SURE: f32 = 0.7;
/// A first frame is searched once, and asks less. Beside other faces it asks less again: one more
/// is likely, and a mistake disturbs no picture that would have been left alone.
const SURE_IN_A_FIRST_FRAME: [f32; 2] = [0.65, 0.5];
/// A face that no view has shown for this many seconds gets a close-up.
const STALE_SECONDS: f32 = 0.5;
/// So does one whose track may have drifted by this share of its size.
const MOST_DOUBT: f32 = 0.25;
/// How many views a search of the whole frame may take in at once.
const MOST_DETECTORS: usize = 4;

#[derive(Clone, Copy)]
enum Look {
    /// Turns up candidates.
    Survey(Rect),
    /// Confirms or rejects one.
    Candidate(Candidate),
    Track(usize),
}

#[derive(Clone, Copy)]
struct Candidate {
    bounds: Rect,
    close_ups: usize,
}

pub struct FaceTracker {
    /// The first makes the routine looks. They share one model.
    detectors: Vec<Arc<Mutex<Detector>>>,
    /// Runs beside the rest of its frame's work, and is always collected at the next frame.
    pending: Option<(Look, Pending<Result<Vec<Detection>>>)>,
    tracks: Vec<Track>,
    candidates: Vec<Candidate>,
    schedule: Schedule,
}

#[derive(Default)]
struct Schedule {
    frames_since_look: u32,
    frames_since_survey: u32,
    surveys: usize,
}

impl FaceTracker {
    pub fn load(engine: &Engine, model_file: Option<&Path>) -> Result<Self> {
        let load = |_| Ok(Arc::new(Mutex::new(Detector::load(engine, model_file)?)));
        Ok(Self {
            detectors: (0..engine.workers().threads().min(MOST_DETECTORS))
                .map(load)
                .collect::<Result<_>>()?,
            pending: None,
            tracks: Vec::new(),
            candidates: Vec::new(),
            schedule: Schedule::default(),
        })
    }

    pub fn faces(&self) -> impl Iterator<Item = Face> {
        self.tracks.iter().map(|track| track.face).filter(|face| face.presence > 0.0)
    }

    /// Follows the faces into `frame`, or searches all of it if there is no motion to follow.
    pub fn advance(&mut self, frame: &FrameRef, motion: Option<&Motion>, workers: Workers) -> Result<()> {
        let finished = self.pending.take().map(|(look, pending)| (look, pending.wait()));
        let Some(motion) = motion else {
            return self.search(frame, workers);
        };
        if let Some((look, detections)) = finished {
            self.absorb(look, detections?, false);
        }
        self.tracks.iter_mut().for_each(|track| track.advance(motion));
        self.tracks.retain(|track| !track.gone());
        if let Some(look) = self.next_look(frame.info()) {
            let detector = Arc::clone(&self.detectors[0]);
            detector.lock().unwrap().look(frame, self.view(look), workers);
            self.pending = Some((look, workers.start(move || detector.lock().unwrap().detect())));
        }
        Ok(())
    }

    /// Views that are likely to come next are taken in early, which changes the time and not the result.
    fn search(&mut self, frame: &FrameRef, workers: Workers) -> Result<()> {
        (self.tracks, self.candidates, self.schedule) = Default::default();
        let mut surveys = once(whole(frame.info())).chain(tiles(frame.info())).map(Look::Survey);
        let mut seen: Vec<(Rect, Result<Vec<Detection>>)> = Vec::new();
        while let Some(look) = surveys.next().or_else(|| self.next_candidate()) {
            let known = |look| seen.iter().position(|(view, _)| *view == self.view(look));
            let index = known(look).unwrap_or(seen.len());
            if index == seen.len() {
                let likely = surveys.clone().chain(self.candidates.iter().copied().map(Look::Candidate));
                let looks = once(look).chain(likely.filter(|&look| known(look).is_none()));
                let mut views: Vec<_> = looks
                    .take(workers.threads().min(self.detectors.len()))
                    .map(|look| (self.view(look), Ok(Vec::new())))
                    .collect();
                workers.run(views.iter_mut().zip(&self.detectors), |(), ((view, found), detector)| {
                    let mut detector = detector.lock().unwrap();
                    detector.look(frame, *view, workers);
                    *found = detector.detect();
                });
                seen.extend(views);
            }
            self.absorb(look, seen.remove(index).1?, true);
        }
        Ok(())
    }

    fn view(&self, look: Look) -> Rect {
        let close_up =
            |face: Rect, nth: usize| Rect::around(face.centre(), face.size() * CLOSE_UP_SIDES[nth]);
        match look {
            Look::Survey(view) => view,
            Look::Candidate(candidate) => close_up(candidate.bounds, candidate.close_ups),
            Look::Track(index) => close_up(self.tracks[index].expected(), 0),
        }
    }

    fn next_candidate(&mut self) -> Option<Look> {
        self.candidates.retain(|candidate| {
            !self.tracks.iter().any(|track| same_face(&track.expected(), &candidate.bounds))
        });
        (!self.candidates.is_empty() && self.tracks.len() < MOST_FACES)
            .then(|| Look::Candidate(self.candidates.remove(0)))
    }

    /// At most one look every other frame, so that the detector's cost is spread out.
    fn next_look(&mut self, info: &FrameInfo) -> Option<Look> {
        self.schedule.frames_since_look += 1;
        self.schedule.frames_since_survey += 1;
        let Schedule { frames_since_look, frames_since_survey, surveys } = self.schedule;
        if frames_since_look < 2 {
            return None;
        }
        let routine = frames_since_look >= LOOK_INTERVAL;
        let urgency = |track: &Track| {
            let staleness = if routine { track.unseen / STALE_SECONDS } else { 0.0 };
            (track.doubt / MOST_DOUBT).max(staleness / (1 + track.misses) as f32)
        };
        let neediest = (0..self.tracks.len())
            .max_by(|&a, &b| urgency(&self.tracks[a]).total_cmp(&urgency(&self.tracks[b])));
        let needy = neediest.filter(|&index| urgency(&self.tracks[index]) >= 1.0).map(Look::Track);
        let survey_overdue = frames_since_survey >= 2 * LOOK_INTERVAL;
        let look = match if survey_overdue { None } else { needy.or_else(|| self.next_candidate()) } {
            Some(look) => look,
            None if routine || survey_overdue => {
                (self.schedule.frames_since_survey, self.schedule.surveys) = (0, surveys + 1);
                let tiles = tiles(info);
                let tiled = surveys % 2 == 1 && !tiles.is_empty();
                Look::Survey(if tiled { tiles[surveys / 2 % tiles.len()] } else { whole(info) })
            }
            None => return None,
        };
        self.schedule.frames_since_look = 0;
        Some(look)
    }

    fn propose(&mut self, candidate: Candidate) {
        if self.candidates.len() < 2 * MOST_FACES
            && !self.candidates.iter().any(|other| same_face(&other.bounds, &candidate.bounds))
        {
            self.candidates.push(candidate);
        }
    }

    /// The faces of a first frame are there in full, and later ones fade in.
    fn absorb(&mut self, look: Look, detections: Vec<Detection>, first_frame: bool) {
        let admitting_score =
            if first_frame { SURE_IN_A_FIRST_FRAME[self.tracks.len().min(1)] } else { SURE };
        if let Look::Track(index) = look {
            let track = &mut self.tracks[index];
            (track.misses, track.doubt) = (track.misses + 1, 0.0);
        }
        let mut matched = Vec::new();
        for Detection { bounds, score } in detections {
            let distance = |index: usize| {
                let expected = self.tracks[index].expected();
                ((expected.centre() - bounds.centre()) / expected.size()).length()
            };
            let nearest = (0..self.tracks.len()).min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            let known = nearest.filter(|&index| {
                // A face that outran its track is still its track's.
                let sought = matches!(look, Look::Track(sought) if sought == index) && score >= SURE;
                same_face(&self.tracks[index].expected(), &bounds)
                    || (sought && !matched.contains(&index) && distance(index) < 1.5)
            });
            match (known, look) {
                (Some(index), _) if matched.contains(&index) => {}
                (Some(index), _) => {
                    matched.push(index);
                    self.tracks[index].seen_at(bounds, score >= SURE, !matches!(look, Look::Survey(_)));
                }
                (None, Look::Candidate(candidate)) if same_face(&candidate.bounds, &bounds) => {
                    let close_ups = candidate.close_ups + 1;
                    if score >= admitting_score && self.tracks.len() < MOST_FACES {
                        matched.push(self.tracks.len());
                        self.tracks.push(Track::new(bounds, if first_frame { 1.0 } else { 0.0 }));
                    } else if close_ups < CLOSE_UP_SIDES.len() {
                        self.propose(Candidate { bounds, close_ups });
                    }
                }
                (None, Look::Survey(_)) => self.propose(Candidate { bounds, close_ups: 0 }),
                (None, _) => {}
            }
        }
    }
}

/// The square around the whole frame.
fn whole(info: &FrameInfo) -> Rect {
    Rect::around(Vec2::splat(0.5), info.shape().recip())
}

/// Overlapping squares that cover the frame; none if it is so small that they would show no more.
fn tiles(info: &FrameInfo) -> Vec<Rect> {
    let size = TILE_SIDE / info.shape();
    let gaps = ((1.0 - size) / (0.75 * size)).ceil().max(Vec2::ZERO);
    let (columns, rows) = (gaps.x as usize + 1, gaps.y as usize + 1);
    let count = if info.width.max(info.height) > 256 { columns * rows } else { 0 };
    (0..count)
        .map(move |index| {
            let place = vec2((index % columns) as f32, (index / columns) as f32) - gaps / 2.0;
            Rect::around(0.5 + place * (1.0 - size) / gaps.max(Vec2::ONE), size)
        })
        .collect()
}
