"""The face meter: how the light on the people is wrong.

It reads statistics and not pixels, because a few hundred faces would be learned by heart. Dark skin in good light
has highlights, and bright eyes, teeth or clothes; a face in shadow has none, whatever its tone.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.enhance.curves import ramp
from models.enhance.perceptron import Perceptron, share_above
from models.enhance.skin import tint
from models.training.picture import luma

METER_SIDE = 128
TONES = torch.linspace(0.05, 1, 14)
"""Of the square root of luma."""
FACE_RATIOS = torch.tensor([-2.0, -1.5, -1.1, -0.8, -0.55, -0.35, -0.15, 0, 0.15, 0.3, 0.45, 0.6, 0.8, 1.1, 1.5])
"""Of the logarithm of luma over the face's."""
CONTRASTS = torch.tensor([-0.6, -0.3, -0.15, -0.05, 0.05, 0.12, 0.25, 0.5])
"""Of the logarithm of luma over its neighbours'."""
STATISTICS = 151
READINGS = 6


def masked_mean(image: Tensor, mask: Tensor) -> Tensor:
    return (image * mask).mean((2, 3), keepdim=True) / (mask.mean((2, 3), keepdim=True) + 1e-7)


def statistics(image: Tensor, faces: Tensor, people: Tensor) -> Tensor:
    """Tones and colours of the faces, of the rest of the people, and of the room. `faces` peaks at 1."""
    tone = luma(image)
    body = people * (1 - faces)
    # A face's rim may be hair or wall, and so may a body's. Where a region is missing, the frame stands in for it.
    regions = torch.cat([faces**3, ramp(body, 0.6, 1), ramp(people + faces, 0.4, 0)], 1)
    areas = regions.mean((2, 3))
    weights = (regions + 1e-6).flatten(2).transpose(1, 2)
    weights = weights / weights.sum(1, keepdim=True)
    log_tone = (tone + 0.008).log()
    log_level = (tone.flatten(2) @ weights[..., :1] + 0.008).log()[..., None]
    contrast = log_tone - F.avg_pool2d(log_tone, 5, 1, 2, count_include_pad=False)
    histograms = [
        share_above(tone.sqrt(), TONES, weights),
        share_above(log_tone - log_level, FACE_RATIOS, weights),
        share_above(contrast, CONTRASTS, weights[..., :1]),
    ]

    # Each weighting is a classic guess at the light: grey world, white patch, shadows, grey edge and grey pixels.
    colours, small = F.avg_pool2d(image, 2), 4 * F.avg_pool2d(weights.transpose(1, 2).reshape(regions.shape), 2)
    tone, peak = luma(colours) + 0.008, colours.amax(1, keepdim=True)
    saturation = (peak - colours.amin(1, keepdim=True)) / (peak + 0.02)
    bright = tone * tone * ramp(peak, 1, 0.94)
    edges = (colours - F.avg_pool2d(colours, 3, 1, 1, count_include_pad=False)).abs()
    favoured = [1 / tone, 1 / (tone * tone * tone), bright * bright, (-6 * saturation).exp(), (-20 * saturation).exp()]
    guesses = torch.cat([colours, edges, *(colours * weight for weight in favoured)], 1)
    sums = (guesses.flatten(2) @ small.flatten(2).transpose(1, 2)).reshape(len(image), -1, 3, 3).transpose(1, 2)
    tints = tint(sums / (sums.sum(1, keepdim=True) + 1e-20)).clamp(-1, 1)
    spread = torch.cat([saturation, saturation * saturation, ramp(peak, 0.94, 1)], 1).flatten(2) @ small.flatten(2).transpose(1, 2)

    # The ends of a histogram matter most, and a logarithm spreads them out.
    shares = torch.cat([part.flatten(1) for part in histograms], 1)
    tails = ((shares + 0.003) / (1.003 - shares)).log()
    others = [tints, spread, log_level, log_level.exp(), (areas + 0.003).log()]
    return torch.cat([tails, *(part.flatten(1) for part in others)], 1)


class FaceMeter(Perceptron):
    """Reads the log gain that the faces need, the level of any veil, and the tints of the people's and room's light."""

    def __init__(self) -> None:
        super().__init__(STATISTICS, 192, READINGS)
