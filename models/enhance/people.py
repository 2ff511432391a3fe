"""Webcam scenes in good and bad light, each with the correction that would undo it."""

import torch
import torch.nn.functional as F
from torch import Tensor

from models.enhance.batches import crop, draw, restyle
from models.enhance.curves import ramp
from models.enhance.data import Pools
from models.enhance.degradations import expose, power, record, rectangles, starved
from models.enhance.faces import face_map
from models.enhance.meter import METER_SIDE, face_level
from models.enhance.sitters import CANVAS_FACES, Sitters
from models.enhance.skin import tint_gains
from models.training.chance import sometimes, uniform
from models.training.picture import blur, coordinates, luma, mean

BRIGHTEST_FACE = 0.72
WARM, GREEN = torch.tensor([0.55, -0.85]).view(1, 2, 1, 1), torch.tensor([-0.7, -0.7]).view(1, 2, 1, 1)


def normal(like: Tensor, deviation: float, channels: int = 1) -> Tensor:
    return deviation * torch.randn(len(like), channels, 1, 1)


def smooth_noise(like: Tensor, cells: int) -> Tensor:
    return F.interpolate(torch.randn(len(like), 1, cells, cells), METER_SIDE, mode="bilinear")


def framed(canvases: Tensor) -> tuple[Tensor, Tensor]:
    """Places each sitter in a thumbnail, which squeezes a wide frame. Returns the planes and the face map."""
    height = uniform(canvases, -2.5, -0.45).exp().maximum(uniform(canvases, -2.5, -0.9).exp())
    width = height / sometimes(0.7, uniform(canvases, 1.33, 1.8), uniform(canvases, 0.65, 1.2))
    x, y = 0.5 + normal(canvases, 0.12).clamp(-0.3, 0.3), uniform(canvases, 0.3, 0.6)
    across, down = ((axis + 1) / 2 for axis in coordinates(METER_SIDE, METER_SIDE))
    across, down = (across - x) / width * uniform(canvases, -1, 1).sign(), (down - y) / height
    roll = normal(canvases, 0.1)
    places = torch.cat([across + roll * down, down - roll * across], 1) * (2 / CANVAS_FACES)
    planes = F.grid_sample(canvases, places.permute(0, 2, 3, 1), "bilinear", "border", align_corners=False)
    # The detector's box wanders, and is half off a face in profile.
    x = x + width * sometimes(0.2, uniform(x, -0.3, 0.3), 0)
    size = normal(x, 0.06).exp()
    box = [x + width * normal(x, 0.04), y + height * normal(x, 0.04), width * size, height * size, torch.ones_like(x)]
    return planes, face_map(torch.cat(box, 1).view(-1, 1, 5), METER_SIDE)


def rooms(pools: Pools, count: int) -> Tensor:
    """Photos, rendered rooms with their windows, and painted walls, some of them blurred as meeting software does."""
    photos = restyle(crop(draw(pools.photos, count, pools.well_lit_weights), side=METER_SIDE))
    rendered, fused = crop(draw(pools.pairs, count), side=METER_SIDE).chunk(2, 1)
    things = sometimes(0.3, photos, rendered.lerp(fused, uniform(fused, 0, 1.5).clamp(max=1)))
    paint = uniform(photos, 0.45, 0.92) * tint_gains(WARM * (0.04 + normal(photos, 0.08)) + normal(photos, 0.02, 2))
    walls = paint * (1 + 0.08 * smooth_noise(photos, 3))
    shown = (rectangles(photos, 0.2, 0.7) + rectangles(photos, 0.1, 0.5)).clamp(max=1)
    room = sometimes(0.45, walls.lerp(things, shown), things).clamp(0, 1)
    return sometimes(0.15, F.interpolate(F.avg_pool2d(room, 16), METER_SIDE, mode="bilinear"), room)


def seated(planes: Tensor, room: Tensor, as_shot: Tensor) -> tuple[Tensor, Tensor]:
    """Dresses each sitter and puts the room behind them, unless `as_shot`. Returns scenes and mattes."""
    colours, person, torso, segmented = torch.split(planes, [3, 1, 1, 1], 1)
    dye = sometimes(0.5, uniform(room, 0.35, 1, 3), uniform(room, 0.93, 1, 3))
    cloth = sometimes(0.15, uniform(room, 0.8, 1), 0.04 + 0.75 * uniform(room, 0, 1) ** 2) * dye
    pattern = room.roll(1, 0).transpose(2, 3)
    cloth = cloth * (1 + (pattern - mean(pattern)) * uniform(room, 0, 1.3) + 0.06 * smooth_noise(room, 16))
    side_light = (smooth_noise(room, 6) * sometimes(0.5, uniform(room, 0, 0.16), 0)).exp()
    # Another complexion, in harder or softer light, so that the sitters cannot be learned by heart.
    colours = colours * tint_gains(normal(room, 0.025, 2)) * normal(room, 0.05).exp()
    colours = colours.lerp(blur(colours, 4), uniform(room, -0.3, 0.3) * person)
    matte = person + torso * (1 - person)
    scene = room.lerp(cloth.lerp(colours, person / matte.clamp(min=1e-3)) * side_light, matte)
    scene = torch.where(as_shot, colours, scene).clamp(0, 1)
    # Cameras differ in contrast, colour and sharpness.
    scene = luma(scene).lerp(scene, uniform(scene, 0.75, 1.35)) * uniform(scene, 0.94, 1.08)
    scene = power(scene, normal(scene, 0.06).exp())
    scene = scene.lerp(blur(scene, 1), uniform(scene, -0.2, 0.9)).clamp(0, 1)
    return scene, torch.where(as_shot, ramp(segmented, 0.3, 0.7), matte)


def stops_of_error(like: Tensor) -> tuple[Tensor, Tensor]:
    """For the person and for the room: good light, a dim room, backlight, or too much light."""
    kind = uniform(like, 0, 1)
    good, dim, backlit = kind < 0.38, kind < 0.64, kind < 0.91
    under = torch.where(dim, -1 - 9 * uniform(like, 0, 1) ** 1.8, -1.2 - 6 * uniform(like, 0, 1) ** 1.4)
    person = torch.where(good, 0, torch.where(backlit, under, uniform(like, 0.7, 2.5)))
    behind_good = sometimes(0.3, uniform(like, -6, 1), 0)
    behind_backlit = sometimes(0.65, uniform(like, -1.5, 2.5), 0)
    behind_bright = person - sometimes(0.5, uniform(like, 0, 5), 0)
    behind_bad = torch.where(dim, person + normal(like, 0.8), torch.where(backlit, behind_backlit, behind_bright))
    return person, torch.where(good, behind_good, behind_bad)


def casts(like: Tensor) -> tuple[Tensor, Tensor]:
    """The tints of the light on the person and on the room, which differ when a screen or a lamp is near."""
    cast = sometimes(0.65, WARM * normal(like, 0.23) + GREEN * (0.02 + normal(like, 0.11)), 0)
    return cast, cast * sometimes(0.15, uniform(like, 0, 1), 1)


def misjudged(matte: Tensor) -> Tensor:
    """The segmenter's faults: soft outlines, holes, furniture, and finding nobody."""
    errors = smooth_noise(matte, 7) * sometimes(0.4, uniform(matte, 0, 0.6), 0)
    return ramp(blur(matte, 2) + errors, 0.25, 0.75) * sometimes(0.08, uniform(matte, -0.5, 0.5).relu(), 1)


def make_scenes(pools: Pools, sitters: Sitters, count: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Thumbnails, face maps, mattes, and what `FaceMeter` should read from each."""
    chosen = torch.multinomial(sitters.weights, count, replacement=True)
    planes, faces = framed(sitters.canvases[chosen] / 255)
    as_shot = uniform(planes, 0, 1) < 0.25
    good, matte = seated(planes, rooms(pools, count), as_shot)

    person_stops, room_stops = stops_of_error(good)
    well_lit = person_stops == 0
    uneven = smooth_noise(good, 10) * sometimes(0.6, uniform(good, 0, 0.4), 0) * person_stops.clamp(-4, 0)
    stops = room_stops.lerp(person_stops + uneven, matte)
    # Light from behind catches the outline, and is often a window's.
    backlit = (room_stops - person_stops > 1.5) & (person_stops < 0)
    rim = (matte - blur(matte, 3).roll(int(torch.randint(-4, 5, ())), 3)).relu()
    stops = stops * (1 - rim * backlit * uniform(good, -1.5, 2.5).relu()).relu()
    lit = sometimes(0.6, expose(good, stops), good * (stops / 2.2).exp2())
    window = rectangles(good, 0.15, 0.6) * (1 - matte) * (uniform(good, 0, 1) < 0.15 + 0.3 * backlit) * ~as_shot
    lit = lit.lerp(1 - (1 - good.roll(1, 0)) * uniform(good, 0, 0.5), window)

    glints = ramp(smooth_noise(good, 40), 1.3, 1.8) * faces * sometimes(0.2, uniform(good, 0, 0.7), 0)  # On glasses.
    lit = lit + glints * (1 - lit) * (0.3 * person_stops).exp2().clamp(max=1)

    person_cast, room_cast = casts(good)
    lit = (lit * tint_gains(room_cast).lerp(tint_gains(person_cast), matte)).clamp(0, 1)
    crushed = sometimes(0.3, uniform(good, 0, 0.02), 0) * (person_stops < 0)
    lit = starved((lit - crushed).relu())
    level = face_level(lit, faces)
    hazy = uniform(good, 0, 1) < torch.where(well_lit, 0.08, 0.12 + 0.25 * backlit)
    veil = hazy * uniform(good, 0.15, 0.65) * (level + 0.05).clamp(max=0.55)
    seen = record(lit + veil * (1 - lit))

    wanted = face_level(good, faces).clamp(max=BRIGHTEST_FACE)
    truth = torch.cat([(wanted / (level + 0.004)).log(), veil, person_cast, room_cast], 1)
    return seen, faces, misjudged(matte), truth.flatten(1)
