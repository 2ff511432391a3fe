from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import save_file

from models.fomm import train as recipe
from models.fomm.batches import make_batch, restaged
from models.fomm.clips import Clips
from models.fomm.layers import Lattice, warped
from models.fomm.losses import Objective
from models.fomm.network import small
from models.training.images import InputError, to_pixels
from models.training.loop import Schedule, fit
from models.training.optimizers import muon_and_adamw
from models.training.perceptual import PerceptualLoss

CPU = torch.device("cpu")


@pytest.fixture
def data(tmp_path: Path) -> Path:
    """Two clips of a drifting texture and a backbone with random weights."""
    torch.manual_seed(0)
    for name in ("a", "b"):
        texture = to_pixels(F.interpolate(torch.rand(1, 3, 8, 8), 128, mode="bicubic")[0])
        video = cv2.VideoWriter(str(tmp_path / f"{name}.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 25, (96, 80))
        for frame in range(5):
            video.write(np.ascontiguousarray(texture[:80, frame : frame + 96]))
        video.release()
    save_file(PerceptualLoss(None).network.state_dict(), tmp_path / "model.safetensors")
    return tmp_path


def train(data: Path, *words: str) -> None:
    folders = ["--data", data, "--backbone", data, "--out", data / "run"]
    recipe.train(recipe.parse_arguments([*map(str, folders), "--batch", "4", "--device", "cpu", *words]))


def test_the_bent_view_is_the_driving_one_under_the_batchs_warp(data: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    # Scenery stays put.
    monkeypatch.setattr("models.fomm.batches.restaged", lambda views: views)
    batch = make_batch(Clips([data / "a.avi"], 160, data), 8, 128, CPU)
    flow = batch.warp.flow(Lattice(128).points(CPU).expand(8, -1, -1)).mT.unflatten(2, (128, 128))
    followed, still = (
        (picture - batch.bent)[..., 40:88, 40:88].abs().mean()
        for picture in (warped(batch.driving, flow), batch.driving)
    )
    assert followed < 0.15 * still


def test_scenery_replaces_a_plain_backdrop_and_never_the_subject() -> None:
    torch.manual_seed(0)
    views = torch.tensor([0.1, 0.6, 0.9])[:, None, None].repeat(3, 8, 1, 32, 32)
    views[..., 8:, 8:24] = torch.tensor([0.8, 0.6, 0.5])[:, None, None]
    changed = restaged(views) != views
    assert changed[..., :8].any() and not changed[..., 8:, 8:24].any()
    grey = views.mean(2, keepdim=True).expand_as(views)
    assert restaged(grey).equal(grey)


def test_the_loss_falls(data: Path) -> None:
    model, batch = small(), make_batch(Clips([data / "a.avi"], 80, data), 2, 128, CPU)
    objective = Objective(PerceptualLoss(None, (2,), 1), None, 32)
    before = objective(model, batch).item()
    fit(model, muon_and_adamw(model, 2e-3, 0), lambda: objective(model, batch), Schedule(20, warm_up_steps=2))
    assert objective(model.train(), batch).item() < 0.5 * before


def test_a_run_resumes_exports_and_scores(data: Path, capsys: pytest.CaptureFixture[str]) -> None:
    train(data, "--steps", "1", "--adversarial")
    first = torch.load(data / "run/checkpoint.pt")["network"]
    train(data, "--steps", "2", "--adversarial", "--hold-out", "b.*")
    second = torch.load(data / "run/checkpoint.pt")["network"]
    assert second["0.generator.first.norm.num_batches_tracked"] == 2
    assert not second["1.score.weight"].equal(first["1.score.weight"])
    assert len(list(data.glob("run/fomm-*.onnx"))) == 3
    assert capsys.readouterr().out.startswith("b.avi: L1 0.")


def test_bad_input_is_named(data: Path) -> None:
    with pytest.raises(InputError, match="matches 2 of its 2 clips"):
        train(data, "--hold-out", "*")
    (data / "b.avi").write_text("not a video")
    with pytest.raises(InputError, match=r"b\.avi: cannot be read as a video"):
        train(data)
    with pytest.raises(InputError, match="holds no file that ends in"):
        train(data / "nowhere")
