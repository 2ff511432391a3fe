import os
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import onnxruntime
import pytest
from ai_edge_litert.interpreter import Interpreter

from models.face.convert import MODELS

DATA = Path(os.environ["GRIDFX_DATA_DIR"])


@pytest.mark.parametrize("name", MODELS)
def test_converted_model_matches_the_tflite_interpreter(name):
    source = MODELS[name]
    with ZipFile(next((DATA.parent / "wheels").glob("mediapipe-*.whl"))) as wheel:
        reference = Interpreter(model_content=wheel.read(source.member))
    reference.allocate_tensors()
    (details,) = reference.get_input_details()
    image = np.random.default_rng(0).uniform(0, 1, details["shape"]).astype(np.float32)
    reference.set_tensor(details["index"], image)
    reference.invoke()

    session = onnxruntime.InferenceSession(DATA / f"{name}.onnx")
    results = session.run(source.outputs, {"image": image.transpose(0, 3, 1, 2)})

    for result, details in zip(results, reference.get_output_details(), strict=True):
        np.testing.assert_allclose(result, reference.get_tensor(details["index"]), atol=2e-3, rtol=1e-4)
