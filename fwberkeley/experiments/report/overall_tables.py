"""The tables that compare systems on all sentences, and show where they go wrong."""

from statistics import fmean

from fwberkeley.experiments.report.scores import FinishedRun, means, pooled
from fwberkeley.experiments.report.table import ORACLE_NOTE, Row, Table, add_systems
from fwberkeley.experiments.systems import constrained_name, system_name
from fwberkeley.methods.guided import Given
from fwberkeley.scoring.boundaries import nested_phrase_counts
from fwberkeley.scoring.brackets import tag_counts
from fwberkeley.scoring.counts import percent, total
from fwberkeley.scoring.errors import Errors, length_bands

_INPUTS = {Given.TAGS: "Gold tags", Given.WORDS: "Words alone"}


def summary_table(run: FinishedRun) -> Table:
    """Return the few scores that open the report."""
    table = Table("summary", "Headline scores", "Labelled bracket F1 on test. The sections below have the rest.")
    for name in run.present(
        ["baseline", "splice-oracle", *run.splices(), "guided", "guided-encoder", *run.outside_parsers]
    ):
        row: Row = {"System": run.systems[name].title}
        for each in run.present([name, system_name(name, given=Given.WORDS)]):
            *_, row[_INPUTS[run.systems[each].given]] = means(run.bracket_scores(each))
        table.rows.append(row)
    return table


def headline_tables(run: FinishedRun) -> list[Table]:
    return [_with_gold_tags(run), _from_words(run)]


def further_tables(run: FinishedRun) -> list[Table]:
    return [
        _against_splicing(run),
        _against_guided(run),
        _with_our_tags(run),
        _what_the_grammar_adds(run),
        _nested_phrases(run),
    ]


def _general_systems(run: FinishedRun, given: Given) -> list[str]:
    """Name the systems for all sentences with this input, the baseline first.

    An outside parser is always listed with those that have gold tags, whether or not it had them.
    """
    names = [name for name, system in run.systems.items() if system.kind is None and system.given == given]
    return list(dict.fromkeys([*names, *run.outside_parsers])) if given == Given.TAGS else names


def _with_gold_tags(run: FinishedRun) -> Table:
    note = f"Splicing is the paper's, with one grammar for all kinds. Constraints and guiding are ours. {ORACLE_NOTE}"
    table = Table("all-sentences", "All sentences, gold tags given", note + run.outside_note)
    add_systems(table, run, _general_systems(run, Given.TAGS))
    add_systems(table, run, ["baseline", "splice-oracle"], without=run.kinds)
    return table


def _from_words(run: FinishedRun) -> Table:
    note = "No gold tags. Tag accuracy leaves out punctuation."
    table = Table("words-alone", "All sentences, from words alone", note + run.outside_note)
    for name, row in add_systems(table, run, _general_systems(run, Given.WORDS)).items():
        if run.systems[name].gives_tags:
            row["Tag accuracy"] = pooled(run.measure(run.trees(name), tag_counts)).recall
    return table


def _against_splicing(run: FinishedRun) -> Table:
    note = (
        "Each pair has the same boundaries, and the gain is over the splice. Constraints only rule trees out of the "
        "plain baseline grammar's chart, on the fast engine. Where they too lose to the baseline, the boundaries are "
        "at fault."
    )
    table = Table("constraints", "The same boundaries, spliced and as constraints", note)
    for name in _general_systems(run, Given.TAGS):
        if name.startswith("splice-"):
            add_systems(table, run, [name, constrained_name(name)])
    return table


def _against_guided(run: FinishedRun) -> Table:
    note = "Gains are over guided parsing without an encoder, with the same input."
    table = Table("against-guided", "Outside parsers against ours", note)
    for given in Given:
        guided = system_name("guided", given=given)
        parsers = [name for name in run.outside_parsers if run.systems[name].given == given]
        if parsers and guided in run.systems:
            add_systems(table, run, [guided, *parsers], Input=_INPUTS[given])
    return table


def _with_our_tags(run: FinishedRun) -> Table:
    note = "What guiding adds once the better tags are accounted for."
    table = Table("predicted-tags", "All sentences, with our predicted tags", note)
    add_systems(table, run, ["words-baseline-our-tags", "words-guided"])
    return table


def _what_the_grammar_adds(run: FinishedRun) -> Table:
    note = "The span model alone never asks the grammar. Its threshold is set on dev, like the guided weights."
    table = Table("grammar-gain", "What the grammar adds to the span model", note)
    for pair in (("span-alone", "guided"), ("span-alone-encoder", "guided-encoder")):
        for given in Given:
            names = [system_name(base, given=given) for base in pair]
            add_systems(table, run, names, Input=_INPUTS[given])
    return table


def _nested_phrases(run: FinishedRun) -> Table:
    note = "Every function-word phrase in each system's trees, with gold tags. Errors are 100 less F1."
    table = Table("nested-phrases", "Function-word phrases, nested ones too", note)
    first, *others = _general_systems(run, Given.TAGS)
    baseline = run.measure(run.trees(first), nested_phrase_counts)
    table.add_scores({"System": run.systems[first].title}, baseline)
    errors_before = 100 - pooled(baseline).f1
    for name in others:
        counts = run.measure(run.trees(name), nested_phrase_counts)
        row = table.add_scores({"System": run.systems[name].title}, counts, baseline)
        errors_after = 100 - pooled(counts).f1
        row["Fewer errors, %"] = percent(errors_before - errors_after, errors_before)
    return table


def errors_by_system(run: FinishedRun) -> dict[str, Errors]:
    """Analyse the first seed's errors of each system for all sentences. Those with gold tags come first."""
    names = [name for given in Given for name, each in run.systems.items() if not each.kind and each.given == given]
    return {name: Errors.of_trees(run.gold, run.bracket_scores(name)[0], run.trees(name)[0]) for name in names}


def error_tables(run: FinishedRun, errors: dict[str, Errors]) -> list[Table]:
    bands = length_bands([len(tree) for tree in run.gold])
    sizes = ", ".join(str(len(sentences)) for sentences in bands.values())
    note = f"By the number of words, punctuation included. The columns have {sizes} sentences."
    by_length = Table("by-length", "F1 by sentence length", note)
    note = (
        "Nested ones too, with the first seed. A phrase has a wrong end if it is built on the right word and has the "
        "other end right. It has a wrong label if the other tree has a different node over the same words."
    )
    by_mistake = Table("phrase-errors", "Wrong function-word phrases", note)
    for name, analysis in errors.items():
        system, counts = run.systems[name], run.bracket_scores(name)
        heading: Row = {"Input": _INPUTS[system.given], "System": system.title}
        scores = {band: fmean(total(seed[i] for i in each).f1 for seed in counts) for band, each in bands.items()}
        by_length.rows.append(heading | scores)
        by_mistake.rows.append(heading | {each.capitalize(): count for each, count in analysis.by_mistake.items()})
    return [by_length, by_mistake]
