"""motionanimate, with a landmark model that fails in mid-stream."""

import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
from failing import failing_on_blue

DATA = Path(os.environ["GRIDFX_DATA_DIR"])
PORTRAIT = DATA.parent / "pictures/astronaut.png"


def test_a_failed_inference_holds_the_portrait(tmp_path):
    for file in DATA.iterdir():
        if file.name != "face-landmarks.onnx":
            (tmp_path / file.name).symlink_to(file)
    onnx.save(failing_on_blue(onnx.load(DATA / "face-landmarks.onnx")), tmp_path / "face-landmarks.onnx")
    (tmp_path / "portrait.png").symlink_to(PORTRAIT)
    caps = "videoconvert ! video/x-raw,format=RGB,width=512,height=512,framerate=30/1,pixel-aspect-ratio=1/1"
    pipeline = (
        "concat name=both ! motionanimate source-image=portrait.png ! filesink location=out "
        f"filesrc location=portrait.png ! pngdec ! imagefreeze num-buffers=3 ! {caps} ! both. "
        f"videotestsrc pattern=blue num-buffers=5 ! {caps} ! both."
    )
    done = subprocess.run(
        ["gst-launch-1.0", *pipeline.split()],
        cwd=tmp_path,
        env=os.environ | {"GRIDFX_DATA_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert (done.stdout + done.stderr).count("The portrait holds still") == 1
    frames = np.fromfile(tmp_path / "out", np.uint8).reshape(8, -1)
    assert frames[2].std() > 30
    assert (frames[3:] == frames[2]).all()
