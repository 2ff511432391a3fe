//! Photos and masks, read from files.

use std::error::Error as StdError;
use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::{Error, Result};

const MAX_MEGAPIXELS: u64 = 64;

/// Decodes a JPEG, PNG or WebP file, upright, and divided by the least whole number that fits it in `max_side`.
pub fn open_still(path: &Path, max_side: u32) -> Result<DynamicImage> {
    decode(path, max_side).map_err(|cause| Error::Image { path: path.into(), cause: cause.to_string() })
}

fn decode(path: &Path, max_side: u32) -> std::result::Result<DynamicImage, Box<dyn StdError>> {
    let file = File::open(path)?;
    // The content alone gives the format. A phone's HEIC photo is often named .jpg.
    let reader = ImageReader::new(BufReader::new(&file)).with_guessed_format()?;
    let format = reader.format();
    if !matches!(format, Some(ImageFormat::Jpeg | ImageFormat::Png | ImageFormat::WebP)) {
        return Err("it is not a JPEG, PNG or WebP file. Convert it to one of those".into());
    }
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_MEGAPIXELS * 1_000_000 {
        return Err(format!("{width}x{height} is above the limit of {MAX_MEGAPIXELS} megapixels").into());
    }
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    if let divisor @ 2.. = width.max(height).div_ceil(max_side) {
        // Before turning, which makes a copy.
        image = image.thumbnail_exact(width.div_ceil(divisor), height.div_ceil(divisor));
    }
    if format == Some(ImageFormat::Jpeg) && is_truncated_jpeg(&file)? {
        return Err("the file ends before the picture does. Copy or download it again".into());
    }
    image.apply_orientation(orientation);
    Ok(image)
}

/// Whether a JPEG's data runs out. `image` fills the rest with grey, so its decoder is asked directly, in the
/// mode for files that are still arriving. The strict mode would also refuse files with harmless flaws.
fn is_truncated_jpeg(mut file: &File) -> std::io::Result<bool> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    let options = DecoderOptions::default().set_strict_mode(false);
    let options = options.set_max_width(usize::MAX).set_max_height(usize::MAX);

    let mut decoder = JpegDecoder::new_with_options(Cursor::new(bytes), options);
    decoder.set_incremental_mode(true);
    Ok(decoder.decode().is_err_and(|error| error.is_recoverable_eof()))
}

#[cfg(test)]
mod tests {
    use jpeg_encoder::{ColorType, Encoder};

    use super::*;
    use crate::testing::hash;

    const SIDE: u16 = 48;

    /// A noisy picture. `thumbnail` is put in a segment before it, as cameras do.
    fn jpeg(progressive: bool, restart_interval: u16, thumbnail: Option<&[u8]>) -> Vec<u8> {
        let pixels: Vec<_> =
            (0..3 * i32::from(SIDE * SIDE)).map(|at| (256.0 * hash(1, at, 0)) as u8).collect();
        let mut bytes = Vec::new();
        let mut encoder = Encoder::new(&mut bytes, 60);
        encoder.set_progressive(progressive);
        encoder.set_restart_interval(restart_interval);
        if let Some(thumbnail) = thumbnail {
            encoder.add_app_segment(1, [b"Exif\0\0II*\0\x08\0\0\0\0\0\0\0\0\0", thumbnail].concat()).unwrap();
        }
        encoder.encode(&pixels, SIDE, SIDE, ColorType::Rgb).unwrap();
        bytes
    }

    fn each_kind_of_jpeg() -> [Vec<u8>; 5] {
        let plain = jpeg(false, 0, None);
        [jpeg(false, 2, None), jpeg(true, 0, None), jpeg(true, 2, None), jpeg(false, 0, Some(&plain)), plain]
    }

    fn open(name: &str, bytes: &[u8]) -> Result<DynamicImage> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), bytes).unwrap();
        open_still(&folder.path().join(name), u32::MAX)
    }

    #[test]
    fn a_jpeg_that_is_cut_anywhere_in_its_picture_is_an_error() {
        for (kind, bytes) in each_kind_of_jpeg().iter().enumerate() {
            // The last two bytes only mark the end.
            let loaded: Vec<_> =
                (0..bytes.len() - 2).filter(|&end| open("a.jpg", &bytes[..end]).is_ok()).collect();
            assert!(loaded.is_empty(), "kind {kind}, of {} bytes: {loaded:?}", bytes.len());
            let message = open("a.jpg", &bytes[..bytes.len() - 99]).unwrap_err().to_string();
            assert!(message.contains("a.jpg") && message.contains("ends before"), "{message}");
        }
    }

    #[test]
    fn what_follows_a_jpeg_does_not_matter() {
        // Padding, a phone's own trailer, and the second picture of an MPF file, whole or not.
        let second = jpeg(false, 0, None);
        for bytes in each_kind_of_jpeg() {
            let expected = open("a.jpg", &bytes).unwrap();
            for trailer in [&[0; 100][..], b"SEFH\xff\xda\0SEFT", &second, &second[..900]] {
                assert_eq!(open("a.jpg", &[&bytes, trailer].concat()).unwrap(), expected);
            }
        }
    }

    #[test]
    fn the_message_for_any_other_format_names_those_that_work() {
        let heic = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic";
        for (name, bytes) in [("a.heic", &heic[..]), ("a.jpg", heic), ("a.gif", b"GIF89a\x01\0"), ("a", b"")]
        {
            let message = open(name, bytes).unwrap_err().to_string();
            assert!(message.contains("not a JPEG, PNG or WebP file"), "{message}");
        }
    }
}
