"""The shipped model, on pictures that it was not trained on."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import skimage.data

from models.enhance.network import HdrNet
from models.enhance.sheet import enhance, psnr
from models.enhance.slides import draw_slide
from models.training.checkpoint import load_weights
from models.training.images import resize, stack

MODEL = Path(__file__).parents[2] / "models/enhance/enhance.onnx"
PHOTOS = {name: resize(getattr(skimage.data, name)(), 320, 240) for name in ("astronaut", "coffee", "chelsea")}
every_photo = pytest.mark.parametrize("photo", PHOTOS.values(), ids=PHOTOS)


def dimmed(image, gain):
    return (image * gain).round().astype(np.uint8)


@pytest.fixture(scope="module")
def network():
    network = HdrNet().eval()
    load_weights(network, MODEL.with_suffix(".pt"))
    return network


def test_the_tensors_are_those_the_element_expects():
    model = onnx.load(MODEL)
    tensors = [
        (tensor.name, [axis.dim_value for axis in tensor.type.tensor_type.shape.dim])
        for tensor in (*model.graph.input, *model.graph.output)
    ]
    assert tensors == [("image", [1, 3, 256, 256]), ("grid", [1, 16, 16, 8, 3, 4])]
    assert [opset.version for opset in model.opset_import] == [17]


@pytest.mark.parametrize("gain", [1, 0.4, 0.1, 0.02, 0])
def test_the_onnx_file_equals_the_weights(network, gain):
    thumbnail = stack([resize(dimmed(PHOTOS["astronaut"], gain), 256, 256)]) / 255
    (grid,) = onnxruntime.InferenceSession(MODEL).run(["grid"], {"image": thumbnail.numpy()})
    np.testing.assert_allclose(grid, network(thumbnail).detach(), rtol=1e-3, atol=1e-3)


@every_photo
def test_a_well_lit_photo_is_left_alone(network, photo):
    assert psnr(enhance(network, photo), photo) > 35


@pytest.mark.parametrize("seed", range(100, 106))
def test_a_slide_is_left_alone(network, seed):
    slide = draw_slide(np.random.default_rng(seed))
    assert psnr(enhance(network, slide), slide) > 35


@every_photo
@pytest.mark.parametrize("gain", [0.4, 0.1])
def test_a_dark_photo_is_restored(network, photo, gain):
    dark = dimmed(photo, gain)
    assert psnr(enhance(network, dark), photo) > psnr(dark, photo) + 8


@every_photo
def test_black_bars_stay_black(network, photo):
    boxed = np.pad(dimmed(photo, 0.2), ((30, 30), (0, 0), (0, 0)))
    result = enhance(network, boxed)
    assert result.mean() > 2 * boxed.mean()
    assert not result[:30].any()
    assert not result[-30:].any()


def test_a_fade_ends_in_black(network):
    levels = [enhance(network, dimmed(PHOTOS["astronaut"], gain)).mean() for gain in (0.04, 0.02, 0.01, 0.004, 0)]
    assert levels == sorted(levels, reverse=True)
    assert levels[-2] < 1
    assert levels[-1] == 0


def test_grey_stays_grey(network):
    dark = dimmed(PHOTOS["coffee"], 0.2)
    dark[100:140] = np.linspace(0, 60, 320)[:, None]
    assert np.ptp(enhance(network, dark)[100:140], axis=2).max() <= 1


@every_photo
def test_a_dark_left_side_is_lifted_and_the_right_is_not(network, photo):
    uneven = dimmed(photo, np.interp(np.arange(320), [130, 190], [0.2, 1])[:, None])
    result = enhance(network, uneven)
    assert result[:, :110].mean() > 1.5 * uneven[:, :110].mean()
    assert result[:, 210:].mean() == pytest.approx(uneven[:, 210:].mean(), rel=0.1)


@every_photo
def test_a_lamp_in_a_corner_does_not_sway_the_rest(network, photo):
    off, on = dimmed(photo, 0.3), dimmed(photo, 0.3)
    off[:26, :26], on[:26, :26] = 0, 255
    assert np.abs(enhance(network, on)[100:].astype(int) - enhance(network, off)[100:]).mean() < 1
