"""Streams that keep to the clock: the slowest frames of one, and how many fit at once."""

import argparse
import re
import statistics

from benches.launch import Clip, decoded, launch

ELEMENTS = ["wideportrait fov=100", "hdrnetenhance", "rsedgedetect", "motionanimate source-image=portrait"]
# A frame has until the next one is due, as from a camera.
SINK = "fakesink sync=true qos=true max-lateness=5000000 ts-offset=33333333"
# Streams that all start at once are late until their first frames are done.
SETTLING_SECONDS = 2
DROPPED = re.compile(r"\(qos\): .*running-time=\(guint64\)(\d+)")


def camera(clip: Clip, seconds: int) -> str:
    return f"{clip.source(30 * seconds)} ! queue max-size-buffers=1 ! clocksync"


def slowest_frames(clip: Clip) -> None:
    for element in ELEMENTS:
        times = launch(f"{camera(clip, 20)} ! {element} qos=false ! {SINK}", clip.folder).times()
        percentiles = statistics.quantiles(times, n=100)
        print(
            f"{element.split()[0]}, 1080p30: median {percentiles[49]:.1f} ms, "
            f"99th percentile {percentiles[98]:.1f}, most {max(times):.1f}",
            flush=True,
        )


def most_streams(clip: Clip, first: int) -> None:
    stream = f"{camera(clip, 10)} ! wideportrait fov=100 ! hdrnetenhance ! {SINK} "
    alone = launch(stream, clip.folder).peak_megabytes
    for count in range(first, 1000):
        run = launch(f"-m {stream * count}", clip.folder)
        dropped = sum(int(time) > 1e9 * SETTLING_SECONDS for time in DROPPED.findall(run.output))
        thinned = sum(not frame.analysed for frame in run.frames[len(run.frames) // 2 :])
        added = (run.peak_megabytes - alone) / (count - 1)
        print(
            f"{count} streams, 720p30: {dropped} frames dropped, "
            f"{thinned} not analysed in the second half, {added:.1f} MB for each added",
            flush=True,
        )
        if dropped:
            return


def main(args: argparse.Namespace) -> None:
    with decoded(args.clip, args.portrait, "I420", 1080, 60) as clip:
        slowest_frames(clip)
    with decoded(args.clip, args.portrait, "I420", 720, 60) as clip:
        most_streams(clip, 5)
