"""Training batches, labelled by BSDS500's annotators or by the teacher."""

import torch
from torch import Tensor

from models.edges.augment import collage, damage, recolour
from models.edges.data import Photos
from models.edges.losses import Target, annotated, taught
from models.edges.network import EdgeNet
from models.training.device import mixed_precision

ANNOTATED_ZOOM, TAUGHT_ZOOM = 1.5, 1.8


@torch.no_grad()
def make_batch(photos: Photos, count: int, side: int, teacher: EdgeNet | None) -> tuple[Tensor, Target]:
    images, shares = photos.crops(count, side, ANNOTATED_ZOOM if teacher is None else TAUGHT_ZOOM)
    images = recolour(images)
    if teacher is None:
        target = annotated(shares)
    else:
        images = collage(images)
        with mixed_precision(images.device):  # Before the damage, so that its pupils learn to see through that.
            (logits,) = teacher(images.contiguous(memory_format=torch.channels_last))
        target = taught(logits.float().sigmoid())
    return damage(images).contiguous(memory_format=torch.channels_last), target
