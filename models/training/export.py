"""ONNX export, in the form that the plugin's runtime loads."""

import copy
import io
import warnings
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

OPSET = 17


def to_onnx(
    network: nn.Module,
    example: Tensor,
    input_name: str,
    output_name: str,
    dynamic_axes: Mapping[int, str] | None = None,
) -> bytes:
    """One self-contained file. `dynamic_axes` names the axes that vary, in input and output alike."""
    axes = dict.fromkeys((input_name, output_name), dynamic_axes) if dynamic_axes else None
    return named_to_onnx(network, {input_name: example}, [output_name], axes)


def named_to_onnx(
    network: nn.Module,
    examples: Mapping[str, Tensor],
    output_names: Sequence[str],
    dynamic_axes: Mapping[str, Mapping[int, str]] | None = None,
) -> bytes:
    """The same for several inputs, in the network's order, and outputs. An input that is never read is left out."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor starts at opset 18.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            copy.deepcopy(network).cpu().eval(),
            tuple(examples.values()),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=list(examples),
            output_names=output_names,
            dynamic_axes=dynamic_axes,
        )
    return file.getvalue()
