"""The training photos and their boundaries, held in memory on the training device."""

import math
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from models.training.chance import sometimes, uniform
from models.training.images import InputError, Pixels, find_files, read_image, resize, stack
from models.training.picture import coordinates

CANVAS = 512
UNLABELLED_FOLDERS = ("cid22/train", "cid22/graphics", "clic/train")
LARGEST_STRETCH = 1.15


def read_labelled(path: Path) -> Pixels:
    """Adds a fourth channel: the share of annotators who marked each pixel. Bit k of the PNG is annotator k's mark."""
    photo, marks_path = read_image(path), path.with_suffix(".png")
    marks = cv2.imread(str(marks_path), cv2.IMREAD_UNCHANGED) if marks_path.is_file() else None
    if marks is None or marks.shape != photo.shape[:2]:
        raise InputError(f"{marks_path}: expected a one-channel picture of the same size as {path.name}")
    bits = np.asarray(marks, np.uint16)
    share = np.bitwise_count(bits) / max(int(bits.max()).bit_length(), 1)
    return np.dstack([photo, (255 * share).round().astype(np.uint8)])


def read_unlabelled(path: Path) -> Pixels:
    return np.pad(read_image(path), ((0, 0), (0, 0), (0, 1)))


def shrunk_to_canvas(photo: Pixels) -> Pixels:
    height, width = photo.shape[:2]
    scale = CANVAS / max(height, width, CANVAS)
    return resize(photo, round(width * scale), round(height * scale))


def mirrored_to_canvas(photo: Pixels) -> Pixels:
    return np.pad(photo, ((0, CANVAS - photo.shape[0]), (0, CANVAS - photo.shape[1]), (0, 0)), "reflect")


class Photos:
    def __init__(self, data: Path, device: torch.device, *, hold_out: bool = False, unlabelled: bool = False) -> None:
        """`hold_out` leaves out BSDS500's validation split. `unlabelled` adds photos that only a teacher can label."""
        splits = ("train",) if hold_out else ("train", "val")
        readers = {f"bsds500/{split}": read_labelled for split in splits}
        if unlabelled:
            readers |= {f"enhance/{folder}/target": read_unlabelled for folder in UNLABELLED_FOLDERS}
        photos = [
            shrunk_to_canvas(read(path))
            for folder, read in readers.items()
            for path in find_files(data, f"{folder}/*.jpg")
        ]
        self.canvases = stack([mirrored_to_canvas(photo) for photo in photos]).to(device)
        self.extents = torch.tensor([photo.shape[1::-1] for photo in photos], device=device)[..., None, None] / CANVAS

    def crops(self, count: int, side: int, largest_zoom: float) -> tuple[Tensor, Tensor]:
        """Pictures and their annotators' shares: zoomed in or out, stretched, turned and mirrored."""
        picks = torch.randint(len(self.canvases), (count,), device=self.canvases.device)
        sources = self.canvases[picks] / 255
        spacing, stretch = (limit ** uniform(sources, -1, 1) for limit in (largest_zoom, LARGEST_STRETCH))
        tilt = uniform(sources, -0.25, 0.25) * uniform(sources, -1, 1).relu()  # Most video is upright.
        angle = sometimes(0.35, uniform(sources, -math.pi, math.pi), tilt)
        across, down = (axis * spacing * side / CANVAS for axis in coordinates(side, side, sources.device))
        across, down = across * stretch * uniform(sources, -1, 1).sign(), down / stretch
        turned = [across * angle.cos() - down * angle.sin(), across * angle.sin() + down * angle.cos()]
        centre = self.extents[picks] * uniform(sources, 0.55, 1.45, 2) - 1
        places = (torch.cat(turned, 1) + centre).permute(0, 2, 3, 1)
        images = F.grid_sample(sources[:, :3], places, "bicubic", "reflection", align_corners=False)
        shares = F.grid_sample(sources[:, 3:], places, "bilinear", "reflection", align_corners=False)
        return images.clamp(0, 1), (shares * spacing).clamp(max=1)  # At any zoom, a line weighs as one pixel across.
