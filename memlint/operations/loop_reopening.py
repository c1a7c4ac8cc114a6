"""Reopens a closed item, and keeps how it was closed."""

import re
from collections.abc import Iterator
from datetime import date, datetime

from memlint.analysis.deadlines import get_overdue_deadlines
from memlint.analysis.registry_items import iter_loops
from memlint.editing.open_loops import find_section_end, get_table_header
from memlint.model.enums import ItemShape
from memlint.model.records import CLOSED_BY, Document, Edit, Item, LineMove
from memlint.operations.clock import get_write_time
from memlint.operations.file_edits import create_builder, edit_document
from memlint.operations.loops import match_items, plan_loop_defer, plan_loop_open, refuse_conflicts
from memlint.operations.validation import build_validated_changes
from memlint.storage.changeset import ChangeSet
from memlint.util.errors import ConflictError, InvalidArgumentError, NotFoundError
from memlint.util.formatting import quote_text
from memlint.workspace.snapshot import Snapshot

_CLOSING_TEXT = re.compile(
    r"(?<!`)(?P<status>(?:resolved|rejected|expired) \d{4}-\d\d-\d\d(?:\\\||[^|`])*?)(?: — was: |(?=\s*(?:\||$)))"
)


def _find_closed_item(snapshot: Snapshot, name: str) -> tuple[Document, Item]:
    refuse_conflicts(snapshot)
    matches = match_items(list(iter_loops(snapshot)), name)
    closed_matches = [(registry, item) for registry, item in matches if item.closed]
    if len(closed_matches) == 1:
        return closed_matches[0]
    if closed_matches:
        raise InvalidArgumentError(f"{quote_text(name)} matches {len(closed_matches)} closed items. Give one id.")
    if matches:
        raise ConflictError(f"{matches[0][1].mention} is already open.")
    raise NotFoundError(f"There is no item {quote_text(name)}. Run memlint loop list --all.")


def _iter_status_edits(path: str, number: int, line: str, day: date) -> Iterator[Edit]:
    """Yield the edits that quote the closing text in `line`. They only insert, because `line` has secrets masked."""
    if match := _CLOSING_TEXT.search(line):
        state = "open, " if match[0].endswith(" — was: ") else ""
        yield Edit(path, number, match.start("status") + 1, 0, f"{state}reopened {day} after `")
        yield Edit(path, number, match.end("status") + 1, 0, "`")


def _build_reopening_edits(snapshot: Snapshot, registry: Document, item: Item, day: date) -> list[Edit | LineMove]:
    path, lines = registry.path, snapshot.read_text(registry.path).split("\n")
    edits: list[Edit | LineMove] = []
    if item.section_state == "closed" and (end_line := find_section_end(registry, lines, "open")):
        if item.shape == ItemShape.HEADING or lines[end_line - 1].startswith("#"):
            edits.append(Edit(path, item.line, 1, 0, "\n"))
        if item.shape == ItemShape.TABLE and get_table_header(lines, end_line) != get_table_header(lines, item.line):
            return []
        edits.append(LineMove(path, item.line, item.end_line, end_line))
    if checkbox := re.match(r"\s*\S+ +\[([xX])\]", lines[item.line - 1]):
        edits.append(Edit(path, item.line, checkbox.start(1) + 1, 1, " "))
    for number, line in enumerate(lines[item.line - 1 : item.end_line], item.line):
        edits += _iter_status_edits(path, number, line, day)
    return edits


def _count_open_items(registry: Document) -> int:
    return sum(not item.closed and item.section_state != "closed" for item in registry.items)


def plan_loop_reopen(
    snapshot: Snapshot, name: str, *, due: date | None = None, created_at: datetime | None = None
) -> ChangeSet:
    """Plan reopening the item `name`. One that was closed in another syntax stays, and a new item refers to it."""
    registry, item = _find_closed_item(snapshot, name)
    builder, day = create_builder(snapshot), get_write_time(snapshot, created_at).date()
    edit_document(builder, snapshot, registry.path, _build_reopening_edits(snapshot, registry, item, day))
    after = snapshot.with_overlays(builder.build_change_set().get_overlays())
    if _count_open_items(after.documents[registry.path]) != _count_open_items(registry) + 1:
        change_set = plan_loop_open(
            snapshot, f"{item.title} (reopens {item.id or 'an earlier item'})", due=due, created_at=created_at
        )
        return change_set.with_message(f"{change_set.message} The closed item stays as it is.")
    message = f"Reopened {item.mention}."
    if item.reason:
        message += f" It was {CLOSED_BY[item.door]}: {quote_text(item.reason, 120)}."
    if due:
        deferral = plan_loop_defer(after, item.id or item.title, due, created_at=created_at)
        return builder.build_change_set().compose_changes(deferral).with_message(message)
    if len(get_overdue_deadlines(after)) > len(get_overdue_deadlines(snapshot)):
        raise InvalidArgumentError(f"The date of {item.mention} has passed, so --due is required.")
    return build_validated_changes(snapshot, builder).with_message(message)
