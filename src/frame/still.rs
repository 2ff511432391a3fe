use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageReader};

use crate::{Error, Result};

pub const MOST_MEGAPIXELS: u64 = 64;

/// Decodes a JPEG, PNG or WebP file, upright, and divided by the least whole number that fits it in `most_side`.
pub fn open_still(path: &Path, most_side: u32) -> Result<DynamicImage> {
    let decode = || -> std::result::Result<_, Box<dyn std::error::Error>> {
        let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
        let (width, height) = decoder.dimensions();
        if u64::from(width) * u64::from(height) > MOST_MEGAPIXELS * 1_000_000 {
            return Err(format!("{width}x{height} is above the limit of {MOST_MEGAPIXELS} megapixels").into());
        }
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        if let divisor @ 2.. = width.max(height).div_ceil(most_side) {
            // Before turning, which makes a copy.
            image = image.thumbnail_exact(width.div_ceil(divisor), height.div_ceil(divisor));
        }
        image.apply_orientation(orientation);
        Ok(image)
    };
    decode().map_err(|cause| Error::Image { path: path.into(), cause: cause.to_string() })
}
