"""Export the methods of a torch network as the ONNX graphs that `graphs.CompiledNetwork` runs."""

import io
import sys
from collections.abc import Mapping
from typing import Any
from zipfile import ZipFile, ZipInfo

import onnx
import torch
from torch import Tensor, nn


def print_graphs(network: nn.Module, examples: Mapping[str, tuple[Tensor, ...]]) -> None:
    """Write the archive of graphs to standard output. `examples` has sample inputs for each method to export.

    The first two axes of every input may have any size later.
    """
    graphs = io.BytesIO()
    with ZipFile(graphs, "w") as archive:
        for method, inputs in examples.items():
            network.forward = getattr(network, method)  # torch exports only `forward`
            archive.writestr(ZipInfo(f"{method}.onnx"), _export(network, inputs))
    sys.stdout.buffer.write(graphs.getvalue())


def _export(network: nn.Module, inputs: tuple[Tensor, ...]) -> bytes:
    axes = {f"input{number}": [*range(each.dim())][:2] for number, each in enumerate(inputs)}
    exported: Any = io.BytesIO()
    # Only the older exporter turns a packed sequence into the lengths that ONNX's LSTM takes.
    options: dict = {"dynamo": False, "opset_version": 17, "export_params": False, "do_constant_folding": False}
    torch.onnx.export(network, inputs, exported, input_names=list(axes), dynamic_axes=axes, **options)

    # The weights are now inputs. As constants, each from a file of its name, the runtime can lay them out in advance.
    model, tensor = onnx.load_from_string(exported.getvalue()), onnx.TensorProto
    for weight in model.graph.input[len(inputs) :]:
        shape = [axis.dim_value for axis in weight.type.tensor_type.shape.dim]
        constant = model.graph.initializer.add(name=weight.name, dims=shape, data_type=tensor.FLOAT)
        constant.data_location = tensor.EXTERNAL
        constant.external_data.add(key="location", value=weight.name)
    del model.graph.input[len(inputs) :]
    return model.SerializeToString()
