"""The versions of the software that a result was made with."""

import platform
from importlib.metadata import PackageNotFoundError, version

from fwberkeley.grammar.jar.fetching import JAR_SHA256
from fwberkeley.grammar.jar.java import find_java
from fwberkeley.support.hashing import code_hash
from fwberkeley.support.version import __version__

_LIBRARIES = "JPype1", "numpy", "numba", "torch", "onnxruntime", "gensim", "python-crfsuite", "nltk", "OpenCC", "rjieba"


def library_versions() -> dict[str, str]:
    ours = {"fwberkeley": __version__, "Code hash": code_hash(), "Python": platform.python_version()}
    return ours | {name: _version(name) for name in _LIBRARIES}


def _version(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:
        return "not installed"


def versions() -> dict[str, str]:
    """Return the versions of fwberkeley, Python, the libraries, Java and the jar, by name."""
    return {**library_versions(), "Java": find_java().version, "jar SHA-256": JAR_SHA256}
