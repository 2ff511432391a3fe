"""Writes the tiny models in tests/data/enhance."""

from pathlib import Path

import numpy as np
import onnx
from failing import failing_on_blue
from onnx import helper, numpy_helper


def write(name, grid, change=lambda model: model):
    """The model gives `grid` for a picture whose mean is below a half, and NaN for any other."""
    constants = {"half": np.float32(0.5), "zero": np.float32(0), "constant": grid.astype(np.float32)}
    nodes = [
        helper.make_node("ReduceMean", ["image"], ["mean"], keepdims=0),
        helper.make_node("Sub", ["half", "mean"], ["margin"]),
        helper.make_node("Sqrt", ["margin"], ["root"]),
        helper.make_node("Mul", ["root", "zero"], ["zero_or_nan"]),
        helper.make_node("Add", ["constant", "zero_or_nan"], ["grid"]),
    ]
    graph = helper.make_graph(
        nodes,
        name,
        [helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, (1, 3, 256, 256))],
        [helper.make_tensor_value_info("grid", onnx.TensorProto.FLOAT, grid.shape)],
        [numpy_helper.from_array(np.asarray(value), key) for key, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(change(model), Path(__file__).parent.parent / f"data/enhance/{name}.onnx")


write("doubles-or-nan", np.broadcast_to(2 * np.eye(3, 4), (1, 2, 3, 4, 3, 4)))
write("one-level", np.broadcast_to(np.eye(3, 4), (1, 2, 3, 1, 3, 4)))
write("wrong-tensors", np.zeros((1, 12)))
write("fails-on-blue", np.broadcast_to(2 * np.eye(3, 4), (1, 2, 3, 4, 3, 4)), failing_on_blue)
