"""A patch discriminator (Isola et al. 2017) under least-squares losses (Mao et al. 2017)."""

from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm


class PatchDiscriminator(nn.Module):
    """Scores each patch of an NCHW batch in 0..1: near 1 if it looks real, and near 0 if it looks generated."""

    def __init__(self, width: int = 16, halvings: int = 3) -> None:
        super().__init__()
        widths = [3, *(width << level for level in range(halvings))]
        self.layers = nn.ModuleList(spectral_norm(nn.Conv2d(*pair, 4, 2, 1)) for pair in pairwise(widths))
        self.score = nn.Conv2d(widths[-1], 1, 3, padding=1)

    def forward(self, image: Tensor) -> list[Tensor]:
        """Each layer's features, and last the scores."""
        levels = [2 * image - 1]
        for layer in self.layers:
            levels.append(F.leaky_relu(layer(levels[-1]), 0.2))
        return [level.float() for level in (*levels[1:], self.score(levels[-1]))]


class AdversarialLosses(NamedTuple):
    """Each reaches only its own side's weights, so one backward pass through their sum trains both."""

    generator: Tensor
    feature_matching: Tensor
    """Also the generator's. It has a meaning only if each real picture is the generated one's target."""
    discriminator: Tensor


def adversarial_losses(discriminator: PatchDiscriminator, generated: Tensor, real: Tensor) -> AdversarialLosses:
    """The two batches have one shape."""
    *real_features, real_scores = discriminator(real)
    caught = discriminator(generated.detach())[-1]
    frozen = {name: weight.detach() for name, weight in discriminator.named_parameters()}
    *features, scores = torch.func.functional_call(discriminator, frozen, generated)
    distances = [F.l1_loss(ours, theirs.detach()) for ours, theirs in zip(features, real_features, strict=True)]
    return AdversarialLosses(
        generator=(1 - scores).square().mean(),
        feature_matching=torch.stack(distances).mean(),
        discriminator=(1 - real_scores).square().mean() + caught.square().mean(),
    )
