// The gradient: as a profile, which is 4 × strength + direction, or else mixed into the ridges.

uniform sampler2D source, ridges;
uniform int aperture, smoothing[7], derivative[7], tan_22_5;
uniform bool l2, mixed, gated;
uniform float half_strength, share, certain;
layout(r32f, binding = 0) writeonly uniform image2D target;

void run(ivec2 pixel) {
    ivec2 gradient = ivec2(0);
    for (int y = 0; y < aperture; y++) {
        for (int x = 0; x < aperture; x++) {
            int level = int(fetch(source, pixel + ivec2(x, y) - aperture / 2).r);
            gradient += level * ivec2(derivative[x] * smoothing[y], smoothing[x] * derivative[y]);
        }
    }
    if (aperture == 7) gradient = (gradient + 7 + ((gradient >> 4) & 1)) >> 4;
    ivec2 size = abs(gradient);
    float strength = l2 ? roundEven(length(vec2(size))) : float(size.x + size.y), result;
    if (mixed) {
        float learned = share < 1.0 ? fetch(ridges, pixel).r / certain : 0.0;
        float steep = strength / (strength + half_strength);
        result = roundEven(certain * (gated ? learned * min(2.0 * steep, 1.0) : mix(learned, steep, share)));
    } else {
        int shallow = (size.x * tan_22_5) >> 16, diagonal = (gradient.x ^ gradient.y) < 0 ? 3 : 2;
        result = 4.0 * strength + float(size.y <= shallow ? 0 : size.y > shallow + 2 * size.x ? 1 : diagonal);
    }
    imageStore(target, pixel, vec4(result));
}
