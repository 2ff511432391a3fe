"""Makes many people of few: turns, relights and dresses a sitter. Results are premultiplied RGBA in 0..1."""

import cv2
import numpy as np
from numpy.random import Generator

from models.portrait.faces import Floats, mapped
from models.portrait.sources import SITTER_VIEW, Sitter
from models.training.images import Pixels, resize

BODY_LENGTH = 0.6
"""How far the last row is drawn out below the cut-out, as a share of its height."""


def step(values: Floats, sharpness: float = 12) -> Floats:
    return np.asarray(np.clip(values * sharpness + 0.5, 0, 1)[..., None], np.float32)


def colour(random: Generator) -> Floats:
    return np.asarray(random.uniform(0.05, 1) * random.uniform(random.uniform(0, 1), 1, 3), np.float32)


def disguised(sitter: Sitter, side: int, cloth: Pixels, random: Generator, decoy: bool = False) -> Floats:
    """`side` pixels across. A decoy has cloth or bare skin for a face, so that outlines prove nothing."""
    rows = round(side * (1 + BODY_LENGTH))
    across, down = np.meshgrid(np.arange(side, dtype=np.float32), np.arange(rows, dtype=np.float32))
    x, y = mapped(SITTER_VIEW, (np.dstack([across, down]) + 0.5) / side - 0.5).transpose(2, 0, 1)
    small = np.dstack([resize(sitter.pixels, side, side) / np.float32(255), cv2.resize(sitter.matte, (side, side))])
    # Sliding the features across the head passes for a turn or a nod, at a thumbnail's size.
    bulge = np.exp(-3.2 * x * x - 2 * y * y) * side / SITTER_VIEW[0, 0]
    turn, nod = (random.uniform(-1, 1, 2) * (0.3, 0.14)).astype(np.float32) * (1 if sitter.in_studio else 0.4)
    turned = cv2.remap(small, across - turn * bulge, down - nod * bulge, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    image, matte = turned[..., :3], turned[..., 3:]
    pattern = resize(cloth, side, rows) / np.float32(255)

    def paint(where: Floats, paint: Floats) -> None:
        image[:] += where * (paint - image)

    if sitter.in_studio:
        image[:] = image ** np.float32(random.uniform(0.7, 1.4))
    clothes = colour(random) + np.float32(random.uniform(0, 1)) * (pattern - 0.5)
    if random.random() < (0.85 if sitter.in_studio else 0.2):
        paint(step(y - random.uniform(0.65, 1.1) - random.uniform(0, 0.5) * np.exp(-8 * x * x)), clothes)
    paint(step(y - 2, 3), clothes)
    if random.random() < 0.2:
        lenses = step(1 - np.hypot((abs(x - turn) - 0.2) / 0.19, (y - nod + 0.2) / 0.12), 4)
        paint(lenses * np.float32(random.uniform(0.3, 1)), 0.25 * colour(random))
    if random.random() < 0.15:
        paint(step(-y - random.uniform(0.35, 0.6) + random.uniform(-0.3, 0.3) * x), colour(random))
    if decoy:
        skin = np.median(small[side // 3 : side // 2, side * 2 // 5 : side * 3 // 5, :3], (0, 1))
        paint(step(0.9 - y), pattern if random.random() < 0.6 else skin * (0.7 + 0.5 * pattern.mean(2, keepdims=True)))
    light = random.normal(0, [0.45, 0.25]).astype(np.float32)
    image *= np.exp(light[0] * np.tanh(3 * x) + light[1] * np.tanh(2 * y))[..., None]
    image *= (random.uniform(0.6, 1.3) * random.uniform(0.88, 1.1, 3)).astype(np.float32)
    return np.dstack([image.clip(0, 1) * matte, matte]).astype(np.float32)
