// Each dot is a place, as two halves of a word, and a colour.

uniform int count;
layout(std430, binding = 0) readonly buffer Words { uvec2 dots[]; };
layout(rgba8, binding = 0) writeonly uniform image2D target;

void run(ivec2 pixel) {
    int index = pixel.y * extent.x + pixel.x;
    if (index >= count) return;
    imageStore(target, ivec2(dots[index].x & 0xffffu, dots[index].x >> 16), unpackUnorm4x8(dots[index].y));
}
