"""Runs gst-launch-1.0 and reads the elements' own log of each frame. It needs only the standard library."""

import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

FRAME_LINE = re.compile(r"^(\d+):(\d+):([\d.]+) .*<(\w+)> Frame took (\d+) ns(, with no analysis)?", re.M)
LOGGING = {"GST_DEBUG": "gridfx:6", "GST_DEBUG_NO_COLOR": "1"}


@dataclass
class Frame:
    element: str
    ended: float
    """Seconds since GStreamer started."""
    milliseconds: float
    analysed: bool


@dataclass
class Run:
    frames: list[Frame]
    peak_megabytes: float
    output: str

    def times(self) -> list[float]:
        """Without the first frame, which sets things up."""
        return [frame.milliseconds for frame in self.frames[1:]]

    def mean(self) -> float:
        return statistics.fmean(self.times())


def launch(pipeline: str, folder: Path) -> Run:
    """It runs in `folder`, so that the pipeline can name files there without quoting."""
    with tempfile.NamedTemporaryFile("r") as memory:
        command = ["/usr/bin/time", "-f%M", "-o", memory.name] if Path("/usr/bin/time").exists() else []
        command += ["gst-launch-1.0", *pipeline.split()]
        done = subprocess.run(command, cwd=folder, env=os.environ | LOGGING, capture_output=True, text=True)
        if done.returncode:
            errors = [line for line in done.stderr.splitlines() if "ERROR" in line or "WARNING" in line]
            raise RuntimeError(errors[0] if errors else f"exit status {done.returncode}")
        kilobytes = float(memory.read() or "nan")
    frames = [
        Frame(name, 3600 * int(hours) + 60 * int(minutes) + float(seconds), int(time) / 1e6, not skipped)
        for hours, minutes, seconds, name, time, skipped in FRAME_LINE.findall(done.stderr)
    ]
    return Run(frames, kilobytes / 1024, done.stdout)


@dataclass(frozen=True)
class Clip:
    """Raw frames in numbered files. They run there and back, so that a loop holds no cut."""

    folder: Path
    format: str
    width: int
    height: int

    def source(self, frames: int) -> str:
        return (
            f"multifilesrc location=%d loop=true num-buffers={frames} ! rawvideoparse framerate=30/1 "
            f"format={self.format.lower().replace('_', '-')} width={self.width} height={self.height}"
        )

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*"), key=lambda file: int(file.name))


@contextmanager
def decoded(video: Path, portrait: Path, form: str, height: int, count: int = 12) -> Iterator[Clip]:
    """The start of a video at 16:9, in a folder that also holds `portrait`."""
    with tempfile.TemporaryDirectory() as name:
        clip = Clip(Path(name), form, height * 16 // 9, height)
        (clip.folder / "video").symlink_to(video.resolve(strict=True))
        (clip.folder / "portrait").symlink_to(portrait.resolve(strict=True))
        caps = f"video/x-raw,format={form},width={clip.width},height={height},pixel-aspect-ratio=1/1"
        launch(
            f"filesrc location=video ! decodebin ! identity eos-after={count + 1} ! videoconvertscale ! {caps} ! "
            "multifilesink location=%d",
            clip.folder,
        )
        # A decoder that drains after `eos-after` sends its last few frames through.
        for surplus in clip.files()[count:]:
            surplus.unlink()
        files = clip.files()
        for index, file in enumerate(files[-2:0:-1], len(files)):
            (clip.folder / str(index)).symlink_to(file)
        yield clip
