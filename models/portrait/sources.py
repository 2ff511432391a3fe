"""The real pictures that scenes are made from, with model-labelled faces."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from models.portrait.faces import MATTE_SIDE, FaceModels, Floats, cropped, mapped, placing
from models.training.images import InputError, Pixels, read_image, read_video, resize
from models.training.split import find_part

PHOTOS = (
    "bsds500/train/*.jpg",
    "bsds500/val/*.jpg",
    "enhance/cid22/train/target/*.jpg",
    "enhance/clic/train/target/*.jpg",
    "enhance/hdri/train/target/*.jpg",
    "clips/*_*p.*",
)
STUDIO = ("faces/stills/*.jpg", "faces/clips/train/*.mp4")
PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff"}
LONGEST_SIDE, FRAMES_APART, MOST_FRAMES = 640, 18, 12
SITTER_VIEW = placing(0, 0.35, 3.4)
"""The square about a face that is cut out with it."""
SMALLEST_SITTER = 18


@dataclass(frozen=True)
class Photo:
    pixels: Pixels
    faces: list[Floats]
    landmarks: list[Floats]
    """In pixels, of those faces that the landmark model accepts."""


@dataclass(frozen=True)
class Sitter:
    pixels: Pixels
    matte: Floats
    in_studio: bool


@dataclass(frozen=True)
class Sources:
    photos: list[Photo]
    sitters: list[Sitter]


def pictures_in(path: Path, most: int = MOST_FRAMES) -> Iterator[Pixels]:
    """A still, or frames from all through the start of a clip."""
    if path.suffix.lower() in PICTURE_SUFFIXES:
        yield read_image(path)
    else:
        yield from islice(read_video(path, FRAMES_APART, expected="a picture or a clip"), most)


def label(image: Pixels, models: FaceModels) -> Photo:
    scale = min(1, LONGEST_SIDE / max(image.shape))
    image = resize(image, round(scale * image.shape[1]), round(scale * image.shape[0]))
    faces = models.detect(image)
    landmarks = [mapped(face, points) for face in faces if (points := models.landmarks(image, face)) is not None]
    return Photo(image, faces, landmarks)


def cut_out(photo: Photo, face: Floats, models: FaceModels, in_studio: bool) -> Sitter:
    pixels = cropped(photo.pixels, face @ SITTER_VIEW, MATTE_SIDE)
    places = np.dstack(np.meshgrid(*[np.linspace(-0.5, 0.5, MATTE_SIDE, dtype=np.float32)] * 2))
    x, y = mapped(SITTER_VIEW, places).transpose(2, 0, 1)
    face_itself = np.clip(8 * (1 - np.hypot(x / 0.48, y / 0.6)), 0, 1)
    # The neighbours' faces would be pasted without a label.
    own = np.clip(6 * (np.where(y < 0.6, 0.85, np.minimum(1.65, 0.85 + 2 * (y - 0.6))) - abs(x)), 0, 1)
    person = np.clip(3 * models.matte(pixels) - 1.2, 0, 1)
    return Sitter(pixels, np.maximum(person * own, face_itself).astype(np.float32), in_studio)


def read_sources(data: Path, held_out: bool, models: FaceModels) -> Sources:
    def subject(path: Path) -> str:
        return path.stem.rpartition("_")[0] or path.stem

    def photos(pattern: str) -> Iterator[Photo]:
        for path in find_part(data, pattern, "held-out" if held_out else "fitted", subject):
            yield from (label(image, models) for image in pictures_in(path))

    candid = [photo for pattern in PHOTOS for photo in photos(pattern)]
    sitters = [
        cut_out(photo, face, models, in_studio=False)
        for photo in candid
        for face in photo.faces
        if face[0, 0] >= SMALLEST_SITTER
    ]
    posed = (photo for pattern in STUDIO for photo in photos(pattern))
    sitters += [cut_out(photo, photo.faces[0], models, in_studio=True) for photo in posed if photo.faces]
    if not sitters:
        raise InputError(f"{data}: no face was found in {' or '.join(STUDIO)}")
    return Sources(candid, sitters)
