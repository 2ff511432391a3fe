"""Writes tests/data/enhance/version-1.rgb. Run it with the plugin of the release that had format version 1."""

import os
import subprocess
from pathlib import Path

import numpy as np

DATA = Path(__file__).parents[1] / "data/enhance"
PHOTO = Path(os.environ["GRIDFX_DATA_DIR"]).parent / "pictures/astronaut.png"


def launch(pipeline, stdin=None):
    command = ["gst-launch-1.0", "-q", *pipeline.split(), "!", "video/x-raw,format=RGB", "!", "fdsink"]
    return np.frombuffer(subprocess.run(command, input=stdin, capture_output=True, check=True).stdout, np.uint8)


# The clip of tests/enhance/looks.rs: a face under a pan, in grain, as the light fades.
photo = launch(f"filesrc location={PHOTO} ! pngdec ! videoconvert").reshape(512, 512, 3).astype(int)
y, x, _ = np.indices((96, 128, 3))
clip = [photo[70:166, 160 + i : 288 + i] * (40 - 2 * i) // 100 + (x * x + 13 * y + 5 * i) % 5 for i in range(12)]
source = "fdsrc ! rawvideoparse format=rgb width=128 height=96 framerate=30/1"
result = launch(f"{source} ! hdrnetenhance model-file={DATA}/version-1.onnx", np.uint8(clip).tobytes())
result.reshape(12, -1)[::5].tofile(DATA / "version-1.rgb")
