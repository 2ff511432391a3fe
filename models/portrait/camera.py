"""A random wide camera, and what its pictures are like by the time that the network sees them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor

from models.portrait.faces import Floats, placing
from models.portrait.lens import lens_for
from models.portrait.network import THUMBNAIL_SIDE
from models.training.images import Pixels, resize

ASPECTS = {16 / 9: 0.36, 4 / 3: 0.34, 3 / 2: 0.06, 21 / 9: 0.03, 1: 0.03, 3 / 4: 0.12, 9 / 16: 0.06}
"""Each with its share of the scenes."""


@dataclass(frozen=True)
class Camera:
    width: int
    height: int
    fov: float

    @staticmethod
    def draw(random: Generator) -> "Camera":
        root = random.choice(list(ASPECTS), p=list(ASPECTS.values())) ** 0.5
        side = random.uniform(240, 360)
        return Camera(round(side * root), round(side / root), random.triangular(60, 105, 130))

    @property
    def lens(self) -> Tensor:
        return lens_for(self.fov, self.width, self.height)

    @property
    def focal(self) -> float:
        return self.width / 2 / float(self.lens[0])

    @property
    def to_fractions(self) -> Floats:
        return placing(0, 0, 1 / self.width, 1 / self.height)

    def card(self, x: float, y: float, size: float, roll: float) -> Floats:
        """Into pixels from a card that faces the camera at (x, y). Its unit square has about the area of size²."""
        towards = np.array([x - self.width / 2, y - self.height / 2, self.focal])
        towards /= np.linalg.norm(towards)
        right = np.cross([np.sin(roll), np.cos(roll), 0], towards)
        right *= size / self.focal * towards[2] ** 1.5 / np.linalg.norm(right)
        axes = np.stack([right, np.cross(towards, right), towards], 1)
        return np.asarray(placing(self.width / 2, self.height / 2, self.focal) @ axes, np.float32)

    def distorted(self, image: Pixels, k1: float, k2: float, undo: bool) -> Pixels:
        matrix = placing((self.width - 1) / 2, (self.height - 1) / 2, self.focal)
        make = cv2.initUndistortRectifyMap if undo else cv2.initInverseRectificationMap
        maps = make(matrix, np.array([k1, k2, 0, 0]), np.eye(3), matrix, (self.width, self.height), cv2.CV_32FC1)
        return np.asarray(cv2.remap(image, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), np.uint8)

    def record(self, view: Pixels, random: Generator) -> Pixels:
        """Distorts and damages a perspective view, then undoes the distortion and shrinks it, as the element does."""
        corner = float(self.lens.square().sum())
        k1, k2 = random.uniform(-0.12, 0.02) / corner, random.uniform(-0.01, 0.02) / corner**2
        distorts = random.random() < 0.2
        image = self.distorted(view, k1, k2, undo=False) if distorts else view
        if random.random() < 0.25:
            image = np.asarray(cv2.GaussianBlur(image, (0, 0), random.uniform(0.4, 1.2)), np.uint8)
        if random.random() < 0.3:
            noise = random.standard_normal(image.shape, np.float32) * random.uniform(1, 8)
            image = (image + noise).clip(0, 255).astype(np.uint8)
        if random.random() < 0.5:
            file = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(40, 96))])[1]
            image = np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR_RGB), np.uint8)
        return resize(self.distorted(image, k1, k2, undo=True) if distorts else image, THUMBNAIL_SIDE, THUMBNAIL_SIDE)
