"""Makes a model fail to run on pictures that are far more blue than red."""

import numpy as np
import onnx
from onnx import helper, numpy_helper


def failing_on_blue(model):
    """The first output gains a zero that is looked up in a table, past whose end a blue picture points."""
    graph = model.graph
    output = graph.output[0].name
    for node in graph.node:
        node.output[:] = ["fail/sound" if name == output else name for name in node.output]
        node.input[:] = ["fail/sound" if name == output else name for name in node.input]
    constants = {"fail/blueness": np.float32([-2, 0, 2]), "fail/zero": np.float32(0), "fail/table": np.float32([0])}
    graph.initializer.extend(numpy_helper.from_array(np.asarray(value), key) for key, value in constants.items())
    graph.node.extend(
        [
            helper.make_node("ReduceMean", ["image"], ["fail/mean"], axes=[0, 2, 3], keepdims=0),
            helper.make_node("MatMul", ["fail/mean", "fail/blueness"], ["fail/signed"]),
            helper.make_node("Max", ["fail/signed", "fail/zero"], ["fail/positive"]),
            helper.make_node("Cast", ["fail/positive"], ["fail/index"], to=onnx.TensorProto.INT64),
            helper.make_node("Gather", ["fail/table", "fail/index"], ["fail/found"]),
            helper.make_node("Add", ["fail/sound", "fail/found"], [output]),
        ]
    )
    return model
