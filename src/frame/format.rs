use glam::{Vec2, vec2};

use super::{Depth, Matrix, Range, Transfer};

/// The largest width and height of a frame.
pub const MAX_SIDE: usize = 8192;
/// A pixel that is said to be longer than this, either way, is taken to be this long.
const MAX_PIXEL_ASPECT: f32 = 64.0;

/// A layout of samples. Padding bytes, as in BGRx, count as alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PixelFormat {
    I420,
    Yv12,
    Nv12,
    Nv21,
    Y42b,
    Y444,
    Yuy2,
    Uyvy,
    Rgb,
    Bgr,
    Rgba,
    Bgra,
    Argb,
    Abgr,
    Gray8,
    /// Like `Nv12`, with ten bits at the top of each little-endian word.
    P010,
    /// Like `I420`, with ten bits at the bottom of each little-endian word.
    I420_10,
    /// Likewise for `Y42b`.
    I422_10,
}

/// Where the samples of one channel lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Component {
    pub plane: usize,
    /// Bytes before the first sample of a row.
    pub offset: usize,
    /// Bytes from one sample to the next.
    pub step: usize,
    /// Pixels to a sample, across and down.
    pub subsampling: [usize; 2],
}

impl PixelFormat {
    pub const ALL: [Self; 18] = {
        use PixelFormat::*;
        [
            I420, Yv12, Nv12, Nv21, Y42b, Y444, Yuy2, Uyvy, Rgb, Bgr, Rgba, Bgra, Argb, Abgr, Gray8, P010,
            I420_10, I422_10,
        ]
    };

    /// Y, U and V, or R, G and B; then alpha.
    pub(crate) fn components(self) -> &'static [Component] {
        macro_rules! table {
            ($(($plane:expr, $offset:expr, $step:expr, $subsampling:expr)),+) => {
                &[$(Component { plane: $plane, offset: $offset, step: $step, subsampling: $subsampling }),+]
            };
        }
        const FULL: [usize; 2] = [1, 1];
        const HALF: [usize; 2] = [2, 1];
        const QUARTER: [usize; 2] = [2, 2];
        match self {
            Self::I420 => table![(0, 0, 1, FULL), (1, 0, 1, QUARTER), (2, 0, 1, QUARTER)],
            Self::Yv12 => table![(0, 0, 1, FULL), (2, 0, 1, QUARTER), (1, 0, 1, QUARTER)],
            Self::Nv12 => table![(0, 0, 1, FULL), (1, 0, 2, QUARTER), (1, 1, 2, QUARTER)],
            Self::Nv21 => table![(0, 0, 1, FULL), (1, 1, 2, QUARTER), (1, 0, 2, QUARTER)],
            Self::Y42b => table![(0, 0, 1, FULL), (1, 0, 1, HALF), (2, 0, 1, HALF)],
            Self::Y444 => table![(0, 0, 1, FULL), (1, 0, 1, FULL), (2, 0, 1, FULL)],
            Self::Yuy2 => table![(0, 0, 2, FULL), (0, 1, 4, HALF), (0, 3, 4, HALF)],
            Self::Uyvy => table![(0, 1, 2, FULL), (0, 0, 4, HALF), (0, 2, 4, HALF)],
            Self::Rgb => table![(0, 0, 3, FULL), (0, 1, 3, FULL), (0, 2, 3, FULL)],
            Self::Bgr => table![(0, 2, 3, FULL), (0, 1, 3, FULL), (0, 0, 3, FULL)],
            Self::Rgba => table![(0, 0, 4, FULL), (0, 1, 4, FULL), (0, 2, 4, FULL), (0, 3, 4, FULL)],
            Self::Bgra => table![(0, 2, 4, FULL), (0, 1, 4, FULL), (0, 0, 4, FULL), (0, 3, 4, FULL)],
            Self::Argb => table![(0, 1, 4, FULL), (0, 2, 4, FULL), (0, 3, 4, FULL), (0, 0, 4, FULL)],
            Self::Abgr => table![(0, 3, 4, FULL), (0, 2, 4, FULL), (0, 1, 4, FULL), (0, 0, 4, FULL)],
            Self::Gray8 => table![(0, 0, 1, FULL)],
            Self::P010 => table![(0, 0, 2, FULL), (1, 0, 4, QUARTER), (1, 2, 4, QUARTER)],
            Self::I420_10 => table![(0, 0, 2, FULL), (1, 0, 2, QUARTER), (2, 0, 2, QUARTER)],
            Self::I422_10 => table![(0, 0, 2, FULL), (1, 0, 2, HALF), (2, 0, 2, HALF)],
        }
    }

    #[inline(always)]
    pub(crate) fn depth(self) -> Depth {
        match self {
            Self::P010 => Depth::Word { shift: 6 },
            Self::I420_10 | Self::I422_10 => Depth::Word { shift: 0 },
            _ => Depth::Byte,
        }
    }

    /// Pixels to a chroma sample, across and down.
    pub(crate) fn chroma_subsampling(self) -> [usize; 2] {
        self.components().get(1).map_or([1, 1], |chroma| chroma.subsampling)
    }

    /// The components without alpha.
    pub(crate) fn colour_components(self) -> &'static [Component] {
        let all = self.components();
        &all[..all.len().min(3)]
    }

    pub(crate) fn components_in(self, plane: usize) -> impl Iterator<Item = &'static Component> + Clone {
        self.components().iter().filter(move |component| component.plane == plane)
    }

    /// Rows of pixels to a row of a plane.
    pub(crate) fn rows_down(self, plane: usize) -> usize {
        self.components_in(plane).next().map_or(1, |component| component.subsampling[1])
    }

    pub fn planes(self) -> usize {
        1 + self.components().iter().map(|component| component.plane).max().unwrap_or(0)
    }

    pub fn is_rgb(self) -> bool {
        matches!(self, Self::Rgb | Self::Bgr | Self::Rgba | Self::Bgra | Self::Argb | Self::Abgr)
    }
}

/// All about a frame but its memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameInfo {
    pub format: PixelFormat,
    pub width: usize,
    pub height: usize,
    /// Used by YUV formats only.
    pub matrix: Matrix,
    pub range: Range,
    pub transfer: Transfer,
    /// Whether chroma lies on the first luma sample that it covers, not between them: across, down.
    pub cosited: [bool; 2],
    /// A pixel's width over its height. 0 stands for unknown, and is taken as square.
    pub pixel_aspect: f32,
    /// Whether even and odd rows are two fields.
    pub interlaced: bool,
}

impl FrameInfo {
    /// Progressive, with square pixels; limited-range BT.709 for YUV and full range otherwise.
    pub fn new(format: PixelFormat, width: usize, height: usize) -> Self {
        let yuv = !format.is_rgb() && format != PixelFormat::Gray8;
        Self {
            format,
            width,
            height,
            matrix: Matrix::BT709,
            range: if yuv { Range::Limited } else { Range::Full },
            transfer: Transfer::Sdr,
            cosited: [true, false],
            pixel_aspect: 1.0,
            interlaced: false,
        }
    }

    pub fn size(&self) -> Vec2 {
        vec2(self.width as f32, self.height as f32)
    }

    /// The same, with a pixel shape that can be calculated with.
    pub(crate) fn with_usable_aspect(self) -> Self {
        let known = self.pixel_aspect > 0.0 && self.pixel_aspect.is_finite();
        let pixel_aspect = self.pixel_aspect.clamp(MAX_PIXEL_ASPECT.recip(), MAX_PIXEL_ASPECT);
        Self { pixel_aspect: if known { pixel_aspect } else { 1.0 }, ..self }
    }

    /// The picture's shape as displayed, with its longer side 1.
    pub(crate) fn shape(&self) -> Vec2 {
        let displayed = self.size() * vec2(self.pixel_aspect, 1.0);
        displayed / displayed.max_element()
    }

    /// Samples across and down.
    pub(crate) fn samples(&self, component: &Component) -> [usize; 2] {
        // Subsampling is by 1 or 2, and kernels ask on each row, where a division would show.
        let [across, down] = component.subsampling.map(|pixels| pixels - 1);
        [(self.width + across) >> across, (self.height + down) >> down]
    }

    /// Pixels from the frame's edge to the centre of a component's first sample, along `axis`.
    pub(crate) fn first_centre(&self, component: &Component, axis: usize) -> f32 {
        if self.cosited[axis] { 0.5 } else { component.subsampling[axis] as f32 / 2.0 }
    }

    /// Whether row `y` shares 4:2:0 chroma with a row of its own field. Two rows that are left over share theirs.
    fn weaves(&self, y: usize) -> bool {
        self.interlaced && self.height - (y & !3) != 2
    }

    /// The row of a plane that covers pixel row `y`.
    #[inline]
    pub(crate) fn plane_row(&self, plane: usize, y: usize) -> usize {
        match self.format.rows_down(plane) {
            1 => y,
            _ if self.weaves(y) => (y & !3) / 2 + y % 2,
            _ => y / 2,
        }
    }

    /// Whether `y` is the first of the rows that share its chroma.
    pub(crate) fn leads_chroma(&self, y: usize) -> bool {
        self.format.chroma_subsampling()[1] == 1 || y & if self.weaves(y) { 2 } else { 1 } == 0
    }

    /// All the rows, in the ones or twos that share chroma.
    pub(crate) fn chroma_groups(self) -> impl Iterator<Item = impl ExactSizeIterator<Item = usize> + Clone> {
        let down = self.format.chroma_subsampling()[1];
        let group = move |y| (y..self.height).step_by(if self.weaves(y) { 2 } else { 1 }).take(down);
        (0..self.height).filter(move |&y| self.leads_chroma(y)).map(group)
    }

    /// A plane's bytes in a row, without padding, and its rows.
    #[inline]
    pub fn plane_size(&self, plane: usize) -> [usize; 2] {
        self.format.components_in(plane).fold([0, 0], |[bytes, _], component| {
            let [across, down] = self.samples(component);
            [bytes.max(across * component.step), down]
        })
    }
}
