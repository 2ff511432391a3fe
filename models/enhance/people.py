"""Webcam-like scenes, made from studio portraits."""

import torch
from torch import Tensor

from models.training.chance import sometimes, uniform
from models.training.picture import blur, coordinates, luma, mean


def head_matte(portraits: Tensor) -> Tensor:
    """Skin and hair, which are warmer or darker than a grey or blue studio wall."""
    head = (portraits[:, :1] - portraits[:, 2:] > 0.06) | (portraits.amax(1, keepdim=True) < 0.5)
    return (2 * blur(head.float(), 1) - 0.8).clamp(0, 1)


def skin_tone_balance(portraits: Tensor) -> Tensor:
    """Sampling weights that draw dark, middling and light skin about equally often."""
    side = portraits.shape[2]
    tone = mean(luma(portraits[:, :, side * 7 // 16 : side * 10 // 16, side * 7 // 16 : side * 9 // 16])).flatten()
    return 1 / ((tone[:, None] - tone).abs() < 0.1).sum(1)


def with_mattes(portraits: Tensor) -> Tensor:
    """Adds two channels: the head, and an ellipse for the shoulders."""
    across, down = coordinates(portraits.shape[2], portraits.shape[3], portraits.device)
    head = head_matte(portraits)
    shoulders = (30 * (1 - (across / 0.85).hypot((down - 1.1) / 0.55))).clamp(0, 1)
    return torch.cat([portraits, head, shoulders * (1 - head)], 1)


def seat(sitters: Tensor, rooms: Tensor) -> tuple[Tensor, Tensor]:
    """Dresses each sitter and seats them at the studio's wall, a painted one or a room. Returns scenes and mattes."""
    portraits, head, shoulders = sitters[:, :3], sitters[:, 3:4], sitters[:, 4:]
    cloth = sometimes(0.6, uniform(head, 0.05, 1) * uniform(head, 0.6, 1, 3), 1)
    paint = sometimes(0.7, uniform(head, 0.6, 0.95), uniform(head, 0.03, 0.4)) * uniform(head, 0.88, 1.05, 3)
    painted = paint * (1 + (luma(rooms) - 0.5) * uniform(head, 0, 0.5))
    walls = sometimes(0.3, portraits, sometimes(0.55, rooms, painted))
    matte = (head + shoulders).clamp(max=1)
    return (portraits * (head + shoulders * cloth) + walls * (1 - matte)).clamp(0, 1), matte
