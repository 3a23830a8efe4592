"""The jobs of a learning curve: the baseline and the paper's learnt taggers, on parts of the training trees."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from fwberkeley.experiments import steps
from fwberkeley.experiments.systems import Systems
from fwberkeley.models.taggers import Tagger
from fwberkeley.training.jobs import Job
from fwberkeley.training.plan import ModelPlan

LEARNT_TAGGERS = (Tagger.CRF, Tagger.CNN)


@dataclass(frozen=True)
class CurvePoint:
    """`parsing` is the baseline's."""

    parsing: Job
    tagging: dict[Tagger, Job]

    @classmethod
    def of(cls, model: ModelPlan, test: Path, taggers: Iterable[Tagger], size: int | None = None) -> Self:
        """Without a `size`, on all the trees."""
        if size:
            sample = Job(f"{size}-train-trees", steps.sample_sentences, {"trees": model.train, "size": size})
            model = replace(model, train=sample / steps.TREES, label=str(size))
        systems = Systems(model, test)
        tagging = {tagger: systems.tagging(tagger) for tagger in taggers if tagger in LEARNT_TAGGERS}
        return cls(systems.baseline().parsing, tagging)

    def jobs(self) -> list[Job]:
        return [self.parsing, *self.tagging.values()]
