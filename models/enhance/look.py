"""The network that learns a user's look. It reads `image` alone, and is free to tint and to lift black."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from models.enhance.curves import CELLS, LEVELS
from models.enhance.network import THUMBNAIL_SIDE
from models.enhance.scene import SceneNet
from models.training.picture import coordinates, luma, mean

WORKING_SIDE = THUMBNAIL_SIDE // 2
STRIDE = 4
"""A look is judged on one pixel in this many, each way."""
HIDDEN = 64
COLOUR_FEATURES = 9
SCENE_FEATURES = 6


def by_cell(planes: Tensor) -> Tensor:
    """From [picture][level, or one for all][row][column] to the grid's order."""
    return planes.permute(0, 2, 3, 1).expand(-1, CELLS, CELLS, LEVELS)


def colour_features(image: Tensor) -> Tensor:
    """For each cell and level: its luma, and the mean and spread of the chroma of the pixels that will read it."""
    small = F.avg_pool2d(image, 2)
    tone = luma(small)
    levels = torch.linspace(0, 1, LEVELS).view(1, -1, 1, 1)
    # The floor gives an empty level the colour of its neighbours, and not an arbitrary one.
    weight = (1 - (LEVELS - 1) * (tone - levels).abs()).clamp(min=1e-3)
    red, blue = 4 * (small[:, :1] - tone), 4 * (small[:, 2:] - tone)
    moments = torch.cat([weight * term for term in (1, red, blue, red * red, blue * blue, red * blue)], 1)
    # Windows overlap, because a pixel reads the cells on either side of it.
    halves = F.avg_pool2d(moments, small.shape[2] // CELLS // 2)
    total, *sums = F.avg_pool2d(halves, 4, 2, 1).chunk(6, 1)
    red, blue, red_red, blue_blue, red_blue = (part / total for part in sums)
    spread = [(2 * part).tanh() for part in (red_red - red * red, blue_blue - blue * blue, red_blue - red * blue)]
    level = [part.expand_as(red) for part in (4 * levels - 2, (6 * levels).cos(), (6 * levels).sin())]
    chroma = (red * red + blue * blue + 1e-3).sqrt()
    return torch.stack([by_cell(part) for part in (*level, red, blue, chroma, *spread)], 4)


def scene_features(image: Tensor, correction: Tensor) -> Tensor:
    """What the built-in model would do, how bright the frame and the neighbourhood are, and how far out the cell is."""
    tone = F.avg_pool2d(luma(image), WORKING_SIDE // CELLS)
    across, down = coordinates(CELLS, CELLS)
    gain = correction[..., 1, :3].sum(4).clamp(min=0.1).log()
    brightness = [
        (part + 0.02).log() + 1 for part in (mean(tone), F.avg_pool2d(tone, 3, 1, 1, count_include_pad=False))
    ]
    radius = (across * across + down * down).expand_as(tone)
    return torch.stack([gain, correction[..., 1, 3], *map(by_cell, (*brightness, radius, radius * radius))], 4)


class LookNet(nn.Module):
    """One small perceptron, shared by every cell and level, turns the colours found there into an affine.

    With so few weights it learns from a handful of pictures. Given the scene network, which stays frozen, it also
    reads the scene and takes as much of that network's correction as suits the look. A LUT needs neither.
    """

    def __init__(self, built_in: SceneNet | None) -> None:
        super().__init__()
        self.built_in = built_in.requires_grad_(False).eval() if built_in else None
        inputs = COLOUR_FEATURES + (SCENE_FEATURES if built_in else 0)
        self.hidden = nn.Sequential(nn.Linear(inputs, HIDDEN), nn.SiLU(), nn.Linear(HIDDEN, HIDDEN), nn.SiLU())
        self.head = nn.Linear(HIDDEN, 12)
        self.exposure = nn.Linear(HIDDEN, 2) if built_in else None
        for layer in filter(None, (self.head, self.exposure)):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)

    def train(self, mode: bool = True) -> "LookNet":
        self.training = mode  # The built-in model's batch statistics stay as they are.
        return self

    def forward(self, image: Tensor) -> Tensor:
        return self.predict(F.avg_pool2d(image, THUMBNAIL_SIDE // WORKING_SIDE))

    def predict(self, image: Tensor) -> Tensor:
        identity = torch.eye(3, 4)
        if self.built_in is None or self.exposure is None:
            return identity + self.change(self.hidden(colour_features(image)))
        correction = self.built_in.grid(image)
        hidden = self.hidden(torch.cat([colour_features(image), scene_features(image, correction)], 4))
        share, log_gain = (0.25 * self.exposure(hidden))[..., None].chunk(2, 4)
        grid: Tensor = (identity + share * (correction - identity) + self.change(hidden)) * log_gain.clamp(-3, 3).exp()
        return grid

    def change(self, hidden: Tensor) -> Tensor:
        """The head acts on a colour's distance from its level's grey, so that slopes and offsets are learned apart."""
        raw: Tensor = self.head(hidden).reshape(-1, CELLS, CELLS, LEVELS, 3, 4)
        slopes, grey = 0.5 * raw[..., :3], torch.linspace(0, 1, LEVELS).view(-1, 1, 1)
        return torch.cat([slopes, 0.1 * raw[..., 3:] - grey * slopes.sum(5, keepdim=True)], 5)
