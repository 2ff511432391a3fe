"""Supervised pairs: people in front of real backgrounds, through a random lens, with the solver's field."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from tqdm import trange

from models.portrait.camera import Camera
from models.portrait.disguise import disguised
from models.portrait.faces import Floats, mapped, placing, warped
from models.portrait.lens import cell_centres
from models.portrait.sheet import CELLS, Sheet
from models.portrait.sources import SITTER_VIEW, Photo, Sitter, Sources
from models.training.images import Pixels, resize, stack

HEAD_RADII, HEAD_RISE = (0.58, 0.74), 0.1
"""In face sizes, as in `src/portrait/solver.rs`."""
FACE_SIZES = (0.035, 0.085, 0.3)
"""The least, likeliest and greatest, as shares of the frame's longer side."""
FACELESS_SHARE, CANDID_SHARE, MOST_SITTERS = 0.15, 0.45, 7
CENTRES = cell_centres(CELLS).permute(1, 2, 0).numpy()


class Scenes(NamedTuple):
    images: Tensor
    """In 8 bits."""
    lenses: Tensor
    heads: Tensor
    fields: Tensor


class Scene(NamedTuple):
    image: Pixels
    lens: Tensor
    faces: list[Floats]
    """Into fractions of the frame."""


def pick(photos: list[Photo], random: Generator) -> Photo:
    return photos[random.integers(len(photos))]


def backdrop(photo: Photo, camera: Camera, random: Generator) -> tuple[Pixels, list[Floats]]:
    """A random crop that fills the frame, and the faces in it."""
    size, frame = np.array(photo.pixels.shape[1::-1]), np.array([camera.width, camera.height])
    extent = np.minimum(size, frame * (size / frame).min() * random.uniform(0.65, 1.1) * random.uniform(0.9, 1.2, 2))
    (width, height), (x, y) = extent.astype(int), (random.random(2) * (size - extent)).astype(int)
    crop = placing(0, 0, camera.width / width, camera.height / height) @ placing(-x, -y, 1)
    image = resize(photo.pixels[y : y + height, x : x + width], camera.width, camera.height)
    return image, [crop @ face for face in photo.faces]


def paste(image: Pixels, figure: Floats, place: Floats) -> None:
    """`place` takes the figure's pixels to the picture's."""
    layer = warped((255 * figure).astype(np.uint8), place, image.shape[1], image.shape[0], cv2.BORDER_CONSTANT)
    x, y, width, height = cv2.boundingRect(layer[..., 3])
    layer, under = layer[y : y + height, x : x + width], image[y : y + height, x : x + width]
    under[:] = (layer[..., :3] + under * (1 - layer[..., 3:] / np.float32(255))).clip(0, 255)


def hides(nearer: Floats, face: Floats) -> bool:
    """Whether someone's head or body would be in front of a face."""
    x, y = mapped(np.linalg.inv(nearer) @ face, np.zeros(2, np.float32))
    return bool(abs(x) < (1.05 if y < 0.8 else 1.6) and -1.4 < y < 4.3)


def pick_sitter(sitters: list[Sitter], random: Generator) -> Sitter:
    in_studio = random.random() > CANDID_SHARE
    kind = [sitter for sitter in sitters if sitter.in_studio == in_studio] or sitters
    return kind[random.integers(len(kind))]


def draw_scene(sources: Sources, random: Generator) -> Scene:
    camera = Camera.draw(random)
    image, faces = backdrop(pick(sources.photos, random), camera, random)
    people = 0 if random.random() < FACELESS_SHARE else random.integers(1, MOST_SITTERS + 1)
    typical = np.exp(random.triangular(*np.log(FACE_SIZES))) * max(camera.width, camera.height)
    for decoy in [True] * random.binomial(2, 0.25) + [False] * people:
        size = typical * random.uniform(0.75, 1.3)
        x, y = (0.02 + 0.96 * random.beta(0.75, 0.75)) * camera.width, random.uniform(0.08, 0.92) * camera.height
        face = camera.card(x, y, size, random.normal(0, 0.22)) @ placing(0, 0, random.choice([-1, 1]), 1)
        side = int(np.clip(1.15 * size * SITTER_VIEW[0, 0], 24, 192))
        if any(hides(face, other) for other in faces):
            continue
        cloth = pick(sources.photos, random).pixels[:128, :128]
        figure = disguised(pick_sitter(sources.sitters, random), side, cloth, random, decoy)
        paste(image, figure, face @ SITTER_VIEW @ placing(-0.5, -0.5, 1 / side))
        faces += [face] * (not decoy)
    return Scene(camera.record(image, random), camera.lens, [camera.to_fractions @ face for face in faces])


def head_mask(faces: list[Floats]) -> Tensor:
    mask = np.zeros((CELLS, CELLS), np.float32)
    for face in faces:
        x, y = mapped(np.linalg.inv(face), CENTRES).transpose(2, 0, 1)
        inside = 1 - np.hypot(x / HEAD_RADII[0], (y + HEAD_RISE) / HEAD_RADII[1])
        mask = np.maximum(mask, np.clip(0.5 + 5 * inside, 0, 1))
    return torch.from_numpy(mask).float()[None]


def solved(scenes: list[Scene]) -> Scenes:
    lenses, sheet = torch.stack([scene.lens for scene in scenes]), Sheet()
    heads = torch.stack([head_mask(scene.faces) for scene in scenes])
    fields = torch.cat(
        [sheet.solve(*part) for part in zip(torch.split(heads, 16), torch.split(lenses, 16), strict=True)]
    )
    return Scenes(stack([scene.image for scene in scenes]), lenses, heads, fields)


def draw_scenes(sources: Sources, count: int, seed: int) -> list[Scene]:
    return [draw_scene(sources, np.random.default_rng([seed, index])) for index in trange(count, desc="scenes")]
