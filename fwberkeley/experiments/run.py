"""Run an experiment into a run folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fwberkeley.corpora.prepared import part_files
from fwberkeley.corpora.splits import Split, seen_in_training
from fwberkeley.experiments.outside import NamedFile, Outside
from fwberkeley.experiments.plan import Plan
from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.experiments.report.page import write_report
from fwberkeley.experiments.report.provenance import describe_run
from fwberkeley.experiments.run_folder import MODEL, check_inputs_stay, drafting_run
from fwberkeley.experiments.settings import Settings
from fwberkeley.experiments.steps import BOUNDARIES, TREES
from fwberkeley.function_phrases.find import KIND_NAMES, Kind, holding
from fwberkeley.function_phrases.mark import check_unmarked
from fwberkeley.grammar.jar.fetching import ensure_jar
from fwberkeley.grammar.options import FAST_ENGINE_HINT, Engine
from fwberkeley.scoring.gold import Gold
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import fingerprint
from fwberkeley.support.progress import log, muted
from fwberkeley.support.reading import read_lines
from fwberkeley.training.jobs import Results, run_side_by_side
from fwberkeley.training.recipe import Recipe
from fwberkeley.treebank.loading import TreeReader
from fwberkeley.workers.executors import job_executor
from fwberkeley.writing.checks import check_output
from fwberkeley.writing.drafts import check_whole
from fwberkeley.writing.files import copy_file, write_lines

_TREES_OF_A_LONG_RUN = 1000


def run_experiment(
    data: Path,
    output: Path,
    settings: Settings,
    boundaries: Sequence[NamedFile],
    systems: Sequence[NamedFile],
    reading: TreeReader,
    jobs: int,
    scheduler: str | None,
) -> dict[str, Any]:
    check_whole(data)
    sources = part_files(data)
    if not all(source.is_file() for source in sources.values()):
        raise FwberkeleyError(f"{data} must hold train.mrg, dev.mrg and test.mrg, as `fwberkeley prepare` writes them.")
    recipe = settings.recipe
    check_output(output, [*sources.values(), recipe.rules, recipe.extra_text], folder=True)
    split = {part: reading.all(source) for part, source in sources.items()}
    with muted():  # read again, as `evaluate` would read it
        split["test"] = [tree for tree in replace(reading, for_scoring=True).all(sources["test"]) if tree.words]
    for tree in split["train"]:
        check_unmarked(tree)
    if repeated := seen_in_training(split["test"], split["train"]):
        log.warning("%d test sentences are also in train, which flatters every system.", repeated)
    recipe = replace(recipe, kinds=_kinds_present(split, recipe.kinds))
    settings = replace(settings, train_sizes=_sizes_below(len(split["train"]), settings.train_sizes))
    gold = Gold(split["test"], reading.encoding, name=str(sources["test"]))
    outside = Outside.read(boundaries, systems, gold, recipe.kinds, reading.encoding)
    if recipe.engine == Engine.BERKELEY and len(split["train"]) >= _TREES_OF_A_LONG_RUN:
        log.info(FAST_ENGINE_HINT)
    ensure_jar()

    with drafting_run(output) as draft:
        root = output.resolve() / "jobs"
        inputs = _store_inputs(root / "inputs", _input_lines(split, recipe))
        outside_inputs = _store_inputs(root / "inputs", outside.files(split["test"]))
        recipe = replace(recipe, rules=inputs.get("rules.txt"), extra_text=inputs.get("extra_text.txt"))
        settings = replace(settings, recipe=recipe)
        plan = Plan(inputs | outside_inputs, settings, outside)
        with job_executor(jobs, scheduler) as (executor, at_once):
            results = run_side_by_side(plan.jobs(), root, executor, at_once)
        for name, source in _files_to_publish(plan, results, inputs).items():
            (draft.path / name).parent.mkdir(parents=True, exist_ok=True)
            copy_file(source, draft.path / name)
        outcome = Outcome(split, settings, outside, plan, results)
        report = write_report(outcome, describe_run(data, outcome), draft.path)
        check_inputs_stay([path for _, path in (*boundaries, *systems)], output, draft)
        return report


def _kinds_present(split: Split, kinds: tuple[Kind, ...]) -> tuple[Kind, ...]:
    present = tuple(kind for kind in kinds if holding(split["train"], kind) and holding(split["test"], kind))
    if not present:
        raise FwberkeleyError("Train and test share no kind of function-word phrase. Do the trees use CTB's labels?")
    for kind in kinds:
        if kind not in present:
            log.warning("Leaving out %s: train or test has none.", KIND_NAMES[kind])
    return present


def _sizes_below(trees: int, sizes: tuple[int, ...]) -> tuple[int, ...]:
    if sizes and (sizes[-1] > trees or sizes[0] == trees):
        raise FwberkeleyError(
            f"--train-sizes must be below the {trees} trees of train.mrg, which always end the curve."
        )
    return tuple(size for size in sizes if size < trees)


def _input_lines(split: Split, recipe: Recipe) -> dict[str, list[str]]:
    contents = {f"{part}.mrg": list(map(str, trees)) for part, trees in split.items()}
    for name, path in (("rules.txt", recipe.rules), ("extra_text.txt", recipe.extra_text)):
        if path:
            contents[name] = [text for _, text in read_lines(path)]
    return contents


def _store_inputs(folder: Path, contents: dict[str, list[str]]) -> dict[str, Path]:
    """Workers read only the run folder, so that is all that a cluster has to share."""
    stored = {}
    for name, lines in contents.items():
        path = stored[name] = folder / fingerprint(lines) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        write_lines(path, lines)
    return stored


def _files_to_publish(plan: Plan, results: Results, inputs: dict[str, Path]) -> dict[str, Path]:
    files = {f"data/{path.name}": path for path in inputs.values()}
    files |= {f"{MODEL}/{path.name}": path for path in results.folders[plan.model].iterdir()}
    for seed in plan.seeds:
        within = "" if seed is plan.seeds[0] else f"seed-{seed.seed}/"
        for name, system in seed.systems.items():
            files[f"trees/{within}{name}.mrg"] = results.resolve(system.parsing / TREES)
            if system.tagging:
                tagger = name.replace("splice-", "", 1)
                files[f"boundaries/{within}{tagger}.bieo"] = results.resolve(system.tagging / BOUNDARIES)
        for name, grammar in seed.grammars.items():
            files[f"grammars/{within}{name}.gr"] = results.resolve(grammar)
    return files
