"""Converts the authors' vox-cpk.pth.tar or vox-adv-cpk.pth.tar to a folder for `motionanimate model-file=FOLDER`.

Only tensors are read from the checkpoint: no code in it is run.
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor

from models.fomm.export import export
from models.fomm.keypoints import COUNT
from models.fomm.legacy import load_legacy
from models.fomm.network import Fomm, full
from models.training.checkpoint import save_weights
from models.training.command import reporting_faults
from models.training.images import InputError

PUBLISHED_PREFIXES = {
    "detector.stem.": "kp_detector.down.",
    "detector.hourglass.descent.": "kp_detector.predictor.encoder.down_blocks.",
    "detector.hourglass.ascent.": "kp_detector.predictor.decoder.up_blocks.",
    "detector.heat.": "kp_detector.kp.",
    "detector.strain.": "kp_detector.jacobian.",
    "motion.hourglass.descent.": "generator.dense_motion_network.hourglass.encoder.down_blocks.",
    "motion.hourglass.ascent.": "generator.dense_motion_network.hourglass.decoder.up_blocks.",
    "motion.choice.": "generator.dense_motion_network.mask.",
    "motion.visibility.": "generator.dense_motion_network.occlusion.",
    "generator.reduce.": "generator.dense_motion_network.down.",
    "generator.first.": "generator.first.",
    "generator.descent.": "generator.down_blocks.",
    "generator.trunk.": "generator.bottleneck.r",
    "generator.ascent.": "generator.up_blocks.",
    "generator.colour.": "generator.final.",
}


def published_name(name: str) -> str:
    """The checkpoint's entry for a network, a dot, and the tensor's name within it."""
    prefix = next(prefix for prefix in PUBLISHED_PREFIXES if name.startswith(prefix))
    return PUBLISHED_PREFIXES[prefix] + name.removeprefix(prefix)


def read_tensors(path: Path) -> dict[str, object]:
    with path.open("rb") as file:
        is_archive = file.peek(2).startswith(b"PK")
        try:
            checkpoint = torch.load(file, "cpu", weights_only=True) if is_archive else load_legacy(file)
        except Exception as error:  # A damaged file fails in whatever way its bytes lead the reader to.
            raise InputError(f"{path}: is not a checkpoint, or holds code as well as weights") from error
    networks = checkpoint.items() if isinstance(checkpoint, Mapping) else ()
    return {
        f"{network}.{name}": tensor
        for network, tensors in networks
        if isinstance(tensors, Mapping)
        for name, tensor in tensors.items()
    }


def load_published(path: Path) -> Fomm:
    tensors, model = read_tensors(path), full()
    for name, weight in model.state_dict().items():
        if name.endswith("num_batches_tracked"):
            continue
        found = tensors.get(published_name(name))
        if not isinstance(found, Tensor) or found.shape != weight.shape:
            raise InputError(f"{path}: is not a vox model: it has no {published_name(name)} of {list(weight.shape)}")
        weight.copy_(found)
    # The authors predict the Jacobian, and this detector its difference from the identity.
    model.state_dict()["detector.strain.bias"].sub_(torch.eye(2).flatten().repeat(COUNT))
    return model


def parse_arguments(words: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev convert-fomm", description=__doc__)
    weights = parser.add_mutually_exclusive_group(required=True)
    weights.add_argument("checkpoint", type=Path, nargs="?")
    weights.add_argument("--random", action="store_true", help="random weights in place of a checkpoint, for timing")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trainable", action="store_true", help="also write fomm.pt, for ./dev train fomm --start")
    return parser.parse_args(words)


def main(words: Sequence[str] | None = None) -> None:
    arguments = parse_arguments(words)
    with reporting_faults():
        torch.manual_seed(0)
        model = full() if arguments.random else load_published(arguments.checkpoint)
        export(model, arguments.folder)
        if arguments.trainable:
            save_weights(model, arguments.folder / "fomm.pt")


if __name__ == "__main__":
    main()
