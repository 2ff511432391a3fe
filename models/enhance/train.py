"""Trains the built-in enhancement model, and writes enhance.pt and enhance.onnx.

The same command, run again, carries on from the checkpoint in --out.
"""

import argparse
from pathlib import Path

import torch

from models.enhance.batches import KINDS, make_batch
from models.enhance.data import Pools
from models.enhance.degradations import record
from models.enhance.losses import rms, sampled, training_loss
from models.enhance.network import THUMBNAIL_SIDE, HdrNet
from models.enhance.slice import slice_grid
from models.training.checkpoint import load_weights, save_weights
from models.training.command import reporting_faults, training_parser, whole_number
from models.training.device import choose_device
from models.training.export import to_onnx
from models.training.files import replacing
from models.training.loop import Schedule, fit
from models.training.optimizers import muon_and_adamw


@torch.no_grad()
def print_scores(network: HdrNet, pools: Pools, batches: int = 40) -> None:
    torch.manual_seed(0)
    scores = []
    for _ in range(batches):
        batch = make_batch(pools, 1)
        result = slice_grid(network.predict(record(batch.source)), sampled(batch.source))
        scores.append(torch.split(-20 * rms(result - sampled(batch.target)).log10(), batch.counts))
    for kind, parts in zip(KINDS, zip(*scores, strict=True), strict=True):
        psnr = torch.cat(parts)
        print(f"{kind.make.__name__:16}{psnr.mean():5.1f} dB, 5th percentile {psnr.quantile(0.05):4.1f}")


def parse_arguments() -> argparse.Namespace:
    parser = training_parser("enhance", __doc__, "enhance/ and faces/", rate=1e-3)
    parser.add_argument("--start", type=Path, help="weights to start from (default: random ones)")
    parser.add_argument("--batch-scale", type=whole_number(1), default=1, help="pictures a step, in 36s (default: 1)")
    parser.add_argument("--hold-out", action="store_true", help="train on five sixths and score the rest")
    return parser.parse_args()


def train(arguments: argparse.Namespace) -> None:
    device = choose_device(arguments.device)
    torch.manual_seed(arguments.seed)
    network = HdrNet()
    if arguments.start:
        load_weights(network, arguments.start)
    network.to(device)
    pools = Pools(arguments.data, "fitted" if arguments.hold_out else "all", device)
    arguments.out.mkdir(parents=True, exist_ok=True)
    fit(
        network,
        muon_and_adamw(network, arguments.rate, weight_decay=0.05),
        lambda: training_loss(network, make_batch(pools, arguments.batch_scale)),
        Schedule(arguments.steps, arguments.seed),
        arguments.out / "checkpoint.pt",
    )
    save_weights(network, arguments.out / "enhance.pt")
    example = torch.zeros(1, 3, THUMBNAIL_SIDE, THUMBNAIL_SIDE)
    with replacing(arguments.out / "enhance.onnx") as scratch:
        scratch.write_bytes(to_onnx(network, example, "image", "grid"))
    if arguments.hold_out:
        print_scores(network, Pools(arguments.data, "held-out", device))


def main() -> None:
    with reporting_faults():
        train(parse_arguments())


if __name__ == "__main__":
    main()
