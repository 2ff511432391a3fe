import numpy as np
import pytest
import torch

from models.portrait.batches import scene_batch
from models.portrait.camera import Camera
from models.portrait.faces import mapped
from models.portrait.geometry import bend, corrected, moved, stretch
from models.portrait.lens import cell_centres
from models.portrait.scenes import Scene, solved
from models.portrait.scores import DISC
from models.portrait.sheet import Sheet


def corner_head(camera):
    face = camera.to_fractions @ camera.card(0.15 * camera.width, 0.25 * camera.height, 32, 0.2)
    points = torch.from_numpy(mapped(face, DISC))[None, None]
    return solved([Scene(np.zeros((8, 8, 3), np.uint8), camera.lens, [face])]), points


@pytest.mark.parametrize("size", [(320, 180), (320, 240), (180, 320)])
def test_the_target_rounds_a_head_and_keeps_the_edges(size):
    camera = Camera(*size, 105)
    (_, lens, _, field), face = corner_head(camera)
    offsets = Sheet().offsets(field, lens)
    ray = (torch.tensor([0.15, 0.25]) * 2 - 1) * lens[0]
    assert stretch(face, face, lens).item() == pytest.approx((1 + ray @ ray).sqrt().item() - 1, abs=0.01)
    assert stretch(face, moved(offsets, face), lens) < 0.02
    assert max(offsets[0, :, [0, -1], 0].abs().max(), offsets[0, [0, -1], :, 1].abs().max()) < 1e-6


def test_a_mirrored_batch_has_its_own_solution():
    torch.manual_seed(0)
    scenes, _ = corner_head(Camera(320, 180, 105))
    batches = (scene_batch(scenes, 1, torch.device("cpu")) for _ in range(20))
    mirrored = next(batch for batch in batches if not torch.equal(batch.heads, scenes.heads))
    torch.testing.assert_close(mirrored.fields, Sheet().solve(mirrored.heads, mirrored.lenses), atol=1e-5, rtol=0)


def test_a_corrected_picture_shows_each_point_where_it_has_moved_to():
    (_, lens, _, field), face = corner_head(Camera(320, 180, 105))
    offsets = Sheet().offsets(field, lens)
    shown = corrected(cell_centres(64)[None], offsets, moved(offsets, face)).permute(0, 2, 3, 1)
    assert (shown - face).abs().max() < 0.02 * (moved(offsets, face) - face).abs().max()


def test_bend_sees_a_bow_but_not_a_tilt():
    along, lens = torch.linspace(0, 1, 9), torch.tensor([[1.0, 0.5]])
    tilted, bowed = (torch.stack([along, y], 1) for y in (0.3 * along, 0.1 * (along == 0.5)))
    torch.testing.assert_close(
        bend(torch.stack([tilted, bowed])[None], lens).amax(2), torch.tensor([[0, 0.05 * 8 / 9]])
    )


def test_distortion_is_undone():
    camera = Camera(160, 90, 100)
    ramp = (255 * cell_centres(160)[[0, 1, 0], :90].permute(1, 2, 0)).byte().contiguous().numpy()
    seen = camera.distorted(ramp, -0.08, 0.005, undo=False)
    assert abs(seen.astype(int) - ramp).max() > 5
    assert abs(camera.distorted(seen, -0.08, 0.005, undo=True).astype(int) - ramp).max() <= 2
