"""Times the elements through gst-launch-1.0."""

import argparse
import importlib
from pathlib import Path

OTHER_BENCHMARKS = ("live", "soak", "gpu")

parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
parser.add_argument("words", nargs="*", help=f"one of {OTHER_BENCHMARKS}, or words that pick rows of the table")
parser.add_argument("--clip", type=Path, required=True, help="a video with a face in it, away from the middle")
parser.add_argument("--portrait", type=Path, required=True, help="motionanimate's source image")
parser.add_argument("--fomm", type=Path, help="for gpu: a full-size First Order Motion model")
parser.add_argument("--frames", type=int, default=200, help="for gpu: how many to time")
args = parser.parse_intermixed_args()
name = args.words.pop(0) if args.words[:1] and args.words[0] in OTHER_BENCHMARKS else "table"
# Only the table needs packages beyond the standard library.
importlib.import_module(f"benches.{name}").main(args)
