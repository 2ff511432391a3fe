"""The first stages of MobileNetV4-Conv-S (Qin et al. 2024), whose ImageNet weights make up for having few faces."""

from collections import OrderedDict

import torch
from torch import Tensor, nn

from models.training.images import InputError
from models.training.perceptual import IMAGENET_DEVIATION, IMAGENET_MEAN, published_weights

BACKBONE = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
WIDTHS = (64, 96)
"""At strides 8 and 16."""


def named(**layers: nn.Module) -> nn.Sequential:
    """Names throughout are those of the published weights."""
    return nn.Sequential(OrderedDict(layers))


def unit(inputs: int, outputs: int, side: int, stride: int = 1, groups: int = 1, norm: str = "bn") -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, side, stride, side // 2, groups=groups, bias=False)
    return named(conv=convolution, **{norm: nn.BatchNorm2d(outputs)})


def plain(inputs: int, outputs: int, side: int, stride: int = 1) -> nn.Sequential:
    return unit(inputs, outputs, side, stride, norm="bn1").append(nn.ReLU(inplace=True))


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, inner: int, first_side: int, middle_side: int, stride: int = 1) -> None:
        super().__init__()
        self.residual = stride == 1
        self.dw_start = unit(inputs, inputs, first_side, groups=inputs) if first_side else nn.Identity()
        self.pw_exp = unit(inputs, inner, 1).append(nn.ReLU(inplace=True))
        self.dw_mid = nn.Sequential()
        if middle_side:
            self.dw_mid = unit(inner, inner, middle_side, stride, inner).append(nn.ReLU(inplace=True))
        self.pw_proj = unit(inner, WIDTHS[1], 1)

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(features))))
        return features + change if self.residual else change


class Stem(nn.Module):
    """Only the stage at stride 16 is trained."""

    def __init__(self) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = nn.Conv2d(3, 32, 3, 2, 1, bias=False), nn.BatchNorm2d(32)
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(plain(32, 32, 3, 2), plain(32, 32, 1)),
                nn.Sequential(plain(32, 96, 3, 2), plain(96, WIDTHS[0], 1)),
                nn.Sequential(
                    Bottleneck(WIDTHS[0], 192, 5, 5, stride=2),
                    *(Bottleneck(WIDTHS[1], 192, 0, 3) for _ in range(4)),
                    Bottleneck(WIDTHS[1], 384, 3, 0),
                ),
            ]
        )
        self.requires_grad_(False)
        self.blocks[2].requires_grad_(True)

    def load_published(self, backbone: str) -> None:
        if self.load_state_dict(published_weights(backbone), strict=False).missing_keys:
            raise InputError(f"{backbone}: is not a MobileNetV4-Conv-S")

    def train(self, mode: bool = True) -> "Stem":
        super().train(False)
        self.blocks[2].train(mode)
        return self

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        mean, deviation = (image.new_tensor(values).view(3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_DEVIATION))
        image = ((image - mean) / deviation).contiguous(memory_format=torch.channels_last)
        fine = self.blocks[1](self.blocks[0](self.bn1(self.conv_stem(image)).relu_()))
        return fine, self.blocks[2](fine)
