uniform sampler2D source, mesh;
uniform bool cubic;
uniform int fields;
layout(rgba8, binding = 0) writeonly uniform image2D target;

void run(ivec2 pixel) {
    ivec2 field = ivec2(pixel.y % fields, fields);
    vec2 offset = mesh_at(mesh, place(pixel)).xy * vec2(extent) / vec2(1, fields);
    vec2 at = vec2(pixel.x, pixel.y / fields) + offset;
    imageStore(target, pixel, cubic ? bicubic(source, at, field) : bilinear(source, at, field));
}
