"""Converts the face models in MediaPipe's wheel to ONNX."""

from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

import onnx

from models.face.attention import AttentionGraph
from models.face.graph import Graph


class Source(NamedTuple):
    member: str
    outputs: tuple[str, ...]
    graph: type[Graph] = Graph


MODELS = {
    "face-detector": Source(
        "mediapipe/modules/face_detection/face_detection_full_range_sparse.tflite", ("boxes", "scores")
    ),
    "face-landmarks": Source(
        "mediapipe/modules/face_landmark/face_landmark_with_attention.tflite", ("landmarks", "score"), AttentionGraph
    ),
    "person-segmenter": Source("mediapipe/modules/selfie_segmentation/selfie_segmentation.tflite", ("person",)),
}


def convert_all(wheel: ZipFile, folder: Path) -> None:
    for name, source in MODELS.items():
        onnx.save(source.graph(wheel.read(source.member)).to_onnx(source.outputs), folder / f"{name}.onnx")
