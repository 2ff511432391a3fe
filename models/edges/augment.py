"""Changes that make a few hundred photos look like many, and like video."""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.training.chance import sometimes, uniform
from models.training.codec import quantise_blocks
from models.training.picture import blur


def recolour(image: Tensor) -> Tensor:
    changed = sometimes(0.2, sometimes(0.5, image.roll(1, 1), image.flip(1)), image)
    changed = changed.mean(1, keepdim=True).lerp(changed, uniform(image, -0.1, 1.6).relu()).clamp(0, 1)
    gain = (uniform(image, -0.5, 0.2) + uniform(image, -0.1, 0.1, 3)).exp()
    changed = changed ** uniform(image, -0.4, 0.4).exp() * gain + uniform(image, -0.05, 0.1)
    return sometimes(0.7, changed.clamp(0, 1), image)


def collage(image: Tensor) -> Tensor:
    """New scenes for the teacher to label: another photo blended in, or seen through random shapes."""
    field = F.interpolate(torch.randn_like(image[:, :1, :5, :5]), image.shape[2:], mode="bicubic")
    weight = sometimes(0.5, (60 * (field - 0.4)).sigmoid(), uniform(image, 0, 0.5))
    return sometimes(0.5, image.lerp(image.roll(1, 0), weight), image)


def damage(image: Tensor) -> Tensor:
    """Softness or sharpening, grey or coloured noise, and a codec's blocks."""
    noise = sometimes(0.5, torch.randn_like(image[:, :1]), torch.randn_like(image)) * uniform(image, 0, 0.2) ** 2
    filmed = image.lerp(blur(image, 1), uniform(image, -0.7, 1)) + noise
    coded = sometimes(0.5, quantise_blocks(filmed, uniform(image, 0.003, 0.03)), filmed)
    return sometimes(0.5, coded.clamp(0, 1), image)
