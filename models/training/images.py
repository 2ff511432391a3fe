"""Between picture and video files, 8-bit arrays and tensors."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Pixels = NDArray[np.uint8]
"""Height x width x RGB."""


class InputError(Exception):
    """A fault in what the user supplied. The message is one line, and names the file and the cause."""


def find_files(folder: Path, pattern: str) -> list[Path]:
    paths = sorted(folder.glob(pattern))
    if not paths:
        raise InputError(f"{folder}: nothing matches {pattern}")
    return paths


def read_image(path: Path) -> Pixels:
    image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    if image is None:
        raise InputError(f"{path}: cannot be read as a picture")
    return np.asarray(image, np.uint8)


def read_video(path: Path, every: int = 1, expected: str = "a video") -> Iterator[Pixels]:
    capture = cv2.VideoCapture(str(path))
    index = 0
    while capture.grab():
        if index % every == 0:
            yield np.asarray(cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB), np.uint8)
        index += 1
    if index == 0:
        raise InputError(f"{path}: cannot be read as {expected}")


def resize(image: Pixels, width: int, height: int) -> Pixels:
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def stack(images: Sequence[Pixels]) -> Tensor:
    """An NCHW batch, still in 8 bits."""
    return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2).contiguous()


def to_pixels(image: Tensor) -> Pixels:
    """From one CHW picture in 0..1."""
    return (image.clamp(0, 1) * 255).round().byte().permute(1, 2, 0).contiguous().cpu().numpy()
