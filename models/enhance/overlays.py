"""Keeps the colour of logos and lower thirds, while the picture around them is corrected."""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.enhance.curves import CELLS, GREYS, LEVELS, LUMA, ramp
from models.enhance.measures import peak_of, tone_of, trough_of

CODE = 1 / 255


def over_cells(planes: Tensor) -> Tensor:
    """Means over each cell and its neighbours, as [picture][row][column][plane]."""
    cells = torch.arange(int(planes.shape[2])) * CELLS // int(planes.shape[2])
    window = ((cells - torch.arange(CELLS)[:, None]).abs() <= 1).float()
    window = window / window.sum(1, keepdim=True)
    return (window @ (planes @ window.t())).permute(0, 2, 3, 1)


def find_overlays(image: Tensor, small: Tensor) -> tuple[Tensor, Tensor]:
    """For each cell, the colour of any overlay near it, and how sure that is. `small` is `image` at half its size.

    An overlay is a strong colour, a good part of which is flat, and the same wherever it is flat. A painted wall is
    flat only where a codec has made steps of its shading, and those differ.
    """
    tone, chroma = tone_of(image), peak_of(small) - trough_of(small)
    blocks = F.avg_pool2d(torch.cat([tone, tone * tone], 1), 2)
    runs = F.avg_pool2d(blocks, (1, 3), 1, (0, 1), count_include_pad=False)
    strong = ramp(chroma, 0.18, 0.25)
    flat = strong * ramp(runs[:, 1:] - runs[:, :1] * runs[:, :1], (0.25 * CODE) ** 2, (0.12 * CODE) ** 2)
    weight = flat * (30 * chroma).exp()  # Of two flat colours, the stronger one counts.
    sums = over_cells(torch.cat([weight * small, weight * tone_of(small * small), weight, flat, strong], 1))
    colour, mean_square, total, area, strong_area = torch.split(sums, [3, 1, 1, 1, 1], 3)
    colour, mean_square = (part / total.clamp(min=1e-4) for part in (colour, mean_square))
    spread = mean_square - (colour * colour) @ LUMA[:, None]
    sure = ramp(area, 0.001, 0.005) * ramp(area / (strong_area + 1e-4), 0.02, 0.06)
    return colour, sure * ramp(spread, (0.9 * CODE) ** 2, (0.45 * CODE) ** 2)


def keep_overlays(grid: Tensor, colour: Tensor, sure: Tensor) -> Tensor:
    """Changes each affine along the overlay's chroma alone, until it leaves that colour as it is.

    Greys at the same level keep their correction, so no dark halo forms around the overlay.
    """
    tone = colour @ LUMA[:, None]
    away = colour - colour.mean(3, keepdim=True)
    direction = sure * away / ((away * away).sum(3, keepdim=True) + 1e-4)
    nearness = ramp((tone - GREYS[::2].repeat_interleave(3)).abs() * (LEVELS - 1), 2, 1)
    point, direction = (torch.cat(parts, 3) for parts in ([colour, torch.ones_like(tone)], [direction, 0 * tone]))
    made = (grid.flatten(3, 4) @ point[..., None])[..., 0]
    error = (colour @ torch.eye(3).repeat(1, LEVELS) - made) * nearness
    return grid + (error[..., None] @ direction[..., None, :]).reshape(grid.shape)
