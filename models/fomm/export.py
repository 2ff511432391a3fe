"""A model as the folder of three ONNX files that `motionanimate` loads."""

import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from models.fomm.generators import Encoding
from models.fomm.keypoints import Keypoints
from models.fomm.network import SIDE, Fomm
from models.training.export import named_to_onnx
from models.training.files import replacing

PICTURE = (1, 3, SIDE, SIDE)
# These are the names in Qualcomm's export, so that one loader serves both.
DETECTED = ("keypoints", "jacobian")
POSES = ("source_keypoint_values", "source_keypoint_jacobians", "kp_norm_values", "kp_norm_jacobians")


class EncoderGraph(nn.Module):
    def __init__(self, model: Fomm) -> None:
        super().__init__()
        self.generator = model.generator

    def forward(self, image: Tensor) -> Encoding:
        return self.generator.encode(image)


class GeneratorGraph(nn.Module):
    def __init__(self, model: Fomm) -> None:
        super().__init__()
        self.model = model

    def forward(self, image: Tensor, features: Tensor, thumbnail: Tensor, *poses: Tensor) -> Tensor:
        source, driving = Keypoints(*poses[:2]), Keypoints(*poses[2:])
        picture: Tensor = self.model(image, Encoding(features, thumbnail), source, driving)
        return picture


def with_image(file: bytes) -> bytes:
    """Declares `image` even if the graph never reads it, so that generators of both sizes have the same inputs."""
    model = onnx.load_from_string(file)
    if model.graph.input[0].name != "image":
        model.graph.input.append(onnx.helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, PICTURE))
    return bytes(model.SerializeToString())


def export(model: Fomm, folder: Path) -> None:
    model.cpu().eval()
    image = torch.zeros(PICTURE)
    with torch.no_grad():
        encoding = model.generator.encode(image)._asdict()
        poses = dict(zip(POSES, (*model.detector(image), *model.detector(image)), strict=True))
    folder.mkdir(parents=True, exist_ok=True)
    for name, graph, inputs, outputs in (
        ("detector", model.detector, {}, DETECTED),
        ("encoder", EncoderGraph(model), {}, Encoding._fields),
        ("generator", GeneratorGraph(model), encoding | poses, ("output_image",)),
    ):
        with replacing(folder / f"fomm-{name}.onnx") as scratch, warnings.catch_warnings():
            # Sizes are meant to become constants, and the runtime folds what the exporter does not.
            warnings.filterwarnings("ignore", "Converting a tensor to a Python integer|Constant folding")
            scratch.write_bytes(with_image(named_to_onnx(graph, {"image": image} | inputs, outputs)))
