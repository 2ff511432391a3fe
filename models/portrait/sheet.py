"""The elastic sheet of `src/portrait/sheet.rs`, as matrix products that any ONNX provider runs.

A field is held as N x 2 x MODES x MODES amplitudes of sines and cosines, in units of the frame's longer side. Whatever
they are, it is smooth, and the frame's edges slide along themselves.
"""

import math

import torch
from torch import Tensor, nn

from models.portrait.lens import cell_centres, frame_shape, wanted_strain

CELLS, VERTICES, MODES = 64, 81, 40
SQUEEZE, BEND_LENGTH, REACH = 0.3, 0.06, 0.5
SHAPE_COST, SIMILARITY_COST = 150.0, 6.0
"""Of a head keeping the wrong shape, and of it turning or changing size, beside the sheet's own."""


class Sheet(nn.Module):
    centres: Tensor
    rates: Tensor
    norms: Tensor
    cell_waves: Tensor
    vertex_waves: Tensor

    def __init__(self) -> None:
        super().__init__()
        rates = math.pi * torch.arange(MODES)

        def waves(places: Tensor) -> Tensor:
            return torch.stack([(rates[:, None] * places).sin(), (rates[:, None] * places).cos()])

        norms = 1 + (rates > 0).float()
        self.register_buffer("centres", cell_centres(CELLS), persistent=False)
        self.register_buffer("rates", rates, persistent=False)
        self.register_buffer("norms", norms[:, None] * norms, persistent=False)
        self.register_buffer("cell_waves", waves(self.centres[0, 0]), persistent=False)
        self.register_buffer("vertex_waves", waves(torch.linspace(0, 1, VERTICES)), persistent=False)

    def slopes(self, lens: Tensor) -> tuple[Tensor, Tensor]:
        """Each mode's wave number across and down."""
        width, height = frame_shape(lens)[:, :, None, None].unbind(1)
        return self.rates / width, self.rates[:, None] / height

    def stiffness(self, lens: Tensor) -> Tensor:
        across, down = (slope * slope for slope in self.slopes(lens))
        common = REACH**-2 + (BEND_LENGTH * (across + down)) ** 2
        return torch.stack([common + SQUEEZE * across + down, common + across + SQUEEZE * down], 1)

    def loads(self, stress: Tensor, lens: Tensor) -> Tensor:
        """The force on each mode, from a stress (xx, xy, yx, yy) in each cell."""
        (sin, cos), (across, down) = self.cell_waves.unbind(), self.slopes(lens)
        xx, xy, yx, yy = stress.unbind(1)
        along_x = across * (cos @ xx @ cos.T) - down * (sin @ xy @ sin.T)
        along_y = down * (cos @ yy @ cos.T) - across * (sin @ yx @ sin.T)
        return torch.stack([along_x, along_y], 1) / CELLS**2

    def deform(self, stress: Tensor, lens: Tensor) -> Tensor:
        return self.loads(stress, lens) * self.norms / self.stiffness(lens)

    def strain(self, field: Tensor, lens: Tensor) -> Tensor:
        """The field's gradient (xx, xy, yx, yy) in each cell."""
        (sin, cos), (across, down) = self.cell_waves.unbind(), self.slopes(lens)
        x, y = field.unbind(1)
        parts = [(cos, across * x), (sin, -down * x), (sin, -across * y), (cos, down * y)]
        return torch.stack([wave.T @ amplitudes @ wave for wave, amplitudes in parts], 1)

    def offsets(self, field: Tensor, lens: Tensor) -> Tensor:
        """N x VERTICES x VERTICES x 2: where each vertex moves, in fractions of the frame."""
        sin, cos = self.vertex_waves.unbind()
        x, y = field.unbind(1)
        return torch.stack([cos.T @ x @ sin, sin.T @ y @ cos], 3) / frame_shape(lens)[:, None, None]

    def solve(self, heads: Tensor, lens: Tensor, steps: int = 16) -> Tensor:
        """The least costly field that rounds the heads in an N x 1 x CELLS x CELLS mask, by conjugate gradients."""

        def pull(strain: Tensor) -> Tensor:
            xx, xy, yx, yy = strain.unbind(1)
            similar = torch.stack([xx + yy, xy - yx, yx - xy, xx + yy], 1) / 2
            return self.loads(heads * (SHAPE_COST * (strain - similar) + SIMILARITY_COST * similar), lens)

        def dot(a: Tensor, b: Tensor) -> Tensor:
            return (a * b).sum((1, 2, 3), keepdim=True) + 1e-30

        stiffness = self.stiffness(lens) / self.norms
        residual = pull(wanted_strain(self.centres, lens))
        field, direction = torch.zeros_like(residual), residual / stiffness
        left = dot(residual, direction)
        for _ in range(steps):
            response = stiffness * direction + pull(self.strain(direction, lens))
            length = left / dot(direction, response)
            field, residual = field + length * direction, residual - length * response
            before, left = left, dot(residual, residual / stiffness)
            direction = residual / stiffness + left / before * direction
        return field
