"""Run a torch network on ONNX Runtime, since importing torch takes as long as parsing a thousand sentences.

A network's *graphs* are a zip archive with an ONNX graph for each method that was exported. They hold no weights.
"""

import io
import json
import os
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from fwberkeley.support.downloads import cache_folder, cache_lock
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import fingerprint, sealed, unsealed
from fwberkeley.support.progress import log
from fwberkeley.writing.files import write_bytes

Shapes = Mapping[str, tuple[int, ...]]


class CompiledNetwork:
    """A network's graphs with its weights. Each call runs in the caller's thread, and calls may overlap."""

    def __init__(self, graphs: bytes, weights: Mapping[str, np.ndarray]) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or the runtime starts a thread that reports to its makers
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        arrays = [array.astype(np.float32, copy=False) for array in weights.values()]
        options.add_external_initializers_from_files_in_memory(list(weights), arrays, [each.nbytes for each in arrays])
        self._sessions = {
            graph.stem: onnxruntime.InferenceSession(graph.read_bytes(), options, ["CPUExecutionProvider"])
            for graph in zipfile.Path(io.BytesIO(graphs)).iterdir()
        }

    def run(self, method: str, *inputs: np.ndarray) -> list[np.ndarray]:
        """Call one of the network's methods, and return its results."""
        return self._sessions[method].run(None, {f"input{number}": each for number, each in enumerate(inputs)})


def shapes_of(weights: Mapping[str, Any]) -> Shapes:
    """Return the shape of each of these arrays or tensors."""
    return {name: tuple(weight.shape) for name, weight in weights.items()}


def padded(arrays: list[np.ndarray], filler: int = 0) -> np.ndarray:
    """Stack the arrays, padding each to the length of the longest."""
    result = np.full((len(arrays), *max(each.shape for each in arrays)), filler, arrays[0].dtype)
    for row, array in zip(result, arrays):
        row[: len(array)] = array
    return result


def export_graphs(module: str, shapes: Shapes) -> bytes:
    """Return the graphs of the network that `module` defines, for weights of these shapes.

    The module runs as a script, in a process of its own: torch's exporter is noisy, and changes global state.
    """
    command = [sys.executable, "-P", "-m", module, json.dumps(shapes)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise FwberkeleyError(f"Could not export the network to ONNX: {reason}")
    return done.stdout


def cached_graphs(name: str, module: str, shapes: Shapes) -> bytes:
    """Return the graphs for a stored model that lacks the file `name`, exporting them into the user's cache once."""
    path = cache_folder() / "graphs" / f"{fingerprint(shapes)}-{name}"
    with ExitStack() as stack:
        with suppress(OSError):  # so that only one of many workers exports, unless the cache is read-only
            stack.enter_context(cache_lock())
        with suppress(OSError):
            if graphs := unsealed(path.read_bytes()):
                return graphs
        log.info("Exporting this model's network into %s, for later runs too.", path.parent)
        graphs = export_graphs(module, shapes)
        with suppress(OSError, FwberkeleyError):
            path.parent.mkdir(exist_ok=True)
            write_bytes(path, sealed(graphs))
        return graphs
