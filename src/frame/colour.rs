use glam::{Affine3A, Mat3, Vec3, vec3};

use super::{FrameInfo, PixelFormat};

/// The shares of red and blue in luma, which define a YUV matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matrix {
    pub kr: f32,
    pub kb: f32,
}

impl Matrix {
    pub const BT601: Self = Self { kr: 0.299, kb: 0.114 };
    pub const BT709: Self = Self { kr: 0.2126, kb: 0.0722 };

    pub(crate) fn luma_weights(self) -> Vec3 {
        vec3(self.kr, 1.0 - self.kr - self.kb, self.kb)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Range {
    /// 0 to 255.
    Full,
    /// 16 to 235, and to 240 for chroma.
    Limited,
}

impl Range {
    /// The code of black, and the codes from there to white.
    pub(crate) fn black_and_span(self) -> (f32, f32) {
        match self {
            Self::Full => (0.0, 255.0),
            Self::Limited => (16.0, 219.0),
        }
    }
}

impl FrameInfo {
    /// From RGB in 0..1 to the codes of the first three components. Grey counts as YUV.
    pub(crate) fn encoding(&self) -> Affine3A {
        let (black, span) = self.range.black_and_span();
        if self.format.is_rgb() {
            return Affine3A::from_mat3_translation(Mat3::IDENTITY * span, Vec3::splat(black));
        }
        let matrix = if self.format == PixelFormat::Gray8 { Matrix::BT601 } else { self.matrix };
        let chroma_span = if self.range == Range::Full { 255.0 } else { 224.0 };
        let luma = matrix.luma_weights();
        let blue = (Vec3::Z - luma) * chroma_span / (2.0 - 2.0 * matrix.kb);
        let red = (Vec3::X - luma) * chroma_span / (2.0 - 2.0 * matrix.kr);
        Affine3A::from_mat3_translation(
            Mat3::from_cols(luma * span, blue, red).transpose(),
            vec3(black, 128.0, 128.0),
        )
    }

    /// The codes of an opaque colour, one for each component.
    pub(crate) fn codes(&self, rgb: Vec3) -> [u8; 4] {
        self.encoding().transform_point3(rgb).extend(255.0).to_array().map(|code| code.round() as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn red_has_its_standard_codes() {
        let hd = FrameInfo::new(PixelFormat::I420, 2, 2);
        assert_eq!(hd.codes(Vec3::X), [63, 102, 240, 255]);
        assert_eq!(FrameInfo { matrix: Matrix::BT601, ..hd }.codes(Vec3::X), [81, 90, 240, 255]);
        assert_eq!(
            FrameInfo { matrix: Matrix::BT601, range: Range::Full, ..hd }.codes(Vec3::X),
            [76, 85, 255, 255]
        );
    }
}
