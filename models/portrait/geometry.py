"""Moves points and pictures by predicted offsets, and measures what that does to faces and lines."""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.portrait.lens import frame_shape, stereographic


def offsets_at(offsets: Tensor, points: Tensor) -> Tensor:
    """Points here are N x A x B x 2, in fractions of the frame."""
    sampled = F.grid_sample(offsets.permute(0, 3, 1, 2), 2 * points - 1, padding_mode="border", align_corners=True)
    return sampled.permute(0, 2, 3, 1)


def moved(offsets: Tensor, points: Tensor) -> Tensor:
    return points + offsets_at(offsets, points)


def colours_at(images: Tensor, points: Tensor) -> Tensor:
    return F.grid_sample(images, 2 * points - 1, padding_mode="border", align_corners=False)


def corrected(images: Tensor, offsets: Tensor, points: Tensor) -> Tensor:
    """The corrected pictures' colours at some points."""
    origins = points
    for _ in range(3):
        origins = points - offsets_at(offsets, origins.detach())
    return colours_at(images, origins)


def centred(points: Tensor) -> Tensor:
    return points - points.mean(2, keepdim=True)


def stretch(points: Tensor, result: Tensor, lens: Tensor) -> Tensor:
    """For each of A faces, how much longer one way than the other it is in `result` than when stereographic."""
    ideal = centred(stereographic(points.flatten(1, 2), lens).view_as(points))
    seen = centred(result) * frame_shape(lens)[:, None, None]
    affine = torch.linalg.solve(ideal.mT @ ideal + 1e-9 * torch.eye(2, device=lens.device), ideal.mT @ seen)
    xx, xy, yx, yy = affine.flatten(2).unbind(2)
    similar, skewed = (torch.stack(pair).norm(dim=0) for pair in ((xx + yy, xy - yx), (xx - yy, xy + yx)))
    return torch.div(2 * skewed, (similar - skewed).clamp(min=1e-3))


def bend(lines: Tensor, lens: Tensor) -> Tensor:
    """How far each point of A lines is from straight, in units of the frame's longer side."""
    points = centred(lines) * frame_shape(lens)[:, None, None]
    along = F.normalize(points[:, :, -1:] - points[:, :, :1], dim=3)
    return (points[..., 0] * along[..., 1] - points[..., 1] * along[..., 0]).abs()
