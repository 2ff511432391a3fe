//! Keeps the camera's bytes out of the buffers of an effect that replaces the picture.
//!
//! The effect writes only the picture. The rest of a buffer may hold the camera's pixels, even if it
//! comes from a pool or is newly allocated.

use gst::glib;
use gst_video::{VideoFormat, VideoInfo};

use super::frames;
use crate::base::info;

/// Whether writing the picture overwrites all of the buffer's size.
fn is_all_picture(buffer: &gst::BufferRef, caps: &VideoInfo) -> bool {
    let picture = info::describe(caps, frames::pixel_format(caps), info::is_interlaced(buffer, caps));
    let planes = (0..picture.format.planes()).map(|plane| picture.plane_size(plane));
    // Packed formats have spare samples at the end of an odd row, and v210 has spare bits.
    caps.format() != VideoFormat::V210
        && picture.width.is_multiple_of(2)
        && frames::has_default_layout(buffer, caps)
        && planes.map(|[bytes, rows]| bytes * rows).sum::<usize>() == buffer.size()
}

/// Whether a camera's buffer can be the output: it holds the picture alone, and keeps no other buffer alive.
pub fn can_reuse(buffer: &gst::BufferRef, caps: &VideoInfo) -> bool {
    is_all_picture(buffer, caps)
        && buffer.iter_memories().all(|memory| is_system_memory(memory) || memory.size() == memory.maxsize())
        && buffer.meta::<gst::ParentBufferMeta>().is_none()
}

fn is_system_memory(memory: &gst::MemoryRef) -> bool {
    memory.is_type("SystemMemory")
}

/// Zeroes all that the picture will not overwrite. Call it before the picture is written.
pub fn clear_around_picture(buffer: &mut gst::BufferRef, caps: &VideoInfo) -> Result<(), glib::BoolError> {
    let all_picture = is_all_picture(buffer, caps);
    for index in 0..buffer.n_memory() {
        let memory = buffer.peek_memory_mut(index)?;
        if !all_picture {
            memory.map_writable()?.fill(0);
        }
        // Any later element can grow a memory to take in the bytes before and after it.
        let (size, offset, maxsize) = memory.sizes();
        if is_system_memory(memory) && size < maxsize {
            memory.resize_maxsize(..);
            let cleared = memory.map_writable().map(|mut bytes| {
                bytes[..offset].fill(0);
                bytes[offset + size..].fill(0);
            });
            memory.resize(offset..offset + size);
            cleared?;
        }
    }
    Ok(())
}
