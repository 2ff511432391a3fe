from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import pytest
import skimage.data
import torch
from safetensors.torch import save_file

from models.portrait import train
from models.portrait.faces import MATTE_SIDE, OUTLINE_AND_FEATURES, FaceModels, placing
from models.portrait.lens import lens_for
from models.portrait.losses import supervised_losses, total, unlabelled_losses
from models.portrait.network import PortraitNet
from models.portrait.scenes import draw_scenes, solved
from models.portrait.sources import PHOTOS, STUDIO, read_sources
from models.portrait.stem import Stem
from models.portrait.unlabelled import read_footage
from models.training.adversarial import PatchDiscriminator
from models.training.checkpoint import load_weights
from models.training.images import InputError, resize
from models.training.loop import Schedule, fit
from models.training.perceptual import PerceptualLoss, ResNet

ROOT = Path(__file__).parents[2]
SHIPPED, FACE_MODELS = ROOT / "models/portrait", ROOT / ".cache/data"
PORTRAIT, FACE = resize(skimage.data.astronaut(), 256, 256), placing(112, 61, 54)


class KnownFace:
    """Stands in for the face models, which the training environment does not set up."""

    def detect(self, image):
        return [FACE] if image.shape == PORTRAIT.shape else []

    def landmarks(self, image, face):
        turns = np.linspace(0, 6, len(OUTLINE_AND_FEATURES), dtype=np.float32)
        return np.stack([np.cos(turns), np.sin(turns)], 1) / 2

    def matte(self, image):
        return np.ones((MATTE_SIDE, MATTE_SIDE), np.float32)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    wall = cv2.rectangle(resize(skimage.data.coffee(), 200, 150), (30, 30), (170, 120), (255, 255, 255), 5)
    for index, pattern in enumerate(PHOTOS + STUDIO):
        folder, picture = (root / pattern).parent, (wall if index in (1, 2, 3) else PORTRAIT)[..., ::-1].copy()
        folder.mkdir(parents=True)
        for subject in range(3):
            if pattern.endswith(".jpg"):
                cv2.imwrite(str(folder / f"{subject}.jpg"), picture)
            else:
                clip = cv2.VideoWriter(
                    str(folder / f"{subject}_1p.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 25, (256, 256)
                )
                clip.write(picture)
                clip.release()
    for name, network in (("stem", Stem()), ("resnet", ResNet(1))):
        (root / name).mkdir()
        save_file(network.state_dict(), root / name / "model.safetensors")
    return root


@pytest.fixture(scope="module")
def sources(data):
    return read_sources(data, False, KnownFace())


def shipped():
    network = PortraitNet()
    load_weights(network, SHIPPED / "portrait.pt")
    return network.eval()


def test_an_untrained_network_moves_nothing():
    torch.manual_seed(0)
    network = PortraitNet().eval()
    torch.nn.init.constant_(network.heads.bias, 5)
    assert not network(torch.rand(1, 3, 256, 256), lens_for(110, 16, 9)[None]).any()


def test_training_lowers_the_loss(sources):
    torch.manual_seed(0)
    network, batch, looks = PortraitNet(), solved(draw_scenes(sources, 2, 1)), PerceptualLoss(None, (4,), 1)
    losses = []

    def next_loss():
        losses.append(total(supervised_losses(network, batch, looks)))
        return losses[-1]

    fit(network, train.optimizers(network, PatchDiscriminator(), 3e-3), next_loss, Schedule(20, warm_up_steps=1))
    assert losses[-1] < 0.8 * losses[0]


def test_every_unlabelled_loss_reaches_the_network(sources):
    torch.manual_seed(0)
    network, batch = shipped(), train.views(sources, 4, 0)
    losses = unlabelled_losses(network, batch, PatchDiscriminator())
    assert losses.keys() - unlabelled_losses(network, batch, None).keys() == {"adversarial", "discriminator"}
    for name, loss in losses.items():
        (gradient,) = torch.autograd.grad(loss, network.norm.weight, retain_graph=True, materialize_grads=True)
        assert gradient.isfinite().all()
        assert gradient.any() == (name != "discriminator"), name


def test_the_command_trains_on_footage_resumes_and_exports(data, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(train, "FaceModels", lambda _: KnownFace())
    words = f"--data {data} --out {tmp_path} --scenes 4 --batch 2 --unlabelled 2 --device cpu --backbone {data}/stem"
    words += f" --perceptual {data}/resnet --footage {data}/clips --footage-fov 100 --steps"
    for steps in (1, 2):
        train.train(train.parse_arguments([*words.split(), str(steps)]))
    assert torch.load(tmp_path / "checkpoint.pt")["optimizers"][1]["state"][0]["step"] == 2
    assert "stretch % in scenes, after" in capsys.readouterr().out
    assert onnxruntime.InferenceSession(tmp_path / "portrait.onnx").get_outputs()[0].shape == [1, 81, 81, 2]


def test_the_shipped_file_is_the_shipped_weights(sources):
    scenes = solved(draw_scenes(sources, 3, 1))
    session, wanted = (
        onnxruntime.InferenceSession(SHIPPED / "portrait.onnx"),
        shipped()(scenes.images / 255, scenes.lenses),
    )
    for image, lens, offsets in zip(scenes.images, scenes.lenses, wanted.detach(), strict=True):
        (found,) = session.run(
            ["offsets"], {"image": image[None].numpy() / np.float32(255), "lens": lens[None].numpy()}
        )
        np.testing.assert_allclose(found[0], offsets, atol=1e-5)
    assert wanted.abs().max() > 2e-3
    assert (SHIPPED / "portrait.onnx").stat().st_size <= 5e6


@pytest.mark.skipif(not (FACE_MODELS / "face-detector.onnx").exists(), reason="the face models are not set up")
def test_the_face_models_label_a_portrait_and_not_a_cup():
    models = FaceModels(FACE_MODELS)
    (face,) = models.detect(PORTRAIT)
    np.testing.assert_allclose(face, FACE, atol=8)
    assert 0.4 < abs(models.landmarks(PORTRAIT, face)).max() < 0.75
    assert models.detect(skimage.data.coffee()) == []


def test_faults_are_named(tmp_path, capsys):
    with pytest.raises(InputError, match=r"face-detector\.onnx: is missing"):
        FaceModels(tmp_path)
    with pytest.raises(InputError, match="nothing matches bsds500/train"):
        read_sources(tmp_path, False, KnownFace())
    (tmp_path / "notes.txt").write_text("")
    with pytest.raises(InputError, match=r"notes\.txt: cannot be read as a picture or a clip"):
        read_footage(tmp_path, 90, KnownFace())
    with pytest.raises(SystemExit):
        train.parse_arguments(["--data", "a", "--out", "b", "--footage", "c"])
    assert "--footage needs --footage-fov" in capsys.readouterr().err
