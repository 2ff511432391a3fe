"""Weights alone, to ship, and checkpoints, to resume a run from."""

from collections.abc import Sequence
from pathlib import Path
from pickle import UnpicklingError

import torch
from torch import nn
from torch.optim import Optimizer

from models.training.files import replacing
from models.training.images import InputError


def save_weights(network: nn.Module, path: Path) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        torch.save({name: value.cpu().contiguous() for name, value in network.state_dict().items()}, file)


def load_weights(network: nn.Module, path: Path) -> None:
    try:
        network.load_state_dict(torch.load(path, "cpu", weights_only=True))
    except (EOFError, RuntimeError, UnpicklingError) as error:
        raise InputError(f"{path}: does not hold this network's weights") from error


def save_checkpoint(network: nn.Module, optimizers: Sequence[Optimizer], steps_done: int, path: Path) -> None:
    state = {
        "network": network.state_dict(),
        "optimizers": [optimizer.state_dict() for optimizer in optimizers],
        "steps_done": steps_done,
    }
    with replacing(path) as scratch:
        torch.save(state, scratch)


def load_checkpoint(network: nn.Module, optimizers: Sequence[Optimizer], path: Path) -> int:
    """Restores the network and its optimizers, and returns how many steps they have taken."""
    state = torch.load(path, "cpu", weights_only=True)
    network.load_state_dict(state["network"])
    for optimizer, saved in zip(optimizers, state["optimizers"], strict=True):
        optimizer.load_state_dict(saved)
    return int(state["steps_done"])
