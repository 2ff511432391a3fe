// The network's probabilities at full size, through the Gaussian that the CPU's resizer has.

uniform sampler2D source;
uniform float certain;
layout(r32f, binding = 0) writeonly uniform image2D target;

void run(ivec2 pixel) {
    ivec2 size = textureSize(source, 0);
    vec2 at = place(pixel) * vec2(size) - 0.5;
    ivec2 nearest = ivec2(at + 0.5), reach = ivec2(size == extent ? 0 : 2);
    ivec2 first = max(nearest - reach, 0), last = min(nearest + reach, size - 1);
    vec2 sums = vec2(0.0);
    for (int y = first.y; y <= last.y; y++) {
        for (int x = first.x; x <= last.x; x++) {
            vec2 offset = vec2(x, y) - at;
            sums += exp(-2.0 * dot(offset, offset)) * vec2(fetch(source, ivec2(x, y)).r, 1.0);
        }
    }
    imageStore(target, pixel, vec4(roundEven(certain * sums.x / sums.y)));
}
