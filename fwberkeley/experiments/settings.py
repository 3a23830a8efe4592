"""The options of `experiment`."""

from dataclasses import dataclass, replace

from fwberkeley.models.recipe import Recipe
from fwberkeley.models.taggers import Tagger, check_taggers
from fwberkeley.support.errors import FwberkeleyError


@dataclass(frozen=True)
class Settings:
    """`recipe` has the first of `seeds` seeds. Its tagger is not used: each of `taggers` is."""

    recipe: Recipe
    taggers: tuple[Tagger, ...]
    seeds: int = 1
    product: int = 4

    def __post_init__(self) -> None:
        for option, count in (("--seeds", self.seeds), ("--product", self.product)):
            if count < 1:
                raise FwberkeleyError(f"{option} must be at least 1.")
        check_taggers({*self.taggers, self.model_recipe.tagger}, self.recipe)

    @property
    def all_seeds(self) -> list[int]:
        return list(range(self.recipe.seed, self.recipe.seed + self.seeds))

    @property
    def model_recipe(self) -> Recipe:
        """That of `RUN/model`. An encoder brings a span model of its own."""
        return replace(self.recipe, tagger=Tagger.SPAN if self.recipe.encoder else self.taggers[-1])
