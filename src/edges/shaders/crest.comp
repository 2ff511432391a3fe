// The ridges as a profile: 4 × strength + the direction in which it falls off fastest.

uniform sampler2D source;
uniform int reach;
layout(r32f, binding = 0) writeonly uniform image2D target;

int sides(ivec2 pixel, ivec2 way) {
    return int(fetch(source, pixel - reach * way).r + fetch(source, pixel + reach * way).r);
}

void run(ivec2 pixel) {
    int straight = sides(pixel, ivec2(1, 0)) - sides(pixel, ivec2(0, 1));
    int diagonal = sides(pixel, ivec2(1, 1)) - sides(pixel, ivec2(1, -1));
    int direction = abs(straight) >= abs(diagonal) / 2 ? int(straight > 0) : 2 + int(diagonal > 0);
    imageStore(target, pixel, vec4(4.0 * fetch(source, pixel).r + float(direction)));
}
