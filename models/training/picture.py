"""Small operations on NCHW batches of RGB pictures in 0..1."""

import torch
import torch.nn.functional as F
from torch import Tensor

LUMA_WEIGHTS = (0.299, 0.587, 0.114)


def luma(image: Tensor) -> Tensor:
    red, green, blue = LUMA_WEIGHTS
    return red * image[:, :1] + green * image[:, 1:2] + blue * image[:, 2:]


def mean(image: Tensor) -> Tensor:
    return image.mean((1, 2, 3), keepdim=True)


def blur(image: Tensor, radius: int) -> Tensor:
    """A box blur, as two passes that each cost the same per pixel as a copy per tap."""
    height, width = image.shape[2:]
    taps = 2 * radius + 1
    padded = F.pad(image, (radius,) * 4, "replicate")
    rows = sum((padded[:, :, tap : tap + height] for tap in range(1, taps)), padded[:, :, :height])
    return sum((rows[..., tap : tap + width] for tap in range(1, taps)), rows[..., :width]) / taps**2


def coordinates(height: int, width: int, device: torch.device | None = None) -> tuple[Tensor, Tensor]:
    """Pixel centres across (1 x width) and down (height x 1), with the frame's edges at -1 and 1."""
    across, down = ((2 * torch.arange(count, device=device) + 1) / count - 1 for count in (width, height))
    return across[None], down[:, None]
