// The rounded mean of the luma in each square.

uniform sampler2D source;
uniform int factor;
layout(std430, binding = 0) writeonly buffer Words { int levels[]; };

void run(ivec2 pixel) {
    int area = factor * factor, sum = area / 2;
    for (int y = 0; y < factor; y++)
        for (int x = 0; x < factor; x++) sum += luma_level(fetch(source, factor * pixel + ivec2(x, y)));
    levels[pixel.y * extent.x + pixel.x] = sum / area;
}
