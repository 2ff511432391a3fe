// The mean of all that each pixel covers of the source.

uniform sampler2D source;
uniform ivec2 field;
layout(std430, binding = 0) writeonly buffer Words { uint pixels[]; };

void run(ivec2 pixel) {
    vec2 scale = vec2(field_size(source, field)) / vec2(extent);
    vec2 start = vec2(pixel) * scale, end = start + scale;
    vec4 sum = vec4(0.0);
    for (int y = int(start.y); float(y) < end.y; y++) {
        for (int x = int(start.x); float(x) < end.x; x++) {
            vec2 covered = min(end, vec2(x + 1, y + 1)) - max(start, vec2(x, y));
            sum += covered.x * covered.y * fetch(source, ivec2(x, y), field);
        }
    }
    pixels[pixel.y * extent.x + pixel.x] = packUnorm4x8(sum / (scale.x * scale.y));
}
