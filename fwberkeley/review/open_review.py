"""An open review: it answers the page's requests, and between them reads, parses and learns."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from fwberkeley.models.stored_model import StoredModel
from fwberkeley.review import edits
from fwberkeley.review.annotation import AFTER_ALL_KEYS, Annotation, State
from fwberkeley.review.folder import LEARNT_MODEL, TREES, export
from fwberkeley.review.learning import Training, latest_model
from fwberkeley.review.reparsing import Reparser
from fwberkeley.review.sources import Source
from fwberkeley.review.store import Store, View
from fwberkeley.review.views import sentence_view
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log

# A request waits for the batch at hand, so each takes only some hundredths of a second.
_READ_AT_ONCE, _PARSED_AT_ONCE = 150, 12
_LONGEST_COMMENT = 10_000
_TO_DO = f"{State.NEW} {State.EDITED}"
Json = dict[str, Any]


class Outdated(FwberkeleyError):
    """The error for a step on something that has changed since the page showed it."""


class OpenReview:
    """A folder's store with a parser. Call its methods within `locked`."""

    def __init__(
        self,
        store: Store,
        folder: Path,
        scratch: Path,
        base: tuple[Path, StoredModel],
        parser: Reparser,
        open_parser: Callable[[StoredModel], Reparser],
    ) -> None:
        self._store, self._folder, self._scratch = store, folder, scratch
        (self._base_path, self._base), self._parser, self._open_parser = base, parser, open_parser
        self._unread: deque[Source] = deque()
        self._parsed_up_to = 0
        self._training: Training | None = None
        self._training_note = self._export_failure = ""
        self._turnstile, self._lock = threading.Lock(), threading.Lock()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for the thread at work to finish. The turnstile keeps that thread from getting straight back in."""
        with self._turnstile:
            self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()

    def add(self, sources: Sequence[Source]) -> None:
        """Queue what the folder lacks of these sources, and read the first sentences now."""
        for source in sources:
            count, is_whole = self._store.progress_of(source)
            if is_whole:
                log.info("The review already has the sentences of %s.", source.name)
            else:
                self._unread.append(source._replace(sentences=islice(source.sentences, count, None)))
        for digest, name in self._store.unfinished_sources():
            if digest not in {source.digest for source in sources}:
                log.warning("%s was not read to its end. Give it as input again to add the rest.", name)
        while self._unread and self._store.neighbour(View(), None) is None:
            self._read()

    def work(self) -> bool:
        """Do a little of the reading or parsing that is left, and return whether there was any."""
        if self._training and self._training.has_ended():
            self._finish_learning(self._training)
        if self._export_failure:
            self._export()
        if self._unread:
            self._read()
            return True
        untouched = self._store.untouched(self._parser.fingerprint, self._parsed_up_to, _PARSED_AT_ONCE)
        self._parsed_up_to = untouched[-1].key if untouched else AFTER_ALL_KEYS
        if untouched:
            self._store.update(self._parser.refreshed(untouched))
        return bool(untouched)

    def close(self) -> None:
        """Wait for the request at hand, let no other in, and stop any learning."""
        self._lock.acquire()
        if self._training:
            self._training.stop()

    def _read(self) -> None:
        sentences = list(islice(self._unread[0].sentences, _READ_AT_ONCE))
        is_last = len(sentences) < _READ_AT_ONCE
        self._store.add(self._unread[0], sentences, is_last=is_last)
        if is_last:
            self._unread.popleft()

    def status(self, key: int | None = None) -> Json:
        """Return the progress of the review, and the version of the sentence that the page shows."""
        counts, shown = self._store.counts(), key and self._store.get(key)
        steps = {name: self._store.next_step(to_undo=name == "undo") for name in ("undo", "redo")}
        return {
            "revision": self._store.revision,
            "version": shown.version if shown else None,
            "counts": counts,
            "unparsed": counts[State.NEW] - self._store.count_parsed_by(self._parser.fingerprint),
            "exportFailure": self._export_failure,
            "isReading": bool(self._unread),
            "canLearn": self._base.has_span_model,
            "isLearning": self._training is not None,
            "learningNote": self._training_note,
            **{name: step and {"number": step.number, "name": step.name} for name, step in steps.items()},
        }

    def labels(self) -> Json:
        profile = self._parser.profile
        return {"folder": self._folder.resolve().name, "phrases": sorted(profile.labels), "tags": sorted(profile.tags)}

    def rows(self, view: View, first: int, count: int) -> Json:
        total, rows = self._store.rows(view, first, count)
        return {"total": total, "first": first, "rows": rows}

    def show(self, view: View, key: int | None, move: str = "") -> Json:
        """Return a sentence, or the `next` or `previous` in the view, or the next that is still `to-do`."""
        store, found = self._store, key
        if key and not store.get(key):  # another tab has joined it to the one before
            found = key = store.key_before(key)
        if move == "to-do":
            to_do = view._replace(states=view.states or _TO_DO)
            found = store.neighbour(to_do, key) or store.neighbour(to_do, None)
        elif move:
            found = store.neighbour(view, key, backwards=move == "previous")
        found = found or key or store.neighbour(view, None) or store.neighbour(View(), None)
        assert found
        return self._answer(view, found)

    def step(self, view: View, key: int, version: int, name: str, arguments: Json) -> Json:
        """Take a step on a sentence as the page showed it, and return the result once it is on disk."""
        sentence = self._store.get(key)
        if sentence is None or sentence.version != version:
            raise Outdated("This sentence has changed since it was shown, so your step was not taken.")
        before = [sentence]
        if name == "set_state":
            after = [replace(sentence, state=State.named(arguments["state"]))]
            name = f"mark as {after[0].state}"
        elif name == "comment":
            after = [_commented(sentence, **arguments)]
        else:
            if name == "join_sentences":
                before.append(self._following(sentence))
            after = self._edited(name, before, arguments)
        if after != before:
            self._store.take_step(name.replace("_", " "), before, after)
            self._export_if_accepted([*before, *after])
        return self._answer(view, key, sentence if len(before) == len(after) else None)

    def _edited(self, name: str, before: list[Annotation], arguments: Json) -> list[Annotation]:
        """Edit the trees, and parse what is not fixed again. Locking a bracket only confirms the tree."""
        if name == "split_sentence":
            edited = list(edits.split_sentence(before[0], **arguments))
        elif name == "join_sentences":
            edited = [edits.join_sentences(*before)]
        else:
            edited = [edits.EDITS[name](*before, **arguments)]
        if name != "lock":
            edited = [self._parser.after_step(replace(each, raw=None)) for each in edited]
        if [replace(each, raw=before[0].raw, probabilities=before[0].probabilities) for each in edited] == before:
            return before
        return [replace(each, raw=None, state=State.EDITED) for each in edited]

    def _following(self, sentence: Annotation) -> Annotation:
        key = self._store.neighbour(View(), sentence.key)
        if key is None:
            raise FwberkeleyError("This is the last sentence.")
        return self._parsed(key)

    def undo_or_redo(self, view: View, number: int, *, to_undo: bool) -> Json:
        """Undo or redo the step that the page named, and return its sentence."""
        step = self._store.next_step(to_undo=to_undo)
        if step is None or step.number != number:
            raise Outdated("Another tab has taken a step since, so nothing was done.")
        self._store.undo_or_redo(step, to_undo=to_undo)
        self._export_if_accepted([*step.before, *step.after])
        self._parsed_up_to = min(self._parsed_up_to, step.before[0].key - 1)
        shown_before = (step.after if to_undo else step.before)[0]
        return self._answer(view, shown_before.key, shown_before if len(step.before) == len(step.after) else None)

    def learn(self) -> Json:
        """Start to learn from the accepted trees."""
        if not self._base.has_span_model:
            raise FwberkeleyError("Only a model with a span model can learn, such as zh.")
        if not self._store.counts()[State.ACCEPTED]:
            raise FwberkeleyError("Accept some trees first.")
        if not self._training:
            export(self._store, self._folder)
            self._training, self._training_note = Training(self._base_path, self._folder, self._scratch), ""
        return self.status()

    def _finish_learning(self, training: Training) -> None:
        if failure := training.failure():
            self._training_note = f"Learning failed. {failure}"
        else:
            self._parser, self._parsed_up_to = self._open_parser(latest_model(self._base, self._folder)), 0
            self._parser.load()
            self._training_note = f"The model has learnt, and is in {self._folder / LEARNT_MODEL}."
        self._training = None
        log.info("%s", self._training_note)

    def _parsed(self, key: int) -> Annotation:
        """Return a sentence, after parsing it now if it is untouched and its turn has not come."""
        sentence = self._store.get(key)
        assert sentence
        if sentence.state != State.NEW or sentence.parser == self._parser.fingerprint:
            return sentence
        self._store.update(self._parser.refreshed([sentence]))
        return self._parsed(key)

    def _answer(self, view: View, key: int, before: Annotation | None = None) -> Json:
        shown = sentence_view(self._parsed(key), before)
        place = {"number": self._store.number_of(key), "index": self._store.index_in(view, key)}
        return {"sentence": shown | place, "status": self.status(key)}

    def _export_if_accepted(self, sentences: Sequence[Annotation]) -> None:
        if any(each.state == State.ACCEPTED for each in sentences):
            self._export()

    def _export(self) -> None:
        """Write the files of accepted trees. The step is safe even if that fails, so the page says so, and we retry."""
        try:
            export(self._store, self._folder)
            self._export_failure = ""
        except (OSError, FwberkeleyError) as error:
            self._export_failure = f"Your steps are saved, but {TREES} is out of date. {error}"


def _commented(sentence: Annotation, text: str) -> Annotation:
    if len(text) > _LONGEST_COMMENT:
        raise FwberkeleyError(f"A comment has up to {_LONGEST_COMMENT:,} characters.")
    state = State.EDITED if sentence.state == State.NEW and text.strip() else sentence.state
    return replace(sentence, comment=text.strip(), state=state)
