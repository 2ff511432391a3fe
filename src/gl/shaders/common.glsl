precision highp float;
precision highp int;
precision highp sampler2D;
precision highp image2D;

uniform ivec2 extent;

void run(ivec2 pixel);

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (all(lessThan(pixel, extent))) run(pixel);
}

// A field is the number of its first row and the step to its next.
const ivec2 WHOLE = ivec2(0, 1);

ivec2 field_size(sampler2D picture, ivec2 field) {
    ivec2 size = textureSize(picture, 0);
    return ivec2(size.x, (size.y - field.x + field.y - 1) / field.y);
}

ivec2 in_frame(ivec2 pixel, ivec2 field) {
    return ivec2(pixel.x, pixel.y * field.y + field.x);
}

// The edge is repeated.
vec4 fetch(sampler2D picture, ivec2 pixel, ivec2 field) {
    return texelFetch(picture, in_frame(clamp(pixel, ivec2(0), field_size(picture, field) - 1), field), 0);
}

vec4 fetch(sampler2D picture, ivec2 pixel) {
    return fetch(picture, pixel, WHOLE);
}

// In 0..255, with OpenCV's weights and rounding.
int luma_level(vec4 colour) {
    ivec3 rgb = ivec3(255.0 * colour.rgb + 0.5);
    return (9798 * rgb.r + 19235 * rgb.g + 3735 * rgb.b + 16384) >> 15;
}

// Pixels' centres are at whole numbers.
vec4 bilinear(sampler2D picture, vec2 at, ivec2 field) {
    ivec2 corner = ivec2(floor(at));
    vec2 t = at - floor(at);
    vec4 above = mix(fetch(picture, corner, field), fetch(picture, corner + ivec2(1, 0), field), t.x);
    vec4 below = mix(fetch(picture, corner + ivec2(0, 1), field), fetch(picture, corner + 1, field), t.x);
    return mix(above, below, t.y);
}

vec4 catmull_rom(float t) {
    return ((vec4(-0.5, 1.5, -1.5, 0.5) * t + vec4(1.0, -2.5, 2.0, -0.5)) * t + vec4(-0.5, 0.0, 0.5, 0.0)) * t
        + vec4(0.0, 1.0, 0.0, 0.0);
}

// The 4x4 pixels around a point, with these weights.
vec4 filtered(sampler2D picture, vec2 at, ivec2 field, vec4 across, vec4 down) {
    ivec2 corner = ivec2(floor(at)) - 1;
    vec4 sum = vec4(0.0);
    for (int y = 0; y < 4; y++)
        for (int x = 0; x < 4; x++) sum += across[x] * down[y] * fetch(picture, corner + ivec2(x, y), field);
    return sum;
}

vec4 bicubic(sampler2D picture, vec2 at, ivec2 field) {
    return filtered(picture, at, field, catmull_rom(fract(at.x)), catmull_rom(fract(at.y)));
}

// A grid whose outer nodes are on the edges of an area, at a point given in fractions of that.
vec4 mesh_at(sampler2D mesh, vec2 point) {
    return bilinear(mesh, point * vec2(textureSize(mesh, 0) - 1), WHOLE);
}

// A pixel's centre, in fractions of the extent.
vec2 place(ivec2 pixel) {
    return (vec2(pixel) + 0.5) / vec2(extent);
}
