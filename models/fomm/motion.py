"""The dense motion network: from the keypoints' local affines to a flow and an occlusion map."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from models.fomm.keypoints import COUNT, Keypoints, inverse
from models.fomm.layers import Hourglass, Lattice, exact, resized, sampled

PARTS = COUNT + 1
"""The still background, then the keypoints."""
INPUTS = 4 * PARTS
SPOT_VARIANCE = 0.01


class Motion(NamedTuple):
    flow: Tensor
    """N x 2 maps: from each place in the new picture to its place in the source."""
    visibility: Tensor
    """N x 1 maps: 1 where the source shows what is needed, and 0 where it must be invented."""


def after_background(parts: Tensor) -> Tensor:
    return torch.cat([torch.zeros_like(parts[:, :1]), parts], 1)


def local_flows(source: Keypoints, driving: Keypoints) -> Tensor:
    """Each part's flow, as N x PARTS x 2 x 3 matrices on x, y and 1."""
    linear = source.jacobians @ inverse(driving.jacobians)
    shift = source.values[..., None] - linear @ driving.values[..., None]
    return after_background(torch.cat([linear - linear.new_tensor([[1, 0], [0, 1]]), shift], 3))


def homogeneous(lattice: Lattice, device: torch.device) -> Tensor:
    """3 x pixels."""
    points = lattice.points(device).T
    return torch.cat([points, torch.ones_like(points[:1])])


class DenseMotion(nn.Module):
    """Sees the source as each part alone would move it, and chooses among the parts at each pixel.

    The result is `zoom` times as fine as the thumbnail. With a `reach`, each keypoint starts out in charge of the
    pixels within about that distance.
    """

    def __init__(self, widths: tuple[int, ...], kernel: int, zoom: int = 1, reach: float | None = None) -> None:
        super().__init__()
        self.zoom, self.reach = zoom, reach
        self.hourglass = Hourglass(INPUTS, widths)
        self.choice = nn.Conv2d(self.hourglass.outputs, PARTS, kernel, padding=kernel // 2)
        self.visibility = nn.Conv2d(self.hourglass.outputs, 1, kernel, padding=kernel // 2)

    def forward(self, thumbnail: Tensor, source: Keypoints, driving: Keypoints) -> Motion:
        device, side = thumbnail.device, int(thumbnail.shape[3])
        coarse, fine = Lattice(side), Lattice(side * self.zoom)
        with exact(device):
            flows = local_flows(source, driving)
            places = (flows @ homogeneous(coarse, device)).transpose(2, 3) + coarse.points(device)
            # The parts lie one above another, so that one four-dimensional sampling serves them all.
            views = sampled(thumbnail, places.reshape(-1, PARTS * side, side, 2)).reshape(-1, 3, PARTS, side * side)
            arrived, left = (
                (coarse.squared_distances(keypoints.values) / (-2 * SPOT_VARIANCE)).clamp(min=-30).exp()
                for keypoints in (driving, source)
            )
            spots = after_background(arrived - left).reshape(-1, PARTS, 1, side * side)
            evidence = torch.cat([spots, views.transpose(1, 2)], 2).reshape(-1, INPUTS, side, side)
        features = self.hourglass(evidence.contiguous(memory_format=torch.channels_last))
        scores, visibility = (resized(head(features).float(), fine.side) for head in (self.choice, self.visibility))
        with exact(device):
            if self.reach:
                scores = scores + after_background(2 - 2 * fine.squared_distances(driving.values) / self.reach**2)
            blended = flows.flatten(2).transpose(1, 2) @ scores.flatten(2).softmax(1)
            flow = (blended.reshape(-1, 2, 3, fine.side**2) * homogeneous(fine, device)).sum(2)
            return Motion(flow.reshape(-1, 2, fine.side, fine.side), visibility.sigmoid())
