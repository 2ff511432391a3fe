"""Tints, and the tint of skin. Colours are NCHW, with any height and width."""

import torch
from torch import Tensor

from models.training.picture import luma

SKIN_TINT = torch.tensor([0.25, -0.14]).view(1, 2, 1, 1)
"""The middle of the tints that faces have in white light."""


def tint(colour: Tensor) -> Tensor:
    """Log red over green and blue over green, which exposure does not change."""
    red, green, blue = (colour + 0.5 / 255).log().chunk(3, 1)
    return torch.cat([red - green, blue - green], 1)


def tint_gains(change: Tensor) -> Tensor:
    """The gains of red, green and blue that add `change` to a tint, and keep the luma of grey."""
    red, blue = change.exp().chunk(2, 1)
    colour = torch.cat([red, torch.ones_like(red), blue], 1)
    return colour / luma(colour)


def beyond(vector: Tensor, radius: float) -> Tensor:
    """The part of each vector, along the channels, that lies outside a circle."""
    return vector * (1 - radius / (vector.square().sum(1, keepdim=True) + 1e-8).sqrt()).relu()


def beyond_skin(face_tint: Tensor, radius: float) -> Tensor:
    return beyond(face_tint - SKIN_TINT, radius)
