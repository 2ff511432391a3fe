"""Videos, decoded once to square frames."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from models.training.images import InputError, Pixels, read_video, resize

VIDEO_SUFFIXES = (".mp4", ".mkv", ".webm", ".mov", ".avi", ".gif")
CANDIDATES = 3


def videos_under(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in VIDEO_SUFFIXES)
    if not paths:
        raise InputError(f"{folder}: holds no file that ends in {', '.join(VIDEO_SUFFIXES)}")
    return paths


def middle_square(image: Pixels, side: int) -> Pixels:
    length = min(image.shape[:2])
    top, left = ((size - length) // 2 for size in image.shape[:2])
    return resize(image[top : top + length, left : left + length], side, side)


def read_frames(path: Path, side: int) -> Iterator[Pixels]:
    return (middle_square(frame, side) for frame in read_video(path))


class Clips:
    """The frames lie in a nameless file in `scratch`, so there may be more of them than memory holds."""

    def __init__(self, paths: Sequence[Path], side: int, scratch: Path) -> None:
        with tempfile.TemporaryFile(dir=scratch) as file:
            lengths = [0] * len(paths)
            for index, path in enumerate(paths):
                for frame in read_frames(path, side):
                    file.write(frame.tobytes())
                    lengths[index] += 1
            file.flush()
            self.frames = np.memmap(file, np.uint8, "r", shape=(sum(lengths), side, side, 3))
        self.lengths = torch.tensor(lengths)
        self.starts = self.lengths.cumsum(0) - self.lengths

    def pairs(self, count: int) -> Tensor:
        """2 x count 8-bit CHW frames. The two of a pair are from one clip.

        Of a few candidates, the second is the one with the largest local change, since blinks and open mouths are rare.
        """
        clips = torch.randint(len(self.lengths), (count,))
        indices = (self.starts[clips] + (torch.rand(1 + CANDIDATES, count) * self.lengths[clips]).long()).numpy()
        middle = slice(self.frames.shape[1] // 4, -self.frames.shape[1] // 5)
        green = torch.from_numpy(np.array(self.frames[indices, middle, middle, 1])).float()
        change = F.avg_pool2d((green[1:] - green[0]).abs(), 4).flatten(2)
        chosen = 1 + (change.amax(2) / (change.mean(2) + 2)).argmax(0).numpy()
        frames = self.frames[np.stack([indices[0], indices[chosen, np.arange(count)]])]
        return torch.from_numpy(np.array(frames)).permute(0, 1, 4, 2, 3)
