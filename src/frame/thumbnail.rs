use std::cell::RefCell;
use std::marker::PhantomData;

use fast_image_resize::images::TypedImage;
use fast_image_resize::pixels::{U8, U8x2, U8x3, U8x4};
use fast_image_resize::{FilterType, ImageView, PixelTrait};
use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use glam::{Vec3, Vec4, dvec2};
use ndarray::{ArrayViewMut2, ArrayViewMut3, Axis};

use super::depth::narrow;
use super::{Component, Depth, FrameInfo, FrameRef, Matrix, Preview, scale_part};
use crate::{Rect, Workers};

/// Scaling is split by the amount of work, never by the thread count, which would change its bytes.
const BYTES_A_JOB: f32 = 1_100_000.0;
/// Each band works out the filter's weights for itself.
const MAX_BANDS: f32 = 4.0;
/// For the conversion to floats.
const PIXELS_A_JOB: usize = 1 << 16;

/// The fewest rows of the frame to average for each row of a thumbnail. Of twice as many, some are skipped.
const ROWS_READ: f32 = 3.0;

// Rows of 10-bit samples, as bytes.
thread_local!(static ROUNDED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

/// Scales part of a frame of any format to a small picture of floats.
#[derive(Default)]
pub(crate) struct Thumbnailer {
    /// One for each set of components that are interleaved with one another.
    scaled: [Vec<u8>; 3],
}

impl Thumbnailer {
    /// Fills `[row, column]` with the whole picture's luma, in 0..1.
    pub fn luma(&mut self, picture: &Preview, target: ArrayViewMut2<f32>, workers: Workers) {
        let info = picture.frame.info();
        let (black, span) = info.black_and_span();
        let (count, weights) =
            if info.format.is_rgb() { (3, Matrix::BT601.luma_weights()) } else { (1, Vec3::X) };
        let mixer = Mixer::new(info, &info.format.components()[..count], vec![weights.extend(-black) / span]);
        self.fill(picture, Rect::FRAME, &mixer, target.insert_axis(Axis(0)), workers);
    }

    /// Fills `[channel, row, column]` with the RGB of `crop`, which is inside the picture, in 0..1.
    pub fn rgb(&mut self, picture: &Preview, crop: Rect, target: ArrayViewMut3<f32>, workers: Workers) {
        let info = picture.frame.info();
        let decoding = glam::Mat4::from(info.encoding().inverse());
        let weights = (0..3).map(|channel| decoding.row(channel)).collect();
        self.fill(
            picture,
            crop,
            &Mixer::new(info, info.format.colour_components(), weights),
            target,
            workers,
        );
    }

    fn fill(
        &mut self,
        picture: &Preview,
        crop: Rect,
        mixer: &Mixer,
        target: ArrayViewMut3<f32>,
        workers: Workers,
    ) {
        let (frame, to_stored) = (&picture.frame, picture.orientation.inverse());
        let mut target = to_stored.array(target, 1);
        let (_, rows, columns) = target.dim();
        self.scale(frame, mixer.components, to_stored.rect(crop), (rows, columns), workers);
        let band_rows = PIXELS_A_JOB.div_ceil(columns);
        let bands = target.axis_chunks_iter_mut(Axis(1), band_rows).enumerate();
        workers.run(bands, |scratch, (band, target)| {
            dispatch!(workers.simd, simd => mixer.mix_rows(simd, &self.scaled, band * band_rows, target, scratch));
        });
    }

    fn scale(
        &mut self,
        frame: &FrameRef,
        components: &[Component],
        crop: Rect,
        (rows, columns): (usize, usize),
        workers: Workers,
    ) {
        let (mut jobs, sample_bytes) = (Vec::new(), frame.info().format.depth().bytes());
        for (index, (component, scaled)) in components.iter().zip(&mut self.scaled).enumerate() {
            if first_of_set(components, index) != index {
                continue;
            }
            let [bytes, plane_rows] = frame.info().plane_size(component.plane);
            let bands = ((bytes * plane_rows) as f32 * crop.size().element_product() / BYTES_A_JOB)
                .ceil()
                .clamp(1.0, MAX_BANDS);
            let (band_rows, stride) =
                (rows.div_ceil(bands as usize), columns * component.step / sample_bytes);
            scaled.resize(rows * stride, 0);
            for (band, target) in scaled.chunks_mut(band_rows * stride).enumerate() {
                let height_at = |row: usize| crop.min.y + crop.size().y * row.min(rows) as f32 / rows as f32;
                let min = crop.min.with_y(height_at(band * band_rows));
                jobs.push((
                    component,
                    Rect { min, max: crop.max.with_y(height_at((band + 1) * band_rows)) },
                    target,
                ));
            }
        }
        workers.run(jobs, |(), (component, crop, target)| match component.step / sample_bytes {
            1 => resize::<U8>(frame, component, crop, columns, target, workers),
            2 => resize::<U8x2>(frame, component, crop, columns, target, workers),
            3 => resize::<U8x3>(frame, component, crop, columns, target, workers),
            _ => resize::<U8x4>(frame, component, crop, columns, target, workers),
        });
    }
}

/// Makes each channel of a thumbnail as an affine function of the scaled components.
struct Mixer {
    components: &'static [Component],
    sample_bytes: usize,
    weights: Vec<Vec4>,
}

impl Mixer {
    fn new(info: &FrameInfo, components: &'static [Component], weights: Vec<Vec4>) -> Self {
        Self { components, sample_bytes: info.format.depth().bytes(), weights }
    }

    #[simd]
    fn mix_rows<S: Simd>(
        &self,
        _: S,
        scaled: &[Vec<u8>; 3],
        top: usize,
        mut target: ArrayViewMut3<f32>,
        codes: &mut [Vec<f32>; 3],
    ) {
        let columns = target.dim().2;
        codes.iter_mut().for_each(|codes| codes.resize(columns, 128.0));
        for (y, mut rows) in (top..).zip(target.axis_iter_mut(Axis(1))) {
            for (index, (component, codes)) in self.components.iter().zip(&mut *codes).enumerate() {
                let (offset, step) =
                    (component.offset / self.sample_bytes, component.step / self.sample_bytes);
                let pixels = &scaled[first_of_set(self.components, index)][y * columns * step..];
                match step {
                    1 => pick::<1>(pixels, 0, codes),
                    2 => pick::<2>(pixels, offset, codes),
                    3 => pick::<3>(pixels, offset, codes),
                    _ => pick::<4>(pixels, offset, codes),
                }
            }
            let [a, b, c] = codes.each_ref().map(|codes| &codes[..columns]);
            for (mut row, weights) in rows.rows_mut().into_iter().zip(&self.weights) {
                let level = |x: usize| {
                    (weights.x * a[x] + weights.y * b[x] + weights.z * c[x] + weights.w).clamp(0.0, 1.0)
                };
                if let Some(row) = row.as_slice_mut() {
                    row[..columns].iter_mut().enumerate().for_each(|(x, value)| *value = level(x));
                } else {
                    // The rows of a turned thumbnail are not contiguous.
                    row.iter_mut().enumerate().for_each(|(x, value)| *value = level(x));
                }
            }
        }
    }
}

#[simd]
fn narrow_rows<S: Simd>(
    _: S,
    source: &[u8],
    source_stride: usize,
    shift: u32,
    target: &mut [u8],
    stride: usize,
) {
    for (y, row) in target.chunks_exact_mut(stride).enumerate() {
        narrow(&source[y * source_stride..], shift, row);
    }
}

fn first_of_set(components: &[Component], index: usize) -> usize {
    let Component { plane, step, .. } = components[index];
    components.iter().position(|other| (other.plane, other.step) == (plane, step)).unwrap_or(index)
}

/// One byte of each pixel. A shift, unlike an index, is vectorised.
#[inline(always)]
fn pick<const STEP: usize>(pixels: &[u8], offset: usize, codes: &mut [f32]) {
    for (code, pixel) in codes.iter_mut().zip(pixels.as_chunks::<STEP>().0) {
        let word = pixel.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
        *code = f32::from((word >> (8 * offset as u32)) as u8);
    }
}

fn resize<Pixel: PixelTrait>(
    frame: &FrameRef,
    component: &Component,
    crop: Rect,
    columns: usize,
    target: &mut [u8],
    workers: Workers,
) {
    let info = frame.info();
    let plane = &frame.planes[component.plane];
    let [width, height] = info.samples(component);
    let rows = target.len() / (columns * size_of::<Pixel>());
    let skip = ((crop.size().y * height as f32 / rows as f32 / ROWS_READ) as usize).max(1);
    let mut source = Strided::<Pixel> {
        data: &plane.data[(skip - 1) / 2 * plane.stride..],
        stride: skip * plane.stride,
        width,
        height: height / skip,
        pixel: PhantomData,
    };
    let extent = info.size().as_dvec2()
        / dvec2(component.subsampling[0] as f64, (component.subsampling[1] * skip) as f64);
    let (mut origin, size) = (crop.min.as_dvec2() * extent, crop.size().as_dvec2() * extent);
    let mut rounded = ROUNDED.take();
    if let Depth::Word { shift } = info.format.depth() {
        // Only the rows that the filter reaches.
        let margin = size.y / rows as f64 + 1.0;
        let first = ((origin.y - margin) as usize).min(source.height);
        let end = ((origin.y + size.y + margin).ceil() as usize).min(source.height);
        let stride = width * size_of::<Pixel>();
        rounded.resize(rounded.len().max((end - first) * stride), 0);
        let (words, bytes) =
            (source.data.get(first * source.stride..), &mut rounded[..(end - first) * stride]);
        dispatch!(workers.simd, simd => narrow_rows(simd, words.unwrap_or_default(), source.stride, shift, bytes, stride));
        source = Strided { data: &rounded, stride, height: end - first, ..source };
        origin.y -= first as f64;
    }
    let reduction = (size / dvec2(columns as f64, rows as f64)).min_element();
    let filter = if reduction > 1.999 { FilterType::Box } else { FilterType::Bilinear };
    let mut target = TypedImage::from_buffer(columns as u32, rows as u32, target).expect("sized to fit");
    scale_part(&source, [origin, origin + size], filter, &mut target);
    ROUNDED.set(rounded);
}

/// The resizer's own images have no stride.
struct Strided<'a, Pixel> {
    data: &'a [u8],
    stride: usize,
    width: usize,
    height: usize,
    pixel: PhantomData<Pixel>,
}

// SAFETY: every row that `iter_rows` gives is cut to exactly `width` pixels.
unsafe impl<Pixel: PixelTrait> ImageView for Strided<'_, Pixel> {
    type Pixel = Pixel;

    fn width(&self) -> u32 {
        self.width as u32
    }

    fn height(&self) -> u32 {
        self.height as u32
    }

    fn iter_rows(&self, start_row: u32) -> impl Iterator<Item = &[Pixel]> {
        (start_row as usize..self.height).map(|y| {
            let row = &self.data[y * self.stride..][..self.width * size_of::<Pixel>()];
            // SAFETY: the resizer's pixels are arrays of numbers, for which any bytes are valid.
            &unsafe { row.align_to::<Pixel>() }.1[..self.width]
        })
    }
}

#[cfg(test)]
mod tests {
    use glam::{vec2, vec3};
    use ndarray::Array3;

    use super::*;
    use crate::frame::{FrameBuf, PixelFormat};
    use crate::testing::ORIENTATIONS;

    #[test]
    fn every_colour_format_at_every_orientation_gives_the_colours_of_the_crop() {
        let picture = |at: glam::Vec2| vec3(0.2 + 0.6 * at.x, 0.5, 0.8 - 0.6 * at.y);
        let crop = Rect { min: vec2(0.5, 0.25), max: vec2(1.0, 0.75) };
        let formats = PixelFormat::ALL.into_iter().filter(|&format| format != PixelFormat::Gray8);
        for (format, orientation) in formats.zip(ORIENTATIONS.into_iter().cycle()) {
            let frame =
                FrameBuf::painted(FrameInfo::new(format, 321, 243), |at| picture(orientation.point(at)));
            let mut thumbnail = Array3::zeros((3, 6, 8));
            Thumbnailer::default().rgb(
                &Preview::new(frame.view(), orientation),
                crop,
                thumbnail.view_mut(),
                Workers::default(),
            );
            for ((channel, y, x), value) in thumbnail.indexed_iter() {
                let at = crop.min + crop.size() * (vec2(x as f32, y as f32) + 0.5) / vec2(8.0, 6.0);
                assert!((value - picture(at)[channel]).abs() < 0.015, "{format:?} at {x},{y}");
            }
        }
    }
}
