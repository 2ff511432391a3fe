"""Trains the built-in enhancement model from scratch, and writes enhance.pt and enhance.onnx.

Its three networks are trained one after another. The same command, run again, carries on from the checkpoints in --out.
"""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import trange

from models.enhance import gate, meter
from models.enhance.batches import KINDS, make_batch
from models.enhance.data import Pools
from models.enhance.degradations import record
from models.enhance.losses import meter_loss, rms, scene_loss
from models.enhance.network import THUMBNAIL_SIDE, HdrNet
from models.enhance.people import make_scenes
from models.enhance.perceptron import Perceptron
from models.enhance.programme import Programme
from models.enhance.sitters import Sitters
from models.enhance.slice import slice_grid
from models.portrait.faces import FaceModels
from models.training.checkpoint import load_weights, save_weights
from models.training.command import reporting_faults, training_parser
from models.training.device import choose_device
from models.training.export import named_to_onnx
from models.training.files import replacing
from models.training.loop import Schedule, fit
from models.training.optimizers import muon_and_adamw
from models.training.split import Part

STEPS = 12_000
CPU = torch.device("cpu")
Examples = tuple[Tensor, Tensor]
"""Statistics of pictures, and what should be read from them."""


def gathered(batch: Callable[[], Examples], count: int, seed: int) -> Examples:
    """Statistics are small, so they are made once and learned from many times."""
    torch.manual_seed(seed)
    statistics, answers = zip(*(batch() for _ in trange(count, desc="making examples", unit="batch")), strict=True)
    return torch.cat(statistics), torch.cat(answers)


def gate_examples(arguments: argparse.Namespace, part: Part, batches: int) -> Examples:
    programme = Programme(arguments.data, part, arguments.seed + (part == "held-out"))

    def batch() -> Examples:
        thumbnails, labels = programme.batch()
        return gate.statistics(thumbnails), labels

    return gathered(batch, batches, arguments.seed)


def meter_examples(arguments: argparse.Namespace, part: Part, batches: int) -> Examples:
    pools, sitters = Pools(arguments.data, part, CPU), Sitters(arguments.data, part, FaceModels(arguments.face_models))

    def batch() -> Examples:
        thumbnails, faces, people, truth = make_scenes(pools, sitters, 32)
        return meter.statistics(thumbnails, faces, people, meter.face_level(thumbnails, faces)), truth

    return gathered(batch, batches, arguments.seed)


def learn(
    network: Perceptron, examples: Examples, loss: Callable[[Tensor, Tensor], Tensor], schedule: Schedule
) -> None:
    statistics, answers = examples

    def next_loss() -> Tensor:
        chosen = torch.randint(len(statistics), (256,))
        return loss(network(statistics[chosen]), answers[chosen])

    network.standardise(statistics)
    fit(network, [torch.optim.AdamW(network.parameters(), 3e-3, weight_decay=0.2)], next_loss, schedule)


@torch.no_grad()
def print_scores(network: HdrNet, arguments: argparse.Namespace) -> None:
    pools, batches = Pools(arguments.data, "held-out", CPU), 1 + arguments.steps // 250
    statistics, labels = gate_examples(arguments, "held-out", batches)
    print(f"gate: {((network.gate(statistics) > 0) != labels).float().mean():.1%} wrong")
    statistics, truth = meter_examples(arguments, "held-out", batches)
    errors = (network.meter(statistics) - truth).abs().mean(0)
    print(f"meter: mean error {errors[0]:.3f} in log gain, {errors[1]:.3f} in veil, {errors[2:4].mean():.3f} in tint")
    scores = []
    for _ in range(batches):
        batch = make_batch(pools, 1)
        result = slice_grid(network.scene.grid(record(batch.source)), batch.source)
        scores.append(torch.split(-20 * rms(result - batch.target).log10(), batch.counts))
    for kind, parts in zip(KINDS, zip(*scores, strict=True), strict=True):
        psnr = torch.cat(parts)
        print(f"{kind.make.__name__:16}{psnr.mean():5.1f} dB, 5th percentile {psnr.quantile(0.05):4.1f}")


def export(network: HdrNet) -> bytes:
    plane = torch.zeros(1, 1, THUMBNAIL_SIDE, THUMBNAIL_SIDE)
    inputs = {
        "image": plane.repeat(1, 3, 1, 1),
        "faces": plane,
        "people": plane.clone(),
        "white_balance": torch.ones(1),
    }
    return named_to_onnx(network, inputs, ["grid"])


def parse_arguments() -> argparse.Namespace:
    parser = training_parser("enhance", __doc__, "enhance/, faces/ and real/train/", rate=2e-3)
    parser.set_defaults(steps=STEPS)
    add = parser.add_argument
    add("--face-models", type=Path, default=os.environ.get("GRIDFX_DATA_DIR", "."), help="(default: as set up)")
    add("--hold-out", action="store_true", help="train on five sixths and score the rest")
    return parser.parse_args()


def train(arguments: argparse.Namespace) -> None:
    torch.set_num_threads(1)  # The order of sums, and so the result, would depend on the number of threads.
    torch.manual_seed(arguments.seed)
    network, steps, seed = HdrNet(), arguments.steps, arguments.seed
    part: Part = "fitted" if arguments.hold_out else "all"
    arguments.out.mkdir(parents=True, exist_ok=True)

    scene = network.scene.to(device := choose_device(arguments.device))
    pools = Pools(arguments.data, part, device)
    fit(
        scene,
        muon_and_adamw(scene, arguments.rate, weight_decay=0.05),
        lambda: scene_loss(scene, make_batch(pools, 1)),
        Schedule(steps, seed),
        arguments.out / "checkpoint.pt",
    )

    for name, perceptron, make, loss, batches, schedule in (
        ("meter", network.meter, meter_examples, meter_loss, steps // 8, Schedule(steps * 2 // 3, seed)),
        (
            "gate",
            network.gate,
            gate_examples,
            F.binary_cross_entropy_with_logits,
            steps // 30,
            Schedule(steps // 4, seed),
        ),
    ):
        path = arguments.out / f"{name}.pt"
        if not path.exists():
            learn(perceptron, make(arguments, part, 1 + batches), loss, schedule)
            save_weights(perceptron, path)
        load_weights(perceptron, path)

    network.cpu().eval()
    save_weights(network, arguments.out / "enhance.pt")
    with replacing(arguments.out / "enhance.onnx") as scratch:
        scratch.write_bytes(export(network))
    if arguments.hold_out:
        print_scores(network, arguments)


def main() -> None:
    with reporting_faults():
        train(parse_arguments())


if __name__ == "__main__":
    main()
