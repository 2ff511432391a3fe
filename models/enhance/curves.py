"""Tone curves, and the affines that the slice turns back into them.

Between two levels the slice blends two straight lines, which makes a parabola. So a grid can hold any curve that is
given at its levels and halfway between them. A curve here is those samples, along the last axis.
"""

import torch
from torch import Tensor

from models.training.picture import LUMA_WEIGHTS

CELLS = 16
LEVELS = 8
SAMPLES = 2 * LEVELS - 1
GREYS = torch.linspace(0, 1, SAMPLES)
"""The curve that changes nothing."""
LUMA = torch.tensor(LUMA_WEIGHTS)


def _lines() -> tuple[Tensor, Tensor]:
    """Matrices from a curve to each level's slope and offset. Only differences of slope show, so the last is free."""
    samples = torch.eye(SAMPLES)
    at_levels = samples[:, ::2]
    bulges = samples[:, 1::2] - (at_levels[:, :-1] + at_levels[:, 1:]) / 2
    slopes = samples[:, -1:] + 4 * (LEVELS - 1) * bulges @ torch.ones(LEVELS - 1, LEVELS).tril()
    return slopes, at_levels - slopes * GREYS[::2]


def _gains() -> Tensor:
    """A matrix from a curve to its output over its input at each level. At black, that is its slope."""
    gains = torch.eye(SAMPLES)[:, ::2] / GREYS[::2].clamp(min=1e-6)
    gains[:3, 0] = (LEVELS - 1) * torch.tensor([-3.0, 4, -1])
    return gains


TO_SLOPES, TO_OFFSETS = _lines()
TO_GAINS = _gains()
_TO_LUMA = torch.tensor([[*LUMA_WEIGHTS, 0]]).expand(3, 4)
BASIS = torch.stack([_TO_LUMA, torch.tensor([[0.0, 0, 0, 1]]).expand(3, 4), torch.eye(3, 4) - _TO_LUMA]).flatten(1)


def gains(curve: Tensor) -> Tensor:
    return curve @ TO_GAINS.to(curve.device)


def to_terms(curve: Tensor, chroma_gains: Tensor) -> Tensor:
    """For each level, the weights of BASIS: a slope and an offset for luma, and a gain for chroma."""
    return torch.stack([curve @ TO_SLOPES.to(curve.device), curve @ TO_OFFSETS.to(curve.device), chroma_gains], 4)


def to_affines(curve: Tensor, chroma_gains: Tensor) -> Tensor:
    """For each level, the 3 x 4 affine that takes luma along the curve and scales chroma. Grey stays grey."""
    return (to_terms(curve, chroma_gains).flatten(0, 3) @ BASIS.to(curve.device)).reshape(*chroma_gains.shape, 3, 4)


def shoulder(tone: Tensor, gain: Tensor) -> Tensor:
    """Multiplies shadows by `gain`, and rolls off so that white stays white."""
    return gain * tone / (1 + (gain * gain - 1) * tone * tone).sqrt()


def gain_between(tone: Tensor, wanted: Tensor) -> Tensor:
    """The gain with which `shoulder` takes `tone` to `wanted`. Both are strictly between 0 and 1."""
    return wanted / tone * ((1 - tone * tone) / (1 - wanted * wanted)).sqrt()


def ramp(value: Tensor, zero_at: float, one_at: float) -> Tensor:
    return ((value - zero_at) * (1 / (one_at - zero_at))).clamp(0, 1)
