use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageReader};

use crate::{Error, Result};

pub const MOST_MEGAPIXELS: u64 = 64;

/// Decodes a JPEG, PNG or WebP file, upright.
pub fn open_still(path: &Path) -> Result<DynamicImage> {
    let decode = || -> std::result::Result<_, Box<dyn std::error::Error>> {
        let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
        let (width, height) = decoder.dimensions();
        if u64::from(width) * u64::from(height) > MOST_MEGAPIXELS * 1_000_000 {
            return Err(format!("{width}x{height} is above the limit of {MOST_MEGAPIXELS} megapixels").into());
        }
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        Ok(image)
    };
    decode().map_err(|cause| Error::Image { path: path.into(), cause: cause.to_string() })
}
