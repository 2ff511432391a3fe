"""A small network that reads statistics of a picture."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Perceptron(nn.Module):
    centre: Tensor
    scale: Tensor

    def __init__(self, inputs: int, width: int, outputs: int) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, width)
        self.blocks = nn.ModuleList(nn.Linear(width, width) for _ in range(2))
        self.last = nn.Linear(width, outputs)
        nn.init.zeros_(self.last.weight)
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("scale", torch.ones(inputs))

    def standardise(self, examples: Tensor) -> None:
        self.centre, self.scale = examples.mean(0), 1 / (examples.std(0) + 0.02)

    def forward(self, statistics: Tensor) -> Tensor:
        standard = ((statistics - self.centre) * self.scale).clamp(-5, 5)
        # The noise keeps it from leaning on fine differences, which real footage would not share.
        hidden = self.first(standard + 0.25 * torch.randn_like(standard) if self.training else standard)
        for block in self.blocks:
            hidden = hidden + block(F.silu(hidden))
        outputs: Tensor = self.last(F.silu(hidden))
        return outputs
