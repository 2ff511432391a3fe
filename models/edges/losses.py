"""Class-balanced cross-entropy, on the fused output and on every side output."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

EDGE_WEIGHT = 10.0
"""Background outnumbers edges about 55 to 1, but a weight that large draws thick, saturated lines."""
SIDE_WEIGHT = 0.1


@dataclass(frozen=True)
class Target:
    """How much each pixel counts as an edge, and how much as background."""

    edge: Tensor
    background: Tensor


def annotated(share: Tensor) -> Target:
    return Target(EDGE_WEIGHT * share, 1 - share)


def taught(probability: Tensor) -> Target:
    """The teacher learned from balanced classes, so its output is not weighted again."""
    return Target(probability, 1 - probability)


def cross_entropy(logits: Tensor, target: Target) -> Tensor:
    return ((target.edge + target.background) * F.softplus(logits) - target.edge * logits).mean()


def nested_loss(outputs: Sequence[Tensor], target: Target) -> Tensor:
    fused, *sides = (cross_entropy(logits.float(), target) for logits in outputs)
    return fused + SIDE_WEIGHT * sum(sides)
