"""Rewrites a TFLite graph as ONNX, channels first."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
import tflite
from onnx import helper, numpy_helper

from models.face.weights import Array, constant, unpack

OPSET = 17
IR_VERSION = 8
CHANNELS_FIRST = [0, 3, 1, 2]
CHANNELS_LAST = [0, 2, 3, 1]
# ONNX Runtime keeps a convolution in its fast blocked layout only when the channels fill whole vectors.
CHANNEL_BLOCK = 16


def blocked(channels: int) -> int:
    return -(-channels // CHANNEL_BLOCK) * CHANNEL_BLOCK


def zero_extend(array: Array, *sizes: int) -> Array:
    """Grows the leading axes to `sizes`."""
    target = sizes + array.shape[len(sizes) :]
    return np.pad(array, [(0, new - old) for new, old in zip(target, array.shape, strict=True)])


def operator_name(code: tflite.OperatorCode) -> str:
    """In snake case, as the method of Graph that rewrites it."""
    if custom := code.CustomCode():
        return "_".join(re.findall(r"[A-Z][a-z]+|\dD?", custom.decode())).lower()
    return str(tflite.opcode2name(max(code.BuiltinCode(), code.DeprecatedBuiltinCode()))).lower()


class Graph:
    """Feature maps are NCHW, with zero channels appended up to a multiple of CHANNEL_BLOCK."""

    def __init__(self, flatbuffer: bytes) -> None:
        self.model = tflite.Model.GetRootAs(flatbuffer, 0)
        self.source = self.model.Subgraphs(0)
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[onnx.TensorProto] = []
        self.constants = {
            index: value
            for index in range(self.source.TensorsLength())
            if (value := constant(self.model, self.source.Tensors(index))) is not None
        }
        self.names = {self.source.Inputs(0): "image"}
        self.channels = {"image": 3}

    def shape(self, tensor: int) -> list[int]:
        return [int(size) for size in self.source.Tensors(tensor).ShapeAsNumpy()]

    def node(self, kind: str, *inputs: str | Array, channels: int | None = None, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.initializers.append(numpy_helper.from_array(value, f"constant{len(self.initializers)}"))
            names.append(value if isinstance(value, str) else self.initializers[-1].name)
        output = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        self.channels[output] = channels or self.channels[names[0]]
        return output

    def input(self, op: tflite.Operator, position: int = 0) -> str:
        return self.names[op.Inputs(position)]

    def without_padding(self, tensor: int) -> str:
        channels = self.shape(tensor)[3]
        bounds = (np.array([value]) for value in (0, channels, 1))
        return self.node("Slice", self.names[tensor], *bounds, channels=channels)

    def activated(self, name: str, options: Any) -> str:
        kind = options.FusedActivationFunction()
        if kind == tflite.ActivationFunctionType.NONE:
            return name
        if kind == tflite.ActivationFunctionType.RELU:
            return self.node("Relu", name)
        raise NotImplementedError(f"fused activation {kind}")

    def convolve(self, op: tflite.Operator, options: Any, kernel: Array, groups: int) -> str:
        output = self.node(
            "Conv",
            self.input(op),
            kernel,
            zero_extend(self.constants[op.Inputs(2)], len(kernel)),
            channels=len(kernel),
            group=groups,
            strides=[options.StrideH(), options.StrideW()],
            pads=self.padding(op, options, kernel.shape[2:]),
        )
        return self.activated(output, options)

    def padding(self, op: tflite.Operator, options: Any, window: Sequence[int]) -> list[int]:
        """TFLite puts the odd pixel of its padding after the picture."""
        strides = options.StrideH(), options.StrideW()
        sizes = zip(self.shape(op.Inputs(0))[1:3], self.shape(op.Outputs(0))[1:3], strides, window, strict=True)
        totals = [max((after - 1) * stride + span - before, 0) for before, after, stride, span in sizes]
        return [total // 2 for total in totals] + [total - total // 2 for total in totals]

    def conv_2d(self, op: tflite.Operator) -> str:
        kernel = self.constants[op.Inputs(1)].transpose(CHANNELS_FIRST)
        kernel = zero_extend(kernel, blocked(len(kernel)), self.channels[self.input(op)])
        return self.convolve(op, unpack(op.BuiltinOptions(), tflite.Conv2DOptions), kernel, 1)

    def depthwise_conv_2d(self, op: tflite.Operator) -> str:
        kernel = zero_extend(self.constants[op.Inputs(1)].transpose(3, 0, 1, 2), self.channels[self.input(op)])
        return self.convolve(op, unpack(op.BuiltinOptions(), tflite.DepthwiseConv2DOptions), kernel, len(kernel))

    def add(self, op: tflite.Operator) -> str:
        total = self.node("Add", self.input(op), self.input(op, 1))
        return self.activated(total, unpack(op.BuiltinOptions(), tflite.AddOptions))

    def mul(self, op: tflite.Operator) -> str:
        factor = self.constants[op.Inputs(1)] if op.Inputs(1) in self.constants else self.input(op, 1)
        product = self.node("Mul", self.input(op), factor)
        return self.activated(product, unpack(op.BuiltinOptions(), tflite.MulOptions))

    def relu(self, op: tflite.Operator) -> str:
        return self.node("Relu", self.input(op))

    def logistic(self, op: tflite.Operator) -> str:
        return self.node("Sigmoid", self.input(op))

    def hard_swish(self, op: tflite.Operator) -> str:
        return self.node("HardSwish", self.input(op))

    def prelu(self, op: tflite.Operator) -> str:
        """As a x + (1 - a) relu(x), in convolutions: ONNX Runtime's PRelu leaves the blocked layout."""
        channels = self.channels[self.input(op)]
        slopes = zero_extend(self.constants[op.Inputs(1)].reshape(-1, 1, 1, 1), channels)
        terms = (self.input(op), slopes), (self.relu(op), 1 - slopes)
        return self.node("Add", *(self.node("Conv", *term, group=channels) for term in terms))

    def pool(self, kind: str, op: tflite.Operator) -> str:
        options = unpack(op.BuiltinOptions(), tflite.Pool2DOptions)
        window = [options.FilterHeight(), options.FilterWidth()]
        strides, pads = [options.StrideH(), options.StrideW()], self.padding(op, options, window)
        return self.activated(self.node(kind, self.input(op), kernel_shape=window, strides=strides, pads=pads), options)

    def max_pool_2d(self, op: tflite.Operator) -> str:
        return self.pool("MaxPool", op)

    def average_pool_2d(self, op: tflite.Operator) -> str:
        return self.pool("AveragePool", op)

    def convolution_2d_transpose_bias(self, op: tflite.Operator) -> str:
        """MediaPipe's own operator. Its one use has windows that neither overlap nor need padding."""
        kernel = zero_extend(self.constants[op.Inputs(1)].transpose(3, 0, 1, 2), self.channels[self.input(op)])
        bias = self.constants[op.Inputs(2)]
        return self.node("ConvTranspose", self.input(op), kernel, bias, channels=len(bias), strides=kernel.shape[2:])

    def pad(self, op: tflite.Operator) -> str:
        amounts = self.constants[op.Inputs(1)][CHANNELS_FIRST].astype(np.int64)
        channels = self.channels[self.input(op)]
        if amounts[1, 1]:
            amounts[1, 1] = blocked(self.shape(op.Outputs(0))[3]) - channels
        return self.node("Pad", self.input(op), amounts.T.flatten(), channels=channels + int(amounts[1, 1]))

    def resize_bilinear(self, op: tflite.Operator) -> str:
        options = unpack(op.BuiltinOptions(), tflite.ResizeBilinearOptions)
        mode = "half_pixel" if options.HalfPixelCenters() else "asymmetric"
        scales = np.divide(self.shape(op.Outputs(0)), self.shape(op.Inputs(0)))[CHANNELS_FIRST].astype(np.float32)
        return self.node(
            "Resize",
            self.input(op),
            "",
            scales,
            mode="linear",
            coordinate_transformation_mode="align_corners" if options.AlignCorners() else mode,
        )

    def depth_to_space(self, op: tflite.Operator) -> str:
        size = unpack(op.BuiltinOptions(), tflite.DepthToSpaceOptions).BlockSize()
        channels = self.shape(op.Outputs(0))[3]
        return self.node("DepthToSpace", self.without_padding(op.Inputs(0)), channels=channels, blocksize=size)

    def channels_last(self, tensor: int) -> str:
        """The tensor as TFLite lays it out."""
        if len(self.shape(tensor)) != 4:
            return self.names[tensor]
        return self.node("Transpose", self.without_padding(tensor), perm=CHANNELS_LAST)

    def reshape(self, op: tflite.Operator) -> str:
        """A result with four axes is a feature map like any other, so its channels go first."""
        shape = self.shape(op.Outputs(0))
        reshaped = self.node("Reshape", self.channels_last(op.Inputs(0)), np.array(shape))
        return self.node("Transpose", reshaped, perm=CHANNELS_FIRST) if len(shape) == 4 else reshaped

    def results(self) -> list[tuple[str, list[int]]]:
        """The outputs and their shapes, in the TFLite model's order."""
        return [(self.channels_last(tensor), self.shape(tensor)) for tensor in self.source.OutputsAsNumpy()]

    def to_onnx(self, outputs: Sequence[str]) -> onnx.ModelProto:
        """The input is called `image`; `outputs` names the results."""
        for index in range(self.source.OperatorsLength()):
            op = self.source.Operators(index)
            kind = operator_name(self.model.OperatorCodes(op.OpcodeIndex()))
            if kind in ("densify", "dequantize"):
                self.constants[op.Outputs(0)] = self.constants[op.Inputs(0)]
            else:
                rewrite: Callable[[tflite.Operator], str] = getattr(self, kind)
                self.names[op.Outputs(0)] = rewrite(op)
        results = []
        for name, (result, shape) in zip(outputs, self.results(), strict=True):
            self.nodes.append(helper.make_node("Identity", [result], [name]))
            results.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        shape = [self.shape(self.source.Inputs(0))[axis] for axis in CHANNELS_FIRST]
        image = helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, shape)
        graph = helper.make_graph(self.nodes, "face", [image], results, self.initializers)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
        onnx.checker.check_model(model, full_check=True)
        return model
