"""Muon (Jordan et al. 2024) for hidden layers, and AdamW for the rest."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

SMALLEST_MUON_SIDE = 16


def orthogonalised(matrix: Tensor) -> Tensor:
    """Takes every singular value to about 1, by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (-4.775 * gram + 2.0315 * gram @ gram) @ matrix
    return matrix


class Muon(Optimizer):
    """Unlike PyTorch's own, takes convolution kernels. Steps are scaled to suit AdamW's learning rates."""

    def __init__(self, parameters: Iterable[Tensor], rate: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": rate, "weight_decay": weight_decay, "momentum": 0.95})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                average = self.state[weight].setdefault("average", torch.zeros_like(weight))
                average.lerp_(weight.grad, 1 - group["momentum"])
                update = orthogonalised(weight.grad.lerp(average, group["momentum"]).flatten(1))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.reshape_as(weight), alpha=0.2 * max(update.shape) ** 0.5 * group["lr"])


def muon_and_adamw(network: nn.Module, rate: float, weight_decay: float) -> list[Optimizer]:
    def is_matrix(weight: Tensor) -> bool:
        return weight.dim() > 1 and min(weight.flatten(1).shape) >= SMALLEST_MUON_SIDE

    weights = list(network.parameters())
    others = [weight for weight in weights if not is_matrix(weight)]
    return [
        Muon(filter(is_matrix, weights), rate, weight_decay),
        torch.optim.AdamW(others, rate, (0.9, 0.99), weight_decay=weight_decay),
    ]
