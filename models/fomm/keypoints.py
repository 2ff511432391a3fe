"""The keypoint detector: where each part of the subject is, and how it is turned and stretched."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from models.fomm.layers import Hourglass, Lattice, exact

COUNT = 10
LEAST_DETERMINANT = 1e-3
STARTING_PLACES = (
    *((x, y) for reach, y in ((0.17, -0.05), (0.4, -0.3), (0.55, 0.85)) for x in (-reach, reach)),
    *((0, y) for y in (-0.45, 0.22, 0.42, 0.62)),
)
"""Spread over a centred subject, and closest where a face would move most."""


class Keypoints(NamedTuple):
    values: Tensor
    """N x COUNT x 2, as x and y from -1 to 1."""
    jacobians: Tensor
    """N x COUNT x 2 x 2."""


def inverse(matrices: Tensor) -> Tensor:
    """Of 2 x 2 matrices, written out because ONNX has no inverse. A singular one gives a finite result."""
    a, b, c, d = matrices.flatten(2).split(1, 2)  # type: ignore[no-untyped-call]
    determinant = a * d - b * c
    determinant = torch.where(determinant.abs() < LEAST_DETERMINANT, LEAST_DETERMINANT, determinant)
    return (torch.cat([d, -b, -c, a], 2) / determinant).reshape(-1, COUNT, 2, 2)


class Detector(nn.Module):
    """Each keypoint is the mean place, and the mean of a map of Jacobians, under a heat map of its own.

    With a `leash`, each heat map starts as a Gaussian of that deviation about a place of its own. The keypoints then
    need not first drift apart, which takes longer than a whole run on a CPU.
    """

    def __init__(
        self,
        stem: nn.Module,
        hourglass: Hourglass,
        kernel: int,
        temperature: float,
        jacobian_gain: float = 1,
        leash: float | None = None,
    ) -> None:
        super().__init__()
        self.stem, self.hourglass = stem, hourglass
        self.temperature, self.jacobian_gain, self.leash = temperature, jacobian_gain, leash
        self.heat = nn.Conv2d(hourglass.outputs, COUNT, kernel)
        self.strain = nn.Conv2d(hourglass.outputs, 4 * COUNT, kernel)
        for weight in self.strain.parameters():
            nn.init.zeros_(weight)

    def forward(self, image: Tensor) -> Keypoints:
        features = self.hourglass(self.stem(image))
        scores, strains = self.heat(features).float() / self.temperature, self.strain(features).float()
        lattice = Lattice(int(scores.shape[3]))
        with exact(image.device):
            if self.leash:
                scores = scores - lattice.squared_distances(scores.new_tensor([STARTING_PLACES])) / (2 * self.leash**2)
            heat = scores.flatten(2).softmax(2)
            strain = (strains.reshape(-1, COUNT, 4, lattice.side**2) * heat[:, :, None]).sum(3)
            jacobians = heat.new_tensor([[1, 0], [0, 1]]) + self.jacobian_gain * strain.reshape(-1, COUNT, 2, 2)
            return Keypoints(heat @ lattice.points(image.device), jacobians)
