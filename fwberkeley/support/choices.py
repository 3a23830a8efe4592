"""Closed sets of names, such as the methods or the engines."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Self

from fwberkeley.support.errors import FwberkeleyError


class Choice(StrEnum):
    """An option's set of values. Each is a string, so users may give `Method.GUIDED` or `"guided"`."""

    def __repr__(self) -> str:
        return repr(self.value)

    @classmethod
    def named(cls, name: str, option: str | None = None) -> Self:
        """Return the member with this name, or raise an error that names `option` (by default, the class's name)."""
        try:
            return cls(str(name).strip().lower())
        except ValueError:
            option = option or f"--{cls.__name__.lower()}"
            raise FwberkeleyError(f"{option} takes one of {', '.join(cls)}, not '{name}'.") from None

    @classmethod
    def several(cls, names: str | Iterable[str], option: str) -> tuple[Self, ...]:
        """Return the members named in a list or a comma-separated string, in the class's order."""
        listed = names.split(",") if isinstance(names, str) else names
        chosen = {cls.named(name, option) for name in listed}
        if not chosen:
            raise FwberkeleyError(f"{option} needs at least one of {', '.join(cls)}.")
        return tuple(member for member in cls if member in chosen)
