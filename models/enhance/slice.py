"""The bilateral slice: the reference that the element's native kernels are tested against.

A grid is indexed [picture][row][column][level][output channel][r, g, b, offset]. Pixel (x, y) of a W x H frame reads it
trilinearly, clamped at the borders, at

    row = (y + 0.5) * rows / H - 0.5,  column = (x + 0.5) * columns / W - 0.5,  level = (levels - 1) * luma

and becomes clamp(affine @ [r, g, b, 1], 0, 1).
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.training.picture import coordinates, luma


def slice_unclamped(grid: Tensor, image: Tensor) -> Tensor:
    """Leaves out the final clamp, which would hide overshoot from a loss."""
    levels = grid.shape[3]
    across, down = coordinates(image.shape[2], image.shape[3], image.device)
    depth = (2 * (levels - 1) * luma(image) + 1) / levels - 1
    places = torch.stack([across.expand_as(depth), down.expand_as(depth), depth], -1)
    volume = grid.flatten(4).permute(0, 4, 3, 1, 2)
    affines = F.grid_sample(volume, places, "bilinear", "border", align_corners=False)
    affines = affines.reshape(len(image), 3, 4, *image.shape[2:])
    return (affines[:, :, :3] * image[:, None]).sum(2) + affines[:, :, 3]


def slice_grid(grid: Tensor, image: Tensor) -> Tensor:
    return slice_unclamped(grid, image).clamp(0, 1)
