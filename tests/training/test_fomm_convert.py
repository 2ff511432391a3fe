import os
from collections import OrderedDict
from pathlib import Path

import onnx
import pytest
import torch

from models.fomm.convert import load_published, main, published_name, read_tensors
from models.fomm.network import full
from models.training.images import InputError

either_format = pytest.mark.parametrize("archive", [False, True])


class Payload:
    def __init__(self, path: Path) -> None:
        self.path = path

    def __reduce__(self) -> tuple[object, ...]:
        return os.mkdir, (str(self.path),)


@either_format
def test_tensors_are_read_and_a_cut_file_is_refused(tmp_path: Path, archive: bool) -> None:
    path, whole = tmp_path / "vox.pth.tar", torch.arange(24.0).reshape(2, 3, 4)
    tensors = OrderedDict(whole=whole, view=whole[1].T, count=torch.tensor(7))
    torch.save({"generator": tensors, "epoch": 3}, path, _use_new_zipfile_serialization=archive)
    torch.testing.assert_close(read_tensors(path), {f"generator.{name}": value for name, value in tensors.items()})
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="is not a checkpoint"):
        read_tensors(path)


@either_format
def test_pickled_code_is_refused_and_never_run(tmp_path: Path, archive: bool) -> None:
    path, trace = tmp_path / "vox.pth.tar", tmp_path / "ran"
    torch.save({"generator": Payload(trace)}, path, _use_new_zipfile_serialization=archive)
    with pytest.raises(SystemExit, match=r"vox\.pth\.tar: .* holds code"):
        main([str(path), str(tmp_path / "out")])
    assert list(tmp_path.iterdir()) == [path]


def test_published_weights_land_in_their_places_and_other_models_are_refused(tmp_path: Path) -> None:
    path, weights = tmp_path / "vox.pth.tar", full().state_dict()
    checkpoint: dict[str, dict[str, torch.Tensor]] = {"generator": {}, "kp_detector": {}}
    for index, (name, weight) in enumerate(weights.items()):
        network, within = published_name(name).split(".", 1)
        checkpoint[network][within] = torch.tensor(float(index)).expand(weight.shape)
    assert checkpoint["generator"]["bottleneck.r5.conv2.weight"].shape == (256, 256, 3, 3)
    assert checkpoint["kp_detector"]["predictor.decoder.up_blocks.1.conv.weight"].shape == (256, 1024, 3, 3)
    torch.save(checkpoint, path, _use_new_zipfile_serialization=False)
    for index, (name, weight) in enumerate(load_published(path).state_dict().items()):
        if name == "detector.strain.bias":
            assert (index - weight).tolist() == [1, 0, 0, 1] * 10
        elif weight.is_floating_point():
            assert (weight == index).all(), name
    checkpoint["kp_detector"]["kp.weight"] = torch.zeros(15, 35, 7, 7)
    torch.save(checkpoint, path)
    with pytest.raises(InputError, match=r"no kp_detector\.kp\.weight of \[10, 35, 7, 7\]"):
        load_published(path)


def test_a_full_size_generator_draws_from_the_encoded_source_alone(tmp_path: Path) -> None:
    main(["--random", str(tmp_path)])
    encoder, generator = (onnx.load(tmp_path / f"fomm-{name}.onnx").graph for name in ("encoder", "generator"))
    assert list(generator.input)[:2] == list(encoder.output)
    assert generator.input[-1].name == "image"
    assert not any("image" in node.input for node in generator.node)
