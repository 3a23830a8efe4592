"""The taggers that a model can have."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pkgutil import resolve_name

from fwberkeley.support.choices import Choice
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.taggers.protocol import BoundaryTagger, TaggerOptions


class Tagger(Choice):
    """What finds the function-word phrases."""

    RULES = "rules"
    CRF = "crf"
    CNN = "cnn"
    SPAN = "span"


@dataclass(frozen=True)
class TaggerType:
    """`code` is imported on first use, since some taggers need torch."""

    code: str
    title: str
    own_option: str | None = None  # the field of `TaggerOptions` that only this tagger reads
    is_neural: bool = False  # so it draws random numbers, and stops early on dev data
    has_span_model: bool = False  # so the model can also tag words and parse with the guided method

    def load_class(self) -> type[BoundaryTagger]:
        return resolve_name(f"fwberkeley.{self.code}")

    def options_from(self, options: TaggerOptions) -> TaggerOptions:
        """Only those that it reads, so that a change to another does not train it again."""
        own = {self.own_option: getattr(options, self.own_option)} if self.own_option else {}
        return replace(TaggerOptions(options.kinds, options.seed if self.is_neural else 0), **own)


TAGGERS = {
    Tagger.RULES: TaggerType("taggers.rules:RuleTagger", "rule", "rules"),
    Tagger.CRF: TaggerType("taggers.crf:CrfTagger", "CRF"),
    Tagger.CNN: TaggerType("taggers.cnn:CnnTagger", "CNN", "extra_text", is_neural=True),
    Tagger.SPAN: TaggerType("spans.tagger:SpanTagger", "span-model", "encoder", is_neural=True, has_span_model=True),
}


def check_all_are_read(options: object, taggers: Collection[Tagger]) -> None:
    """Refuse any option that is set on `options`, but that none of `taggers` would read."""
    for tagger, tagger_type in TAGGERS.items():
        option = tagger_type.own_option
        if option and getattr(options, option) and tagger not in taggers:
            raise FwberkeleyError(f"--{option.replace('_', '-')} is for --tagger {tagger}.")
