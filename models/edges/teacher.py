"""The large network that labels pictures for the small ones. It is never exported."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from models.edges.network import EdgeNet, Shape, convolution

BACKBONE = "facebook/dinov2-small"
SHAPE = Shape(2, (32, 64, 128, 192), ((1,),) * 4)
TAPPED_LAYERS = {2: (3, 6), 3: (9, 12)}
"""The backbone's layers that each of the two coarsest levels reads."""
PIXELS_PER_TOKEN = 12
IMAGENET_MEAN, IMAGENET_DEVIATION = 0.45, 0.225


class Teacher(EdgeNet):
    """An edge network that also sees the features of DINOv2 (Oquab et al. 2023), given by name or as a folder."""

    def __init__(self, backbone: str) -> None:
        from transformers import AutoModel  # Slow to import, and nothing else needs it.

        super().__init__(SHAPE)
        self.backbone = AutoModel.from_pretrained(backbone)
        self.backbone.embeddings.requires_grad_(False)
        self.taps = nn.ModuleList(
            convolution(len(layers) * self.backbone.config.hidden_size, SHAPE.widths[level], 1)
            for level, layers in TAPPED_LAYERS.items()
        )

    def encode(self, image: Tensor) -> list[Tensor]:
        levels = super().encode(image)
        tokens_each_way = [side // PIXELS_PER_TOKEN for side in image.shape[2:]]
        size = [count * self.backbone.config.patch_size for count in tokens_each_way]
        pixels = F.interpolate((image - IMAGENET_MEAN) / IMAGENET_DEVIATION, size, mode="bilinear")
        states = self.backbone(pixels, output_hidden_states=True).hidden_states
        for tap, (level, layers) in zip(self.taps, TAPPED_LAYERS.items(), strict=True):
            patches = [states[layer][:, 1:] for layer in layers]  # The first token stands for the whole picture.
            tokens = torch.cat([F.layer_norm(part, part.shape[2:]) for part in patches], 2)
            features = tap(tokens.mT.reshape(len(image), -1, *tokens_each_way))
            resized = F.interpolate(features, levels[level].shape[2:], mode="bilinear")
            levels[level] = levels[level] + resized.to(features.dtype)
        return levels
