"""Training examples: two frames of a clip, and the second again under a known warp."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from models.fomm.clips import Clips
from models.fomm.layers import Lattice, sampled
from models.fomm.warps import Warp
from models.training.chance import sometimes, uniform
from models.training.picture import coordinates, luma

PHOTO_SHARE = 0.25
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
    zoom = uniform(like, 0.75, 1.1)
    mirror = torch.cat([sometimes(0.5, -torch.ones_like(zoom), 1), torch.ones_like(zoom)], 1)
    return zoom * mirror, uniform(like, -1, 1, 2) * (0.04 + (1 - zoom).abs() / 2)


def framed(frames: Tensor, framing: tuple[Tensor, Tensor], warp: Warp | None, side: int) -> Tensor:
    points = WARP_LATTICE.points(frames.device).expand(len(frames), -1, -1)
    places = (points + warp.flow(points) if warp else points).mT.reshape(len(frames), 2, WARP_LATTICE.side, -1)
    places = F.interpolate(places * framing[0] + framing[1], side, mode="bilinear", align_corners=True)
    return sampled(frames, places.permute(0, 2, 3, 1), "border")


def cluttered(views: Tensor) -> Tensor:
    """Puts still scenery beside some subjects, since a plain backdrop cannot teach that backdrops stay put."""
    first, side = views[0], views.shape[-1]
    across, down = coordinates(side, side, views.device)
    beside = (across - uniform(first, -0.1, 0.1)).abs() - uniform(first, 0.55, 0.9)
    cover = (torch.minimum(beside, uniform(first, 0.3, 0.9) - down) * side / 4).clamp(0, 1)
    scenery = first.roll((1, 1, side // 2), (0, 1, 2)).mT
    return views.lerp(scenery, sometimes(0.35, cover, 0))


def recoloured(views: Tensor) -> Tensor:
    """Changes the colours of all the views of an example alike."""
    first = views[0]
    identity = torch.eye(3, device=views.device)
    shuffle = identity[torch.rand(len(first), 3, device=views.device).argsort(1)]
    grey = luma(identity[..., None, None]).flatten().expand(3, 3)
    mix = grey.lerp(sometimes(0.3, shuffle[:, None], identity)[:, 0], uniform(first, 0.3, 1.2)[:, 0])
    mix = mix * (uniform(first, 0.6, 1.2) * uniform(first, 0.85, 1.15, 3))[..., 0]
    return ((mix @ views.flatten(3)).view_as(views) + uniform(first, -0.08, 0.1)).clamp(0, 1)


def make_batch(clips: Clips, photos: Clips | None, count: int, side: int, device: torch.device) -> Batch:
    still = int(count * PHOTO_SHARE) if photos else 0
    pairs = torch.cat([clips.pairs(count - still), *([photos.pairs(still)] if photos else [])], 1)
    first, second = pairs.to(device) / 255
    framing = random_framing(first)
    # A photo has no motion but what it is given here.
    nudge = torch.rand(count, device=device) * (torch.arange(count, device=device) >= count - still)
    warp = Warp.random(2 * torch.rand(count, device=device) ** 2 + 0.1)
    views = [(first, Warp.random(nudge)), (second, None), (second, warp)]
    source, driving, bent = recoloured(cluttered(torch.stack([framed(f, framing, w, side) for f, w in views])))
    return Batch(source, driving, bent, warp)
