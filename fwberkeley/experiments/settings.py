"""The options of `experiment`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from fwberkeley.models.taggers import Tagger, check_taggers
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.training.recipe import Recipe

_FEWEST_TRAINING_TREES = 10


def train_sizes_from(given: str | int | Iterable[int]) -> tuple[int, ...]:
    """Check `--train-sizes`, given as numbers or as text with commas, and return the sizes in rising order."""
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else str(given).split(",")
    texts = [str(size).strip() for size in listed]
    if not all(text.isdecimal() and int(text) >= _FEWEST_TRAINING_TREES for text in texts):
        raise FwberkeleyError(
            f"--train-sizes takes numbers of trees from {_FEWEST_TRAINING_TREES} up, such as 1000,2000, not '{given}'."
        )
    return tuple(sorted(set(map(int, texts))))


@dataclass(frozen=True)
class Settings:
    """The options of `experiment`. `recipe` has the first seed, and its tagger gives way to each of `taggers`."""

    recipe: Recipe
    taggers: tuple[Tagger, ...]
    seeds: int = 1
    product: int = 4
    train_sizes: tuple[int, ...] = ()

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
        """Return the recipe of `RUN/model`. Its tagger is the last one, or the span model if there is an encoder."""
        return replace(self.recipe, tagger=Tagger.SPAN if self.recipe.encoder else self.taggers[-1])
