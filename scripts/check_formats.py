"""Count how often `parse zh` misjudges the form of its input, in pieces of 1, 10 and 1,000 lines:

.venv/bin/python scripts/check_formats.py NAME.txt...

Each NAME.txt is a corpus as raw text. Beside it, NAME.tagged has its sentences as word/TAG. The other forms are made
from those. A piece is misjudged if it is refused, or if any of its lines is read in another way than it is meant.
"""

import logging
from collections import Counter
from pathlib import Path

import click

from fwberkeley.input.formats import InputOptions, ModelProfile
from fwberkeley.input.inputs import read_input
from fwberkeley.input.raw_text import Entry, RawText
from fwberkeley.models.request import Request
from fwberkeley.models.stored_model import StoredModel
from fwberkeley.models.tasks import ParseTask
from fwberkeley.spelling.characters import has_chinese
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log

SIZES = 1, 10, 1000
WIDTH = 30
SENTENCE_ENDS = tuple("。！？.!?”」")
FORMS = "raw", "wrapped", "words", "tagged", "characters"


def lines_in(form: str, path: Path) -> list[str]:
    """Return a corpus's lines in the given form."""
    lines = path.with_suffix(".tagged" if form in ("words", "tagged") else ".txt").read_text("utf-8").split("\n")[:-1]
    if form == "words":
        return [" ".join(token.rpartition("/")[0] for token in line.split()) for line in lines]
    if form == "characters":
        return [" ".join("".join(line.split())) for line in lines]
    if form == "wrapped":  # a paragraph that happens to fill its last line gets a blank one after it
        return [text[at : at + WIDTH] for text in map(str.strip, lines) for at in range(0, len(text) + 1, WIDTH)]
    return lines


def form_of(entry: Entry, line: str) -> str:
    """Return the form that a line was taken for, if it was not joined to another."""
    if not isinstance(entry, RawText):
        return "tagged" if entry.tags else "words"
    return "characters" if " " not in entry.text and " " in line else "raw"


def misread_lines(piece: list[str], form: str, model: ModelProfile) -> list[str]:
    """Return the lines of a piece that are read wrongly, in a way that can change a tree."""
    misread = []
    for entry in read_input(piece, InputOptions(), model):
        numbers = [line.number for line in entry.position.passage.lines] if isinstance(entry, RawText) else [entry.line]
        for number in numbers:
            line, following = piece[number - 1], "".join(piece[number : number + 1])
            is_joined = number != numbers[-1]
            if form == "wrapped":
                is_wrong = is_joined != (len(line) == WIDTH) and following and not line.endswith(SENTENCE_ENDS)
            else:
                is_wrong = is_joined or form_of(entry, line) != form
            if is_wrong and has_chinese(line) and line.strip() not in model.words:
                misread.append(line)
    return misread


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(files: tuple[Path, ...]) -> None:
    log.setLevel(logging.ERROR)
    model = ParseTask(StoredModel.open("zh"), Request()).profile()
    for form in FORMS:
        corpora = [lines_in(form, file) for file in files]
        for size in SIZES:
            counts: Counter[str] = Counter()
            for piece in (lines[at : at + size] for lines in corpora for at in range(0, len(lines), size)):
                counts.update(pieces=1, lines=len(piece))
                try:
                    misread = misread_lines(piece, form, model)
                    counts.update({"misread pieces": bool(misread), "misread lines": len(misread), "refused": 0})
                except FwberkeleyError:
                    counts.update(refused=1)
            print(f"{form}, in pieces of {size}: " + ", ".join(f"{count:,} {name}" for name, count in counts.items()))


if __name__ == "__main__":
    main()
