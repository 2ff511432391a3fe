"""How much colour a lifted picture keeps, and its white balance."""

import torch
from torch import Tensor

from models.enhance.cells import splat
from models.enhance.curves import LUMA, gains, ramp
from models.enhance.measures import peak_of
from models.enhance.skin import SKIN_TINT, beyond, tint, tint_gains
from models.training.picture import luma

CHROMA_POWER = 0.8
"""Cameras' curves make shadows more saturated than they would be in light, so chroma gains less than luma does."""
SKIN_RADIUS, NIGHT_SKIN_RADIUS = 0.22, 0.08
"""How far from SKIN_TINT a lifted face may be. The greater the lift, the less its own colour is believed."""


def peopled_chroma(curve: Tensor, image: Tensor, tone: Tensor, levels: Tensor) -> Tensor:
    """Chroma gains, held to those at which the stronger colours at each cell and level do not clip."""
    excess = peak_of(image) - tone
    weights = levels * (excess * excess)
    strong = splat(weights * excess, 1.5) / (splat(weights, 1.5) + 1e-6)
    limits = (0.95 - curve[..., ::2]) / (1.15 * strong + 1e-3)
    return (CHROMA_POWER * gains(curve).clamp(min=1).log()).exp().minimum(limits.clamp(min=1))


def largest_chroma_gain(image: Tensor, tone: Tensor) -> Tensor:
    """Where a whole picture has only a level or two of colour, that colour is the codec's rounding."""
    chroma = image - tone
    variation = (chroma - chroma.mean((2, 3), keepdim=True)).abs().mean((1, 2, 3), keepdim=True)
    return 2.5 + 255 * 8 * (variation - 0.4 / 255).relu()


def corrections(colour: Tensor, casts: Tensor, lift: Tensor, largest_chroma: Tensor, amount: Tensor) -> Tensor:
    """[picture][person, room][3][3], from the faces' mean colour and the meter's casts.

    Near darkness can leave a face with one channel, which no gain restores. Such a face is mixed with its own luma in
    the colour of skin, until it is within reach of skin, and the room with grey.
    """
    # These act after the chroma gain, which has already taken some of the colour, and of the cast.
    lift = lift.clamp(min=1)
    kept = (lift**CHROMA_POWER).minimum(largest_chroma) / lift
    colour, casts = luma(colour) + kept * (colour - luma(colour)) + 1e-4, kept * casts
    person_cast, room_cast = (0.9 * beyond(cast, 0.03).clamp(-0.45, 0.45) for cast in casts.chunk(2, 1))
    person_gains, room_gains = (tint_gains(-amount * cast) for cast in (person_cast, (person_cast + room_cast) / 2))
    person_gains = person_gains * luma(colour) / luma(colour * person_gains)
    skin, shares = tint_gains(SKIN_TINT), torch.linspace(0.025, 0.975, 20)
    mixed = colour * person_gains / luma(colour) * (1 - shares) + skin * shares
    radius = SKIN_RADIUS + (NIGHT_SKIN_RADIUS - SKIN_RADIUS) * ramp(lift, 4, 14)
    too_far = ramp((tint(mixed) - SKIN_TINT).square().sum(1, keepdim=True).sqrt() - radius, 0, 0.04)
    share = amount * ramp(lift, 1.15, 1.6) * too_far.mean(3, keepdim=True)

    def matrix(channel_gains: Tensor, towards: Tensor) -> Tensor:
        return ((1 - share) * channel_gains * torch.eye(3)[:, None] + share * towards * LUMA).transpose(1, 2)

    return torch.cat([matrix(person_gains, skin), matrix(room_gains, torch.ones_like(skin))], 1)
