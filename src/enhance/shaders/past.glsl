// What the denoiser's two shaders share. The strips, blocks and limits are those of average.rs and denoise.rs.

uniform sampler2D source, past, shifts;
uniform ivec2 moving_block, window;
uniform int fields;

// The field of a row.
ivec2 field_of(int y) {
    return ivec2(y % fields, fields);
}

// The past less the present, in codes.
vec3 difference(ivec2 pixel) {
    vec2 shift = fetch(shifts, pixel / moving_block).xy;
    vec2 at = vec2(pixel.x, pixel.y / fields) + roundEven(8.0 * shift / vec2(1, fields)) / 8.0;
    return bilinear(past, at, field_of(pixel.y)).rgb - 255.0 * fetch(source, pixel).rgb;
}

