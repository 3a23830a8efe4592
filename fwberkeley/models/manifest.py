"""The versioned description of a model folder."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from operator import index
from pathlib import Path
from typing import Any, Self, TypeVar

from fwberkeley.function_phrases.find import Kind
from fwberkeley.grammar.options import Engine
from fwberkeley.learning.encoder_pin import holds_tuned_encoder
from fwberkeley.models.request import Method
from fwberkeley.models.taggers import Tagger
from fwberkeley.segmenting.neural import NETWORK_WEIGHTS
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.writing.drafts import check_whole
from fwberkeley.writing.files import write_json

# Format 2 changed what the segmenter sees, which an earlier release would get wrong unawares.
# Format 3 is only for a folder that an earlier release would misread: one with a fine-tuned encoder, one with a
# network as its segmenter, or one that went on from another model.
MODEL_FORMAT, _PLAIN_FORMAT = 3, 2
MANIFEST = "manifest.json"
BASELINE_GRAMMAR, PHRASE_GRAMMAR, GUIDED_WEIGHTS = "baseline.gr", "ALL_MODEL.gr", "guided.json"
Value = TypeVar("Value")


@dataclass(frozen=True)
class Manifest:
    """How a model was trained, its default `method`, and the SHA-256 of each of its other `files`."""

    method: Method
    tagger: Tagger
    phrases: list[Kind]
    cycles: int
    seed: int
    engine: Engine
    dev_f1: dict[str, dict[str, float]]
    provenance: dict[str, Any]
    files: dict[str, str]

    @property
    def is_adapted(self) -> bool:
        """Whether it comes from `train --from`, so that its span model may know more than its grammars."""
        return "adapted" in self.provenance

    def write(self, folder: Path) -> None:
        is_new = holds_tuned_encoder(self.files) or NETWORK_WEIGHTS in self.files or self.is_adapted
        format = MODEL_FORMAT if is_new else _PLAIN_FORMAT
        write_json(folder / MANIFEST, {"format": format, "kind": "fwberkeley model", **asdict(self)})

    @classmethod
    def read(cls, folder: Path) -> Self:
        saved = _load(folder)

        def field(name: str, read: Callable[[Any], Value]) -> Value:
            try:
                return read(saved[name])
            except (KeyError, TypeError, ValueError):
                raise FwberkeleyError(
                    f"{folder / MANIFEST} is damaged, or is not a fwberkeley model's manifest: its '{name}' is "
                    f"{'wrong' if name in saved else 'missing'}. Copy the model again, or retrain it."
                ) from None

        if field("format", index) > MODEL_FORMAT:
            raise FwberkeleyError(
                f"{folder} has model format {saved['format']}, which is newer than the format {MODEL_FORMAT} "
                "that this fwberkeley reads. Upgrade fwberkeley."
            )
        return cls(
            method=field("method", Method),
            tagger=field("tagger", Tagger),
            phrases=field("phrases", lambda names: list(map(Kind, _typed(names, list)))),
            cycles=field("cycles", index),
            seed=field("seed", index),
            engine=field("engine", Engine),
            dev_f1=field("dev_f1", lambda scores: _typed(scores, dict)),
            provenance=field("provenance", lambda facts: _typed(facts, dict)),
            files=field("files", _file_hashes),
        )


def _load(folder: Path) -> dict[str, Any]:
    check_whole(folder)
    try:
        return _typed(json.loads((folder / MANIFEST).read_bytes()), dict)
    except FileNotFoundError:
        raise FwberkeleyError(f"{folder} is not a model folder: it has no {MANIFEST}.") from None
    except (ValueError, TypeError):
        raise FwberkeleyError(f"{folder / MANIFEST} is cut off, or is not a fwberkeley model's manifest.") from None


def _file_hashes(saved: object) -> dict[str, str]:
    hashes = {Path(name).name: _typed(sha256, str) for name, sha256 in _typed(saved, dict).items()}
    if BASELINE_GRAMMAR not in hashes or not all(hashes.values()):
        raise ValueError(saved)
    return hashes


def _typed(value: object, expected: type[Value]) -> Value:
    if not isinstance(value, expected):
        raise TypeError(value)
    return value


def files_of_model(folder: Path) -> set[str]:
    """Return the names of the model's own files in a folder, or none if its manifest cannot be read."""
    try:
        return {MANIFEST, *Manifest.read(folder).files}
    except FwberkeleyError:
        return set()
