"""The reference slice, and the fixture that ties the native one to it. Run this file to write the fixture again."""

from pathlib import Path

import numpy as np
import torch
from scipy.ndimage import map_coordinates

from models.enhance.slice import slice_grid
from models.training.images import stack, to_pixels

FIXTURE = Path(__file__).parents[1] / "data/enhance"
GRID_SHAPE = (5, 7, 8, 3, 4)
IMAGE_SHAPE = (67, 101, 3)


def sliced(grid, image):
    return to_pixels(slice_grid(torch.from_numpy(grid)[None], stack([image]) / 255)[0])


def read_fixture():
    grid = np.fromfile(FIXTURE / "grid.f32", "<f4").reshape(GRID_SHAPE)
    return grid, *(
        np.fromfile(FIXTURE / f"{name}.rgb", np.uint8).reshape(IMAGE_SHAPE) for name in ("input", "expected")
    )


def write_fixture():
    random = np.random.default_rng(0)
    grid = (np.eye(3, 4) + random.normal(0, [0.12, 0.12, 0.12, 0.05], GRID_SHAPE)).astype("<f4")
    image = random.integers(0, 256, IMAGE_SHAPE, np.uint8)
    image[20:28] = np.linspace(0, 255, IMAGE_SHAPE[1]).round()[:, None]  # Noise alone seldom reaches the end levels.
    image[40:44], image[44:48] = 0, 255
    grid.tofile(FIXTURE / "grid.f32")
    image.tofile(FIXTURE / "input.rgb")
    sliced(grid, image).tofile(FIXTURE / "expected.rgb")


def assert_equal_but_for_ties(image, reference):
    """Processors may round a value that falls on a half differently."""
    difference = np.abs(image.astype(int) - reference)
    assert difference.max() <= 1
    assert np.count_nonzero(difference) <= 5


def test_the_fixture_is_what_the_slice_gives():
    grid, image, expected = read_fixture()
    assert_equal_but_for_ties(sliced(grid, image), expected)
    assert np.abs(expected.astype(int) - image).mean() > 10


def test_the_slice_follows_its_documented_formula():
    grid, image, _ = read_fixture()
    (height, width, _), (rows, columns, levels, _, _) = IMAGE_SHAPE, GRID_SHAPE
    y, x = np.indices((height, width))
    rgb = image / 255
    place = [
        (y + 0.5) * rows / height - 0.5,
        (x + 0.5) * columns / width - 0.5,
        rgb @ [0.299, 0.587, 0.114] * (levels - 1),
    ]
    terms = [*np.moveaxis(rgb, 2, 0), 1]
    channels = [
        sum(map_coordinates(grid[..., out, at], place, order=1, mode="nearest") * term for at, term in enumerate(terms))
        for out in range(3)
    ]
    assert_equal_but_for_ties(sliced(grid, image), (255 * np.dstack(channels).clip(0, 1)).round())


if __name__ == "__main__":
    write_fixture()
