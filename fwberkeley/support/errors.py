"""The errors that a user can mend. Anything else that is raised is a bug."""

from importlib.util import find_spec


class FwberkeleyError(Exception):
    """A mistake or a fault, with a message that says what to do about it."""


class InputError(FwberkeleyError):
    """An error in the input, with its file and line, and its sentence's `id` if that is known."""

    def __init__(self, source: str, line: int, problem: str, id: str | None = None) -> None:
        super().__init__(source, line, problem)
        self.source, self.line, self.problem, self.id = source, line, problem, id

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}: {self.problem}"

    def with_advice(self, advice: str) -> "InputError":
        """Return a copy of this error with a sentence of advice after its message."""
        problem = self.problem if self.problem.endswith((".", "?")) else f"{self.problem}."
        return InputError(self.source, self.line, f"{problem} {advice}", self.id)


def require_extra(extra: str, module: str) -> None:
    """Raise an error that says how to install an optional extra, unless its `module` is installed."""
    if find_spec(module) is None:
        raise FwberkeleyError(f"This needs the '{extra}' extra. In the checkout, run: pip install '.[{extra}]'")
