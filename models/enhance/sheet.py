"""The contact sheet that shows how well a look was learned."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import nn

from models.enhance.lessons import EXAMPLE_SIDE, Example
from models.enhance.network import THUMBNAIL_SIDE
from models.enhance.slice import slice_grid
from models.training.images import Pixels, resize, stack, to_pixels

CAPTION_HEIGHT = 28
GAP = 6
BACKGROUND = 40


@torch.no_grad()
def enhance(network: nn.Module, image: Pixels) -> Pixels:
    """What the element makes of a still picture."""
    grid = network(stack([resize(image, THUMBNAIL_SIDE, THUMBNAIL_SIDE)]) / 255)
    return to_pixels(slice_grid(grid, stack([image]) / 255)[0])


def psnr(image: Pixels, reference: Pixels) -> float:
    return min(cv2.PSNR(image, reference), 60.0)


def captioned(image: Pixels, caption: str) -> Pixels:
    tile = np.full((CAPTION_HEIGHT + len(image), EXAMPLE_SIDE + GAP, 3), BACKGROUND, np.uint8)
    tile[CAPTION_HEIGHT:, : image.shape[1]] = image
    cv2.putText(tile, caption, (4, CAPTION_HEIGHT - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
    return tile


def contact_sheet(examples: Sequence[Example], results: Sequence[Pixels]) -> bytes:
    """A JPEG with a row for each example: before, wanted, learned."""
    rows = [
        np.hstack(
            [
                captioned(example.before, f"before: {example.name}"),
                captioned(example.after, "wanted"),
                captioned(result, f"learned: {psnr(result, example.after):.1f} dB" + ", held out" * example.held_out),
            ]
        )
        for example, result in zip(examples, results, strict=True)
    ]
    return cv2.imencode(".jpg", cv2.cvtColor(np.vstack(rows), cv2.COLOR_RGB2BGR))[1].tobytes()
