// A grid's texture has a row for each node, which holds its levels in turn.

uniform sampler2D affines, weights, base, past_weights;
// Columns and rows of nodes.
uniform ivec2 affine_nodes, weight_nodes;
uniform bool limited, split, denoised;
uniform int block;
uniform float detail;
uniform vec4 guide, sample_limit, spatial_limit;
layout(rgba8, binding = 0) writeonly uniform image2D target;
layout(rgba16f, binding = 1) writeonly uniform image2D average;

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

vec3 denoise(ivec2 pixel, vec3 codes) {
    ivec2 field = field_of(pixel.y), in_field = ivec2(pixel.x, pixel.y / fields);
    vec4 kept = fetch(past_weights, in_frame(in_field / ivec2(1, window.y), field));
    vec3 to_neighbours = -codes, limit = sample_limit.rgb;
    for (int index = 0; index < 9; index++) {
        ivec2 offset = ivec2(index % 3, index / 3) - 1, share = 2 - abs(offset);
        to_neighbours += float(share.x * share.y) * (255.0 / 16.0) * fetch(source, in_field + offset, field).rgb;
    }
    vec3 change = difference(pixel), spatial = spatial_limit.rgb;
    vec3 bound = clamp(min(2.0 * spatial - abs(to_neighbours), 2.0 * abs(change)), vec3(0.0), spatial);
    vec3 fresh = kept.a - kept.rgb;
    codes += fresh * min(2.0 * fresh, 1.0) * clamp(to_neighbours, -bound, bound);
    return codes + kept.rgb * (2.0 * clamp(change, -limit, limit) - clamp(change, -2.0 * limit, 2.0 * limit));
}

void run(ivec2 pixel) {
    vec4 colour = fetch(source, pixel);
    vec3 codes = 255.0 * colour.rgb, result;
    if (denoised) {
        // With no past, its texture may hold anything.
        if (sample_limit.g > 0.0) codes = denoise(pixel, codes);
        imageStore(average, pixel, vec4(codes, 0.0));
    }
    vec4 layer = vec4(split ? base_layer(pixel, codes) : codes, 1.0);
    float luma = dot(guide, layer);
    for (int row = 0; row < 3; row++)
        result[row] = dot(slice(affines, affine_nodes, 3, row, place(pixel), luma), layer);
    result = clamp(result + detail * (codes - layer.rgb), 0.0, 255.0);
    if (limited) result = mix(255.0 * colour.rgb, result, slice(weights, weight_nodes, 1, 0, place(pixel), luma).r);
    imageStore(target, pixel, vec4(result / 255.0, colour.a));
}
