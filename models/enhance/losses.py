"""What training asks of a grid."""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.enhance.batches import Batch
from models.enhance.degradations import record, rectangles
from models.enhance.network import HdrNet
from models.enhance.slice import slice_unclamped
from models.training.chance import sometimes, uniform
from models.training.device import mixed_precision
from models.training.picture import luma

BLUNDER_WEIGHT = 3.0
"""Of the squared error. Where a picture may or may not be badly lit, it makes half a correction the best bet."""
COLOURFULNESS_WEIGHT = 0.65
ROUGHNESS_WEIGHT = 0.03
REVERSAL_WEIGHT = 0.3
STEADINESS_WEIGHT = 0.5
TWIN_SHARE = 6
"""One picture in this many is seen a second time, after a pan and perhaps with a lamp switched on."""
STRIDE = 4
LARGEST_GRAIN = 3 / 255


def sampled(image: Tensor) -> Tensor:
    """One pixel in sixteen, which is plenty to judge a grid by."""
    return image[..., STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE].contiguous()


def rms(difference: Tensor) -> Tensor:
    return (difference.square().mean((1, 2, 3)) + 1e-5).sqrt()


def softly_clamped(image: Tensor) -> Tensor:
    """Keeps a little gradient beyond 0 and 1."""
    return image.clamp(0, 1).lerp(image, 0.1)


def colourfulness(image: Tensor) -> Tensor:
    """Pixel error alone prefers too little colour wherever it is unsure. Pooled, so that noise does not count."""
    return rms(F.avg_pool2d(image - luma(image), 4))


def roughness(grid: Tensor) -> Tensor:
    """Change between neighbouring cells, which shows as halos across space and as banding across levels."""
    unit = grid / grid.detach().abs().amax((1, 2, 3, 4, 5), keepdim=True).clamp(min=1)
    down, across, bend = (unit.diff(order, axis).square().mean() for order, axis in ((1, 1), (1, 2), (2, 3)))
    return 12 * (down + across + 0.05 * bend)  # A dark frame needs a curve that bends hard.


def reversal(grid: Tensor) -> Tensor:
    """How far each cell's curve for greys falls below its own earlier peak, which would show as solarised light."""
    steps = 4 * (grid.shape[3] - 1) + 1
    green = grid[..., 1, :].flatten(1, 2)
    slope, offset = (
        F.interpolate(part, steps, mode="linear", align_corners=True) for part in (green[..., :3].sum(3), green[..., 3])
    )
    curve = softly_clamped(slope * torch.linspace(0, 1, steps, device=grid.device) + offset)
    return (curve.cummax(2).values - curve).mean()


def panned(image: Tensor, pixels: int) -> Tensor:
    return F.pad(image, (0, pixels, 0, 0), "reflect")[..., pixels:]


def training_loss(network: HdrNet, batch: Batch) -> Tensor:
    seen = record(batch.source)
    twins = torch.multinomial(1.1 - batch.leave_alone.float(), len(seen) // TWIN_SHARE)
    pan = int(torch.randint(1, 4, ()))
    lamps = sometimes(0.6, rectangles(seen[twins], 0.04, 0.15), 0)
    seen_later = panned(seen[twins], STRIDE * pan).lerp(uniform(lamps, 0.85, 1, 3), lamps)
    with mixed_precision(seen.device):
        grids = network.predict(torch.cat([seen, seen_later]))
    source, target = sampled(batch.source), sampled(batch.target)
    # The frame is noisier than its thumbnail. Codec damage is left out, or the grid would dull colour to hide it.
    grain = uniform(source, 0, LARGEST_GRAIN) * ~batch.leave_alone.view(-1, 1, 1, 1)
    source = (source + grain * torch.randn_like(source)).clamp(0, 1)
    results = softly_clamped(slice_unclamped(grids, torch.cat([source, panned(source[twins], pan)])))
    result, later = results[: len(seen)], results[len(seen) :]
    error = rms(result - target)
    flicker = ((later - panned(result[twins], pan)) * (1 - sampled(lamps)))[..., :-pan]
    return (
        (error + BLUNDER_WEIGHT * (1 + batch.leave_alone) * error.square()).mean()
        + COLOURFULNESS_WEIGHT * (colourfulness(result) - colourfulness(target)).abs().mean()
        + ROUGHNESS_WEIGHT * roughness(grids)
        + REVERSAL_WEIGHT * reversal(grids)
        + STEADINESS_WEIGHT * rms(flicker).mean()
    )
