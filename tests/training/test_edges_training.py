import functools
import shutil

import cv2
import numpy as np
import onnxruntime
import pytest
import torch
import torch.nn.functional as F
from transformers import Dinov2Config, Dinov2Model

from models.edges import train
from models.edges.batches import make_batch
from models.edges.data import UNLABELLED_FOLDERS, Photos, read_labelled
from models.edges.network import SHAPES, EdgeNet, Probability
from models.training.checkpoint import load_weights
from models.training.images import read_image, stack
from models.training.loop import Schedule

CPU = torch.device("cpu")
THREE_ANNOTATORS = 0b111


def write_discs(path, seed):
    """Bright discs on a dark ground, with their outlines as the boundaries."""
    random = np.random.default_rng(seed)
    discs = np.zeros((96, 128), np.uint8)
    for x, y in random.integers(0, [128, 96], (6, 2)).tolist():
        cv2.circle(discs, (x, y), 16, 1, cv2.FILLED)
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.dstack([40 + 170 * discs] * 3))
    cv2.imwrite(str(path.with_suffix(".png")), THREE_ANNOTATORS * (discs - cv2.erode(discs, None)))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    folders = [
        "bsds500/train",
        "bsds500/val",
        "bsds500/test",
        *(f"enhance/{name}/target" for name in UNLABELLED_FOLDERS),
    ]
    for seed, folder in enumerate(folders):
        write_discs(root / folder / "discs.jpg", seed)
    return root


@pytest.fixture
def run(data, monkeypatch):
    monkeypatch.setattr(train, "Schedule", functools.partial(Schedule, warm_up_steps=2, steps_per_checkpoint=2))

    def run(out, *words):
        common = ["--data", data, "--out", out, "--batch", 2, "--crop", 48, "--steps", 1, "--device", "cpu"]
        train.main([str(word) for word in (*common, *words)])

    return run


def weights(path):
    return torch.load(path, weights_only=True)


def test_a_label_is_the_share_of_annotators(tmp_path):
    cv2.imwrite(str(tmp_path / "a.jpg"), np.zeros((1, 4, 3), np.uint8))
    cv2.imwrite(str(tmp_path / "a.png"), np.array([[0, 0b1, 0b101, 0b111111111]], np.uint16))
    assert read_labelled(tmp_path / "a.jpg")[0, :, 3].tolist() == [0, 28, 57, 255]


def test_only_the_training_folders_are_read(data):
    choices = ({"hold_out": True}, {}, {"unlabelled": True})
    assert [len(Photos(data, CPU, **choice).canvases) for choice in choices] == [1, 2, 5]


def test_labels_stay_on_their_edges_in_a_crop(data):
    torch.manual_seed(0)
    images, shares = Photos(data, CPU).crops(8, 64, 1.5)
    contrast = F.max_pool2d(images[:, :1], 5, 1, 2) + F.max_pool2d(-images[:, :1], 5, 1, 2)
    assert contrast.mean() < 0.25
    assert (contrast * shares).sum() / shares.sum() > 0.55


def test_training_finds_the_edges_and_exports_them(run, data, tmp_path):
    run(tmp_path, "fast", "--steps", 60, "--rate", 0.02)
    unseen = data / "bsds500/test/discs.jpg"
    image, outline = stack([read_image(unseen)]) / 255, read_labelled(unseen)[..., 3] > 0
    (edges,) = onnxruntime.InferenceSession(tmp_path / "edges-fast.onnx").run(["edges"], {"image": image.numpy()})
    assert edges[0, 0][outline].mean() > 2 * edges[0, 0][~outline].mean()
    network = EdgeNet(SHAPES["fast"]).eval()
    load_weights(network, tmp_path / "edges-fast.pt")
    np.testing.assert_allclose(edges, Probability(network)(image).detach(), atol=1e-4)


def test_an_interrupted_run_ends_where_an_unbroken_one_does(run, tmp_path, monkeypatch):
    batches = []

    def interrupt_the_fourth(*arguments):
        batches.append(None)
        if len(batches) == 4:
            raise KeyboardInterrupt
        return make_batch(*arguments)

    run(tmp_path / "unbroken", "fast", "best", "--steps", 4)
    monkeypatch.setattr(train, "make_batch", interrupt_the_fourth)
    with pytest.raises(SystemExit, match="interrupted"):
        run(tmp_path / "resumed", "fast", "best", "--steps", 4)
    run(tmp_path / "resumed", "best", "fast", "--steps", 4)
    assert len(batches) == 4 + 2
    for name in SHAPES:
        resumed, unbroken = (weights(tmp_path / folder / f"edges-{name}.pt") for folder in ("resumed", "unbroken"))
        torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)


def test_start_takes_up_earlier_weights(run, tmp_path):
    run(tmp_path / "first", "fast")
    run(tmp_path / "second", "fast", "--start", tmp_path / "first", "--steps", 0)
    torch.testing.assert_close(weights(tmp_path / "second/edges-fast.pt"), weights(tmp_path / "first/edges-fast.pt"))


def test_a_teacher_is_trained_and_then_teaches(run, tmp_path):
    torch.manual_seed(0)
    backbone = Dinov2Model(Dinov2Config(hidden_size=8, num_attention_heads=1, image_size=56))
    backbone.save_pretrained(tmp_path / "backbone")
    run(tmp_path, "teacher", "--backbone", tmp_path / "backbone", "--steps", 3)
    teacher = weights(tmp_path / "edges-teacher.pt")
    moved = {name for name, start in backbone.state_dict().items() if not start.equal(teacher[f"backbone.{name}"])}
    assert {name.split(".")[0] for name in moved} == {"encoder"}
    assert not (tmp_path / "edges-teacher.onnx").exists()

    def bias_learned_from(logit):
        teacher["sides.0.0.bias"].fill_(logit)
        torch.save(teacher, tmp_path / "biased.pt")
        run(tmp_path / str(logit), "fast", "--teacher", tmp_path / "biased.pt", "--backbone", tmp_path / "backbone")
        return weights(tmp_path / str(logit) / "edges-fast.pt")["sides.0.0.bias"]

    assert (bias_learned_from(9) > bias_learned_from(-9)).all()


def test_bad_files_are_named(run, data, tmp_path):
    with pytest.raises(SystemExit, match="nothing matches bsds500/train"):
        run(tmp_path, "fast", "--data", tmp_path)
    with pytest.raises(SystemExit, match=r"edges-fast\.pt: No such file"):
        run(tmp_path, "fast", "--start", tmp_path)
    torch.save(EdgeNet(SHAPES["best"]).state_dict(), tmp_path / "edges-fast.pt")
    with pytest.raises(SystemExit, match=r"edges-fast\.pt: does not hold this network's weights"):
        run(tmp_path, "fast", "--start", tmp_path)
    copy = shutil.copytree(data, tmp_path / "data")
    (copy / "bsds500/val/discs.png").unlink()
    with pytest.raises(SystemExit, match=r"val/discs\.png: expected a one-channel picture"):
        run(tmp_path, "fast", "--data", copy)


def test_a_crop_that_the_strides_do_not_divide_is_refused(run, tmp_path, capsys):
    with pytest.raises(SystemExit):
        run(tmp_path, "fast", "--crop", 100)
    assert "a multiple of 16, found 100" in capsys.readouterr().err
