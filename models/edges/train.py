"""Trains edge networks, and writes edges-NAME.pt and, but for the teacher, edges-NAME.onnx.

The same command, run again, carries on from the checkpoint in --out.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from models.edges.batches import make_batch
from models.edges.data import Photos
from models.edges.losses import nested_loss
from models.edges.network import SHAPES, SIDE_MULTIPLE, EdgeNet, Probability
from models.edges.teacher import BACKBONE, Teacher
from models.training.checkpoint import load_weights, save_weights
from models.training.command import reporting_faults, training_parser, whole_number
from models.training.device import choose_device, mixed_precision
from models.training.export import to_onnx
from models.training.files import replacing
from models.training.loop import Schedule, fit
from models.training.optimizers import Muon

BACKBONE_RATE_SHARE = 0.01


def parse_arguments(words: Sequence[str] | None) -> argparse.Namespace:
    parser = training_parser("edges", __doc__, "bsds500/ and, for --teacher, enhance/", rate=4e-3)
    side = whole_number(2 * SIDE_MULTIPLE, multiple_of=SIDE_MULTIPLE)
    parser.add_argument("names", nargs="+", choices=[*SHAPES, "teacher"], help="networks to train on the same batches")
    parser.add_argument("--start", type=Path, help="folder of edges-NAME.pt to start from (default: random weights)")
    parser.add_argument("--teacher", type=Path, help="weights of a teacher to learn from (default: the annotations)")
    parser.add_argument("--backbone", default=BACKBONE, help="the teacher's: a name or a folder (default: %(default)s)")
    parser.add_argument("--batch", type=whole_number(1), default=24, help="pictures a step (default: %(default)s)")
    parser.add_argument("--crop", type=side, default=320, help="their side in pixels (default: %(default)s)")
    parser.add_argument("--hold-out", action="store_true", help="leave out bsds500/val")
    return parser.parse_args(words)


def weights_path(folder: Path, name: str) -> Path:
    return folder / f"edges-{name}.pt"


def build(name: str, backbone: str, weights: Path | None, device: torch.device) -> EdgeNet:
    network = Teacher(backbone) if name == "teacher" else EdgeNet(SHAPES[name])
    if weights:
        load_weights(network, weights)
    return network.to(device)


def make_optimizers(network: EdgeNet, rate: float) -> list[Optimizer]:
    """Muon for hidden kernels, and AdamW for the rest. A pretrained backbone moves slowly, to keep what it knows."""
    kernels, pretrained, others = list[Tensor](), list[Tensor](), list[Tensor]()
    for name, weight in network.named_parameters():
        is_hidden_kernel = weight.dim() == 4 and not name.startswith("sides.")
        (pretrained if name.startswith("backbone.") else kernels if is_hidden_kernel else others).append(weight)
    adamw = torch.optim.AdamW(others, rate, (0.9, 0.99), weight_decay=0)
    adamw.add_param_group({"params": pretrained, "lr": rate * BACKBONE_RATE_SHARE})
    return [Muon(kernels, rate, weight_decay=0.1), adamw]


def export(network: EdgeNet, path: Path) -> None:
    example = torch.zeros(1, 3, 4 * SIDE_MULTIPLE, 4 * SIDE_MULTIPLE)
    with replacing(path) as scratch:
        scratch.write_bytes(to_onnx(Probability(network), example, "image", "edges", {2: "height", 3: "width"}))


def train(arguments: argparse.Namespace) -> None:
    device = choose_device(arguments.device)
    photos = Photos(arguments.data, device, hold_out=arguments.hold_out, unlabelled=bool(arguments.teacher))
    teacher = build("teacher", arguments.backbone, arguments.teacher, device).eval() if arguments.teacher else None
    torch.manual_seed(arguments.seed)
    networks = {
        name: build(name, arguments.backbone, arguments.start and weights_path(arguments.start, name), device)
        for name in sorted(arguments.names)
    }

    def next_loss() -> Tensor:
        images, target = make_batch(photos, arguments.batch, arguments.crop, teacher)
        with mixed_precision(device):
            return torch.stack([nested_loss(network(images), target) for network in networks.values()]).sum()

    arguments.out.mkdir(parents=True, exist_ok=True)
    fit(
        nn.ModuleDict(networks),
        [optimizer for network in networks.values() for optimizer in make_optimizers(network, arguments.rate)],
        next_loss,
        Schedule(arguments.steps, arguments.seed),
        arguments.out / f"checkpoint-{'-'.join(networks)}.pt",
    )
    for name, network in networks.items():
        path = weights_path(arguments.out, name)
        save_weights(network, path)
        if name in SHAPES:
            export(network, path.with_suffix(".onnx"))


def main(words: Sequence[str] | None = None) -> None:
    with reporting_faults():
        train(parse_arguments(words))


if __name__ == "__main__":
    main()
