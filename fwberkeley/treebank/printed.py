"""Trees as the jar prints them: on one line, well formed, with single spaces."""

import re

# `findall` gives (label, word) for a tag, (label, "") where a phrase opens, and ("", "") where one closes.
NODE = re.compile(r"\(([^ ()]+) (?:([^ ()]+)\))?|\)")
