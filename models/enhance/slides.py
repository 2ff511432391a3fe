"""Generated titles, slides and screens, in light and dark themes."""

import string

import cv2
import numpy as np

from models.training.images import Pixels

WIDTH, HEIGHT = 640, 360
LETTERS = list(string.ascii_letters + string.ascii_lowercase + 12 * " " + "(){}=._-/0123")


def write(picture: Pixels, random: np.random.Generator, inks: list[list[float]], lines: int, size: float) -> None:
    """Adds a column of text."""
    height, width = picture.shape[:2]
    margin, font = int(random.integers(width // 2)), int(random.choice([0, 1, 2, 3]))
    spacing = round(size * random.uniform(32, 55))
    top = int(random.integers(max(height - lines * spacing, 1)))
    longest = random.integers(8, 70)
    for line in range(1, lines + 1):
        text = "".join(random.choice(LETTERS, random.integers(4, longest)))
        place, ink = (margin, top + line * spacing), inks[random.integers(len(inks))]
        cv2.putText(picture, text, place, font, size, ink, max(1, round(1.5 * size)), cv2.LINE_AA)


def draw_slide(random: np.random.Generator) -> Pixels:
    dark = random.random() < 0.75
    paper = 70 * random.random() ** 1.3 * random.uniform(random.choice([0.2, 0.9]), 1.2, 3)
    if not dark:
        paper = random.uniform(215, 255, 3) if random.random() < 0.5 else random.uniform(0, 200, 3)
    shading = np.linspace(1, random.uniform(0.3, 1) if random.random() < 0.15 else 1, HEIGHT)[:, None, None]
    slide = np.ascontiguousarray(np.broadcast_to((paper * shading).astype(np.uint8), (HEIGHT, WIDTH, 3)))
    for _ in range(random.choice([0, 0, 1, 2, 4, 7])):
        left, top = int(random.integers(-100, WIDTH)), int(random.integers(-60, HEIGHT))
        width, height = int(random.integers(20, 640)), int(random.choice([12, int(random.integers(20, 360))]))
        panel = random.uniform(0, 255, 3) if random.random() < 0.35 else paper + random.uniform(-20, 25)
        colour, thickness = panel.clip(0, 255).tolist(), int(random.choice([-1, -1, -1, 1, 2]))
        if random.random() < 0.2:
            cv2.circle(slide, (left, top), height // 3, colour, thickness, cv2.LINE_AA)
        else:
            cv2.rectangle(slide, (left, top), (left + width, top + height), colour, thickness)
    brightest = random.uniform(130, 255) if paper.mean() < 128 else 70
    inks = (brightest * random.uniform(random.choice([0.4, 0.9]), 1, (random.integers(1, 5), 3))).tolist()
    for _ in range(random.choice([1, 1, 2, 3])):
        size = float(np.exp(random.uniform(-1.5, 0.6)))
        write(slide, random, inks, int(random.integers(1, int(2 + 9 / size))), size)
    return slide
