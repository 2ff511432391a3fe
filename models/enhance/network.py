"""HDRNet's coefficient network (Gharbi et al. 2017), which turns a thumbnail into a grid of colour affines."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from models.training.picture import LUMA_WEIGHTS, coordinates, luma, mean

THUMBNAIL_SIDE = 256
WORKING_SIDE = THUMBNAIL_SIDE // 2
CELLS = 16
LEVELS = 8
FEATURES = 64
HISTOGRAM_BINS = 24
LARGEST_GAIN = 32
# Between these mean levels the correction fades out, so that a fade ends in black and not in amplified noise.
EMPTY_LEVEL, DARKEST_LEVEL = 0.5 / 255, 4 / 255


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


def metering_weights(side: int) -> Tensor:
    """Centre-weighted, as a camera meters: a lamp, clock or logo in a corner has no say in the exposure."""
    across, down = coordinates(side, side)
    weights = ((1.15 - across.hypot(down)) / 0.35).clamp(0, 1)
    return weights / weights.mean()


class Features(nn.Module):
    """The low-level, local and global paths. The global one also reads two cumulative histograms."""

    knots: Tensor
    pixel_weights: Tensor
    cell_weights: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.low = nn.Sequential(convolution(6, 16, 2), convolution(16, 32, 2), convolution(32, FEATURES, 2))
        self.local = nn.Sequential(convolution(FEATURES, FEATURES), nn.Conv2d(FEATURES, FEATURES, 3, padding=1))
        self.scene = nn.Sequential(convolution(FEATURES, FEATURES, 2), convolution(FEATURES, FEATURES, 2))
        self.overall = nn.Sequential(
            nn.Linear(FEATURES + 2 * HISTOGRAM_BINS + 1, 128),
            nn.SiLU(),
            nn.Linear(128, 128),
            nn.SiLU(),
            nn.Linear(128, 2 + FEATURES),
        )
        self.register_buffer("knots", torch.arange(HISTOGRAM_BINS).view(-1, 1, 1).float(), persistent=False)
        self.register_buffer("pixel_weights", metering_weights(WORKING_SIDE // 2), persistent=False)
        self.register_buffer("cell_weights", metering_weights(CELLS), persistent=False)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From pictures at the working size: each cell's features, two figures for the frame, and its mean level."""
        small = F.avg_pool2d(image, 2)
        level = mean(small * self.pixel_weights)
        tones = torch.cat([luma(small), small.amax(1, keepdim=True)], 1)[:, :, None].sqrt()
        above = ((HISTOGRAM_BINS * tones - self.knots).clamp(0, 1) * self.pixel_weights).mean((3, 4)).flatten(1)
        planes = torch.cat([2 * image - 1, (image / (level + 0.01) + 0.1).log()], 1)
        low = self.low(planes.contiguous(memory_format=torch.channels_last) if self.training else planes)
        scene = self.scene(low * self.cell_weights).float().mean((2, 3))
        # One mask for the batch, so that two views of a picture can be asked to agree.
        scene = scene * F.dropout(torch.ones_like(scene[0]), 0.2) if self.training else scene
        local = self.local(low).float()
        with torch.autocast(image.device.type, enabled=False):  # Rounding here would shift the whole frame.
            overall = self.overall(torch.cat([scene, 2 * above - 1, (level + 0.01).log().flatten(1) + 1], 1))
        return F.relu(local + overall[:, 2:, None, None]), overall[:, :2], level


class HdrNet(nn.Module):
    """Each affine has a luma slope, a luma offset and a chroma gain, and no offset at black.

    So whatever the weights, black stays black, grey stays grey and no hue turns.
    """

    basis: Tensor
    offset_scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.features = Features()
        self.head = nn.Linear(FEATURES, 4 * LEVELS)
        for parameter in (*self.head.parameters(), *self.features.overall[-1].parameters()):
            nn.init.zeros_(parameter)
        to_luma = torch.tensor([[*LUMA_WEIGHTS, 0]]).expand(3, 4)
        offset = torch.tensor([[0.0, 0, 0, 1]]).expand(3, 4)
        basis = torch.stack([to_luma, offset, torch.eye(3, 4) - to_luma]).flatten(1)
        self.register_buffer("basis", basis, persistent=False)
        self.register_buffer("offset_scale", 0.1 * (torch.arange(LEVELS) > 0), persistent=False)

    def forward(self, image: Tensor) -> Tensor:
        return self.predict(F.avg_pool2d(image, THUMBNAIL_SIDE // WORKING_SIDE))

    def predict(self, image: Tensor) -> Tensor:
        """Takes pictures at the working size, where training makes them at a quarter of the cost."""
        cells, overall, level = self.features(image)
        with torch.autocast(image.device.type, enabled=False):
            strength, exposure = overall[:, :1, None, None].sigmoid(), overall[:, 1:, None, None]
            log_gain, slope, offset, chroma = (strength * self.head(cells.permute(0, 2, 3, 1))).chunk(4, 3)
            gain = (log_gain + strength * exposure).clamp(-3, math.log(LARGEST_GAIN)).exp()
            reach = gain.sqrt()
            changes = [
                gain - 1 + 0.2 * reach * slope,
                self.offset_scale * reach * offset,
                gain * (0.25 * chroma).exp() - 1,
            ]
            visible = ((level - EMPTY_LEVEL) / (DARKEST_LEVEL - EMPTY_LEVEL)).clamp(0, 1)
            change = torch.stack([visible * part for part in changes], 4) @ self.basis
            grid: Tensor = change.reshape(-1, CELLS, CELLS, LEVELS, 3, 4) + torch.eye(3, 4, device=image.device)
            return grid
