"""The taggers that a model can have."""

from collections.abc import Collection
from dataclasses import dataclass
from importlib.util import find_spec
from pkgutil import resolve_name

from fwberkeley.support.choices import Choice
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log
from fwberkeley.taggers.protocol import BoundaryTagger, TaggerOptions


class Tagger(Choice):
    """What finds the function-word phrases."""

    RULES = "rules"
    CRF = "crf"
    CNN = "cnn"
    SPAN = "span"


@dataclass(frozen=True)
class TaggerType:
    """Where a tagger's class is, and what it needs. The `code` is imported on first use, as some need torch."""

    code: str
    title: str
    own_option: str | None = None  # the field of `TaggerOptions` that only this tagger reads
    is_neural: bool = False  # so it draws random numbers, and stops early on dev data
    has_span_model: bool = False  # so the model can also tag words and parse with the guided method
    trains_with: str | None = None  # a library that cannot be installed everywhere

    @property
    def can_be_trained(self) -> bool:
        return self.trains_with is None or find_spec(self.trains_with) is not None

    @property
    def requirement(self) -> str:
        return (
            f"Training the {self.title} tagger needs {self.trains_with}, which is not installed. Try "
            f"`pip install {self.trains_with}`, or use Python 3.11 to 3.13, where it comes with fwberkeley."
        )

    def load_class(self) -> type[BoundaryTagger]:
        return resolve_name(f"fwberkeley.{self.code}")

    def options_from(self, options: TaggerOptions) -> TaggerOptions:
        """Return only the options that this tagger reads, so that a change to another does not train it again.

        The device is settled here, so that a training that began on one never goes on on another.
        """
        own = {self.own_option: getattr(options, self.own_option)} if self.own_option else {}
        if self.is_neural:
            own |= {"seed": options.seed, "device": options.device.settled()}
        if self.has_span_model:
            own |= {"silver": options.silver, "fine_tune": options.fine_tune}
        return TaggerOptions(options.kinds, **own)


TAGGERS = {
    Tagger.RULES: TaggerType("taggers.rules:RuleTagger", "rule", "rules"),
    Tagger.CRF: TaggerType("taggers.crf:CrfTagger", "CRF"),
    Tagger.CNN: TaggerType("taggers.cnn:CnnTagger", "CNN", "extra_text", is_neural=True, trains_with="gensim"),
    Tagger.SPAN: TaggerType("spans.tagger:SpanTagger", "span-model", "encoder", is_neural=True, has_span_model=True),
}


def trainable_taggers() -> tuple[Tagger, ...]:
    """Return the taggers whose libraries are installed, with a warning for each of the others."""
    for tagger_type in TAGGERS.values():
        if not tagger_type.can_be_trained:
            log.warning("%s It is left out.", tagger_type.requirement)
    return tuple(tagger for tagger in Tagger if TAGGERS[tagger].can_be_trained)


def check_taggers(taggers: Collection[Tagger], options: object) -> None:
    """Refuse a tagger that cannot be trained here, and an option that none of the taggers would read."""
    for tagger, tagger_type in TAGGERS.items():
        option = tagger_type.own_option
        if tagger in taggers and not tagger_type.can_be_trained:
            raise FwberkeleyError(tagger_type.requirement)
        if tagger not in taggers and option and getattr(options, option):
            raise FwberkeleyError(f"--{option.replace('_', '-')} is for --tagger {tagger}.")
