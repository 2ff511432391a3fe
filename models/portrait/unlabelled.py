"""Real pictures with no target field. All that is known of them is where a detector sees landmarks and lines."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from models.portrait.camera import Camera
from models.portrait.faces import OUTLINE_AND_FEATURES, FaceModels, Floats, mapped, placing
from models.portrait.network import THUMBNAIL_SIDE
from models.portrait.scenes import backdrop, paste, pick
from models.portrait.sources import Photo, label, pictures_in
from models.training.images import Pixels, find_files, resize, stack

MOST_FACES, MOST_LINES, POINTS_A_LINE = 4, 24, 8
SHORTEST_LINE = 1 / 16
"""As a share of the frame's longer side."""
CLEAR_OF_HEAD = (0.8, 1.0)
"""In face sizes."""
FRAMES_A_CLIP = 200


class Unlabelled(NamedTuple):
    """Points are in fractions of the frame. An unused place for a face or a line is all zeros."""

    images: Tensor
    lenses: Tensor
    landmarks: Tensor
    lines: Tensor


class View(NamedTuple):
    camera: Camera
    photo: Photo


def straight_lines(image: Pixels, faces: list[Floats]) -> list[Floats]:
    """Points along each long segment that is clear of heads, longest first, in pixels."""
    found = cv2.createLineSegmentDetector().detect(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))[0]
    ends = np.zeros((0, 2, 2), np.float32) if found is None else found.reshape(-1, 2, 2).astype(np.float32)
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    ends = ends[np.argsort(-lengths)][: np.count_nonzero(lengths >= SHORTEST_LINE * max(image.shape))]
    lines = np.linspace(ends[:, 0], ends[:, 1], POINTS_A_LINE, axis=1, dtype=np.float32)
    for face in faces:
        lines = lines[(abs(mapped(np.linalg.inv(face), lines)) / CLEAR_OF_HEAD).max(2).min(1) > 1]
    return list(lines)


def turned_aside(photos: list[Photo], random: Generator) -> View:
    """A photo as a wide camera would see it off its axis, which stretches faces and keeps lines straight."""
    camera = Camera.draw(random)
    image, faces = backdrop(pick([photo for photo in photos if not photo.faces] or photos, random), camera, random)
    with_faces = [photo for photo in photos if photo.landmarks]
    if not with_faces or random.random() < 0.3:
        return View(camera, Photo(image, faces, []))
    photo = pick(with_faces, random)
    face = photo.faces[random.integers(len(photo.faces))]
    size = min(random.uniform(0.05, 0.2) * max(camera.width, camera.height), 1.3 * face[0, 0])
    x, y = random.uniform(0.08, 0.92, 2) * (camera.width, camera.height)
    place = camera.card(x, y, size, random.normal(0, 0.1)) @ np.linalg.inv(face)
    height, width = photo.pixels.shape[:2]
    small = resize(photo.pixels, *(max(1, round(side * size / face[0, 0])) for side in (width, height)))
    figure = np.dstack([small / np.float32(255), np.ones(small.shape[:2], np.float32)])
    paste(image, figure, place @ placing(0, 0, width / small.shape[1], height / small.shape[0]))
    faces += [place @ face for face in photo.faces]
    return View(camera, Photo(image, faces, [mapped(place, points) for points in photo.landmarks]))


def read_footage(folder: Path, fov: float, models: FaceModels) -> list[View]:
    paths = [path for path in find_files(folder, "[!.]*") if path.is_file()]
    photos = (label(image, models) for path in paths for image in pictures_in(path, FRAMES_A_CLIP))
    return [View(Camera(photo.pixels.shape[1], photo.pixels.shape[0], fov), photo) for photo in photos]


def gathered(views: list[View]) -> Unlabelled:
    landmarks = torch.zeros(len(views), MOST_FACES, len(OUTLINE_AND_FEATURES), 2)
    lines = torch.zeros(len(views), MOST_LINES, POINTS_A_LINE, 2)
    for index, (camera, photo) in enumerate(views):
        for places, found in ((landmarks, photo.landmarks), (lines, straight_lines(photo.pixels, photo.faces))):
            inside = [points for part in found if abs((points := mapped(camera.to_fractions, part)) - 0.5).max() < 0.5]
            for place, points in zip(places[index], inside, strict=False):
                place.copy_(torch.from_numpy(points))
    images = stack([resize(photo.pixels, THUMBNAIL_SIDE, THUMBNAIL_SIDE) for _, photo in views])
    return Unlabelled(images, torch.stack([camera.lens for camera, _ in views]), landmarks, lines)
