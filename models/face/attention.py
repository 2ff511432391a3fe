"""The landmark model's own operators, with which it looks again at the lips and at each eye."""

from typing import Any

import numpy as np
import tflite
from flatbuffers import flexbuffers

from models.face.graph import Graph
from models.face.weights import Array

MESH_POINTS = 468
IRIS_POINTS = 5


def options(op: tflite.Operator) -> Any:
    return flexbuffers.Loads(op.CustomOptionsAsNumpy().tobytes())


def floats(values: Any) -> Array:
    return np.array(values, np.float32)


class AttentionGraph(Graph):
    """Gives one list of landmarks: the mesh, with its lips and eyes refined, and then each iris."""

    def __init__(self, flatbuffer: bytes) -> None:
        super().__init__(flatbuffer)
        # The mesh points of the lips and of each eye, in the order in which they are refined.
        self.regions: list[list[int]] = []

    def pick(self, name: str, indices: Any, axis: int) -> str:
        return self.node("Gather", name, np.array(indices), axis=axis)

    def landmarks_2_transform_matrix(self, op: tflite.Operator) -> str:
        """From a crop's pixels to the feature map's. The crop is a box around a region, level with two points."""
        crop = options(op)
        self.regions.append(crop["subset_idxs"])
        points = self.pick(self.pick(self.input(op), 0, axis=0), [0, 1], axis=1)
        left, right = (self.pick(points, [crop[f"{side}_rotation_idx"]], axis=0) for side in ("left", "right"))
        across = self.node("LpNormalization", self.node("Sub", right, left), axis=1)
        down = self.node("MatMul", across, floats([[0, 1], [-1, 0]]))
        rotation = self.node("Transpose", self.node("Concat", across, down, axis=0))
        level = self.node("MatMul", self.pick(points, crop["subset_idxs"], axis=0), rotation)
        low, high = (self.node(kind, level, axes=[0]) for kind in ("ReduceMin", "ReduceMax"))
        extent = self.node("Sub", high, low)
        scale = floats([crop["scale_x"], crop["scale_y"]])
        step = self.node("Mul", extent, scale / floats([crop["output_width"], crop["output_height"]]))
        corner = self.node("Sub", low, self.node("Mul", extent, (scale - 1) / 2))
        shift = self.node("MatMul", rotation, self.node("Transpose", corner))
        rows = self.node("Concat", self.node("Mul", rotation, step), floats([[0], [0]]), shift, axis=1)
        return self.node("Reshape", self.node("Concat", rows, floats(np.eye(4)[2:]), axis=0), np.array([1, 4, 4]))

    def transformed(self, points: str | Array, matrix: str) -> str:
        columns = self.node("Transpose", self.pick(matrix, [0, 1], axis=1), perm=[0, 2, 1])
        linear = self.node("MatMul", points, self.pick(columns, [0, 1], axis=1), channels=2)
        return self.node("Add", linear, self.pick(columns, [3], axis=1))

    def transform_tensor_bilinear(self, op: tflite.Operator) -> str:
        (_, height, width, _), (_, rows, columns, _) = self.shape(op.Inputs(0)), self.shape(op.Outputs(0))
        pixels = floats(np.dstack(np.meshgrid(range(columns), range(rows))) + 0.5)[None]
        places = self.node("Mul", self.transformed(pixels, self.input(op, 1)), 2 / floats([width, height]))
        return self.node("GridSample", self.input(op), self.node("Sub", places, floats(1)))

    def transform_landmarks(self, op: tflite.Operator) -> str:
        return self.transformed(self.input(op), self.input(op, 1))

    def strided_slice(self, op: tflite.Operator) -> str:
        """The model's one slice takes everything."""
        return self.input(op)

    def results(self) -> list[tuple[str, list[int]]]:
        mesh, *parts, score = (name for name, _ in super().results())
        mesh = self.node("Reshape", mesh, np.array([-1, 3]))
        parts = [self.node("Reshape", part, np.array([-1, 2])) for part in parts]
        stacked = self.node("Concat", self.pick(mesh, [0, 1], axis=1), *parts, axis=0)
        refined = np.concatenate(self.regions)
        rows = np.arange(MESH_POINTS + 2 * IRIS_POINTS)
        rows[refined] = MESH_POINTS + np.arange(len(refined))
        rows[MESH_POINTS:] += len(refined)
        # Depth is never refined, and an iris takes that of its eye's corner.
        depth_rows = np.append(np.arange(MESH_POINTS), np.repeat([eye[0] for eye in self.regions[1:]], IRIS_POINTS))
        depths = self.pick(self.pick(mesh, [2], axis=1), depth_rows, axis=0)
        landmarks = self.node("Concat", self.pick(stacked, rows, axis=0), depths, axis=1)
        return [(landmarks, [len(rows), 3]), (self.node("Reshape", score, np.array([1])), [1])]
