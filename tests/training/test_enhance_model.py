"""The shipped model, on pictures that it was not trained on."""

from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
import skimage.data
import torch

from models.enhance.faces import face_map
from models.enhance.network import HdrNet
from models.enhance.sheet import psnr
from models.enhance.slice import slice_grid
from models.enhance.slides import draw_slide
from models.training.checkpoint import load_weights
from models.training.images import resize, stack, to_pixels

MODEL = Path(__file__).parents[2] / "models/enhance/enhance.onnx"
SESSION = onnxruntime.InferenceSession(MODEL)
PHOTOS = {name: resize(getattr(skimage.data, name)(), 320, 240) for name in ("astronaut", "coffee", "chelsea")}
every_photo = pytest.mark.parametrize("photo", PHOTOS.values(), ids=PHOTOS)

SITTER = np.ascontiguousarray(skimage.data.astronaut()[:256, 96:352])
FACE_BOX = (0.5, 0.48, 0.36, 0.36)
SKIN = np.s_[100:150, 100:156]
MATTE = np.zeros((256, 256), np.float32)
cv2.ellipse(MATTE, (128, 100), (66, 86), 0, 0, 360, 1, -1)
cv2.ellipse(MATTE, (120, 270), (135, 100), 0, 0, 360, 1, -1)


def dimmed(image, gain):
    return (image * gain).round().clip(0, 255).astype(np.uint8)


def tensors(image, presence=0.0, matte=MATTE, white_balance=1.0):
    thumbnail = cv2.resize(image.astype(np.float32) / 255, (256, 256), interpolation=cv2.INTER_AREA)
    return {
        "image": np.ascontiguousarray(thumbnail.transpose(2, 0, 1)[None]),
        "faces": face_map(torch.tensor([[[*FACE_BOX, presence]]]), 256).numpy(),
        "people": matte[None, None] * np.float32(presence > 0),
        "white_balance": np.array([white_balance], np.float32),
    }


def enhance(image, **settings):
    (grid,) = SESSION.run(["grid"], tensors(image, **settings))
    return to_pixels(slice_grid(torch.from_numpy(grid), stack([image]) / 255)[0])


def level(image):
    return np.median(cv2.cvtColor(np.ascontiguousarray(image), cv2.COLOR_RGB2GRAY))


def tint(image):
    red, green, blue = np.log(image.mean((0, 1)) + 1)
    return np.array([red - green, blue - green])


def relit(person, room):
    return dimmed(SITTER, (room + (person - room) * cv2.blur(MATTE, (3, 3)))[..., None])


def test_the_tensors_are_those_the_element_expects():
    model = onnx.load(MODEL)
    shapes = {
        tensor.name: [axis.dim_value for axis in tensor.type.tensor_type.shape.dim]
        for tensor in (*model.graph.input, *model.graph.output)
    }
    assert list(shapes.items()) == [
        ("image", [1, 3, 256, 256]),
        ("faces", [1, 1, 256, 256]),
        ("people", [1, 1, 256, 256]),
        ("white_balance", [1]),
        ("grid", [1, 16, 16, 8, 3, 4]),
    ]
    assert [opset.version for opset in model.opset_import] == [17]


@pytest.mark.parametrize("presence", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("gain", [9, 1, 0.4, 0.1, 0.02, 0])
def test_the_onnx_file_equals_the_weights(gain, presence):
    network = HdrNet().eval()
    load_weights(network, MODEL.with_suffix(".pt"))
    inputs = tensors(dimmed(SITTER, float(gain)), presence)
    (grid,) = SESSION.run(["grid"], inputs)
    assert np.isfinite(grid).all()
    np.testing.assert_allclose(grid, network(*map(torch.from_numpy, inputs.values())).detach(), rtol=2e-3, atol=2e-3)


@every_photo
def test_a_well_lit_photo_is_left_alone(photo):
    assert psnr(enhance(photo), photo) > 35


@pytest.mark.parametrize("seed", range(100, 106))
def test_a_slide_is_left_alone(seed):
    slide = draw_slide(np.random.default_rng(seed))
    assert psnr(enhance(slide), slide) > 45


@pytest.mark.parametrize("black", [0, 2, 16])
def test_a_covered_lens_is_left_alone(black):
    grain = dimmed(np.random.default_rng(0).normal(black, 2, (270, 480, 3)), 1)
    assert np.array_equal(enhance(grain), grain)


@every_photo
@pytest.mark.parametrize("gain", [0.4, 0.1])
def test_a_dark_photo_is_restored(photo, gain):
    dark = dimmed(photo, gain)
    assert psnr(enhance(dark), photo) > psnr(dark, photo) + 8


@pytest.mark.parametrize("presence", [0.0, 1.0])
def test_black_stays_black(presence):
    dark = dimmed(SITTER, 0.2)
    dark[220:] = 0
    result = enhance(dark, presence=presence)
    assert result.mean() > 2 * dark.mean()
    assert not result[220:].any()


def test_a_fade_ends_in_black():
    levels = [enhance(dimmed(PHOTOS["astronaut"], gain)).mean() for gain in (0.04, 0.02, 0.01, 0.004, 0)]
    assert levels == sorted(levels, reverse=True)
    assert levels[-2] < 1
    assert levels[-1] == 0


def test_with_nobody_in_view_grey_stays_grey():
    dark = dimmed(PHOTOS["coffee"], 0.2)
    dark[100:140] = np.linspace(0, 60, 320)[:, None]
    assert np.ptp(enhance(dark)[100:140], axis=2).max() <= 1


@every_photo
def test_a_dark_left_side_is_lifted_and_the_right_is_not(photo):
    uneven = dimmed(photo, np.interp(np.arange(320), [130, 190], [0.2, 1])[:, None])
    result = enhance(uneven)
    assert result[:, :110].mean() > 1.5 * uneven[:, :110].mean()
    assert result[:, 210:].mean() == pytest.approx(uneven[:, 210:].mean(), rel=0.1)


@every_photo
def test_a_lamp_in_a_corner_does_not_sway_the_rest(photo):
    off, on = dimmed(photo, 0.3), dimmed(photo, 0.3)
    off[:26, :26], on[:26, :26] = 0, 255
    assert np.abs(enhance(on)[100:].astype(int) - enhance(off)[100:]).mean() < 1


@pytest.mark.parametrize("colour", [(200, 20, 20), (20, 40, 160), (250, 200, 0), (255, 255, 255)])
def test_a_lower_third_keeps_its_colour(colour):
    dark = dimmed(PHOTOS["coffee"], 0.25)
    dark[190:225, 20:260] = colour
    result = enhance(dark)
    assert result[:180].mean() > 1.8 * dark[:180].mean()
    assert np.abs(result[190:225, 20:260].astype(int) - colour).max() <= 3


@pytest.mark.parametrize("matte", [MATTE, 0 * MATTE], ids=["matte", "no matte"])
@pytest.mark.parametrize("gain", [0.3, 0.1])
def test_a_backlit_face_is_lifted_and_the_wall_is_not(gain, matte):
    backlit, wall = relit(gain, 1.1), np.s_[:150, 215:]
    result = enhance(backlit, presence=1.0, matte=matte)
    assert 80 < level(result[SKIN]) < 175
    assert abs(level(result[wall]) - level(backlit[wall])) < 15


def test_a_lit_face_in_a_dark_room_stays():
    picture = relit(0.85, 0.15)
    assert abs(level(enhance(picture, presence=1.0)[SKIN]) - level(picture[SKIN])) <= 3


def test_an_overexposed_face_comes_down():
    bright = dimmed(SITTER, 1.25)
    assert level(enhance(bright, presence=1.0)[SKIN]) < level(bright[SKIN]) - 15


def test_a_hazy_face_regains_contrast():
    hazy = dimmed(0.45 * SITTER + 90, 1)
    assert enhance(hazy, presence=1.0)[SKIN].std() > 1.2 * hazy[SKIN].std()


@pytest.mark.parametrize("light", [(1.15, 1, 0.76), (0.85, 1, 1.2), (0.93, 1.07, 0.9)], ids=["bulb", "screen", "tube"])
def test_a_cast_comes_off_a_person_unless_that_is_turned_off(light):
    white = dimmed(SITTER, 0.75)
    cast = dimmed(white, np.array(light))

    def left(**settings):
        return np.linalg.norm(tint(enhance(cast, **settings)[SKIN]) - tint(enhance(white, **settings)[SKIN]))

    whole = np.linalg.norm(tint(cast[SKIN]) - tint(white[SKIN]))
    assert left(presence=1.0) < 0.5 * whole
    assert left(presence=1.0, white_balance=0.0) > 0.85 * whole
    assert left(presence=0.0) > 0.85 * whole


def test_a_face_with_only_red_left_gets_a_skin_colour():
    result = enhance(dimmed(SITTER, np.array([0.07, 0.005, 0])), presence=1.0)[SKIN]
    assert level(result) > 65
    assert np.linalg.norm(tint(result) - tint(SITTER[SKIN])) < 0.4


def test_the_grid_follows_presence_evenly():
    levels = [level(enhance(relit(0.25, 1.1), presence=presence)[SKIN]) for presence in np.linspace(0, 1, 9).tolist()]
    assert np.abs(np.diff(levels) - (levels[-1] - levels[0]) / 8).max() <= 2
