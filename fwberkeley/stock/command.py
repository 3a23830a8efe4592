"""A command line for one of the jar's tools, and the files that it names."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.writing.files import check_output


@dataclass(frozen=True)
class StockCommand:
    """A tool with its stock flags, and the `encoding` of its input if the user has named one."""

    tool: str
    arguments: tuple[str, ...]
    encoding: str | None = None

    def value(self, flag: str) -> str | None:
        """Return what follows the flag. If it is given twice, the last counts, as in the jar."""
        return dict(pairwise(self.arguments)).get(flag)

    def number(self, flag: str, default: int) -> int:
        value = self.value(flag)
        try:
            return default if value is None else int(value)
        except ValueError:
            raise FwberkeleyError(f"{flag} takes a whole number, not '{value}'.") from None

    def without(self, flag: str) -> Self:
        """Return the command without this flag and its value."""
        kept = (argument for previous, argument in pairwise(("", *self.arguments)) if flag not in (previous, argument))
        return replace(self, arguments=tuple(kept))

    def with_value(self, flag: str, value: str) -> Self:
        return replace(self, arguments=(*self.without(flag).arguments, flag, value))

    def grammars(self) -> list[str]:
        """Return the grammars that the tool loads. Those of a product are numbered after one name."""
        if self.tool == "WriteGrammarToTextFile":
            return list(self.arguments[:1]) if len(self.arguments) > 1 else []
        name = self.value("-gr") or self.value("-grammar") or self.value("-in")
        if name and self.tool == "TreeReranker":
            return [f"{name}.{number + 1}" for number in range(self.number("-nGrammars", 0))]
        if name and (count := self.number("-nGrammars", 1)) != 1:
            return [f"{name}.{number}" for number in range(count)]
        return [name] if name else []

    def check_outputs(self) -> None:
        """Fail now if an output cannot be written, or is an input. The jar would train first, or empty that input."""
        outputs = [self.value("-outputFile"), self.value("-out") if self.tool == "GrammarTrainer" else None]
        if self.tool == "WriteGrammarToTextFile" and len(self.arguments) > 1:
            outputs += [f"{self.arguments[1]}.{suffix}" for suffix in ("grammar", "splits", "lexicon", "words")]
        if self.tool == "GrammarStatistics" and self.value("-out"):
            outputs += [f"{self.value('-out')}.{suffix}" for suffix in ("gr", "grammar", "lexicon")]
        for output in filter(None, outputs):
            check_output(output, [*self.grammars(), self.value("-inputFile") or "-", self.value("-path")])
