"""Reads open loops from lists, tables and headings."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from memlint.constants.keywords import DOORS, get_phrases
from memlint.model.enums import Door, ItemShape, MarkerKind
from memlint.model.records import DateMarker, Item
from memlint.parsing import dates
from memlint.parsing.encoding import build_alternation, compile_lazy_pattern, lowercase_preserving_length
from memlint.parsing.item_state import (
    State,
    extract_reason,
    get_section_state,
    is_guide,
    parse_leading_state,
    parse_marked_state,
)
from memlint.parsing.markdown import Block, Outline
from memlint.parsing.titles import extract_title

BULLET = compile_lazy_pattern(
    r"[\s>]*(?:[-*+•]|\d{1,9}[.)])(?:[ \t]+|$|(?=\[[ xX]\] ))(?:\[( ?[ xX✓✔/>-]? ?)\](?![(\[])[ \t]*)?"
)
# After white space, punctuation that touches the next word is the title's own: "-5 degrees", "__init__.py".
_SEPARATORS = r"(?:[\s:：—–|·]|[-.*_~]++(?!\S))*"
_ID = compile_lazy_pattern(
    rf"[\s*_~\[`#✅]*(([A-Z]{{1,6}})(-?)\d{{1,6}}[a-z]?)(?![\w-]|\.\d)[*_~\]`:：.—–|·-]*{_SEPARATORS}"
)
_OPENED = compile_lazy_pattern(rf"[\s(\[*]*(\d{{4}}-\d\d-\d\d)[)\]*:—–|·-]*{_SEPARATORS}")
_FIELD = compile_lazy_pattern(r"[\s>]*(?:[-*+] +)?[*_]*([^\W\d][\w ]{0,30}?)[*_ ]*[:：]+[*_ ]*(.*)")
_EMPTY_PLACEHOLDER = compile_lazy_pattern(
    rf"[\W_]*(?:(?:(?:{build_alternation(get_phrases('nothing'))})(?: (?:at|right|for|open)\b.*)?"
    r"|no (?:[\w-]+ ){0,3}(?:loops|items|questions|blockers|issues|tasks)"
    r"(?: (?:yet|currently|right now|open))?)[\W_]*)?"
)
_CELL = compile_lazy_pattern(r"(?:[^|\\]|\\.?)*+")
_COLUMN_KINDS = {
    phrase: kind for kind in ("title", "reason", "opened", "status", "due", "expires") for phrase in get_phrases(kind)
} | {"#": "id", "id": "id", "no": "id", "by when": "due", "closed": "closed", "resolved": "closed"}
_OPENED_WORDS = build_alternation(get_phrases("opened"))
_LAST_UPDATED_LABELS = frozenset(get_phrases("stamp"))
_METADATA_LABELS = frozenset({"owner", "domain", "priority", "area", "tags", "type", "scope"})
_LOOP_PREFIXES = ("L", "OL", "LOOP")


class Section(NamedTuple):
    line: int
    title: str
    state: str  # open, closed, a door, or ""
    guide: bool


def strip_markup(text: str) -> str:
    """Return a label or status without its markup and surrounding punctuation."""
    text = re.sub(r"\[([^\[\]]{1,300})\]\([^()]{0,500}\)", r"\1", text[:2000])
    return " ".join(re.sub(r"\*\*|~~|`|[✅\ufe0f]", "", text).split()).strip(" *_:：;,—–-|·([")


def split_cells(line: str) -> list[tuple[str, int]]:
    """Return the text and column of each cell in the table row `line`."""
    cells, position = [], re.match(r"[\s>]*\|?", line).end()  # type: ignore[union-attr]
    while position < len(line.rstrip()) and (cell := _CELL.match(line, position)):
        cells.append((cell[0].strip(), position + len(cell[0]) - len(cell[0].lstrip()) + 1))
        position = cell.end() + 1
    return cells


def classify_columns(line: str) -> list[str]:
    """Return the kind of each column in the header row `line`, or "" for an unknown name."""
    names = [lowercase_preserving_length(strip_markup(text)) for text, _ in split_cells(line)]
    return [_COLUMN_KINDS.get(name) or _COLUMN_KINDS.get(name.partition(" ")[0], "") for name in names]


def parse_field(line: str) -> tuple[str, str]:
    """Return the lower-case label and the value of a line such as `- **Status**: Closed`."""
    match = _FIELD.match(line)
    return (lowercase_preserving_length(match[1]), match[2].strip()) if match else ("", "")


class _ItemReader:
    def __init__(self, outline: Outline, markers: list[DateMarker]) -> None:
        self._outline, self._lines, self._markers = outline, outline.visible, markers
        self._marker_lines = [marker.line for marker in markers]
        self._sections = [Section(0, "", "", False)]
        self._heading_items = list(self._iter_heading_items())
        self._has_sections = any(section.title for section in self._sections)

    def get_section(self, line: int) -> Section:
        return self._sections[bisect_right(self._sections, line, key=lambda section: section.line) - 1]

    def build_item(
        self, item_id: str, title: str, shape: ItemShape, block: Block, state: State | None, body: str = ""
    ) -> Item:
        section = self.get_section(block.first)
        text = "\n".join(self._lines[block.first - 1 : block.last])
        if state is None and section.state:
            state = State(section.state, "".join(re.split(r" [—–-] |[:：;(]", title, maxsplit=1)[1:]))
        elif state and state.kind == "closed" and section.state in DOORS:
            state = state._replace(kind=section.state, rest=state.rest or title.partition(" — ")[2])
        kind = state.kind if state else "open"
        if opened := _OPENED.match(title):
            title = title[opened.end() :]
        title = extract_title(title)
        first, last = bisect_left(self._marker_lines, block.first), bisect_right(self._marker_lines, block.last)
        return Item(
            id=item_id,
            title=title if shape == ItemShape.PROSE or first == last else dates.strip_deadlines(title),
            shape=shape,
            line=block.first,
            end_line=block.last,
            closed=kind != "open",
            door=Door(kind) if kind in DOORS else None,
            reason=(extract_reason(state.rest) or extract_reason(body)) if state and kind != "open" else "",
            opened=dates.find_iso_date(opened[1]) if opened else self._find_opened_date(block),
            closed_on=state.day if state and kind != "open" else None,
            latest_date=max(dates.find_iso_dates(text), default=None),
            section=section.title,
            section_state="closed" if section.state in DOORS else section.state,
            markers=tuple(self._markers[first:last]),
        )

    def _find_opened_date(self, block: Block) -> date | None:
        text = lowercase_preserving_length("\n".join(self._lines[block.first - 1 : block.last]))
        labelled = re.search(rf"(?<![a-z])(?<!due )(?:{_OPENED_WORDS})[\s*_:：]{{1,8}}(\d{{4}}-\d\d-\d\d)", text)
        return dates.find_iso_date(labelled[1]) if labelled else None

    def _read_fields(self, first: int, last: int) -> tuple[State | None, str]:
        """Return the state of a Status field on lines `first` to `last`, and the first reason in the others."""
        state = None
        prose: list[str] = []
        for line in self._lines[first - 1 : last]:
            label, value = parse_field(line)
            if _COLUMN_KINDS.get(label) == "status":
                state = state or parse_leading_state(value) or State("open")
            elif _COLUMN_KINDS.get(label) == "reason":
                prose.insert(0, value)
            elif label not in _COLUMN_KINDS and label not in _METADATA_LABELS:
                prose.append(strip_markup(line.strip(" \t>-+")))
        return state, next((line for line in prose if extract_reason(line)), "")

    def _iter_heading_items(self) -> Iterator[Item]:
        headings, section_stack = self._outline.headings, [(0, self._sections[0])]
        starts = [heading.line for heading in headings] + [len(self._lines) + 1]
        last_consumed_line = 0
        for index, heading in enumerate(headings):
            text = self._lines[heading.line - 1].strip().strip("#").strip()
            id_match = _ID.match(text)
            has_id = bool(id_match and (id_match[3] or id_match[2] == "L") and not get_section_state(heading.text))
            if heading.line <= last_consumed_line:
                continue
            own_last_line = starts[index + 1] - 1
            status, prose = self._read_fields(heading.line + 1, self._find_fields_end(heading.line, own_last_line))
            section_stack = [entry for entry in section_stack if entry[0] < heading.level]
            parent = section_stack[-1][1]
            if heading.level > 1 and not parent.guide and (has_id or (status and not get_section_state(heading.text))):
                next_index = index + 1
                while next_index < len(headings) and headings[next_index].level > heading.level:
                    if _ID.match(headings[next_index].text) or not has_id:
                        break
                    next_index += 1
                last_consumed_line = starts[next_index] - 1
                self._sections.append(parent._replace(line=heading.line))
                title = text[id_match.end() :] if id_match and has_id else text
                state, title = _parse_item_state(title, text, None, status)
                if not title or title == (state and state.rest):
                    fields = map(parse_field, self._lines[heading.line : last_consumed_line])
                    title = next((value for label, value in fields if _COLUMN_KINDS.get(label) == "title"), "")
                yield self.build_item(
                    id_match[1] if id_match and has_id else "",
                    title,
                    ItemShape.HEADING,
                    Block(heading.line, last_consumed_line),
                    state,
                    prose,
                )
            else:
                # A lone top heading is the file's title, even when it reads "Open loops".
                is_title = heading.level == 1 and index == 0
                state_word = "" if is_title else get_section_state(heading.text)
                guide = not is_title and not state_word and (parent.guide or is_guide(heading.text))
                section = Section(heading.line, "" if is_title else heading.text, state_word or parent.state, guide)
                section_stack.append((heading.level, section))
                self._sections.append(section)

    def _find_fields_end(self, heading_line: int, end: int) -> int:
        """Return the last line of a heading's own fields. A nested Status field belongs to a list item."""
        end_lines = (
            line_number - 1
            for line_number in range(heading_line + 1, end + 1)
            if _is_nested_status(self._lines[line_number - 1])
        )
        return next(end_lines, end)

    def _allows_item(self, line: int) -> bool:
        """Return whether `line` is outside every heading item and guide section."""
        index = bisect_right(self._heading_items, line, key=lambda item: item.line)
        return not (index and line <= self._heading_items[index - 1].end_line) and not self.get_section(line).guide

    def _iter_list_items(self, include_all: bool) -> Iterator[Item]:
        blocks = self._outline.items
        parent_block: Block | None = None
        for index, block in enumerate(blocks):
            bullet = BULLET.match(self._lines[block.first - 1])
            if not bullet or not self._allows_item(block.first):
                continue
            checkbox, next_block = bullet[1], blocks[index + 1] if index + 1 < len(blocks) else None
            has_children = next_block is not None and next_block.depth > block.depth
            if block.depth and parent_block and block.first <= parent_block.last and not include_all:
                continue
            own_last_line = max(next_block.first - 1, block.first) if next_block and has_children else block.last
            own_lines = [self._lines[block.first - 1][bullet.end() :], *self._lines[block.first : own_last_line]]
            text = " ".join(line.strip() for line in own_lines).strip()
            if checkbox is None and not include_all:
                child = BULLET.match(self._lines[next_block.first - 1]) if next_block and has_children else None
                is_preamble = self._has_sections and not self.get_section(block.first).title
                if (child and child[1] is not None) or (is_preamble and not _ID.match(text)) or _is_label(text):
                    continue
            if _EMPTY_PLACEHOLDER.fullmatch(lowercase_preserving_length(text[:200])):
                continue
            parent_block = block
            status, prose = self._read_fields(own_last_line + 1, block.last)
            id_match = _ID.match(text)
            state, title = _parse_item_state(text[id_match.end() if id_match else 0 :], text, checkbox, status)
            yield self.build_item(id_match[1] if id_match else "", title, ItemShape.LIST, block, state, prose)

    def _iter_table_items(self) -> Iterator[Item]:
        heading_item_ids = {item.id for item in self._heading_items}
        for table in self._outline.tables:
            kinds = classify_columns(self._lines[table.first - 1])
            if not self._allows_item(table.first) or (len(kinds) == 2 and kinds[0] == "status"):  # A legend.
                continue
            if not {"id", "title", "status", "due", "expires"} & set(kinds):
                continue
            for line_number in range(table.first + 2, table.last + 1):
                item = self._read_row(line_number, kinds)
                if item and not (item.id and item.id in heading_item_ids):
                    yield item

    def _read_row(self, line_number: int, kinds: list[str]) -> Item | None:
        row: dict[str, tuple[str, int]] = {}
        for kind, cell in zip(kinds, split_cells(self._lines[line_number - 1]), strict=False):
            row.setdefault(kind, cell)
        text = {kind: cell for kind, (cell, _) in row.items()}
        title = text.get("title") or text.get("", "")
        if _EMPTY_PLACEHOLDER.fullmatch(lowercase_preserving_length(title[:200])):
            return None
        status = parse_leading_state(text.get("status", ""))
        if status is None and dates.find_iso_date(text.get("closed")):
            status = State("closed", "", -1, dates.find_iso_date(text["closed"]))
        full_text = text["id"] if text.get("id", "").startswith(("~~", "✅")) else title
        state, title = _parse_item_state(title, full_text, None, status)
        id_match = _ID.match(text.get("id", ""))
        item = self.build_item(
            id_match[1] if id_match else "",
            title,
            ItemShape.TABLE,
            Block(line_number, line_number),
            state,
            text.get("reason", ""),
        )
        markers = [
            DateMarker(
                kind, written_date._replace(end_column=row[kind][1] + len(text[kind])), line_number, row[kind][1]
            )
            for kind in MarkerKind
            if not text.get(kind, "").startswith("~~") and (written_date := dates.read_date_value(text.get(kind)))
        ]
        return item._replace(
            markers=(*markers, *item.markers), opened=dates.find_iso_date(text.get("opened")) or item.opened
        )

    def read_all(self, include_all: bool) -> list[Item]:
        list_items = _remove_false_ids(list(self._iter_list_items(include_all)))
        return sorted([*self._heading_items, *list_items, *self._iter_table_items()], key=lambda item: item.line)


def _is_nested_status(line: str) -> bool:
    return line.startswith((" ", "\t")) and _COLUMN_KINDS.get(parse_field(line)[0]) == "status"


def _is_label(text: str) -> bool:
    label = parse_field(text)[0]
    return label in _LAST_UPDATED_LABELS or label in ("owner", "status") or (bool(label) and not parse_field(text)[1])


def _parse_item_state(
    title: str, full_text: str, checkbox: str | None, status: State | None
) -> tuple[State | None, str]:
    """Return the state that the item itself declares, and `title` without the state's words."""
    if checkbox is not None and not checkbox.strip(" />"):
        return State("open"), title
    opening = full_text.lstrip("*_ ")
    strikethrough = re.match(
        r"(?:[A-Z]+-?\d+[\s*:—–-]*+)?[*_]*~~[^~]+~~[*_]*(?:\s*$|\s*[—–:(✅→,;.-]|\s+\*\*|\s+[A-Z]{4})", opening
    )
    closed = bool(
        checkbox or strikethrough or opening.startswith(("✅", "✔", "☑")) or full_text.rstrip(" *\ufe0f").endswith("✅")
    )
    closed = closed or bool(status and status.kind != "open")
    marked_state = parse_marked_state(title, closed)
    if marked_state and marked_state.start > 0:
        title = title[: marked_state.start].rstrip("*_")
    if status and (status.kind != "closed" or not marked_state) and not (status.kind == "open" and checkbox):
        return status, title
    if marked_state:
        return marked_state, title if marked_state.start > 0 else marked_state.rest or title
    return (State("closed", title.rpartition("~~")[2] if strikethrough else "") if closed else None), title


def _remove_false_ids(items: list[Item]) -> list[Item]:
    """Keep an id only if the file numbers its items with that prefix: "S3 costs" and "P1 fix" have none."""
    prefix_counts = Counter(item.id.rstrip("0123456789") for item in items if item.id)
    distinct_id_counts = Counter(name.rstrip("0123456789") for name in {item.id for item in items if item.id})

    def has_valid_id(item: Item) -> bool:
        prefix = item.id.rstrip("0123456789")
        is_numbering_prefix = distinct_id_counts[prefix] >= max(3, 0.75 * prefix_counts[prefix]) and prefix not in (
            "P",
            "Q",
        )
        return not item.id or prefix.rstrip("-") in _LOOP_PREFIXES or is_numbering_prefix or item.opened is not None

    return [item if has_valid_id(item) else item._replace(id="", title=item.label) for item in items]


def read_items(outline: Outline, markers: list[DateMarker], is_registry: bool) -> list[Item]:
    """Return all items of a registry, or the dated items of another file.

    A marker outside every item becomes an item of shape `PROSE`.
    """
    reader = _ItemReader(outline, markers)
    items = reader.read_all(include_all=not is_registry)
    if not is_registry:
        items = _assign_markers_to_innermost(items)
    owned = {marker for item in items for marker in item.markers}
    for line in sorted({marker.line for marker in markers if marker not in owned}):
        if not reader.get_section(line).guide:
            text = outline.visible[line - 1].strip(" #>")
            state, title = _parse_item_state(text, text, None, None)
            items.append(reader.build_item("", title, ItemShape.PROSE, Block(line, line), state))
    return [item for item in items if is_registry or item.markers]


def _assign_markers_to_innermost(items: list[Item]) -> list[Item]:
    """Give each marker to the deepest item that contains it, and close the items nested in a closed one."""
    assigned_markers: set[DateMarker] = set()
    for index in reversed(range(len(items))):
        own_markers = tuple(marker for marker in items[index].markers if marker not in assigned_markers)
        assigned_markers.update(own_markers)
        items[index] = items[index]._replace(markers=own_markers)
    closed_until = 0
    for index, item in enumerate(items):
        if item.line <= closed_until:
            items[index] = item._replace(closed=True)
        elif item.closed:
            closed_until = item.end_line
    return items
