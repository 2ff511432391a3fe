"""Labels pictures with the installed MediaPipe models, whose tensors `models/face/README.md` describes.

A face is a 3 x 3 matrix from its own coordinates to a picture's. In its own, the detector's box runs from -0.5 to 0.5.
"""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from models.training.images import InputError, Pixels

Floats = NDArray[np.floating[Any]]
SIDE, ANCHORS, MATTE_SIDE = 192, 48, 256
WORTH_A_LOOK, LEAST_SCORE = 0.3, 0.6
OUTLINE_AND_FEATURES = (10, 297, 389, 454, 397, 152, 172, 234, 162, 67, 33, 263, 1, 61, 291, 168)
"""Of the landmark model's points."""


def placing(x: float, y: float, width: float, height: float | None = None) -> Floats:
    """Scales about the origin, then moves it to (x, y)."""
    return np.array([[width, 0, x], [0, height or width, y], [0, 0, 1]], np.float32)


def mapped(matrix: Floats, points: Floats) -> Floats:
    projected = points @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(projected[..., :2] / projected[..., 2:], np.float32)


def warped(image: Pixels, matrix: Floats, width: int, height: int, border: int = cv2.BORDER_REPLICATE) -> Pixels:
    """`matrix` takes the picture to the result, with pixels' corners at whole numbers."""
    between_centres = placing(-0.5, -0.5, 1) @ matrix @ placing(0.5, 0.5, 1)
    return np.asarray(cv2.warpPerspective(image, between_centres, (width, height), borderMode=border), np.uint8)


def cropped(image: Pixels, view: Floats, side: int, border: int = cv2.BORDER_REPLICATE) -> Pixels:
    """`view` takes the unit square about the origin into the picture."""
    shrink = side / view[0, 0]
    if shrink < 0.7:
        image = np.asarray(cv2.GaussianBlur(image, (0, 0), 0.4 / shrink), np.uint8)
    return warped(image, placing(side / 2, side / 2, side) @ np.linalg.inv(view), side, side, border)


def same_face(a: Floats, b: Floats) -> bool:
    return bool(np.hypot(*(a - b)[:2, 2]) < 0.6 * max(a[0, 0], b[0, 0]))


def distinct(scored: list[tuple[float, Floats]]) -> list[Floats]:
    """The surest box of each face."""
    faces: list[Floats] = []
    for _, face in sorted(scored, key=lambda entry: -entry[0]):
        if not any(same_face(face, other) for other in faces):
            faces.append(face)
    return faces


class FaceModels:
    def __init__(self, folder: Path) -> None:
        def load(name: str) -> onnxruntime.InferenceSession:
            if not (folder / name).is_file():
                raise InputError(f"{folder / name}: is missing; ./dev run true sets the face models up")
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1
            return onnxruntime.InferenceSession(folder / name, options)

        self.detector, self.landmarker = load("face-detector.onnx"), load("face-landmarks.onnx")
        self.segmenter = load("person-segmenter.onnx")

    @staticmethod
    def planes(image: Pixels) -> Floats:
        return (image.transpose(2, 0, 1)[None] / 255).astype(np.float32)

    def look(self, image: Pixels, view: Floats) -> list[tuple[float, Floats]]:
        """The detector's scores and boxes in one view."""
        planes = 2 * self.planes(cropped(image, view, SIDE, cv2.BORDER_CONSTANT)) - 1
        boxes, logits = self.detector.run(["boxes", "scores"], {"image": planes})
        scores = 0.5 + np.tanh(logits.ravel() / 2) / 2
        found: list[tuple[float, Floats]] = []
        for anchor in np.flatnonzero(scores > WORTH_A_LOOK):
            box = boxes[0, anchor] / SIDE
            x, y = (np.array(divmod(anchor, ANCHORS)[::-1]) + 0.5) / ANCHORS - 0.5 + box[:2]
            found += [(scores[anchor], view @ placing(x, y, side))] if (side := box[2:4].mean()) > 0.01 else []
        return found

    def confirmed(self, image: Pixels, face: Floats) -> list[tuple[float, Floats]]:
        """A closer look, by the detector and the segmenter, weeds out lamps and flowers."""
        again = [entry for entry in self.look(image, face @ placing(0, 0, 4)) if same_face(entry[1], face)]
        if max((score for score, _ in again), default=0) < LEAST_SCORE:
            return []
        middle = slice(MATTE_SIDE * 7 // 16, MATTE_SIDE * 9 // 16)
        return (
            again
            if self.matte(cropped(image, face @ placing(0, 0, 3), MATTE_SIDE))[middle, middle].mean() > 0.6
            else []
        )

    def detect(self, image: Pixels) -> list[Floats]:
        """Looks at the whole picture and at four overlapping tiles."""
        height, width = image.shape[:2]
        longer = max(width, height)
        tiles = [placing(x * width, y * height, 0.6 * longer) for x in (0.3, 0.7) for y in (0.3, 0.7)]
        found = [entry for view in (placing(width / 2, height / 2, longer), *tiles) for entry in self.look(image, view)]
        return distinct([entry for face in distinct(found) for entry in self.confirmed(image, face)])

    def landmarks(self, image: Pixels, face: Floats) -> Floats | None:
        """In the face's coordinates, or None if the landmark model sees no face there."""
        planes = self.planes(cropped(image, face @ placing(0, 0, 1.5), SIDE))
        points, logit = self.landmarker.run(["landmarks", "score"], {"image": planes})
        return 1.5 * (points.reshape(-1, 3)[OUTLINE_AND_FEATURES, :2] / SIDE - 0.5) if logit.item() > 0 else None

    def matte(self, image: Pixels) -> Floats:
        """Where the person is, in a picture of MATTE_SIDE pixels each way."""
        return np.asarray(self.segmenter.run(["person"], {"image": self.planes(image)})[0][0, :, :, 0], np.float32)
