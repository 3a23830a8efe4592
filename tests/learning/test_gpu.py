"""Check the code for a GPU on any machine. Torch's `meta` device, whose tensors have no values, stands in for it."""

import sys
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import pytest
import torch
from helpers import SAMPLE_TREES
from safetensors.torch import load_file
from tiny_encoder import save_encoder
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from fwberkeley.learning import device, encoder, torch_setup, trainer
from fwberkeley.learning.device import Device
from fwberkeley.learning.encoder_pin import EncoderPin
from fwberkeley.learning.torch_setup import training_on
from fwberkeley.models.taggers import TAGGERS
from fwberkeley.segmenting import training as segmenter_training
from fwberkeley.segmenting.settings import NetworkOptions, Schedule
from fwberkeley.spans import training
from fwberkeley.spans.settings import SpanSettings
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.taggers import cnn
from fwberkeley.taggers.protocol import TaggerOptions
from fwberkeley.workers.threads import CoreShare

TREES = sorted(SAMPLE_TREES, key=len)[:2]
aten = torch.ops.aten


class LikeAGpu(TorchDispatchMode):
    """Refuses an operation on tensors of two devices. What is read back from `meta` is zeros."""

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        options = options or {}
        tensors = [each for each in tree_leaves([arguments, options]) if isinstance(each, torch.Tensor)]
        is_move = function.overloadpacket in (aten.to, aten._to_copy)
        if is_move and tensors[0].is_meta and options.get("device") == torch.device("cpu"):
            return torch.zeros(tensors[0].shape, dtype=options.get("dtype", tensors[0].dtype))
        if function is aten._local_scalar_dense.default and tensors[0].is_meta:
            return torch.zeros((), dtype=tensors[0].dtype).item()
        if function is aten.copy_.default and tensors[0].is_meta:
            return tensors[0]
        if function.overloadpacket in (aten._fused_adam_, aten._fused_adamw_):  # which needs its scalars there too
            assert all(each.is_meta for each in tensors)
            return None
        assert len({each.device for each in tensors if each.dim() or each.is_meta}) <= 1, function
        return function(*arguments, **options)


@pytest.fixture
def gpu(monkeypatch):
    @contextmanager
    def on_meta(where):
        with training_on(where), LikeAGpu():
            yield torch.device("meta")

    def generator(where):
        return SimpleNamespace(manual_seed=lambda seed: SimpleNamespace(device=where))

    rand = torch.rand
    monkeypatch.setattr(device, "_has_gpu", lambda: True)
    monkeypatch.setattr(training, "training_on", on_meta)
    monkeypatch.setattr(cnn, "training_on", on_meta)
    monkeypatch.setattr(segmenter_training, "training_on", on_meta)
    monkeypatch.setattr(torch_setup, "torch", SimpleNamespace(**vars(torch)))
    monkeypatch.setattr(torch_setup.torch, "Generator", generator)
    monkeypatch.setattr(torch_setup.torch, "rand", lambda shape, generator, device: rand(shape, device=device))
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    monkeypatch.setattr(sys.modules["torch.optim.adam"], "_device_dtype_check_for_fused", lambda *_: None)
    monkeypatch.setattr("torch.utils._foreach_utils._get_foreach_kernels_supported_devices", lambda: ["meta"])
    monkeypatch.setattr(encoder, "map_on_threads", lambda function, items, _: map(function, items))


@pytest.mark.filterwarnings("ignore:.*to a meta parameter")
@pytest.mark.parametrize("name", ["span", "frozen", "tuned", "cnn"])
def test_training_and_going_on_keep_every_tensor_on_the_right_device(tmp_path, monkeypatch, gpu, name):
    if name == "cnn":
        pytest.importorskip("gensim")
    pin = EncoderPin.of(str(save_encoder(tmp_path / "bert"))) if name in ("frozen", "tuned") else None
    options = TaggerOptions(("pp",), encoder=pin, fine_tune=name == "tuned", device=Device.CUDA)
    train = TAGGERS["cnn" if name == "cnn" else "span"].load_class().train
    monkeypatch.setattr(training, "export_graphs", lambda *_: b"")
    monkeypatch.setattr(trainer, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    for epochs in (1, 2):  # the second run goes on from the first one's checkpoint
        settings = SpanSettings(epochs, 100, augmented=0, state_size=8)
        monkeypatch.setattr(SpanSettings, "of", lambda *_, settings=settings, **__: settings)
        monkeypatch.setattr(cnn, "_MOST_EPOCHS", epochs)
        (folder := tmp_path / str(epochs)).mkdir()
        train(TREES, TREES, folder, options, CoreShare(2), tmp_path)
    weights = load_file(folder / ("cnn-pp.safetensors" if name == "cnn" else "span.safetensors"))
    assert weights and not any(each.any() for each in weights.values())  # so all came from `meta`


def test_the_segmenters_network_keeps_every_tensor_on_the_right_device(tmp_path, monkeypatch, gpu):
    monkeypatch.setattr(segmenter_training, "export_graphs", lambda *_: b"")
    monkeypatch.setattr(Schedule, "of", lambda *_, **__: Schedule(1, 100, 1))
    sentences, options = [tree.words for tree in TREES], NetworkOptions(device=Device.CUDA)
    segmenter_training.train_network(sentences, [], tmp_path, options, CoreShare(2), tmp_path)
    weights = load_file(tmp_path / "segmenter.safetensors")
    assert weights and not any(each.any() for each in weights.values())


def test_a_gpu_trains_without_the_attention_kernels_whose_sums_have_no_fixed_order(monkeypatch):
    def fused():
        backends = torch.backends.cuda
        return [backends.flash_sdp_enabled(), backends.mem_efficient_sdp_enabled(), backends.cudnn_sdp_enabled()]

    monkeypatch.setattr(device, "_has_gpu", lambda: True)
    before = fused()
    with training_on(Device.CUDA):
        assert not any(fused())
    assert fused() == before


@pytest.mark.parametrize(
    ("capability", "built_for", "expected"),
    [
        ((6, 1), ["sm_75", "sm_90a", "sm_120", "compute_120"], "cpu"),
        ((8, 9), ["sm_75", "sm_90a", "sm_120", "compute_120"], "cuda"),
        ((9, 0), ["gfx906", "gfx90a"], "cuda"),
    ],
)
def test_a_gpu_that_is_too_old_for_torch_is_not_the_default(monkeypatch, capability, built_for, expected):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(device, "version", lambda _: "2.9.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: built_for)
    assert Device.AUTO.settled() == expected


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB."),
        RuntimeError("CUDA error: CUDA-capable device(s) is/are busy or unavailable\nMore advice."),
        RuntimeError("cuDNN error: CUDNN_STATUS_ALLOC_FAILED"),
    ],
)
def test_a_full_or_busy_gpu_gives_advice_and_no_traceback(monkeypatch, error):
    monkeypatch.setattr(device, "_has_gpu", lambda: True)
    with pytest.raises(FwberkeleyError, match=r"The GPU failed \(.*--device cpu"), training_on(Device.CUDA):
        raise error


def test_a_worker_without_the_gpu_that_the_command_saw_says_so(monkeypatch):
    monkeypatch.setattr(device, "_has_gpu", lambda: False)
    with pytest.raises(FwberkeleyError, match="needs an NVIDIA GPU"), training_on(Device.CUDA):
        pass
