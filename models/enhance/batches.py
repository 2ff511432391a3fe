"""The scene network's batches: pictures to leave alone, and badly lit ones beside what they should become."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from models.enhance import degradations
from models.enhance.data import Pools
from models.enhance.degradations import expose, power, rectangles, starved
from models.enhance.fusion import fuse, metered, to_light, to_srgb
from models.enhance.scene import SCENE_SIDE
from models.training.chance import sometimes, uniform
from models.training.picture import blur, coordinates, luma, mean

MID_LEVEL = 0.485
NIGHT_LEVEL = 0.45
"""The darkest pictures are lifted less, since they are the noisiest."""
Pair = tuple[Tensor, Tensor]


def draw(pool: Tensor, count: int, weights: Tensor | None = None) -> Tensor:
    weights = torch.ones(len(pool), device=pool.device) if weights is None else weights
    return pool[torch.multinomial(weights, count, replacement=True)] / 255


def view(images: Tensor, size: Tensor, centre: Tensor, side: int, turn_chance: float = 0) -> Tensor:
    """Resamples a window of each picture to a square of `side` pixels, mirrored half the time."""
    across, down = coordinates(side, side, images.device)
    across, down = across * uniform(images, -1, 1).sign(), down.expand(len(images), 1, -1, side)
    across = across.expand_as(down)
    places = sometimes(turn_chance, torch.cat([down, across], 1), torch.cat([across, down], 1)) * size + centre
    return F.grid_sample(images, places.permute(0, 2, 3, 1), "bilinear", "border", align_corners=False)


def crop(images: Tensor, smallest: float = 0.55, side: int = SCENE_SIDE) -> Tensor:
    size = (uniform(images, smallest, 1) * uniform(images, 0.75, 1.2, 2)).clamp(max=1)
    cropped = view(images, size, (1 - size) * uniform(images, -1, 1, 2), side, turn_chance=0.15)
    return cropped.lerp(blur(cropped, 1), uniform(images, -1, 0.7)).clamp(0, 1)  # Sharpness must not betray the folder.


def restyle(image: Tensor) -> Tensor:
    """Another well-lit photo, so that a few hundred cannot be learned by heart."""
    orders = torch.tensor([[0, 1, 2]] * 6 + [[2, 0, 1], [2, 1, 0]], device=image.device)
    image = image[torch.arange(len(image))[:, None], orders[torch.randint(len(orders), (len(image),))]]
    image = power(luma(image).lerp(image, uniform(image, 0.5, 1.2)), uniform(image, -0.2, 0.15).exp())
    gain, lift = uniform(image, 0.9, 1.1) + uniform(image, -0.03, 0.03, 3), uniform(image, -0.04, 0.06)
    return (image * (gain * (1 - lift)) + lift).clamp(0, 1)


def towards_level(image: Tensor, wanted: Tensor) -> Tensor:
    for _ in range(2):
        image = power(image, (wanted.log() / mean(image).clamp(0.02, 0.98).log()).clamp(0.7, 1.4))
    return image


def well_exposed(pools: Pools, count: int, level: float = MID_LEVEL) -> Tensor:
    """A dark frame does not say how bright its original was, so targets move towards one level."""
    photos = restyle(crop(draw(pools.photos, count, pools.well_lit_weights), smallest=0.45))
    return towards_level(photos, 0.3 * mean(photos) + 0.7 * level)


def softened(image: Tensor, most: float) -> Tensor:
    """With open shadows and gentle highlights. A lift that keeps all of a dark frame's contrast looks harsh."""
    return image.lerp(mean(image), uniform(image, 0, most))


def graded(image: Tensor) -> Tensor:
    """The deep blacks and warm or cool light that film and colourists give."""
    black = uniform(image, 0, 0.07)
    steep = ((image - black) / (1 - black)).relu()
    steep = steep.lerp(steep * steep * (3 - 2 * steep), uniform(image, 0, 0.5))
    return sometimes(0.5, (steep * uniform(image, 0.85, 1.08, 3)).clamp(max=1), image)


def good_photos(pools: Pools, count: int) -> Pair:
    photos = graded(restyle(crop(draw(pools.photos, count, pools.well_lit_weights), smallest=0.45)))
    photos = towards_level(photos, mean(photos).clamp(min=0.28))
    return photos, photos


def low_key_photos(pools: Pools, count: int) -> Pair:
    photos = restyle(crop(draw(pools.photos, count, pools.low_key_weights), smallest=0.75))
    photos = graded(sometimes(0.3, power(well_exposed(pools, count), uniform(photos, 1.4, 1.9)), photos))
    photos = photos * (0.7 / photos.amax((1, 2, 3), keepdim=True)).clamp(1, 3)
    photos = towards_level(photos, mean(photos).clamp(min=0.235))  # Any darker, and it would pass for bad light.
    return photos, photos


def graphics(pools: Pools, count: int) -> Pair:
    slides = crop(draw(pools.graphics, count), smallest=0.8)
    slides = sometimes(0.15, 1 - slides * uniform(slides, 0.85, 1, 3), slides)
    return slides, slides


def rendered_pairs(pools: Pools, count: int) -> Pair:
    pairs = crop(draw(pools.pairs, count), smallest=0.45)
    order, saturation = torch.randperm(3), uniform(pairs, 0.6, 1.5)
    recoloured = [luma(side[:, order]).lerp(side[:, order], saturation).clamp(0, 1) for side in pairs.chunk(2, 1)]
    before, after = sometimes(0.4, torch.cat(recoloured, 1), pairs).chunk(2, 1)
    return sometimes(0.3, expose(before, uniform(before, -4, 0)), before), after


def fused_pairs(pools: Pools, count: int) -> Pair:
    """Thirty panoramas are soon learned by heart, so photos and relit views are rendered and fused the same way."""
    views = crop(draw(pools.pairs[:, :3], count // 2), smallest=0.45)
    photos = well_exposed(pools, count - len(views))
    light = to_light(torch.cat([views, photos.lerp(mean(photos), uniform(photos, 0, 0.15))]))
    scenes = light / (1 - light * uniform(light, 0, 0.9))  # Gives back the highlights that a camera compressed.
    scenes = metered(scenes * degradations.uneven_light(to_srgb(light)).exp2())
    highlights = luma(scenes)[..., ::2, ::2].flatten(1).quantile(0.95, 1).view(-1, 1, 1, 1)
    # A photo must end up dim, or it would be one of those that are to be left alone.
    ceiling = torch.cat([uniform(views, 0.4, 0.9), uniform(photos, 0.12, 0.35)])
    gain = (ceiling / highlights).clamp(max=1.15) * sometimes(0.3, uniform(scenes, -3, 0), 0).exp2()
    return to_srgb(scenes * gain), fuse(scenes)


def bad_exposure(pools: Pools, count: int) -> Pair:
    good = well_exposed(pools, count)
    bad = expose(good, degradations.any_exposure(good) + degradations.uneven_light(good))
    bad = power(bad, sometimes(0.5, uniform(bad, -0.1, 0.3), 0).exp())
    return sometimes(0.04, degradations.haze(good), starved(bad)), softened(good, 0.12)


def near_darkness(pools: Pools, count: int) -> Pair:
    good = well_exposed(pools, count, NIGHT_LEVEL)
    steep = power(good, uniform(good, 1, 1.4))
    return starved(expose(steep, uniform(good, -7.3, -4))), softened(good, 0.25)


def deep_shadows(pools: Pools, count: int) -> Pair:
    """A camera that exposes for the highlights: they stay bright, and all else sinks."""
    good = well_exposed(pools, count)
    sunk = power(good, uniform(good, 1.3, 2.2)) * uniform(good, 0.3, 0.6)
    return sunk.lerp(good, power(luma(good), uniform(good, 4, 12))), good


def dark_sides(pools: Pools, count: int) -> Pair:
    good = well_exposed(pools, count)
    return expose(good, degradations.one_sided_light(good)), good


def windows(pools: Pools, count: int) -> Pair:
    room = well_exposed(pools, count)
    outdoors = 1 - (1 - room.roll(1, 0).flip(3)) * uniform(room, 0, 0.6)
    window = rectangles(room, 0.25, 0.55)
    return expose(room, uniform(room, -5.5, -2.5)).lerp(outdoors, window), room.lerp(outdoors, window)


@dataclass(frozen=True)
class Kind:
    make: Callable[[Pools, int], Pair]
    share: int
    """Pictures in a batch of scale 1."""
    leave_alone: bool = False


KINDS = (
    Kind(good_photos, 7, leave_alone=True),
    Kind(low_key_photos, 4, leave_alone=True),
    Kind(graphics, 1, leave_alone=True),
    Kind(rendered_pairs, 2),
    Kind(fused_pairs, 5),
    Kind(bad_exposure, 6),
    Kind(near_darkness, 5),
    Kind(deep_shadows, 2),
    Kind(dark_sides, 1),
    Kind(windows, 1),
)


@dataclass(frozen=True)
class Batch:
    """Pictures in the order of KINDS."""

    source: Tensor
    target: Tensor
    counts: list[int]
    leave_alone: Tensor


def make_batch(pools: Pools, scale: int) -> Batch:
    counts = [kind.share * scale for kind in KINDS]
    pairs = [kind.make(pools, count) for kind, count in zip(KINDS, counts, strict=True)]
    source, target = (torch.cat(side) for side in zip(*pairs, strict=True))
    # Lamps and captions must not sway the exposure.
    patch = rectangles(source, 0.02, 0.2) * (uniform(source, 0, 1) < 0.25)
    kept, painted = 1 - patch, patch * (uniform(source, 0, 1) < 0.75)
    leave_alone = torch.tensor([kind.leave_alone for kind in KINDS]).repeat_interleave(torch.tensor(counts))
    return Batch(source * kept + painted, target * kept + painted, counts, leave_alone.to(source.device))
