// Luma in whole levels, averaged with its own past along the flow.

uniform sampler2D source, past, origins;
uniform ivec2 field;
uniform int kept_128ths, noise;
layout(r32f, binding = 0) writeonly uniform image2D target;

// Catmull-Rom in 128ths, rounded as the CPU rounds it. One level of difference moves weak edges.
vec4 weights(float fraction) {
    int t = int(128.0 * fraction + 0.75), hump = (t * (128 - t)) >> 4;
    int before = (hump * (128 - t) + 1024) >> 11, after = (hump * t + 1024) >> 11, next = t - before + 2 * after;
    return vec4(-before, before + after - next + 128, next, -after) / 128.0;
}

void run(ivec2 pixel) {
    int level = luma_level(fetch(source, pixel, field));
    if (kept_128ths > 0) {
        vec2 origin = vec2(pixel) + mesh_at(origins, place(pixel)).xy * vec2(extent);
        origin = clamp(origin, vec2(0.0, -1.0), vec2(extent) - vec2(1.0, 0.0));
        float moved = filtered(past, origin, WHOLE, weights(fract(origin.x)), weights(fract(origin.y))).r;
        int difference = int(clamp(moved, 0.0, 255.0) + 0.5) - level;
        int trusted = max(min(abs(difference), 2 * noise - abs(difference)), 0);
        level += sign(difference) * ((trusted * kept_128ths + 64) >> 7);
    }
    imageStore(target, pixel, vec4(level));
}
