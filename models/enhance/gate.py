"""The gate that tells camera pictures from titles, slides, screens and a covered lens."""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.enhance.measures import detail_of, histogram, log_odds, tone_of
from models.enhance.perceptron import Perceptron

GATE_SIDE = 128
TONES = torch.linspace(0, 0.9, 15)
"""Of the square root of luma."""
CURVATURES = torch.linspace(-8.8, -0.9, 11)
"""Of the logarithm of how far a pixel's luma is from its neighbours'."""
SCALES = 4


def statistics(image: Tensor) -> Tensor:
    """Graphics are either flat or sharp, a covered lens has nothing but grain, and a camera's picture has shading."""
    pyramid = [tone_of(image)]
    for _ in range(SCALES - 1):
        pyramid.append(F.avg_pool2d(pyramid[-1], 2))
    curvatures = [histogram((detail_of(tone).abs() + 1e-4).log(), CURVATURES) for tone in pyramid]
    return log_odds([histogram(pyramid[1].sqrt(), TONES), *curvatures])


class ProgrammeGate(Perceptron):
    """Gives the log odds that a picture is to pass unchanged."""

    def __init__(self) -> None:
        super().__init__(len(TONES) - 1 + SCALES * (len(CURVATURES) - 1), 64, 1)
