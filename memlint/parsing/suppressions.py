"""Reads `<!-- memlint: ignore RULE reason -->` comments and computes the lines that each covers."""

import re
from collections.abc import Iterator

from memlint.model.records import Suppression
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.markdown import Outline

_COMMENT = compile_lazy_pattern(r"(?i)<!--\s*memlint:?\s*ignore\b\s*((?:[\w-]*\w(?:\s*,\s*)?)*+)")


def read_suppressions(outline: Outline) -> Iterator[Suppression]:
    block_ends: dict[int, int] | None = None
    for comment, line, _ in outline.comments:
        if not (match := _COMMENT.match(comment)):
            continue
        if block_ends is None:
            blocks = reversed([*outline.items, *outline.tables, *outline.code_blocks])
            block_ends = {block.first: block.last for block in blocks} | {
                heading.line: heading.line for heading in outline.headings
            }
        first, last = _get_suppressed_lines(outline, line, line + comment.count("\n"), block_ends)
        for rule_id in re.split(r"\s*,\s*", match[1].strip(", ")):
            yield Suppression(rule_id.lower(), line, first, last)


def _get_suppressed_lines(outline: Outline, start: int, end: int, block_ends: dict[int, int]) -> tuple[int, int]:
    """Return the first and last covered line: the comment's own if it follows text, else the next block's."""
    visible_lines, line_count = outline.visible, len(outline.lines)
    if visible_lines[start - 1].strip():
        return start, start
    first = end + 1
    while first <= line_count and not visible_lines[first - 1].strip() and first not in block_ends:
        first += 1
    last = block_ends.get(first, first)
    while first not in block_ends and last < line_count and visible_lines[last].strip() and last + 1 not in block_ends:
        last += 1
    return first, last
