"""Splits a file that is too long for one page."""

import re
from itertools import accumulate

from memlint.model.enums import ItemShape
from memlint.model.records import Document

_PART_LENGTH = 100_000  # characters
_FOOTNOTE = re.compile(r" {0,3}\[\^[^\[\]]+\]:")


def find_part_starts(document: Document, lines: list[str]) -> list[int]:
    """Return the first line of each part. A part starts at a heading or a record, never within code or a table."""
    # A footnote has to stay with its definition.
    if (
        sum(map(len, lines)) < 2 * _PART_LENGTH
        or document.path.lower().endswith(".json")
        or any(map(_FOOTNOTE.match, lines))
    ):
        return [1]
    record_lines = [
        *(capture.line for capture in document.captures),
        *(item.line for item in document.items if item.shape == ItemShape.LIST),
    ]
    split_lines = {line for line in record_lines if lines[line - 1].startswith(("-", "*", "+"))}
    split_lines |= {heading.line for heading in document.headings if lines[heading.line - 1].startswith("#")}
    line_offsets, starts = [0, 0, *accumulate(map(len, lines))], [1]
    for line in [entry.line for entry in document.entries] or sorted(split_lines):
        if line_offsets[line] - line_offsets[starts[-1]] >= _PART_LENGTH:
            starts.append(line)
    return starts
