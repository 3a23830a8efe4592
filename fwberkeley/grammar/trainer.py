"""Train a `.gr` with either engine, going on from whatever an earlier run finished."""

from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path

from fwberkeley.grammar.engines import trainer_of
from fwberkeley.grammar.options import FEWEST_PRODUCT_CYCLES, TrainerOptions
from fwberkeley.grammar.training_run import Corpus, FinishedCycle, TrainingRun
from fwberkeley.support.progress import log, progress
from fwberkeley.workers.threads import CoreShare


def train_grammar(corpus: Corpus, options: TrainerOptions, work: Path, name: str, threads: CoreShare) -> Path:
    """Train a grammar, and return its path among the checkpoints in `work`. `name` labels the progress bar."""
    for cycle in finished_cycles(corpus, options, work, name, threads):
        last = cycle
    return last.grammar()


def train_best_grammar(
    corpus: Corpus, options: TrainerOptions, work: Path, name: str, threads: CoreShare, dev_f1: Callable[[Path], float]
) -> tuple[Path, dict[int, float]]:
    """Train until a cycle, from the second on, is no better on dev. Return the best grammar and each cycle's F1."""
    scores: dict[int, float] = {}
    grammars: dict[int, Path] = {}
    with closing(finished_cycles(corpus, options, work, name, threads)) as finished:
        for cycle, grammar in finished:
            if cycle < FEWEST_PRODUCT_CYCLES:
                continue
            grammars[cycle] = grammar()
            scores[cycle] = dev_f1(grammars[cycle])
            log.info("%s, cycle %d: F1 %.2f on dev.", name, cycle, scores[cycle])
            if best_cycle(scores) != cycle:
                break
    return grammars[best_cycle(scores)], scores


def best_cycle(scores: dict[int, float]) -> int:
    return max(scores, key=lambda cycle: scores[cycle])


def finished_cycles(
    corpus: Corpus, options: TrainerOptions, work: Path, name: str, threads: CoreShare
) -> Generator[FinishedCycle, None, None]:
    """Train, and yield each cycle as it ends."""
    with progress(f"Training {name}") as report:
        yield from trainer_of(options.engine)(TrainingRun(corpus, options, work, threads, report))
