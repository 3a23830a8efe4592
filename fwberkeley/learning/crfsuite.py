"""Train and run a linear-chain CRF."""

import threading
from collections.abc import Iterable
from pathlib import Path

import pycrfsuite

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import Report, progress
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.writing.files import write_bytes

Features = list[list[str]]


class _ReportingTrainer(pycrfsuite.Trainer):
    report: Report
    iterations: int

    def message(self, message: str) -> None:
        # Running Python here is also what lets Ctrl-C through.
        if message.startswith("***** Iteration #"):
            done = int(message.split("#")[1].split()[0])
            self.report(done / self.iterations, f"iteration {done}/{self.iterations}")


def train_crf(
    examples: Iterable[tuple[Features, list[str]]],
    path: Path,
    title: str,
    iterations: int,
    penalties: tuple[float, float] = (0.05, 0.2),
) -> None:
    """Train a CRF with L-BFGS and write it to `path`. `penalties` are the coefficients of L1 and L2 regularisation."""
    l1, l2 = penalties
    trainer = _ReportingTrainer(
        "lbfgs", {"c1": l1, "c2": l2, "max_iterations": iterations, "feature.possible_transitions": True}
    )
    with progress(title) as report, scratch_folder() as scratch:
        trainer.report, trainer.iterations = report, iterations
        for features, labels in examples:
            trainer.append(features, labels)
        draft = scratch / "model"
        trainer.train(str(draft))
        # CRFsuite does not report a failed write, but its header holds the size that the file should have.
        content = draft.read_bytes() if draft.exists() else b""
        if not content or int.from_bytes(content[4:8], "little") != len(content):
            raise FwberkeleyError(f"Could not write a CRF model in {scratch}. Is that disk full?")
        write_bytes(path, content)


class Crf:
    """A trained CRF, which several threads may share."""

    def __init__(self, content: bytes) -> None:
        self._content = content  # the tagger points into this
        self._tagger, self._busy = pycrfsuite.Tagger(), threading.Lock()
        self._tagger.open_inmemory(self._content)

    def labels(self, features: Features) -> list[str]:
        with self._busy:
            return self._tagger.tag(features)
