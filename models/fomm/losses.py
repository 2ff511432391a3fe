"""What the model learns from, with no labels: rebuilding one frame from another, and following a known warp."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from models.fomm.batches import Batch
from models.fomm.generators import Encoding
from models.fomm.keypoints import Keypoints, inverse
from models.fomm.network import Fomm
from models.fomm.warps import Warp
from models.training.adversarial import PatchDiscriminator, adversarial_losses
from models.training.device import mixed_precision
from models.training.perceptual import PerceptualLoss

PIXEL_WEIGHT, SQUARED_WEIGHT, PERCEPTUAL_WEIGHT = 10, 200, 1.5
PLACE_WEIGHT, JACOBIAN_WEIGHT = 3, 0.5
ADVERSARIAL_WEIGHT, MATCHING_WEIGHT = 0.02, 0.2


def equivariance(original: Keypoints, bent: Keypoints, warp: Warp) -> tuple[Tensor, Tensor]:
    """How far the keypoints of a warped picture, and their Jacobians, are from where the warp takes the original's."""
    places = bent.values + warp.flow(bent.values)
    round_trip = inverse(original.jacobians) @ warp.jacobians(bent.values) @ bent.jacobians
    return F.l1_loss(places, original.values), (round_trip - torch.eye(2, device=places.device)).abs().mean()


@dataclass(frozen=True)
class Objective:
    perceptual: PerceptualLoss
    discriminator: PatchDiscriminator | None
    margin: int
    """The pixels on each side that the costly losses, which judge looks, leave out."""

    def __call__(self, model: Fomm, batch: Batch) -> Tensor:
        count, side = len(batch.source), batch.source.shape[3]
        views = torch.cat([batch.source, batch.driving, batch.bent]).contiguous(memory_format=torch.channels_last)
        with mixed_precision(views.device):
            values, jacobians = model.detector(views)
            source, driving, bent = map(Keypoints, values.split(count), jacobians.split(count))
            # The source is moved to both of the other views.
            rebuilt = model(
                torch.cat([batch.source] * 2),
                Encoding(*(torch.cat([part] * 2) for part in model.generator.encode(views[:count]))),
                Keypoints(*(torch.cat([part] * 2) for part in source)),
                Keypoints(values[count:], jacobians[count:]),
            )
            middle = slice(self.margin, side - self.margin)
            looks = self.looks(rebuilt[:count, :, middle, middle], batch.driving[..., middle, middle])
        places, strains = equivariance(driving, bent, batch.warp)
        pixels = F.l1_loss(rebuilt, torch.cat([batch.driving, batch.bent]))
        return looks + PIXEL_WEIGHT * pixels + PLACE_WEIGHT * places + JACOBIAN_WEIGHT * strains

    def looks(self, rebuilt: Tensor, real: Tensor) -> Tensor:
        # Squares make a small part that is quite wrong, such as a shut mouth, count for more than a faint error.
        loss: Tensor = PERCEPTUAL_WEIGHT * self.perceptual(rebuilt, real) + SQUARED_WEIGHT * F.mse_loss(rebuilt, real)
        if self.discriminator:
            fooling, matching, catching = adversarial_losses(self.discriminator, rebuilt, real)
            loss = loss + ADVERSARIAL_WEIGHT * (fooling + catching) + MATCHING_WEIGHT * matching
        return loss
