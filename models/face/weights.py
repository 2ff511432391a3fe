"""Reads constant tensors out of a TFLite model, sparse ones included."""

from typing import Any

import numpy as np
import tflite
from numpy.typing import NDArray

Array = NDArray[Any]

DTYPES = {
    tflite.TensorType.FLOAT32: np.float32,
    tflite.TensorType.FLOAT16: np.float16,
    tflite.TensorType.INT32: np.int32,
}
INDEX_VECTORS = {
    tflite.SparseIndexVector.Int32Vector: tflite.Int32Vector,
    tflite.SparseIndexVector.Uint16Vector: tflite.Uint16Vector,
    tflite.SparseIndexVector.Uint8Vector: tflite.Uint8Vector,
}


def unpack(table: Any, kind: Any) -> Any:
    """Gives a flatbuffer union member its type."""
    value = kind()
    value.Init(table.Bytes, table.Pos)
    return value


def constant(model: tflite.Model, tensor: tflite.Tensor) -> Array | None:
    """The tensor's dense value, or None if it is computed at run time."""
    buffer = model.Buffers(tensor.Buffer())
    if buffer.DataLength() == 0:
        return None
    values = buffer.DataAsNumpy().view(DTYPES[tensor.Type()])
    shape = tuple(tensor.ShapeAsNumpy())
    dense: Array = densify(values, shape, tensor.Sparsity()) if tensor.Sparsity() else values.reshape(shape)
    return dense.astype(np.float32) if dense.dtype == np.float16 else dense


def densify(values: Array, shape: tuple[int, ...], sparsity: tflite.SparsityParameters) -> Array:
    """Expands TFLite's format: each traversed dimension is dense or compressed, and the last ones index blocks."""
    coordinates = np.zeros((1, 0), np.int64)
    for level in range(sparsity.DimMetadataLength()):
        dimension = sparsity.DimMetadata(level)
        if dimension.Format() == tflite.DimensionType.DENSE:
            counts = np.full(len(coordinates), dimension.DenseSize())
            indices = np.tile(np.arange(dimension.DenseSize()), len(coordinates))
        else:
            segments = unpack(dimension.ArraySegments(), INDEX_VECTORS[dimension.ArraySegmentsType()])
            counts = np.diff(segments.ValuesAsNumpy().astype(np.int64))
            indices = unpack(dimension.ArrayIndices(), INDEX_VECTORS[dimension.ArrayIndicesType()]).ValuesAsNumpy()
        coordinates = np.column_stack([np.repeat(coordinates, counts, axis=0), indices])
    levels = np.argsort(sparsity.TraversalOrderAsNumpy())
    position = coordinates[:, levels[: len(shape)]]
    for block, level in enumerate(levels[len(shape) :]):
        axis = sparsity.BlockMap(block)
        position[:, axis] = position[:, axis] * sparsity.DimMetadata(level).DenseSize() + coordinates[:, level]
    dense = np.zeros(shape, values.dtype)
    dense[tuple(position.T)] = values
    return dense
