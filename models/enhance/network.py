"""The built-in model: one bilateral grid from a thumbnail, its faces and its people.

With nobody in view, the grid is the scene network's. With somebody, the face meter sets the person's curve and the
white balance, and the room follows the scene network only as far as the person is lifted.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from models.enhance import colour, exposure, gate, meter
from models.enhance.cells import at_levels, between_levels
from models.enhance.curves import BASIS, CELLS, GREYS, LEVELS, gains, ramp, to_terms
from models.enhance.measures import masked_mean, tone_of
from models.enhance.overlays import find_overlays, keep_overlays
from models.enhance.scene import SceneNet

THUMBNAIL_SIDE = 256


def to_grid(terms: Tensor, matrices: Tensor, mixes: Tensor) -> Tensor:
    """Each cell and level's affine, followed by its own mix of three colour matrices, as one product."""
    basis = (matrices[:, :, None] @ BASIS.view(3, 3, 4)).reshape(-1, 9, 12)
    each_thrice, all_thrice = torch.eye(3).repeat_interleave(3, 1), torch.eye(3).repeat(1, 3)
    weights = (mixes.flatten(1, 3) @ each_thrice) * (terms.flatten(1, 3) @ all_thrice)
    return (weights @ basis).reshape(-1, CELLS, CELLS, LEVELS, 3, 4)


class HdrNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scene, self.meter, self.gate = SceneNet(), meter.FaceMeter(), gate.ProgrammeGate()

    def forward(self, image: Tensor, faces: Tensor, people: Tensor, white_balance: Tensor) -> Tensor:
        image, faces, people = (F.avg_pool2d(part, 2) for part in (image, faces, people))
        presence = faces.amax((2, 3), keepdim=True)
        faces = faces * (1 / presence.clamp(min=1e-4))
        face_area = faces.mean((2, 3), keepdim=True)
        presence = presence * ramp(face_area, 0.0003, 0.001)  # A face of a few pixels cannot be metered.
        filmed = ramp(self.gate(gate.statistics(image)), 1.5, -1.5)[..., None, None]

        level = meter.face_level(image, faces)
        readings = self.meter(meter.statistics(image, faces, people, level))
        log_gain, veil, casts = readings[..., None, None].split([1, 1, 4], 1)
        veil = (veil - 0.012).relu().minimum(0.6 * level)

        small, faces, people = (F.avg_pool2d(part, 2) for part in (image, faces, people))
        tone = tone_of(small)
        levels = at_levels(tone)
        scene, saturation = self.scene.expose(small)
        dim = exposure.dim_level(tone, faces, level, face_area)
        wanted = exposure.wanted_level(level, exposure.unveiled(level, veil), dim, log_gain, face_area)
        person = exposure.person_curves(tone, faces, level, wanted, veil)
        skin = faces * ramp(tone / (level + 0.01), 3, 2)  # Without rim light, or a window beside a cheek.
        shares = exposure.person_shares(levels, skin, people)
        peopled = exposure.peopled_curves(person, exposure.room_curves(scene, person), shares, faces, level, wanted)

        # On a slide, only a small presenter is corrected. A sitter before a plain wall is no slide.
        around = filmed.maximum(ramp(face_area, 0.008, 0.016))
        of_scene, of_peopled = (1 - presence) * filmed, presence * (around + (1 - around) * shares)
        curve = GREYS + of_scene * (scene - GREYS) + between_levels(of_peopled) * (peopled - GREYS)
        largest_chroma = colour.largest_chroma_gain(small, tone)
        scene_chroma = (gains(scene) * saturation).minimum(largest_chroma)
        peopled_chroma = colour.peopled_chroma(peopled, small, tone, levels).minimum(largest_chroma)
        terms = to_terms(curve, 1 + of_scene * (scene_chroma - 1) + of_peopled * (peopled_chroma - 1))

        amount = white_balance.view(-1, 1, 1, 1)
        balances = colour.corrections(masked_mean(small, skin), casts, wanted / level, largest_chroma, amount)
        reach = of_peopled * ramp(peopled[..., ::2], 0.92, 0.66)  # White stays white.
        mixes = torch.stack([1 - reach, reach * shares, reach * (1 - shares)], 4)
        matrices = torch.cat([torch.eye(3).expand_as(balances[:, :1]), balances], 1)
        return keep_overlays(to_grid(terms, matrices, mixes), *find_overlays(image, small))
