// The moved figure over the backdrop.

uniform sampler2D backdrop, figure, mesh, occlusion;
uniform vec2 stage_corner, stage_size;
layout(rgba8, binding = 0) writeonly uniform image2D target;

void run(ivec2 pixel) {
    vec2 at = vec2(pixel) - stage_corner, point = (at + 0.5) / stage_size;
    vec4 colour = fetch(backdrop, pixel);
    float hidden = point == clamp(point, 0.0, 1.0) ? mesh_at(occlusion, point).r : 0.0;
    if (hidden > 0.0) {
        vec4 moved = bicubic(figure, at + mesh_at(mesh, point).xy * stage_size, WHOLE);
        colour = mix(colour, clamp(moved, 0.0, 1.0), hidden);
    }
    imageStore(target, pixel, colour);
}
