"""Writes the tiny model in tests/data/portrait: it slides everything a little, or gives NaN for a bright picture."""

from pathlib import Path

import onnx
import onnx.parser

MODEL = """
<ir_version: 8, opset_import: ["" : 17]>
slides (float[1, 3, 256, 256] image, float[1, 2] lens) => (float[1, 1, 1, 2] offsets)
<float half = {0.5}, float zero = {0}, float[1, 1, 1, 2] slide = {0.005, 0.005}>
{
    mean = ReduceMean<keepdims = 0>(image)
    margin = Sub(half, mean)
    root = Sqrt(margin)
    zero_or_nan = Mul(root, zero)
    offsets = Add(slide, zero_or_nan)
}
"""
onnx.save(onnx.parser.parse_model(MODEL), Path(__file__).parent.parent / "data/portrait/slides-or-nan.onnx")
