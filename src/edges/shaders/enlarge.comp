// The network's probabilities at full size, through a Gaussian.

uniform sampler2D source;
uniform float certain;
layout(r32f, binding = 0) writeonly uniform image2D target;

vec4 bell(float share) {
    vec4 offsets = vec4(-1.0, 0.0, 1.0, 2.0) - share, weights = exp(-2.0 * offsets * offsets);
    return weights / dot(weights, vec4(1.0));
}

void run(ivec2 pixel) {
    ivec2 size = textureSize(source, 0);
    vec2 at = place(pixel) * vec2(size) - 0.5;
    vec4 found = size == extent ? fetch(source, pixel) : filtered(source, at, WHOLE, bell(fract(at.x)), bell(fract(at.y)));
    imageStore(target, pixel, vec4(roundEven(certain * found.r)));
}
