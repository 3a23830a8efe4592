import copy
import doctest
import inspect
import pickle
import shutil

import nltk
import pytest

import fwberkeley
from fwberkeley.cli import cli as commands

VERBS = ["prepare", "mark", "train_grammar", "train", "experiment", "parse", "phrases", "tag", "evaluate", "draw"]
ONLY_IN_COMMANDS = {"heap", "output", "output_format", "as_json", "function_words"}
ONLY_IN_PYTHON = {"other", "more", "marks"}


@pytest.mark.parametrize("verb", VERBS)
def test_a_verb_names_each_option_of_its_command(verb):
    parameters = inspect.signature(getattr(fwberkeley, verb)).parameters
    options = {each.name for each in commands.commands[verb.replace("_", "-")].params}
    assert options - ONLY_IN_COMMANDS == set(parameters) - ONLY_IN_COMMANDS - ONLY_IN_PYTHON
    assert inspect.Parameter.VAR_KEYWORD not in {each.kind for each in parameters.values()}


# The example of `prepare` needs the real corpus.
@pytest.mark.parametrize("name", [*VERBS[1:], "load", "Model", "ParsedTree"])
def test_the_example_in_a_docstring_holds(name, data, model, tmp_path, monkeypatch):
    shutil.copytree(data, tmp_path / "data")
    shutil.copytree(model, tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    text = getattr(fwberkeley, name).__doc__
    example = doctest.DocTestParser().get_doctest(text, {"fwberkeley": fwberkeley}, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


def test_a_models_methods_take_what_the_functions_take(loaded, model):
    lines = ["他 在 家 看 书 。"]
    assert loaded.parse(lines, method=fwberkeley.Method.SPLICE) == fwberkeley.parse(model, lines, method="splice")
    assert loaded.tag(lines, format="words") == fwberkeley.tag(model, lines)
    assert pickle.loads(pickle.dumps(loaded)).parse(lines) == loaded.parse(lines)


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda t: t.copy(deep=True), lambda t: pickle.loads(pickle.dumps(t))]
)
def test_a_parsed_tree_survives_copying_and_pickling(loaded, duplicate):
    (tree,) = loaded.parse(["我/DEG 在/DEG 家/DEG 看/DEG 书/DEG 。/DEG"], kbest=3, scores="confidence")
    twin = duplicate(tree)
    assert (type(twin), twin, twin.fallback, twin.scores) == (fwberkeley.ParsedTree, tree, "untagged", tree.scores)
    assert (twin.line, twin.words, twin.phrases) == (1, tree.words, tree.phrases) and twin.words
    assert (
        [each.scores["confidence"] for each in twin.alternatives]
        == [each.scores["confidence"] for each in tree.alternatives]
        != []
    )


def test_a_parsed_tree_equals_the_plain_one_and_a_deep_copy_is_its_own(loaded):
    (tree,) = loaded.parse(["他 来 了 。"])
    plain = nltk.Tree.fromstring(str(tree))
    assert tree == plain and plain == tree
    twin = copy.deepcopy(tree)
    twin[0].set_label("CHANGED")
    assert twin != tree == plain
