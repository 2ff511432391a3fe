"""The `faces` tensor."""

import torch
from torch import Tensor

from models.training.picture import coordinates


def face_map(boxes: Tensor, side: int) -> Tensor:
    """From [picture][face][centre x, centre y, width, height, presence], with lengths in fractions of the picture.

    Each face is the ellipse inscribed in its box. Its value falls in a straight line from the face's presence, at
    three quarters of the radius, to 0 at the rim. Where faces overlap, the greater value holds.
    """
    across, down = ((axis + 1) / 2 for axis in coordinates(side, side, boxes.device))
    x, y, width, height, presence = boxes[..., None, None].unbind(2)
    radius = torch.hypot(2 * (across - x) / width, 2 * (down - y) / height)
    return (presence * (4 * (1 - radius)).clamp(0, 1)).amax(1, keepdim=True)
