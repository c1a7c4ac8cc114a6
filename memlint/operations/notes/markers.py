"""Finds the HTML comments and managed regions that a script may search a file for."""

import re
from collections import Counter

MANAGED_REGION_START = re.compile(r"(?i)<!--[^>\n]*(?:\b|_)(?:begin|start)\b[^>\n]*-->")
MANAGED_REGION_END = re.compile(r"(?i)<!--[^>\n]*(?:\b|_)end\b[^>\n]*-->")
_COMMENT_LINE = re.compile(r"<!--((?:(?!-->).)*)-->\s*")
# These comments apply to the text after them, and move with it.
_DIRECTIVE = re.compile(r"(?i)memlint|markdownlint|prettier|vale |cspell|private|pragma")
_MAX_MARKER_REPEATS = 5  # a more frequent comment, such as "id: 12", is metadata of each entry


def find_marker_lines(lines: list[str]) -> set[int]:
    """Return the 1-based numbers of the `lines` that hold only a marker comment. `lines` has code blanked."""
    comments = {
        number: re.split(r"[\d:=]", match[1].strip())[0]
        for number, line in enumerate(lines, 1)
        if (match := _COMMENT_LINE.fullmatch(line)) and not _DIRECTIVE.match(match[1].strip())
    }
    counts = Counter(comments.values())
    return {number for number, prefix in comments.items() if counts[prefix] <= _MAX_MARKER_REPEATS}


def find_managed_regions(lines: list[str]) -> list[range]:
    """Return the line numbers from each BEGIN comment to its END, and from each `<!-- x -->` to its `<!-- /x -->`."""
    regions: list[range] = []
    opening_lines: dict[str, int] = {}
    start_line = 0
    for number, line in enumerate(lines, 1):
        if not start_line and MANAGED_REGION_START.search(line):
            start_line = number
        if start_line and MANAGED_REGION_END.search(line):
            regions.append(range(start_line, number + 1))
            start_line = 0
        if comment := _COMMENT_LINE.fullmatch(line):
            name = comment[1].strip()
            if name.startswith("/") and (opening_line := opening_lines.pop(name[1:].strip(), 0)):
                regions.append(range(opening_line, number + 1))
            opening_lines[name] = number
    return regions
