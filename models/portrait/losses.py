"""The losses on synthetic pairs, and those on unlabelled pictures."""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.portrait.geometry import bend, colours_at, corrected, moved, stretch
from models.portrait.lens import cell_centres, frame_shape, wanted_strain
from models.portrait.network import PortraitNet, Prediction
from models.portrait.scenes import Scenes
from models.portrait.unlabelled import Unlabelled
from models.training.adversarial import PatchDiscriminator, adversarial_losses
from models.training.chance import sometimes, uniform
from models.training.device import mixed_precision
from models.training.perceptual import PerceptualLoss
from models.training.picture import luma, mean

WEIGHTS = {
    "heads": 3.0,
    "overlap": 0.5,
    "offsets": 20.0,
    "gradients": 4.0,
    "head gradients": 2.0,
    "perceptual": 0.05,
    "head consistency": 1.0,
    "offset consistency": 5.0,
    "landmarks": 0.15,
    "lines": 150.0,
    "smoothness": 20.0,
    "adversarial": 0.01,
    "discriminator": 0.1,
}
PERCEPTUAL_SIDE, FACE_SIDE = 128, 32


def total(losses: dict[str, Tensor]) -> Tensor:
    return torch.stack([WEIGHTS[name] * loss for name, loss in losses.items()]).sum()


def recoloured(images: Tensor) -> Tensor:
    """Another camera's exposure, white balance and saturation."""
    grey = luma(images)
    saturation = sometimes(0.04, torch.zeros_like(mean(grey)), uniform(grey, 0.6, 1.35))
    gain = uniform(grey, -0.5, 0.3).exp() * uniform(grey, 0.88, 1.12, 3)
    return (images * (gain * saturation) + (grey * (1 - saturation) * gain + uniform(grey, -0.05, 0.1))).clamp_(0, 1)


def predict(network: PortraitNet, images: Tensor, lenses: Tensor) -> Prediction:
    with mixed_precision(images.device):
        return network.predict(images, lenses)


def field_distance(offsets: Tensor, target: Tensor, lenses: Tensor) -> Tensor:
    return ((offsets - target) * frame_shape(lenses)[:, None, None]).abs().mean()


def supervised_losses(network: PortraitNet, batch: Scenes, perceptual: PerceptualLoss) -> dict[str, Tensor]:
    images, lenses, heads, fields = batch
    images = recoloured(images / 255)
    found, target = predict(network, images, lenses), network.sheet.offsets(fields, lenses)
    error = network.sheet.strain(found.field - fields, lenses).abs().mean(1, keepdim=True)
    likely = found.heads.sigmoid()
    # A small head matters as much as a large one.
    share = heads / (heads.sum((2, 3), keepdim=True) + 8)
    shared, both = (part.sum((1, 2, 3)) for part in (2 * likely * heads, likely.square() + heads.square()))
    # One picture a batch: the perceptual network costs more than ours.
    points = cell_centres(PERCEPTUAL_SIDE).permute(1, 2, 0)[None].to(images.device)
    small = F.adaptive_avg_pool2d(images[:1], PERCEPTUAL_SIDE)
    ours, wanted = (corrected(small, offsets[:1], points) for offsets in (found.offsets, target))
    with mixed_precision(images.device):
        looks = perceptual(ours, wanted)
    return {
        "heads": F.binary_cross_entropy_with_logits(found.heads, heads),
        "overlap": 1 - ((shared + 4) / (both + 4)).mean(),
        "offsets": field_distance(found.offsets, target, lenses),
        "gradients": error.mean(),
        "head gradients": (error * share).sum() / len(images),
        "perceptual": looks,
    }


def masked_mean(values: Tensor, points: Tensor) -> Tensor:
    """Over the faces or lines whose places are in use."""
    used = points.flatten(2).any(2)
    return values[used].sum() / used.sum().clamp(min=1)


def face_crops(images: Tensor, offsets: Tensor, batch: Unlabelled) -> tuple[Tensor, Tensor]:
    """Each picture's first face as corrected, and as a camera that turned to it would see it."""
    face, shape = batch.landmarks[:, :1], frame_shape(batch.lenses)[:, None, None]
    centre = face.mean(2, keepdim=True)
    side = 4 * ((face - centre) * shape).norm(dim=3, keepdim=True).mean(2, keepdim=True)
    square = (cell_centres(FACE_SIDE).permute(1, 2, 0).to(images.device) - 0.5) * side
    strain = torch.cat(
        [wanted_strain(*pair) for pair in zip(centre[:, 0].mT[..., None], batch.lenses[:, None], strict=True)]
    )
    rounding = strain.view(-1, 1, 2, 2) + torch.eye(2, device=images.device)
    used = face.flatten(1).any(1)
    ours = corrected(images, offsets, moved(offsets, centre).detach() + square / shape)
    return ours[used], colours_at(images, centre + square @ rounding.inverse() / shape)[used]


def unlabelled_losses(
    network: PortraitNet, batch: Unlabelled, discriminator: PatchDiscriminator | None
) -> dict[str, Tensor]:
    images, lenses = batch.images / 255, batch.lenses
    with torch.no_grad():
        mirrored = predict(network, images.flip(3), lenses)
    found = predict(network, recoloured(images), lenses)
    offsets = found.offsets
    losses = {
        # Doubled logits commit the network to its own better guess.
        "head consistency": F.binary_cross_entropy_with_logits(found.heads, (2 * mirrored.heads.flip(3)).sigmoid()),
        "offset consistency": field_distance(offsets, mirrored.offsets.flip(2) * lenses.new_tensor([-1, 1]), lenses),
        "landmarks": masked_mean(stretch(batch.landmarks, moved(offsets, batch.landmarks), lenses), batch.landmarks),
        "lines": masked_mean(bend(moved(offsets, batch.lines), lenses).mean(2), batch.lines),
        "smoothness": offsets.diff(2, 1).abs().mean() + offsets.diff(2, 2).abs().mean(),
    }
    if discriminator and batch.landmarks.any():
        contest = adversarial_losses(discriminator, *face_crops(images, offsets, batch))
        losses |= {"adversarial": contest.generator, "discriminator": contest.discriminator}
    return losses
