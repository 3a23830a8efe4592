"""Make the tags that come with a sentence fit the model, or say why they cannot."""

from dataclasses import replace

from fwberkeley.function_phrases.mark import is_reserved
from fwberkeley.input.formats import ModelProfile
from fwberkeley.input.sentence import Sentence
from fwberkeley.support.progress import log
from fwberkeley.treebank.normalise import base_label
from fwberkeley.treebank.tagsets import BLANK_TAGS

# So many unknown tags in one tree, if they are also most of its tags, show another tag set and not a rare tag.
_FEWEST_OF_ANOTHER_SET = 3


class TagChecker:
    """Checks the sentences of one input, and remembers which rare tags it has warned of."""

    def __init__(self, model: ModelProfile, ignore_tags: bool) -> None:
        self._model, self._ignore_tags = model, ignore_tags
        self._by_capitals = {tag.upper(): tag for tag in sorted(model.tags)}
        self._noted: set[str] = set()

    def fit(self, sentence: Sentence) -> Sentence:
        if sentence.tags is None:
            return sentence
        if self._ignore_tags:
            return replace(sentence, tags=None)
        if self._model.tags.issuperset(sentence.tags):
            return sentence
        if BLANK_TAGS.issuperset(sentence.tags):
            return replace(sentence, tags=None)
        tags = tuple(map(self._spelled, sentence.tags))
        unknown = [tag for tag in dict.fromkeys(tags) if tag not in self._model.tags]
        is_another_set = len(unknown) >= _FEWEST_OF_ANOTHER_SET and 2 * len(unknown) > len(set(tags))
        if unknown and (sentence.tree is None or is_another_set):
            raise sentence.error(self._refusal(unknown[0]))
        self._note(unknown, sentence)
        return replace(sentence, tags=tags)

    def _spelled(self, tag: str) -> str:
        """Return the tag as the model spells it, whatever its case and function labels."""
        if tag in self._model.tags:
            return tag
        return self._by_capitals.get(tag.upper()) or self._by_capitals.get(base_label(tag).upper()) or tag

    def _refusal(self, tag: str) -> str:
        if is_reserved(tag):
            return f"{tag} is a placeholder, which needs a grammar that has it, such as MODEL/ALL_MODEL.gr."
        return (
            f"these words are tagged, but the model has no tag '{tag}'. Its tags are: "
            f"{' '.join(sorted(self._model.tags))}. Map yours to these, or parse the words alone with --ignore-tags."
        )

    def _note(self, unknown: list[str], sentence: Sentence) -> None:
        """Warn once of each unknown tag. A treebank's test part often has a rare one, and must still be parsed."""
        for tag in unknown:
            if tag not in self._noted:
                self._noted.add(tag)
                note = sentence.error(f"the grammar has no tag {tag}, so it parses such sentences from their words.")
                log.warning("%s", note)
