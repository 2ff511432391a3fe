import cv2
import numpy as np
import onnxruntime
import pytest
import skimage.data
import torch

from models.enhance.sheet import psnr
from models.enhance.slice import slice_grid
from models.enhance.teach import main
from models.training.images import resize, stack, to_pixels

# Lifted blue shadows and warm highlights, with some green leaking into red.
WARM_CUBE = "LUT_3D_SIZE 2\r\n" + "".join(
    f"{0.8 * r + 0.2 * g} {0.85 * g} {0.15 + 0.55 * b}\r\n" for b in (0, 1) for g in (0, 1) for r in (0, 1)
)


def warm(image):
    r, g, b = np.moveaxis(image / 255, 2, 0)
    return (255 * np.dstack([0.8 * r + 0.2 * g, 0.85 * g, 0.15 + 0.55 * b])).round().astype(np.uint8)


def write(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    assert cv2.imwrite(str(path), image[..., ::-1])


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_learned_warm(model):
    """Runs the exported file as the element does, on a picture that it was not taught with."""
    unseen = resize(skimage.data.stereo_motorcycle()[0], 185, 125)
    thumbnail = (stack([resize(unseen, 256, 256)]) / 255).numpy()
    (grid,) = onnxruntime.InferenceSession(model).run(["grid"], {"image": thumbnail})
    assert grid.shape == (1, 16, 16, 8, 3, 4)
    result = to_pixels(slice_grid(torch.from_numpy(grid), stack([unseen]) / 255)[0])
    assert psnr(unseen, warm(unseen)) < 25
    assert psnr(result, warm(unseen)) > 33


def failure(*words):
    with pytest.raises(SystemExit) as raised:
        main([*words, "--steps", "1"])
    assert "\n" not in raised.value.code
    return raised.value.code


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "warm.cube").write_bytes(WARM_CUBE.encode())
    for name in ("astronaut", "coffee", "rocket"):
        photo = resize(getattr(skimage.data, name)(), 160, 120)
        write(tmp_path / f"pairs/before/{name}.png", photo)
        write(tmp_path / f"pairs/after/{name.upper()}.TIF", warm(photo))
    (tmp_path / "pairs/before/Thumbs.db").write_bytes(b"\0")
    (tmp_path / "pairs/after/._coffee.png").write_bytes(b"\0")
    return tmp_path


@pytest.mark.parametrize("source", [("--lut", "warm.cube"), ("--pairs", "pairs")], ids=["lut", "pairs"])
def test_a_look_is_learned_and_shown(source, capsys):
    main([*source, "--out", "warm.onnx", "--steps", "80"])
    assert_learned_warm("warm.onnx")
    assert cv2.imread("warm-sheet.jpg").shape[1] > 3 * 480
    printed = capsys.readouterr()
    assert "80/80" in printed.err
    assert "model-file=warm.onnx" in printed.out


def test_photos_are_held_out_when_there_are_enough(folder, capsys):
    for index in range(8):
        write(folder / f"photos/{index}.png", np.full((9, 16, 3), 30 * index, np.uint8))
    main(["--lut", "warm.cube", "--photos", "photos", "--steps", "1"])
    assert "on 2 held-out" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["look.onnx", "look-sheet.jpg"])
def test_an_existing_file_is_kept(folder, name):
    (folder / name).write_text("mine")
    before = files(folder)
    assert f"{name}: already exists" in failure("--lut", "warm.cube")
    assert files(folder) == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--lut", "missing.cube"], "missing.cube: No such file"),
        (["--lut", "pairs/before/coffee.png"], "coffee.png: line 1"),
        (["--lut", "warm.cube", "--photos", "pairs"], "pairs: holds no pictures"),
        (["--lut", "warm.cube", "--out", "nowhere/look.onnx"], "nowhere: no such folder"),
        (["--pairs", "."], "before: no such folder"),
    ],
)
def test_a_bad_path_is_named_and_nothing_is_written(folder, words, message):
    before = files(folder)
    assert message in failure(*words)
    assert files(folder) == before


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("before/extra.png", "extra.png: has no picture of the same name in pairs/after"),
        ("after/extra.png", "extra.png: has no picture of the same name in pairs/before"),
        ("before/coffee.jpg", "coffee.png: has the same name as coffee.jpg"),
        ("after/COFFEE.TIF", "COFFEE.TIF: is 50x50 but its original is 160x120"),
    ],
)
def test_pairs_that_do_not_match_are_named(folder, name, message):
    write(folder / "pairs" / name, np.zeros((50, 50, 3), np.uint8))
    assert message in failure("--pairs", "pairs")


def test_a_broken_picture_is_named(folder):
    (folder / "pairs/before/coffee.png").write_bytes(b"not a picture")
    assert "coffee.png: cannot be read" in failure("--pairs", "pairs")
