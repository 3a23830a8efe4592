import json
import logging
import pickle
import shutil
from functools import cache

import numpy as np
import pytest
import torch
import transformers
from helpers import SAMPLE_TREES, write
from safetensors.torch import load_file, save_file
from span_reference import torch_probabilities
from tiny_encoder import PIECES, save_encoder

import fwberkeley
from fwberkeley.input.sentence import Sentence
from fwberkeley.learning import device, trainer
from fwberkeley.learning.device import Device
from fwberkeley.learning.encoder import Encoder
from fwberkeley.learning.encoder_pin import EncoderPin
from fwberkeley.learning.graphs import export_graphs
from fwberkeley.learning.pretrained import Pretrained
from fwberkeley.spans import training
from fwberkeley.spans.model import SpanModel
from fwberkeley.spans.settings import SpanSettings
from fwberkeley.support.stored import StoredFiles
from fwberkeley.taggers.protocol import TaggerOptions
from fwberkeley.workers.threads import CoreShare

TREES = SAMPLE_TREES[1::4]
WORDS = TREES[0].words


@cache
def exported_once(module, shapes):
    return export_graphs(module, dict(shapes))


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(SpanSettings, "of", lambda *_, **__: SpanSettings(2, 160, augmented=0, state_size=16))
    monkeypatch.setattr(training, "SPAN_SHARD_WORDS", 80)
    monkeypatch.setattr(training, "export_graphs", lambda module, shapes: exported_once(module, (*shapes.items(),)))


def trained(folder, encoder, threads=1, fine_tune=False):
    (folder / "work").mkdir(parents=True, exist_ok=True)
    options = TaggerOptions(
        seed=2, encoder=EncoderPin.of(str(encoder)), fine_tune=fine_tune, device=Device.AUTO.settled()
    )
    training.train_span_model(TREES, [], folder, options, CoreShare(threads), folder / "work")
    return folder


def load(folder):
    return SpanModel(StoredFiles.in_folders([folder]))


def opened(encoder):
    return Encoder(Pretrained.load(EncoderPin.of(str(encoder))))


def chains(folder):
    return next(load(folder).predict([Sentence(WORDS)])).chains


def hashes(folder):
    return StoredFiles.in_folders([folder]).hashes()


def edit_json(path, **changes):
    write(path, json.dumps(json.loads(path.read_bytes()) | changes))


def edit_weights(folder, change):
    save_file(
        change({name: each.clone() for name, each in load_file(folder / "model.safetensors").items()}),
        folder / "model.safetensors",
    )


@pytest.mark.parametrize("fine_tune", [False, True])
def test_training_with_an_encoder_gives_the_same_model_on_any_number_of_threads(tmp_path, fine_tune):
    encoder = save_encoder(tmp_path / "bert", model_class=transformers.BertForMaskedLM)  # which has no pooler
    one, three = (trained(tmp_path / str(threads), encoder, threads, fine_tune) for threads in (1, 3))
    assert hashes(one) == hashes(three)


def test_a_stopped_fine_tuning_goes_on_to_the_same_model(tmp_path, monkeypatch):
    encoder, save = save_encoder(tmp_path / "bert"), trainer.Trainer._save
    expected = hashes(trained(tmp_path / "whole", encoder, fine_tune=True))

    def save_and_stop(self, epochs):
        save(self, epochs)
        if epochs == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(trainer, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(trainer.Trainer, "_save", save_and_stop)
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "stopped", encoder, fine_tune=True)
    assert hashes(trained(tmp_path / "stopped", encoder, fine_tune=True)) == expected


def test_a_fine_tuned_encoder_is_kept_in_the_model_and_goes_to_workers(tmp_path, monkeypatch):
    encoder = save_encoder(tmp_path / "bert")
    before = load_file(encoder / "model.safetensors")["encoder.layer.0.output.dense.weight"].half()
    options = {"dev": TREES[:5], "cycles": 0, "engine": "fast", "encoder": encoder, "fine_tune": True}
    with monkeypatch.context() as patched:
        patched.setattr(device, "_has_gpu", lambda: pytest.fail("--device cpu must not look for a GPU"))
        model = fwberkeley.train(TREES, tmp_path / "model", device="cpu", **options)
    after = load_file(model / "encoder-model.safetensors")["encoder.layer.0.output.dense.weight"]
    assert 0 < (after - before).abs().max() < 0.01
    manifest = json.loads((model / "manifest.json").read_bytes())
    assert manifest["format"] == 3 and {"encoder-model.safetensors", "encoder-tokenizer.json"} < set(manifest["files"])
    shutil.rmtree(encoder)
    assert fwberkeley.parse(model, [WORDS], method="guided")[0].leaves() == list(WORDS)
    assert json.loads((model / "segmenter.json").read_bytes())["encoder"] == str(encoder)
    assert fwberkeley.parse(model, ["".join(WORDS)], format="raw")[0].leaves() == list(WORDS)
    expected, sent = chains(model), pickle.dumps(StoredFiles.in_folders([model]))
    shutil.rmtree(model)
    np.testing.assert_array_equal(next(SpanModel(pickle.loads(sent)).predict([Sentence(WORDS)])).chains, expected)


def test_text_that_was_read_for_cutting_is_not_read_again_for_parsing(tmp_path, monkeypatch):
    encoder = opened(save_encoder(tmp_path / "bert"))
    (expected,) = encoder.encode([WORDS])
    encoder.encode([list("".join(WORDS))], keep=True)
    monkeypatch.setattr(encoder, "_states", lambda *_: pytest.fail("read again"))
    np.testing.assert_array_equal(encoder.encode([WORDS])[0], expected)


def test_a_tuned_encoder_loads_with_the_layers_and_the_vectors_that_it_was_saved_with(tmp_path):
    encoder = opened(save_encoder(tmp_path / "bert", dtype=torch.float16, num_hidden_layers=8))
    (expected,) = encoder.encode([WORDS])
    encoder.pretrained.save_tuned(tmp_path)
    again = Encoder(Pretrained.load_tuned(encoder.pretrained.pin, StoredFiles.in_folders([tmp_path])))
    np.testing.assert_array_equal(again.encode([WORDS])[0], expected)


def test_a_span_model_with_an_encoder_agrees_with_torch_in_any_batch(tmp_path):
    encoder = save_encoder(tmp_path / "bert")
    folder, sentences = trained(tmp_path / "model", encoder), [Sentence(tree.words) for tree in TREES[:20]]
    model, encode = load(folder), opened(encoder).to(Device.AUTO.settled().value).encode
    for sentence, found in zip(sentences, model.predict(sentences), strict=True):
        _, expected = torch_probabilities(folder, sentence, torch.from_numpy(encode([sentence.words])[0])[None].float())
        np.testing.assert_allclose(found.chains, expected, atol=1e-5)
        np.testing.assert_array_equal(found.chains, next(model.predict([sentence])).chains)


def test_a_words_vector_is_the_mean_of_its_pieces_in_parsing_and_in_tuning(tmp_path):
    encoder, sentences = opened(save_encoder(tmp_path)), [tree.words for tree in TREES[:8]]
    with torch.no_grad():
        for words, parsing, tuning in zip(sentences, encoder.encode(sentences), encoder(sentences), strict=True):
            pieces = torch.tensor([[PIECES.index(piece) for piece in ["[CLS]", *"".join(words), "[SEP]"]]])
            layers = encoder.model(pieces, output_hidden_states=True).hidden_states
            states = torch.nn.functional.layer_norm(sum(layers[-4:]) / 4, [16])[0, 1:-1]
            expected = torch.zeros_like(tuning)
            expected[1 : len(words) + 1] = torch.stack([each.mean(0) for each in states.split([*map(len, words)])])
            np.testing.assert_allclose(tuning, expected, atol=1e-5)
            np.testing.assert_allclose(parsing, expected[: len(words) + 2], atol=2e-3)


@pytest.mark.parametrize(
    ("model_class", "positions"),
    [
        (transformers.BertModel, 512),
        (transformers.BertModel, 128),
        (transformers.RobertaModel, 34),
        (transformers.AlbertModel, 10),
    ],
)
def test_every_word_of_a_sentence_longer_than_the_encoders_positions_gets_a_vector(tmp_path, model_class, positions):
    encoder = opened(save_encoder(tmp_path, model_class=model_class, max_position_embeddings=positions))
    sentences = [["学生们好"] * 290, ["学生们好" * 5] * 9, *(["好"] * (positions - less) for less in range(1, 6))]
    with torch.no_grad():
        for words, vectors, padded in zip(sentences, encoder.encode(sentences), encoder(sentences), strict=True):
            assert len(vectors) == len(words) + 2 and abs(vectors[1:-1]).sum(1).all() and not vectors[[0, -1]].any()
            np.testing.assert_allclose(vectors, padded[: len(vectors)], atol=2e-3)


def test_an_encoder_without_a_limit_on_positions_reads_sentences(tmp_path):
    config = transformers.XLNetConfig(vocab_size=len(PIECES), d_model=16, n_layer=4, n_head=2, d_inner=16)
    transformers.XLNetModel(config).save_pretrained(save_encoder(tmp_path))
    (vectors,) = opened(tmp_path).encode([WORDS])
    assert len(vectors) == len(WORDS) + 2 and abs(vectors[1:-1]).sum(1).all()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_half_precision_checkpoint_runs_in_float32(tmp_path, dtype):
    assert {weight.dtype for weight in opened(save_encoder(tmp_path, dtype=dtype)).parameters()} == {torch.float32}


def test_parsing_in_bfloat16_changes_the_probabilities_only_a_little(tmp_path, monkeypatch):
    folder = trained(tmp_path / "model", save_encoder(tmp_path / "bert"))
    exact = chains(folder)
    monkeypatch.setenv("FWBERKELEY_BFLOAT16", "1")
    assert 0 < abs(chains(folder) - exact).max() < 0.01


def test_an_albert_whose_tokenizer_loads_empty_is_refused_and_the_advice_mends_it(tmp_path):
    save_encoder(tmp_path, model_class=transformers.AlbertModel)
    (tmp_path / "tokenizer.json").unlink()
    write(tmp_path / "tokenizer_config.json", "{}")
    write(tmp_path / "vocab.txt", "\n".join(PIECES))
    with pytest.raises(fwberkeley.FwberkeleyError, match=r'empty vocabulary.*"tokenizer_class": "BertTokenizer"'):
        opened(tmp_path)
    edit_json(tmp_path / "tokenizer_config.json", tokenizer_class="BertTokenizer")
    first, second = opened(tmp_path).encode([["我"], ["他"]])
    assert (first != second).any()


def test_an_encoder_that_knows_no_chinese_is_refused(tmp_path):
    with pytest.raises(fwberkeley.FwberkeleyError, match="cannot read 100% of the training words"):
        trained(tmp_path / "model", save_encoder(tmp_path / "bert", pieces=[*PIECES[:5], "the", "cat"]))


def cut_off(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


DAMAGES = {
    "renamed weights": (lambda at: edit_weights(at, lambda all: {f"x.{k}": all[k] for k in all}), "would be random"),
    "a missing layer": (
        lambda at: edit_weights(at, lambda all: {k: all[k] for k in all if ".2." not in k}),
        "16 of its",
    ),
    "another size": (lambda at: edit_json(at / "config.json", intermediate_size=8), "would be random"),
    "no numbers": (lambda at: edit_weights(at, lambda all: {k: all[k] * torch.nan for k in all}), "no finite numbers"),
    "cut-off weights": (lambda at: cut_off(at / "model.safetensors"), "cut off"),
    "a cut-off tokenizer": (lambda at: cut_off(at / "tokenizer.json"), "cut off"),
    "a cut-off configuration": (lambda at: cut_off(at / "config.json"), "not a valid JSON"),
    "no weights": (lambda at: (at / "model.safetensors").unlink(), "no file named"),
    "no [CLS]": (lambda at: edit_json(at / "tokenizer_config.json", cls_token=None), "lacks a token"),
    "an encoder-decoder": (lambda at: transformers.T5Config().save_pretrained(at), "encoder-decoder"),
}


@pytest.mark.parametrize("name", DAMAGES)
def test_an_encoder_that_cannot_load_rightly_is_refused_with_the_cause(tmp_path, name):
    damage, message = DAMAGES[name]
    damage(save_encoder(tmp_path))
    with pytest.raises(fwberkeley.FwberkeleyError, match=f"Cannot load the encoder .*{message}"):
        opened(tmp_path)


def test_loading_an_encoder_is_silent_and_leaves_the_callers_log_level_bars_and_seed(tmp_path, capfd, caplog):
    save_encoder(tmp_path, model_class=transformers.BertForMaskedLM)
    random_state = torch.get_rng_state()
    with caplog.at_level(logging.INFO, "transformers"):
        capfd.readouterr()
        opened(tmp_path)
        assert transformers.logging.get_verbosity() == logging.INFO and transformers.logging.is_progress_bar_enabled()
    assert capfd.readouterr() == ("", "") and torch.equal(torch.get_rng_state(), random_state)


def test_a_model_parses_with_its_frozen_encoder_in_batches_until_that_folder_has_changed(tmp_path, monkeypatch):
    encoder = save_encoder(tmp_path / "bert", 0)
    model = fwberkeley.train(TREES, tmp_path / "model", cycles=0, encoder=encoder)
    threads = torch.get_num_threads()
    write(encoder / "README.md", "notes change nothing")
    assert json.loads((model / "manifest.json").read_bytes())["format"] == 3
    sizes, fill = [], Encoder._fill
    monkeypatch.setattr(Encoder, "_fill", lambda self, batch, keep: sizes.append(len(batch)) or fill(self, batch, keep))
    assert fwberkeley.parse(model, [tree.words for tree in TREES], method="guided", jobs=1)[0].leaves() == list(WORDS)
    assert sum(sizes) == len(TREES) and max(sizes) > 5
    assert torch.get_num_threads() == threads
    save_encoder(encoder, 1)
    with pytest.raises(fwberkeley.FwberkeleyError, match="has changed since this model was trained"):
        fwberkeley.parse(model, [WORDS], method="guided")


def test_a_wrong_path_to_an_encoder_is_not_blamed_on_the_hub(tmp_path):
    with pytest.raises(fwberkeley.FwberkeleyError, match="There is no folder"):
        EncoderPin.of(str(tmp_path / "gone"))
    with pytest.raises(fwberkeley.FwberkeleyError, match="Give its folder"):
        EncoderPin.of(str(write(tmp_path / "config.json", "{}")))
    with pytest.raises(fwberkeley.FwberkeleyError, match="no such folder here"):
        Pretrained.load(EncoderPin(str(tmp_path / "gone"), "a hash"))


def test_a_model_keeps_to_its_revision_of_an_encoder_from_the_hub(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    cached = tmp_path / "models--made-up--bert"

    def release(commit, seed):
        write(cached / "refs" / "main", commit)
        return save_encoder(cached / "snapshots" / commit, seed)

    first = release("a" * 40, 0)
    folder = trained(tmp_path / "model", "made-up/bert")
    before = chains(folder)
    release("b" * 40, 1)
    assert (chains(folder) == before).all()
    shutil.rmtree(first)
    with pytest.raises(fwberkeley.FwberkeleyError, match="pinned version aaaa"):
        load(folder)
