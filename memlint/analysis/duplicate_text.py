"""Finds blocks of text that stand twice. Lines are matched through a dictionary, so the time is linear."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from memlint.analysis.historical_text import LineKind, classify_line, is_historical_file
from memlint.analysis.link_resolver import get_resolver
from memlint.analysis.split_pointers import is_split_pointer
from memlint.analysis.statements import Statement, get_statements
from memlint.constants.sources import INSTRUCTION_LAYOUTS
from memlint.model.enums import Role
from memlint.model.records import Document, Heading, LineDeletion
from memlint.parsing.encoding import compile_lazy_pattern, normalize_text
from memlint.workspace.snapshot import Snapshot

_MIN_LINE_CHARACTERS = 20
_MIN_BLOCK_CHARACTERS = 150
_MIN_CROSS_SECTION_CHARACTERS = 400  # under different headings of one file, a short repeat is often deliberate
_MAX_LINE_GAP = 6  # of edited or blank lines within one block
_MIN_CROSS_FILE_LINES = 3
_MIN_TABLE_NAMES = 4
_IDENTIFIER = compile_lazy_pattern(r"(?=.*(?:\w[_./]\w|[a-z][A-Z]|--))(?=.*[A-Za-z])[\w./-]{4,100}")
_OPENING_SENTENCE = compile_lazy_pattern(r"(.{50,300}?)\. ")


class DuplicateBlock(NamedTuple):
    copies: list[Statement]
    originals: list[Statement]


def _is_continuation(previous: Statement, statement: Statement) -> bool:
    return previous.path == statement.path and 0 < statement.line - previous.line <= _MAX_LINE_GAP


def _is_same_run(statements: list[Statement], copy_indexes: range, original_indexes: range) -> bool:
    """Return whether both ranges of `statements` have the same text, headings and short lines included."""
    if len(copy_indexes) != len(original_indexes):
        return False
    if any(statements[indexes[0]].path != statements[indexes[-1]].path for indexes in (copy_indexes, original_indexes)):
        return False
    pairs = zip(copy_indexes, original_indexes, strict=True)
    return all(statements[index].text == statements[original_index].text for index, original_index in pairs)


def _iter_repeats(statements: list[Statement]) -> Iterator[DuplicateBlock]:
    first_indexes: dict[str, int] = {}
    block, last_index, last_original_index = DuplicateBlock([], []), 0, 0
    for index, statement in enumerate(statements):
        if statement.is_heading or len(statement.text) < _MIN_LINE_CHARACTERS:
            continue
        original_index = first_indexes.setdefault(statement.text.casefold(), index)
        if original_index == index:
            continue
        original = statements[original_index]
        if block.copies and not (
            (_is_continuation(block.copies[-1], statement) and _is_continuation(block.originals[-1], original))
            or _is_same_run(statements, range(last_index, index + 1), range(last_original_index, original_index + 1))
        ):
            yield block
            block = DuplicateBlock([], [])
        last_index, last_original_index = index, original_index
        block.copies.append(statement)
        block.originals.append(original)
    if block.copies:
        yield block


def _get_titles(statement: Statement) -> list[str]:
    return [heading.text for heading in statement.headings]


def _list_parts(snapshot: Snapshot, document: Document) -> list[Document]:
    """Return `document`, then the notes that `note split` made of it. Moving a copy into one does not remove it."""
    parts = [document]
    for part in parts:
        lines = snapshot.read_text(part.path).split("\n") if part.links else []
        for link in (link for link in part.links if is_split_pointer(lines[link.line - 1])):
            note = snapshot.documents.get(get_resolver(snapshot).resolve_link(part, link).path or "")
            if note and note.readable and note.role != Role.ARCHIVE and all(note.path != each.path for each in parts):
                parts.append(note)
    return parts


def _list_own_statements(snapshot: Snapshot, documents: list[Document]) -> list[Statement]:
    """Return the statements of `documents`, without the lines that `note split` generated."""
    return [
        statement
        for document in documents
        for statement in get_statements(snapshot, document)
        if not is_split_pointer(f"- {statement.text}" if statement.is_entry else statement.text)
    ]


def _has_same_titles(copy: Statement, original: Statement) -> bool:
    """A split note has a title of its own, so only the nearest heading is compared across files."""
    if copy.path == original.path:
        return _get_titles(copy) == _get_titles(original)
    return copy.section_title == original.section_title or _get_titles(copy)[-1:] == _get_titles(original)[-1:]


def _is_substantial(snapshot: Snapshot, block: DuplicateBlock, source_paths: dict[str, str]) -> bool:
    copy, original = block.copies[0], block.originals[0]
    is_cross_section = source_paths[copy.path] == source_paths[original.path] and not _has_same_titles(copy, original)
    # Records of similar tasks share most of their lines.
    is_other_task = is_cross_section and copy.section_title != original.section_title
    if is_other_task and classify_line(snapshot, snapshot.documents[copy.path], copy.line) == LineKind.RECORD:
        return False
    minimum = _MIN_CROSS_SECTION_CHARACTERS if is_cross_section else _MIN_BLOCK_CHARACTERS
    return sum(len(statement.text) for statement in block.copies) >= minimum


def find_duplicate_blocks(snapshot: Snapshot, documents: list[Document]) -> list[DuplicateBlock]:
    """Return the substantial blocks that repeat earlier text of `documents`, or of the notes split from them."""
    source_paths = {part.path: document.path for document in documents for part in _list_parts(snapshot, document)}
    statements = _list_own_statements(snapshot, snapshot.documents.get_documents(list(source_paths)))
    return [block for block in _iter_repeats(statements) if _is_substantial(snapshot, block, source_paths)]


def _continues_split_list(original: Statement, entry: Statement) -> bool:
    """Return whether both are top-level entries of one section, which `note split` has spread over two files."""
    is_top_level = (each.parent_line == (each.headings[-1].line if each.headings else 0) for each in (original, entry))
    return original.path != entry.path and all(is_top_level) and _has_same_titles(entry, original)


def find_restated_entries(snapshot: Snapshot, document: Document) -> Iterator[DuplicateBlock]:
    """Yield each list entry that opens with the same long sentence as an earlier entry of its list."""
    entries_by_sentence: dict[str, dict[tuple[str, int], Statement]] = {}  # the first entry of each list
    for statement in _list_own_statements(snapshot, _list_parts(snapshot, document)):
        if statement.is_entry and (sentence := _OPENING_SENTENCE.match(statement.text)):
            entries = entries_by_sentence.setdefault(sentence[1], {})
            original = entries.setdefault((statement.path, statement.parent_line), statement)
            if original is statement and _continues_split_list(first_entry := next(iter(entries.values())), statement):
                original = first_entry
            if original.text != statement.text:
                yield DuplicateBlock([statement], [original])


def find_repeated_rows(snapshot: Snapshot, document: Document) -> Iterator[DuplicateBlock]:
    """Yield a row that repeats an earlier row's name and value, in a table whose other names are all distinct."""
    rows = [statement for statement in get_statements(snapshot, document) if statement.text.startswith("|")]
    # The lines of one table's body are consecutive, since its delimiter row is no statement.
    for _, group in groupby(enumerate(rows), lambda entry: entry[1].line - entry[0]):
        rows_by_name: dict[str, list[Statement]] = {}
        for _, row in group:
            rows_by_name.setdefault(row.text.split("|")[1].strip(), []).append(row)
        repeats = [(name, named_rows) for name, named_rows in rows_by_name.items() if len(named_rows) > 1]
        if len(rows_by_name) < _MIN_TABLE_NAMES or len(repeats) != 1:
            continue
        name, (original, copy, *other_rows) = repeats[0]
        has_same_value = copy.text.split("|")[2:3] == original.text.split("|")[2:3]
        if has_same_value and not other_rows and _IDENTIFIER.fullmatch(name):
            yield DuplicateBlock([copy], [original])


def find_start_lines(block: DuplicateBlock) -> tuple[int, int]:
    """Return the first lines of the copy and of the original: their headings, if `block` opens a repeated section."""
    copy, original = block.copies[0], block.originals[0]
    lines = copy.line, original.line
    if _get_titles(copy) != _get_titles(original):
        return lines
    for heading, original_heading in zip(reversed(copy.headings), reversed(original.headings), strict=True):
        distance = lines[0] - heading.line
        if heading is original_heading or distance > _MAX_LINE_GAP or distance != lines[1] - original_heading.line:
            break
        lines = heading.line, original_heading.line
    return lines


def is_minor_repeat(snapshot: Snapshot, block: DuplicateBlock) -> bool:
    """Return whether `block` is a line of history, or a short passage that lets each of two files stand alone."""
    copy, original = block.copies[0], block.originals[0]
    if copy.path == original.path:
        return len(block.copies) == 1 and not snapshot.documents[copy.path].live
    if sum(len(statement.text) for statement in block.copies) >= _MIN_CROSS_SECTION_CHARACTERS:
        return False
    are_rule_files = all(snapshot.documents[each.path].layout in INSTRUCTION_LAYOUTS for each in (copy, original))
    return are_rule_files or len(block.copies) < _MIN_CROSS_FILE_LINES


def is_in_repeated_section(block: DuplicateBlock) -> bool:
    copy, original = block.copies[0], block.originals[0]
    if copy.path != original.path:
        return _get_titles(copy)[-1:] == _get_titles(original)[-1:]
    return copy.headings != original.headings and _has_same_titles(copy, original)


def _extend_to_sections(document: Document, lines: list[str], block: DuplicateBlock) -> tuple[int, int] | None:
    """Return the lines of the outermost section around `block` that repeats an earlier section exactly."""

    def get_span(heading: Heading) -> tuple[int, int]:
        return heading.line, document.get_section_end(heading, len(lines))

    def get_text(span: tuple[int, int]) -> str:
        return "\n".join(lines[span[0] - 1 : span[1]]).rstrip()

    for copy_heading, original_heading in zip(block.copies[0].headings, block.originals[0].headings, strict=True):
        span = get_span(copy_heading)
        if copy_heading != original_heading and get_text(span) == get_text(get_span(original_heading)):
            return span
    return None


def _select_whole_entries(lines: list[str], block: DuplicateBlock) -> tuple[int, int] | None:
    """Return the lines of `block` if they are whole bullets or paragraphs that repeat exactly under one parent."""
    first, last, original_first = block.copies[0].line, block.copies[-1].line, block.originals[0].line
    text = lines[first - 1 : last]
    previous_line, next_line = lines[first - 2], "".join(lines[last : last + 1])
    next_text = next((line for line in lines[last:] if line.strip()), "")
    is_exact = original_first + len(text) <= first and text == lines[original_first - 1 :][: len(text)]
    is_bullet = text[0].startswith(("- ", "* ", "+ "))
    starts_block = is_bullet or (not previous_line.strip() and text[0][0].isalpha())
    ends_block = not next_line.strip() or (is_bullet and next_line.startswith(text[0][:2]))
    has_structure = any(re.match(r"\s*(?:#|```|~~~|\d+[.)] |\|)", line) for line in text) or text[-1].endswith(":")
    has_same_parent = block.copies[0].parent_line == block.originals[0].parent_line
    if not (is_exact and starts_block and ends_block and has_same_parent) or has_structure or next_text[:1].isspace():
        return None
    return (first if previous_line.strip() or next_line.strip() else first - 1), last


def plan_duplicate_deletion(snapshot: Snapshot, document: Document, block: DuplicateBlock) -> LineDeletion | None:
    """Return the deletion of `block`, if it is an exact copy under the same headings of one live file."""
    copy, original = block.copies[0], block.originals[0]
    if copy.path != original.path or _get_titles(copy) != _get_titles(original):
        return None
    # Two different secrets are masked alike, so the raw text is compared.
    lines = normalize_text(snapshot.read_raw_text(document.path)).removesuffix("\n").split("\n")
    span = _extend_to_sections(document, lines, block) or _select_whole_entries(lines, block)
    if not span or is_historical_file(snapshot, document):
        return None
    first, last = span
    if any(classify_line(snapshot, document, number) == LineKind.RECORD for number in range(first, last + 1)):
        return None
    if last == len(lines) and not lines[first - 2].strip():
        first -= 1
    return LineDeletion(document.path, first, last)
