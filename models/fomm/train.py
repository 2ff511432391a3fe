"""Trains a First Order Motion Model on clips, without labels, and writes fomm.pt and the three ONNX files.

Each clip shows one subject, of any kind, in the middle of a still camera's picture.
The same command, run again, carries on from the checkpoint in --out.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

from models.fomm.batches import make_batch
from models.fomm.clips import Clips, read_frames, videos_under
from models.fomm.export import export
from models.fomm.generators import SMALL_SIDE
from models.fomm.losses import Objective
from models.fomm.network import SIDE, SIZES, Fomm
from models.training.adversarial import PatchDiscriminator
from models.training.checkpoint import load_weights, save_weights
from models.training.command import reporting_faults, training_parser, whole_number
from models.training.device import choose_device
from models.training.images import InputError, stack
from models.training.loop import Schedule, fit
from models.training.optimizers import muon_and_adamw
from models.training.perceptual import BACKBONE, PerceptualLoss


class Recipe(NamedTuple):
    side: int
    margin: int
    reductions: tuple[int, ...]
    stages: int


RECIPES = {"small": Recipe(SMALL_SIDE, 24, (1, 2), 2), "full": Recipe(SIDE, 0, (1, 2, 4, 8), 4)}


@torch.no_grad()
def rebuilding_errors(model: Fomm, clip: Path, every: int = 3) -> tuple[float, float]:
    """The L1 error of a clip rebuilt from its first frame, and that of the first frame held still."""
    frames = stack(list(read_frames(clip, SIDE))[::every])[:, None] / 255
    source = frames[0], model.generator.encode(frames[0]), model.detector(frames[0])
    errors = [(model(*source, model.detector(frame)) - frame).abs().mean() for frame in frames]
    return float(torch.stack(errors).mean()), float((frames - frames[0]).abs().mean())


def print_scores(model: Fomm, clips: Sequence[Path]) -> None:
    for clip in clips:
        rebuilt, frozen = rebuilding_errors(model, clip)
        print(f"{clip.name}: L1 {rebuilt:.4f}, against {frozen:.4f} for a frozen image")


def parse_arguments(words: Sequence[str] | None = None) -> argparse.Namespace:
    parser = training_parser("fomm", __doc__, "the clips", rate=2e-3)
    parser.add_argument("--size", choices=SIZES, default="small", help="full needs a GPU (default: %(default)s)")
    parser.add_argument("--start", type=Path, help="weights to start from (default: random ones)")
    parser.add_argument("--batch", type=whole_number(2), default=8, help="pairs a step (default: %(default)s)")
    parser.add_argument("--adversarial", action="store_true", help="also train against a discriminator")
    parser.add_argument("--backbone", default=BACKBONE, help="ResNet-18, by name or folder (default: %(default)s)")
    parser.add_argument("--hold-out", nargs="+", default=[], metavar="GLOB", help="clips to score and not train on")
    return parser.parse_args(words)


def train(arguments: argparse.Namespace) -> None:
    device, recipe = choose_device(arguments.device), RECIPES[arguments.size]
    paths = videos_under(arguments.data)
    held_out = [path for path in paths if any(map(path.match, arguments.hold_out))]
    if arguments.hold_out and len(held_out) in (0, len(paths)):
        raise InputError(f"{arguments.data}: --hold-out matches {len(held_out)} of its {len(paths)} clips")
    torch.manual_seed(arguments.seed)
    model = SIZES[arguments.size]()
    if arguments.start:
        load_weights(model, arguments.start)
    arguments.out.mkdir(parents=True, exist_ok=True)
    # Larger than a training picture, which is a crop.
    stored_side = recipe.side * 5 // 4
    clips = Clips([path for path in paths if path not in held_out], stored_side, arguments.out)
    objective = Objective(
        PerceptualLoss(arguments.backbone, recipe.reductions, recipe.stages).to(device),
        PatchDiscriminator() if arguments.adversarial else None,
        recipe.margin,
    )
    learners = nn.ModuleList(filter(None, [model, objective.discriminator]))
    learners.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    fit(
        learners,
        muon_and_adamw(learners, arguments.rate, weight_decay=0.02),
        lambda: objective(model, make_batch(clips, arguments.batch, recipe.side, device)),
        Schedule(arguments.steps, arguments.seed),
        arguments.out / "checkpoint.pt",
    )
    save_weights(model, arguments.out / "fomm.pt")
    export(model, arguments.out)
    print_scores(model, held_out)


def main() -> None:
    # Heat maps are mostly next to nothing, and a CPU is many times slower on such numbers.
    torch.set_flush_denormal(True)
    with reporting_faults():
        train(parse_arguments())


if __name__ == "__main__":
    main()
