use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use glam::vec2;

use super::Mesh;
use super::kernel::Strip;
use super::lanes::{Lanes, Sources};
use crate::Workers;
use crate::frame::{FrameInfo, FrameMut, FrameRef, Plane};

/// A tile and its source must stay in the first-level cache.
const MAX_STRIP_ROWS: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Interpolation {
    #[default]
    Bilinear,
    /// Catmull-Rom.
    Bicubic,
}

/// Resamples frames through meshes that map each target point to its source.
#[derive(Default)]
pub struct Remapper {
    /// The target, the source and the mesh columns that `planes` is for.
    prepared: Option<(FrameInfo, FrameInfo, usize)>,
    planes: Vec<Lanes>,
}

/// Rows of one plane that lie in one row of mesh cells.
struct Job<'a> {
    lanes: &'a Lanes,
    rows: Rows,
    source: &'a Plane<&'a [u8]>,
    source_rows: usize,
    target: Plane<&'a mut [u8]>,
    range: std::ops::Range<usize>,
}

/// How a plane's rows lie on the mesh.
#[derive(Clone, Copy)]
struct Rows {
    count: usize,
    fields: usize,
    /// The frame's height in rows of this plane.
    extent: f32,
    first_centre: f32,
    cells: usize,
}

impl Rows {
    fn new(info: &FrameInfo, plane: usize, cells: usize) -> Self {
        let component = info.format.components_in(plane).next().expect("a plane has components");
        let (count, pixels) = (info.samples(component)[1], component.subsampling[1] as f32);
        Self {
            count,
            fields: if info.interlaced { 2 } else { 1 },
            extent: info.height as f32 / pixels,
            first_centre: info.first_centre(component, 1) / pixels,
            cells,
        }
    }

    /// The cell that a row is in, and how far through it.
    fn place(&self, row: usize) -> (usize, f32) {
        let position = (row as f32 + self.first_centre) * self.cells as f32 / self.extent;
        let cell = (position as usize).min(self.cells - 1);
        (cell, position - cell as f32)
    }
}

impl Remapper {
    /// The mesh is in fractions of the target. The source may be larger, and starts at the same
    /// corner. Where the mesh points outside it, its edge is repeated.
    pub fn remap(
        &mut self,
        mesh: &Mesh,
        interpolation: Interpolation,
        source: &FrameRef,
        target: &mut FrameMut,
        workers: Workers,
    ) {
        let (source_info, [columns, cell_rows]) = (*source.info(), mesh.cells());
        let info = FrameInfo { width: target.info().width, height: target.info().height, ..source_info };
        assert!(info.format == target.info().format && info.size().cmple(source_info.size()).all());
        if self.prepared.replace((info, source_info, columns)) != Some((info, source_info, columns)) {
            self.planes = (0..info.format.planes())
                .map(|plane| Lanes::new(&info, &source_info, plane, columns))
                .collect();
        }
        let mut jobs = Vec::new();
        for (plane, (source, target)) in source.planes.iter().zip(&mut target.planes).enumerate() {
            let rows = Rows::new(&info, plane, cell_rows);
            let source_rows = source_info.plane_size(plane)[1];
            let (mut start, mut rest) = (0, &mut *target.data);
            while start < rows.count {
                let limit = rows.count.min(start + MAX_STRIP_ROWS);
                let end =
                    (start..limit).find(|&row| rows.place(row).0 != rows.place(start).0).unwrap_or(limit);
                let data = rest
                    .split_off_mut(..rest.len().min((end - start) * target.stride))
                    .expect("within the plane");
                let target = Plane { data, stride: target.stride };
                jobs.push(Job {
                    lanes: &self.planes[plane],
                    rows,
                    source,
                    source_rows,
                    target,
                    range: start..end,
                });
                start = end;
            }
        }
        workers.run(jobs, |ends, job| match (interpolation, job.lanes.shift) {
            (Interpolation::Bilinear, None) => {
                dispatch!(workers.simd, simd => job.remap_rows::<_, 2, 1>(simd, mesh, ends))
            }
            (Interpolation::Bicubic, None) => {
                dispatch!(workers.simd, simd => job.remap_rows::<_, 4, 1>(simd, mesh, ends))
            }
            (Interpolation::Bilinear, _) => {
                dispatch!(workers.simd, simd => job.remap_rows::<_, 2, 2>(simd, mesh, ends))
            }
            (Interpolation::Bicubic, _) => {
                dispatch!(workers.simd, simd => job.remap_rows::<_, 4, 2>(simd, mesh, ends))
            }
        });
    }
}

impl Job<'_> {
    #[simd]
    fn remap_rows<S: Simd, const TAPS: usize, const BYTES: usize>(
        self,
        simd: S,
        mesh: &Mesh,
        ends: &mut [Sources; 2],
    ) {
        let Rows { fields, extent, .. } = self.rows;
        let scale = vec2(1.0, extent / fields as f32);
        for first in self.range.clone().take(fields) {
            let target_rows = (self.range.end - first).div_ceil(fields);
            for (row, sources) in [first, first + (target_rows - 1) * fields].into_iter().zip(&mut *ends) {
                let (cell, t) = self.rows.place(row);
                let offset =
                    |column| mesh.offset(column, cell).lerp(mesh.offset(column, cell + 1), t) * scale;
                self.lanes.locate((row / fields) as f32, offset, sources);
            }
            let field = first % fields;
            Strip {
                lanes: self.lanes,
                ends,
                source: &self.source.data[field * self.source.stride..],
                source_stride: self.source.stride * fields,
                source_rows: (self.source_rows - field).div_ceil(fields),
                target: &mut self.target.data[(first - self.range.start) * self.target.stride..],
                target_stride: self.target.stride * fields,
                target_rows,
            }
            .resample::<S, TAPS, BYTES>(simd);
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::{Vec2, Vec3, vec3};
    use proptest::prelude::*;

    use super::*;
    use crate::frame::{FrameBuf, PixelFormat};
    use crate::testing::{any_info, noise, picture_bytes, seeded, worst_difference};

    const BOTH: [Interpolation; 2] = [Interpolation::Bilinear, Interpolation::Bicubic];

    fn remapped(
        mesh: &Mesh,
        interpolation: Interpolation,
        source: &FrameBuf,
        padding: usize,
        workers: Workers,
    ) -> Vec<u8> {
        let mut target = noise(*source.info(), padding, 99);
        Remapper::default().remap(mesh, interpolation, &source.view(), &mut target.view_mut(), workers);
        picture_bytes(&target)
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn simd_level_threads_and_strides_change_nothing(
            info in any_info(), padding in 1..9usize, cells in [1..20usize, 1..12usize],
            size in prop_oneof![0.0..0.05f32, 0.0..0.9f32], waves in 0.0..14.0f32,
        ) {
            let wavy = |at: Vec2| at + size * vec2((waves * at.x + 3.0 * at.y).sin(), (waves * at.x - at.y).cos());
            let mesh = Mesh::identity(cells[0], cells[1]).then(wavy);
            for interpolation in BOTH {
                let expected = remapped(&mesh, interpolation, &noise(info, 0, 1), 0, Workers::new(1));
                for (level, workers) in Workers::new(3).at_each_simd_level() {
                    prop_assert!(remapped(&mesh, interpolation, &noise(info, padding, 1), padding, workers) == expected, "{level} {interpolation:?}");
                }
            }
        }
    }

    #[test]
    fn every_format_shows_the_mapped_picture() {
        let picture = |at: Vec2| {
            0.5 + 0.3 * vec3((19.0 * at.x).sin(), (11.0 * at.y).cos(), (13.0 * (at.x + at.y)).sin())
        };
        let mesh = Mesh::identity(16, 9).then(|at| 0.1 + 0.7 * at + 0.05 * (5.0 * at.x * at.y).sin());
        for format in PixelFormat::ALL {
            let info = FrameInfo::new(format, 322, 181);
            let expected = picture_bytes(&FrameBuf::painted(info, |at| picture(mesh.map(at))));
            for interpolation in BOTH {
                let result =
                    remapped(&mesh, interpolation, &FrameBuf::painted(info, picture), 0, Workers::default());
                let worst = worst_difference(format, &result, &expected);
                assert!(worst <= 1, "{format:?} {interpolation:?} is off by {worst:?}");
            }
        }
    }

    #[test]
    fn the_identity_copies_and_bicubic_keeps_more_detail() {
        let source = noise(FrameInfo::new(PixelFormat::Gray8, 100, 50), 0, 1);
        let half_a_pixel = Mesh::identity(4, 4).then(|at| at + vec2(0.005, 0.01));
        let contrast = BOTH.map(|interpolation| {
            assert_eq!(
                remapped(&Mesh::identity(4, 4), interpolation, &source, 0, Workers::default()),
                picture_bytes(&source)
            );
            let result = remapped(&half_a_pixel, interpolation, &source, 0, Workers::default());
            result.iter().map(|&byte| f32::from(byte.abs_diff(128))).sum::<f32>()
        });
        assert!(contrast[1] > 1.2 * contrast[0]);
    }

    #[test]
    fn fields_are_not_mixed() {
        let info = FrameInfo { interlaced: true, ..FrameInfo::new(PixelFormat::Yuy2, 64, 48) };
        let source = FrameBuf::painted(info, |at| Vec3::splat((at.y * 48.0).floor() % 2.0));
        let mesh = Mesh::identity(8, 6).then(|at| 0.1 + 0.77 * at);
        assert_eq!(
            remapped(&mesh, Interpolation::Bicubic, &source, 0, Workers::default()),
            picture_bytes(&source)
        );
    }
}
