"""Train a `.gr` with either engine, going on from whatever an earlier run finished."""

import tempfile
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from fwberkeley.grammar.jar.checkpoints import Checkpoints
from fwberkeley.grammar.jar.flags import read_flags
from fwberkeley.grammar.jar.jvm import Classes
from fwberkeley.grammar.jar.run import Run
from fwberkeley.grammar.jar.stock_trainer import train_stock
from fwberkeley.grammar.options import FAST_ENGINE_HINT, FEWEST_PRODUCT_CYCLES, TrainerOptions
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import Report, log, progress
from fwberkeley.support.workspace import workspace
from fwberkeley.support.writing import copy_file, file_hash, fingerprint, require_space, write_lines
from fwberkeley.treebank.tree import SpanTree

# A run is long if it is on course to take this much, judged once a tenth of that has passed.
_LONG_RUN_SECONDS = 120
_fast_engine_mentioned = False


@dataclass(frozen=True)
class TrainedGrammar:
    """`dev_f1` has the score of each cycle that was tried, if the number of cycles was chosen on dev data."""

    cycles: int
    dev_f1: dict[int, float]


def train_grammar_file(
    trees: Iterable[SpanTree] | Path,
    output: Path,
    options: TrainerOptions,
    *,
    threads: int = 1,
    judge: Callable[[Path], float] | None = None,
) -> TrainedGrammar:
    """With a `judge`, score each cycle from the second on, stop at the first that is no better, and keep the best.

    A path stands for a corpus that the jar reads by itself, under a `-treebank` flag other than `SINGLEFILE`.
    """
    with (
        workspace(output) as work,
        tempfile.TemporaryDirectory(prefix="fwberkeley-", ignore_cleanup_errors=True) as scratch,
    ):
        classes = Classes()
        flags = read_flags(classes, options)
        if options.engine == "fast" and flags.irregular:
            raise FwberkeleyError(f"The fast engine cannot honour {flags.irregular[0]}. Use --engine berkeley.")
        corpus = trees if isinstance(trees, Path) else Path(scratch, "trees.mrg")
        if not isinstance(trees, Path):
            write_lines(corpus, trees)
            require_space(work, _space_needed(corpus, flags.cycles))
        # The number of cycles is left out, since a longer run passes through the same checkpoints.
        key = corpus.is_file() and file_hash(corpus), options.engine, options.seed, options.flags
        checkpoints = Checkpoints(work / fingerprint(key))
        checkpoints.folder.mkdir(exist_ok=True)

        best, scores = flags.cycles, dict[int, float]()
        with progress(f"Training {output.name}") as report:
            if options.engine == "berkeley" and not flags.irregular:
                report = _mentioning_fast_engine(report)
            done = 0 if flags.irregular else checkpoints.finished(flags.cycles)
            run = Run(classes, flags, corpus, Path(scratch), checkpoints, done, threads, report)
            with closing(_cycles(run, options.engine)) as finished:
                for cycle in finished:
                    if judge and cycle >= FEWEST_PRODUCT_CYCLES:
                        scores[cycle] = judge(checkpoints.grammar(cycle))
                        log.info("%s, cycle %d: F1 %.2f on dev.", output.name, cycle, scores[cycle])
                        best = max(scores, key=scores.__getitem__)
                        if best != cycle:
                            break
        copy_file(checkpoints.grammar(best), output)
    return TrainedGrammar(best, scores)


def _cycles(run: Run, engine: str) -> Generator[int, None, None]:
    if run.done:
        log.info("Resuming after cycle %d, which an earlier run finished.", run.done)
    yield from range(1, run.done + 1)
    if run.done == run.flags.cycles > 0:
        return
    if engine == "fast" and run.flags.cycles:  # without cycles there is no EM to speed up
        from fwberkeley.grammar.jar.fast_trainer import train_fast

        yield from run.background.run(lambda: train_fast(run))
    else:
        yield from run.background.run(lambda: train_stock(run))


def _space_needed(corpus: Path, cycles: int) -> int:
    """A low estimate of all checkpoints and the output together, so that no run that would fit is refused."""
    return round(min(corpus.stat().st_size, 4 << 20) * 1.6**cycles / 2)


def _mentioning_fast_engine(report: Report) -> Report:
    started = time.monotonic()

    def reporting(done: float, status: str) -> None:
        global _fast_engine_mentioned
        elapsed = time.monotonic() - started
        if not _fast_engine_mentioned and elapsed > _LONG_RUN_SECONDS * max(done, 0.1):
            _fast_engine_mentioned = True
            log.info(FAST_ENGINE_HINT)
        report(done, status)

    return reporting
