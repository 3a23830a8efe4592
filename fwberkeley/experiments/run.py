"""Run an experiment into a run folder."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from fwberkeley.corpora.loading import read_description
from fwberkeley.corpora.splits import PARTS, Parts
from fwberkeley.experiments.executors import job_executor
from fwberkeley.experiments.jobs import Output, run_jobs
from fwberkeley.experiments.plan import Plan, Settings
from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.experiments.report.page import write_report
from fwberkeley.experiments.steps import GRAMMAR, holding
from fwberkeley.grammar.jar.fetching import ensure_jar
from fwberkeley.grammar.options import FAST_ENGINE_HINT
from fwberkeley.models.provenance import trees_hash, versions
from fwberkeley.phrases.find import KIND_NAMES
from fwberkeley.support.errors import FwberkeleyError, require_extra
from fwberkeley.support.progress import log
from fwberkeley.support.reading import read_lines
from fwberkeley.support.workspace import exclusive
from fwberkeley.support.writing import check_output, copy_file, file_hash, write_json, write_lines
from fwberkeley.treebank.loading import Reading

RUN_FORMAT = 1
_RUN_FILE = "run.json"
_TREES_OF_A_LONG_RUN = 1000


def run_experiment(
    data: Path, output: Path, settings: Settings, reading: Reading, jobs: int, scheduler: str | None
) -> dict[str, Any]:
    sources = {part: data / f"{part}.mrg" for part in PARTS}
    if not all(source.is_file() for source in sources.values()):
        raise FwberkeleyError(f"{data} must hold train.mrg, dev.mrg and test.mrg, as `fwberkeley prepare` writes them.")
    folder = check_output(output, [*sources.values(), settings.rules, settings.extra_text], folder=True).resolve()
    parts = {part: reading.all(source) for part, source in sources.items()}
    settings = replace(settings, kinds=_kinds_present(parts, settings.kinds))
    if settings.encoder:
        require_extra("encoder", "transformers")
    if settings.engine == "berkeley" and len(parts["train"]) >= _TREES_OF_A_LONG_RUN:
        log.info(FAST_ENGINE_HINT)
    software = versions()
    ensure_jar()
    published = _open_run_folder(folder)
    with exclusive(folder, output):
        plan = Plan(*_copy_inputs(folder / "data", parts, settings))
        with job_executor(jobs, scheduler) as (executor, at_once):
            outcome = Outcome(
                parts, settings, plan, run_jobs(list(plan.jobs.values()), folder / "jobs", executor, at_once)
            )
        _publish(folder, plan, outcome, published)
        provenance = {
            "data": _describe_data(data, parts),
            "settings": _describe_settings(plan, outcome),
            "versions": software,
        }
        return write_report(outcome, provenance, RUN_FORMAT, folder)


def _kinds_present(parts: Parts, kinds: tuple[str, ...]) -> tuple[str, ...]:
    present = tuple(kind for kind in kinds if holding(parts["train"], kind) and holding(parts["test"], kind))
    if not present:
        raise FwberkeleyError("Train and test share no kind of function-word phrase. Do the trees use CTB's labels?")
    for kind in kinds:
        if kind not in present:
            log.warning("Leaving out %s: train or test has none.", KIND_NAMES[kind])
    return present


def _open_run_folder(folder: Path) -> list[str]:
    """Returns the trees and grammars that the last run published."""
    marker = folder / _RUN_FILE
    if not marker.exists():
        if folder.exists() and any(folder.glob("[!.]*")):
            raise FwberkeleyError(f"{folder} is not empty and is not a run folder. Choose another output.")
        folder.mkdir(exist_ok=True)
        write_json(marker, {"format": RUN_FORMAT, "published": []})
    try:
        saved = json.loads(marker.read_bytes())
        if saved["format"] > RUN_FORMAT:
            raise FwberkeleyError(
                f"{folder} has run format {saved['format']}, newer than {RUN_FORMAT}. Upgrade fwberkeley."
            )
        return list(saved["published"])
    except (ValueError, TypeError, KeyError):
        raise FwberkeleyError(f"{marker} is cut off, or is not a fwberkeley run's.") from None


def _copy_inputs(folder: Path, parts: Parts, settings: Settings) -> tuple[dict[str, Path], Settings]:
    """Workers read only the run folder, so that is all that a cluster has to share."""
    folder.mkdir(exist_ok=True)
    for part, trees in parts.items():
        write_lines(folder / f"{part}.mrg", trees)
    copies: dict[str, Any] = {
        name: folder / f"{name}.txt" for name in ("rules", "extra_text") if getattr(settings, name)
    }
    for name, copy in copies.items():
        write_lines(copy, (text for _, text in read_lines(getattr(settings, name))))
    return {part: folder / f"{part}.mrg" for part in PARTS}, replace(settings, **copies)


def _publish(folder: Path, plan: Plan, outcome: Outcome, earlier: list[str]) -> None:
    """Copy trees and grammars out of the jobs, and remove those of systems that this run no longer has."""
    copies: dict[str, Output] = {}
    for seed in plan.systems:
        within = "" if seed == outcome.settings.seeds[0] else f"seed-{seed}/"
        copies |= {f"trees/{within}{name}.mrg": system.trees for name, system in plan.systems[seed].items()}
        copies |= {f"grammars/{within}{name}.gr": grammar for name, grammar in plan.grammars[seed].items()}
    for file in [*folder.glob("trees/**/*.mrg"), *folder.glob("grammars/**/*.gr")]:
        if (name := file.relative_to(folder).as_posix()) in earlier and name not in copies:
            file.unlink()
    for name, output in copies.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        copy_file(outcome.path(output), folder / name)
    write_json(folder / _RUN_FILE, {"format": RUN_FORMAT, "published": list(copies)})


def _describe_data(data: Path, parts: Parts) -> dict[str, Any]:
    about = read_description(data)
    return {
        "source": about.get("source", data.resolve().name),
        "brackets": about.get("brackets", "as in the source"),
        "split": about.get("split"),
        "split seed": about.get("seed") if about.get("split") == "random" else None,
        **{f"{part} trees": len(trees) for part, trees in parts.items()},
        **{f"{part} SHA-256": trees_hash(trees) for part, trees in parts.items()},
        "test sentences also in train": len({t.words for t in parts["test"]} & {t.words for t in parts["train"]}),
    }


def _describe_settings(plan: Plan, outcome: Outcome) -> dict[str, Any]:
    described = {name: file_hash(v) if isinstance(v, Path) else v for name, v in vars(outcome.settings).items()}
    described |= {name: list(value) for name, value in described.items() if isinstance(value, tuple)}
    described |= {"cycles chosen": "set by the user", "gold tags": "given, except to the systems named words-*"}
    if plan.cycle_choice:
        chosen = json.loads(outcome.path(plan.cycle_choice / GRAMMAR).with_suffix(".json").read_bytes())
        by_cycle = [round(f1, 2) for f1 in chosen["dev_f1"].values()]
        described |= {"cycles": chosen["cycles"], "cycles chosen": "chosen on dev", "dev F1 by cycle": by_cycle}
    return described
