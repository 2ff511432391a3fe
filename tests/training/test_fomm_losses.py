from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from models.training.adversarial import PatchDiscriminator, adversarial_losses
from models.training.images import InputError
from models.training.perceptual import PerceptualLoss


def test_the_perceptual_loss_grows_with_the_damage_and_learns_nothing() -> None:
    torch.manual_seed(0)
    loss, (picture, noise) = PerceptualLoss(None).train(), torch.rand(2, 2, 3, 32, 32)
    before = {name: value.clone() for name, value in loss.state_dict().items()}
    none, slight, heavy = (loss(picture.lerp(noise, share), picture) for share in (0, 0.1, 0.5))
    assert none == 0 < slight < heavy
    assert not heavy.requires_grad
    torch.testing.assert_close(loss.state_dict(), before)


def test_a_backbone_loads_from_a_folder_and_a_wrong_one_is_named(tmp_path: Path) -> None:
    with pytest.raises(InputError, match="cannot load"):
        PerceptualLoss(str(tmp_path))
    weights = PerceptualLoss(None, stages=1).network.state_dict()
    save_file(weights, tmp_path / "model.safetensors")
    torch.testing.assert_close(PerceptualLoss(str(tmp_path), stages=1).network.state_dict(), weights)
    with pytest.raises(InputError, match="not a ResNet-18"):
        PerceptualLoss(str(tmp_path), stages=2)


def test_each_adversarial_loss_reaches_only_its_own_side() -> None:
    torch.manual_seed(0)
    discriminator, generated = PatchDiscriminator(), torch.rand(2, 3, 32, 32, requires_grad=True)
    losses = adversarial_losses(discriminator, generated, torch.rand(2, 3, 32, 32))
    reached = [
        [
            gradient is not None
            for gradient in torch.autograd.grad(
                loss, [generated, next(discriminator.parameters())], retain_graph=True, allow_unused=True
            )
        ]
        for loss in losses
    ]
    assert reached == [[True, False], [True, False], [False, True]]
