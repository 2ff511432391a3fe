"""The built-in model: one bilateral grid from a thumbnail, its faces and its people.

With nobody in view, the grid is the scene network's. With somebody, the face meter sets the person's curve and the
white balance, and the room follows the scene network only as far as the person is lifted.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from models.enhance import gate, meter
from models.enhance.curves import CELLS, GREYS, LEVELS, LUMA, SAMPLES, gain_between, gains, ramp, shoulder, to_affines
from models.enhance.meter import masked_mean
from models.enhance.overlays import keep_overlays
from models.enhance.scene import SceneNet, at_every_cell
from models.enhance.skin import SKIN_TINT, beyond, beyond_skin, tint, tint_gains
from models.training.picture import luma

THUMBNAIL_SIDE = 256
LARGEST_FACE_GAIN = 12
"""Any more, and the parabola between the first two levels would overshoot."""
BRIGHTEST_LIFT = 0.58
"""No face is lifted past this level."""
ROOM_SHARE = 0.3
"""The least share of the person's correction that the room gets, so that no halo shows where the two are alike."""


def blurring(deviation: float) -> Tensor:
    cells = torch.arange(CELLS)
    weights = (-0.5 * ((cells[:, None] - cells) / deviation) ** 2).exp()
    return weights / weights.sum(1, keepdim=True)


def blurred(cells: Tensor, deviation: float) -> Tensor:
    """A Gaussian blur of NCHW planes that have the grid's size."""
    return blurring(deviation) @ cells @ blurring(deviation).t()


def to_cells(planes: Tensor) -> Tensor:
    return F.avg_pool2d(planes, planes.shape[2] // CELLS)


def last(planes: Tensor) -> Tensor:
    """From NCHW to the grid's order."""
    return planes.permute(0, 2, 3, 1)


def at_levels(tone: Tensor) -> Tensor:
    """How much each pixel reads each level."""
    return (1 - ((LEVELS - 1) * tone - torch.arange(LEVELS).view(1, -1, 1, 1)).abs()).relu()


def person_curves(tone: Tensor, faces: Tensor, log_gain: Tensor, veil: Tensor) -> Tensor:
    """Each cell's curve: takes off the veil, then brings the faces to their level."""

    def unveiled(levels: Tensor) -> Tensor:
        return levels - veil * (0.9 * levels / (veil + 1e-4)).tanh() * (1 - levels) / (1 - veil)

    level = masked_mean(tone, faces)
    veil = (veil - 0.012).relu().minimum(0.6 * level)
    clear = unveiled(level).clamp(0.004, 0.97)
    wanted = (clear + 0.004) * beyond(log_gain, 0.04).exp() - 0.004
    wanted = wanted.minimum(level.clamp(min=BRIGHTEST_LIFT)).maximum(level.clamp(max=BRIGHTEST_LIFT)).clamp(0.004, 0.97)
    # Of several faces, one that is already bright enough is not lifted with the others.
    nearby = blurred(to_cells(torch.cat([tone * faces, faces], 1)), 2.5) + 1e-5 * torch.cat([level, level * 0 + 1], 1)
    own = unveiled(nearby[:, :1] / nearby[:, 1:]).clamp(0.004, 0.97)
    enough = gain_between(own, (1.15 * wanted).clamp(max=0.97)).clamp(min=1)
    gain = gain_between(clear, wanted).minimum(enough).clamp(0.4, LARGEST_FACE_GAIN)
    return shoulder(unveiled(GREYS), last(gain))


def person_shares(levels: Tensor, faces: Tensor, people: Tensor) -> Tensor:
    """Of the pixels that read each cell and level, the share that is a person's. Faces count several times over."""
    person = torch.maximum(people, (4 * faces).clamp(max=1))
    theirs, others = (blurred(to_cells(levels * part), 0.8) for part in (person + 6 * faces, 1 - person))
    # A level that no pixel reads follows the cell's other levels.
    theirs, others = (part + 0.02 * part.mean(1, keepdim=True) for part in (theirs, others))
    return last(theirs / (theirs + others + 1e-9))


def between_levels(values: Tensor) -> Tensor:
    """From a value for each level to one for each sample of a curve."""
    return values @ (1 - (torch.arange(SAMPLES) / 2 - torch.arange(LEVELS)[:, None]).abs()).relu()


def rising(curve: Tensor) -> Tensor:
    """Lowers each sample to the least of those after it, since a curve that falls would outline every edge."""
    limits = [curve[..., -1:]]
    for sample in range(SAMPLES - 2, -1, -1):
        limits.append(torch.minimum(curve[..., sample : sample + 1], limits[-1] - 0.15 / (SAMPLES - 1)))
    return torch.cat(limits[::-1], 3).relu()


def chroma_limits(curve: Tensor, image: Tensor, levels: Tensor) -> Tensor:
    """The largest chroma gain, for each cell and level, at which the stronger colours found there do not clip."""
    excess = image.amax(1, keepdim=True) - luma(image)
    weights = levels * excess * excess
    strong = last(blurred(to_cells(weights * excess), 1.5) / (blurred(to_cells(weights), 1.5) + 1e-6))
    return ((0.96 - curve[..., ::2]) / (1.1 * strong + 1e-3)).clamp(min=1)


def colour_corrections(colour: Tensor, casts: Tensor, lift: Tensor, amount: Tensor) -> tuple[Tensor, Tensor]:
    """3 x 3 matrices for the person and the room, from the faces' mean colour and the meter's casts.

    Near darkness can leave a face with one channel, which no gain restores. Such a face is mixed with its own luma in
    the colour of skin, until it is within reach of skin, and the room with grey.
    """
    person_cast, room_cast = (beyond(cast, 0.015).clamp(-0.45, 0.45) for cast in casts.split(2, 1))
    person_gains, room_gains = (tint_gains(-amount * cast) for cast in (person_cast, (person_cast + room_cast) / 2))
    person_gains = person_gains * luma(colour + 1e-4) / luma((colour + 1e-4) * person_gains)
    skin = tint_gains(SKIN_TINT)
    balanced = (colour + 1e-4) * person_gains
    shares = torch.linspace(0.025, 0.975, 20)
    mixed = (balanced / luma(balanced)) * (1 - shares) + skin * shares
    too_far = ramp(beyond_skin(tint(mixed), 0.25).square().sum(1, keepdim=True), 0, 0.002)
    share = amount * ramp(lift, 1.15, 1.6) * too_far.mean(3, keepdim=True)

    def matrix(channel_gains: Tensor, towards: Tensor) -> Tensor:
        return ((1 - share) * channel_gains * torch.eye(3)[:, None] + share * towards * LUMA).transpose(1, 2)

    return matrix(person_gains, skin), matrix(room_gains, torch.ones_like(skin))


class HdrNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scene, self.meter, self.gate = SceneNet(), meter.FaceMeter(), gate.ProgrammeGate()

    def forward(self, image: Tensor, faces: Tensor, people: Tensor, white_balance: Tensor) -> Tensor:
        image, faces, people = (F.avg_pool2d(part, 2) for part in (image, faces, people))
        presence = faces.amax((2, 3), keepdim=True)
        faces = faces / presence.clamp(min=1e-4)
        # A face of a few pixels is no subject, and cannot be metered.
        presence = presence * ramp(faces.mean((2, 3), keepdim=True), 0.0003, 0.001)
        filmed = ramp(self.gate(gate.statistics(image)), 1.5, -1.5)[..., None, None]
        log_gain, veil, casts = self.meter(meter.statistics(image, faces, people))[..., None, None].split([1, 1, 4], 1)
        small, small_faces, small_people = (F.avg_pool2d(part, 2) for part in (image, faces, people))
        scene, saturation = map(at_every_cell, self.scene(small))

        tone = luma(small)
        levels = at_levels(tone)
        person = person_curves(tone, small_faces, log_gain, veil)
        least = GREYS + ROOM_SHARE * (person - GREYS)
        room = scene.maximum(least.minimum(person)).minimum(least.maximum(person))
        shares = person_shares(levels, small_faces, small_people)
        peopled = rising(room + between_levels(shares) * (person - room))
        peopled_chroma = gains(peopled).clamp(min=1).minimum(chroma_limits(peopled, small, levels))

        curve = scene + presence * (peopled - scene)
        scene_chroma = gains(scene) * saturation
        chroma = scene_chroma + presence * (peopled_chroma - scene_chroma)
        # Over a graphic, only a person is corrected.
        applied = filmed + (1 - filmed) * presence * shares
        tones = to_affines(GREYS + between_levels(applied) * (curve - GREYS), 1 + applied * (chroma - 1))

        colour = masked_mean(small, small_faces)
        for_person, for_room = colour_corrections(colour, casts, log_gain.exp(), white_balance.view(-1, 1, 1, 1))
        # White stays white, and no channel is pushed into clipping.
        reach = presence * applied * ramp(curve[..., ::2], 0.98, 0.72)
        changes = torch.cat([for_person, for_room], 1).flatten(2) - torch.eye(3).flatten()
        mixes = (torch.stack([reach * shares, reach * (1 - shares)], 4).flatten(1, 3) @ changes).reshape(-1, 3, 3)
        tones = tones.reshape(-1, 3, 4)
        return keep_overlays((tones + mixes @ tones).reshape(-1, CELLS, CELLS, LEVELS, 3, 4), image)
