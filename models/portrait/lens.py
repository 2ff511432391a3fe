"""What a perspective lens does to a head. A lens is N x 2: the tangents of half the frame's width and height."""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.training.picture import coordinates


def lens_for(fov: float, width: int, height: int) -> Tensor:
    """One lens, from its diagonal angle in degrees."""
    return F.normalize(torch.tensor([float(width), height]), dim=0) * torch.tensor(fov / 2).deg2rad().tan()


def frame_shape(lens: Tensor) -> Tensor:
    """Width and height, with the longer as 1."""
    return lens / lens.amax(-1, keepdim=True)


def cell_centres(cells: int) -> Tensor:
    """2 x cells x cells, in fractions of the frame."""
    across, down = coordinates(cells, cells)
    return torch.stack([across.expand(cells, -1), down.expand(-1, cells)]) / 2 + 0.5


def stereographic(points: Tensor, lens: Tensor) -> Tensor:
    """The conformal projection, in which heads are round, of N x P x 2 points in fractions of the frame."""
    rays = (2 * points - 1) * lens[:, None]
    return 2 * rays / (1 + (1 + rays.square().sum(-1, keepdim=True)).sqrt())


def wanted_strain(points: Tensor, lens: Tensor) -> Tensor:
    """The offset gradient (xx, xy, yx, yy) that rounds a head and keeps its area, at each of 2 x H x W points."""
    x, y = ((2 * points - 1) * lens[:, :, None, None]).unbind(1)
    squared = x * x + y * y
    across = (1 + squared).sqrt().sqrt()
    along_ray = (1 / across - across) / (squared + 1e-9)
    shear = along_ray * x * y
    return torch.stack([across - 1 + along_ray * x * x, shear, shear, across - 1 + along_ray * y * y], 1)
