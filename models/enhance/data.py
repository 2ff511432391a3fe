"""The training folders, held in memory on the training device."""

from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from models.enhance.people import skin_tone_balance, with_mattes
from models.enhance.slides import draw_slide
from models.training.images import Pixels, read_image, read_video, resize, stack
from models.training.split import Part, find_part

CANVAS = 192
SLIDE_COUNT = 200
FRAMES_APART = 40


class Pools:
    """Square 8-bit pictures, by the part they play in training."""

    def __init__(self, data: Path, part: Part, device: torch.device) -> None:
        def files(pattern: str, subject: Callable[[Path], str] = lambda path: path.stem) -> list[Path]:
            return find_part(data, pattern, part, subject)

        def before_number(path: Path) -> str:
            return path.stem.rpartition("_")[0]

        def pool(images: Iterable[Pixels]) -> Tensor:
            return stack([resize(image, CANVAS, CANVAS) for image in images]).to(device)

        rendered, fused = (
            pool(map(read_image, files(f"enhance/hdri/train/{side}/*.jpg", before_number)))
            for side in ("input", "target")
        )
        photos = files("enhance/cid22/train/target/*.jpg") + files("enhance/clic/train/target/*.jpg")
        self.photos = torch.cat([pool(map(read_image, photos)), fused])
        self.pairs = torch.cat([rendered, fused], 1)

        random = np.random.default_rng(int(part == "held-out"))
        graphics = pool(map(read_image, files("enhance/cid22/graphics/target/*.jpg")))
        self.graphics = torch.cat([*[graphics] * 5, pool(draw_slide(random) for _ in range(SLIDE_COUNT))])

        stills = pool(map(read_image, files("faces/stills/*.jpg", before_number)))
        clips = files("faces/clips/train/*.mp4", before_number)
        frames = pool(frame for clip in clips for frame in islice(read_video(clip, FRAMES_APART), 2))
        portraits = torch.cat([stills, frames]) / 255
        self.sitters = (255 * with_mattes(portraits)).round().byte()
        self.sitter_weights = skin_tone_balance(portraits)

        # A dark photo was meant that way if it still has highlights. The others are no example of anything.
        brightest = self.photos.amax(1).flatten(1).float().quantile(0.98, 1) / 255
        level = self.photos.float().mean((1, 2, 3)) / 255
        self.low_key_weights = ((level < 0.36) & (brightest > 0.55)).float()
        self.well_lit_weights = (level > 0.22).float()
