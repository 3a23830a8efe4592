"""Run an experiment into a run folder, whose marker, `run.json`, lists the files that are ours to replace."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from fwberkeley.corpora.prepared import part_files
from fwberkeley.corpora.splits import Split, seen_in_training
from fwberkeley.experiments.outside import OutsideSystems
from fwberkeley.experiments.plan import PACKED_TRAIN, ExperimentPlan
from fwberkeley.experiments.report.page import write_report
from fwberkeley.experiments.report.scores import FinishedRun
from fwberkeley.experiments.settings import Settings
from fwberkeley.experiments.steps import BOUNDARIES, TREES
from fwberkeley.function_phrases.find import KIND_NAMES, Kind, holding
from fwberkeley.function_phrases.mark import check_unmarked
from fwberkeley.grammar.jar.fetching import ensure_jar
from fwberkeley.grammar.options import FAST_ENGINE_HINT, Engine
from fwberkeley.models.manifest import MANIFEST
from fwberkeley.scoring.gold import Gold
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import file_hash, fingerprint
from fwberkeley.support.progress import log, muted
from fwberkeley.support.reading import read_lines
from fwberkeley.training.costs import DataSize
from fwberkeley.training.held_out import HeldOut, usable_text
from fwberkeley.training.jobs import FinishedJobs
from fwberkeley.training.recipe import Recipe
from fwberkeley.training.scheduler import run_jobs
from fwberkeley.treebank.folders import JSON_SUFFIXES
from fwberkeley.treebank.loading import TreeReader
from fwberkeley.treebank.packed import pack
from fwberkeley.writing.drafts import Draft, check_whole, drafting, inspecting
from fwberkeley.writing.files import check_output, write_bytes, write_json, write_lines

RUN_FORMAT = 1
_MARKER, _MODEL, _RESULTS = "run.json", "model", "results.json"
_TREES_OF_A_LONG_RUN = 1000


def run_experiment(
    data: Path, output: Path, settings: Settings, reader: TreeReader, jobs: int, scheduler: str | None
) -> dict[str, Any]:
    """Run the jobs that `output` lacks, write the report, and return what `results.json` holds."""
    check_whole(data)
    sources = {part: _in_any_notation(file) for part, file in part_files(data).items()}
    if not all(source.is_file() for source in sources.values()):
        raise FwberkeleyError(f"{data} must hold train.mrg, dev.mrg and test.mrg, as `fwberkeley prepare` writes them.")
    recipe = settings.recipe
    check_output(output, [*sources.values(), recipe.rules, recipe.extra_text], folder=True)
    split = {part: reader.all(source) for part, source in sources.items()}
    with muted():  # read again, as `evaluate` would read it
        split["test"] = [tree for tree in replace(reader, for_scoring=True).all(sources["test"]) if tree.words]
    for tree in split["train"]:
        check_unmarked(tree)
    if repeated := seen_in_training(split["test"], split["train"]):
        log.warning("%d test sentences are also in train, which flatters every system.", repeated)
    recipe = replace(recipe, kinds=_kinds_present(split, recipe.kinds))
    settings = replace(settings, recipe=recipe, train_sizes=_sizes_below(len(split["train"]), settings.train_sizes))
    gold = Gold(split["test"], reader.encoding, name=str(sources["test"]))
    outside = OutsideSystems.read(settings, gold, reader.encoding)
    if recipe.engine == Engine.BERKELEY and len(split["train"]) >= _TREES_OF_A_LONG_RUN:
        log.info(FAST_ENGINE_HINT)
    ensure_jar()

    with _drafting_run(output) as draft:
        root = output.resolve() / "jobs"
        inputs = _store_inputs(root / "inputs", _input_lines(split, recipe))
        outside_inputs = _store_inputs(root / "inputs", outside.files(split["test"]))
        recipe = replace(recipe, rules=inputs.get("rules.txt"), extra_text=inputs.get("extra_text.txt"))
        settings = replace(settings, recipe=recipe)
        packed = inputs["train.mrg"].with_name(PACKED_TRAIN)
        write_bytes(packed, pack(split["train"]))
        size = DataSize.of(split["train"], max(split["dev"], split["test"], key=len))
        plan = ExperimentPlan({**inputs, **outside_inputs, PACKED_TRAIN: packed}, settings, outside, size)
        finished = run_jobs(plan.jobs(), root, jobs, scheduler, is_experiment=True)
        for name, source in _files_to_publish(plan, finished, inputs).items():
            (draft.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, draft.path / name)
        run = FinishedRun(split, settings, outside, plan, finished)
        report = {"format": RUN_FORMAT, **write_report(run, data, draft.path)}
        write_json(draft.path / _RESULTS, report)
        _check_inputs_stay(settings, output, draft)
        return report


def _in_any_notation(file: Path) -> Path:
    """Return a part's `.mrg` or, if there is none, the file of that name in another notation."""
    others = (file.with_suffix(suffix) for suffix in (".gold_conll", ".v4_gold_conll", *JSON_SUFFIXES))
    return next(filter(Path.is_file, [file, *others]), file)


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
    if recipe.rules:
        contents["rules.txt"] = [text for _, text in read_lines(recipe.rules)]
    if recipe.extra_text:
        held_out = HeldOut({part: split[part] for part in ("dev", "test")})
        contents["extra_text.txt"] = usable_text(recipe.extra_text, held_out)
    return contents


def _store_inputs(folder: Path, contents: dict[str, list[str]]) -> dict[str, Path]:
    """Write each input under the hash of its lines, and return the paths by name.

    Workers then read only the run folder, so that is all that a cluster has to share.
    """
    stored = {}
    for name, lines in contents.items():
        path = stored[name] = folder / fingerprint(lines) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        write_lines(path, lines)
    return stored


def _files_to_publish(plan: ExperimentPlan, finished: FinishedJobs, inputs: dict[str, Path]) -> dict[str, Path]:
    """Map each name in the run folder to the job's file that is copied there."""
    files = {f"data/{path.name}": path for path in inputs.values()}
    files |= {f"{_MODEL}/{path.name}": path for path in finished.files_of(plan.model)}
    for seed in plan.seeds:
        within = "" if seed is plan.seeds[0] else f"seed-{seed.seed}/"
        for name, system in seed.systems.items():
            files[f"trees/{within}{name}.mrg"] = finished.resolve(system.parsing / TREES)
            if system.tagging:
                tagger = name.replace("splice-", "", 1)
                files[f"boundaries/{within}{tagger}.bieo"] = finished.resolve(system.tagging / BOUNDARIES)
        for name, grammar in seed.grammars.items():
            files[f"grammars/{within}{name}.gr"] = finished.resolve(grammar)
    return files


@contextmanager
def _drafting_run(folder: Path) -> Iterator[Draft]:
    """Yield a draft of the run folder. Only `jobs/` changes in place; all else is replaced when the run ends."""
    with inspecting(folder):
        is_new = not (folder / _MARKER).exists()
        if is_new and any(folder.glob("[!.]*")):
            raise FwberkeleyError(f"{folder} is not empty and is not a run folder. Choose another output.")
    if is_new:
        with drafting(folder, folder=True) as draft:
            _write_marker(draft.path)
    with drafting(folder, folder=True) as draft:
        published, model_hash = _read_marker(folder)
        if any((folder / _MODEL).glob("[!.]*")) and (model_hash is None or model_hash != _model_hash(folder)):
            raise FwberkeleyError(f"{folder / _MODEL} holds something that this run did not write. Move it away.")
        draft.outdated = {*published, *_table_files(folder)}
        yield draft
        _write_marker(draft.path)


def _check_inputs_stay(settings: Settings, folder: Path, draft: Draft) -> None:
    """Refuse to publish the draft if that would change an outside system's file in the run folder."""
    for _, path in (*settings.boundaries, *settings.systems):
        if not path.is_file() or not path.resolve().is_relative_to(folder.resolve()):
            continue
        name = path.resolve().relative_to(folder.resolve())
        new = draft.path / name
        changes = file_hash(new) != file_hash(path) if new.exists() else name.as_posix() in draft.outdated
        if changes:
            raise FwberkeleyError(
                f"This run would replace its input {path}. Move that out of {folder}, and run again: the finished "
                "jobs are kept."
            )


def _write_marker(draft: Path) -> None:
    published = sorted(file.relative_to(draft).as_posix() for file in draft.rglob("*") if file.is_file())
    write_json(draft / _MARKER, {"format": RUN_FORMAT, "published": published, "model": _model_hash(draft)})


def _read_marker(folder: Path) -> tuple[list[str], str | None]:
    """Return the names of the files that the last run published, and the hash of its model's manifest."""
    try:
        saved = json.loads((folder / _MARKER).read_bytes())
        if saved["format"] > RUN_FORMAT:
            raise FwberkeleyError(
                f"{folder} has run format {saved['format']}, newer than {RUN_FORMAT}. Upgrade fwberkeley."
            )
        return list(saved["published"]), saved.get("model")
    except (ValueError, TypeError, KeyError):
        raise FwberkeleyError(f"{folder / _MARKER} is cut off, or is not a fwberkeley run's.") from None


def _model_hash(folder: Path) -> str | None:
    manifest = folder / _MODEL / MANIFEST
    return file_hash(manifest) if manifest.is_file() else None


def _table_files(folder: Path) -> list[str]:
    """Name the files of the tables in `results.json`. The first release's marker does not list them."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        names = json.loads((folder / _RESULTS).read_bytes())["tables"]
        return [f"tables/{name}.{suffix}" for name in names for suffix in ("csv", "tex")]
    return []
