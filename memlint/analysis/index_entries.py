"""Checks that the entries of an auto-memory index are short pointers that agree with their notes."""

import re
from collections import defaultdict
from collections.abc import Iterator

from memlint.analysis.link_resolver import resolve_document_links
from memlint.analysis.statements import Statement, get_statements
from memlint.model.enums import Role
from memlint.model.records import Document
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.item_state import parse_leading_state
from memlint.util.formatting import quote_text
from memlint.workspace.snapshot import Snapshot

_MAX_ENTRY_CHARACTERS = 1000
_MIN_LOG_LINES = 20
_MAX_INTRODUCTION_LINES = 3
_MAX_COMPARED_ENTRIES = 500
_NOTE_FIELD = compile_lazy_pattern(r"How to apply:")
_LOG_LINE = compile_lazy_pattern(r"\[?\d{4}-\d\d-\d\d")
_COUNT = compile_lazy_pattern(r"(?<![\w.,/#:-])(\d{2,6})(\+?) ([a-z]{3,}s)\b")
_PORT = compile_lazy_pattern(r"\bport (\d{2,5})\b")
_OPEN_STATE = compile_lazy_pattern(r"(?:^|[(,;—:] ?)(in progress|not started|pending|planned|wip)(?:[),;.]|$)")


def _get_entry_notes(snapshot: Snapshot, index: Document) -> dict[int, set[str]]:
    """Return the paths of the other documents that each line of `index` links to."""
    paths_by_line = defaultdict(set)
    for link, target in resolve_document_links(snapshot, index):
        if target.path and target.path != index.path and target.path in snapshot.documents:
            paths_by_line[link.line].add(target.path)
    return paths_by_line


def is_pure_index(snapshot: Snapshot, index: Document) -> bool:
    """Return whether `index` points at notes, and has nothing else but headings and an introduction."""
    paths_by_line = _get_entry_notes(snapshot, index)
    statements = (statement for statement in get_statements(snapshot, index) if not statement.is_heading)
    content = [statement for statement in statements if statement.line not in paths_by_line]
    has_own_entries = any(statement.is_entry for statement in content)
    return bool(paths_by_line) and not has_own_entries and len(content) <= _MAX_INTRODUCTION_LINES


def find_inline_content(snapshot: Snapshot, index: Document) -> Iterator[tuple[int, str]]:
    """Yield the line and a description of each part of `index` that belongs in a file of its own."""
    paths_by_line = _get_entry_notes(snapshot, index)
    sections: dict[int, list[Statement]] = defaultdict(list)
    long_entries = []
    for statement in get_statements(snapshot, index):
        if statement.line in paths_by_line and len(statement.text) > _MAX_ENTRY_CHARACTERS:
            long_entries.append(statement)
        elif not statement.is_heading and statement.line not in paths_by_line:
            sections[statement.headings[-1].line if statement.section_title else 0].append(statement)
    if long_entries:
        yield (
            long_entries[0].line,
            f"an entry of over {_MAX_ENTRY_CHARACTERS:,} characters ({len(long_entries)} in all)",
        )
    for heading_line, statements in sections.items():
        log_line_count = sum(bool(_LOG_LINE.match(statement.text)) for statement in statements)
        if log_line_count >= _MIN_LOG_LINES:
            yield heading_line or statements[0].line, f"a log of {log_line_count} dated lines"
        elif paths_by_line and any(_NOTE_FIELD.match(statement.text) for statement in statements):
            yield heading_line or statements[0].line, "a whole note"


def _is_rounded_down(number: str, value: str) -> bool:
    """Return whether "`number`+" stands for `value`, as 1800+ does for 1800 to 1899, and 47+ for 47 to 56."""
    step = 10 ** max(len(number) - len(number.rstrip("0")), 1)
    return bool(0 <= int(value) - int(number) < step)


def _find_disagreement(entry: str, note: Document, note_text: str) -> tuple[str, str] | None:
    """Return what `entry` says and what `note` says instead, if the note has one answer and never the entry's."""
    counted = [
        (number, plus, f"{{}} {noun}", rf"(?<![\w.,/])(\d+)\+? {noun}\b")
        for number, plus, noun in _COUNT.findall(entry)
    ]
    ports = [(number, "", "port {}", _PORT.pattern) for number in _PORT.findall(entry)]
    for number, plus, template, pattern in counted + ports:
        values = set(re.findall(pattern, note_text))
        if len(values) != 1 or number in note_text or len(value := values.pop()) != len(number):
            continue
        if not plus or not _is_rounded_down(number, value):
            return template.format(number + plus), template.format(value)
    status = str(note.front_matter.get("status") or "")
    state, open_state = parse_leading_state(status), _OPEN_STATE.search(entry)
    return (open_state[1], status) if open_state and state and state.kind != "open" else None


def find_outdated_entries(snapshot: Snapshot, index: Document) -> Iterator[tuple[int, str]]:
    """Yield the line and a message for each entry of `index` that its note contradicts."""
    lines = snapshot.read_text(index.path).split("\n")
    for line_number, paths in list(_get_entry_notes(snapshot, index).items())[:_MAX_COMPARED_ENTRIES]:
        entry = re.sub(r"\[[^\[\]]*\]\([^()]*\)|[*`]", "", lines[line_number - 1][:2000]).lower().strip()
        if len(paths) != 1 or not (_COUNT.search(entry) or _PORT.search(entry) or _OPEN_STATE.search(entry)):
            continue
        note = snapshot.documents[min(paths)]
        note_text = re.sub(r"[*`]", "", snapshot.read_text(note.path)).lower()
        if note.role == Role.NOTE and (disagreement := _find_disagreement(entry, note, note_text)):
            entry_value, note_value = map(quote_text, disagreement)
            yield line_number, f"This entry says {entry_value}, but {note.path} says {note_value}."
