"""What training asks of the scene network."""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.enhance.batches import Batch
from models.enhance.curves import gains, to_affines
from models.enhance.degradations import record, rectangles
from models.enhance.scene import SceneNet
from models.enhance.slice import slice_unclamped
from models.training.chance import sometimes, uniform
from models.training.device import mixed_precision
from models.training.picture import luma

BLUNDER_WEIGHT = 3.0
"""Of the squared error. Where a picture may or may not be badly lit, it makes half a correction the best bet."""
COLOURFULNESS_WEIGHT = 0.4
UNEVENNESS_WEIGHT = 0.15
KINK_WEIGHT = 0.1
CLIPPING_WEIGHT = 0.3
WHITE_WEIGHT = 0.01
STEADINESS_WEIGHT = 0.5
TWIN_SHARE = 6
"""One picture in this many is seen a second time, after a pan and perhaps with a lamp switched on."""
STRIDE = 2
LARGEST_GRAIN = 2.5 / 255


def sampled(image: Tensor, stride: int = STRIDE) -> Tensor:
    """A few of the pixels, which are plenty to judge a grid by."""
    return image[..., stride // 2 :: stride, stride // 2 :: stride].contiguous()


def rms(difference: Tensor) -> Tensor:
    return (difference.square().mean((1, 2, 3)) + 1e-5).sqrt()


def softly_clamped(image: Tensor) -> Tensor:
    """Keeps a little gradient beyond 0 and 1."""
    return image.clamp(0, 1).lerp(image, 0.1)


def colourfulness(image: Tensor) -> Tensor:
    """Pixel error alone prefers too little colour wherever it is unsure. Pooled, so that noise does not count."""
    return rms(F.avg_pool2d(image - luma(image), 2))


def unevenness(curves: Tensor) -> Tensor:
    """Change between neighbouring cells, which shows as halos."""
    return sum((curves.diff(1, axis).square().mean() for axis in (1, 2)), curves.new_zeros(()))


def kinks(curves: Tensor) -> Tensor:
    """Places where a curve steepens. They show as bands, at levels that few pixels of a thumbnail have."""
    return curves.diff(2).relu().mean()


def panned(image: Tensor, pixels: int) -> Tensor:
    return F.pad(image, (0, pixels, 0, 0), "reflect")[..., pixels:]


def scene_loss(network: SceneNet, batch: Batch) -> Tensor:
    seen = record(batch.source)
    twins = torch.multinomial(1.1 - batch.leave_alone.float(), len(seen) // TWIN_SHARE)
    pan = int(torch.randint(1, 3, ()))
    lamps = sometimes(0.7, rectangles(seen[twins], 0.04, 0.15), 0)
    lamp_colours = sometimes(0.6, uniform(lamps, 0.85, 1, 3), uniform(lamps, 0, 1, 3))
    seen_later = panned(seen[twins], STRIDE * pan).lerp(lamp_colours, lamps)
    with mixed_precision(seen.device):
        curves, saturation = network(torch.cat([seen, seen_later]))
    grids = to_affines(curves, gains(curves) * saturation)
    source, target = sampled(batch.source), sampled(batch.target)
    # The frame is noisier than its thumbnail. Codec damage is left out, or the grid would dull colour to hide it.
    grain = uniform(source, 0, LARGEST_GRAIN) * ~batch.leave_alone.view(-1, 1, 1, 1)
    source = (source + grain * torch.randn_like(source)).clamp(0, 1)
    results = softly_clamped(slice_unclamped(grids, torch.cat([source, panned(source[twins], pan)])))
    result, later = results[: len(seen)], results[len(seen) :]
    error = rms(result - target)
    flicker = ((later - panned(result[twins], pan)) * (1 - sampled(lamps)))[..., :-pan]
    loss: Tensor = (
        (error + BLUNDER_WEIGHT * (1 + 2 * batch.leave_alone) * error.square()).mean()
        + COLOURFULNESS_WEIGHT * (colourfulness(result) - colourfulness(target)).abs().mean()
        + CLIPPING_WEIGHT * (result - source.clamp(min=0.94)).relu().mean()
        + UNEVENNESS_WEIGHT * unevenness(curves)
        + KINK_WEIGHT * kinks(curves)
        + WHITE_WEIGHT * (curves[..., -1] - 1).abs().mean()
        + STEADINESS_WEIGHT * rms(flicker).mean()
    )
    return loss


def meter_loss(readings: Tensor, truth: Tensor) -> Tensor:
    """Absolute errors, so that a doubtful face gets the likelier answer and not a blend. Harm counts double."""
    errors = F.smooth_l1_loss(readings, truth, reduction="none", beta=0.01)
    well_lit = truth[:, :1].abs() < 0.04
    return (errors[:, :1] * (1 + well_lit)).mean() + (errors[:, 1:] * torch.tensor([3, 2, 2, 1, 1])).sum(1).mean()
