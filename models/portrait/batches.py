"""Random batches from pictures that were rendered once."""

import torch

from models.portrait.scenes import Scenes
from models.portrait.sheet import MODES
from models.portrait.unlabelled import Unlabelled


def scene_batch(scenes: Scenes, count: int, device: torch.device) -> Scenes:
    """Every other batch or so is mirrored."""
    chosen = torch.randint(len(scenes.images), (count,))
    images, lenses, heads, fields = (part[chosen] for part in scenes)
    if torch.rand(()) < 0.5:
        # In a mirror, the odd modes across change sign: for x the sines' own reversal cancels the offset's.
        images, heads, fields = images.flip(3), heads.flip(3), fields * (1 - 2 * (torch.arange(MODES) % 2))
    return Scenes(*(part.to(device) for part in (images, lenses, heads, fields)))


def unlabelled_batch(pools: list[Unlabelled], count: int, device: torch.device) -> Unlabelled:
    """From any one pool, so that a little footage counts for as much as all the photos."""
    pool = pools[int(torch.randint(len(pools), ()))]
    chosen = torch.randint(len(pool.images), (count,))
    return Unlabelled(*(part[chosen].to(device) for part in pool))
