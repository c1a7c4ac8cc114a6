"""Splits Markdown into the records that a merge treats as units."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memlint.model.enums import ItemShape
from memlint.model.records import Item
from memlint.operations.merging.matching import Key, KeyFactory, Record
from memlint.parsing.dates import find_iso_date
from memlint.parsing.items import BULLET
from memlint.parsing.line_patterns import FENCE

_HEADING = re.compile(r"(#{1,6})\s")
_DATED_LINE = re.compile(r"[\[(*_`]*\d{4}-\d\d-\d\d")
# A line that introduces the list below it, such as "**Waiting**", "Later:" or a bare date.
_LABEL = re.compile(r"(?:\*\*[^*]+\*\*:?|[^\W\d].{0,80}:|\d{4}-\d\d-\d\d:?)\s*")
_BOLD_LINE = re.compile(r"\*\*[^*]+\*\*:?\s*$")
_TABLE_DELIMITER = re.compile(r"\|[\s:|-]+")
_LABEL_LEVEL, _LEAF_LEVEL = 7, 8
_TITLE_KEY = "title"


class _Block(NamedTuple):
    kind: str
    end: int
    level: int = _LEAF_LEVEL
    is_container: bool = False


def _find_delimited_end(lines: Sequence[str], start: int) -> int | None:
    """Return the end of the front matter, fenced code or comment that opens at `start`, or None if none does."""
    line = lines[start]
    if start == 0 and line.rstrip() == "---":
        closing = r"^---\s*$"
    elif fence := FENCE.match(line.rstrip()):
        closing = rf"^\s*{fence[1]}+\s*$"
    elif line.startswith("<!--") and "-->" not in line:
        closing = "-->"
    else:
        return None
    return next((index + 1 for index in range(start + 1, len(lines)) if re.search(closing, lines[index])), len(lines))


def _starts_block(line: str) -> bool:
    return line.startswith(("|", "<!--", "---")) or any(
        pattern.match(line) for pattern in (_HEADING, BULLET, _DATED_LINE, FENCE, _BOLD_LINE)
    )


def _measure_indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _find_continuation_end(lines: Sequence[str], start: int) -> int:
    """Return the end of the line at `start` together with its wrapped and indented lines."""
    end = start + 1
    for index in range(start + 1, len(lines)):
        line = lines[index]
        if not line.strip():
            continue
        is_wrapped = index == end and not _starts_block(line.lstrip())
        if not is_wrapped and _measure_indent(line) <= _measure_indent(lines[start]):
            break
        end = index + 1
    return end


def _read_block(lines: Sequence[str], start: int, item: Item | None) -> _Block:
    line = lines[start]
    if end := _find_delimited_end(lines, start):
        return _Block("paragraph", end)
    if heading := _HEADING.match(line):
        if not item or item.shape != ItemShape.HEADING:
            return _Block("heading", start + 1, len(heading[1]), is_container=True)
        end = max(index + 1 for index in range(start, min(item.end_line, len(lines))) if lines[index].strip())
        return _Block("heading item", end, len(heading[1]))
    if line.startswith("|"):
        if start + 1 < len(lines) and _TABLE_DELIMITER.fullmatch(lines[start + 1]):
            return _Block("table", start + 2, is_container=True)
        return _Block("row", start + 1)
    end = _find_continuation_end(lines, start)
    if BULLET.match(line):
        return _Block("item", end)
    if end == start + 1 and _LABEL.fullmatch(line):
        return _Block("label", end, _LABEL_LEVEL, is_container=True)
    return _Block("dated line" if _DATED_LINE.match(line) else "paragraph", end)


def _is_parent(container: Record, block: _Block) -> bool:
    return block.kind == "row" if container.kind == "table" else container.level < block.level


def split_markdown(lines: Sequence[str], items: Sequence[Item] = ()) -> Iterator[Record]:
    """Yield the records of `lines`. `items` are a registry's parsed items, which supply ids and heading extents."""
    items_by_index = {item.line - 1: item for item in items}
    key_factory = KeyFactory()
    containers: list[Record] = []
    previous_end, has_title = 0, False
    for start, line in enumerate(lines):
        if start < previous_end or not line.strip():
            continue
        item = items_by_index.get(start)
        block = _read_block(lines, start, item)
        while containers and not _is_parent(containers[-1], block):
            containers.pop()
        parent: Key = containers[-1].key if containers else None
        text, day = "".join(lines[start : block.end]), find_iso_date(line[:80])
        key = key_factory.create_key(parent, text)
        if block.level == 1 and block.is_container and not day and not has_title:
            key, has_title = _TITLE_KEY, True  # Editing the title moves none of the records below it.
        record = Record(
            key=key,
            text=text,
            parent=parent,
            kind=block.kind,
            level=block.level,
            is_container=block.is_container,
            sort_key=str(day) if day and block.kind != "paragraph" else "",
            item_id=item.id if item else "",
            separator="".join(lines[previous_end:start]),
        )
        if block.is_container:
            containers.append(record)
        previous_end = block.end
        yield record
