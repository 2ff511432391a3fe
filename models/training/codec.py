"""Codec damage, cheap enough to make afresh for every batch."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

BLOCK = 8


def quantise_blocks(planes: Tensor, finest_step: Tensor) -> Tensor:
    """Rounds each block's cosine transform, more coarsely at high frequencies. Each picture has a step of its own."""
    count, channels, height, _ = planes.shape
    index = torch.arange(BLOCK, device=planes.device)
    dct = F.normalize(torch.cos(index[:, None] * (index + 0.5) * math.pi / BLOCK))
    dct = torch.kron(dct, dct)
    step = finest_step * (1 + (index[:, None] + index).flatten() / 2)
    blocks = F.pixel_unshuffle(planes, BLOCK).reshape(count, channels, BLOCK**2, -1).mT
    blocks = ((blocks @ dct.T / step).round() * step) @ dct
    return F.pixel_shuffle(blocks.mT.reshape(count, channels * BLOCK**2, height // BLOCK, -1), BLOCK)
