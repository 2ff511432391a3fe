import copy
import sys

import cv2
import numpy as np
import pytest
import skimage.data
import torch

from models.enhance import train
from models.enhance.batches import make_batch
from models.enhance.curves import GREYS, gains, shoulder, to_affines
from models.enhance.data import Pools
from models.enhance.faces import face_map
from models.enhance.fusion import blend, fuse, metered, to_light
from models.enhance.losses import scene_loss
from models.enhance.meter import face_level
from models.enhance.scene import SceneNet
from models.enhance.slice import slice_grid
from models.portrait.faces import MATTE_SIDE, placing
from models.training.images import InputError, resize, stack
from models.training.loop import Schedule, fit

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    photo = resize(skimage.data.astronaut(), 64, 64)[..., ::-1]
    folders = (
        "cid22/train/target",
        "cid22/graphics/target",
        "clic/train/target",
        "hdri/train/input",
        "hdri/train/target",
    )
    for folder in (*(root / "enhance" / name for name in folders), root / "faces/stills"):
        folder.mkdir(parents=True)
        for subject in range(6):
            cv2.imwrite(str(folder / f"{subject}_0.jpg"), (255 * (photo / 255) ** (1 + subject / 3)).astype(np.uint8))
    for folder in (root / "faces/clips/train", root / "real/train/dark"):
        folder.mkdir(parents=True)
        clip = cv2.VideoWriter(str(folder / "0_0.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 25, (64, 64))
        clip.write(photo.copy())
        clip.release()
    (root / "real/train/synthetic-faces").mkdir()
    cv2.imwrite(str(root / "real/train/synthetic-faces/sheet-1x2.jpg"), np.hstack([photo, photo]))
    return root


class KnownFace:
    """Stands in for the detector and the segmenter, on the astronaut."""

    def look(self, image, view):
        return [(1.0, placing(28, 15, 12))]

    def detect(self, image):
        return []

    def matte(self, image):
        return np.pad(np.ones((MATTE_SIDE - 80, MATTE_SIDE - 160), np.float32), ((80, 0), (80, 80)))


def test_the_same_command_writes_the_same_model(data, tmp_path, monkeypatch):
    monkeypatch.setattr(train, "FaceModels", lambda _: KnownFace())

    def model(name, seed):
        words = ["--data", data, "--out", tmp_path / name, "--steps", 4, "--seed", seed, "--device", "cpu"]
        monkeypatch.setattr(sys, "argv", ["train", *map(str, words)])
        train.main()
        return (tmp_path / name / "enhance.onnx").read_bytes()

    assert model("first", 0) == model("second", 0) != model("third", 1)


def test_the_slice_gives_back_a_curve_at_its_samples():
    curve = shoulder(GREYS, torch.tensor(5.0)).expand(1, 1, 1, -1)
    result = slice_grid(to_affines(curve, gains(curve)), GREYS.expand(1, 3, 1, -1))
    torch.testing.assert_close(result, curve.expand(1, 3, 1, -1))


def test_the_face_map_is_an_ellipse_in_the_box_scaled_by_presence():
    plane = face_map(torch.tensor([[[0.25, 0.5, 0.25, 0.5, 0.6]]]), 64)[0, 0]
    rows, columns = plane.nonzero().T
    assert [int(end) for end in (columns.min(), columns.max(), rows.min(), rows.max())] == [8, 23, 16, 47]
    assert plane[32, 16] == pytest.approx(0.6)
    assert plane[17, 9] == 0


def test_rim_light_does_not_sway_a_face_s_level():
    image = torch.full((1, 3, 64, 64), 0.08)
    image[..., 42:] = 1
    assert face_level(image, face_map(torch.tensor([[[0.5, 0.5, 0.8, 0.8, 1]]]), 64)) == pytest.approx(0.08, rel=0.15)


def test_training_lowers_the_loss(data):
    torch.manual_seed(0)
    network, batch = SceneNet(), make_batch(Pools(data, "all", CPU), 1)
    losses = []

    def next_loss():
        losses.append(scene_loss(network, batch))
        return losses[-1]

    fit(network, [torch.optim.AdamW(network.parameters(), 3e-3)], next_loss, Schedule(30, warm_up_steps=1))
    assert losses[-1] < 0.9 * losses[0]


def test_blending_gives_back_the_only_exposure_with_any_weight():
    torch.manual_seed(0)
    brackets, weights = torch.rand(2, 9, 32, 32), torch.tensor([0.0, 1, 0]).view(1, 3, 1, 1).expand(2, 3, 32, 32)
    torch.testing.assert_close(blend(brackets, weights), brackets[:, 3:6])


def test_fusion_evens_out_the_light():
    half = to_light(stack([resize(skimage.data.coffee(), 32, 64)]) / 255)
    scene = metered(torch.cat([half / 16, half], 3))
    shaded, lit = (side.mean() for side in to_light(fuse(scene)).chunk(2, 3))
    assert 1 < lit / shaded < 8


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="nothing matches enhance/hdri/train"):
        Pools(tmp_path, "all", CPU)


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path):
    torch.manual_seed(0)
    start = torch.nn.Linear(4, 1)

    def run(checkpoint, interrupt_at=None):
        network, steps = copy.deepcopy(start), []

        def next_loss():
            if len(steps) == interrupt_at:
                raise KeyboardInterrupt
            steps.append(None)
            return network(torch.randn(8, 4)).square().mean()

        schedule = Schedule(20, warm_up_steps=3, steps_per_checkpoint=5)
        fit(network, [torch.optim.AdamW(network.parameters(), 0.1)], next_loss, schedule, checkpoint)
        return network.weight, len(steps)

    unbroken, _ = run(None)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "checkpoint.pt", interrupt_at=12)
    resumed, steps_taken = run(tmp_path / "checkpoint.pt")
    assert steps_taken == 10
    assert torch.equal(resumed, unbroken)
    assert not torch.equal(resumed, start.weight)
