"""What bad light, a camera and a codec do to a well-lit picture."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from models.training.chance import sometimes, uniform
from models.training.codec import quantise_blocks
from models.training.picture import blur, coordinates, luma, mean


def any_exposure(image: Tensor) -> Tensor:
    """Stops of error, from nearly black to overexposed."""
    return sometimes(0.9, -0.8 - 6.5 * uniform(image, 0, 1) ** 1.3, uniform(image, 0.8, 1.8))


def uneven_light(image: Tensor) -> Tensor:
    """Stops of uneven light: a smooth field, and backlight that follows the picture's own bright regions."""
    side = image.shape[2]
    field = F.interpolate(torch.randn_like(image[:, :1, :3, :3]), side // 2, mode="bicubic")
    tone = luma(image)
    small = F.avg_pool2d(tone, 2)
    local = blur(small, 3)
    variance = (blur(small * small, 3) - local * local).relu()
    slope = variance / (variance + 0.01)  # A guided filter, which keeps halos out of the pairs.
    coarse = torch.cat([field, blur(slope, 3), blur(local * (1 - slope), 3)], 1)
    field, slope, offset = F.interpolate(coarse, side, mode="bilinear").chunk(3, 1)
    backlight = (slope * tone + offset - mean(tone)) * sometimes(0.5, uniform(tone, 0, 5), 0)
    return field * sometimes(0.4, uniform(tone, 0, 0.6), 0) + backlight


def one_sided_light(image: Tensor) -> Tensor:
    """Stops of light that reaches only one side of the frame, most often the left or the right."""
    across, down = coordinates(image.shape[2], image.shape[3], image.device)
    angle = sometimes(0.6, math.pi * uniform(image, 0, 2).floor(), uniform(image, 0, 2 * math.pi))
    distance = across * angle.cos() + down * angle.sin() + uniform(image, -0.35, 0.35)
    return (distance * uniform(image, 1.2, 4).exp()).sigmoid() * uniform(image, -5, -2)


def expose(image: Tensor, stops: Tensor) -> Tensor:
    """Undoes a random camera curve, changes the light, and develops the picture again."""
    toe, shoulder = uniform(image, -9, -4).exp(), uniform(image, 0, 0.85)
    black, white = toe ** (1 / 2.3), (1 + toe) ** (1 / 2.3)
    light = (power(black + image * (white - black), 2.3) - toe).relu()
    light = light / (1 - shoulder * light) * stops.exp2()
    return ((power(light / (1 + shoulder * light) + toe, 1 / 2.3) - black) / (white - black)).clamp(0, 1)


def power(image: Tensor, exponent: Tensor | float) -> Tensor:
    """Several times as fast on a CPU as `**`."""
    return (image.clamp(min=1e-9).log() * exponent).exp()


def starved(image: Tensor) -> Tensor:
    """Short of light, a camera drains colour along with its noise, and misjudges white and each channel's black."""
    darkness = (1 - mean(image) / 0.2).relu()
    drained = image.lerp(luma(image), darkness * uniform(image, 0, 0.3))
    return (
        drained * (1 + darkness * uniform(image, -0.1, 0.1, 3)) + darkness * uniform(image, -1.5, 1, 3) / 255
    ).relu()


def haze(image: Tensor) -> Tensor:
    return image.lerp(mean(image) + uniform(image, -0.1, 0.2), uniform(image, 0.35, 0.6)).clamp(0, 1)


def compress(image: Tensor) -> Tensor:
    """Quantises luma and chroma in 8 x 8 blocks, as a codec does."""
    tone = luma(image)
    coded = quantise_blocks(torch.cat([tone, image - tone], 1), uniform(image, 0.002, 0.012))
    return coded[:, :1] + coded[:, 1:]


def record(image: Tensor) -> Tensor:
    """What is left of sensor noise and codec damage in an 8-bit thumbnail."""
    recorded = image + torch.randn_like(image[:1]) * uniform(image, 0, 0.08) ** 2
    damaged = torch.randperm(len(image), device=image.device)[: len(image) // 4]
    recorded[damaged] = compress(recorded[damaged])
    return (recorded.clamp(0, 1) * 255).round() / 255


def rectangles(like: Tensor, smallest: float, largest: float) -> Tensor:
    """One mask a picture, with sides between these shares of the frame's."""
    across, down = (
        (axis - uniform(like, -1, 1)).abs() < uniform(like, smallest, largest)
        for axis in coordinates(like.shape[2], like.shape[3], like.device)
    )
    return (across & down).to(like.dtype)
