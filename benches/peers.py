"""The fastest other ways to do a part of each element's work, on all cores, in milliseconds a frame."""

import functools
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from benches.launch import Clip

Peer = Callable[[Clip], float]
Plane = NDArray[Any]
Item = TypeVar("Item")
FFMPEG_FORMATS = {"I420": "yuv420p", "NV12": "nv12", "YUY2": "yuyv422", "BGRx": "bgr0", "P010_10LE": "p010le"}


def planes(clip: Clip) -> list[list[Plane]]:
    """Of each frame. YUY2 counts as two channels, which is less work than its true layout."""
    height, width = clip.height, clip.width
    half = (height // 2, width // 2)
    shapes: dict[str, list[tuple[int, ...]]] = {
        "I420": [(height, width), half, half],
        "YUY2": [(height, width, 2)],
        "BGRx": [(height, width, 4)],
    }
    own = shapes.get(clip.format, [(height, width), (*half, 2)])
    ends = np.cumsum([np.prod(shape) for shape in own])[:-1]
    samples = (np.fromfile(file, np.uint16 if "10" in clip.format else np.uint8) for file in clip.files()[:12])
    return [[part.reshape(shape) for part, shape in zip(np.split(it, ends), own, strict=True)] for it in samples]


def timed(work: Callable[[Item], object], items: Sequence[Item]) -> float:
    work(items[-1])
    start = time.perf_counter()
    for item in items:
        work(item)
    return 1000 * (time.perf_counter() - start) / len(items)


@functools.cache
def copy(clip: Clip) -> float:
    frames = [np.fromfile(file, np.uint8) for file in clip.files()[:12]]
    target = np.empty_like(frames[0])
    return timed(lambda frame: np.copyto(target, frame), 2 * frames)


@functools.cache
def remap(clip: Clip) -> float:
    """OpenCV's, alone, with its maps ready."""
    frames, jobs = planes(clip), []
    for plane in frames[0]:
        y, x = np.mgrid[: plane.shape[0], : plane.shape[1]].astype(np.float32)
        reach = plane.shape[1] / 100
        jobs.append((x + reach * np.sin(y / (15 * reach)), y + reach * np.sin(x / (15 * reach)), plane.copy()))

    def work(frame: list[Plane]) -> None:
        for plane, (across, down, target) in zip(frame, jobs, strict=True):
            cv2.remap(plane, across, down, cv2.INTER_LINEAR, target)

    return timed(work, 2 * frames)


def grey(plane: Plane) -> Plane:
    if plane.ndim == 3:
        return cv2.cvtColor(plane, cv2.COLOR_BGRA2GRAY if plane.shape[2] == 4 else cv2.COLOR_YUV2GRAY_YUY2)
    return plane if plane.dtype == np.uint8 else cv2.convertScaleAbs(plane, alpha=1 / 256)


@functools.cache
def canny(clip: Clip) -> float:
    """OpenCV's, which draws no picture."""
    return timed(lambda frame: cv2.Canny(grey(frame[0]), 50, 150), 2 * planes(clip))


@functools.cache
def dnn(clip: Clip) -> float:
    """OpenCV's, on the same network at the same size, with nothing before or after."""
    network = cv2.dnn.readNetFromONNX(f"{os.environ['GRIDFX_DATA_DIR']}/edges-fast.onnx")
    image = np.full((1, 3, *((368, 640) if clip.width < 960 else (544, 960))), 0.5, np.float32)

    def work(_: int) -> None:
        network.setInput(image)
        network.forward()

    return timed(work, range(4))


@functools.cache
def lut3d(clip: Clip) -> float:
    """FFmpeg's, with a fixed table, less the same command without it."""
    axis, form = np.linspace(0, 1, 33) ** 0.7, FFMPEG_FORMATS[clip.format]
    table = "".join(f"{red:.4f} {green:.4f} {blue:.4f}\n" for blue in axis for green in axis for red in axis)
    (clip.folder / "look.cube").write_text(f"LUT_3D_SIZE 33\n{table}")

    def run(filters: str, frames: int) -> float:
        source = f"-f image2 -loop 1 -c:v rawvideo -pixel_format {form} -video_size {clip.width}x{clip.height} -i %d"
        start = time.perf_counter()
        command = f"ffmpeg -nostdin -v error {source} -frames:v {frames} -vf {filters} -f null -"
        subprocess.run(command.split(), cwd=clip.folder, check=True)
        return time.perf_counter() - start

    planar = "gbrp10le" if "10" in clip.format else "gbrp"
    count = 8 * 2160 // clip.height
    lut, bare = (
        run(filters, 2 + count) - run(filters, 2)
        for filters in (f"format={planar},lut3d=look.cube:interp=trilinear,format={form}", "null")
    )
    return 1000 * (lut - bare) / count
