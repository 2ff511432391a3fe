"""Measurements of NCHW pictures, in the forms that ONNX Runtime computes fastest."""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.enhance.curves import LUMA


def tone_of(image: Tensor) -> Tensor:
    """Luma, as one product of matrices."""
    return (LUMA[None].to(image.device) @ image.flatten(2)).reshape(-1, 1, *image.shape[2:])


def peak_of(image: Tensor) -> Tensor:
    red, green, blue = image.chunk(3, 1)
    return red.maximum(green).maximum(blue)


def trough_of(image: Tensor) -> Tensor:
    red, green, blue = image.chunk(3, 1)
    return red.minimum(green).minimum(blue)


def detail_of(image: Tensor, window: int = 3) -> Tensor:
    """Each pixel less the mean of its neighbourhood."""
    return image - F.avg_pool2d(image, window, 1, window // 2, count_include_pad=False)


def normalised(masks: Tensor) -> Tensor:
    """Weights that sum to 1 in each plane. Where a mask is empty, the whole picture stands in for it."""
    weights = masks + 1e-7
    return weights * (1 / weights.sum((2, 3), keepdim=True))


def means(planes: Tensor, weights: Tensor) -> Tensor:
    """[picture][plane][set of weights]."""
    return planes.flatten(2) @ weights.flatten(2).transpose(1, 2)


def masked_mean(image: Tensor, mask: Tensor) -> Tensor:
    return (image * mask).sum((2, 3), keepdim=True) / (mask.sum((2, 3), keepdim=True) + 1e-6)


def histogram(plane: Tensor, edges: Tensor, weights: Tensor | None = None) -> Tensor:
    """For each bin, the share of pixels above it, and in part those within it: [picture][bin][set of weights]."""
    excess = (plane.flatten(2) - edges[:, None]).relu()
    totals = excess.mean(2, keepdim=True) if weights is None else means(excess, weights)
    return (totals[:, :-1] - totals[:, 1:]) / (edges[1:] - edges[:-1])[:, None]


def log_odds(histograms: list[Tensor]) -> Tensor:
    """One row a picture. The ends of a histogram matter most, and this spreads them out."""
    shares = torch.cat([part.flatten(1) for part in histograms], 1)
    return ((shares + 0.003) / (1.003 - shares)).log()
