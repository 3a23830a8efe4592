import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from helpers import QUICK_FLAGS, SAMPLE_TREES, stock, unzipped, write_trees

import fwberkeley
from fwberkeley.grammar.compiled.training import treebank
from fwberkeley.grammar.compiled.training.lexicon import FAINT_PRIOR
from fwberkeley.grammar.jar.fast_trainer import FastTrainer
from fwberkeley.grammar.jar.flags import binarised_trees, read_flags
from fwberkeley.grammar.jar.grammar_file import grammar_as_text
from fwberkeley.grammar.jar.jvm import Classes, calling_java, field_value
from fwberkeley.grammar.jar.training_run import TrainingRun
from fwberkeley.grammar.options import TrainerOptions
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.workers.threads import CoreShare

# This tree's probability is far below the smallest double.
LONG_TREE = f"(ROOT (IP {' '.join(f'(NP (NN 词{number}))' for number in range(200))}))"


class MidTraining:
    """A model in the middle of its second cycle, in our arrays and as the jar's objects."""

    def __init__(self, trees, smoothed):
        self.classes = classes = Classes()
        flags = read_flags(classes, TrainerOptions())
        self.ours = ours = FastTrainer(TrainingRun(classes, flags, trees, None, None, 0, CoreShare(2), None))
        for begin in (ours.split, ours.merge, ours.split, *[ours.start_smoothing] * smoothed):
            begin()
            for _ in range(12):
                ours.iterate(prune=True)
            ours.copy_rules_to_java()
        self.grammar = ours.grammar
        self.lexicon = ours.lexicon_builder.build(ours.lexicon, ours.word_smoother)
        numberer = classes["util.Numberer"].getGlobalNumberer("tags")
        binarised = binarised_trees(classes, trees, flags)
        self.trees = classes["StateSetTreeList"](binarised, self.grammar.numSubStates, False, numberer)


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    return write_trees(tmp_path_factory.mktemp("fast") / "trees.mrg", [*SAMPLE_TREES, LONG_TREE])


def log_likelihood(training, emissions):
    """Compute the treebank's log-likelihood from the kernels' scaling factors. Training itself never needs it."""
    classes = training.lexicon.layout.classes
    # The emissions leave out each rare word's share of its tag's rare words.
    rare = classes.is_rare[classes.entry_class]
    tokens, tags = classes.entry_tokens[rare], classes.entry_tag[rare]
    share = tokens / np.bincount(tags, tokens)[tags] + FAINT_PRIOR / tokens.sum()
    total = tokens @ np.log(share / (1 + FAINT_PRIOR / classes.word_counts[classes.entry_word[rare]]))
    for chart in training.e_step.charts_for(training.rules, training.lexicon.layout):
        scores = chart.score(training.rules, emissions, np.empty(chart.buffer_size))
        occurrences = np.add.reduceat(scores.inside * scores.outside, chart.cells[:, 0])
        total -= occurrences[-len(scores.scales) :] @ np.log(scores.scales)
    return total


def lexicon_table(lexicon, name):
    tables = field_value(lexicon, name)
    return {(tag, str(word)): list(row) for tag, table in enumerate(tables) if table for word, row in table.items()}


@pytest.mark.parametrize("smoothed", [False, True])
def test_one_em_step_equals_the_jars(trees, smoothed):
    with calling_java():
        state = MidTraining(trees, smoothed)
        ours, classes = state.ours, state.classes
        smoother = ours.rule_smoother
        counted = classes["Grammar"](state.grammar.numSubStates, True, smoother, state.grammar, 1e-30)
        words = classes["SophisticatedLexicon"](state.grammar.numSubStates, 10, [0.5, 0.1], smoother, 1e-30)
        likelihood = classes["GrammarTrainer"].doOneEStep(
            state.grammar, state.lexicon, counted, words, state.trees, False, 20
        )

        emissions = ours.lexicon.emissions(ours.word_smoothing)
        our_likelihood = log_likelihood(ours, emissions)
        assert our_likelihood == pytest.approx(likelihood, rel=1e-12)

        rule_counts, _ = ours.e_step.expected_counts(ours.rules, ours.lexicon, emissions)
        unary, binary = (field_value(counted, name) for name in ("unaryRuleCounter", "binaryRuleCounter"))
        our_counts = replace(ours.rules, weights=rule_counts)
        for (parent, left, right), tensor in zip(ours.rules.labels.tolist(), our_counts.dense()):
            rows = (
                binary.getCount(parent, left, right) if right >= 0 else [[row] for row in unary.getCount(parent, left)]
            )
            theirs = [[list(row or [0] * tensor.shape[2]) for row in block] for block in rows]
            np.testing.assert_allclose(tensor, theirs, rtol=1e-9, atol=1e-12)

        ours.iterate()
        counted.optimize(0.0)
        for tensor, theirs in zip(ours.rules.dense(), ours.rules_of(counted).dense()):
            np.testing.assert_allclose(tensor, theirs, rtol=1e-9, atol=1e-12)
        exported = ours.lexicon_builder.build(ours.lexicon, ours.word_smoother)
        for name in ("wordToTagCounters", "unseenWordToTagCounters"):
            theirs = lexicon_table(words, name)
            assert lexicon_table(exported, name) == {key: pytest.approx(row, abs=1e-9) for key, row in theirs.items()}
        for word in words.getWordCounter().keySet():
            assert exported.getWordCounter().getCount(word) == pytest.approx(words.getWordCounter().getCount(word))


def test_merge_losses_equal_the_jars(trees):
    with calling_java():
        state = MidTraining(trees, False)
        merger, ours = state.classes["GrammarMerger"], state.ours
        weights = merger.computeMergeWeights(state.grammar, state.lexicon, state.trees)
        deltas = np.array(merger.computeDeltas(state.grammar, state.lexicon, weights, state.trees))
        shares, losses = ours.e_step.merge_losses(ours.rules, ours.lexicon, ours.lexicon.emissions(None, 0.1))
    for label, (first, size) in enumerate(zip(ours.lexicon.layout.first_substate, ours.rules.substates)):
        np.testing.assert_allclose(shares[first : first + size], weights[label][:size], atol=1e-9)
        np.testing.assert_allclose(
            losses[first : first + size - 1 : 2], deltas[label].diagonal(1)[: size - 1 : 2], atol=1e-7
        )


def test_a_fast_grammar_is_the_same_for_any_number_of_threads(trees, tmp_path, monkeypatch):
    monkeypatch.setattr(treebank, "_NODES_IN_A_SHARD", 1000)
    grammars = [
        unzipped(
            fwberkeley.train_grammar(
                trees, tmp_path / f"{seed}-{jobs}.gr", cycles=2, engine="fast", seed=seed, jobs=jobs
            )
        )
        for seed, jobs in ((2, 1), (2, 2), (2, 5), (3, 2))
    ]
    assert grammars[0] == grammars[1] == grammars[2] != grammars[3]


def test_the_unmodified_jar_parses_with_a_fast_grammar(trees, tmp_path):
    grammar = fwberkeley.train_grammar(trees, tmp_path / "X.gr", cycles=3, engine="fast")
    output = stock("BerkeleyParser", "-gr", grammar, stdin="".join(f"{' '.join(t.words)}\n" for t in SAMPLE_TREES[:30]))
    assert fwberkeley.evaluate(SAMPLE_TREES[:30], output.splitlines()).f1 > 90


@pytest.fixture(scope="module")
def with_flags(tmp_path_factory):
    """Return a function that trains a grammar, and returns its sentence likelihoods and its number of substates.

    Unless a flag says otherwise nothing is merged, since the engines differ once rounding decides a merge.
    """
    output = tmp_path_factory.mktemp("flags") / "X.gr"
    trees = [str(tree).replace("他", "He") for tree in SAMPLE_TREES[:130]]

    @cache
    def train(flag, engine="fast"):
        flags = [*QUICK_FLAGS, "-mergingPercentage", "0.001", *flag.split()]
        fwberkeley.train_grammar(trees[:120], output, cycles=1, engine=engine, flags=flags, force=True)
        parsed = fwberkeley.parse(output, trees[110:], ignore_tags=True, scores="sentence-likelihood", jobs=1)
        substates = set(re.findall(r"(?m)^\S+", grammar_as_text(output)["grammar"]))
        return [score for tree in parsed for score in tree.scores.values()], len(substates)

    return train


@pytest.mark.parametrize(
    "flag",
    [
        *("-hor 1", "-ver 2", "-b LEFT", "-lowercase", "-rare 3", "-maxL 9", "-trfr 0.5", "-sm1 0.9", "-sm2 50"),
        *("-splitMaxIt 12", "-mergeMaxIt 7", "-smoothMaxIt 6", "-randSeed 5"),
    ],
)
def test_a_flag_changes_a_fast_grammar_exactly_as_it_does_the_stock_one(with_flags, flag):
    ours, theirs, without = (with_flags(*run)[0] for run in ([flag], [flag, "berkeley"], [""]))
    assert ours == pytest.approx(theirs, abs=1e-9)
    assert ours != pytest.approx(without, abs=1e-7)


def test_the_flags_for_merging_change_what_is_merged(with_flags):
    sizes = [with_flags(f"-mergingPercentage {share}")[1] for share in (0.001, 0.5, 0.8)]
    assert sizes[0] > sizes[1] > sizes[2]
    assert with_flags("-mergingPercentage 0.5 -sep")[1] < sizes[1]


@pytest.mark.parametrize("flag", ["-simpleLexicon", "-filter 1e-5", "-smooth NoSmoothing", "-mergingPercentage 0"])
def test_fast_trainer_refuses_an_unsupported_flag_by_name(trees, tmp_path, flag):
    with pytest.raises(FwberkeleyError, match=f"cannot honour {flag.split()[0]}"):
        fwberkeley.train_grammar(trees, tmp_path / "X.gr", engine="fast", flags=flag.split())


def test_fast_trainer_trains_on_a_single_tree(tmp_path):
    grammar = fwberkeley.train_grammar(SAMPLE_TREES[:1], tmp_path / "X.gr", cycles=2, engine="fast")
    assert fwberkeley.parse(grammar, [list(SAMPLE_TREES[0].words)])[0].fallback is None
