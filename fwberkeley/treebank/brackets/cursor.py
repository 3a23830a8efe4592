"""A place in a line."""

import re

from fwberkeley.support.reading import decoding_fault

_SPACE = re.compile(r"\s*")


class LineCursor:
    def __init__(self, number: int, text: str) -> None:
        self.number, self.text = number, text
        self.position = 0
        self.indent = len(text) - len(text.lstrip())
        self.has_stray_bytes = decoding_fault(text) is not None
        self._end = len(text.rstrip())

    @property
    def is_at_end(self) -> bool:
        return self.position >= self._end

    @property
    def is_at_line_start(self) -> bool:
        return self.position == self.indent

    def sees(self, prefix: str | tuple[str, ...]) -> bool:
        return self.text.startswith(prefix, self.position)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.position)

    def skip(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := self.match(pattern):
            self.position = found.end()
        return found

    def skip_space(self) -> None:
        self.skip(_SPACE)

    def skip_line(self) -> None:
        self.position = len(self.text)

    def skip_to_next(self, pattern: re.Pattern[str]) -> None:
        found = pattern.search(self.text, self.position + 1)
        self.position = found.start() if found else len(self.text)
