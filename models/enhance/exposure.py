"""The tone curves of a picture with people in it, from the face meter's readings. Levels are luma in 0..1."""

import torch
from torch import Tensor

from models.enhance.cells import between_levels, splat
from models.enhance.curves import GREYS, LEVELS, SAMPLES, gain_between, ramp, shoulder
from models.enhance.measures import masked_mean
from models.enhance.skin import beyond

DIM_FACE = 0.305
"""Up to this level the meter is followed in full. Past it, a lift may be mistaking dark skin for shade."""
DOUBTFUL_SHARE = 0.74
BRIGHTEST_LIFT = 0.55
BRIGHTEST_FACE = 0.69
"""No skin is this bright in good light, so a face above it comes most of the way down whatever the meter reads."""
DARKEST_FACE = 0.2
"""Nor is any this dark, so a face below it is always lifted, and the darker the nearer to DIM_FACE."""
LARGEST_SHOULDER_GAIN = 12
"""Any more, and the parabola between the first two levels would overshoot."""
LARGEST_UNCLIPPED_GAIN = 16
LARGEST_GAIN = 30
HIGHLIGHT = 0.93
"""Nothing is lifted past this level, so nothing is newly clipped."""
ROOM_SHARES = 0.35 * (1 - GREYS) ** 1.5
"""The least of the person's correction that the room gets: enough to hide a halo, and next to none in a window."""


def unveiled(levels: Tensor, veil: Tensor) -> Tensor:
    """Takes haze off, with a toe so that no shadow is crushed."""
    return levels - veil * (0.9 * levels / (veil + 1e-4)).tanh() * (1 - levels) / (1 - veil)


def dim_level(tone: Tensor, faces: Tensor, level: Tensor, area: Tensor) -> Tensor:
    """DIM_FACE, or more for a face that would fall short: one lit from the side, or one smaller than a few cells."""
    spread = masked_mean(((tone + 0.008) / (level + 0.008)).log().abs(), faces)
    return DIM_FACE + 0.08 * ramp(spread, 0.35, 0.6) + 0.03 * ramp(area, 0.012, 0.004)


def wanted_level(level: Tensor, clear: Tensor, dim: Tensor, log_gain: Tensor, area: Tensor) -> Tensor:
    """Where faces at `level`, or at `clear` without their veil, should end up."""
    metered = (clear + 0.004) * beyond(log_gain, 0.04).exp() - 0.004
    # A face that fills the frame is what the camera itself exposed for.
    believed = DOUBTFUL_SHARE * (1 - 0.5 * ramp(area, 0.13, 0.22))
    metered = metered - (1 - believed) * (metered - level.maximum(dim)).relu()
    least = level.clamp(max=BRIGHTEST_LIFT).maximum((3 * DARKEST_FACE - 2 * level).minimum(dim))
    most = level.clamp(min=BRIGHTEST_LIFT) - 0.65 * (level - BRIGHTEST_FACE).relu()
    # The darkest faces are mostly noise, and are lifted only until they can be seen.
    return metered.maximum(least).minimum(most).minimum(0.29 + 2.5 * level)


def person_curves(tone: Tensor, faces: Tensor, level: Tensor, wanted: Tensor, veil: Tensor) -> Tensor:
    """Each cell's curve: takes off the veil, then brings the faces to their level."""
    # Of several faces, one that is already bright enough is not lifted with the others.
    sums = splat(torch.cat([(tone + 0.008).log() * faces, faces], 1), 2.5)
    nearby = ((sums[..., :1] + 1e-5 * (level + 0.008).log()) / (sums[..., 1:] + 1e-5)).exp() - 0.008
    own, clear = (unveiled(part, veil).clamp(0.002, 0.97) for part in (nearby, level))
    enough = gain_between(own, (1.3 * wanted).clamp(max=0.97)).clamp(min=1)
    gain = gain_between(clear, wanted).minimum(enough).clamp(0.4, LARGEST_SHOULDER_GAIN)
    return shoulder(unveiled(GREYS, veil), gain)


def room_curves(scene: Tensor, person: Tensor) -> Tensor:
    """The scene network's curves, kept between a part of the person's correction and all of it."""
    least = GREYS + ROOM_SHARES * (person - GREYS)
    return scene.maximum(least.minimum(person)).minimum(least.maximum(person))


def person_shares(levels: Tensor, faces: Tensor, people: Tensor) -> Tensor:
    """Of the pixels that read each cell and level, the share that is a person's. Faces count many times over.

    Where the room has the person's own levels, no grid can part the two. There the share falls off over much of the
    picture, which looks like a soft light and not like a halo.
    """
    person = torch.maximum(people, (4 * faces).clamp(max=1))
    theirs, others = (splat(levels * part, 0.8) for part in (person + 20 * faces * faces, 1 - person))
    # A level that no pixel reads follows the cell's other levels.
    theirs, others = (part + 0.01 * part.mean(3, keepdim=True) for part in (theirs, others))
    far_theirs, far_others = (splat(part.permute(0, 3, 1, 2), 2.5) for part in (theirs, others))
    return torch.maximum(theirs / (theirs + others + 1e-9), far_theirs / (far_theirs + far_others + 1e-9))


def rising(curve: Tensor, least_slope: Tensor) -> Tensor:
    """Lowers samples until the curve climbs all the way to HIGHLIGHT, since one that falls outlines every edge."""
    tilt = least_slope * GREYS
    lowest = curve.minimum(GREYS.clamp(min=HIGHLIGHT)) - tilt
    for reach in (1, 2, 4, 8):
        lowest = lowest.minimum(lowest @ torch.eye(SAMPLES)[:, (torch.arange(SAMPLES) + reach).clamp(max=SAMPLES - 1)])
    return (lowest + tilt).relu()


def peopled_curves(
    person: Tensor, room: Tensor, shares: Tensor, faces: Tensor, level: Tensor, wanted: Tensor
) -> Tensor:
    curve = rising(room + between_levels(shares) * (person - room), 0.05 + 0.2 * ramp(wanted / level, 10, 3))
    # A face a few levels above black needs more than a shoulder gives. The first parabola is bent until it passes
    # through the face's level, and only on the face itself so far that it clips.
    place = ((LEVELS - 1) * level).clamp(max=0.5)
    middle, end = person[..., 1:2], person[..., 2:3]
    reached = place * end + 4 * place * (1 - place) * (middle - end / 2)
    missing = (wanted - reached).relu() / (4 * place * (1 - place)) * ramp(level, 0.05, 0.03)
    safe, most = (
        missing.minimum((gain / (LEVELS - 1) + end) / 4 - middle) for gain in (LARGEST_UNCLIPPED_GAIN, LARGEST_GAIN)
    )
    on_face = ramp(splat(faces, 0.8), 0.05, 0.4)
    return curve + (shares[..., :1] * safe + on_face * (most - safe)) * torch.eye(SAMPLES)[1]
