// Non-maximum suppression of a profile, 32 pixels at a time. The words are the rows of weak pixels,
// and then those of strong ones.

uniform sampler2D source;
uniform int low, high;
layout(std430, binding = 0) writeonly buffer Words { uint words[]; };

const ivec2 WAYS[4] = ivec2[4](ivec2(1, 0), ivec2(0, 1), ivec2(1, 1), ivec2(-1, 1));

int profile(ivec2 pixel) {
    bool inside = pixel == clamp(pixel, ivec2(0), textureSize(source, 0) - 1);
    return inside ? int(texelFetch(source, pixel, 0).r) : 0;
}

void run(ivec2 word) {
    uint weak = 0u, strong = 0u;
    for (int bit = 0; bit < 32; bit++) {
        ivec2 pixel = ivec2(32 * word.x + bit, word.y);
        int strength = profile(pixel) >> 2, direction = profile(pixel) & 3;
        if (strength <= low) continue;
        // Ties are broken as OpenCV breaks them.
        int before = profile(pixel - WAYS[direction]) >> 2;
        int after = (profile(pixel + WAYS[direction]) >> 2) - int(direction < 2);
        if (strength <= max(before, after)) continue;
        weak |= 1u << bit;
        strong |= uint(strength > high) << bit;
    }
    words[word.y * extent.x + word.x] = weak;
    words[(extent.y + word.y) * extent.x + word.x] = strong;
}
