"""Closed sets of names, such as the methods or the engines."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Self

from fwberkeley.support.errors import FwberkeleyError


class Choice(StrEnum):
    """A member is also its own name, so users may give `Method.GUIDED` or `"guided"`."""

    def __repr__(self) -> str:
        return repr(self.value)

    @classmethod
    def named(cls, name: str, option: str | None = None) -> Self:
        """The error names `option`, which by default is called after the class."""
        try:
            return cls(str(name).strip().lower())
        except ValueError:
            option = option or f"--{cls.__name__.lower()}"
            raise FwberkeleyError(f"{option} takes one of {', '.join(cls)}, not '{name}'.") from None

    @classmethod
    def several(cls, names: str | Iterable[str], option: str) -> tuple[Self, ...]:
        """From a list, or from names with commas between them. They come back in the order of the class."""
        listed = names.split(",") if isinstance(names, str) else names
        chosen = {cls.named(name, option) for name in listed}
        if not chosen:
            raise FwberkeleyError(f"{option} needs at least one of {', '.join(cls)}.")
        return tuple(member for member in cls if member in chosen)
