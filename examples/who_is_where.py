#!/usr/bin/python3
"""Prints who is where: each face's id, place and score, whenever someone comes, goes or moves."""

from player import Gst, arguments, play

# A face has moved when it is in another cell of this many pixels.
CELL = 32

args = arguments(__doc__, source="v4l2src", sink="autovideosink").parse_args()
pipeline = Gst.parse_launch(f"{args.source} ! wideportrait post-messages=true ! {args.sink}")
last_cells: dict[int, tuple[int, int]] = {}


def report(message: Gst.Structure) -> None:
    if message.get_name() != "facedetect":
        return
    _, values = message.get_list("faces")
    cells = {}
    seconds = message.get_value("stream-time") / Gst.SECOND
    for face in (values.get_nth(index) for index in range(values.n_values)):
        person, x, y, width, height = (face.get_value(name) for name in ("id", "x", "y", "width", "height"))
        cells[person] = (x // CELL, y // CELL)
        if last_cells.get(person) != cells[person]:
            score = face.get_value("confidence")
            print(f"{seconds:.2f} s: face {person} is at {x},{y}, {width}x{height}, with a score of {score:.2f}")
    for person in last_cells.keys() - cells.keys():
        print(f"{seconds:.2f} s: face {person} has gone")
    last_cells.clear()
    last_cells.update(cells)


play(pipeline, on_element=report)
