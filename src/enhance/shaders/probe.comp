// Copies out the patches that Probes::of reads from a frame: one for each row of the extent.

uniform sampler2D source;
uniform ivec2 probes, patch_size;
layout(std430, binding = 0) writeonly buffer Words { uint pixels[]; };

void run(ivec2 index) {
    ivec2 probe = ivec2(index.y % probes.x, index.y / probes.x);
    ivec2 start = max((2 * probe + 1) * textureSize(source, 0) / (2 * probes) - patch_size / 2, 0);
    ivec2 pixel = start + ivec2(index.x % patch_size.x, index.x / patch_size.x);
    pixels[index.y * extent.x + index.x] = packUnorm4x8(fetch(source, pixel));
}
