"""Face stretch and line bend on held-out pictures."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from models.portrait.faces import mapped
from models.portrait.geometry import bend, moved, stretch
from models.portrait.scenes import Scene
from models.portrait.unlabelled import Unlabelled
from models.training.images import stack

Corrector = Callable[[Tensor, Tensor], Tensor]
"""From pictures in 0..1 and their lenses to offsets."""
OUTER_STRETCH, FRAME_LENGTH = 0.15, 1920
DISC = np.array([(x, y) for x in range(-4, 5) for y in range(-4, 5) if x * x + y * y <= 16], np.float32) / 10


def outer_stretches(faces: Tensor, offsets: Tensor, lens: Tensor) -> Tensor:
    """Before and after, in percent, for each face that is in the frame and much stretched."""
    both = torch.stack([stretch(faces, result, lens) for result in (faces, moved(offsets, faces))], 2)
    return 100 * both[(both[..., 0] >= OUTER_STRETCH) & ((faces - 0.5).abs() < 0.5).flatten(2).all(2)]


@torch.no_grad()
def scores(correct: Corrector, scenes: list[Scene], real: Unlabelled) -> dict[str, float]:
    pasted, untouched = [], []
    for image, lens, faces in scenes:
        offsets = correct(stack([image]) / 255, lens[None])
        if faces:
            points = torch.from_numpy(np.stack([mapped(face, DISC) for face in faces]))
            pasted.append(outer_stretches(points[None], offsets, lens[None]))
        else:
            untouched.append(not offsets.any())
    offsets = torch.cat([correct(image[None] / 255, lens[None]) for image, lens in zip(*real[:2], strict=True)])
    bends = bend(moved(offsets, real.lines), real.lenses).amax(2)[real.lines.flatten(2).any(2)]
    synthetic, photographed = torch.cat(pasted), outer_stretches(real.landmarks, offsets, real.lenses)
    return {
        "stretch % in scenes, before": synthetic[:, 0].mean().item(),
        "stretch % in scenes, after": synthetic[:, 1].mean().item(),
        "stretch % in photos, before": photographed[:, 0].mean().item(),
        "stretch % in photos, after": photographed[:, 1].mean().item(),
        "bend px in photos, 95th percentile": FRAME_LENGTH * bends.quantile(0.95).item() if len(bends) else 0,
        "faceless scenes left untouched %": 100 * sum(untouched) / max(len(untouched), 1),
    }
