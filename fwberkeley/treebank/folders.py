"""Tell which files of a folder may hold trees, and which part of a split their names put them in."""

import mimetypes
import re
from collections.abc import Iterator
from pathlib import Path

from fwberkeley.support.progress import log
from fwberkeley.writing.drafts import check_whole

_DRAFT = re.compile(r"(?i)^(not-to-release|drafts?|backups?|__macosx)$|\.(bak|orig|old|swp|tmp|partial)$|~$|^draft\b")
_ABOUT = re.compile(r"(?i)^(readme|licen[cs]e|copying|contributing|changelog)")
_OTHER_SUFFIXES = re.compile(
    r"(?i)\.(md|dtd|html?|css|js|py|pl|sh|pdf|docx?|xlsx?|pptx?|log|gr|jar|db|safetensors|crfsuite)"
)
ARCHIVES = "archives"
_ARCHIVE_SUFFIXES = (".zip", ".gz", ".tgz", ".tar", ".bz2", ".xz", ".rar", ".7z")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TREE_FIELD = re.compile(rb'"tree"\s*:\s*"\(')
_PHRASE_OPENING = re.compile(rb"\([A-Z]+\s*[(*]")
_HEAD_BYTES = 1 << 16
_CODE_SUFFIXES = (".py", ".pl", ".sh", ".js", ".log")
_PART_NAMES = {
    "train": re.compile(r"(?<!cons)(?<!res)train|(?<![a-z])trn(?![a-z])|训练|訓練"),
    # OntoNotes has a source called dev_09_c2e in each of its parts.
    "dev": re.compile(r"dev(?!i[cla]|elop[ei]|_09_c2e)|valid|(?<![a-z])val(?![a-z])|开发|開發|验证|驗證"),
    "test": re.compile(
        r"(?<!la)(?<!con)(?<!pro)(?<!at)(?<!grea)test(?!ament)|held[-_ ]?out|(?<![a-z])(?:tst|eval)|测试|測試"
    ),
}
_MOST_NAMES_SHOWN = 6


def list_folder(folder: Path) -> list[tuple[Path, str | None]]:
    """Return each file under a folder with the reason to pass it over, or None if it may hold trees.

    A folder that is passed over, such as a hidden one, is listed in place of its files.
    """
    listing = list(_walk(folder))
    if not any(entry.name.endswith("gold_conll") and not reason for entry, reason in listing):
        return listing
    return [(entry, "automatic parses" if entry.name.endswith("auto_conll") else reason) for entry, reason in listing]


def _walk(folder: Path) -> Iterator[tuple[Path, str | None]]:
    check_whole(folder)
    for entry in sorted(folder.iterdir()):
        if (reason := why_no_treebank(entry)) or entry.is_file():
            yield entry, reason
        elif entry.is_dir() and not folder.resolve().is_relative_to(entry.resolve()):  # a link may lead back up
            yield from _walk(entry)


def warn_of_archives(names: list[str], folder: object) -> None:
    if names:
        log.warning("Not looking into these archives in %s: %s. Unpack any that hold trees.", folder, some_of(names))


def parts_named_in(name: Path) -> set[str]:
    """Return which of train, dev and test are named in a relative path."""
    named: set[str] = set()
    for component in name.parts:
        parts = {part for part, pattern in _PART_NAMES.items() if pattern.search(component.lower())}
        if len(parts) == 1 or component == name.name:  # a folder such as `train_dev_test` holds the whole split
            named |= parts
    return named


def hints_at_split(name: Path) -> bool:
    """Tell from its name whether a file without trees may define a split, or be an archive of one part."""
    return name.suffix not in _CODE_SUFFIXES and (bool(parts_named_in(name)) or "split" in name.name.lower())


def some_of(names: list[str]) -> str:
    """Join the first few names for a message, and say how many more there are."""
    shown, more = ", ".join(names[:_MOST_NAMES_SHOWN]), len(names) - _MOST_NAMES_SHOWN
    return f"{shown} and {more} more" if more > 0 else shown


def why_no_treebank(entry: Path) -> str | None:
    """Return the reason to pass over a file or a folder, or None if it may hold trees."""
    if entry.name.startswith("."):
        return "hidden"
    if _DRAFT.search(entry.name):
        return "drafts"
    if entry.is_dir():
        return None
    suffix = entry.suffix.lower()
    if suffix in _ARCHIVE_SUFFIXES:
        return "drafts" if _DRAFT.search(entry.stem) else ARCHIVES
    if suffix in JSON_SUFFIXES:
        return None if entry.is_file() and _TREE_FIELD.search(_head(entry)) else "no trees"
    if entry.name.endswith("_skel"):
        return "skeletons without words"
    media_type = mimetypes.guess_type(entry.name)[0] or ""
    if media_type.startswith("image/") and entry.suffix != ".psd":  # also the suffix of parsed corpora
        return "pictures"
    return "no trees" if _ABOUT.match(entry.name) or _OTHER_SUFFIXES.fullmatch(entry.suffix) else None


def holds_dependencies(file: Path) -> bool:
    """Tell whether a file is in CoNLL's columns without parse bits, so that only `prepare` can make trees of it."""
    return file.suffix.lower().startswith(".conll") and not _PHRASE_OPENING.search(_head(file))


def _head(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(_HEAD_BYTES).replace(b"\0", b"")  # UTF-16 has a NUL beside each letter
