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
    /// All codes.
    Full,
    /// In 8 bits, 16 to 235, and to 240 for chroma.
    Limited,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// Any ordinary gamma.
    Sdr,
    Pq,
    Hlg,
}

impl Transfer {
    /// The signal that shows an sRGB colour. In HDR, its white is the reference white of ITU-R BT.2408.
    #[inline]
    pub(crate) fn signal(self, rgb: Vec3) -> Vec3 {
        const TO_BT2020: Mat3 =
            Mat3::from_cols_array(&[0.6274, 0.0691, 0.0164, 0.3293, 0.9195, 0.0880, 0.0433, 0.0114, 0.8956]);
        let light = || TO_BT2020 * rgb.max(Vec3::ZERO).powf(2.2);
        match self {
            Self::Sdr => rgb,
            Self::Pq => light().map(|light| {
                let power = (light * 203.0 / 10000.0).powf(0.159_301_76);
                ((0.835_937_5 + 18.851_563 * power) / (1.0 + 18.6875 * power)).powf(78.843_75)
            }),
            Self::Hlg => light().map(|light| match 12.0 * 0.265 * light.powf(1.0 / 1.2) {
                scene if scene <= 1.0 => scene.sqrt() / 2.0,
                scene => 0.178_832_77 * (scene - 0.284_668_92).ln() + 0.559_910_7,
            }),
        }
    }
}

impl FrameInfo {
    /// The code of black, and the codes from there to white.
    pub(crate) fn black_and_span(&self) -> (f32, f32) {
        match self.range {
            Range::Full => (0.0, self.format.depth().largest_code()),
            Range::Limited => (16.0, 219.0),
        }
    }

    /// From RGB in 0..1 to the codes of the first three components. Grey counts as YUV.
    pub(crate) fn encoding(&self) -> Affine3A {
        let (black, span) = self.black_and_span();
        if self.format.is_rgb() {
            return Affine3A::from_mat3_translation(Mat3::IDENTITY * span, Vec3::splat(black));
        }
        let matrix = if self.format == PixelFormat::Gray8 { Matrix::BT601 } else { self.matrix };
        let chroma_span = if self.range == Range::Full { span } else { 224.0 };
        let luma = matrix.luma_weights();
        let blue = (Vec3::Z - luma) * chroma_span / (2.0 - 2.0 * matrix.kb);
        let red = (Vec3::X - luma) * chroma_span / (2.0 - 2.0 * matrix.kr);
        Affine3A::from_mat3_translation(
            Mat3::from_cols(luma * span, blue, red).transpose(),
            vec3(black, 128.0, 128.0),
        )
    }

    /// The codes of an opaque sRGB colour, one for each component.
    pub(crate) fn codes(&self, rgb: Vec3) -> [f32; 4] {
        self.encoding().transform_point3(self.transfer.signal(rgb)).extend(255.0).to_array()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(info: FrameInfo, rgb: Vec3) -> [u16; 3] {
        std::array::from_fn(|index| info.format.depth().steps(info.codes(rgb)[index]))
    }

    #[test]
    fn red_has_its_standard_codes() {
        let hd = FrameInfo::new(PixelFormat::I420, 2, 2);
        assert_eq!(steps(hd, Vec3::X), [63, 102, 240]);
        assert_eq!(steps(FrameInfo { matrix: Matrix::BT601, ..hd }, Vec3::X), [81, 90, 240]);
        assert_eq!(
            steps(FrameInfo { matrix: Matrix::BT601, range: Range::Full, ..hd }, Vec3::X),
            [76, 85, 255]
        );
        assert_eq!(steps(FrameInfo { format: PixelFormat::P010, ..hd }, Vec3::X), [250, 409, 960]);
    }

    #[test]
    fn white_is_full_scale_in_sdr_and_the_reference_white_in_hdr() {
        let deep = FrameInfo::new(PixelFormat::P010, 2, 2);
        assert_eq!(steps(FrameInfo { range: Range::Full, ..deep }, Vec3::ONE), [1023, 512, 512]);
        for (transfer, luma) in [(Transfer::Sdr, 940), (Transfer::Pq, 573), (Transfer::Hlg, 721)] {
            assert_eq!(steps(FrameInfo { transfer, ..deep }, Vec3::ONE), [luma, 512, 512]);
        }
    }
}
