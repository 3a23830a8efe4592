import sys
from itertools import cycle
from random import Random

import pytest
import torch
from helpers import SAMPLE_TREES

import fwberkeley
from fwberkeley.learning import device, shards, trainer
from fwberkeley.learning.device import Device
from fwberkeley.learning.torch_setup import training_on
from fwberkeley.learning.trainer import Trainer
from fwberkeley.models.taggers import TAGGERS
from fwberkeley.spans import training
from fwberkeley.spans.settings import SpanSettings
from fwberkeley.taggers import cnn
from fwberkeley.taggers.protocol import TaggerOptions
from fwberkeley.training.recipe import Recipe
from fwberkeley.workers.threads import CoreShare

DEVICES = sorted({Device.CPU, Device.AUTO.settled()})
NEEDS_GENSIM = pytest.mark.skipif(sys.version_info >= (3, 14), reason="gensim has no wheel for this Python")
NETWORKS = ["span", pytest.param("cnn", marks=NEEDS_GENSIM)]


class ChangingShare:
    most = 3

    def __init__(self):
        self.now = cycle([3, 3, 3, 1, 2, 3, 2]).__next__


@pytest.fixture(autouse=True)
def small(monkeypatch):
    """Three epochs of batches that have four shards, with a checkpoint after each."""
    monkeypatch.setattr(SpanSettings, "of", lambda *_, **__: SpanSettings(3, batch_words=120, state_size=8))
    monkeypatch.setattr(training, "SPAN_SHARD_WORDS", 30)
    monkeypatch.setattr(training, "export_graphs", lambda *_: b"")
    monkeypatch.setattr(cnn, "_MOST_EPOCHS", 3)
    monkeypatch.setattr(shards, "_MOST_CNN_STEPS_IN_AN_EPOCH", 4)
    monkeypatch.setattr(cnn, "CNN_SHARD_WORDS", 20)
    monkeypatch.setattr(trainer, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(trainer, "_ROWS_OF_A_LARGE_TABLE", 20)


def trained(folder, name, where, threads=None, seed=2):
    (folder / "work").mkdir(parents=True, exist_ok=True)
    options = TaggerOptions(("pp", "de"), seed, device=where)
    train = TAGGERS[name].load_class().train
    train(SAMPLE_TREES[::6], SAMPLE_TREES[1::12], folder, options, threads or CoreShare(1), folder / "work")
    return {file.name: file.read_bytes() for file in folder.glob("*.safetensors")}


@pytest.mark.parametrize("where", DEVICES)
@pytest.mark.parametrize("name", NETWORKS)
def test_a_networks_weights_depend_on_the_seed_and_not_on_threads_that_come_and_go(tmp_path, name, where):
    first = trained(tmp_path / "a", name, where)
    assert first == trained(tmp_path / "b", name, where, ChangingShare())
    assert first != trained(tmp_path / "c", name, where, seed=3)


@pytest.mark.parametrize("where", DEVICES)
@pytest.mark.parametrize("name", NETWORKS)
def test_a_stopped_training_goes_on_from_its_last_epoch_to_the_same_weights(tmp_path, monkeypatch, name, where):
    steps, step, limit = [], Trainer.step, None

    def counted(*arguments):
        if len(steps) == limit:
            raise KeyboardInterrupt
        steps.append(step(*arguments))

    monkeypatch.setattr(Trainer, "step", counted)
    expected, total = trained(tmp_path / "whole", name, where), len(steps)
    limit = 2 * total - 1
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "stopped", name, where)
    limit, steps[:] = None, []
    assert trained(tmp_path / "stopped", name, where) == expected
    assert 0 < len(steps) < total / 2

    for checkpoint in (tmp_path / "stopped" / "work").glob("*-checkpoint"):
        checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    assert trained(tmp_path / "stopped", name, where) == expected


@pytest.mark.parametrize("where", DEVICES)
@pytest.mark.parametrize("name", NETWORKS)
def test_training_leaves_torchs_seeds_threads_and_flags_as_they_were(tmp_path, name, where):
    def state():
        generators = [torch.get_rng_state(), *(torch.cuda.get_rng_state_all() if where == Device.CUDA else [])]
        flags = torch.get_num_threads(), torch.are_deterministic_algorithms_enabled(), (torch.tensor(1e-40) * 1).item()
        return [each.tolist() for each in generators], flags

    before = state()
    trained(tmp_path, name, where, CoreShare(2))
    assert state() == before


def test_a_step_over_shards_equals_a_step_over_the_whole_batch(tmp_path):
    def stepped(batch):
        torch.manual_seed(1)
        table, lstm = torch.nn.Embedding(30, 4), torch.nn.LSTM(4, 3)
        network, words = torch.nn.Sequential(table, lstm), torch.randint(30, (5, 6))
        optimiser = torch.optim.SGD(network.parameters(), 1.0)
        with training_on(Device.CPU), Trainer(network, optimiser, tmp_path / "kept", CoreShare(2), 0.5) as steps:
            for _ in range(2):
                steps.step(lambda shard: network(words[:, shard])[0].square().sum(), batch, Random(1))
        return network.state_dict()

    torch.testing.assert_close(stepped([[0, 1], [2], [3, 4, 5]]), stepped([[0, 1, 2, 3, 4, 5]]))


def test_shards_hold_each_sentence_once_and_stay_near_their_size():
    random = Random(3)
    lengths = [random.randint(1, 60) for _ in range(500)] + [300]
    found = shards.shards_by_length(lengths, 200, random)
    assert sorted(index for shard in found for index in shard) == list(range(len(lengths)))
    assert all(sum(lengths[index] for index in shard) <= 220 for shard in found if len(shard) > 1)


def test_a_large_treebank_gets_a_larger_batch_and_network_and_fewer_epochs(monkeypatch):
    monkeypatch.undo()
    small, large = (SpanSettings.of(words, 0, has_encoder=False) for words in (100_000, 1_600_000))
    assert large.batch_words > small.batch_words and large.state_size > small.state_size and large.epochs < small.epochs


def test_the_device_is_a_gpu_only_if_there_is_one_and_only_networks_depend_on_it(tmp_path, monkeypatch):
    monkeypatch.setattr(device, "_has_gpu", lambda: True)
    assert [Recipe(tagger=name).tagger_options().device for name in ("span", "cnn", "crf")] == ["cuda", "cuda", "cpu"]
    assert Recipe(device=Device.CPU).tagger_options().device == "cpu"
    monkeypatch.setattr(device, "_has_gpu", lambda: False)
    assert Recipe().tagger_options().device == "cpu"
    with pytest.raises(fwberkeley.FwberkeleyError, match="--device cuda needs an NVIDIA GPU"):
        fwberkeley.train(SAMPLE_TREES, tmp_path / "model", device="cuda")
