"""Run `nltk.tgrep` on our trees, in a form on which all of its relations are right."""

import re
import warnings
from collections.abc import Callable
from functools import lru_cache

import nltk.tgrep
import pyparsing

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.patterns import is_named
from fwberkeley.treebank.tree import ROOT, Bracket, SpanTree, in_opening_order, unescape_word

# A quoted name, a regular expression or a plain name, and the `=name` that it may be given.
_NODE = re.compile(r"""((?:i@)?"(?:\\.|[^"])*"|(?:i@)?/(?:\\.|[^/])*/|@?[^][\s;:.,&|<>()$!@%'^=]+)(=\w+)?""")


class _Label(str):
    """A label that also equals its own name without function tags."""

    def __eq__(self, name: object) -> bool:
        return isinstance(name, str) and is_named(str(self), name)


class _Node(nltk.ParentedTree):
    """A node that equals only itself. `nltk.tgrep` compares nodes with `==`, and would mix up two that look alike."""

    def __eq__(self, other: object) -> bool:
        return self is other

    def __bool__(self) -> bool:
        return True


def matching_nodes(pattern: str, tree: SpanTree) -> tuple[Bracket, ...]:
    """Return the nodes that match a TGrep pattern, outer ones first and from left to right."""
    tags = [Bracket(place, place + 1, tag) for place, tag in enumerate(tree.tags)]
    phrases = [*tree.brackets, Bracket(0, len(tree), ROOT)]
    # A word is a node too, since a plain string would not know its parent or its neighbours.
    word_nodes = [_Node(unescape_word(word), []) for word in tree.words]
    tag_nodes = [_Node(_Label(tag), [word]) for tag, word in zip(tree.tags, word_nodes)]
    *nodes, root = phrase_nodes = [_Node(_Label(each.label), []) for each in phrases]
    for node, children in zip(phrase_nodes, tree.children()):
        node.extend(nodes[child] if child >= 0 else tag_nodes[~child] for child in children)
    candidates = zip([root, *nodes, *tag_nodes, *word_nodes], [phrases[-1], *tree.brackets, *tags, *tags])
    matches = _compiled(pattern)
    try:
        found = [bracket for node, bracket in candidates if matches(node)]
    except (nltk.tgrep.TgrepException, TimeoutError) as error:
        raise _bad_pattern(pattern, str(error)) from None
    return in_opening_order(found)


@lru_cache
def _compiled(pattern: str) -> Callable[[_Node], object]:
    rewritten = _with_macros_for_named_nodes(pattern)
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of nltk's calls to pyparsing
            return nltk.tgrep.tgrep_compile(rewritten)
    except pyparsing.ParseBaseException as error:
        raise _bad_pattern(pattern, f"it makes no sense from '{rewritten[error.loc :]}' on") from None
    except (nltk.tgrep.TgrepException, AssertionError) as error:
        raise _bad_pattern(pattern, str(error) or "it is malformed") from None


def _with_macros_for_named_nodes(pattern: str) -> str:
    """Return the pattern with a macro for each node that is given a name. nltk fails on naming any other node."""
    definitions: list[str] = []

    def as_macro(node: re.Match[str]) -> str:
        if not node[2]:
            return node[0]
        definitions.append(f"@ named{len(definitions) + 1} {node[1]}; ")
        return f"@named{len(definitions)}{node[2]}"

    body = _NODE.sub(as_macro, pattern)
    return "".join([*definitions, body])


def _bad_pattern(pattern: str, problem: str) -> FwberkeleyError:
    return FwberkeleyError(f"Cannot use the TGrep pattern '{pattern}': {problem.rstrip('.')}.")
