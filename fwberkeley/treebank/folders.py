"""Tell which files of a folder may hold trees, and which part of a split their names put them in."""

import mimetypes
import re
from collections.abc import Iterator
from pathlib import Path

from fwberkeley.writing.drafts import check_whole

_DRAFT = re.compile(r"(?i)^(not-to-release|drafts?|backups?|__macosx)$|\.(bak|orig|old|swp|tmp|partial)$|~$|^draft\b")
_ABOUT = re.compile(r"(?i)^(readme|licen[cs]e|copying|contributing|changelog)")
_OTHER_SUFFIXES = re.compile(
    r"(?i)\.(md|json|dtd|html?|css|js|py|pl|sh|pdf|docx?|xlsx?|pptx?|log|gr|jar|db|safetensors|crfsuite|zip|gz|bz2|xz|rar|7z)"
)
_CODE_SUFFIXES = (".py", ".pl", ".sh", ".js", ".log")
_PART_NAMES = {
    "train": re.compile(r"(?<!cons)(?<!res)train|(?<![a-z])trn(?![a-z])|训练|訓練"),
    "dev": re.compile(r"dev(?!i[cla]|elop[ei])|valid|(?<![a-z])val(?![a-z])|开发|開發|验证|驗證"),
    "test": re.compile(
        r"(?<!la)(?<!con)(?<!pro)(?<!at)(?<!grea)test(?!ament)|held[-_ ]?out|(?<![a-z])(?:tst|eval)|测试|測試"
    ),
}
_MOST_NAMES_SHOWN = 6


def list_folder(folder: Path) -> Iterator[tuple[Path, str | None]]:
    """Yield each file under a folder with the reason to pass it over, or None if it may hold trees.

    A folder that is passed over, such as a hidden one, is yielded in place of its files.
    """
    check_whole(folder)
    for entry in sorted(folder.iterdir()):
        if (reason := _why_no_treebank(entry)) or entry.is_file():
            yield entry, reason
        elif entry.is_dir() and not folder.resolve().is_relative_to(entry.resolve()):  # a link may lead back up
            yield from list_folder(entry)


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


def _why_no_treebank(entry: Path) -> str | None:
    if entry.name.startswith("."):
        return "hidden"
    if _DRAFT.search(entry.name):
        return "drafts"
    if entry.is_dir():
        return None
    media_type = mimetypes.guess_type(entry.name)[0] or ""
    if media_type.startswith("image/") and entry.suffix != ".psd":  # also the suffix of parsed corpora
        return "pictures"
    return "no trees" if _ABOUT.match(entry.name) or _OTHER_SUFFIXES.fullmatch(entry.suffix) else None
