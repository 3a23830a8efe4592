"""Our comparisons over all sentences."""

from collections.abc import Iterator

from fwberkeley.experiments.report.comparison import ORACLE_NOTE, compare
from fwberkeley.experiments.report.measured import pooled
from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.experiments.report.table import Table
from fwberkeley.experiments.systems import system_name
from fwberkeley.methods.guided import Given
from fwberkeley.scoring.boundaries import nested_phrase_counts
from fwberkeley.scoring.brackets import tag_counts
from fwberkeley.scoring.counts import percent

INPUT_NAMES = {Given.TAGS: "Gold tags", Given.WORDS: "Words alone"}


def headline_tables(outcome: Outcome) -> list[Table]:
    return [_with_gold_tags(outcome), _from_words(outcome)]


def further_tables(outcome: Outcome) -> Iterator[Table]:
    for table_of in (_against_guided, _with_our_tags, _what_the_grammar_adds, _nested_phrases):
        yield table_of(outcome)


def _general_systems(outcome: Outcome, given: Given) -> list[str]:
    """The baseline comes first. An outside parser is among those with gold tags, whether or not it had them."""
    names = [name for name, system in outcome.systems.items() if system.kind is None and system.given == given]
    return list(dict.fromkeys([*names, *outcome.outside_parsers])) if given == Given.TAGS else names


def _with_gold_tags(outcome: Outcome) -> Table:
    note = f"Splicing is the paper's, here with one grammar for all kinds; guided parsing is ours. {ORACLE_NOTE}"
    table = Table("all-sentences", "All sentences, gold tags given", note + outcome.outside_note)
    compare(table, outcome, _general_systems(outcome, Given.TAGS))
    compare(table, outcome, ["baseline", "splice-oracle"], without=outcome.kinds)
    return table


def _from_words(outcome: Outcome) -> Table:
    note = "No gold tags. Tag accuracy leaves out punctuation."
    table = Table("words-alone", "All sentences, from words alone", note + outcome.outside_note)
    for name, row in compare(table, outcome, _general_systems(outcome, Given.WORDS)).items():
        if outcome.systems[name].gives_tags:
            row["Tag accuracy"] = pooled(outcome.measure(outcome.trees(name), tag_counts)).recall
    return table


def _against_guided(outcome: Outcome) -> Table:
    note = "Gains are over guided parsing without an encoder, with the same input."
    table = Table("against-guided", "Outside parsers against ours", note)
    for given in Given:
        guided = system_name("guided", given=given)
        parsers = [name for name in outcome.outside_parsers if outcome.systems[name].given == given]
        if parsers and guided in outcome.systems:
            compare(table, outcome, [guided, *parsers], heading={"Input": INPUT_NAMES[given]})
    return table


def _with_our_tags(outcome: Outcome) -> Table:
    note = "What guiding adds once the better tags are accounted for."
    table = Table("predicted-tags", "All sentences, with our predicted tags", note)
    compare(table, outcome, ["words-baseline-our-tags", "words-guided"])
    return table


def _what_the_grammar_adds(outcome: Outcome) -> Table:
    note = "The span model alone never asks the grammar. Its threshold is set on dev, like the guided weights."
    table = Table("grammar-gain", "What the grammar adds to the span model", note)
    for pair in (("span-alone", "guided"), ("span-alone-encoder", "guided-encoder")):
        for given in Given:
            names = [system_name(base, given=given) for base in pair]
            compare(table, outcome, names, heading={"Input": INPUT_NAMES[given]})
    return table


def _nested_phrases(outcome: Outcome) -> Table:
    note = "Every function-word phrase in each system's trees, with gold tags. Errors are 100 less F1."
    table = Table("nested-phrases", "Function-word phrases, nested ones too", note)
    first, *others = _general_systems(outcome, Given.TAGS)
    baseline = outcome.measure(outcome.trees(first), nested_phrase_counts)
    table.add_scores({"System": outcome.systems[first].title}, baseline)
    errors_before = 100 - pooled(baseline).f1
    for name in others:
        measured = outcome.measure(outcome.trees(name), nested_phrase_counts)
        row = table.add_scores({"System": outcome.systems[name].title}, measured, baseline)
        errors_after = 100 - pooled(measured).f1
        row["Fewer errors, %"] = percent(errors_before - errors_after, errors_before)
    return table
