//! Applies the effects to OpenGL textures, with compute shaders. Analysis stays on the CPU, and reads a
//! thumbnail that the GPU makes.

mod device;
mod program;

use std::ffi::c_void;
use std::sync::Weak;

pub(crate) use device::{Device, Format, Image};
pub(crate) use program::{Argument, Shader, shader};

pub use crate::effect::GlEffect;

use crate::Result;
use crate::frame::{FrameBuf, FrameInfo, FrameRef, Line, Window};
use crate::warp::Mesh;

static THUMBNAIL: Shader = shader!("shaders/thumbnail.comp");
static DOTS: Shader = shader!("shaders/dots.comp");

/// An application's OpenGL context.
///
/// # Safety
/// The context must be current during `run`, and `address` must give its own functions, or null.
pub unsafe trait GlContext: Send {
    /// Does `work` on the context's thread, and waits for it.
    fn run(&self, work: &mut (dyn FnMut() + Send));
    fn address(&self, function: &str) -> *const c_void;
}

/// A 2D RGBA texture of the application's, with the top row first. It has the size that `info` gives: for
/// a larger one, see [`Gpu::crop`].
#[derive(Clone, Copy, Debug)]
pub struct Texture {
    pub name: u32,
    pub info: FrameInfo,
}

impl Texture {
    pub(crate) fn size(&self) -> [usize; 2] {
        [self.info.width, self.info.height]
    }
}

/// The programs and textures that one stream keeps in a context.
pub struct Gpu {
    context: Box<dyn GlContext>,
    device: Device,
    thumbnail: Option<FrameBuf>,
}

fn run<T: Send>(context: &dyn GlContext, work: impl FnOnce() -> T + Send) -> T {
    let (mut work, mut result) = (Some(work), None);
    // A panic must not unwind into the code that owns the thread.
    context.run(&mut || {
        result = work.take().map(|work| std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)))
    });
    result.expect("the context runs its work").unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Gpu {
    /// The context must be OpenGL 4.3 or OpenGL ES 3.1, or later.
    pub fn new(context: impl GlContext + Sync + 'static) -> Result<Self> {
        // SAFETY: by the trait's promise, the context is current and these are its functions.
        let device = run(&context, || unsafe { Device::new(|function| context.address(function)) })?;
        Ok(Self { context: Box::new(context), device, thumbnail: None })
    }

    /// Fills `target` from the top left corner of `source`, such as a decoder's texture with spare rows.
    pub fn crop(&mut self, source: &Texture, target: &Texture) -> Result<()> {
        self.run(|device| {
            device.copy(source.name, Window { corner: [0, 0], size: target.size() }, target.name, [0, 0])
        })
    }

    /// Fills `target` with `source`, but has `work` make the part in `window`, from textures of that size.
    pub(crate) fn within(
        &mut self,
        source: &Texture,
        target: &Texture,
        window: Window,
        work: impl FnOnce(&mut Self, &Texture, &Texture) -> Result<()>,
    ) -> Result<()> {
        let info = FrameInfo { width: window.size[0], height: window.size[1], ..source.info };
        let [before, after] = self.run(|device| {
            let parts = [0, 1].map(|index| device.image(("window", index), Format::Rgba8, window.size));
            let parts = parts.map(|image| Texture { name: image.texture.0.get(), info });
            device.copy(source.name, window, parts[0].name, [0, 0]);
            parts
        })?;
        work(self, &before, &after)?;
        self.crop(source, target)?;
        self.run(|device| {
            device.copy(after.name, Window { corner: [0, 0], ..window }, target.name, window.corner)
        })
    }

    /// Waits until the GPU has done all that it was given. Only then may another device refill a source.
    pub fn finish(&mut self) -> Result<()> {
        self.run(Device::finish)
    }

    /// The only way to the device, which is what keeps its context current.
    pub(crate) fn run<T: Send>(&mut self, work: impl FnOnce(&mut Device) -> T + Send) -> Result<T> {
        run(&*self.context, || self.device.checked(work))
    }

    /// The source, or one field of it, reduced by the largest whole factor that leaves it `least_side` long.
    pub(crate) fn thumbnail(
        &mut self,
        source: &Texture,
        field: Option<usize>,
        least_side: usize,
    ) -> Result<FrameRef<'_>> {
        let whole = field.map_or(source.info, |index| source.info.field(index));
        let factor = (whole.width.max(whole.height) / least_side).max(1);
        let size @ [width, height] = [whole.width, whole.height].map(|side| side.div_ceil(factor));
        let stretch = (whole.width * height) as f32 / (whole.height * width) as f32;
        let info = FrameInfo {
            width,
            height,
            pixel_aspect: whole.pixel_aspect * stretch,
            interlaced: false,
            ..whole
        };
        let mut slot = self.thumbnail.take();
        let pixels = &mut FrameBuf::reuse(&mut slot, &info).planes[0].data;
        self.run(|device| {
            let rows = field.map_or([0, 1], |index| [index, source.info.fields()]);
            device.compute_words(
                &THUMBNAIL,
                size,
                &[("source", source.into()), ("field", rows.into())],
                pixels,
            );
        })?;
        self.thumbnail = slot;
        Ok(self.thumbnail.as_ref().expect("just made").view())
    }

    /// Has `work` fill an image, and copies that to `target`. OpenGL ES lets a shader write only to
    /// textures of immutable size, which an application's seldom are.
    pub(crate) fn draw(
        &mut self,
        target: &Texture,
        work: impl FnOnce(&mut Device, Image) + Send,
    ) -> Result<()> {
        self.run(|device| {
            let result = device.image(("result", 0), Format::Rgba8, target.size());
            work(device, result);
            device.copy(
                result.texture.0.get(),
                Window { corner: [0, 0], size: result.size },
                target.name,
                [0, 0],
            );
        })
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        drop(self.run(Device::release));
    }
}

impl Device {
    /// An RGBA picture that goes up only when `owner`, which never changes it, is another than last time.
    pub(crate) fn still(
        &mut self,
        name: &'static str,
        picture: &FrameBuf,
        owner: Weak<dyn Send + Sync>,
    ) -> Image {
        let size = [picture.info().width, picture.info().height];
        if self.owners.insert(name, owner.clone()).is_some_and(|last| last.ptr_eq(&owner)) {
            return self.image((name, 0), Format::Rgba8, size);
        }
        self.upload((name, 0), Format::Rgba8, size, &picture.planes[0].data)
    }

    pub(crate) fn upload_mesh(&mut self, mesh: &Mesh) -> Image {
        let offsets = mesh.offsets.as_slice().expect("grids are contiguous");
        self.upload(("mesh", 0), Format::Rg32f, mesh.cells().map(|cells| cells + 1), offsets)
    }

    /// Gives pixels of `target` these RGB codes, and makes them opaque.
    pub(crate) fn draw_dots(&mut self, target: Image, dots: impl Iterator<Item = ([usize; 2], [f32; 3])>) {
        const ROW: usize = 256;
        let words: Vec<_> = dots
            .map(|([x, y], rgb)| {
                let [red, green, blue] = rgb.map(|code| (code + 0.5) as u8);
                [(x | y << 16) as u32, u32::from_le_bytes([red, green, blue, 255])]
            })
            .collect();
        if !words.is_empty() {
            self.write_words(&words);
            let arguments = [("target", Argument::Target(target)), ("count", words.len().into())];
            self.dispatch(&DOTS, [ROW, words.len().div_ceil(ROW)], &arguments);
        }
    }

    pub(crate) fn draw_lines(&mut self, target: Image, info: &FrameInfo, lines: &[Line]) {
        let dots = lines.iter().flat_map(|line| {
            let [rgb @ .., _] = info.codes(line.rgb);
            line.pixels(info).map(move |pixel| (pixel, rgb))
        });
        self.draw_dots(target, dots);
    }
}
