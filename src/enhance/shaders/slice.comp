// A grid's texture has a row for each node, which holds its levels in turn.

uniform sampler2D source, affines, weights, base;
// Columns and rows of nodes.
uniform ivec2 affine_nodes, weight_nodes;
uniform bool limited, split;
uniform int block;
uniform float detail;
uniform vec4 guide;
layout(rgba8, binding = 0) writeonly uniform image2D target;

// One of the `count` texels that each level has.
vec4 slice(sampler2D grid, ivec2 nodes, int count, int texel, vec2 point, float luma) {
    ivec3 last = ivec3(nodes, textureSize(grid, 0).x / count) - 1;
    vec3 at = clamp(vec3(point * vec2(nodes) - 0.5, luma * float(last.z)), vec3(0.0), vec3(last));
    vec4 sum = vec4(0.0);
    for (int corner = 0; corner < 8; corner++) {
        ivec3 side = ivec3(corner, corner >> 1, corner >> 2) & 1, node = min(ivec3(at) + side, last);
        vec3 share = mix(1.0 - fract(at), fract(at), vec3(side));
        sum += share.x * share.y * share.z * texelFetch(grid, ivec2(node.z * count + texel, node.y * nodes.x + node.x), 0);
    }
    return sum;
}

vec3 base_layer(ivec2 pixel, vec3 codes) {
    vec2 blocks = vec2(textureSize(base, 0)) * vec2(1.0, 0.5);
    vec2 at = clamp((vec2(pixel) + 0.5) / float(block) - 0.5, vec2(0.0), blocks - 1.0);
    return bilinear(base, at, WHOLE).rgb * codes + bilinear(base, at + vec2(0.0, blocks.y), WHOLE).rgb;
}

void run(ivec2 pixel) {
    vec4 colour = fetch(source, pixel);
    vec3 codes = 255.0 * colour.rgb, result;
    vec4 layer = vec4(split ? base_layer(pixel, codes) : codes, 1.0);
    float luma = dot(guide, layer);
    for (int row = 0; row < 3; row++)
        result[row] = dot(slice(affines, affine_nodes, 3, row, place(pixel), luma), layer);
    result = clamp(result + detail * (codes - layer.rgb), 0.0, 255.0);
    if (limited) result = mix(codes, result, slice(weights, weight_nodes, 1, 0, place(pixel), luma).r);
    imageStore(target, pixel, vec4(result / 255.0, colour.a));
}
