"""The parts that the three networks are built from."""

from dataclasses import dataclass
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Stage(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride) // 2)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, features: Tensor) -> Tensor:
        return F.relu(self.norm(self.conv(features)))


class Halving(Stage):
    def forward(self, features: Tensor) -> Tensor:
        return F.avg_pool2d(super().forward(features), 2)


class Doubling(Stage):
    def forward(self, features: Tensor) -> Tensor:
        return super().forward(F.interpolate(features, scale_factor=2))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm1, self.conv1 = nn.BatchNorm2d(width), nn.Conv2d(width, width, 3, padding=1)
        self.norm2, self.conv2 = nn.BatchNorm2d(width), nn.Conv2d(width, width, 3, padding=1)

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.conv1(F.relu(self.norm1(features)))
        return features.add(self.conv2(F.relu(self.norm2(hidden))))


class Hourglass(nn.Module):
    """A U-Net with one of `widths` at each size, finest first. Its output ends with its input."""

    def __init__(self, inputs: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.outputs = widths[0] + inputs
        self.descent = nn.ModuleList(Halving(*pair) for pair in pairwise((inputs, *widths[1:])))
        self.ascent = nn.ModuleList(
            Doubling(coarse * (2 if level else 1), fine) for level, (coarse, fine) in enumerate(pairwise(widths[::-1]))
        )

    def forward(self, features: Tensor) -> Tensor:
        skipped = []
        for stage in self.descent:
            skipped.append(features)
            features = stage(features)
        for stage in self.ascent:
            features = torch.cat([stage(features), skipped.pop()], 1)
        return features


class GaussianQuarter(nn.Module):
    """Every fourth pixel of a blurred picture."""

    DEVIATION, RADIUS = 1.5, 6
    weight: Tensor

    def __init__(self) -> None:
        super().__init__()
        taps = (-((torch.arange(-self.RADIUS, self.RADIUS + 1) / self.DEVIATION) ** 2) / 2).softmax(0)
        self.register_buffer("weight", taps.outer(taps).repeat(3, 1, 1, 1))

    def forward(self, image: Tensor) -> Tensor:
        return F.conv2d(image, self.weight, stride=4, padding=self.RADIUS, groups=3)


@dataclass(frozen=True)
class Lattice:
    """The pixels of a square map, with the centres of the outermost ones at -1 and 1."""

    side: int

    def points(self, device: torch.device) -> Tensor:
        """Pixels x 2, row by row, each as x and y."""
        steps = torch.linspace(-1, 1, self.side, device=device)
        return torch.stack([steps.expand(self.side, -1), steps[:, None].expand(-1, self.side)], 2).flatten(0, 1)

    def squared_distances(self, points: Tensor) -> Tensor:
        """From N x K x 2 points to every pixel, as N x K maps."""
        steps = torch.linspace(-1, 1, self.side, device=points.device)
        across, down = steps - points[..., :1], steps - points[..., 1:]
        return (across * across)[:, :, None] + (down * down)[..., None]


def resized(maps: Tensor, side: int) -> Tensor:
    if int(maps.shape[3]) > side:
        return F.avg_pool2d(maps, int(maps.shape[3]) // side)
    return maps if int(maps.shape[3]) == side else F.interpolate(maps, (side, side), mode="bilinear")


def sampled(maps: Tensor, places: Tensor, outside: str = "zeros") -> Tensor:
    """Reads `maps` at N x H x W x 2 places, in full precision."""
    return F.grid_sample(maps.float(), places, padding_mode=outside, align_corners=True)


def warped(maps: Tensor, flow: Tensor, outside: str = "zeros") -> Tensor:
    """Each pixel reads the place that `flow`, N x 2 maps of any size, leads it to."""
    side = int(maps.shape[3])
    places = Lattice(side).points(flow.device).reshape(side, side, 2) + resized(flow, side).permute(0, 2, 3, 1)
    return sampled(maps, places, outside)


def exact(device: torch.device) -> torch.autocast:
    """Coordinates need more digits than mixed precision keeps."""
    return torch.autocast(device.type, enabled=False)
