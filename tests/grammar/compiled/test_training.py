import re
from concurrent.futures import Future
from copy import copy
from dataclasses import replace
from functools import cache

import jpype
import numpy as np
import pytest
from helpers import QUICK_FLAGS, SAMPLE_TREES, stock, unzipped, write_trees

import fwberkeley
from fwberkeley.grammar.compiled.training import shards
from fwberkeley.grammar.compiled.training.rules import Entries, Rules
from fwberkeley.grammar.compiled.training.split_merge import RULE_SMOOTHING, WORD_SMOOTHING, SplitMergeTrainer
from fwberkeley.grammar.compiled.training.treebank import NO_CHILD, flatten
from fwberkeley.grammar.jar.flags import binarised_trees, fast_settings, read_flags
from fwberkeley.grammar.jar.grammar_file import grammar_as_text, rectangular_scores
from fwberkeley.grammar.jar.grammar_writer import GrammarWriter
from fwberkeley.grammar.jar.jvm import Classes, calling_java, field_value, java_array
from fwberkeley.grammar.numbered_trees import NumberedTrees
from fwberkeley.grammar.options import Engine, StockSettings, TrainerOptions
from fwberkeley.grammar.trainer import train_best_grammar
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.loading import load_trees
from fwberkeley.workers.threads import CoreShare

# This tree's probability is far below the smallest double.
LONG_TREE = f"(ROOT (IP {' '.join(f'(NP (NN 词{number}))' for number in range(200))}))"
FLOAT32 = {"rtol": 1e-4, "atol": 1e-6}


class MidTraining:
    """A model in its third cycle, in our arrays and as the jar's objects. Labels have from two to eight substates."""

    def __init__(self, trees, smoothed):
        settings, self.classes = StockSettings(3, 2), Classes()
        treebank = flatten(NumberedTrees.of(load_trees(trees)), settings, CoreShare(1))
        self.ours = ours = SplitMergeTrainer(treebank, settings, CoreShare(2))
        self.writer = writer = GrammarWriter(self.classes, treebank, ours.classes)
        for begin in (*[ours.split, ours.merge] * 2, ours.split, *[ours.start_smoothing] * smoothed):
            begin()
            for _ in range(12):
                ours.iterate()
        self.grammar = writer.grammar(ours.rules)
        self.rule_smoother, self.word_smoother = (
            self.classes["PCFGLA.smoothing.SmoothAcrossParentBits"](amount, self.grammar.splitTrees)
            if smoothed
            else self.classes["PCFGLA.smoothing.NoSmoothing"]()
            for amount in (RULE_SMOOTHING, WORD_SMOOTHING)
        )
        self.lexicon = writer.lexicon(ours.lexicon, self.word_smoother, settings)
        numberer = self.classes["util.Numberer"].getGlobalNumberer("tags")
        binarised = binarised_trees(self.classes, trees, read_flags(self.classes, TrainerOptions()))
        self.trees = self.classes["StateSetTreeList"](binarised, self.grammar.numSubStates, False, numberer)

    def assert_same_grammar(self, rules, grammar):
        assert rules.substates.sizes.tolist() == list(grammar.numSubStates)
        for ours, theirs in zip(rules.dense(), tensors_of(self.classes, grammar, rules.labels), strict=True):
            np.testing.assert_allclose(ours, theirs, **FLOAT32)
        histories = self.writer.grammar(rules).splitTrees
        assert list(map(str, histories)) == list(map(str, grammar.splitTrees))


def tensors_of(classes, grammar, labels):
    """Yield a Java grammar's rules as `Rules.dense` does."""
    for parent, left, right in labels.tolist():
        if right == NO_CHILD:
            yield rectangular_scores(classes, grammar, grammar.getUnaryRule(parent, left))[:, None]
        else:
            yield rectangular_scores(classes, grammar, grammar.getBinaryRule(parent, left, right))


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    return write_trees(tmp_path_factory.mktemp("fast") / "trees.mrg", [*SAMPLE_TREES, LONG_TREE])


@pytest.fixture(scope="module")
def just_split(trees):
    with calling_java():
        return MidTraining(trees, False)


def lexicon_table(lexicon, name):
    tables = field_value(lexicon, name)
    return {(tag, str(word)): list(row) for tag, table in enumerate(tables) if table for word, row in table.items()}


@pytest.mark.parametrize("smoothed", [False, True])
def test_one_em_step_equals_the_jars(trees, smoothed, monkeypatch):
    monkeypatch.setattr(shards, "_FEWEST_NODES_IN_A_SHARD", 1000)
    with calling_java():
        state = MidTraining(trees, smoothed)
        ours, classes, smoother = state.ours, state.classes, state.rule_smoother
        counted = classes["Grammar"](state.grammar.numSubStates, True, smoother, state.grammar, 1e-30)
        words = classes["SophisticatedLexicon"](state.grammar.numSubStates, 10, [0.5, 0.1], smoother, 1e-30)
        classes["GrammarTrainer"].doOneEStep(state.grammar, state.lexicon, counted, words, state.trees, False, 20)

        our_counts, _ = ours.e_step.expected_counts(
            ours.rules, ours.lexicon, ours.lexicon.emissions(ours.word_smoothing)
        )
        unary, binary = (field_value(counted, name) for name in ("unaryRuleCounter", "binaryRuleCounter"))
        for (parent, left, right), tensor in zip(ours.rules.labels.tolist(), our_counts.dense()):
            rows = (
                binary.getCount(parent, left, right) if right >= 0 else [[row] for row in unary.getCount(parent, left)]
            )
            theirs = [[list(row or [0] * tensor.shape[2]) for row in block] for block in rows]
            np.testing.assert_allclose(tensor, theirs, **FLOAT32)

        ours.iterate()
        counted.optimize(0.0)
        state.assert_same_grammar(ours.rules, counted)
        exported = state.writer.lexicon(ours.lexicon, state.word_smoother, StockSettings(3, 2))
        for name in ("wordToTagCounters", "unseenWordToTagCounters"):
            theirs = {key: pytest.approx(row, rel=1e-4, abs=1e-6) for key, row in lexicon_table(words, name).items()}
            assert lexicon_table(exported, name) == theirs
        for word in words.getWordCounter().keySet():
            assert exported.getWordCounter().getCount(word) == pytest.approx(words.getWordCounter().getCount(word))


def test_a_split_without_noise_equals_the_jars(just_split):
    with calling_java():
        just_split.classes["GrammarTrainer"].RANDOM = jpype.JClass("java.util.Random")(0)
        theirs = just_split.grammar.splitAllStates(0.0, None, False, 0)
        just_split.assert_same_grammar(just_split.ours.rules.split(0, np.random.default_rng(0)), theirs)


def test_the_noise_of_a_split_is_small_and_sets_all_siblings_apart(just_split):
    plain, noisy = (just_split.ours.rules.split(noise, np.random.default_rng(0)) for noise in (0, 0.01))
    for before, after in zip(plain.dense(), noisy.dense()):
        np.testing.assert_allclose(after, before, rtol=0.021, atol=1e-6)
    by_sibling = noisy.weights.reshape(-1, 2)
    assert np.mean(np.not_equal(*by_sibling[by_sibling.all(1)].T)) > 0.99


@pytest.mark.parametrize(("share", "tags_apart"), [(0.5, False), (0.3, False), (0.5, True), (0.2, True)])
def test_a_merge_equals_the_jars(just_split, share, tags_apart):
    ours = copy(just_split.ours)
    ours.settings = replace(ours.settings, merged_share=share, merges_tags_apart=tags_apart)
    substates = ours.rules.substates
    shares, losses = ours.e_step.merge_losses(ours.rules, ours.lexicon, ours.lexicon.emissions(None, 0.1))
    with calling_java():
        merger, model = just_split.classes["GrammarMerger"], (just_split.grammar, just_split.lexicon)
        weights = merger.computeMergeWeights(*model, just_split.trees)
        deltas = np.array(merger.computeDeltas(*model, weights, just_split.trees))
        slots = [slice(first, first + size) for first, size in zip(substates.first_slots, substates.sizes)]
        for own, delta in zip(slots, deltas):
            np.testing.assert_allclose(losses[own][:-1:2], delta.diagonal(1)[: own.stop - own.start - 1 : 2], atol=1e-3)

        # Rounding decides among losses near zero, and the jar takes zero for "never merge". So both get the same ones.
        losses += np.random.default_rng(0).uniform(1e-9, 1e-8, len(losses))
        deltas = jpype.JArray(jpype.JDouble, 3)([jpype.JArray.of(np.diag(losses[own][:-1], 1)) for own in slots])
        grammar = just_split.writer.grammar(ours.rules)
        theirs = grammar.mergeStates(merger.determineMergePairs(deltas, tags_apart, share, grammar), weights)
        just_split.assert_same_grammar(
            ours.rules.merged(*substates.merged(ours.cheapest_merges(losses)), shares), theirs
        )


def test_the_weights_of_smoothing_equal_the_jars(just_split):
    substates = just_split.ours.rules.substates
    merged, _ = substates.merged(
        just_split.ours.cheapest_merges(np.random.default_rng(0).random(substates.first_slots[-1]))
    )
    trees = [just_split.writer.split_tree(history) for history in merged.histories()]
    kind = just_split.classes["PCFGLA.smoothing.SmoothAcrossParentBits"]
    theirs = field_value(kind(0.1, java_array(just_split.classes["syntax.Tree"], trees)), "diffWeights")
    ours = merged.smoothing(0.1)
    for first, size, block in zip(merged.first_slots[:-1], merged.sizes, theirs, strict=True):
        np.testing.assert_allclose(ours[first : first + size, :size], np.array(block), **FLOAT32)


def test_no_word_or_rule_is_lost_in_a_deep_grammar_with_harsh_pruning(monkeypatch):
    monkeypatch.setattr("fwberkeley.grammar.compiled.training.rules._SMALLEST_COUNT", 10.0)
    settings = StockSettings(7, 2, iterations=(8, 4, 3))
    treebank = flatten(NumberedTrees.of(load_trees([*SAMPLE_TREES[:20], LONG_TREE])), settings, CoreShare(1))
    ours = SplitMergeTrainer(treebank, settings, CoreShare(1))
    for _ in range(settings.cycles):
        ours.run_cycle(lambda stage, iteration: None)
    rules, lexicon = ours.e_step.expected_counts(ours.rules, ours.lexicon, ours.lexicon.emissions(None))
    uses = np.bincount(treebank.rule[treebank.rule != NO_CHILD])
    np.testing.assert_allclose([tensor.sum() for tensor in rules.dense()], uses, rtol=1e-3)
    np.testing.assert_allclose(np.add.reduceat(lexicon.counts, lexicon.layout.starts[:-1]), ours.classes.tokens, 1e-3)


def test_a_java_that_cannot_start_stops_the_training_early_and_keeps_its_cycles(tmp_path, monkeypatch):
    failed = Future()
    failed.set_exception(FwberkeleyError("no Java"))
    monkeypatch.setattr("fwberkeley.grammar.fast_trainer.in_background", lambda _: failed)
    with pytest.raises(FwberkeleyError, match="no Java"):
        fwberkeley.train_grammar(SAMPLE_TREES[:20], tmp_path / "X.gr", engine="fast")
    assert [file.name for file in tmp_path.glob("X.gr.partial/*/cycle-*")] == ["cycle-1.arrays"]


class ChangingShare(CoreShare):
    def now(self):
        return int(np.random.default_rng().integers(self.most)) + 1


def test_a_fast_grammar_is_the_same_for_any_number_of_threads(trees, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "_FEWEST_NODES_IN_A_SHARD", 500)
    monkeypatch.setattr("fwberkeley.grammar.compiled.training.em._WEIGHTS_IN_A_PIECE", 1000)
    monkeypatch.setattr("fwberkeley.grammar.jar.grammar_file._BYTES_IN_A_PIECE", 1000)

    def train(seed, jobs):
        output = tmp_path / "X.gr"
        return unzipped(
            fwberkeley.train_grammar(trees, output, cycles=2, engine="fast", seed=seed, jobs=jobs, force=True)
        )

    first = train(2, 1)
    assert first == train(2, 2) != train(3, 2)
    monkeypatch.setattr("fwberkeley.api.training.CoreShare", ChangingShare)
    assert train(2, 5) == first


def test_choosing_the_cycles_gives_the_grammar_of_a_plain_run_and_trains_no_cycle_too_many(tmp_path):
    options, scores = TrainerOptions(6, engine=Engine.FAST, flags=tuple(QUICK_FLAGS)), iter([80, 81, 79])
    best, _ = train_best_grammar(SAMPLE_TREES[:40], options, tmp_path, "X", CoreShare(1), lambda _: next(scores))
    assert max(file.stem for file in tmp_path.glob("*/cycle-*")) == "cycle-4"
    plain = fwberkeley.train_grammar(SAMPLE_TREES[:40], tmp_path / "X.gr", cycles=3, engine="fast", flags=QUICK_FLAGS)
    assert unzipped(best) == unzipped(plain)


def test_the_unmodified_jar_parses_with_a_fast_grammar(trees, tmp_path, monkeypatch):
    monkeypatch.setattr("fwberkeley.grammar.jar.grammar_file._BYTES_IN_A_PIECE", 1000)
    grammar = fwberkeley.train_grammar(trees, tmp_path / "X.gr", cycles=3, engine="fast")
    output = stock("BerkeleyParser", "-gr", grammar, stdin="".join(f"{' '.join(t.words)}\n" for t in SAMPLE_TREES[:30]))
    assert fwberkeley.evaluate(SAMPLE_TREES[:30], output.splitlines()).f1 > 90


def split_as_the_stock_trainer(trees, flags):
    """Return the rules after a first split with the stock trainer's random numbers."""
    settings = fast_settings(TrainerOptions(flags=tuple(flags)))
    treebank = flatten(NumberedTrees.of(load_trees(trees)), settings, CoreShare(1))
    ours = SplitMergeTrainer(treebank, settings, CoreShare(1))
    unsplit, writer = ours.rules, GrammarWriter(Classes(), treebank, ours.classes)
    counts = np.zeros_like(unsplit.weights)
    counts[unsplit.table[:, 0]] = np.bincount(treebank.rule[treebank.rule != NO_CHILD])
    writer.classes["GrammarTrainer"].RANDOM = random = jpype.JClass("java.util.Random")(settings.seed)
    random.doubles(2 * len(treebank.leaves)).sum()  # which go on noise that the first EM step wipes out
    grammar = writer.grammar(replace(unsplit, weights=counts), noise=1.0).splitAllStates(1.0, None, False, 0)
    entries = [
        (rule, parent, left, right, weight)
        for rule, tensor in enumerate(tensors_of(writer.classes, grammar, treebank.rules))
        for (left, right, parent), weight in np.ndenumerate(tensor)
    ]
    return Rules.from_entries(treebank.rules, unsplit.substates.split(), Entries(*map(np.array, zip(*entries))))


@pytest.fixture(scope="module")
def with_flags(tmp_path_factory):
    """Return a function that trains a grammar, and returns its sentence likelihoods and its number of substates.

    Both engines get the same random numbers. Unless a flag says otherwise next to nothing is merged, since they
    differ once rounding decides a merge.
    """
    output = tmp_path_factory.mktemp("flags") / "X.gr"
    trees = [str(tree).replace("他", "He") for tree in SAMPLE_TREES[:130]]

    @cache
    def train(flag, engine="fast"):
        flags = [*QUICK_FLAGS, "-mergingPercentage", "0.001", *flag.split()]
        with pytest.MonkeyPatch.context() as patched:
            patched.setattr(Rules, "split", lambda *_: split_as_the_stock_trainer(trees[:120], flags))
            fwberkeley.train_grammar(trees[:120], output, cycles=1, engine=engine, flags=flags, force=True)
        parsed = fwberkeley.parse(output, trees[110:], ignore_tags=True, scores="sentence-likelihood", jobs=1)
        substates = set(re.findall(r"(?m)^\S+", grammar_as_text(output)["grammar"]))
        return [score for tree in parsed for score in tree.scores.values()], len(substates)

    return train


@pytest.mark.parametrize(
    "flag",
    [
        *("-hor 1", "-ver 2", "-b LEFT", "-lowercase", "-rare 3", "-maxL 9", "-trfr 0.5", "-sm1 9999", "-sm2 50"),
        *("-splitMaxIt 12", "-mergeMaxIt 7", "-smoothMaxIt 6", "-randSeed 5"),
    ],
)
def test_a_flag_changes_a_fast_grammar_exactly_as_it_does_the_stock_one(with_flags, flag):
    ours, theirs, without = (with_flags(*run)[0] for run in ([flag], [flag, "berkeley"], [""]))
    error, effect = (np.abs(np.subtract(ours, other)).max() for other in (theirs, without))
    assert error < 1e-3 and error < effect / 10


def test_the_flags_for_merging_change_what_is_merged(with_flags):
    sizes = [with_flags(f"-mergingPercentage {share}")[1] for share in (0.001, 0.5, 0.8)]
    assert sizes[0] > sizes[1] > sizes[2]
    assert with_flags("-mergingPercentage 0.5 -sep")[1] < sizes[1]


@pytest.mark.parametrize("flag", ["-simpleLexicon", "-filter 1e-5", "-smooth NoSmoothing", "-mergingPercentage 0"])
def test_fast_trainer_refuses_an_unsupported_flag_by_name(trees, tmp_path, flag):
    with pytest.raises(FwberkeleyError, match=f"cannot honour {flag.split()[0]}"):
        fwberkeley.train_grammar(trees, tmp_path / "X.gr", engine="fast", flags=flag.split())


@pytest.mark.parametrize("flag", ["-b HEAD", "-hor 3", "-ver 0"])
def test_fast_trainer_names_the_values_that_an_annotation_takes(trees, tmp_path, flag):
    with pytest.raises(FwberkeleyError, match=f"{flag.split()[0]} takes .* not {flag.split()[1]}"):
        fwberkeley.train_grammar(trees, tmp_path / "X.gr", engine="fast", flags=flag.split())


def test_fast_trainer_trains_on_a_single_tree(tmp_path):
    grammar = fwberkeley.train_grammar(SAMPLE_TREES[:1], tmp_path / "X.gr", cycles=2, engine="fast")
    assert fwberkeley.parse(grammar, [list(SAMPLE_TREES[0].words)])[0].fallback is None
