"""A holistically-nested edge network (after Xie and Tu 2015), small enough for video."""

from dataclasses import dataclass
from itertools import pairwise

import torch.nn.functional as F
from torch import Tensor, nn

SIDE_MULTIPLE = 16
"""The stride of the coarsest level, which must divide a picture's height and width."""
STARTING_LOGIT = -2


@dataclass(frozen=True)
class Shape:
    first_stride: int
    widths: tuple[int, ...]
    dilations: tuple[tuple[int, ...], ...]
    """Of each stage's residual blocks."""


SHAPES = {
    "fast": Shape(4, (16, 32, 64), ((1,), (1, 1), (1, 2, 4, 1))),
    "best": Shape(4, (48, 80, 128), ((1,), (1, 1), (1, 2, 4, 1, 2, 1))),
}


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    padding = (dilation * (kernel - 1) + 2 - stride) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False), nn.BatchNorm2d(outputs)
    )


def side_output(width: int, stride: int) -> nn.Sequential:
    """Each cell predicts every pixel that it covers, so a coarse level can still draw a thin line."""
    logits = nn.Conv2d(width, stride**2, 1)
    for parameter, value in zip(logits.parameters(), (0, STARTING_LOGIT), strict=True):
        nn.init.constant_(parameter, value)
    return nn.Sequential(logits, nn.PixelShuffle(stride))


class Residual(nn.Module):
    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.conv = convolution(width, width, dilation=dilation)

    def forward(self, features: Tensor) -> Tensor:
        return F.relu(self.conv(features) + features)


class EdgeNet(nn.Module):
    """Stages that each halve the size, fused from coarse to fine, with a side output at every level."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        stride, widths = shape.first_stride, shape.widths
        entries = [convolution(3, widths[0], stride + 2, stride)]
        entries += [convolution(fine, coarse, stride=2) for fine, coarse in pairwise(widths)]
        self.stages = nn.ModuleList(
            nn.Sequential(entry, nn.ReLU(), *(Residual(width, dilation) for dilation in dilations))
            for entry, width, dilations in zip(entries, widths, shape.dilations, strict=True)
        )
        self.narrow = nn.ModuleList(convolution(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.fuse = nn.ModuleList(Residual(width) for width in widths[:-1])
        self.sides = nn.ModuleList(side_output(width, stride << level) for level, width in enumerate(widths))

    def encode(self, image: Tensor) -> list[Tensor]:
        features = image
        return [features := stage(features) for stage in self.stages]

    def forward(self, image: Tensor) -> list[Tensor]:
        """Full-size logits: the fused output, and in training the ever coarser side outputs after it."""
        levels = self.encode(image)
        for level in reversed(range(len(self.fuse))):
            context = F.interpolate(self.narrow[level](levels[level + 1]), scale_factor=2.0)
            levels[level] = self.fuse[level](levels[level] + context)
        return [self.sides[level](levels[level]) for level in range(len(levels) if self.training else 1)]


class Probability(nn.Module):
    """The network as the element runs it."""

    def __init__(self, network: EdgeNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> Tensor:
        fused: Tensor = self.network(image)[0]
        return fused.sigmoid()
