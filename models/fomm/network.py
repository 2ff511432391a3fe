"""The First Order Motion Model (Siarohin et al. 2019), in two sizes."""

from collections.abc import Callable

from torch import Tensor, nn

from models.fomm.generators import SMALL_SIDE, Encoding, Generator, RedrawingGenerator, RetouchingGenerator
from models.fomm.keypoints import Detector, Keypoints
from models.fomm.layers import GaussianQuarter, Hourglass, Stage, resized
from models.fomm.motion import DenseMotion

SIDE = 256
"""Of the pictures that an exported model takes and gives."""


class Fomm(nn.Module):
    def __init__(self, detector: Detector, motion: DenseMotion, generator: Generator) -> None:
        super().__init__()
        self.detector, self.motion, self.generator = detector, motion, generator

    def forward(self, image: Tensor, encoding: Encoding, source: Keypoints, driving: Keypoints) -> Tensor:
        """The source `image`, moved from its own keypoints to the driving ones."""
        picture: Tensor = self.generator(image, encoding.features, self.motion(encoding.thumbnail, source, driving))
        return picture


class SmallStem(nn.Sequential):
    """Strides over a finer picture than the paper's detector sees, in which lips and eyelids still show."""

    def __init__(self, width: int) -> None:
        super().__init__(Stage(3, width, 8, 4), Stage(width, width))

    def forward(self, image: Tensor) -> Tensor:
        features: Tensor = super().forward(resized(image, SMALL_SIDE) - 0.5)  # type: ignore[no-untyped-call]
        return features


def full() -> Fomm:
    """As the authors trained it on VoxCeleb."""
    return Fomm(
        Detector(GaussianQuarter(), Hourglass(3, (32, 64, 128, 256, 512, 1024)), kernel=7, temperature=0.1),
        DenseMotion((64, 128, 256, 512, 1024, 1024), kernel=7),
        RedrawingGenerator(),
    )


def small() -> Fomm:
    hourglass = Hourglass(32, (16, 32, 64, 96))
    return Fomm(
        Detector(SmallStem(32), hourglass, kernel=3, temperature=1, jacobian_gain=0.1, leash=0.2),
        DenseMotion((16, 32, 48, 64), kernel=3, zoom=2, reach=0.4),
        RetouchingGenerator(),
    )


SIZES: dict[str, Callable[[], Fomm]] = {"small": small, "full": full}
