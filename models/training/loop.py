"""The training loop. It counts steps, not seconds, so a run means the same on any machine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from tqdm import tqdm

from models.training.checkpoint import load_checkpoint, save_checkpoint


@dataclass(frozen=True)
class Schedule:
    steps: int
    seed: int = 0
    warm_up_steps: int = 100
    decay_share: float = 0.7
    largest_gradient: float = 0.5
    steps_per_checkpoint: int = 250

    def rate_factor(self, step: int) -> float:
        """Rises, holds, then falls in a straight line towards zero."""
        return min((step + 1) / self.warm_up_steps, 1, (1 - step / self.steps) / self.decay_share)


def fit(
    network: nn.Module,
    optimizers: Sequence[Optimizer],
    next_loss: Callable[[], Tensor],
    schedule: Schedule,
    checkpoint: Path | None = None,
) -> None:
    """Minimises `next_loss`, carrying on from `checkpoint` if that file exists, and leaves the network in eval mode.

    Each optimizer's learning rate is the schedule's peak. Every step seeds PyTorch's generator afresh, so a resumed run
    draws the batches that an unbroken one would.
    """
    peak_rates = [group["lr"] for optimizer in optimizers for group in optimizer.param_groups]
    first = load_checkpoint(network, optimizers, checkpoint) if checkpoint and checkpoint.exists() else 0
    groups = [group for optimizer in optimizers for group in optimizer.param_groups]
    network.train()
    recent_loss = 0.0
    with tqdm(range(first, schedule.steps), "training", schedule.steps, initial=first, unit="step") as progress:
        for step in progress:
            torch.manual_seed(schedule.seed * 1_000_003 + step)
            for group, peak in zip(groups, peak_rates, strict=True):
                group["lr"] = peak * schedule.rate_factor(step)
            loss = next_loss()
            network.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(network.parameters(), schedule.largest_gradient, error_if_nonfinite=True)
            for optimizer in optimizers:
                optimizer.step()
            recent_loss += (loss.item() - recent_loss) / min(step - first + 1, 100)
            progress.set_postfix_str(f"loss {recent_loss:.4f}", refresh=False)
            done = step + 1
            if checkpoint and (done % schedule.steps_per_checkpoint == 0 or done == schedule.steps):
                save_checkpoint(network, optimizers, done, checkpoint)
    network.eval()
