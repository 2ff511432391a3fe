//! Finds the mesh that is stereographic on each head and bends the rest least (after Shih et al. 2019).
//!
//! Each head is a few points that are tied to the sheet by springs. The unknowns are the forces in
//! those springs, so the system is small and dense, and changes continuously as a head moves.

use std::f32::consts::{PI, TAU};

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::{Mat, Par};
use glam::{DVec2, Vec2, vec2};

use super::lens::Lens;
use super::sheet::{Pin, Sheet};
use crate::face::Face;
use crate::geometry::smoothstep;
use crate::warp::Mesh;

/// A head's radii, and how far its middle is above the face's, in face sizes.
const HEAD_RADII: Vec2 = vec2(0.58, 0.74);
const HEAD_RISE: f32 = 0.1;
/// Heads narrower than this share of the frame need no inner ring of points.
const SMALL_HEAD: f32 = 0.06;
/// Stretch that is left in, so that a camera narrower than `fov` says does not pinch faces.
const TOLERANCE: f32 = 0.01;
/// The costs, by area, of a head keeping the wrong shape, turning, and changing size, beside the
/// sheet's own.
const SHAPE_COST: f32 = 600.0;
const TURN_COST: f32 = 20.0;
const SIZE_COST: f32 = 20.0;
/// A head may slide almost freely.
const SLIDE_COMPLIANCE: f64 = 100.0;
/// Within this share of the frame from its edge, where the sheet is held, springs go slack.
const EDGE_MARGIN: f32 = 0.01;

/// Lengths are in units of the frame's longer side.
struct Spring {
    head: usize,
    pin: Pin,
    /// From the middle of the head, once corrected.
    arm: DVec2,
    wanted_offset: Vec2,
    compliance: f64,
    head_area: f64,
}

/// The map from the perspective view to the corrected one, or `None` if no face needs correcting.
pub fn solve(sheet: &Sheet, lens: &Lens, faces: &[Face], strength: f32) -> Option<Mesh> {
    let springs: Vec<_> = faces
        .iter()
        .enumerate()
        .flat_map(|(head, face)| springs(sheet, lens, head, face, strength))
        .collect();
    if springs.iter().all(|spring| spring.wanted_offset == Vec2::ZERO) {
        return None;
    }
    let count = springs.len();
    let mut system = Mat::<f64>::zeros(2 * count, 2 * count);
    for (j, b) in springs.iter().enumerate() {
        for (i, a) in springs.iter().enumerate().skip(j) {
            let mut block = glam::DMat2::from_diagonal(
                sheet.coupling(&a.pin, &b.pin) + if i == j { a.compliance } else { 0.0 },
            );
            if a.head == b.head {
                let outer = |a: DVec2, b: DVec2| glam::DMat2::from_cols(a * b.x, a * b.y);
                block += glam::DMat2::IDENTITY * SLIDE_COMPLIANCE
                    + outer(a.arm, b.arm) / (f64::from(SIZE_COST) * a.head_area)
                    + outer(a.arm.perp(), b.arm.perp()) / (f64::from(TURN_COST) * a.head_area);
            }
            for (row, column) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
                system[(2 * i + row, 2 * j + column)] = block.col(column)[row];
            }
        }
    }
    let mut forces = Mat::from_fn(2 * count, 1, |row, _| f64::from(springs[row / 2].wanted_offset[row % 2]));
    let mut memory = MemBuffer::new(llt::factor::cholesky_in_place_scratch::<f64>(
        2 * count,
        Par::Seq,
        Default::default(),
    ));
    let stack = MemStack::new(&mut memory);
    llt::factor::cholesky_in_place(system.as_mut(), Default::default(), Par::Seq, stack, Default::default())
        .ok()?;
    llt::solve::solve_in_place(system.as_ref(), forces.as_mut(), Par::Seq, stack);
    let force = |index: usize| vec2(forces[(2 * index, 0)] as f32, forces[(2 * index + 1, 0)] as f32);
    Some(sheet.deform(springs.iter().enumerate().map(|(index, spring)| (spring.pin, force(index)))))
}

/// The conformal projection of a direction given as tangents, with unit scale on the axis.
fn stereographic(ray: Vec2) -> Vec2 {
    2.0 * ray / (1.0 + (1.0 + ray.length_squared()).sqrt())
}

fn springs(sheet: &Sheet, lens: &Lens, head: usize, face: &Face, strength: f32) -> Vec<Spring> {
    let shape = sheet.shape();
    let bounds = face.bounds.mapped(|corner| lens.to_view(corner));
    let size = (bounds.size() * shape).element_product().sqrt();
    let centre = bounds.centre() - Vec2::Y * HEAD_RISE * size / shape;
    let ray = lens.ray(centre.clamp(Vec2::ZERO, Vec2::ONE));
    // Perspective draws a head this many times longer away from the centre than across.
    let stretch = (1.0 + ray.length_squared()).sqrt();
    let excess = stretch - 1.0;
    let presence = smoothstep(0.0, 1.0, face.presence);
    let amount = strength
        * presence
        * smoothstep(2.0 * TOLERANCE, 4.0 * TOLERANCE, excess)
        * (1.0 - TOLERANCE / excess.max(TOLERANCE));
    // Stereographic lengths are scaled to keep the head's area.
    let scale = (1.0 + stretch) / 2.0 * stretch.sqrt() / (lens.ray(Vec2::ONE) * 2.0 / shape).x;
    let (outward, radii) = (ray.normalize_or(Vec2::X), HEAD_RADII * size);
    let elongated = |arm: Vec2| {
        arm.project_onto_normalized(outward) * stretch.sqrt()
            + arm.reject_from_normalized(outward) / stretch.sqrt()
    };

    let rings: &[(f32, usize)] =
        if 2.0 * radii.x < SMALL_HEAD { &[(0.0, 1), (1.0, 8)] } else { &[(0.0, 1), (0.55, 6), (1.0, 12)] };
    let count: usize = rings.iter().map(|ring| ring.1).sum();
    let ring = |&(radius, count): &(f32, usize)| {
        (0..count).map(move |index| radius * Vec2::from_angle(TAU * index as f32 / count as f32))
    };
    let spring = |place: Vec2| {
        let seen = elongated(place * radii);
        let point = centre + seen / shape;
        let grip = presence * smoothstep(0.0, EDGE_MARGIN, (point.min(1.0 - point) * shape).min_element());
        let corrected = (stereographic(lens.ray(point)) - stereographic(lens.ray(centre))) * scale;
        let wanted_offset = (corrected - seen) * amount;
        (grip > 1e-3).then(|| Spring {
            head,
            pin: sheet.pin(point),
            arm: (seen + wanted_offset).as_dvec2(),
            wanted_offset,
            compliance: f64::from(count as f32 / (PI * SHAPE_COST * grip * grip)),
            head_area: f64::from(PI * radii.element_product()),
        })
    };
    rings.iter().flat_map(ring).filter_map(spring).collect()
}
