"""Keeps the colour of logos and lower thirds, while the picture around them is corrected."""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.enhance.curves import CELLS, GREYS, LEVELS, LUMA, ramp


def over_cells(planes: Tensor) -> Tensor:
    """Means over the pixels that read each cell, as [picture][row][column][plane]."""
    halves = F.avg_pool2d(planes, planes.shape[2] // CELLS // 2)
    return F.avg_pool2d(halves, 6, 2, 2, count_include_pad=False).permute(0, 2, 3, 1)


def keep_overlays(grid: Tensor, image: Tensor) -> Tensor:
    """An overlay is a strong colour that is flatter than anything a camera gives.

    Near one, each affine is changed along that colour's chroma alone, until it leaves the colour as it is. Greys at
    the same level keep their correction, so no dark halo forms around the overlay.
    """
    steps = (image - F.avg_pool2d(image, 3, 1, 1, count_include_pad=False)).abs().sum(1, keepdim=True)
    chroma = image.amax(1, keepdim=True) - image.amin(1, keepdim=True)
    flat = ramp(steps, 0.6 / 255, 0.2 / 255) * ramp(chroma, 0.18, 0.25)
    squares = (image * image).sum(1, keepdim=True)
    sums = over_cells(torch.cat([flat * image, flat, flat * squares], 1))
    area = sums[..., 3:4]
    colour, mean_square = (part / (area + 1e-6) for part in (sums[..., :3], sums[..., 4:]))
    spread = mean_square - (colour * colour).sum(3, keepdim=True)
    sure = ramp(area, 0.002, 0.015) * ramp(spread, (4 / 255) ** 2, (1.5 / 255) ** 2)

    tone = colour @ LUMA[:, None]
    away = colour - colour.mean(3, keepdim=True)
    direction = F.pad(sure * away / ((away * away).sum(3, keepdim=True) + 1e-4), (0, 1))
    nearness = ramp((tone - GREYS[::2]).abs() * (LEVELS - 1), 2, 1)
    point = torch.cat([colour, torch.ones_like(tone)], 3)
    made = (grid.flatten(3, 4) @ point[..., None]).reshape(-1, CELLS, CELLS, LEVELS, 3)
    error = (colour[..., None, :] - made) * nearness[..., None]
    return grid + (error.flatten(3)[..., None] @ direction[..., None, :]).reshape(grid.shape)
