"""A multi-scale window-attention encoder and decoder (after Zhu et al. 2022) that predicts the correcting field."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from models.portrait import stem
from models.portrait.lens import frame_shape, wanted_strain
from models.portrait.sheet import CELLS, Sheet

THUMBNAIL_SIDE = 256
WIDTHS = (32, 64, 96)
"""At strides 8, 16 and 32."""
WINDOW, HEAD_WIDTH = 8, 32
DOUBTFUL, SURE = 0.4, 0.8
"""A cell less likely than the first to be on a head bears no stress, so a faceless frame does not move at all."""
STRESS_SCALE = 6.0
WIDEST = 2.15
"""The tangent of half the widest diagonal that is trained on. A wider lens is corrected as if it were that."""


def on_planes(layer: nn.Module, tokens: Tensor) -> Tensor:
    """Runs an NCHW layer on NHWC tokens."""
    planes: Tensor = layer(tokens.permute(0, 3, 1, 2))
    return planes.permute(0, 2, 3, 1)


def spread(tokens: Tensor) -> Tensor:
    """Makes each token four, with a quarter of its channels each."""
    return on_planes(nn.PixelShuffle(2), tokens)


class MultiScaleBlock(nn.Module):
    """Each token asks its window, whose keys and values come from densely connected, ever wider convolutions."""

    def __init__(self, width: int, side: int) -> None:
        super().__init__()
        self.width, self.side = width, side
        self.norm = nn.LayerNorm(width)
        self.scales = nn.ModuleList(nn.Conv2d(width, width, size, padding=size // 2, groups=width) for size in (3, 5))
        self.query, self.key_and_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.answer = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(inplace=True), nn.Linear(2 * width, width)
        )

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        count, heads = self.side // WINDOW, self.width // HEAD_WIDTH
        query, key, value = (
            part.reshape(-1, WINDOW, count, WINDOW, heads, HEAD_WIDTH)
            .permute(0, 2, 4, 1, 3, 5)
            .reshape(-1, WINDOW**2, HEAD_WIDTH)
            for part in (query, key, value)
        )
        found: Tensor = (query * HEAD_WIDTH**-0.5 @ key.transpose(1, 2)).softmax(-1) @ value
        found = found.reshape(-1, count, heads, WINDOW, WINDOW, HEAD_WIDTH).permute(0, 3, 1, 4, 2, 5)
        return found.reshape(-1, self.side, self.side, self.width)

    def forward(self, tokens: Tensor) -> Tensor:
        local = normal = self.norm(tokens)
        for scale in self.scales:
            local = local + on_planes(scale, local)
        key, value = self.key_and_value(local).split(self.width, -1)
        tokens = tokens + self.answer(self.attend(self.query(normal), key, value) + local)
        return torch.add(tokens, self.feed_forward(tokens))


class Prediction(NamedTuple):
    heads: Tensor
    """N x 1 x CELLS x CELLS logits."""
    field: Tensor
    offsets: Tensor


class PortraitNet(nn.Module):
    """The output layer gives a stress on each head, and the sheet turns that into offsets."""

    def __init__(self) -> None:
        super().__init__()
        fine, middle, coarse = WIDTHS
        self.stem, self.sheet = stem.Stem(), Sheet()
        self.embed_fine, self.embed_middle = nn.Linear(stem.WIDTHS[0], fine), nn.Linear(stem.WIDTHS[1], middle)
        self.embed_lens = nn.Conv2d(8, middle, 1)
        self.encode_middle = MultiScaleBlock(middle, 16)
        self.merge = nn.Conv2d(middle, coarse, 2, 2)
        self.encode_coarse = nn.Sequential(MultiScaleBlock(coarse, 8), MultiScaleBlock(coarse, 8))
        self.expand_coarse, self.expand_middle = nn.Linear(coarse, 4 * middle), nn.Linear(middle, 4 * fine)
        self.fuse_middle, self.fuse_fine = nn.Linear(2 * middle, middle), nn.Linear(2 * fine, fine)
        self.decode_middle, self.decode_fine = MultiScaleBlock(middle, 16), MultiScaleBlock(fine, 32)
        self.norm = nn.LayerNorm(fine)
        self.heads, self.stress = nn.Linear(fine, 4), nn.Linear(fine, 4 * 5)
        nn.init.constant_(self.heads.bias, -3)
        nn.init.zeros_(self.stress.weight)
        nn.init.zeros_(self.stress.bias)

    def tokens(self, image: Tensor, geometry: Tensor) -> Tensor:
        fine, middle = (level.permute(0, 2, 3, 1) for level in self.stem(image))
        middle = self.encode_middle(self.embed_middle(middle) + self.embed_lens(geometry).permute(0, 2, 3, 1))
        coarse = self.encode_coarse(on_planes(self.merge, middle))
        middle = self.decode_middle(self.fuse_middle(torch.cat([middle, spread(self.expand_coarse(coarse))], -1)))
        fine = self.fuse_fine(torch.cat([self.embed_fine(fine), spread(self.expand_middle(middle))], -1))
        tokens: Tensor = self.norm(self.decode_fine(fine))
        return tokens

    def predict(self, image: Tensor, lens: Tensor) -> Prediction:
        lens = lens * (WIDEST / (lens * lens).sum(1, keepdim=True).sqrt()).clamp(max=1)
        wanted = wanted_strain(self.sheet.centres, lens)
        places = (2 * self.sheet.centres - 1).abs() + torch.zeros_like(wanted[:, :2])
        shape = frame_shape(lens)[:, :, None, None] + torch.zeros_like(places)
        tokens = self.tokens(image, F.avg_pool2d(torch.cat([4 * wanted, places, shape], 1), CELLS // 16)).float()
        with torch.autocast(image.device.type, enabled=False):
            heads, outputs = (spread(layer(tokens)).permute(0, 3, 1, 2) for layer in (self.heads, self.stress))
            grip = ((heads.detach().sigmoid() - DOUBTFUL) / (SURE - DOUBTFUL)).clamp(0, 1)
            # Both terms vanish where the lens stretches nothing.
            stress = STRESS_SCALE * outputs[:, :1] * wanted + outputs[:, 1:] * wanted.abs().sum(1, keepdim=True)
            field = self.sheet.deform(grip * stress, lens)
            return Prediction(heads, field, self.sheet.offsets(field, lens))

    def forward(self, image: Tensor, lens: Tensor) -> Tensor:
        return self.predict(image, lens).offsets
