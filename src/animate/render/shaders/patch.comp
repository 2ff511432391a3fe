// The generator's picture over the whole portrait.

uniform sampler2D backdrop, picture;
uniform vec2 area_corner, area_size, shown_start, shown_end;
layout(rgba8, binding = 0) writeonly uniform image2D target;

void run(ivec2 pixel) {
    vec2 centre = vec2(pixel) + 0.5;
    vec4 colour = fetch(backdrop, pixel);
    if (all(greaterThanEqual(centre, shown_start)) && all(lessThan(centre, shown_end))) {
        vec2 at = (centre - area_corner) / area_size * vec2(textureSize(picture, 0)) - 0.5;
        vec4 drawn = clamp(bicubic(picture, at, WHOLE), 0.0, 1.0);
        colour.rgb = mix(colour.rgb, drawn.rgb, drawn.a);
    }
    imageStore(target, pixel, colour);
}
