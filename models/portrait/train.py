"""Trains the wide-angle corrector, writes portrait.pt and portrait.onnx, and scores it on held-out pictures.

The same command, run again, carries on from the checkpoint in --out.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from models.portrait import stem
from models.portrait.batches import scene_batch, unlabelled_batch
from models.portrait.faces import FaceModels
from models.portrait.losses import supervised_losses, total, unlabelled_losses
from models.portrait.network import THUMBNAIL_SIDE, PortraitNet
from models.portrait.scenes import Scenes, draw_scenes, solved
from models.portrait.scores import scores
from models.portrait.sources import Sources, read_sources
from models.portrait.unlabelled import Unlabelled, gathered, read_footage, turned_aside
from models.training import perceptual
from models.training.adversarial import PatchDiscriminator
from models.training.checkpoint import load_weights, save_weights
from models.training.command import reporting_faults, training_parser, whole_number
from models.training.device import choose_device
from models.training.export import named_to_onnx
from models.training.files import replacing
from models.training.loop import Schedule, fit
from models.training.optimizers import muon_and_adamw

STEM_RATE_SHARE = 0.4
SCENES_PER_VIEW, SCENES_PER_SCORED = 8, 20


def parse_arguments(words: list[str] | None = None) -> argparse.Namespace:
    parser = training_parser("portrait", __doc__, "bsds500/, clips/, enhance/ and faces/", rate=2e-3)
    add = parser.add_argument
    add("--start", type=Path, help="weights to start from (default: the backbone's, and random ones)")
    add("--scenes", type=whole_number(1), default=10_000, help="synthetic pairs, 0.25 MB each (default: %(default)s)")
    add("--batch", type=whole_number(2), default=12, help="synthetic pairs a step (default: %(default)s)")
    add("--unlabelled", type=whole_number(0), default=4, help="real pictures a step, or 0 (default: %(default)s)")
    add("--no-adversarial", action="store_true", help="leave out the adversarial loss")
    add("--footage", type=Path, help="folder of photos and clips from your own camera, free of barrel distortion")
    add("--footage-fov", type=float, help="that camera's diagonal field of view, in degrees")
    add("--backbone", default=stem.BACKBONE, help="the stem's weights, by name or folder (default: %(default)s)")
    add("--perceptual", default=perceptual.BACKBONE, help="the same for the perceptual loss (default: %(default)s)")
    add("--face-models", type=Path, default=os.environ.get("GRIDFX_DATA_DIR", "."), help="(default: as set up)")
    arguments = parser.parse_args(words)
    if arguments.footage and not 10 <= (arguments.footage_fov or 0) <= 170:
        parser.error("--footage needs --footage-fov, from 10 to 170")
    if arguments.footage and not arguments.unlabelled:
        parser.error("--footage has no use with --unlabelled 0")
    return arguments


def rendered(sources: Sources, arguments: argparse.Namespace) -> Scenes:
    """Kept in --out, so that a resumed run need not render them again."""
    path = arguments.out / f"scenes-{arguments.scenes}-{arguments.seed}.pt"
    if not path.exists():
        with replacing(path) as scratch:
            torch.save(tuple(solved(draw_scenes(sources, arguments.scenes, arguments.seed))), scratch)
    return Scenes(*torch.load(path, weights_only=True, mmap=True))


def views(sources: Sources, count: int, seed: int) -> Unlabelled:
    random = np.random.default_rng(seed)
    return gathered([turned_aside(sources.photos, random) for _ in range(count)])


def optimizers(network: PortraitNet, discriminator: PatchDiscriminator, rate: float) -> list[Optimizer]:
    rest = nn.ModuleList(part for part in network.children() if part is not network.stem)
    return [
        *muon_and_adamw(network.stem.blocks[-1], STEM_RATE_SHARE * rate, weight_decay=0.01),
        *muon_and_adamw(rest, rate, weight_decay=0.05),
        torch.optim.AdamW(discriminator.parameters(), rate, (0.5, 0.99)),
    ]


def optimise(network: PortraitNet, models: FaceModels, arguments: argparse.Namespace) -> None:
    device = choose_device(arguments.device)
    pools = [gathered(read_footage(arguments.footage, arguments.footage_fov, models))] if arguments.footage else []
    looks = perceptual.PerceptualLoss(arguments.perceptual, reductions=(1,), stages=1).to(device)
    sources = read_sources(arguments.data, False, models)
    scenes = rendered(sources, arguments)
    if arguments.unlabelled:
        pools.append(views(sources, 1 + arguments.scenes // SCENES_PER_VIEW, arguments.seed))
    discriminator = PatchDiscriminator()
    both = nn.ModuleList([network, discriminator]).to(device)

    def next_loss() -> Tensor:
        losses = supervised_losses(network, scene_batch(scenes, arguments.batch, device), looks)
        if pools:
            batch = unlabelled_batch(pools, arguments.unlabelled, device)
            losses |= unlabelled_losses(network, batch, None if arguments.no_adversarial else discriminator)
        return total(losses)

    schedule = Schedule(arguments.steps, arguments.seed)
    fit(both, optimizers(network, discriminator, arguments.rate), next_loss, schedule, arguments.out / "checkpoint.pt")


def export(network: PortraitNet) -> bytes:
    examples = {"image": torch.zeros(1, 3, THUMBNAIL_SIDE, THUMBNAIL_SIDE), "lens": torch.ones(1, 2)}
    return named_to_onnx(network, examples, ["offsets"])


def train(arguments: argparse.Namespace) -> None:
    torch.manual_seed(arguments.seed)
    network, models = PortraitNet(), FaceModels(arguments.face_models)
    if arguments.start:
        load_weights(network, arguments.start)
    else:
        network.stem.load_published(arguments.backbone)
    arguments.out.mkdir(parents=True, exist_ok=True)
    if arguments.steps:
        optimise(network, models, arguments)
    network.cpu().eval()
    save_weights(network, arguments.out / "portrait.pt")
    with replacing(arguments.out / "portrait.onnx") as scratch:
        scratch.write_bytes(export(network))
    held_out, count = read_sources(arguments.data, True, models), 1 + arguments.scenes // SCENES_PER_SCORED
    for name, score in scores(network, draw_scenes(held_out, count, 0), views(held_out, count, 0)).items():
        print(f"{name:36}{score:6.2f}")


def main() -> None:
    with reporting_faults():
        train(parse_arguments())


if __name__ == "__main__":
    main()
