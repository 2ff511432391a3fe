use std::cell::RefCell;

use fast_image_resize::{FilterType, ImageView, ImageViewMut, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use glam::{DVec2, dvec2};

/// A thread keeps the resizer's buffers from frame to frame, unless they are larger than this.
const MAX_KEPT_BYTES: usize = 8 << 20;

thread_local!(static RESIZER: RefCell<Resizer> = RefCell::new(Resizer::new()));

/// Fills `target` with what lies between two corners, which are in pixels of `source`.
pub(crate) fn scale_part<Pixel: PixelTrait>(
    source: &impl ImageView<Pixel = Pixel>,
    corners: [DVec2; 2],
    filter: FilterType,
    target: &mut impl ImageViewMut<Pixel = Pixel>,
) {
    // On a lattice that doubles hold exactly, so that the part cannot end a hair outside the source.
    let end = dvec2(source.width().into(), source.height().into());
    let [min, max] = corners.map(|corner| ((corner * 256.0).round() / 256.0).clamp(DVec2::ZERO, end));
    if min.cmpge(max).any() {
        return;
    }
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter)).use_alpha(false);
    RESIZER.with_borrow_mut(|resizer| {
        (resizer.resize_typed(source, target, &options.crop(min.x, min.y, max.x - min.x, max.y - min.y)))
            .expect("the part is inside the source");
        if resizer.size_of_internal_buffers() > MAX_KEPT_BYTES {
            resizer.reset_internal_buffers();
        }
    });
}
