"""What a result depends on: hashes of data, settings and versions."""

import hashlib
import platform
from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from fwberkeley import __version__
from fwberkeley.grammar.jar.fetching import JAR_SHA256
from fwberkeley.grammar.jar.java import find_java
from fwberkeley.support.writing import file_hash
from fwberkeley.taggers.protocol import TaggerOptions
from fwberkeley.treebank.tree import SpanTree

_LIBRARIES = "JPype1", "numpy", "numba", "torch", "gensim", "python-crfsuite", "nltk"


def trees_hash(trees: Iterable[SpanTree]) -> str:
    """The SHA-256 of the normalised trees, one to a line, which is that of the file that `prepare` writes."""
    digest = hashlib.sha256()
    for tree in trees:
        digest.update(f"{tree}\n".encode())
    return digest.hexdigest()


def tagger_settings(options: TaggerOptions) -> dict[str, object]:
    """With each file's hash in place of its path."""
    return {name: file_hash(value) if isinstance(value, Path) else value for name, value in asdict(options).items()}


def library_versions() -> dict[str, str]:
    return {
        "fwberkeley": __version__,
        "Python": platform.python_version(),
        **{name: version(name) for name in _LIBRARIES},
    }


def versions() -> dict[str, str]:
    return {**library_versions(), "Java": find_java().version, "jar SHA-256": JAR_SHA256}
