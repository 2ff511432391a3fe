from pathlib import Path

import numpy as np
import onnxruntime
import torch
import torch.nn.functional as F
from torch import Tensor

from models.fomm.export import POSES, export
from models.fomm.keypoints import COUNT, Keypoints, inverse
from models.fomm.layers import Lattice, warped
from models.fomm.losses import equivariance
from models.fomm.motion import local_flows
from models.fomm.network import SIDE, small
from models.fomm.warps import Warp

CPU = torch.device("cpu")


def random_keypoints() -> Keypoints:
    return Keypoints(torch.rand(1, COUNT, 2) - 0.5, torch.eye(2) + 0.1 * torch.randn(1, COUNT, 2, 2))


def run_onnx(folder: Path, source: Tensor, driver: Tensor) -> np.ndarray:
    detector, encoder, generator = (
        onnxruntime.InferenceSession(folder / f"fomm-{name}.onnx") for name in ("detector", "encoder", "generator")
    )
    poses = [tensor for image in (source, driver) for tensor in detector.run(None, {"image": image.numpy()})]
    features, thumbnail = encoder.run(["features", "thumbnail"], {"image": source.numpy()})
    inputs = {"image": source.numpy(), "features": features, "thumbnail": thumbnail}
    return generator.run(["output_image"], inputs | dict(zip(POSES, poses, strict=True)))[0]


def test_the_inverse_is_right_and_stays_finite() -> None:
    torch.manual_seed(0)
    matrices = random_keypoints().jacobians
    torch.testing.assert_close(inverse(matrices), matrices.inverse())
    assert inverse(torch.ones_like(matrices)).isfinite().all()


def test_each_local_flow_is_the_first_order_motion() -> None:
    torch.manual_seed(0)
    source, driving, step = random_keypoints(), random_keypoints(), torch.randn(2)
    flows = local_flows(source, driving)
    near = driving.values + driving.jacobians @ step
    reached = near + (flows[:, 1:] @ F.pad(near, (0, 1), value=1)[..., None])[..., 0]
    torch.testing.assert_close(reached, source.values + source.jacobians @ step)
    assert not flows[:, 0].any()


def test_a_coarse_flow_moves_a_fine_picture_by_whole_pixels() -> None:
    torch.manual_seed(0)
    picture, flow = torch.rand(1, 3, 32, 32), torch.zeros(1, 2, 8, 8)
    flow[:, 0] = 3 * 2 / 31
    torch.testing.assert_close(warped(picture, flow)[..., :-3], picture[..., 3:])


def test_keypoints_that_follow_a_warp_cost_nothing_and_ones_that_stay_do() -> None:
    torch.manual_seed(0)
    warp, bent = Warp.random(torch.tensor([2.0])), random_keypoints()
    slopes = torch.autograd.functional.jacobian(lambda points: (points + warp.flow(points)).sum((0, 1)), bent.values)
    original = Keypoints(bent.values + warp.flow(bent.values), slopes.permute(1, 2, 0, 3) @ bent.jacobians)
    assert max(equivariance(original, bent, warp)) < 1e-6
    assert min(equivariance(bent, bent, warp)) > 0.01


def test_the_lattice_agrees_with_its_distances() -> None:
    lattice, point = Lattice(5), torch.tensor([[[0.3, -0.6]]])
    expected = (lattice.points(CPU) - point[0]).square().sum(1)
    torch.testing.assert_close(lattice.squared_distances(point).flatten(), expected)


@torch.no_grad()
def test_the_export_draws_what_the_model_does(tmp_path: Path) -> None:
    torch.manual_seed(0)
    model = small()
    source, driver = F.interpolate(torch.rand(2, 3, 16, 16), SIDE, mode="bilinear").split(1)
    for weight in (model.detector.heat.weight, model.detector.strain.weight):
        weight.normal_()
    export(model, tmp_path)
    expected = model(source, model.generator.encode(source), model.detector(source), model.detector(driver))
    assert (expected - source).abs().mean() > 0.02
    np.testing.assert_allclose(run_onnx(tmp_path, source, driver), expected, atol=1e-3)
