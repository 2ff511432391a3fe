"""Training examples: two frames of a clip, and the second again under a known warp."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from models.fomm.clips import Clips
from models.fomm.layers import Lattice, sampled
from models.fomm.warps import Warp
from models.training.chance import sometimes, uniform
from models.training.picture import luma, mean

WARP_LATTICE = Lattice(33)


@dataclass(frozen=True)
class Batch:
    source: Tensor
    driving: Tensor
    bent: Tensor
    warp: Warp
    """From `bent` to `driving`."""


def random_framing(like: Tensor) -> tuple[Tensor, Tensor]:
    """The scale and shift of a crop, perhaps mirrored, as the element might frame a face."""
    zoom = uniform(like, 0.8, 1.25)
    mirror = torch.cat([sometimes(0.5, -torch.ones_like(zoom), 1), torch.ones_like(zoom)], 1)
    return zoom * mirror, uniform(like, -1, 1, 2) * (0.08 + (1 - zoom).abs() / 2)


def framed(frames: Tensor, framing: tuple[Tensor, Tensor], warp: Warp | None, side: int) -> Tensor:
    points = WARP_LATTICE.points(frames.device).expand(len(frames), -1, -1)
    places = (points + warp.flow(points) if warp else points).mT.reshape(len(frames), 2, WARP_LATTICE.side, -1)
    places = F.interpolate(places * framing[0] + framing[1], side, mode="bilinear", align_corners=True)
    return sampled(frames, places.permute(0, 2, 3, 1), "border")


def restaged(views: Tensor) -> Tensor:
    """Puts still scenery where a plain backdrop is, since that cannot teach that backdrops vary and stay put.

    The backdrop is whatever has the hue of the top corners, unless the subject has that too.
    """
    first, side = views[0], views.shape[-1]
    hues = views / (views.sum(2, keepdim=True) + 0.15)
    backdrop = hues[0, :, :, side // 8, :: side - 1].mean(2)[..., None, None]
    cover = (2.5 - 8 * (hues - backdrop).abs().sum(2, keepdim=True)).clamp(0, 1)
    paint = uniform(first, 0.05, 1.1) * uniform(first, 0.8, 1.1, 3)
    scenery = first.roll((1, 1, side // 2), (0, 1, 2)).mT.lerp(paint, uniform(first, 0.3, 1.4).clamp(max=1))
    middle = slice(side * 3 // 8, side * 5 // 8)
    stands_out = mean(cover[0, :, :, middle, middle]) < 0.5
    return views.lerp(scenery, cover * stands_out * (uniform(first, 0, 1) < 0.6))


def recoloured(views: Tensor) -> Tensor:
    """Changes the colours of all the views of an example alike."""
    first = views[0]
    identity = torch.eye(3, device=views.device)
    shuffle = identity[torch.rand(len(first), 3, device=views.device).argsort(1)]
    grey = luma(identity[..., None, None]).flatten().expand(3, 3)
    mix = grey.lerp(sometimes(0.15, shuffle[:, None], identity)[:, 0], uniform(first, 0.3, 1.2)[:, 0])
    mix = mix * (uniform(first, 0.65, 1.35) * uniform(first, 0.8, 1.2, 3))[..., 0]
    return ((mix @ views.flatten(3)).view_as(views) + uniform(first, -0.1, 0.12)).clamp(0, 1)


def make_batch(clips: Clips, count: int, side: int, device: torch.device) -> Batch:
    first, second = clips.pairs(count).to(device) / 255
    framing, warp = random_framing(first), Warp.random(2 * torch.rand(count, device=device) ** 2 + 0.1)
    views = [framed(frames, framing, bend, side) for frames, bend in ((first, None), (second, None), (second, warp))]
    source, driving, bent = recoloured(restaged(torch.stack(views)))
    return Batch(source, driving, bent, warp)
