"""The shipped edge networks, and the shape of their recipe's outputs and loss."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import skimage.data
import torch
import torch.nn.functional as F

from models.edges.losses import EDGE_WEIGHT, SIDE_WEIGHT, annotated, cross_entropy, nested_loss, taught
from models.edges.network import SHAPES, EdgeNet, Probability
from models.edges.train import export
from models.training.checkpoint import load_weights
from models.training.images import resize, stack

FOLDER = Path(__file__).parents[2] / "models/edges"
every_model = pytest.mark.parametrize("name", SHAPES)


def shipped(name):
    network = EdgeNet(SHAPES[name]).eval()
    load_weights(network, FOLDER / f"edges-{name}.pt")
    return network


def run(model, image):
    return onnxruntime.InferenceSession(model).run(["edges"], {"image": image.numpy()})[0]


def interface(path):
    model = onnx.load(path)
    shapes = {
        tensor.name: [axis.dim_param or axis.dim_value for axis in tensor.type.tensor_type.shape.dim]
        for tensor in (*model.graph.input, *model.graph.output)
    }
    return shapes, [opset.version for opset in model.opset_import], [node.op_type for node in model.graph.node]


@every_model
@pytest.mark.parametrize("size", [(16, 16), (176, 96), (80, 128)])
def test_the_onnx_file_equals_the_weights(name, size):
    image = stack([resize(skimage.data.astronaut(), *size)]) / 255
    expected = Probability(shipped(name))(image).detach()
    assert expected.shape == (1, 1, size[1], size[0])
    assert expected.max() - expected.min() > 0.3
    np.testing.assert_allclose(run(FOLDER / f"edges-{name}.onnx", image), expected, atol=1e-4)


@every_model
def test_the_recipe_exports_the_shipped_graph(name, tmp_path):
    export(shipped(name), tmp_path / "edges.onnx")
    shapes, opsets, _ = found = interface(tmp_path / "edges.onnx")
    assert found == interface(FOLDER / f"edges-{name}.onnx")
    assert list(shapes) == ["image", "edges"]
    assert shapes["image"] == [1, 3, "height", "width"]
    assert opsets == [17]


@every_model
def test_every_output_finds_a_step_and_nothing_else(name):
    image = torch.full((1, 3, 96, 96), 0.2)
    image[..., 43:] = 0.8
    network = shipped(name)
    assert len(network(image)) == 1
    network.training = True  # Asks for the side outputs, but keeps the layers' running statistics.
    outputs = network(image)
    assert len(outputs) == 3
    for logits in outputs:
        profile = logits.sigmoid()[0, 0, 16:-16].mean(0)
        assert profile.argmax() in range(41, 45)
        assert profile.max() > 0.5
        assert max(profile[:32].max(), profile[54:].max()) < 0.1


@pytest.mark.parametrize("level", range(3))
def test_a_side_output_trains_its_own_level_and_not_the_finer_fusion(level):
    torch.manual_seed(0)
    network = shipped("fast").train()
    network(torch.rand(2, 3, 32, 32))[level].mean().backward()

    def reached(modules):
        return [all(weight.grad is not None for weight in module.parameters()) for module in modules]

    assert reached(network.stages) == [True] * 3
    assert reached(network.sides) == [index == level for index in range(3)]
    assert reached(network.fuse) == [index >= level for index in range(2)]


def test_the_loss_is_cross_entropy_with_edges_weighted_up():
    torch.manual_seed(0)
    logits, share = 30 * torch.randn(2, 1, 8, 8), torch.rand(2, 1, 8, 8)
    expected = F.binary_cross_entropy_with_logits(logits, share, pos_weight=torch.tensor(EDGE_WEIGHT))
    torch.testing.assert_close(cross_entropy(logits, annotated(share)), expected)


def test_a_few_edge_pixels_balance_many_of_background():
    share = torch.tensor([1.0] + [0.0] * int(EDGE_WEIGHT))
    undecided = torch.zeros_like(share, requires_grad=True)
    cross_entropy(undecided, annotated(share)).backward()
    assert undecided.grad[0] < 0
    assert undecided.grad.sum() == pytest.approx(0, abs=1e-6)


def test_a_pupil_that_agrees_with_its_teacher_has_nothing_to_learn():
    logits = torch.linspace(-5, 5, 11, requires_grad=True)
    cross_entropy(logits, taught(logits.detach().sigmoid())).backward()
    assert logits.grad.abs().max() < 1e-6


def test_side_outputs_count_for_less_than_the_fused_one():
    outputs = [torch.zeros(4, requires_grad=True) for _ in range(3)]
    nested_loss(outputs, annotated(torch.ones(4))).backward()
    fused, *sides = (logits.grad for logits in outputs)
    assert (fused < 0).all()
    for side in sides:
        torch.testing.assert_close(side, SIDE_WEIGHT * fused)
        assert (side > fused).all()
