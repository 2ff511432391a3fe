"""HDRNet's coefficient network (Gharbi et al. 2017), which exposes a scene without regard to who is in it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from models.enhance.curves import CELLS, GREYS, LEVELS, SAMPLES, gains, ramp, to_affines
from models.enhance.measures import histogram, peak_of, tone_of
from models.training.picture import coordinates, mean

SCENE_SIDE = 64
SCENE_CELLS = SCENE_SIDE // 8
FEATURES = 48
HISTOGRAM_BINS = 24
DARK_SOFTENING = 0.25
DIM_GOAL, DIM_BOOSTS = 0.475, (-0.1, 0.25)
"""The mean level that a dim picture is taken towards, and the shares by which its lift may change for that."""
STEPS = LEVELS - 1
OUTPUTS = 2 * STEPS + LEVELS
"""For each step between levels a rise and a bend, and for each level a saturation."""


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


def metering_weights(side: int) -> Tensor:
    """Centre-weighted, as a camera meters: a lamp, clock or logo in a corner has no say in the exposure."""
    across, down = coordinates(side, side)
    weights = ((1.15 - across.hypot(down)) / 0.35).clamp(0, 1)
    return weights / weights.mean()


def at_every_cell(coarse: Tensor) -> Tensor:
    """Enlarges [picture][row][column][anything] to the grid's cells."""
    return F.interpolate(coarse.permute(0, 3, 1, 2), (CELLS, CELLS), mode="bilinear").permute(0, 2, 3, 1)


def without_corners(image: Tensor) -> Tensor:
    """Covers each corner with what lies beside it, so that a lamp, clock or logo there cannot be seen at all."""
    columns, corner = torch.arange(SCENE_SIDE), SCENE_SIDE // 8
    inward = columns + corner * ((columns < corner).long() - (columns >= SCENE_SIDE - corner).long())
    covered = (inward != columns).float()[:, None]
    return image + covered * (image @ torch.eye(SCENE_SIDE)[:, inward] - image)


def finished(curve: Tensor, image: Tensor) -> Tensor:
    """Training leaves dark pictures harsh, and hedges on dim ones. This softens the first, and levels the second."""
    level = mean(image)
    dim, dark = ramp(level, 0.08, 0.13) * ramp(level, 0.31, 0.26), ramp(level, 0.22, 0.1)
    inside = curve.clamp(max=1)
    curve = curve + DARK_SOFTENING * dark * inside * (1 - inside) * (1.2 - 2 * inside)
    tone = F.avg_pool2d(tone_of(image), SCENE_SIDE // CELLS).permute(0, 2, 3, 1)
    result = mean(curve * (1 - (SAMPLES - 1) * (tone - GREYS).abs()).relu()) * SAMPLES
    boost = ((DIM_GOAL - result) / (result - level).clamp(min=0.02)).clamp(*DIM_BOOSTS)
    curve = curve + dim * boost * (curve - GREYS).relu().minimum(2 * (1 - curve).relu())
    return curve + (1 - curve[..., -1:]).relu() * GREYS**4  # A white caption stays white.


class SceneNet(nn.Module):
    """The low-level, local and global paths. The global one also reads two cumulative histograms.

    Whatever the weights, each cell's curve starts at black and never falls, and no hue turns.
    """

    edges: Tensor
    pixel_weights: Tensor
    cell_weights: Tensor
    running_sum: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.low = nn.Sequential(convolution(6, 16, 2), convolution(16, 32, 2), convolution(32, FEATURES, 2))
        self.local = nn.Sequential(convolution(FEATURES, FEATURES), nn.Conv2d(FEATURES, FEATURES, 3, padding=1))
        self.scene = nn.Sequential(convolution(FEATURES, FEATURES, 2), convolution(FEATURES, FEATURES))
        self.overall = nn.Sequential(
            nn.Linear(FEATURES + 2 * HISTOGRAM_BINS + 1, 128),
            nn.SiLU(),
            nn.Linear(128, 128),
            nn.SiLU(),
            nn.Linear(128, 1 + OUTPUTS + FEATURES),
        )
        self.head = nn.Linear(FEATURES, OUTPUTS)
        for parameter in (*self.head.parameters(), *self.overall[-1].parameters()):
            nn.init.zeros_(parameter)
        self.register_buffer("edges", torch.linspace(0, 1, HISTOGRAM_BINS + 1), persistent=False)
        self.register_buffer("pixel_weights", metering_weights(SCENE_SIDE), persistent=False)
        self.register_buffer("cell_weights", metering_weights(SCENE_CELLS), persistent=False)
        self.register_buffer("running_sum", torch.ones(2 * STEPS, 2 * STEPS + 1).triu(1), persistent=False)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """From pictures of SCENE_SIDE pixels: each of its own cells' curve, and saturation at each level."""
        level = mean(image * self.pixel_weights)
        weights = self.pixel_weights[None, None] / SCENE_SIDE**2
        planes = torch.cat([2 * image - 1, (image / (level + 0.01) + 0.1).log()], 1)
        low = self.low(planes.contiguous(memory_format=torch.channels_last) if self.training else planes)
        scene = self.scene(low * self.cell_weights).float().mean((2, 3))
        # One mask for the batch, so that two views of a picture can be asked to agree.
        scene = scene * F.dropout(torch.ones_like(scene[0]), 0.2) if self.training else scene
        local = self.local(low).float().permute(0, 2, 3, 1)
        with torch.autocast(image.device.type, enabled=False):  # Rounding here would shift the whole frame.
            tones = (tone_of(image).sqrt(), peak_of(image).sqrt())
            histograms = torch.cat([histogram(tone, self.edges, weights) for tone in tones], 1).flatten(1)
            overall = self.overall(torch.cat([scene, 2 * histograms - 1, (level + 0.01).log().flatten(1) + 1], 1))
            strength, common, context = overall[:, None, None].split([1, OUTPUTS, FEATURES], 3)
            outputs = strength.sigmoid() * (common + self.head(F.relu(local + context)))
            rise, bend, saturation = outputs.split([STEPS, STEPS, LEVELS], 3)
            rise, bend = rise.clamp(-4, 3).exp() / STEPS, 0.25 * bend.tanh()
            halves = torch.stack([rise * (0.5 + bend), rise * (0.5 - bend)], 4).flatten(3)
            return halves @ self.running_sum, (0.25 * saturation).exp()

    def expose(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """The same for the grid's cells, steadied by taking the mean of the picture's and its mirror image's."""
        image = without_corners(image)
        both = torch.cat(self(torch.cat([image, image @ torch.eye(SCENE_SIDE).flip(1)])), 3)
        straight, mirrored = both.chunk(2)
        cells = at_every_cell((straight + torch.eye(SCENE_CELLS).flip(1) @ mirrored) / 2)
        return finished(cells[..., :-LEVELS], image), cells[..., -LEVELS:]

    def grid(self, image: Tensor) -> Tensor:
        """The grid of this network alone, for square pictures whose side is a multiple of SCENE_SIDE."""
        curve, saturation = self.expose(F.avg_pool2d(image, image.shape[2] // SCENE_SIDE))
        return to_affines(curve, gains(curve) * saturation)
