"""A review's sentences and the history of its steps, in SQLite."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from fwberkeley.review.annotation import AFTER_ALL_KEYS, KEY_GAP, Annotation, State
from fwberkeley.review.sources import Source
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.writing.files import json_line

# `listing` is narrow, so that searching it is quick. `accepted` has the lines of the two exported files.
_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;  -- which lets the log work on a network drive
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE IF NOT EXISTS sentences (key INTEGER PRIMARY KEY, annotation TEXT);
CREATE TABLE IF NOT EXISTS listing (
    key INTEGER PRIMARY KEY, number INTEGER, state TEXT, confidence REAL, parser TEXT, id TEXT, text TEXT, comment TEXT,
    version INTEGER
);
CREATE INDEX IF NOT EXISTS by_state ON listing (state, parser);
CREATE INDEX IF NOT EXISTS by_confidence ON listing (confidence);
CREATE TABLE IF NOT EXISTS accepted (key INTEGER PRIMARY KEY, tree TEXT, record TEXT);
CREATE TABLE IF NOT EXISTS steps (
    number INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, is_undone INTEGER, before TEXT, after TEXT
);
CREATE INDEX IF NOT EXISTS by_undoing ON steps (is_undone);
CREATE TABLE IF NOT EXISTS sources (digest TEXT PRIMARY KEY, name TEXT, path TEXT, count INTEGER, is_whole INTEGER);
CREATE TABLE IF NOT EXISTS exports (name TEXT PRIMARY KEY, digest TEXT);
COMMIT;
"""
_ROW = ("key", "number", "state", "confidence", "id", "text", "comment")
_UNKNOWN_CONFIDENCE = 2.0  # so that it comes last
_IN_VIEW = """
    (:states = '' OR instr(:states, state))
    AND (:search = '' OR instr(text, :search) OR instr(comment, :search) OR id = :search OR '#' || number = :search)
"""


class View(NamedTuple):
    """Which sentences the list shows, and in what order. `states` has their names, or is empty for all."""

    is_least_sure_first: bool = False
    states: str = ""
    search: str = ""

    def order(self, direction: str = "") -> str:
        """Return the columns to sort by, each with SQL's word for the direction."""
        return f"confidence {direction}, key {direction}" if self.is_least_sure_first else f"key {direction}"


class Step(NamedTuple):
    """A step in the history, with the sentences that it took and those that it gave."""

    number: int
    name: str
    before: list[Annotation]
    after: list[Annotation]


class Store:
    """The database of one review folder. Its caller lets in one thread at a time."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path, check_same_thread=False)
        self._database.executescript(_SCHEMA)
        self.revision = self._value("SELECT max(version) FROM listing") or 0

    def close(self) -> None:
        self._database.close()

    def get(self, key: int) -> Annotation | None:
        text = self._value("SELECT annotation FROM sentences WHERE key = ?", key)
        return Annotation.from_json(text) if text else None

    def number_of(self, key: int) -> int:
        """Return a sentence's place in the input's order, from 1."""
        return self._value("SELECT number FROM listing WHERE key <= ? ORDER BY key DESC", key) or 0

    def key_before(self, key: int) -> int | None:
        return self._value("SELECT max(key) FROM listing WHERE key < ?", key)

    def counts(self) -> dict[State, int]:
        found = dict(self._database.execute("SELECT state, count(*) FROM listing GROUP BY state"))
        return {state: found.get(state, 0) for state in State}

    def count_parsed_by(self, parser: str) -> int:
        return self._value("SELECT count(*) FROM listing WHERE state = ? AND parser = ?", State.NEW, parser)

    def untouched(self, parser: str, after: int, count: int) -> list[Annotation]:
        """Return the next untouched sentences that this parser has not seen."""
        query = """SELECT annotation FROM listing NOT INDEXED JOIN sentences USING (key)
                   WHERE key > ? AND state = ? AND parser != ? ORDER BY key LIMIT ?"""
        return [
            Annotation.from_json(text) for (text,) in self._database.execute(query, (after, State.NEW, parser, count))
        ]

    def rows(self, view: View, first: int, count: int) -> tuple[int, list[dict[str, Any]]]:
        """Return how many sentences a view has, and some of them as rows of the list."""
        values = view._asdict() | {"first": first, "count": count}
        query = f"""SELECT {", ".join(_ROW)} FROM listing WHERE {_IN_VIEW}
                    ORDER BY {view.order()} LIMIT :count OFFSET :first"""
        rows = [dict(zip(_ROW, row)) for row in self._database.execute(query, values)]
        for row in rows:
            row["confidence"] = None if row["confidence"] == _UNKNOWN_CONFIDENCE else row["confidence"]
        (total,) = self._database.execute(f"SELECT count(*) FROM listing WHERE {_IN_VIEW}", values).fetchone()
        return total, rows

    def index_in(self, view: View, key: int) -> int:
        """Return how many of a view's sentences come before this one."""
        query = f"SELECT count(*) FROM listing WHERE {_IN_VIEW} AND {_beyond(view, '<')}"
        return self._database.execute(query, view._asdict() | {"key": key}).fetchone()[0]

    def neighbour(self, view: View, key: int | None, *, backwards: bool = False) -> int | None:
        """Return the next key in the view, or the one before. Without a key, return the view's first."""
        beyond = "TRUE" if key is None else _beyond(view, "<" if backwards else ">")
        order = view.order("DESC" if backwards else "ASC")
        query = f"SELECT key FROM listing WHERE {_IN_VIEW} AND {beyond} ORDER BY {order} LIMIT 1"
        return next((found for (found,) in self._database.execute(query, view._asdict() | {"key": key})), None)

    def progress_of(self, source: Source) -> tuple[int, bool]:
        """Return how many of a source's sentences are stored, and whether that is all. Refuse one that has changed."""
        row = self._database.execute("SELECT count, is_whole FROM sources WHERE digest = ?", [source.digest]).fetchone()
        if not row and self._value("SELECT 1 FROM sources WHERE path = ?", source.path):
            raise FwberkeleyError(
                f"{source.name} has changed since this review read it. Leave it out to go on, and put any new "
                "sentences into a file of their own."
            )
        return row or (0, False)

    def unfinished_sources(self) -> list[tuple[str, str]]:
        return self._database.execute("SELECT digest, name FROM sources WHERE NOT is_whole").fetchall()

    def add(self, source: Source, sentences: Sequence[Annotation], *, is_last: bool) -> None:
        """Store a source's next sentences, after all others."""
        with self._writing(durably=False):
            read, listed = self._value("SELECT sum(count) FROM sources") or 0, self.number_of(AFTER_ALL_KEYS)
            for place, sentence in enumerate(sentences, 1):
                self._put(replace(sentence, key=(read + place) * KEY_GAP), listed + place)
            values = source.digest, source.name, source.path, self.progress_of(source)[0] + len(sentences), is_last
            self._database.execute("REPLACE INTO sources VALUES (?, ?, ?, ?, ?)", values)

    def update(self, sentences: Sequence[Annotation]) -> None:
        """Store what the parser made of untouched sentences. That is no step."""
        with self._writing(durably=False):
            for sentence in sentences:
                self._put(sentence, self.number_of(sentence.key))

    def take_step(self, name: str, before: list[Annotation], after: list[Annotation]) -> None:
        """Put sentences in the place of others, and note that in the history, from which the undone steps go."""
        sides = [json.dumps([each.to_json() for each in side], ensure_ascii=False) for side in (before, after)]
        with self._writing(durably=True):
            self._replace(before, after)
            self._database.execute("DELETE FROM steps WHERE is_undone = 1")
            self._database.execute("INSERT INTO steps VALUES (NULL, ?, 0, ?, ?)", (name, *sides))

    def next_step(self, *, to_undo: bool) -> Step | None:
        """Return the step that would be undone next, or redone."""
        query = f"SELECT * FROM steps WHERE is_undone = ? ORDER BY number {'DESC' if to_undo else 'ASC'} LIMIT 1"
        row = self._database.execute(query, [not to_undo]).fetchone()
        if row is None:
            return None
        number, name, _, *sides = row
        before, after = ([Annotation.from_json(each) for each in json.loads(side)] for side in sides)
        return Step(number, name, before, after)

    def undo_or_redo(self, step: Step, *, to_undo: bool) -> None:
        """Undo or redo a step."""
        with self._writing(durably=True):
            self._replace(*((step.after, step.before) if to_undo else (step.before, step.after)))
            self._database.execute("UPDATE steps SET is_undone = ? WHERE number = ?", (to_undo, step.number))

    def accepted(self) -> list[tuple[str, str]]:
        """Return each accepted sentence's tree and its line of JSON, in the input's order."""
        return self._database.execute("SELECT tree, record FROM accepted ORDER BY key").fetchall()

    def exported_digest(self, name: str) -> str | None:
        return self._value("SELECT digest FROM exports WHERE name = ?", name)

    def note_export(self, name: str, digest: str) -> None:
        with self._writing(durably=False):
            self._database.execute("REPLACE INTO exports VALUES (?, ?)", (name, digest))

    def _replace(self, old: list[Annotation], new: list[Annotation]) -> None:
        first = self.number_of(old[0].key)
        for table in ("sentences", "listing", "accepted"):
            self._database.executemany(f"DELETE FROM {table} WHERE key = ?", [[each.key] for each in old])
        if shift := len(new) - len(old):
            self._database.execute("UPDATE listing SET number = number + ? WHERE key > ?", (shift, old[0].key))
        for number, sentence in enumerate(new, first):
            self._put(sentence, number)

    def _put(self, sentence: Annotation, number: int) -> None:
        self.revision += 1
        sentence, key, execute = replace(sentence, version=self.revision), sentence.key, self._database.execute
        confidence = _UNKNOWN_CONFIDENCE if sentence.confidence is None else sentence.confidence
        about = sentence.state, confidence, sentence.parser, sentence.id, sentence.text, sentence.comment
        execute("REPLACE INTO sentences VALUES (?, ?)", (key, sentence.to_json()))
        execute("REPLACE INTO listing VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (key, number, *about, sentence.version))
        if sentence.state == State.ACCEPTED:
            execute("REPLACE INTO accepted VALUES (?, ?, ?)", (key, str(sentence.tree), json_line(sentence.record())))

    @contextmanager
    def _writing(self, *, durably: bool) -> Iterator[None]:
        """Write all or nothing. What a person did must also survive a power cut; the rest can be made again."""
        self._database.execute(f"PRAGMA synchronous = {'FULL' if durably else 'NORMAL'}")
        with self._database:
            yield

    def _value(self, query: str, *values: object) -> Any:
        return next((value for (value,) in self._database.execute(f"{query} LIMIT 1", values)), None)


def _beyond(view: View, sign: str) -> str:
    """Return the condition for the sentences on one side of `:key` in the view's order."""
    return f"({view.order()}) {sign} (SELECT {view.order()} FROM listing WHERE key = :key)"
