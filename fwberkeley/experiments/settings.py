"""The options of `experiment`."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fwberkeley.models.taggers import Tagger, check_taggers
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.reading import PathLike
from fwberkeley.training.recipe import Recipe

NamedFiles = Mapping[str, PathLike | Sequence[PathLike]] | Iterable[str] | str
"""A file or several for each name, or `NAME=FILE` as on the command line."""
_NAME = re.compile(r"\w(?:[\w .+-]{0,38}[\w+])?")  # it goes into the names of files
_FEWEST_TRAINING_TREES = 10


def named_files(given: NamedFiles, option: str) -> Sequence[tuple[str, Path]]:
    """Check the values of `--boundaries` or `--system`, and return them as pairs of a name and a path."""
    pairs: list[tuple[str, PathLike]] = []
    if isinstance(given, Mapping):
        for name, files in given.items():
            pairs += [(name, files)] if isinstance(files, str | os.PathLike) else [(name, file) for file in files]
    else:
        for text in [given] if isinstance(given, str) else given:
            name, _, file = str(text).partition("=")
            if not file:
                raise FwberkeleyError(f"{option} takes NAME=FILE, not '{text}'.")
            pairs.append((name, file))
    for name, path in pairs:
        if not isinstance(path, str | os.PathLike):
            raise FwberkeleyError(f"{option} takes the path of a file for '{name}'.")
        if not _NAME.fullmatch(name):
            raise FwberkeleyError(f"{option} takes a name of up to 40 letters, digits, spaces or _.+-, not '{name}'.")
    return [(name, Path(file).expanduser()) for name, file in pairs]  # a shell leaves a ~ after = alone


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
    boundaries: Sequence[tuple[str, Path]] = ()  # the names and files of outside taggers
    systems: Sequence[tuple[str, Path]] = ()  # and of outside parsers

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
