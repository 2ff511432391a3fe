"""From pixels to the grid's cells and levels."""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.enhance.curves import CELLS, LEVELS, SAMPLES


def splat(planes: Tensor, deviation: float) -> Tensor:
    """Means of NCHW planes about each cell, as [picture][row][column][plane]. The Gaussian's width is in cells."""
    side = int(planes.shape[2])
    distances = (torch.arange(side) + 0.5) * (CELLS / side) - (torch.arange(CELLS)[:, None] + 0.5)
    # Far weights are cut off before they turn subnormal, which is slow.
    weights = ((-0.5 * (distances / deviation) ** 2).clamp(min=-20).exp() - 1e-5).relu()
    weights = weights / weights.sum(1, keepdim=True)
    return (weights @ (planes @ weights.t())).permute(0, 2, 3, 1)


def at_levels(tone: Tensor) -> Tensor:
    """How much each pixel reads each level, as one plane a level."""
    return F.relu(1 - ((LEVELS - 1) * tone - torch.arange(float(LEVELS)).view(1, -1, 1, 1)).abs())


def between_levels(values: Tensor) -> Tensor:
    """From a value for each level to one for each sample of a curve."""
    return values @ F.relu(1 - (torch.arange(SAMPLES) / 2 - torch.arange(LEVELS)[:, None]).abs())
