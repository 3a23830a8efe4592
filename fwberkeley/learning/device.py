"""Choose where the networks train. Torch is imported only to ask about the GPU."""

import os
import re
from importlib.metadata import version

from fwberkeley.support.choices import Choice
from fwberkeley.support.errors import FwberkeleyError


class Device(Choice):
    """The processor that a network trains on."""

    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"

    def settled(self) -> "Device":
        """Return `CPU` or `CUDA`. `AUTO` is the GPU if there is one, and `CUDA` is refused if there is none."""
        if self == Device.CPU:
            return self
        if _has_gpu():
            return Device.CUDA
        if self == Device.CUDA:
            raise FwberkeleyError(
                f"--device cuda needs an NVIDIA GPU and a build of torch for it, but torch {version('torch')} finds "
                "none here that it can use. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES, or use --device cpu."
            )
        return Device.CPU


def _has_gpu() -> bool:
    # Importing torch takes seconds and 200 MB, which a process that only plans the jobs can often do without.
    if version("torch").endswith("+cpu") or os.environ.get("CUDA_VISIBLE_DEVICES") == "":
        return False
    import torch

    if not torch.cuda.is_available():
        return False
    # Torch also counts a GPU that is too old for its kernels, on which every operation would fail.
    major, minor = torch.cuda.get_device_capability()
    built_for = map(int, re.findall(r"sm_(\d+)", " ".join(torch.cuda.get_arch_list())))
    return 10 * major + minor >= min(built_for, default=0)


def free_gpu_memory() -> int:
    """Return the bytes that are free on the GPU. The call itself holds some until this process ends."""
    import torch

    try:
        return torch.cuda.mem_get_info()[0]
    except RuntimeError:  # it is full or busy, as the first job on it will say
        return 0
