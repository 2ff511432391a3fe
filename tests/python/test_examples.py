"""Runs each program in examples/ as a user would. `./dev test` has built the Rust ones."""

import os
import re
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
BUILT = Path(os.environ["CARGO_TARGET_DIR"]) / "release/examples"
CAPS = "video/x-raw,format=I420,width=320,height=240,framerate=30/1"
EDGES = "rsedgedetect mask=false"
BALL = "pattern=ball background-color=0xff505050"


def run(*command, cwd=None, check=True):
    return subprocess.run(command, cwd=cwd, check=check, capture_output=True, text=True, timeout=120)


def launch(pipeline, cwd):
    run("gst-launch-1.0", "-q", *pipeline.split(), cwd=cwd)


def is_edges(grey):
    return grey.mean() < 40 and grey.max() > 200


def camera(frames):
    return f"videotestsrc is-live=true num-buffers={frames} {BALL} ! {CAPS}"


@pytest.mark.parametrize(
    "command",
    [
        [BUILT / "live_control", camera(45), "fakesink"],
        [EXAMPLES / "live_control.py", "--source", camera(45), "--sink", "fakesink"],
    ],
)
def test_live_control_changes_the_strength_and_reads_the_stats(command):
    lines = np.float32(re.findall(r"strength (\S+), (\d+) frames", run(*command).stdout))
    assert (lines[-1] > lines[0]).all()


def test_who_is_where_prints_each_face_once_while_it_holds_still():
    picture = "filesrc location=astronaut.png ! pngdec ! videoconvert ! imagefreeze num-buffers=5"
    source = f"{picture} ! mix. {picture} ! mix. compositor name=mix sink_1::xpos=512"
    pictures = Path(os.environ["GRIDFX_DATA_DIR"]).parent / "pictures"
    printed = run(EXAMPLES / "who_is_where.py", "--source", source, "--sink", "fakesink", cwd=pictures).stdout
    faces = re.findall(r"face (\d+) is at (\d+),", printed)
    assert sorted(person for person, _ in faces) == ["1", "2"]
    assert sorted(int(x) // 512 for _, x in faces) == [0, 1]


def test_side_by_side_has_the_effect_on_the_right(tmp_path):
    sink = "video/x-raw,format=GRAY8 ! filesink location=out"
    run(EXAMPLES / "side_by_side.py", "--source", camera(5), "--effect", EDGES, "--sink", sink, cwd=tmp_path)
    frames = np.fromfile(tmp_path / "out", np.uint8).reshape(-1, 240, 640)
    frame = frames[len(frames) // 2]
    assert is_edges(frame[:, 320:]) and not is_edges(frame[:, :320])


def test_stream_reaches_an_srt_receiver(tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"srt://127.0.0.1:{probe.getsockname()[1]}"
    command = [EXAMPLES / "stream.py", f"{address}?mode=listener", "--source", camera(3000), "--effect", EDGES]
    with subprocess.Popen(command) as sender:
        try:
            launch(
                f"srtsrc uri={address} ! tsdemux ! h264parse ! avdec_h264 ! videoconvert ! video/x-raw,format=GRAY8 ! "
                "identity eos-after=6 ! filesink location=out",
                tmp_path,
            )
        finally:
            sender.terminate()
    assert is_edges(np.fromfile(tmp_path / "out", np.uint8).reshape(-1, 240, 320)[-1])


@pytest.mark.parametrize("extension, demuxer", [("mp4", "qtdemux"), ("mkv", "matroskademux")])
def test_convert_filters_the_video_and_keeps_the_audio(tmp_path, extension, demuxer):
    launch(
        f"videotestsrc num-buffers=20 {BALL} ! {CAPS} ! x264enc ! mp4mux name=mux ! filesink location=in.mp4 "
        "audiotestsrc num-buffers=28 ! audioconvert ! avenc_aac ! queue ! mux.",
        tmp_path,
    )
    awkward = 'my "best" clip ! 1.mp4'
    (tmp_path / awkward).symlink_to("in.mp4")
    command = [BUILT / "convert", awkward, f"out.{extension}", EDGES]
    assert "100%" in run(*command, cwd=tmp_path).stderr
    assert "exists" in run(*command, cwd=tmp_path, check=False).stderr

    launch("filesrc location=in.mp4 ! qtdemux ! audio/mpeg ! filesink location=before", tmp_path)
    launch(f"filesrc location=out.{extension} ! {demuxer} ! audio/mpeg ! filesink location=after", tmp_path)
    assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes() != b""
    grey = "videoconvert ! video/x-raw,format=GRAY8 ! filesink location=grey"
    launch(f"filesrc location=out.{extension} ! decodebin ! {grey}", tmp_path)
    assert all(map(is_edges, np.fromfile(tmp_path / "grey", np.uint8).reshape(20, -1)))


def test_convert_leaves_nothing_behind_when_it_fails(tmp_path):
    (tmp_path / "notes.txt").write_text("no video\n" * 100)
    done = run(BUILT / "convert", "notes.txt", "out.mp4", EDGES, cwd=tmp_path, check=False)
    assert done.returncode == 1 and "convert: " in done.stderr and not (tmp_path / "out.mp4").exists()
