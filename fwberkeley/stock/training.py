"""The stock trainer's command line, on the fast engine."""

from pathlib import Path

from fwberkeley.grammar.jar.jvm import expect_little_work
from fwberkeley.grammar.numbered_trees import TreeFile
from fwberkeley.grammar.options import Engine, TrainerOptions
from fwberkeley.grammar.trainer import finished_cycles
from fwberkeley.grammar.training_run import Corpus
from fwberkeley.stock.command import StockCommand
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log
from fwberkeley.treebank.loading import TreeReader
from fwberkeley.workers.machine import cores
from fwberkeley.workers.threads import CoreShare, one_blas_thread
from fwberkeley.writing.drafts import drafting
from fwberkeley.writing.files import copy_file


def train_fast(command: StockCommand, jobs: int | None) -> None:
    """Write the grammar to `-out`, and each cycle's beside it under the stock trainer's name for it."""
    trees, output, treebank = map(command.value, ("-path", "-out", "-treebank"))
    if not trees or not output:
        raise FwberkeleyError("GrammarTrainer needs -path TREES and -out X.gr.")
    if treebank != "SINGLEFILE":
        raise FwberkeleyError(
            f"The fast engine cannot honour -treebank {treebank or 'WSJ, the default'}: only SINGLEFILE."
        )
    command.check_outputs()
    expect_little_work()
    flags = command.without("-path").without("-out").arguments
    options, threads = TrainerOptions(engine=Engine.FAST, flags=flags), CoreShare(cores(jobs))
    reader = TreeReader(command.encoding, function_labels="-keepFunctionLabels" in flags, for_training=True)
    corpus: Corpus = TreeFile(trees, reader) if Path(trees).is_file() else reader.stream(trees)
    with drafting(Path(output)) as draft, one_blas_thread():
        for cycle in finished_cycles(corpus, options, draft.work, Path(output).name, threads):
            grammar = cycle.grammar()
            if cycle.number:
                copy_file(grammar, Path(f"{output}_{cycle.number}_smoothing.gr"))
        draft.path.write_bytes(grammar.read_bytes())
    log.info("Wrote %s.", output)
