// For each column of each strip: the weight of each component's past, and the strength of the denoising.

uniform sampler2D last_weights, strengths;
uniform int bins;
uniform vec2 kept;
uniform vec4 mean_start, mean_end, size_start, size_end;
layout(rgba16f, binding = 0) writeonly uniform image2D target;

vec3 trust(vec3 value, vec4 start, vec4 end) {
    return clamp((end.rgb - value) / max(end.rgb - start.rgb, 1e-3), 0.0, 1.0);
}

void run(ivec2 column) {
    ivec2 field = field_of(column.y), top = ivec2(column.x, column.y / fields * window.y);
    ivec2 last = field_size(source, field) - 1;
    vec3 mean = vec3(0.0), size = vec3(0.0);
    for (int index = 0; index < window.x * window.y; index++) {
        ivec2 pixel = top + ivec2(index % window.x - window.x / 2, index / window.x);
        vec3 change = difference(in_frame(clamp(pixel, ivec2(0), last), field)) / float(window.x * window.y);
        mean += change;
        size += abs(change);
    }
    float green = fetch(source, top + ivec2(0, 1), field).g + fetch(source, top + ivec2(0, 2), field).g;
    int bin = int(255.0 * green + 0.5) * bins / 512;
    float strength = fetch(strengths, in_frame(top, field) / moving_block * ivec2(bins, 1) + ivec2(bin, 0)).r;
    // With no past, the last weights may be anything.
    float most = kept.x + (kept.y > 0.0 ? kept.y * fetch(last_weights, column).g : 0.0);
    vec3 weights = min(trust(abs(mean), mean_start, mean_end), trust(size, size_start, size_end));
    weights = most > 0.0 ? min(weights, min(weights.g, most * strength)) : vec3(0.0);
    imageStore(target, column, vec4(weights, strength));
}
