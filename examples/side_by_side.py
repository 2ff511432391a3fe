#!/usr/bin/python3
"""Shows a source on the left, and an effect on the right."""

from player import Gst, arguments, play

args = arguments(__doc__, source="v4l2src", effect="wideportrait", sink="autovideosink").parse_args()
pipeline = Gst.parse_launch(
    f"{args.source} ! tee name=input compositor name=both ! videoconvert ! {args.sink} "
    f"input. ! queue ! both.sink_0 input. ! queue ! {args.effect} ! both.sink_1"
)
right = pipeline.get_by_name("both").get_static_pad("sink_1")


def move_aside(pad: Gst.Pad, _property: object) -> None:
    if caps := pad.get_current_caps():
        right.set_property("xpos", caps.get_structure(0).get_value("width"))


pipeline.get_by_name("input").get_static_pad("sink").connect("notify::caps", move_aside)
play(pipeline)
