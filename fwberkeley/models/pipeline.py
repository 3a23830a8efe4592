"""The way that a line travels. Commands, the API, training and experiments all parse and tag through `run`.

    read and check  →  chunks of lines  →  [ cut into sentences and words → respell → parse → format ]  →  in order

The part in square brackets is `_process`, which runs in the workers.
"""

import math
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from fwberkeley.input.formats import InputOptions
from fwberkeley.input.inputs import Sentences, paths_in, read_input, requiring_text
from fwberkeley.input.raw_text import Entry, RawText, without_long_texts
from fwberkeley.input.sentence import GIVEN_LIST, Sentence
from fwberkeley.methods.result import Fallback, Parse, Parsed
from fwberkeley.models.journal import Outcome, Outcomes, journalled, with_records
from fwberkeley.models.request import Request
from fwberkeley.models.stored_model import StoredModel
from fwberkeley.models.tasks import ParseTask, Task
from fwberkeley.support.errors import InputError
from fwberkeley.support.forks import check_not_forked
from fwberkeley.support.hashing import fingerprint
from fwberkeley.support.progress import log
from fwberkeley.support.reading import PathLike, source_name
from fwberkeley.workers.machine import Machines
from fwberkeley.workers.ordered_map import Workers

Output = TypeVar("Output")
_LONG_TEXT = 20_000  # characters, or a second's work
_MOST_BYTES_FOR_A_CHARACTER = 20  # in a file of trees or columns, with all that stands around the words


def run(
    task: Task,
    given: Sentences,
    options: InputOptions,
    machines: Machines,
    format: Callable[[Parsed], Output],
    work: Path | None = None,
    replaces: PathLike | None = None,
) -> Generator[Output, None, None]:
    """Do the task on each sentence of the input, and yield what `format` makes of each result, in order.

    `format` goes to the workers, so it must be picklable. With a `work` folder, its outputs are kept there as JSON,
    under its `repr`, for a later run to go on from. If the output `replaces` a file, an input without text is an error.
    """
    check_not_forked()
    process, source = partial(_process, task, format), " and ".join(map(source_name, paths_in(given))) or GIVEN_LIST
    profile = task.profile()  # first, since this may fill the cache that the workers will read
    if options.marks is not None:  # those are given apart, so the text is only text
        profile = replace(profile, takes_marks=False)
    with Workers(
        partial(with_records, process) if work else process,
        machines,
        releases_lock=task.releases_lock,
        one_by_one=task.uses_jar,
    ) as workers:
        workers.expect(_least_size(given))
        entries = task.watch(read_input(given, options, profile))
        if replaces:
            entries = requiring_text(entries, f"There is no text in {source}, so {replaces} is left as it was.")
        # For a slow parser, each sentence is an item, so that all the cores share a paragraph.
        entries = without_long_texts(entries, task.model.split_sentences, 0 if task.releases_lock else _LONG_TEXT)
        process_all = partial(workers.map, size_of=_size)
        if work:
            finished = journalled(process_all, entries, work / fingerprint(task.fingerprint(), repr(format)))
        else:
            finished = process_all(entries)
        yield from _outputs(finished, task, source)


def parse_input(
    model: StoredModel, given: Sentences, options: InputOptions, request: Request, jobs: int
) -> Iterator[Parsed]:
    """Yield each sentence with its parse, for callers that need no format."""
    return run(ParseTask(model, request), given, options, Machines(jobs), unformatted)


def parse_chunk(task: Task, chunk: list[Entry]) -> list[Parsed]:
    """Return each sentence with its parse, from this thread and with no notes, for a caller that cannot wait."""
    return [outcome.output for outcome in chain(*_process(task, unformatted, chunk))]


def unformatted(parsed: Parsed) -> Parsed:
    return parsed


def _process(task: Task, format: Callable[[Parsed], Any], chunk: list[Entry]) -> Outcomes:
    """Cut, respell, parse and format a chunk of the input."""
    method, limit = task.method(), math.inf if task.joins_clauses else task.request.max_words
    sentences_by_entry = task.sentences_of(chunk)
    parsable = [each for sentences in sentences_by_entry for each in sentences if 0 < len(each.words) <= limit]
    respelled = list(map(task.respell, parsable))
    parses = map(_as_given, method.parse_batch(respelled) if respelled else (), respelled, parsable)

    def finish(sentence: Sentence) -> Outcome:
        length = len(sentence.words)
        if length == 0:
            parse = Parse((), Fallback.MALFORMED if sentence.is_malformed else None)
        elif length > limit:
            parse = Parse.flat(sentence, Fallback.TOO_LONG)
        else:
            parse = next(parses)
        if sentence.constraints:
            parse = task.finish(parse, sentence)
        return Outcome(format(Parsed(sentence, parse)), sentence.file, sentence.line, length, parse.fallback)

    return [list(map(finish, sentences)) for sentences in sentences_by_entry]


def _as_given(parse: Parse, respelled: Sentence, given: Sentence) -> Parse:
    """Return the parse with the user's own words and tags in the place of those that the model read."""
    if (respelled.words, respelled.tags) == (given.words, given.tags):
        return parse
    trees = []
    for tree in parse.trees:
        tags = given.tags if given.tags and tree.tags == respelled.tags else tree.tags  # a fallback chooses its own
        trees.append(replace(tree, words=given.words, tags=tags))
    return replace(parse, trees=tuple(trees))


def _outputs(finished: Iterable[Outcomes], task: Task, source: str) -> Iterator[Any]:
    """Yield each sentence's output, with a warning for each that was too long, and a count of fallbacks at the end."""
    fallbacks: Counter[Fallback | None] = Counter()
    for outcomes in finished:
        for output, file, line, length, fallback in chain(*outcomes):
            if fallback == Fallback.TOO_LONG:
                log.warning("%s", InputError(file or source, line, task.describe_too_long(length)))
            if length or fallback:
                fallbacks[fallback] += 1
            yield output
    task.report(fallbacks)


def _size(entry: Entry) -> int:
    return len(entry.text) if isinstance(entry, RawText) else sum(map(len, entry.words))


def _least_size(given: Sentences) -> int:
    """Return a low estimate of how many characters there are to parse, if the input is files."""
    with suppress(OSError, ValueError):  # reading them will say what is wrong
        return sum(Path(path).stat().st_size for path in paths_in(given)) // _MOST_BYTES_FOR_A_CHARACTER
    return 0
