"""Each element and method, in each format and size, beside its peer and a plain copy."""

import argparse
import itertools
import re

from benches import peers
from benches.launch import Clip, decoded, launch

FORMATS = ["I420", "NV12", "YUY2", "BGRx", "P010_10LE"]
HEIGHTS = [360, 1080, 2160]
ANIMATE = "motionanimate source-image=portrait"
# An element, its peer, and how many frames to time.
CASES = [
    ("wideportrait fov=100", peers.remap, 90),
    ("wideportrait fov=100 method=network", peers.remap, 30),
    ("wideportrait method=none k1=-0.1", peers.remap, 60),
    ("hdrnetenhance", peers.lut3d, 90),
    ("rsedgedetect", peers.canny, 60),
    ("rsedgedetect method=hed", peers.dnn, 15),
    ("rsedgedetect method=fused", peers.dnn, 15),
    ("rsedgedetect method=gated", peers.dnn, 15),
    (ANIMATE, None, 40),
    (f"{ANIMATE} method=fomm", None, 15),
]
COLUMNS = ["ms", "one thread", "peer", "its ms", "ratio", "copy", "first frame", "peak MB"]


def print_row(*cells: str) -> None:
    print(
        "| " + " | ".join(f"{cell:<{width}}" for cell, width in zip(cells, [54, *[11] * 8], strict=True)) + " |",
        flush=True,
    )


def measure(clip: Clip, element: str, peer: peers.Peer | None, frames: int) -> list[str]:
    run, alone = (
        launch(f"{clip.source(frames)} ! {element} {threads} ! fakesink", clip.folder)
        for threads in ("", "n-threads=1")
    )
    ours, theirs = run.mean(), peer(clip) if peer else None
    rival = [peer.__name__, f"{theirs:.2f}", f"{theirs / ours:.1f}"] if peer and theirs else [""] * 3
    first = f"{1000 * run.frames[0].ended:.0f}"
    return [f"{ours:.2f}", f"{alone.mean():.2f}", *rival, f"{peers.copy(clip):.2f}", first, f"{run.peak_megabytes:.0f}"]


def main(args: argparse.Namespace) -> None:
    print_row("Milliseconds a frame", *COLUMNS)
    print_row(*["---"] * 9)
    heights = [int(word[:-1]) for word in args.words if re.fullmatch(r"\d+p", word)] or HEIGHTS
    for height, form in itertools.product(heights, FORMATS):
        rows = {f"{case[0].replace(' source-image=portrait', '')} {form} {height}p": case for case in CASES}
        if rows := {name: case for name, case in rows.items() if all(word in name for word in args.words)}:
            with decoded(args.clip, args.portrait, form, height) as clip:
                for name, case in rows.items():
                    print_row(name, *measure(clip, *case))
