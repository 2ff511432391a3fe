"""The face meter: how the light on the people is wrong.

It reads statistics and not pixels, because a few hundred faces would be learned by heart. Dark skin in good light
has highlights, and bright eyes, teeth or clothes; a face in shadow has none, whatever its tone.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.enhance.curves import ramp
from models.enhance.measures import (
    detail_of,
    histogram,
    log_odds,
    masked_mean,
    means,
    normalised,
    peak_of,
    tone_of,
    trough_of,
)
from models.enhance.perceptron import Perceptron
from models.enhance.skin import tint

METER_SIDE = 128
TONES = torch.linspace(0.05, 1, 14)
"""Of the square root of luma."""
FACE_RATIOS = torch.tensor([-2.2, -1.5, -1, -0.6, -0.3, 0, 0.2, 0.4, 0.6, 0.9, 1.3, 1.8])
"""Of the logarithm of luma over the face's."""
CONTRASTS = torch.tensor([-0.7, -0.3, -0.1, 0.03, 0.15, 0.3, 0.6])
"""Of the logarithm of luma over its neighbours'."""
STATISTICS = 134
READINGS = 6


def light_guesses(image: Tensor, regions: Tensor) -> list[Tensor]:
    """Tints under classic weightings (grey world, grey edge, shadows, white patch, grey pixels), and saturation."""
    tone, peak = tone_of(image) + 0.008, peak_of(image)
    saturation, clipped = (peak - trough_of(image)) / (peak + 0.02), ramp(peak, 0.94, 1)
    dim, bright = 1 / tone, tone * tone * (1 - clipped)
    favoured = [dim, dim * dim * dim, bright * bright, (-6 * saturation).exp(), (-20 * saturation).exp()]
    guesses = torch.cat([image, detail_of(image).abs(), *(image * weight for weight in favoured)], 1)
    colours = means(guesses, regions).reshape(-1, 2 + len(favoured), 3, 3).transpose(1, 2)
    tints = tint(colours / (colours.sum(1, keepdim=True) + 1e-20)).clamp(-1, 1)
    return [tints, means(torch.cat([saturation, saturation * saturation, clipped], 1), regions)]


def face_level(image: Tensor, faces: Tensor) -> Tensor:
    """Nearly the median of the faces' luma, which rim light, glasses or a window beside a cheek do not sway."""
    tones, weights = (tone_of(image) + 0.008).log(), faces * faces * faces
    level = masked_mean(tones, weights)
    for _ in range(2):
        level = masked_mean(tones, weights / ((tones - level).abs() + 0.1))
    return (level.exp() - 0.008).clamp(min=0.002)


def statistics(image: Tensor, faces: Tensor, people: Tensor, level: Tensor) -> Tensor:
    """Tones and colours of the faces, of the rest of the people, and of the room. `faces` peaks at 1."""
    small, small_faces, small_people = (F.avg_pool2d(part, 2) for part in (image, faces, people))
    # A face's rim may be hair or wall, and so may a body's.
    body, room = ramp(small_people * (1 - small_faces), 0.6, 1), ramp(small_people + small_faces, 0.4, 0)
    masks = torch.cat([small_faces * small_faces * small_faces, body, room], 1)
    regions, face = normalised(masks), normalised(faces * faces * faces)

    tone, small_tone = tone_of(image), tone_of(small)
    log_level = (level + 0.008).log()
    ratios, small_ratios = ((part + 0.008).log() - log_level for part in (tone, small_tone))
    histograms = [
        histogram(small_tone.sqrt(), TONES, regions),
        histogram(small_ratios, FACE_RATIOS, regions[:, 1:]),
        histogram(ratios, FACE_RATIOS, face),
        histogram(detail_of(ratios, 5), CONTRASTS, face),
    ]
    others = [*light_guesses(small, regions), log_level, level, (masks.mean((2, 3)) + 0.003).log()]
    return torch.cat([log_odds(histograms), *(part.flatten(1) for part in others)], 1)


class FaceMeter(Perceptron):
    """Reads the log gain that the faces need, the level of any veil, and the tints of the people's and room's light."""

    def __init__(self) -> None:
        super().__init__(STATISTICS, 128, READINGS)
