"""Two ways to draw the source once its motion is known. Each encodes the source apart, since that is done once."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from models.fomm.layers import Doubling, GaussianQuarter, Halving, Residual, Stage, resized, warped
from models.fomm.motion import Motion

SMALL_SIDE = 128
"""The small model's layers see pictures of this size, whatever the size of those that it draws."""
STRETCH_GAIN = 3


class Encoding(NamedTuple):
    features: Tensor
    thumbnail: Tensor
    """What the dense motion network sees of the source."""


class Generator(nn.Module, ABC):
    @abstractmethod
    def encode(self, image: Tensor) -> Encoding: ...

    @abstractmethod
    def forward(self, image: Tensor, features: Tensor, motion: Motion) -> Tensor: ...


class RedrawingGenerator(Generator):
    """The paper's: it warps the source's features, and draws every pixel from them."""

    def __init__(self) -> None:
        super().__init__()
        self.reduce = GaussianQuarter()
        self.first = Stage(3, 64, 7)
        self.descent = nn.Sequential(Halving(64, 128), Halving(128, 256))
        self.trunk = nn.Sequential(*(Residual(256) for _ in range(6)))
        self.ascent = nn.Sequential(Doubling(256, 128), Doubling(128, 64))
        self.colour = nn.Conv2d(64, 3, 7, padding=3)

    def encode(self, image: Tensor) -> Encoding:
        return Encoding(self.descent(self.first(image)), self.reduce(image))

    def forward(self, image: Tensor, features: Tensor, motion: Motion) -> Tensor:
        moved = warped(features, motion.flow) * motion.visibility
        return torch.sigmoid(self.colour(self.ascent(self.trunk(moved))).float())


def stretch(flow: Tensor) -> Tensor:
    """Across and down, from -1 to 1: negative where the source is pulled apart, as between opening lips."""
    # Neighbours on either side are 4 / side apart.
    padded, gain = F.pad(flow, (1, 1, 1, 1), "replicate"), STRETCH_GAIN * int(flow.shape[3]) / 4
    across = padded[:, :1, 1:-1, 2:] - padded[:, :1, 1:-1, :-2]
    down = padded[:, 1:, 2:, 1:-1] - padded[:, 1:, :-2, 1:-1]
    return (torch.cat([across, down], 1) * gain).tanh()


class RetouchingGenerator(Generator):
    """Warps the source's own pixels, and paints only what is occluded. So it is sharp however little it is trained."""

    ZOOM = 4

    def __init__(self) -> None:
        super().__init__()
        self.first = Stage(3, 20, self.ZOOM, self.ZOOM)
        self.trunk = nn.Sequential(Stage(20 + 12, 32), Stage(32, 32), Stage(32, 32))
        self.colour = nn.Conv2d(32, 3 * self.ZOOM**2, 1)
        for weight in self.colour.parameters():
            nn.init.zeros_(weight)

    def encode(self, image: Tensor) -> Encoding:
        return Encoding(self.first(resized(image, SMALL_SIDE)), resized(image, SMALL_SIDE // self.ZOOM))

    def forward(self, image: Tensor, features: Tensor, motion: Motion) -> Tensor:
        hidden, stretched = 1 - motion.visibility, stretch(motion.flow)
        clues = F.pixel_unshuffle(torch.cat([hidden, stretched], 1), 2)
        seen = torch.cat([warped(features, motion.flow), clues], 1).contiguous(memory_format=torch.channels_last)
        paint = F.pixel_shuffle(self.colour(self.trunk(seen)), self.ZOOM).float()
        # Nothing is uncovered where nothing is stretched, so a source at rest is left exactly as it is.
        uncovered = resized(hidden * stretched.abs().sum(1, keepdim=True), SMALL_SIDE)
        return (warped(image, motion.flow, "border") + resized(paint * uncovered, int(image.shape[3]))).clamp(0, 1)
