import shutil

import numpy as np
import pytest
import torch
import transformers
from helpers import SAMPLE_TREES, write
from span_reference import torch_probabilities

import fwberkeley
from fwberkeley.input.sentence import Sentence
from fwberkeley.learning.encoder_pin import EncoderPin
from fwberkeley.spans import training
from fwberkeley.spans.encoder import Encoder
from fwberkeley.spans.model import GRAPHS, SpanModel
from fwberkeley.support.stored import StoredFiles
from fwberkeley.workers.threads import CoreShare

TREES = SAMPLE_TREES[1::4]
WORDS = TREES[0].words


def save_encoder(folder, seed):
    characters = sorted({character for tree in SAMPLE_TREES for word in tree.words for character in word})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    transformers.BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 16}
    torch.manual_seed(seed)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture(autouse=True)
def one_epoch(monkeypatch):
    monkeypatch.setattr(training.SpanSettings, "of", lambda *_, **__: training.SpanSettings(1, batch_words=50))


def trained(folder, encoder, threads=1):
    folder.mkdir()
    training.train_span_model(TREES, TREES[:5], [], folder, 2, EncoderPin.of(str(encoder)), CoreShare(threads))
    return folder


def load(folder):
    return SpanModel(StoredFiles.in_folders([folder]))


def chains(folder):
    return next(load(folder).predict([Sentence(WORDS)])).chains


def test_training_with_an_encoder_gives_the_same_model_on_any_number_of_threads(tmp_path):
    encoder = save_encoder(tmp_path / "bert", 0)
    one, three = (trained(tmp_path / str(threads), encoder, threads) for threads in (1, 3))
    assert (one / "span.safetensors").read_bytes() == (three / "span.safetensors").read_bytes()
    assert (one / GRAPHS).read_bytes() == (three / GRAPHS).read_bytes()
    long_sentence = ["学生们好"] * 290  # more pieces than the encoder has positions
    assert len(load(one).tag_sentences([long_sentence])[0]) == 290
    features = Encoder(EncoderPin.of(str(encoder))).encode_one(long_sentence)
    assert abs(features[1:-1]).sum(1).all() and not features[[0, -1]].any()
    with pytest.raises(fwberkeley.FwberkeleyError, match="Cannot load the encoder"):
        trained(tmp_path / "bad", one)


def test_a_span_model_with_an_encoder_agrees_with_torch_in_any_batch(tmp_path):
    encoder = save_encoder(tmp_path / "bert", 0)
    folder, sentences = trained(tmp_path / "model", encoder), [Sentence(tree.words) for tree in TREES[:20]]
    model, features = load(folder), Encoder(EncoderPin.of(str(encoder))).encode_one
    for sentence, found in zip(sentences, model.predict(sentences), strict=True):
        _, expected = torch_probabilities(folder, sentence, torch.from_numpy(features(sentence.words))[None])
        np.testing.assert_allclose(found.chains, expected, atol=1e-5)
        np.testing.assert_array_equal(found.chains, next(model.predict([sentence])).chains)


def test_a_model_says_when_its_encoders_folder_has_changed(tmp_path):
    encoder = save_encoder(tmp_path / "bert", 0)
    model = fwberkeley.train(TREES, tmp_path / "model", cycles=0, encoder=encoder)
    threads = torch.get_num_threads()
    write(encoder / "README.md", "notes change nothing")
    assert fwberkeley.parse(model, [WORDS], method="guided")[0].leaves() == list(WORDS)
    assert torch.get_num_threads() == threads
    save_encoder(encoder, 1)
    with pytest.raises(fwberkeley.FwberkeleyError, match="has changed since this model was trained"):
        fwberkeley.parse(model, [WORDS], method="guided")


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
