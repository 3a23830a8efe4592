import json
from itertools import combinations

import numpy as np
import pytest
import torch
from support import SAMPLE_TREES

import fwberkeley
from fwberkeley.methods.baseline import Baseline
from fwberkeley.methods.guided import Guide, Weights
from fwberkeley.methods.result import sentences_of
from fwberkeley.phrases.find import KINDS
from fwberkeley.spans import training
from fwberkeley.spans.decoding import all_spans, best_chains, span_index
from fwberkeley.spans.examples import Example, Grafter
from fwberkeley.spans.inference import FrozenNetwork
from fwberkeley.spans.network import SpanNetwork
from fwberkeley.spans.tagger import SpanTagger
from fwberkeley.spans.vocabulary import Vocabulary
from fwberkeley.taggers.protocol import TaggerOptions
from fwberkeley.treebank.tree import Bracket

TRAIN, TEST = [str(tree) for tree in SAMPLE_TREES[0::2]], SAMPLE_TREES[1::4]


@pytest.fixture(scope="module")
def default_model(tmp_path_factory):
    """No options but the engine: it holds out dev trees and picks the cycles by itself."""
    return fwberkeley.train(TRAIN, tmp_path_factory.mktemp("span") / "model", engine="fast", jobs=1)


def test_train_chooses_cycles_and_the_default_method_on_dev(default_model):
    manifest = json.loads((default_model / "manifest.json").read_bytes())
    by_cycle = manifest["provenance"]["dev_f1_by_cycle"]
    assert (manifest["tagger"], manifest["engine"]) == ("span", "fast")
    assert by_cycle[str(manifest["cycles"])] == max(by_cycle.values())
    assert all(scores[manifest["method"]] >= scores["baseline"] for scores in manifest["dev_f1"].values())
    assert {file.suffix for file in default_model.iterdir()} == {".gr", ".json", ".safetensors", ".crfsuite"}


def test_a_method_that_loses_on_dev_is_not_the_default(data, tmp_path):
    rules = tmp_path / "rules.txt"
    rules.write_text("pp : [ /VV ] ~/PU\n")
    folder = fwberkeley.train(data / "train.mrg", tmp_path / "m", cycles=0, tagger="rules", rules=rules)
    assert fwberkeley.load(folder).manifest.method == "baseline"


@pytest.mark.parametrize("method", ["guided", "splice"])
def test_it_parses_with_tags_and_without_whatever_the_threads(default_model, method):
    model = fwberkeley.load(default_model)
    known = Baseline([default_model / "baseline.gr"]).tags
    gold = [tree for tree in TEST if known.issuperset(tree.tags)]
    for given, least in (([list(zip(t.words, t.tags)) for t in gold], 75), ([t.words for t in gold], 50)):
        trees = fwberkeley.parse(model, given, method=method, jobs=3)
        assert trees == fwberkeley.parse(model, given, method=method, jobs=1)
        assert fwberkeley.evaluate(gold, trees).f1 > least


def test_odd_sentences_keep_their_words(default_model):
    sentences = [["的"], ["_PP_", "-LRB-", "🤣"], ["?"] * 40, ["\u0301"]]
    assert [tree.leaves() for tree in fwberkeley.parse(default_model, sentences, method="guided")] == sentences


def test_a_weight_of_zero_silences_the_span_model(default_model):
    guide = Guide(default_model / "baseline.gr", default_model)
    for sentence in sentences_of(SAMPLE_TREES[0:20:2], tags=True):
        evidence = guide.evidence(sentence)
        scrambled = type(evidence)(**vars(evidence) | {"from_spans": 1 - evidence.from_spans})
        assert guide.decode(evidence, Weights(0, 0, 0.4)) == guide.decode(scrambled, Weights(0, 0, 0.4))
        assert guide.decode(evidence, Weights(1, 1, 0.4)) != guide.decode(scrambled, Weights(1, 1, 0.4))


def test_decoding_finds_the_best_of_all_sets_that_do_not_cross():
    generator = np.random.default_rng(10)
    for length in [1, 2, 3, 4, 5] * 10:
        spans = all_spans(length)
        gains = generator.normal(-0.3, 1, (len(spans), 3))
        own = {Bracket(a, b, ""): gains[span_index(a, b, length), 1:].max() for a, b in spans.tolist()}
        whole = own.pop(Bracket(0, length, ""))
        useful = [span for span in own if own[span] > 0]
        subsets = (subset for size in range(len(useful) + 1) for subset in combinations(useful, size))
        best = max(sum(map(own.get, s)) for s in subsets if not any(a.crosses(b) for a, b in combinations(s, 2)))
        chosen = best_chains(spans, gains, length)
        assert sum(gains[span_index(a, b, length), chain] for a, b, chain in chosen) == pytest.approx(best + whole)
        assert chosen == sorted(chosen, key=lambda span: (span[0], -span[1]))


@pytest.mark.parametrize("encoder_size", [0, 7])
def test_numpy_inference_equals_the_torch_network(encoder_size):
    torch.manual_seed(0)
    vocabulary = Vocabulary.of(SAMPLE_TREES)
    network = SpanNetwork(vocabulary, encoder_size).eval().requires_grad_(False)
    frozen = FrozenNetwork({name: value.numpy() for name, value in network.state_dict().items()})
    for words, tags in [(("书",), ("NN",)), (SAMPLE_TREES[5].words * 6, SAMPLE_TREES[5].tags * 6)]:
        encoded = torch.randn(len(words) + 2, encoder_size).numpy() if encoder_size else None
        inputs = vocabulary.word_features(words), vocabulary.tag_numbers(tags), encoded
        _, *expected = network(*(each if each is None else torch.from_numpy(each)[None] for each in inputs))
        for ours, theirs in zip(frozen(*inputs), expected):
            np.testing.assert_allclose(ours, theirs[0], atol=1e-4)


def test_grafted_examples_are_well_formed_trees():
    vocabulary = Vocabulary.of(SAMPLE_TREES)
    examples = [Example.of(vocabulary, tree, None) for tree in SAMPLE_TREES]
    varied = Grafter(examples, 1).vary(1.0)
    assert sum(a.spans != b.spans for a, b in zip(examples, varied)) > len(examples) / 2
    for example in varied:
        spans = [Bracket(a, b, "") for a, b, _ in example.spans]
        assert len(set(spans)) == len(spans) and Bracket(0, len(example.tags) - 2, "") in spans
        assert not any(a.crosses(b) for a, b in combinations(spans, 2))
        for start, _, chain in example.spans:
            if vocabulary.chains[chain][-1][1] == "pp":
                assert vocabulary.tags[example.tags[start + 1] - 2] == "P"


def test_an_encoder_from_a_folder_feeds_a_repeatable_span_model(tmp_path, monkeypatch):
    import transformers

    characters = sorted({character for tree in SAMPLE_TREES for word in tree.words for character in word})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    transformers.BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(
        tmp_path / "bert"
    )
    sizes = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(tmp_path / "bert")
    monkeypatch.setattr(training, "_epochs", lambda words, has_encoder: 1)
    for name in "ab":
        (tmp_path / name).mkdir()
        SpanTagger.train(TEST, TEST[:5], tmp_path / name, TaggerOptions("span", encoder=str(tmp_path / "bert")), 1)
    assert (tmp_path / "a" / "span.safetensors").read_bytes() == (tmp_path / "b" / "span.safetensors").read_bytes()
    tagger = SpanTagger(tmp_path / "a", KINDS)
    long_sentence = ["学生们好"] * 290  # more pieces than the encoder has positions
    assert len(tagger.analyse(long_sentence, None).tags) == 290
    (features,) = tagger._encoder.encode([long_sentence])
    assert features[1:-1].abs().sum(1).all() and not features[[0, -1]].any()
    with pytest.raises(fwberkeley.FwberkeleyError, match="Cannot load the encoder"):
        SpanTagger.train(TEST, TEST, tmp_path, TaggerOptions("span", encoder=str(tmp_path / "a")), 1)
