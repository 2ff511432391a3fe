//! Keeps a track for each face that the detector finds.

use std::iter::once;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::candidate::{Candidate, HOPELESS, Verdict, close_up};
use super::detector::{Detection, Detector, Framing, same_face};
use super::landmarker::Landmarker;
use super::schedule::{Schedule, surveys};
use super::track::{Face, Track};
use crate::frame::Preview;
use crate::temporal::Motion;
use crate::workers::{Pending, side_by_side};
use crate::{Engine, Rect, Result, Workers};

const MAX_FACES: usize = 32;
/// The score that admits a face. A stream offers the same clutter again and again, so it is high.
const SURE: f32 = 0.66;
/// A first frame is searched once, and asks less. Beside other faces it asks less again: one more
/// is likely, and a mistake disturbs no picture that would have been left alone.
const SURE_IN_A_FIRST_FRAME: [f32; 2] = [0.62, 0.54];
/// The score from which a look is exact enough to correct a track finely.
const EXACT: f32 = 0.7;
/// A face that no look has shown for this many seconds gets a close-up.
const STALE_SECONDS: f32 = 0.5;
/// So does one whose track may have drifted by this share of its size.
const MAX_DOUBT: f32 = 0.25;
/// Clutter is not looked into again for this long, so that it does not take the looks that faces need.
const CLUTTER_SECONDS: f32 = 1.0;
/// After a gap, a face within this many of its sizes from a known one is the same person.
const MAX_STRAY: f32 = 3.0;
/// How many squares a search of the whole picture may take in at once.
const MAX_DETECTORS: usize = 4;

/// The networks that find faces.
pub struct FaceModels {
    /// The first makes the routine looks. They share one model.
    detectors: Vec<Arc<Mutex<Detector>>>,
    pub landmarker: Landmarker,
}

impl FaceModels {
    pub fn load(engine: &Engine, detector_file: Option<&Path>) -> Result<Self> {
        let load = |_| Ok(Arc::new(Mutex::new(Detector::load(engine, detector_file)?)));
        let load_all = || (0..engine.workers().threads().min(MAX_DETECTORS)).map(load).collect::<Result<_>>();
        let (detectors, landmarker) = side_by_side(load_all, || Landmarker::load(engine));
        Ok(Self { detectors: detectors?, landmarker: landmarker? })
    }
}

#[derive(Clone, Copy)]
enum Look {
    /// Turns up candidates.
    Survey(Framing),
    /// Confirms or rejects one.
    Candidate(Candidate),
    /// Corrects the track with this id.
    Track(u32, Framing),
}

impl Look {
    fn framing(self) -> Framing {
        match self {
            Self::Survey(framing) | Self::Track(_, framing) => framing,
            Self::Candidate(candidate) => candidate.framing(),
        }
    }
}

#[derive(Default)]
pub struct FaceTracker {
    /// A look that runs beside the rest of its frame's work. It is always collected at the next frame.
    pending: Option<(Look, Pending<Result<Vec<Detection>>>)>,
    tracks: Vec<Track>,
    candidates: Vec<Candidate>,
    /// Rejected candidates, each with its age in seconds.
    clutter: Vec<(Rect, f32)>,
    schedule: Schedule,
    last_id: u32,
}

impl FaceTracker {
    pub fn faces(&self) -> Vec<Face> {
        self.tracks.iter().map(|track| track.face).filter(|face| face.presence > 0.0).collect()
    }

    /// Carries the faces along the flow. Unless it must `save_time`, it also starts the detector's next look.
    pub fn follow(
        &mut self,
        models: &mut FaceModels,
        picture: &Preview,
        motion: &Motion,
        save_time: bool,
        workers: Workers,
    ) -> Result<()> {
        if let Some((look, pending)) = self.pending.take()
            && let Some(doubtful) = self.absorb(look, pending.wait()?, SURE)
        {
            self.settle(doubtful, &mut models.landmarker, picture, workers)?;
        }
        self.tracks.iter_mut().for_each(|track| track.advance(motion));
        self.tracks.retain(|track| !track.gone());
        self.clutter.iter_mut().for_each(|(_, age)| *age += motion.elapsed.as_secs_f32());
        self.clutter.retain(|&(_, age)| age < CLUTTER_SECONDS);
        self.schedule.advance(motion.elapsed);
        if !save_time && let Some(look) = self.next_look(picture) {
            let detector = Arc::clone(&models.detectors[0]);
            detector.lock().unwrap().look(picture, look.framing(), workers);
            self.pending = Some((look, workers.start(move || detector.lock().unwrap().detect())));
        }
        Ok(())
    }

    /// Starts afresh, and searches all of the picture. Faces that are near `known` ones take their ids.
    ///
    /// Squares that are likely to come next are taken in early, which changes the time and not the result.
    pub fn search(
        &mut self,
        models: &mut FaceModels,
        picture: &Preview,
        known: &[Face],
        workers: Workers,
    ) -> Result<()> {
        let last_id = known.iter().map(|face| face.id).fold(self.last_id, u32::max);
        *self = Self { last_id, ..Self::default() };
        let mut surveys = surveys(picture).into_iter().map(Look::Survey);
        let mut seen: Vec<(Framing, Result<Vec<Detection>>)> = Vec::new();
        while let Some(look) = surveys.next().or_else(|| self.next_candidate()) {
            let place = |look: Look| seen.iter().position(|(framing, _)| *framing == look.framing());
            let index = place(look).unwrap_or(seen.len());
            if index == seen.len() {
                let likely = surveys.clone().chain(self.candidates.iter().copied().map(Look::Candidate));
                let looks = once(look).chain(likely.filter(|&look| place(look).is_none()));
                let mut batch: Vec<_> = looks
                    .take(workers.threads().min(models.detectors.len()))
                    .map(|look| (look.framing(), Ok(Vec::new())))
                    .collect();
                workers.run(batch.iter_mut().zip(&models.detectors), |(), ((framing, found), detector)| {
                    let mut detector = detector.lock().unwrap();
                    detector.look(picture, *framing, workers);
                    *found = detector.detect();
                });
                seen.extend(batch);
            }
            let admission = SURE_IN_A_FIRST_FRAME[self.tracks.len().min(1)];
            if let Some(doubtful) = self.absorb(look, seen.remove(index).1?, admission) {
                self.settle(doubtful, &mut models.landmarker, picture, workers)?;
            }
        }
        // These faces were there all along, so they do not fade in.
        self.tracks.iter_mut().for_each(|track| track.face.presence = 1.0);
        self.take_ids(known);
        Ok(())
    }

    /// Pairs tracks with known faces, the nearest first.
    fn take_ids(&mut self, known: &[Face]) {
        let mut pairs: Vec<_> = (0..self.tracks.len())
            .flat_map(|index| known.iter().map(move |face| (index, face)))
            .map(|(index, face)| (self.tracks[index].distance(&face.bounds), index, face.id))
            .filter(|&(distance, ..)| distance < MAX_STRAY)
            .collect();
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        while let Some((_, index, id)) = pairs.pop() {
            self.tracks[index].face.id = id;
            pairs.retain(|&(_, other_index, other_id)| other_index != index && other_id != id);
        }
    }

    fn next_candidate(&mut self) -> Option<Look> {
        self.candidates.retain(|candidate| !self.tracks.iter().any(|track| track.covers(&candidate.bounds)));
        (!self.candidates.is_empty() && self.tracks.len() < MAX_FACES)
            .then(|| Look::Candidate(self.candidates.remove(0)))
    }

    fn next_look(&mut self, picture: &Preview) -> Option<Look> {
        if !self.schedule.allows_look() {
            return None;
        }
        let (routine, overdue) = (self.schedule.look_is_due(), self.schedule.survey_is_overdue());
        let urgency = |track: &Track| {
            let staleness = if routine { track.unseen / STALE_SECONDS } else { 0.0 };
            (track.doubt / MAX_DOUBT).max(staleness / (1 + track.misses) as f32)
        };
        let present = self.tracks.iter().filter(|track| !track.face.departed);
        let neediest = present.max_by(|a, b| urgency(a).total_cmp(&urgency(b)));
        let needy = neediest.filter(|track| urgency(track) >= 1.0);
        let needy = needy.map(|track| Look::Track(track.face.id, close_up(track.expected())));
        let look = match if overdue { None } else { needy.or_else(|| self.next_candidate()) } {
            Some(look) => look,
            None if routine || overdue => Look::Survey(self.schedule.next_survey(picture)),
            None => return None,
        };
        self.schedule.note_look();
        Some(look)
    }

    fn propose(&mut self, Detection { bounds, score }: Detection) {
        let rejected = self.clutter.iter().map(|(clutter, _)| clutter).filter(|_| score < EXACT);
        let mut others = self.candidates.iter().map(|other| &other.bounds).chain(rejected);
        if self.candidates.len() < 2 * MAX_FACES && !others.any(|other| same_face(other, &bounds)) {
            self.candidates.push(Candidate::new(bounds));
        }
    }

    fn admit(&mut self, candidate: Candidate) {
        if self.tracks.len() < MAX_FACES {
            self.last_id = self.last_id.wrapping_add(1).max(1);
            self.tracks.push(Track::new(self.last_id, candidate.bounds, candidate.score()));
        }
    }

    /// Has the landmark model decide. It knows only faces that are not in profile, but those for certain.
    fn settle(
        &mut self,
        candidate: Candidate,
        landmarker: &mut Landmarker,
        picture: &Preview,
        workers: Workers,
    ) -> Result<()> {
        if landmarker.confirms(picture, &candidate.bounds, workers)? {
            self.admit(candidate);
        } else {
            self.clutter.push((candidate.bounds, 0.0));
        }
        Ok(())
    }

    /// Takes in what a look found, and gives any candidate that the detector cannot decide.
    fn absorb(&mut self, look: Look, detections: Vec<Detection>, admission: f32) -> Option<Candidate> {
        let unknown = self.correct_tracks(look, detections);
        match look {
            Look::Survey(_) => unknown.into_iter().for_each(|detection| self.propose(detection)),
            Look::Track(..) => {}
            Look::Candidate(mut candidate) => {
                let found = unknown.into_iter().find(|found| same_face(&candidate.bounds, &found.bounds));
                match candidate.judge(found, admission) {
                    Verdict::Face => self.admit(candidate),
                    Verdict::Open => self.candidates.insert(0, candidate),
                    Verdict::Doubtful => return Some(candidate),
                    Verdict::Clutter => self.clutter.push((candidate.bounds, 0.0)),
                }
            }
        }
        None
    }

    /// Gives the detections that belong to no track.
    fn correct_tracks(&mut self, look: Look, mut detections: Vec<Detection>) -> Vec<Detection> {
        let sought = if let Look::Track(id, _) = look { Some(id) } else { None };
        // Only a close-up is exact enough to move a track.
        let close = !matches!(look, Look::Survey(_));
        let mut matched = Vec::new();
        detections.retain(|&Detection { bounds, score }| {
            let present = self.tracks.iter_mut().filter(|track| !track.face.departed);
            let Some(track) = present.min_by(|a, b| a.distance(&bounds).total_cmp(&b.distance(&bounds)))
            else {
                return true;
            };
            let is_new = !matched.contains(&track.face.id);
            // A face that outran its track is still its track's.
            let outran =
                sought == Some(track.face.id) && is_new && score >= EXACT && track.distance(&bounds) < 1.5;
            let belongs = outran || track.covers(&bounds);
            if belongs && is_new && score >= HOPELESS {
                matched.push(track.face.id);
                track.seen_at(bounds, score, score >= EXACT, close);
            }
            !belongs
        });
        let missed = sought.filter(|id| !matched.contains(id));
        self.tracks.iter_mut().filter(|track| Some(track.face.id) == missed).for_each(Track::missed);
        detections
    }
}
