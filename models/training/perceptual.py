"""How different two pictures look to a ResNet-18 (He et al. 2016) that was trained on ImageNet."""

from collections.abc import Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from models.training.images import InputError

BACKBONE = "timm/resnet18.a1_in1k"
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
STAGE_WIDTHS = (64, 128, 256, 512)


class Block(nn.Module):
    """Attributes here and in `ResNet` have the names that the published weights use."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        stride = width // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, 1, 1, bias=False), nn.BatchNorm2d(width)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.extend([nn.Conv2d(inputs, width, 1, stride, bias=False), nn.BatchNorm2d(width)])

    def forward(self, features: Tensor) -> Tensor:
        change = self.bn2(self.conv2(F.relu(self.bn1(self.conv1(features)))))
        return F.relu(change + self.downsample(features))


class ResNet(nn.Module):
    def __init__(self, stages: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, STAGE_WIDTHS[0], 7, 2, 3, bias=False), nn.BatchNorm2d(STAGE_WIDTHS[0])
        self.stages = []
        for index, width in enumerate(STAGE_WIDTHS[:stages]):
            self.stages.append(nn.Sequential(Block(STAGE_WIDTHS[max(index - 1, 0)], width), Block(width, width)))
            self.add_module(f"layer{index + 1}", self.stages[-1])

    def forward(self, image: Tensor) -> list[Tensor]:
        """The features of the stem and of each stage."""
        mean, deviation = image.new_tensor([IMAGENET_MEAN, IMAGENET_DEVIATION])[..., None, None]
        image = ((image - mean) / deviation).contiguous(memory_format=torch.channels_last)
        levels = [F.relu(self.bn1(self.conv1(image)))]
        for index, stage in enumerate(self.stages):
            levels.append(stage(levels[-1] if index else F.max_pool2d(levels[-1], 3, 2, 1)))
        return levels


def published_weights(backbone: str) -> dict[str, Tensor]:
    from huggingface_hub import hf_hub_download  # Slow to import, and tests do without.
    from safetensors.torch import load_file

    name = "model.safetensors"
    try:
        return load_file(Path(backbone, name) if Path(backbone).is_dir() else hf_hub_download(backbone, name))
    except Exception as error:  # The hub's client and the file's reader share no narrower class.
        raise InputError(f"{backbone}: cannot load {name} from a folder or a model of that name") from error


class PerceptualLoss(nn.Module):
    """The mean L1 distance between features, over the stem and `stages` stages, at each of several sizes.

    `backbone` is a model's name or a folder, or None for random weights. Each of `reductions` divides the pictures'
    sides. Each distance is relative to the size of the target's features, so unrelated pictures score about 1.
    """

    def __init__(self, backbone: str | None = BACKBONE, reductions: Sequence[int] = (1, 2, 4), stages: int = 2) -> None:
        super().__init__()
        self.reductions = reductions
        self.network = ResNet(stages)
        if backbone is not None:
            weights = published_weights(backbone)
            if self.network.load_state_dict(weights, strict=False).missing_keys:
                raise InputError(f"{backbone}: is not a ResNet-18")
        self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> "PerceptualLoss":
        """The batch statistics are part of the weights, and stay as they are."""
        return super().train(False)

    def forward(self, picture: Tensor, target: Tensor) -> Tensor:
        """Both are NCHW batches of RGB in 0..1."""
        distances = []
        for reduction in self.reductions:
            found, wanted = (self.network(F.avg_pool2d(image, reduction)) for image in (picture, target))
            for ours, theirs in zip(found, wanted, strict=True):
                size = theirs.detach().mean().float() + 1e-6
                distances.append((ours - theirs).abs().mean().float() / size)
        return torch.stack(distances).mean()
