"""Random choices made apart for each picture of an NCHW batch."""

import torch
from torch import Tensor


def uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return like.new_empty(len(like), channels, 1, 1).uniform_(low, high)


def sometimes(chance: float, changed: Tensor, other: Tensor | float) -> Tensor:
    return torch.where(uniform(changed, 0, 1) < chance, changed, other)
