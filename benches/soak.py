"""Memory over 100,000 frames through all four elements in one chain."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from benches.launch import decoded

FRAMES = 100_000
WARM_UP = 5_000
CHAIN = (
    "wideportrait fov=100 ! hdrnetenhance ! motionanimate source-image=portrait ! rsedgedetect temporal-smoothing=0.5"
)


def resident_megabytes(process: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1024


def main(args: argparse.Namespace) -> None:
    with decoded(args.clip, args.portrait, "I420", 180, 60) as clip:
        # The extra frames keep the process there for the last reading.
        command = ["gst-launch-1.0", "-q", *f"{clip.source(FRAMES + 100)} ! {CHAIN} ! fdsink".split()]
        size, readings = clip.files()[0].stat().st_size, []
        with subprocess.Popen(command, cwd=clip.folder, stdout=subprocess.PIPE) as process:
            assert process.stdout
            for frame in range(1, FRAMES + 1):
                if len(process.stdout.read(size)) < size:
                    sys.exit(f"The stream ended at frame {frame}")
                if frame % WARM_UP == 0:
                    readings.append(resident_megabytes(process.pid))
                    print(f"{frame} frames: {readings[-1]:.2f} MB", flush=True)
            process.stdout.read()
    growth = max(readings) - readings[0]
    print(f"It grew by {growth:.2f} MB after warming up")
    sys.exit(growth >= 1)
