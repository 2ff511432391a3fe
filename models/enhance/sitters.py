"""Well-lit people, cut out of the training pictures by the installed detector and segmenter."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from models.enhance.curves import ramp
from models.enhance.data import before_number
from models.enhance.faces import face_map
from models.enhance.skin import SKIN_TINT, beyond_skin, tint, tint_gains
from models.portrait.faces import MATTE_SIDE, FaceModels, Floats, cropped, placing
from models.training.images import Pixels, find_files, read_image, read_video, stack
from models.training.picture import blur, coordinates, luma
from models.training.split import Part, find_part

CANVAS = 160
CANVAS_FACES = 4
"""The canvas is this many times as wide as the detector's box, which is at its centre."""
SMALLEST_FACE = 28
WELL_LIT = (0.3, 0.8)
"""The levels at which a face from outside a studio is taken to be well lit."""


def tiles(path: Path) -> Iterator[Pixels]:
    """The portraits of a sheet that is named like sheet-2x4.jpg, without their captions and borders."""
    rows, columns = map(int, path.stem.rpartition("-")[2].split("x"))
    for row in np.array_split(read_image(path), rows):
        for tile in np.array_split(row, columns, 1):
            height, width = tile.shape[:2]
            yield np.ascontiguousarray(tile[height // 8 : -height // 20, width // 16 : -width // 16])


def cut_out(image: Pixels, face: Floats, models: FaceModels) -> Tensor:
    """A canvas with red, green, blue, the person's matte, and 1 where the picture reaches."""
    view = face @ placing(0, 0, CANVAS_FACES)
    pixels = cropped(image, view, MATTE_SIDE)
    reach = cropped(np.full_like(image, 255), view, MATTE_SIDE, cv2.BORDER_CONSTANT)[..., :1]
    planes = np.dstack([pixels, (255 * models.matte(pixels)).astype(np.uint8), reach])
    return F.interpolate(stack([planes]) / 255, CANVAS, mode="bilinear", antialias=True)


def face_colours(canvases: Tensor) -> Tensor:
    face = face_map(torch.tensor([[[0.5, 0.5, 1 / CANVAS_FACES, 1 / CANVAS_FACES, 1]]]), CANVAS)
    return (canvases[:, :3] * face).sum((2, 3), keepdim=True) / face.sum()


def face_levels(canvases: Tensor) -> Tensor:
    return luma(face_colours(canvases)).flatten()


def composites(studio: Tensor) -> Tensor:
    """Averages of sitters of like tone. They stand for the smooth skin that soft light and denoisers give."""
    ordered = studio[face_levels(studio).argsort()]
    return torch.stack([ordered[first : first + 8 : 2].mean(0) for first in range(0, max(len(ordered) - 6, 1), 2)])


def in_white_light(canvases: Tensor) -> Tensor:
    """Drops those that are badly lit or not segmented, and takes off what cast the others have."""
    colours, levels = face_colours(canvases), face_levels(canvases)
    usable = (levels > WELL_LIT[0]) & (levels < WELL_LIT[1]) & ((tint(colours) - SKIN_TINT).norm(dim=1).flatten() < 0.3)
    usable &= canvases[:, 3, CANVAS // 2, CANVAS // 2] > 0.8
    balanced = (canvases[:, :3] * tint_gains(-beyond_skin(tint(colours), 0.12))).clamp(0, 1)
    return torch.cat([balanced, canvases[:, 3:]], 1)[usable]


def with_torso(canvases: Tensor, in_studio: bool) -> Tensor:
    """Turns the last two planes into what is kept of the person, and a torso that is to be dressed."""
    across, down = (axis * CANVAS_FACES / 2 for axis in coordinates(CANVAS, CANVAS))
    colours, matte, reach = torch.split(canvases, [3, 1, 1], 1)
    person = ramp(matte, 0.45, 0.8) * ramp(across.abs(), 1.7, 1.5)
    torso = ramp((across / 1.35).hypot((down.clamp(max=1.5) - 1.5) / 0.88), 1, 0.95).expand_as(person)
    if in_studio:  # All wear the same white shirt.
        white = ramp(colours.amin(1, keepdim=True) / colours.amax(1, keepdim=True).clamp(min=0.6), 0.75, 0.88)
        shirt = blur(white, 1) * ramp(down, 0.2, 0.4)
        person, torso = person * (1 - shirt), torch.maximum(torso, person * ramp(down, 0.4, 0.6))
    return torch.cat([colours, person * reach, torso, matte], 1)


class Sitters:
    """8-bit canvases: red, green, blue, the person, a torso to dress, and the segmenter's own matte."""

    def __init__(self, data: Path, part: Part, models: FaceModels) -> None:
        def portraits(images: list[Pixels]) -> list[Tensor]:
            """One look is enough where there is sure to be one face."""
            views = [placing(width / 2, height / 2, 1.6 * height) for height, width, _ in map(np.shape, images)]
            looks = [(image, models.look(image, view)) for image, view in zip(images, views, strict=True)]
            return [cut_out(image, max(seen, key=lambda look: look[0])[1], models) for image, seen in looks if seen]

        studio = torch.cat(portraits(list(map(read_image, find_part(data, "faces/stills/*.jpg", part, before_number)))))
        studio = with_torso(torch.cat([studio, composites(studio)]), in_studio=True)

        clips = find_part(data, "faces/clips/train/*.mp4", part, before_number)
        others = portraits([frame for clip in clips for frame in islice(read_video(clip), 1)])
        if part != "held-out":  # Faces recur from sheet to sheet, so none can be held out.
            sheets = find_files(data, "real/train/synthetic-faces/*.jpg")
            others += portraits([tile for sheet in sheets for tile in tiles(sheet)])
        for pattern in ("enhance/cid22/train/target/*.jpg", "enhance/clic/train/target/*.jpg"):
            for photo in map(read_image, find_part(data, pattern, part, lambda path: path.stem)):
                others += [cut_out(photo, face, models) for face in models.detect(photo) if face[0, 0] > SMALLEST_FACE]

        canvases = torch.cat([studio, with_torso(in_white_light(torch.cat(others)), in_studio=False)])
        self.canvases = (255 * canvases).round().byte()
        self.in_studio = torch.arange(len(canvases)) < len(studio)
        # Dark skin is rare in the data, so it is drawn more often. Studio sitters are half of those drawn.
        levels = face_levels(canvases)
        weights = ((levels[:, None] - levels).abs() < 0.05).sum(1).clamp(min=len(levels) // 16) ** -0.85
        totals = torch.where(self.in_studio, weights[self.in_studio].sum(), weights[~self.in_studio].sum())
        self.weights = weights / totals
