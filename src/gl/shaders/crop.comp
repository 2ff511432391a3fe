// The source's top left corner.

uniform sampler2D source;
layout(rgba8, binding = 0) writeonly uniform image2D target;

void run(ivec2 pixel) {
    imageStore(target, pixel, fetch(source, pixel));
}
