// One axis of a Gaussian blur: down, and then across, which rounds.

uniform sampler2D source;
uniform ivec2 axis;
uniform int radius;
uniform float bell[61];
layout(r32f, binding = 0) writeonly uniform image2D target;

void run(ivec2 pixel) {
    float sum = 0.0;
    for (int tap = -radius; tap <= radius; tap++) sum += bell[tap + radius] * fetch(source, pixel + tap * axis).r;
    imageStore(target, pixel, vec4(axis.x == 1 ? roundEven(sum) : sum));
}
