"""What a look is learned from: before-and-after pairs, or a LUT."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import skimage.data
import torch
import torch.nn.functional as F
from torch import Tensor

from models.enhance.batches import Pair, draw, view
from models.enhance.cube import read_cube
from models.enhance.degradations import power
from models.enhance.look import STRIDE, WORKING_SIDE
from models.enhance.losses import sampled
from models.enhance.network import THUMBNAIL_SIDE
from models.training.chance import sometimes, uniform
from models.training.images import InputError, Pixels, read_image, resize, stack, to_pixels
from models.training.picture import luma

PICTURE_SUFFIXES = {".avif", ".bmp", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp"}
BUNDLED_PHOTOS = ("astronaut", "coffee", "chelsea", "rocket", "hubble_deep_field", "immunohistochemistry")
EXAMPLE_COUNT = 4
EXAMPLE_SIDE = 480
FEWEST_TO_HOLD_OUT = 8


@dataclass(frozen=True)
class Example:
    """A row of the contact sheet."""

    name: str
    before: Pixels
    after: Pixels
    held_out: bool


class Lesson(Protocol):
    examples: list[Example]

    def batch(self, size: int) -> Pair:
        """Pictures at the working size, and what their `sampled` pixels should become."""


def pictures_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    visible = (path for path in folder.iterdir() if not path.name.startswith("."))
    paths = sorted(path for path in visible if path.suffix.lower() in PICTURE_SUFFIXES)
    if not paths:
        raise InputError(f"{folder}: holds no pictures ({' '.join(sorted(PICTURE_SUFFIXES))})")
    return paths


def by_name(folder: Path) -> dict[str, Path]:
    """Suffix and case do not count, since editors change both on export."""
    named: dict[str, Path] = {}
    for path in pictures_in(folder):
        if (other := named.setdefault(path.stem.casefold(), path)) != path:
            raise InputError(f"{path}: has the same name as {other.name}; keep only one")
    return named


def matching_paths(folder: Path) -> list[tuple[Path, Path]]:
    before, after = by_name(folder / "before"), by_name(folder / "after")
    for pictures, partners, side in ((before, after, "after"), (after, before, "before")):
        if alone := sorted(pictures.keys() - partners.keys()):
            raise InputError(f"{pictures[alone[0]]}: has no picture of the same name in {folder / side}")
    return [(path, after[name]) for name, path in before.items()]


def shrunk(image: Pixels) -> Pixels:
    height, width = image.shape[:2]
    scale = EXAMPLE_SIDE / max(height, width)
    return resize(image, max(round(width * scale), 1), max(round(height * scale), 1))


def read_pair(before_path: Path, after_path: Path) -> tuple[Pixels, Pixels]:
    before, after = read_image(before_path), read_image(after_path)
    (height, width), (after_height, after_width) = before.shape[:2], after.shape[:2]
    if abs(width * after_height / (height * after_width) - 1) > 0.01:
        raise InputError(
            f"{after_path}: is {after_width}x{after_height} but its original is {width}x{height};"
            " export it without cropping or turning"
        )
    small = shrunk(before)
    return small, resize(after, small.shape[1], small.shape[0])


def squares(images: list[Pixels]) -> Tensor:
    return stack([resize(image, THUMBNAIL_SIDE, THUMBNAIL_SIDE) for image in images])


def split(count: int) -> tuple[list[int], list[int]]:
    """Which pictures to learn from and which to show. Given enough, those shown are held out for an honest score."""
    if count < FEWEST_TO_HOLD_OUT:
        return list(range(count)), list(range(min(count, EXAMPLE_COUNT)))
    shown_count = min(count // 4, EXAMPLE_COUNT)
    shown = [(2 * index + 1) * count // (2 * shown_count) for index in range(shown_count)]
    return [index for index in range(count) if index not in shown], shown


def window(images: Tensor, smallest: float) -> Tensor:
    size = uniform(images, smallest, 1, 2)
    return view(images, size, (1 - size) * uniform(images, -1, 1, 2), WORKING_SIDE, turn_chance=0.25)


class PairsLesson:
    def __init__(self, folder: Path) -> None:
        paths = matching_paths(folder)
        pairs = [read_pair(*pair) for pair in paths]
        fitted, shown = split(len(pairs))
        self.examples = [Example(paths[index][0].name, *pairs[index], index not in fitted) for index in shown]
        self.pool = torch.cat([squares([pairs[index][side] for index in fitted]) for side in (0, 1)], 1)

    def batch(self, size: int) -> Pair:
        before, after = window(draw(self.pool, size), smallest=0.96).chunk(2, 1)  # Wide, so a vignette stays in place.
        return before, sampled(after, STRIDE)


def colour_fields(count: int) -> Tensor:
    """Gradients and patches that reach every part of the colour cube."""
    cells = int(torch.randint(2, 7, ()))
    corners = 1.3 * torch.rand(count, 3, cells, cells) - 0.15
    smooth, patches = (F.interpolate(corners, WORKING_SIDE, mode=mode) for mode in ("bilinear", "nearest"))
    fields = sometimes(0.5, smooth, patches.roll((3, 3), (2, 3)))
    return sometimes(0.15, luma(fields), fields).clamp(0, 1)


def recolour(image: Tensor) -> Tensor:
    image = sometimes(0.5, image[:, torch.randperm(3)], image)
    image = luma(image).lerp(image, uniform(image, 0.2, 1.6)) * uniform(image, 0.75, 1.25, 3)
    return power(image.clamp(0, 1), uniform(image, -0.7, 0.6).exp())


class LutLesson:
    def __init__(self, path: Path, photos: Path | None) -> None:
        self.lut = read_cube(path)
        if photos:
            named = [(photo.name, shrunk(read_image(photo))) for photo in pictures_in(photos)]
        else:
            named = [(name, shrunk(getattr(skimage.data, name)())) for name in BUNDLED_PHOTOS]
        fitted, shown = split(len(named))
        self.pool = squares([named[index][1] for index in fitted])
        self.examples = [
            Example(name, photo, to_pixels(self.lut.apply(stack([photo]) / 255)[0]), index not in fitted)
            for index, (name, photo) in enumerate(named)
            if index in shown
        ]

    def batch(self, size: int) -> Pair:
        photos = window(draw(self.pool, size - size // 4), smallest=0.4)
        before = torch.cat([sometimes(0.7, recolour(photos), photos), colour_fields(size // 4)])
        return before, self.lut.apply(sampled(before, STRIDE))
