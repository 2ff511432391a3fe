// One field of the result. A colour's alpha says whether it stands in for the picture's own.

uniform sampler2D source, ridges;
uniform ivec2 field;
// With no words in a row, the coverage is the ridges' strength.
uniform int row_words, gate;
uniform vec4 foreground, background;
uniform float strength, certain;
layout(std430, binding = 0) readonly buffer Words { uint edges[]; };
layout(rgba8, binding = 0) writeonly uniform image2D target;

float coverage(ivec2 pixel) {
    if (row_words == 0) return min(fetch(ridges, pixel).r / certain, 1.0);
    if (gate > 0 && int(fetch(ridges, pixel).r) < gate) return 0.0;
    return float((edges[pixel.y * row_words + pixel.x / 32] >> (pixel.x % 32)) & 1u);
}

void run(ivec2 pixel) {
    vec4 own = fetch(source, pixel, field);
    vec3 top = mix(own.rgb, foreground.rgb, foreground.a), bottom = mix(own.rgb, background.rgb, background.a);
    vec3 result = mix(own.rgb, mix(bottom, top, coverage(pixel)), strength);
    imageStore(target, in_frame(pixel, field), vec4(result, own.a));
}
