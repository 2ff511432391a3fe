"""The gate that tells camera pictures from titles, slides, screens and a covered lens."""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.enhance.perceptron import Perceptron, share_above
from models.training.picture import luma

GATE_SIDE = 128
TONES = torch.linspace(0.04, 0.9, 14)
"""Of the square root of luma."""
CURVATURES = torch.linspace(-8.5, -1.2, 12)
"""Of the logarithm of how far a pixel's luma is from its neighbours'."""
SCALES = (1, 2, 4, 8)


def statistics(image: Tensor) -> Tensor:
    """Graphics are either flat or sharp, a covered lens has nothing but grain, and a camera's picture has shading."""
    tone = luma(image)
    planes = [(F.avg_pool2d(tone, 2).sqrt(), TONES)]
    for scale in SCALES:
        small = F.avg_pool2d(tone, scale)
        curvature = (small - F.avg_pool2d(small, 3, 1, 1, count_include_pad=False)).abs()
        planes.append(((curvature + 1e-4).log(), CURVATURES))
    histograms = [share_above(plane, knots, torch.ones(plane[0].numel(), 1)) / plane[0].numel() for plane, knots in planes]
    shares = torch.cat(histograms, 1).flatten(1)
    return ((shares + 0.003) / (1.003 - shares)).log()


class ProgrammeGate(Perceptron):
    """Gives the log odds that a picture is to pass unchanged."""

    def __init__(self) -> None:
        super().__init__(len(TONES) + len(SCALES) * len(CURVATURES), 64, 1)
