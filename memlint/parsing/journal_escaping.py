"""Quotes the lines of a journal entry that would read as structure, in a way that can be undone exactly.

Such a line gains a leading backslash. So does one that is already backslashes and then such a line, which makes
removing one backslash always right.
"""

import re

from memlint.parsing.encoding import compile_lazy_pattern, normalize_text
from memlint.parsing.line_patterns import FENCE, NEAR_HEADER

_LINE_BREAK = compile_lazy_pattern(r"(\r\n|\r|\n)")
_CONFLICT_MARKER = compile_lazy_pattern(r"(?:<{7}|>{7}|={7}|\|{7})(?:\s|$)")
_OPENS_HTML = compile_lazy_pattern(r"(?i) {0,3}<(?:!--|script|pre|style|textarea|\?|![a-z\[])")
_FIELD = compile_lazy_pattern(r"\s*(?:[-*+] +)?[*`]*\[[^\W\d][\w. -]{1,80}\]")


def _is_structural(line: str) -> bool:
    return bool(
        line[:1] in "#<>=| " and (NEAR_HEADER.match(line) or _CONFLICT_MARKER.match(line) or _OPENS_HTML.match(line))
    )


def _is_escaped(line: str) -> bool:
    unescaped_line = normalize_text(line.lstrip("\\"))
    return line.startswith("\\") and bool(
        _is_structural(unescaped_line) or FENCE.match(unescaped_line) or _FIELD.match(unescaped_line)
    )


def _find_unclosed_fences(lines: list[str]) -> set[int]:
    """Return the index of the fence that is never closed, and of every fence after it."""
    fences = [
        (index, fence)
        for index, line in enumerate(lines)
        if ("```" in line or "~~~" in line) and (fence := FENCE.match(line))
    ]
    open_fence: tuple[int, str] | None = None
    for index, fence in fences:
        if open_fence is None:
            open_fence = index, fence[1]
        elif fence[1].startswith(open_fence[1]) and not fence[2].strip():
            open_fence = None
    return {index for index, _ in fences if open_fence and index >= open_fence[0]}


def quote_entry(text: str, facts: bool = False) -> str:
    """Escape the structural lines of `text`. If `facts` is set, also escape lines such as `[caffeine] ...`."""
    parts = _LINE_BREAK.split(text)
    lines = [normalize_text(line) for line in parts[::2]]
    unclosed_indexes = _find_unclosed_fences(lines)
    for index, line in enumerate(lines):
        if index in unclosed_indexes or _is_escaped(line) or _is_structural(line) or (facts and _FIELD.match(line)):
            parts[index * 2] = "\\" + parts[index * 2]
    return "".join(parts)


def unquote_entry(text: str) -> str:
    """Reverse `quote_entry`."""
    return re.sub(r"(?<![^\r\n])\\[^\r\n]*", lambda line: line[0][1:] if _is_escaped(line[0]) else line[0], text)
