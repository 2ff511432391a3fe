//! Takes a texture through its scene's analysis and an algorithm.

use super::algorithm::{Algorithm, Rendering};
use super::api::{Context, Effect, Outcome};
use super::filter::{Filter, nothing_analysed};
use crate::frame::{FrameBuf, FrameInfo};
use crate::gl::{Gpu, Texture};
use crate::scene::miniature;
use crate::{Result, Workers};

/// An effect that can also work on textures. One stream must keep to one [`Gpu`], or else start afresh.
pub trait GlEffect: Effect {
    fn analyse_texture(
        &mut self,
        gpu: &mut Gpu,
        source: &Texture,
        settings: &Self::Settings,
        context: &Context,
    ) -> Result<Outcome>;

    /// As [`Effect::apply`], but after an error `target` holds nothing of use. The two textures are not the same.
    fn apply_texture(
        &mut self,
        gpu: &mut Gpu,
        source: &Texture,
        target: &Texture,
        workers: Workers,
    ) -> Result<()>;
}

/// What an algorithm adds to work on textures.
pub trait GlAlgorithm: Algorithm {
    /// The least length of the thumbnail that is read back for analysis, or `None` if that looks at no pixel.
    fn thumbnail_side(settings: &Self::Settings) -> Option<usize>;

    /// As [`Algorithm::apply`].
    fn apply_texture(
        &mut self,
        assets: &mut Self::Assets,
        gpu: &mut Gpu,
        source: &Texture,
        target: &Texture,
        rendering: &Rendering<Self::Settings>,
    ) -> Result<()>;
}

fn usable(texture: &Texture) -> Texture {
    Texture { info: texture.info.with_usable_aspect(), ..*texture }
}

impl<A: GlAlgorithm> GlEffect for Filter<A> {
    fn analyse_texture(
        &mut self,
        gpu: &mut Gpu,
        source: &Texture,
        settings: &A::Settings,
        context: &Context,
    ) -> Result<Outcome> {
        let source = &usable(source);
        let (needs, before) = (A::needs(settings), self.begin(&source.info, settings, context));
        if needs.exact_motion {
            miniature::read_back(gpu, source, &mut self.miniature)?;
        }
        let unread = FrameBuf::black(FrameInfo { width: 1, height: 1, ..source.info });
        let thumbnail = A::thumbnail_side(settings)
            .map_or(Ok(unread.view()), |side| gpu.thumbnail(source, None, side))?;
        let picture = self.find_picture(&thumbnail, &needs, before.as_ref(), context);
        let part = thumbnail.part(picture.window(thumbnail.info()));
        self.analyse_picture(picture, part, needs.exact_motion && !picture.has_bars(), before, context)
    }

    fn apply_texture(
        &mut self,
        gpu: &mut Gpu,
        source: &Texture,
        target: &Texture,
        workers: Workers,
    ) -> Result<()> {
        let frame = self.frame.as_ref().ok_or_else(nothing_analysed)?;
        let ([source, target], rendering) = ([source, target].map(usable), frame.rendering(workers));
        let mut apply = |gpu: &mut Gpu, source: &Texture, target: &Texture| {
            self.algorithm.apply_texture(&mut self.assets.own, gpu, source, target, &rendering)
        };
        if frame.target.has_bars() {
            gpu.within(&source, &target, frame.target.window(&source.info), apply)
        } else {
            apply(gpu, &source, &target)
        }
    }
}
