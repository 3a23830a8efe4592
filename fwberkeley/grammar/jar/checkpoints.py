"""The grammars of finished cycles, each with the random state that the next cycle starts from."""

import struct
from dataclasses import dataclass
from pathlib import Path

import jpype

from fwberkeley.grammar.jar.grammar_file import load_grammar, serialise
from fwberkeley.grammar.jar.jvm import Classes, JavaObject
from fwberkeley.grammar.parser import GrammarFile
from fwberkeley.writing.files import write_lines

# Documented in `java.util.Random`: the constructor scrambles a seed with this, and the state has 48 bits.
_SCRAMBLER = 0x5DEECE66D


@dataclass(frozen=True)
class Checkpoints:
    folder: Path

    def grammar(self, cycle: int) -> Path:
        """Written last, so a cycle is finished if this exists."""
        return self.folder / f"cycle-{cycle}.gr"

    def extra(self, cycle: int, suffix: str) -> Path:
        return self.grammar(cycle).with_suffix(suffix)

    def finished(self, wanted: int) -> int:
        """How many of the first `wanted` cycles are."""
        count = 0
        while count < wanted and self.grammar(count + 1).exists():
            count += 1
        return count

    def load(self, classes: Classes, cycle: int) -> JavaObject:
        return load_grammar(classes, GrammarFile.read(self.grammar(cycle)))

    def save_random(self, cycle: int, random: JavaObject) -> None:
        # The state is private, but it is the last field of the serialised form, before the end-of-block byte.
        (state,) = struct.unpack(">q", serialise(random)[-9:-1])
        write_lines(self.extra(cycle, ".random"), [state])

    def load_random(self, cycle: int) -> JavaObject:
        state = int(self.extra(cycle, ".random").read_text(encoding="utf-8"))
        return jpype.JClass("java.util.Random")(jpype.JLong(state ^ _SCRAMBLER))
