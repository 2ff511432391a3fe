"""The training folders, held in memory on the training device."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from models.enhance.slides import draw_slide
from models.training.images import Pixels, read_image, resize, stack
from models.training.split import Part, find_part

CANVAS = 96
SLIDE_COUNT = 200
STILLS_APART = 12


def before_number(path: Path) -> str:
    """The scene or person in a file that is named like studio_2.jpg."""
    return path.stem.rpartition("_")[0]


class Pools:
    """Square 8-bit pictures, by the part they play in training."""

    def __init__(self, data: Path, part: Part, device: torch.device) -> None:
        def files(pattern: str, subject: Callable[[Path], str] = lambda path: path.stem) -> list[Path]:
            return find_part(data, pattern, part, subject)

        def pool(images: Iterable[Pixels]) -> Tensor:
            return stack([resize(image, CANVAS, CANVAS) for image in images]).to(device)

        rendered, fused = (
            pool(map(read_image, files(f"enhance/hdri/train/{side}/*.jpg", before_number)))
            for side in ("input", "target")
        )
        photos = files("enhance/cid22/train/target/*.jpg") + files("enhance/clic/train/target/*.jpg")
        photos += files("faces/stills/*.jpg", before_number)[::STILLS_APART]
        self.photos = torch.cat([pool(map(read_image, photos)), fused])
        self.pairs = torch.cat([rendered, fused], 1)

        random = np.random.default_rng(int(part == "held-out"))
        graphics = pool(map(read_image, files("enhance/cid22/graphics/target/*.jpg")))
        self.graphics = torch.cat([*[graphics] * 5, pool(draw_slide(random) for _ in range(SLIDE_COUNT))])

        # A dark photo was meant that way if it still has highlights. The others are no example of anything.
        brightest = self.photos.amax(1).flatten(1).float().quantile(0.98, 1) / 255
        level = self.photos.float().mean((1, 2, 3)) / 255
        self.low_key_weights = ((level < 0.36) & (brightest > 0.55)).float()
        self.well_lit_weights = (level > 0.22).float()
