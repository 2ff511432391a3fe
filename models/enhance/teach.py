"""Teaches hdrnetenhance a look of your own, from before-and-after pairs or from a .cube LUT.

Writes a model for the element's model-file property, and a contact sheet beside it. Never overwrites a file.
"""

import argparse
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import cv2
import torch
from torch import Tensor

from models.enhance.lessons import Lesson, LutLesson, PairsLesson
from models.enhance.look import STRIDE, LookNet
from models.enhance.losses import rms, sampled, softly_clamped
from models.enhance.network import THUMBNAIL_SIDE, HdrNet
from models.enhance.sheet import contact_sheet, enhance, psnr
from models.enhance.slice import slice_unclamped
from models.training.checkpoint import load_weights
from models.training.command import reporting_faults
from models.training.export import to_onnx
from models.training.images import InputError
from models.training.loop import Schedule, fit

BUILT_IN_WEIGHTS = Path(__file__).with_name("enhance.pt")
BATCH_SIZE = 8
LEARNING_RATE = 1e-2
ROUGHNESS_WEIGHT = 0.003
POOR_MATCH_DB = 25


def parse_arguments(words: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev teach", description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--pairs", type=Path, metavar="FOLDER", help="holds before/ and after/, with matching names")
    source.add_argument("--lut", type=Path, metavar="FILE.cube", help="a 3D LUT, a 1D LUT, or a 3D LUT with a shaper")
    parser.add_argument("--photos", type=Path, metavar="FOLDER", help="with --lut: ungraded pictures like your video")
    parser.add_argument("--out", type=Path, default=Path("look.onnx"), metavar="FILE.onnx", help="default: %(default)s")
    parser.add_argument("--steps", type=int, default=3000, help="more fit the look closer (default: %(default)s)")
    arguments = parser.parse_args(words)
    if arguments.photos and not arguments.lut:
        parser.error("--photos goes with --lut")
    if arguments.steps < 1:
        parser.error(f"--steps must be at least 1, found {arguments.steps}")
    if arguments.out.suffix.lower() != ".onnx":
        parser.error(f"--out must name a .onnx file, found {arguments.out}")
    return arguments


def check_free(path: Path) -> None:
    """Runs before training, so that minutes of it are not thrown away."""
    if os.path.lexists(path):
        raise InputError(f"{path}: already exists; move it, or choose another name with --out")
    if not path.parent.is_dir():
        raise InputError(f"{path.parent}: no such folder")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path.parent}: cannot be written to; choose another folder with --out")


def roughness(grid: Tensor) -> Tensor:
    """Change between neighbouring cells, which shows as halos across space and as banding across levels."""
    unit = grid / grid.detach().abs().amax((1, 2, 3, 4, 5), keepdim=True).clamp(min=1)
    down, across, bend = (unit.diff(order, axis).square().mean() for order, axis in ((1, 1), (1, 2), (2, 3)))
    return 12 * (down + across + 0.05 * bend)  # A dark frame needs a curve that bends hard.


def learn(network: LookNet, lesson: Lesson, steps: int) -> None:
    def next_loss() -> Tensor:
        before, after = lesson.batch(BATCH_SIZE)
        grid = network.predict(before)
        result = softly_clamped(slice_unclamped(grid, sampled(before, STRIDE)))
        return rms(result - after).mean() + ROUGHNESS_WEIGHT * roughness(grid)

    learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(learned, LEARNING_RATE, (0.9, 0.99), weight_decay=0.01)
    fit(network, [optimizer], next_loss, Schedule(steps, warm_up_steps=10))


def teach(arguments: argparse.Namespace) -> None:
    model_path: Path = arguments.out
    sheet_path = model_path.with_name(f"{model_path.stem}-sheet.jpg")
    check_free(model_path)
    check_free(sheet_path)
    torch.manual_seed(0)
    lesson: Lesson
    if arguments.lut:
        lesson, network = LutLesson(arguments.lut, arguments.photos), LookNet(None)
    else:
        built_in = HdrNet()
        load_weights(built_in, BUILT_IN_WEIGHTS)
        lesson, network = PairsLesson(arguments.pairs), LookNet(built_in.scene)
    learn(network, lesson, arguments.steps)

    examples = lesson.examples
    results = [enhance(network, example.before) for example in examples]
    model = to_onnx(network, torch.zeros(1, 3, THUMBNAIL_SIDE, THUMBNAIL_SIDE), "image", "grid")
    for path, content in ((model_path, model), (sheet_path, contact_sheet(examples, results))):
        with path.open("xb") as file:
            file.write(content)

    match = fmean(psnr(result, example.after) for example, result in zip(examples, results, strict=True))
    untouched = fmean(psnr(example.before, example.after) for example in examples)
    pictures = f"{len(examples)} {'held-out' if examples[0].held_out else 'training'} picture(s)"
    print(f"Match on {pictures}: {match:.1f} dB, against {untouched:.1f} dB untouched. See {sheet_path}")
    if match < POOR_MATCH_DB:
        print("That is a loose match. A look can change tone and colour, but cannot move, blur or retouch anything.")
    print(f"Use it with: hdrnetenhance model-file={shlex.quote(str(model_path))}")


def main(words: Sequence[str] | None = None) -> None:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # Its warnings would repeat our errors.
    with reporting_faults():
        teach(parse_arguments(words))


if __name__ == "__main__":
    main()
