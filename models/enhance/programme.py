"""The gate's examples: pictures that are to pass unchanged, and dark ones from cameras that look much like them."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from models.enhance.data import before_number
from models.enhance.gate import GATE_SIDE
from models.enhance.slides import HEIGHT, WIDTH, draw_slide, write
from models.training.images import Pixels, read_image, read_video, resize
from models.training.split import Part, find_part

FRAMES_APART = 25
DARKEST_PICTURE = 3
"""The lowest mean level at which a camera's picture is told from a covered lens."""


def to_bytes(levels: NDArray[np.floating]) -> Pixels:
    return np.asarray(levels.clip(0, 255).round(), np.uint8)


class Programme:
    def __init__(self, data: Path, part: Part, seed: int) -> None:
        def pictures(*patterns: str) -> list[Pixels]:
            paths = [path for pattern in patterns for path in find_part(data, pattern, part, subject)]
            return [resize(read_image(path), 384, 288) for path in paths]

        def subject(path: Path) -> str:
            return before_number(path) or path.stem

        self.random = np.random.default_rng(seed)
        self.graphics = pictures("enhance/cid22/graphics/target/*.jpg")
        self.photos = pictures("enhance/c*/train/target/*.jpg", "enhance/hdri/train/input/*.jpg")
        self.photos += pictures("faces/stills/*.jpg")[::8]
        clips = find_part(data, "real/train/dark/*.mp4", part, before_number)
        self.night = [frame for clip in clips for frame in read_video(clip, FRAMES_APART)]
        self.grain = self.random.standard_normal((2 * HEIGHT, WIDTH, 3), np.float32)

    def pick(self, pool: list[Pixels]) -> Pixels:
        picture = pool[self.random.integers(len(pool))]
        height, width = picture.shape[:2]
        top, bottom, left, right = (self.random.random(4) * [height, height, width, width] / 4).astype(int)
        return picture[top : height - bottom, left : width - right]

    def noisy(self, levels: NDArray[np.floating], deviation: float) -> Pixels:
        grain = self.grain[self.random.integers(HEIGHT) :][: len(levels), : levels.shape[1]]
        return to_bytes(levels + np.float32(deviation) * grain)

    def slide(self) -> Pixels:
        slide = draw_slide(self.random)
        if self.random.random() < 0.2:
            width, height = (self.random.uniform(0.1, 0.45, 2) * [WIDTH, HEIGHT]).astype(int)
            left, top = self.random.integers([WIDTH - width, HEIGHT - height])
            slide[top : top + height, left : left + width] = resize(self.pick(self.photos), width, height)
        if self.random.random() < 0.12:  # A window on a desktop.
            wallpaper = cv2.resize(resize(self.pick(self.photos), 6, 4), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
            margin = self.random.integers(5, 40)
            wallpaper[margin:-margin, margin:-margin] = slide[margin:-margin, margin:-margin]
            slide = np.asarray(wallpaper, np.uint8)
        return slide

    def graphic(self) -> Pixels:
        graphic = self.pick(self.graphics)
        return 255 - graphic if self.random.random() < 0.6 else graphic

    def covered_lens(self) -> Pixels:
        level = 30 * self.random.random() ** 3 * self.random.uniform(0.7, 1.3, 3)
        glow = 1 + self.random.normal(0, self.random.choice([0, 0.15]), (2, 3, 1))
        width = int(self.random.integers(256, WIDTH))
        field = cv2.resize((level * glow).astype(np.float32), (width, width * 9 // 16), interpolation=cv2.INTER_CUBIC)
        return self.noisy(np.asarray(field, np.float32), self.random.uniform(0, 4))

    def dark_photo(self) -> Pixels:
        photo = self.pick(self.photos).astype(np.float32) / 255
        if self.random.random() < 0.4:  # Lamps stay bright, and shadows sink to black.
            photo = photo ** np.float32(self.random.uniform(1, 3))
        level = DARKEST_PICTURE * 40 ** self.random.random()
        gain = np.float32(min(level / (photo.mean() + 1e-6), 255))
        lamps = 255 * (photo.min(2, keepdims=True) > 0.95) * (self.random.random() < 0.3)
        return self.captioned(self.noisy(np.maximum(photo * gain, lamps), 3 * self.random.random() ** 2))

    def night_frame(self) -> Pixels:
        return self.captioned(to_bytes(self.pick(self.night) * np.float32(self.random.uniform(0.9, 1.6))))

    def captioned(self, picture: Pixels) -> Pixels:
        """A lower third, a logo or a clock does not make a graphic of a camera's picture."""
        height, width = picture.shape[:2]
        if self.random.random() < 0.3:
            top, left = int(self.random.choice([0.03, 0.75]) * height), self.random.integers(width // 2)
            strip = picture[top : top + self.random.integers(height // 12, height // 5), left:]
            caption = strip.copy()
            if self.random.random() < 0.6:
                caption[:] = self.random.uniform(0, 255, 3)
            write(caption, self.random, [[240.0] * 3], 2, self.random.uniform(0.3, 0.6))
            strip[:] = caption
        return picture

    def thumbnail(self, picture: Pixels) -> Tensor:
        if self.random.random() < 0.5:
            coded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(self.random.integers(50, 98))])[1]
            picture = np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR), np.uint8)
        if self.random.random() < 0.3:
            picture = resize(picture, 2 * GATE_SIDE, 2 * GATE_SIDE)
        small = cv2.resize(picture.astype(np.float32), (GATE_SIDE, GATE_SIDE), interpolation=cv2.INTER_AREA)
        return torch.from_numpy(small).permute(2, 0, 1) / 255

    def batch(self) -> tuple[Tensor, Tensor]:
        """Thumbnails, and 1 for each that is to pass unchanged."""
        passing: list[Callable[[], Pixels]] = [*[self.slide] * 9, self.graphic, *[self.covered_lens] * 4]
        filmed: list[Callable[[], Pixels]] = [*[self.dark_photo] * 13, *[self.night_frame] * 5]
        labels = torch.tensor([[1.0]] * len(passing) + [[0.0]] * len(filmed))
        return torch.stack([self.thumbnail(make()) for make in passing + filmed]), labels
