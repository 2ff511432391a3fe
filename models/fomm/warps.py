"""Random smooth warps whose effect on a keypoint is known."""

from dataclasses import dataclass

import torch
from torch import Tensor

BUMPS = 5


@dataclass(frozen=True)
class Warp:
    """For each picture of a batch, an affine map plus Gaussian bumps, from the warped picture to the original."""

    linear: Tensor
    shift: Tensor
    centres: Tensor
    deviations: Tensor
    pushes: Tensor

    @staticmethod
    def random(strength: Tensor) -> "Warp":
        """At a `strength` of 1, points move by about a fortieth of the picture's side."""
        count, scale = len(strength), strength[:, None, None]

        def normal(rows: int, columns: int) -> Tensor:
            return strength.new_empty(count, rows, columns).normal_()

        turn, zoom = (normal(1, 1) * strength.new_tensor(basis) for basis in ([[0, -1], [1, 0]], [[1, 0], [0, 1]]))
        deviations = strength.new_empty(count, 1, BUMPS).uniform_(0.25, 0.7)
        return Warp(
            linear=scale * (0.04 * turn + 0.02 * zoom + 0.01 * normal(2, 2)),
            shift=scale * 0.03 * normal(1, 2),
            centres=0.45 * normal(BUMPS, 2),
            deviations=deviations,
            pushes=scale * 0.05 * deviations.mT * normal(BUMPS, 2),
        )

    def bumps(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """Each bump's height at each point, and the point's offset from the bump."""
        offsets = points[:, :, None] - self.centres[:, None]
        return (offsets.square().sum(3) / (-2 * self.deviations**2)).exp(), offsets

    def flow(self, points: Tensor) -> Tensor:
        """How far each of N x P x 2 points moves."""
        return points @ self.linear.mT + self.shift + self.bumps(points)[0] @ self.pushes

    def jacobians(self, points: Tensor) -> Tensor:
        heights, offsets = self.bumps(points)
        slopes = -(heights / self.deviations**2)[..., None] * offsets
        return torch.eye(2, device=points.device) + self.linear[:, None] + self.pushes.mT[:, None] @ slopes
