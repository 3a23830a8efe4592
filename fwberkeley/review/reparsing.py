"""Parse sentences under review: untouched ones from their text, and edited ones within their fixes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from fwberkeley.constraints.constraint import Constraint, Demand, Span
from fwberkeley.grammar.options import Engine
from fwberkeley.input.origin import InputLine, Passage, Position
from fwberkeley.input.raw_text import Entry, RawText
from fwberkeley.input.sentence import Sentence
from fwberkeley.methods.result import Parse, Parsed
from fwberkeley.models.pipeline import parse_chunk
from fwberkeley.models.request import Method, Request
from fwberkeley.models.stored_model import StoredModel
from fwberkeley.models.tasks import ParseTask, guide_of
from fwberkeley.review.annotation import Annotation, without_function_tags
from fwberkeley.segmenting.terms import Terms
from fwberkeley.support.hashing import fingerprint
from fwberkeley.treebank.normalise import base_label
from fwberkeley.treebank.tree import NO_TAG, Bracket, in_opening_order


class Reparser:
    """A model that obeys fixes: by the guided method if it has a span model, or else by its fast baseline."""

    def __init__(self, model: StoredModel, dictionary: Terms | None, *, as_typed: bool) -> None:
        method = Method.GUIDED if model.has_span_model else Method.BASELINE
        self._task = task = ParseTask(model, Request(method, engine=Engine.FAST, as_typed=as_typed), dictionary)
        self.model, self.profile = model, replace(task.profile(), keeps_function_labels=True, shows_trees=True)
        self.fingerprint = fingerprint(model.files.hashes(), task.terms and task.terms.digest, as_typed)

    def load(self) -> None:
        """Load and compile all that a step needs, so that the first is as quick as any."""
        words = Sentence(("书", "。"), constraints=(Constraint(0, 2, Demand.PHRASE),))
        parse_chunk(self._task, [words, _raw_entry("书。")] if self.profile.takes_raw_text else [words])

    def refreshed(self, untouched: Sequence[Annotation]) -> list[Annotation]:
        """Return the sentences cut and parsed by this model. A given tree stays, and only gets its probabilities."""
        entries = [self._entry(each) for each in untouched if not each.has_given_tree]
        parsed, results = iter(parse_chunk(self._task, entries)), []
        for sentence in untouched:
            if sentence.has_given_tree:
                parse = self._assessed(sentence)
            else:
                result = next(parsed)
                sentence, parse = _with_words_of(result, sentence), result.parse
            results.append(replace(_with_parse(sentence, parse), confidence=parse.confidence, parser=self.fingerprint))
        return results

    def after_step(self, sentence: Annotation) -> Annotation:
        """Return the sentence with the best tree within its fixes, unless it is edited by hand."""
        if sentence.is_by_hand:
            return _with_parse(sentence, self._assessed(sentence))
        (result,) = parse_chunk(self._task, [self._entry(sentence)])
        return _with_parse(sentence, result.parse)

    def _assessed(self, sentence: Annotation) -> Parse:
        """Return the sentence's own tree, with the span model's probabilities if there is one."""
        tree = sentence.tree
        if not self.model.has_span_model or len(tree) > self._task.request.max_words:
            return Parse((tree,))
        guide = self.model.files.kept(guide_of, lambda: guide_of(self.model))
        (marginals,) = guide.marginals([self._task.respell(Sentence(tree.words))])
        plain = replace(tree, brackets=tuple(map(without_function_tags, tree.brackets)))
        return replace(guide.assess(marginals, plain), trees=(tree,))

    def _entry(self, sentence: Annotation) -> Entry:
        """Return the sentence as the parser takes it. A label that the model lacks asks for any phrase."""
        if sentence.raw:
            return _raw_entry(sentence.raw.text)
        words, tags, known = sentence.tree.words, tuple(map(base_label, sentence.tags)), self.profile
        locked = dict.fromkeys(without_function_tags(each) for each in sentence.brackets if each in sentence.locked)
        constraints = [
            Constraint(i, j, Demand.PHRASE, (label,) if label in known.labels else ()) for i, j, label in locked
        ]
        renamed = {each.span for each in constraints if not each.labels}  # its old label may still shape its inside
        for start, end, label in sorted(sentence.forbidden):
            if (start, end) not in renamed:
                constraints.append(Constraint(start, end, Demand.NO_PHRASE, (label,) if label else ()))
        fixed = [place for place in sorted(sentence.locked_tags) if tags[place] in known.tags]
        if len(fixed) == len(words):
            return Sentence(words, tags, tuple(constraints))
        constraints += [Constraint(place, place + 1, Demand.WORD, (tags[place],)) for place in fixed]
        return Sentence(words, None, tuple(constraints))


def _raw_entry(text: str) -> RawText:
    return RawText(text, Sentence(()), Position(Passage([InputLine(1, text, text)])), is_one_sentence=True)


def _with_words_of(parsed: Parsed, sentence: Annotation) -> Annotation:
    """Return a sentence of raw text with the words that it was cut into, and no tree."""
    if not sentence.raw:
        return sentence
    assert parsed.sentence.origin
    _, spans = parsed.sentence.origin.located
    words = tuple(sentence.raw.part(start, end) for start, end in spans)
    return replace(sentence, words=words, tags=(NO_TAG,) * len(words), brackets=())


def _with_parse(sentence: Annotation, parse: Parse) -> Annotation:
    """Return the sentence with the parse's tree, in which its locked labels and its function tags are put back."""
    tree, before = parse.tree, _chains(sentence.brackets)
    chains = {span: _with_full_labels(chain, before[span]) for span, chain in _chains(tree.brackets).items()}
    for start, end, label in sentence.locked:
        if label not in chains.get((start, end), ()):  # the model lacks it
            chains[start, end] = before[start, end]
    labelled = (Bracket(*span, label) for span, chain in chains.items() for label in chain)
    brackets = in_opening_order(labelled)
    tags = tuple(
        old if place in sentence.locked_tags or base_label(old) == new else new
        for place, (old, new) in enumerate(zip(sentence.tags, tree.tags))
    )
    chances = dict(zip(map(without_function_tags, tree.brackets), parse.probabilities))
    known = {each: chances.get(without_function_tags(each)) for each in brackets}
    probabilities = {each: round(chance, 3) for each, chance in known.items() if chance is not None}
    return replace(sentence, tags=tags, brackets=brackets, probabilities=probabilities)


def _with_full_labels(chain: list[str], before: list[str]) -> list[str]:
    """Return a unary chain in which a label gives way to what it stood for before, as NP may to NP-SBJ over NP-PN."""
    if chain == before:
        return chain
    runs = {base: list(run) for base, run in groupby(before, base_label)}
    return [full for label in chain for full in runs.pop(label, [label])]


def _chains(brackets: Sequence[Bracket]) -> dict[Span, list[str]]:
    chains = defaultdict(list)
    for start, end, label in brackets:
        chains[start, end].append(label)
    return chains
