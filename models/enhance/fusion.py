"""Exposure fusion (Mertens et al. 2007), which turns any scene into a pair like the rendered ones."""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.enhance.degradations import power
from models.training.picture import blur, luma, mean

BRACKET_STOPS = (-2, 0, 2)
KEY = 0.08
"""The geometric mean of the light in a bracket's middle exposure."""


def to_light(image: Tensor) -> Tensor:
    return torch.where(image < 0.04045, image / 12.92, power((image + 0.055) / 1.055, 2.4))


def to_srgb(light: Tensor) -> Tensor:
    return torch.where(light < 0.0031308, light * 12.92, 1.055 * power(light, 1 / 2.4) - 0.055).clamp(0, 1)


def metered(light: Tensor) -> Tensor:
    return light * (KEY / mean((luma(light) + 1e-4).log()).exp())


def merit(image: Tensor) -> Tensor:
    """Contrast, times saturation, times nearness to mid-grey."""
    tone = luma(image)
    saturation = (image - image.mean(1, keepdim=True)).square().sum(1, keepdim=True).sqrt()
    exposedness = ((image - 0.5).square().sum(1, keepdim=True) / -0.08).exp()
    return (tone - blur(tone, 1)).abs() * saturation * exposedness + 1e-12


def blend(brackets: Tensor, weights: Tensor) -> Tensor:
    """Mixes the exposures band by band, so that no seam shows. Each picture's exposures lie along its channels."""

    def mix(bands: Tensor) -> Tensor:
        return (torch.unflatten(bands, 1, (-1, 3)) * weights[:, :, None]).sum(1)

    def doubled(image: Tensor) -> Tensor:
        return F.interpolate(image, brackets.shape[2:], mode="bilinear")

    if min(brackets.shape[2:]) == 1:
        return mix(brackets)
    coarse, coarse_weights = (F.avg_pool2d(blur(part, 1), 2) for part in (brackets, weights))
    return mix(brackets - doubled(coarse)) + doubled(blend(coarse, coarse_weights))


def fuse(light: Tensor) -> Tensor:
    """One picture from a bracket of a metered scene."""
    bracket = [to_srgb(light * 2**stops) for stops in BRACKET_STOPS]
    weights = torch.cat([merit(image) for image in bracket], 1)
    return blend(torch.cat(bracket, 1), weights / weights.sum(1, keepdim=True)).clamp(0, 1)
