"""The options of `train`, which `experiment` shares."""

from dataclasses import dataclass
from pathlib import Path

from fwberkeley.function_phrases.find import KINDS, Kind
from fwberkeley.grammar.options import Engine, TrainerOptions
from fwberkeley.learning.device import Device
from fwberkeley.learning.encoder_pin import EncoderPin
from fwberkeley.models.taggers import TAGGERS, Tagger
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.taggers.protocol import TaggerOptions


@dataclass(frozen=True)
class Recipe:
    """The options that define a model.

    Without `cycles`, their number is chosen on dev data. `silver` is a file of trees from `usable_silver`.
    """

    cycles: int | None = None
    seed: int = TrainerOptions.seed
    engine: Engine = TrainerOptions.engine
    kinds: tuple[Kind, ...] = KINDS
    tagger: Tagger = Tagger.SPAN
    encoder: EncoderPin | None = None
    rules: Path | None = None
    extra_text: Path | None = None
    silver: Path | None = None
    fine_tune: bool = False
    device: Device = Device.AUTO

    def __post_init__(self) -> None:
        self.trainer_options()  # which checks them
        if self.fine_tune and not self.encoder:
            raise FwberkeleyError("--fine-tune needs an encoder, such as --encoder google-bert/bert-base-chinese.")
        if self.device == Device.CUDA:
            self.device.settled()  # which refuses it if there is no GPU

    def trainer_options(self) -> TrainerOptions:
        """Return the grammar trainer's options. If the cycles are to be chosen, they hold the most to try."""
        cycles = TrainerOptions.cycles if self.cycles is None else self.cycles
        return TrainerOptions(cycles, self.seed, self.engine)

    def encoder_device(self) -> Device | None:
        """Return where the span model's encoder runs while it parses, or None if the model has no encoder."""
        options = self.tagger_options()
        return options.device if options.encoder else None

    def tagger_options(self) -> TaggerOptions:
        data = self.rules, self.extra_text, self.encoder, self.silver
        options = TaggerOptions(self.kinds, self.seed, *data, self.fine_tune, self.device)
        return TAGGERS[self.tagger].options_from(options)
