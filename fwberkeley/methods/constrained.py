"""Search a grammar's chart under a sentence's constraints, and make any parse meet them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

from fwberkeley.constraints.checking import lacks_of_function_words
from fwberkeley.constraints.constraint import Constraint, Demand, of_tags, phrases_by_span
from fwberkeley.constraints.enforcing import enforced
from fwberkeley.constraints.function_words import with_function_words
from fwberkeley.function_phrases.find import TAGS_OF_KIND, all_phrases
from fwberkeley.grammar.parser import Candidate
from fwberkeley.input.sentence import Sentence
from fwberkeley.methods.result import Fallback, Parse
from fwberkeley.segmenting.terms import UserDictionary
from fwberkeley.treebank.tree import Bracket, SpanTree

Search = Callable[[Sequence[Constraint]], Candidate | None]


def with_tags_of_terms(sentence: Sentence, terms: UserDictionary) -> Sentence:
    """Constrain the tag of each word that the user's dictionary has one for, unless the input says otherwise."""
    if sentence.tags:
        return sentence
    constraints, words = list(sentence.constraints), sentence.words
    taken = {each.start for each in constraints if each.is_on_tags}
    has_kinds = any(each.kind for each in constraints)
    for place, word in enumerate(words):
        if place not in taken and (tags := terms.tags_of(word)):
            constraints.append(Constraint(place, place + 1, Demand.WORD, tags))
            if has_kinds and any(lacks_of_function_words(constraints, words)):
                constraints.pop()
    return replace(sentence, constraints=tuple(constraints))


def best_within(search: Search, sentence: Sentence) -> Candidate | None:
    """Return the best tree that meets the sentence's constraints and tags, or as many as the grammar can build."""
    constraints = [*of_tags(sentence.tags), *sentence.constraints]
    found = _best_with_most(search, constraints)
    if found is None or not any(each.kind for each in constraints):
        return found
    # The first search leaves the choice of each function word to the grammar, which nearly always finds one.
    phrases = {phrase[:3] for phrase in all_phrases(found.tree)}
    if all((*each.span, each.kind) in phrases for each in constraints if each.kind):
        return found
    return _best_with_most(search, with_function_words(constraints, found.tree))


def _best_with_most(search: Search, constraints: list[Constraint]) -> Candidate | None:
    """Search under all the constraints. If that fails, keep the phrases' edges, and add whatever else parses."""
    if found := search(constraints):
        return found
    edges = [[Constraint(*each.span, Demand.UNCROSSED)] for each in constraints if each.demand == Demand.PHRASE]
    # The labels of one stretch stay together, since a part of their chain could bend the tree for nothing.
    rest = [*([each] for each in constraints if each.is_on_tags), *phrases_by_span(constraints).values()]
    kept: list[Constraint] = []

    def add_what_parses(groups: list[list[Constraint]]) -> None:
        nonlocal found
        if better := search([*kept, *chain(*groups)]):
            kept.extend(chain(*groups))
            found = better
        elif len(groups) > 1:
            add_what_parses(groups[: len(groups) // 2])
            add_what_parses(groups[len(groups) // 2 :])

    add_what_parses(edges)
    add_what_parses(rest)
    return found or search([])


def guaranteed(parse: Parse, constraints: Sequence[Constraint]) -> Parse:
    """Return the parse with every constraint met. A bracket that was asked for by its label is certain."""
    before, trees = parse.tree, tuple(enforced(tree, constraints) for tree in parse.trees)
    after, required = trees[0], [each for each in constraints if each.demand == Demand.PHRASE]
    named = {Bracket(*each.span, each.labels[0]) for each in required if len(each.labels) == 1}
    phrase_spans = {each.span for each in required if each.kind}
    phrases = {each for each in after.brackets if each[:2] in phrase_spans}
    # A phrase that `tag` found may have lost its function word to a term's tag.
    marks = [each for each in parse.marks if set(TAGS_OF_KIND[each.kind]) & set(after.tags[each.start : each.end])]
    return replace(
        parse,
        trees=trees,
        fallback=parse.fallback or (Fallback.FORCED if after != before else None),
        probabilities=_realigned(parse.probabilities, before, after, named),
        confidences=_realigned(parse.confidences, before, after, phrases),
        marks=tuple(marks),
    )


def _realigned(
    chances: tuple[float, ...], before: SpanTree, after: SpanTree, certain: set[Bracket]
) -> tuple[float, ...]:
    """Return a chance for each bracket of a changed tree. One that a constraint has put there is certain too."""
    known = dict(zip(before.brackets, chances))
    return tuple(1.0 if each in certain else known.get(each, 1.0) for each in after.brackets) if chances else ()
