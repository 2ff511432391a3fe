import os
from pathlib import Path
from zipfile import ZipFile

import flatbuffers
import numpy as np
import onnxruntime
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from flatbuffers import flexbuffers

from models.face.convert import MODELS

DATA = Path(os.environ["GRIDFX_DATA_DIR"])


def original(name):
    with ZipFile(next((DATA.parent / "wheels").glob("mediapipe-*.whl"))) as wheel:
        return wheel.read(MODELS[name].member)


def converted(name, image):
    session = onnxruntime.InferenceSession(DATA / f"{name}.onnx")
    return session.run(MODELS[name].outputs, {"image": image.transpose(0, 3, 1, 2)})


def start(flatbuffer):
    """An interpreter, and the random image that it has been given."""
    interpreter = Interpreter(model_content=flatbuffer)
    interpreter.allocate_tensors()
    details = interpreter.get_input_details()[0]
    image = np.random.default_rng(0).uniform(0, 1, details["shape"]).astype(np.float32)
    interpreter.set_tensor(details["index"], image)
    return interpreter, image


@pytest.mark.parametrize("name", ["face-detector", "person-segmenter"])
def test_converted_model_matches_the_tflite_interpreter(name):
    reference, image = start(original(name))
    reference.invoke()
    for result, details in zip(converted(name, image), reference.get_output_details(), strict=True):
        np.testing.assert_allclose(result, reference.get_tensor(details["index"]), atol=2e-3, rtol=1e-4)


def crop_matrix(options, landmarks):
    points = landmarks[0, :, 0] + 1j * landmarks[0, :, 1]
    across = np.exp(1j * np.angle(points[options["right_rotation_idx"]] - points[options["left_rotation_idx"]]))
    level = points[options["subset_idxs"]] / across
    centre = complex(level.real.min() + level.real.max(), level.imag.min() + level.imag.max()) / 2 * across
    right, down = (
        options["scale_x"] * np.ptp(level.real) * across,
        options["scale_y"] * np.ptp(level.imag) * across * 1j,
    )
    columns = np.array(
        [right / options["output_width"], down / options["output_height"], 0, centre - (right + down) / 2]
    )
    return np.array([[columns.real, columns.imag, *np.eye(4)[2:]]])


def transformed(_options, points, matrix):
    return points @ matrix[0, :2, :2].T + matrix[0, :2, 3]


def cropped(options, features, matrix):
    centres = np.dstack(np.meshgrid(range(options["output_width"]), range(options["output_height"]))) + 0.5
    places = transformed(options, centres, matrix)[..., None]
    across, down = np.maximum(1 - abs(places - (np.arange(features.shape[1]) + 0.5)), 0).transpose(2, 0, 1, 3)
    return np.einsum("yxi,yxj,nijc->nyxc", down, across, features, optimize=True)


CUSTOM_OPERATORS = {
    b"Landmarks2TransformMatrix": crop_matrix,
    b"TransformTensorBilinear": cropped,
    b"TransformLandmarks": transformed,
}


def test_landmark_model_matches_the_tflite_interpreter():
    """The interpreter lacks MediaPipe's operators, so they are cut out of the graph and done here."""
    model = schema.ModelT.InitFromPackedBuf(original("face-landmarks"))
    graph = model.subgraphs[0]
    outputs = list(graph.outputs)
    custom = {op: kind for op in graph.operators if (kind := model.operatorCodes[op.opcodeIndex].customCode)}
    options = {op: flexbuffers.Loads(bytes(op.customOptions)) for op in custom if op.customOptions is not None}
    graph.operators = [op for op in graph.operators if op not in custom]
    graph.inputs = [*graph.inputs, *(op.outputs[0] for op in custom)]
    graph.outputs = sorted({*outputs, *(tensor for op in custom for tensor in op.inputs)} - {*graph.inputs})
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    reference, image = start(bytes(builder.Output()))
    for _mesh_then_crops in range(2):
        reference.invoke()
        for op, kind in custom.items():
            result = CUSTOM_OPERATORS[kind](options.get(op), *map(reference.get_tensor, op.inputs))
            reference.set_tensor(op.outputs[0], result.astype(np.float32))
    reference.invoke()
    mesh, *regions, left_iris, right_iris, score = map(reference.get_tensor, outputs)
    mesh = mesh.reshape(-1, 3)
    subsets = (each["subset_idxs"] for each in options.values() if "subset_idxs" in each)
    for subset, region in zip(subsets, regions, strict=True):
        mesh[subset, :2] = region.reshape(-1, 2)

    landmarks, result_score = converted("face-landmarks", image)
    np.testing.assert_allclose(landmarks[: len(mesh)], mesh, atol=2e-3)
    np.testing.assert_allclose(landmarks[len(mesh) :, :2].ravel(), np.append(left_iris, right_iris), atol=2e-3)
    np.testing.assert_allclose(result_score, score.ravel(), atol=2e-3)
