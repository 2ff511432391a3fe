"""Generated slides and screens, in light and dark themes."""

import string

import cv2
import numpy as np

from models.training.images import Pixels

WIDTH, HEIGHT = 640, 360


def draw_slide(random: np.random.Generator) -> Pixels:
    dark = random.random() < 0.6
    paper = random.uniform(0, 70) * random.uniform(0.4, 1.3, 3) if dark else random.uniform(215, 255, 3)
    if random.random() < 0.15:
        paper = random.uniform(0, 200, 3)
    ink = random.uniform(190, 255, 3) if paper.mean() < 128 else random.uniform(0, 70, 3)
    slide = np.full((HEIGHT, WIDTH, 3), paper, np.uint8)
    for _ in range(random.integers(5)):
        left, top = random.integers(-100, WIDTH), random.integers(-60, HEIGHT)
        right, bottom = left + random.integers(110, 400), top + random.integers(70, 200)
        panel = random.uniform(0, 255, 3) if random.random() < 0.5 else paper + random.uniform(-25, 25)
        slide[max(top, 0) : bottom, max(left, 0) : right] = panel.clip(0, 255)
    margin, baseline, size = int(random.integers(10, 160)), int(random.integers(30, 160)), random.uniform(0.35, 1.1)
    for line in range(random.integers(1, 16)):
        text = "".join(random.choice(list(string.ascii_lowercase + "     "), random.integers(8, 50)))
        scale = size * (1.6 if line == 0 else 1)
        cv2.putText(slide, text, (margin, baseline), cv2.FONT_HERSHEY_SIMPLEX, scale, ink.tolist(), round(1 + scale))
        baseline += round(42 * scale)
    return slide
