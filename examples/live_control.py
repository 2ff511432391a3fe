#!/usr/bin/python3
"""Fades hdrnetenhance in and out while it plays, and prints its statistics."""

import itertools
import math

from player import Gst, arguments, play

args = arguments(__doc__, source="v4l2src", sink="autovideosink").parse_args()
pipeline = Gst.parse_launch(f"{args.source} ! hdrnetenhance name=enhance ! {args.sink}")
enhance, steps = pipeline.get_by_name("enhance"), itertools.count()


def tick() -> None:
    strength = 0.5 - 0.5 * math.cos(0.1 * next(steps))
    enhance.set_property("strength", strength)
    stats = enhance.get_property("stats")
    frames, time = stats.get_value("frames"), stats.get_value("last-frame-time")
    print(f"strength {strength:.2f}, {frames} frames, the last in {time / 1e6:.1f} ms")


play(pipeline, tick)
