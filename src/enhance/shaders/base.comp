// One step of the guided filter, on blocks. Each image has two halves, one above the other: means and
// mean squares, and then slopes and offsets.

uniform sampler2D source;
uniform int stage, block;
uniform float edge_variance;
layout(rgba32f, binding = 0) writeonly uniform image2D target;

void run(ivec2 pixel) {
    ivec2 second_half = ivec2(0, extent.y);
    vec4 first = vec4(0.0), second = vec4(0.0);
    if (stage == 0) {
        for (int index = 0; index < block * block; index++) {
            vec4 codes = 255.0 * fetch(source, block * pixel + ivec2(index % block, index / block));
            first += codes / float(block * block);
            second += codes * codes / float(block * block);
        }
    } else {
        for (int index = 0; index < 9; index++) {
            ivec2 neighbour = clamp(pixel + ivec2(index % 3, index / 3) - 1, ivec2(0), extent - 1);
            first += fetch(source, neighbour) / 9.0;
            second += fetch(source, neighbour + second_half) / 9.0;
        }
    }
    if (stage == 1) {
        vec4 variance = max(second - first * first, 0.0), slope = variance / (variance + edge_variance);
        second = first * (1.0 - slope);
        first = slope;
    }
    imageStore(target, pixel, first);
    imageStore(target, pixel + second_half, second);
}
