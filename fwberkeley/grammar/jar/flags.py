"""Check the stock trainer's flags, since the jar ends the process on a bad one, and read trees as the flags say."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fwberkeley.grammar.jar.jvm import Classes, JavaObject, calling_java
from fwberkeley.grammar.options import MOST_CYCLES, NO_TREES_LEFT, StockSettings, TrainerOptions
from fwberkeley.support.errors import FwberkeleyError

# With only these, every cycle is a plain split, merge and smooth, which can be resumed and sped up.
REGULAR_FLAGS = frozenset(
    "-SMcycles -randSeed -mergingPercentage -sep -splitMaxIt -splitMinIt -mergeMaxIt -mergeMinIt -smoothMaxIt -di "  # noqa: SIM905
    "-trfr -maxL -b -hor -ver -lowercase -rare -sm1 -sm2 -keepFunctionLabels -treebank".split()
)
# The stock trainer fails on other values of these, and a grammar that had one could not be used with the jar's tools.
_ANNOTATIONS = {
    "-b": ("binarization", ("LEFT", "RIGHT")),
    "-hor": ("horizontalMarkovization", ("-1", "0", "1", "2")),
    "-ver": ("verticalMarkovization", ("1", "2", "3")),
}
_OURS = {"-path": "give the trees as the first argument", "-out": "use -o"}


@dataclass(frozen=True)
class StockFlags:
    """Checked trainer flags. `values` is the jar's own `Options`; `irregular` has those not in `REGULAR_FLAGS`."""

    arguments: tuple[str, ...]
    values: JavaObject
    irregular: tuple[str, ...]

    @property
    def start_grammar(self) -> Path | None:
        return Path(self.arguments[self.arguments.index("-in") + 1]) if "-in" in self.irregular else None

    @property
    def settings(self) -> StockSettings:
        values = self.values
        counts = values.splitMaxIterations, values.mergeMaxIterations, values.smoothMaxIterations
        split, merge, smooth = (max(1, int(count)) for count in counts)
        return StockSettings(
            cycles=0 if values.baseline else int(values.numSplits),
            seed=int(values.randSeed),
            iterations=(split, merge, smooth),
            merged_share=float(values.mergingPercentage),
            merges_tags_apart=bool(values.separateMergingThreshold),
            share_of_trees=float(values.trainingFractionToKeep),
            most_words=int(values.maxSentenceLength),
            branches_left=str(values.binarization) == "RIGHT",
            horizontal=int(values.horizontalMarkovization),
            vertical=int(values.verticalMarkovization),
            lowercase=bool(values.lowercase),
            rare_limit=int(values.rare),
            unknown_word_prior=float(values.smoothingParameter1),
            rare_word_prior=float(values.smoothingParameter2),
        )


def fast_settings(options: TrainerOptions) -> StockSettings:
    """Return the settings for the fast engine, and refuse what it cannot honour. Only stock flags need Java."""
    if not options.flags:
        return StockSettings(options.cycles, options.seed)
    flags = read_flags(Classes(), options)
    if flags.irregular:
        raise FwberkeleyError(f"The fast engine cannot honour {flags.irregular[0]}. Use --engine berkeley.")
    for name, (field, choices) in _ANNOTATIONS.items():
        if (value := str(getattr(flags.values, field))) not in choices:
            raise FwberkeleyError(f"{name} takes {', '.join(choices[:-1])} or {choices[-1]}, not {value}.")
    return flags.settings


def read_flags(classes: Classes, options: TrainerOptions) -> StockFlags:
    ours = "-treebank", "SINGLEFILE", "-SMcycles", str(options.cycles), "-randSeed", str(options.seed)
    arguments = (*ours, *options.flags)
    names = _check(classes, arguments)
    values = _parse(classes, arguments)
    if not 0 <= values.numSplits <= MOST_CYCLES:
        raise FwberkeleyError(f"-SMcycles takes a number from 0 to {MOST_CYCLES}.")
    if not 0 <= values.mergingPercentage < 1:
        raise FwberkeleyError("-mergingPercentage takes a share from 0 to below 1, such as 0.5.")
    return StockFlags(arguments, values, _irregular(names, values))


def _irregular(names: list[str], values: JavaObject) -> tuple[str, ...]:
    irregular = [name for name in names if name not in REGULAR_FLAGS]
    if str(values.treebank) != "SINGLEFILE":
        irregular.append(f"-treebank {values.treebank}")
    if values.mergingPercentage == 0:
        irregular.append("-mergingPercentage 0")
    if values.di < 1:
        irregular.append(f"-di {values.di}")
    return tuple(irregular)


def _check(classes: Classes, arguments: Sequence[str]) -> list[str]:
    takes_value = {
        str(each.getAnnotation(classes["Option"]).name()): str(each.getType()) != "boolean"
        for each in classes["GrammarTrainer$Options"].class_.getFields()
    }
    names, remaining = [], iter(arguments)
    for name in remaining:
        if name in _OURS:
            raise FwberkeleyError(f"The stock flag {name} is set for you: {_OURS[name]}.")
        if name not in takes_value:
            raise FwberkeleyError(f"The stock trainer has no flag {name}. It has: {' '.join(sorted(takes_value))}.")
        if takes_value[name]:
            value = next(remaining, None)
            if value is None:
                raise FwberkeleyError(f"The stock flag {name} needs a value.")
            if _parse(classes, [name, value]) is None:
                raise FwberkeleyError(f"The stock trainer cannot use '{name} {value}'.")
        names.append(name)
    return names


def _parse(classes: Classes, arguments: Sequence[str]) -> JavaObject:
    with calling_java():
        return classes["OptionParser"](classes["GrammarTrainer$Options"]).parse([*arguments, "-out", "unused"], True)


def binarised_trees(classes: Classes, trees: Path, flags: StockFlags) -> JavaObject:
    """Have the jar read, filter and binarise the training trees, and return its list of them."""
    values, reader = flags.values, classes["Corpus"]
    corpus = reader(
        str(trees), values.treebank, values.trainingFractionToKeep, False, -1, False, values.keepFunctionLabels
    )
    markovisation = values.verticalMarkovization, values.horizontalMarkovization
    result = reader.binarizeAndFilterTrees(
        corpus.getTrainTrees(), *markovisation, values.maxSentenceLength, values.binarization, False, False
    )
    if result.isEmpty():
        raise FwberkeleyError(NO_TREES_LEFT)
    if values.lowercase:
        reader.lowercaseWords(result)
    return result
