"""Writes a tiny model with the tensors of Qualcomm's export, which has no encoder, beside this file.

Its keypoints move with the middle of whatever is red, and so are NaN for a grey picture. Its generator shifts the
source by as much, and adds nothing.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

PICTURE, PLACES, JACOBIANS = (1, 3, 256, 256), (1, 10, 2), (1, 10, 2, 2)
STEPS = np.linspace(-1, 1, 256)
node = helper.make_node


def write(name, inputs, outputs, constants, nodes):
    constants = constants | {"across": np.outer(STEPS, [1, 0])[None, None], "down": np.outer(STEPS, [0, 1])[:, None]}
    graph = helper.make_graph(
        [node("Add", ["across", "down"], ["grid"]), *nodes],
        name,
        *(
            [helper.make_tensor_value_info(key, onnx.TensorProto.FLOAT, shape) for key, shape in tensors.items()]
            for tensors in (inputs, outputs)
        ),
        [numpy_helper.from_array(np.asarray(value, np.float32), key) for key, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, Path(__file__).with_name(f"{name}.onnx"))


write(
    "FOMMDetector",
    {"image": PICTURE},
    {"jacobian": JACOBIANS, "keypoints": PLACES},
    {
        "red_less_blue": np.reshape([1, 0, -1], (1, 3, 1, 1)),
        "ring": [[[0.2 * np.cos(turn), 0.2 * np.sin(turn)] for turn in np.arange(10) * np.pi / 5]],
        "identity": np.broadcast_to(np.eye(2), JACOBIANS),
    },
    [
        node("Conv", ["image", "red_less_blue"], ["difference"]),
        node("Relu", ["difference"], ["redness"]),
        node("Transpose", ["redness"], ["weights"], perm=[0, 2, 3, 1]),
        node("Mul", ["weights", "grid"], ["weighted"]),
        node("ReduceMean", ["weighted"], ["moment"], axes=[1, 2], keepdims=0),
        node("ReduceMean", ["weights"], ["mass"], keepdims=0),
        node("Div", ["moment", "mass"], ["middle"]),
        node("Add", ["middle", "ring"], ["keypoints"]),
        node("Identity", ["identity"], ["jacobian"]),
    ],
)
write(
    "FOMMGenerator",
    {
        "kp_norm_jacobians": JACOBIANS,
        "kp_norm_values": PLACES,
        "image": PICTURE,
        "source_keypoint_jacobians": JACOBIANS,
        "source_keypoint_values": PLACES,
    },
    {"output_image": PICTURE},
    {},
    [
        node("Sub", ["source_keypoint_values", "kp_norm_values"], ["shifts"]),
        node("ReduceMean", ["shifts"], ["shift"], axes=[1], keepdims=0),
        node("Add", ["grid", "shift"], ["places"]),
        node("GridSample", ["image", "places"], ["output_image"], align_corners=1, padding_mode="border"),
    ],
)
