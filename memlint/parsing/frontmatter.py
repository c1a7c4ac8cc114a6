"""Finds a file's front matter."""

import re
from typing import Any, NamedTuple

from memlint.model.enums import Severity
from memlint.model.records import Violation
from memlint.parsing.encoding import compile_lazy_pattern

_BLOCK = compile_lazy_pattern(r"---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
KEY_LINE = compile_lazy_pattern(r"""["']?([^\W\d][\w -]{0,80})["']?:(?:[ \t]+|$)""")
_FIRST_KEY = compile_lazy_pattern(r"(?:[ \t]*(?:#.*)?\n){0,50}" + KEY_LINE.pattern, re.MULTILINE)
_KNOWN_KEY = r"(?:name|description|title|type|tags|paths|globs|alwaysApply|applyTo|inclusion|created|aliases|private):"
_UNCLOSED_BLOCK = compile_lazy_pattern(rf"---[ \t]*\n(?:\w+:.*\n){{0,20}}?{_KNOWN_KEY}")
# After blank lines, comments or a title, YAML between two delimiters is ordinary text to every reader.
_DISPLACED_BLOCK = compile_lazy_pattern(
    r"(?:[ \t]*\n|<!--(?s:.{0,1000}?)-->|# .*\n){1,12}+"
    rf"(---[ \t]*\n(?:\w+:.*\n){{0,20}}?{_KNOWN_KEY}.*\n(?:(?:[\w-]+:|[ \t]|- ).*\n){{0,50}}+---[ \t]*$)",
    re.MULTILINE,
)


class FrontMatter(NamedTuple):
    values: dict[str, Any]
    positions: dict[str, tuple[int, int]]  # of the top-level keys
    lines: int  # the line count, including both delimiters
    violations: list[tuple[str, Violation]]

    def get_position(self, pointer: tuple[str | int, ...]) -> tuple[int, int]:
        return self.positions.get(str(pointer[0]) if pointer else "", (1, 1))


def _find_misplaced_delimiters(path: str, text: str) -> list[Violation]:
    """Return the violation of a `text` that has no front matter, but was meant to."""
    if _UNCLOSED_BLOCK.match(text):
        message = "The front matter is never closed, so none of its keys is read."
        return [Violation(path, 1, 1, message, "Add a line --- after the last key.", "unclosed")]
    if "\n---" in text[:2000] and (block := _DISPLACED_BLOCK.match(text)):
        message = "This front matter is not at the start of the file, so none of its keys is read."
        line = text.count("\n", 0, block.start(1)) + 1
        return [Violation(path, line, 1, message, "Move it to line 1.", "displaced", Severity.WARNING)]
    return []


def find_blank_keys(path: str, front_matter: FrontMatter) -> list[Violation]:
    """Return the violation of an auto-memory note whose `name` or `description` is present and empty."""
    keys = [key for key in ("name", "description") if front_matter.values.get(key, key) in ("", None)]
    if not keys or front_matter.violations:
        return []
    message = f"The front matter has an empty {' and '.join(keys)}, and an agent selects notes by those keys."
    help_text = "Restore the value from git, or write it again."
    return [Violation(path, *front_matter.get_position((keys[0],)), message, help_text, "blank", Severity.WARNING)]


def read_front_matter(path: str, text: str) -> FrontMatter:
    """Parse the front matter of `text`. The result is empty if there is none."""
    block = _BLOCK.match(text) if text.startswith("---") else None
    # Two thematic breaks with prose between them are not front matter.
    if not block or (block[1].strip() and not _FIRST_KEY.match(block[1])):
        return FrontMatter(
            {}, {}, 0, [("frontmatter-invalid", item) for item in _find_misplaced_delimiters(path, text)]
        )
    from memlint.parsing.yaml_reader import read_yaml  # slow to import, and a capture log has no YAML

    return read_yaml(path, block[1], block[0].count("\n") + 1)
