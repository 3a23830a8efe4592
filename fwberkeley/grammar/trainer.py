"""Train a `.gr` with either engine, going on from whatever an earlier run finished."""

import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from pathlib import Path

from fwberkeley.grammar.engines import trainer_of
from fwberkeley.grammar.jar.flags import read_flags
from fwberkeley.grammar.jar.jvm import Classes
from fwberkeley.grammar.jar.training_run import Checkpoints, TrainingRun
from fwberkeley.grammar.options import FAST_ENGINE_HINT, FEWEST_PRODUCT_CYCLES, Engine, TrainerOptions
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import code_hash, file_hash, fingerprint
from fwberkeley.support.progress import Report, log, progress
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.workers.threads import CoreShare
from fwberkeley.writing.files import require_space, write_lines

Corpus = Iterable[SpanTree] | Path
"""Training trees, or a path that the jar reads by itself under a `-treebank` flag other than `SINGLEFILE`."""

# A run is long if it is on course to take this much, judged once a tenth of that has passed.
_LONG_RUN_SECONDS = 120
_fast_engine_mentioned = False


def train_grammar(corpus: Corpus, options: TrainerOptions, work: Path, name: str, threads: CoreShare) -> Path:
    """Train a grammar, and return its path among the checkpoints in `work`. `name` labels the progress bar."""
    grammars = dict(_finished_cycles(corpus, options, work, name, threads))
    return grammars[max(grammars)]


def train_best_grammar(
    corpus: Corpus, options: TrainerOptions, work: Path, name: str, threads: CoreShare, dev_f1: Callable[[Path], float]
) -> tuple[Path, dict[int, float]]:
    """Train until a cycle, from the second on, is no better on dev. Return the best grammar and each cycle's F1."""
    scores: dict[int, float] = {}
    grammars: dict[int, Path] = {}
    with closing(_finished_cycles(corpus, options, work, name, threads)) as finished:
        for cycle, grammar in finished:
            if cycle < FEWEST_PRODUCT_CYCLES:
                continue
            grammars[cycle], scores[cycle] = grammar, dev_f1(grammar)
            log.info("%s, cycle %d: F1 %.2f on dev.", name, cycle, scores[cycle])
            if best_cycle(scores) != cycle:
                break
    return grammars[best_cycle(scores)], scores


def best_cycle(scores: dict[int, float]) -> int:
    return max(scores, key=lambda cycle: scores[cycle])


def _finished_cycles(
    corpus: Corpus, options: TrainerOptions, work: Path, name: str, threads: CoreShare
) -> Generator[tuple[int, Path], None, None]:
    """Train, and yield the number and grammar of each finished cycle, those of an earlier run included."""
    classes = Classes()
    flags = read_flags(classes, options)
    if options.engine != Engine.BERKELEY and flags.irregular:
        raise FwberkeleyError(f"The {options.engine} engine cannot honour {flags.irregular[0]}. Use --engine berkeley.")
    with scratch_folder() as scratch:
        if isinstance(corpus, Path):
            trees = corpus
        else:
            trees = scratch / "trees.mrg"
            write_lines(trees, corpus)
            require_space(work, _space_needed(trees, flags.cycles))
        checkpoints = Checkpoints(work / _checkpoint_key(trees, options), classes)
        checkpoints.folder.mkdir(exist_ok=True)
        done = 0 if flags.irregular else checkpoints.finished(flags.cycles)
        with progress(f"Training {name}") as report:
            if options.engine == Engine.BERKELEY and not flags.irregular:
                report = _mentioning_fast_engine(report)
            if done:
                log.info("Resuming after cycle %d, which an earlier run finished.", done)
                yield from ((cycle, checkpoints.grammar(cycle)) for cycle in range(1, done + 1))
                if done == flags.cycles:
                    return
            engine = options.engine if flags.cycles else Engine.BERKELEY  # without cycles there is no EM to speed up
            run = TrainingRun(classes, flags, trees, scratch, checkpoints, done, threads, report)
            yield from run.cycles_of(trainer_of(engine))


def _checkpoint_key(trees: Path, options: TrainerOptions) -> str:
    """Return the name of a run's checkpoint folder. It ignores the number of cycles, so a longer run can reuse it."""
    key = [trees.is_file() and file_hash(trees), options.engine, options.seed, options.flags]
    if options.engine != Engine.BERKELEY:  # the jar's grammars are the same under any version of our code
        key.append(code_hash())
    return fingerprint(key)


def _space_needed(trees: Path, cycles: int) -> int:
    """Estimate the bytes of all checkpoints and the output. It errs low, so that no run that would fit is refused."""
    return round(min(trees.stat().st_size, 4 << 20) * 1.6**cycles / 2)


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
