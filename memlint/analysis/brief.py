"""Builds the brief, which every session reads first. The output depends only on the snapshot and the date."""

from collections.abc import Iterator
from datetime import date, timedelta

from memlint.analysis.brief_layout import (
    CARDS,
    LOOPS,
    OVERDUE,
    REJECTED,
    UNREADABLE,
    Row,
    format_row_text,
    get_caps,
    list_capture_rows,
    render_brief,
)
from memlint.analysis.deadlines import get_deadlines
from memlint.analysis.freshness import get_card_expiry
from memlint.analysis.registry_items import iter_registry_items
from memlint.analysis.text_size import Caps
from memlint.analysis.unreadable_files import find_unreadable_files
from memlint.analysis.visibility import VisibilityFilter, show_all
from memlint.editing.text_edits import encode_preserving_format
from memlint.model.enums import Door, MarkerKind, Role
from memlint.model.records import LIVE_ROLES, Document
from memlint.parsing.dates import find_iso_date
from memlint.util.formatting import format_count
from memlint.workspace.snapshot import Snapshot

BRIEF_FILE = "BRIEF.md"
_MAX_BRIEF_AGE = timedelta(7)
_MAX_REJECTION_AGE = timedelta(90)
_SOURCE_ROLES = frozenset({*LIVE_ROLES, Role.CAPTURES, Role.CARD})


def _iter_unreadable_rows(snapshot: Snapshot, is_visible: VisibilityFilter) -> Iterator[Row]:
    for index, file in enumerate(find_unreadable_files(snapshot)):
        if file.role in _SOURCE_ROLES and is_visible(file.path, 1):
            yield Row(UNREADABLE, format_row_text(file.format_notice()), file.path, (-1, index))


def _iter_loop_rows(snapshot: Snapshot, today: date, is_visible: VisibilityFilter) -> Iterator[Row]:
    dated_locations = set()
    for deadline in get_deadlines(snapshot):
        path, role, item, day = deadline.document.path, deadline.document.role, deadline.item, deadline.day
        if not day or (path, item.line) in dated_locations or not is_visible(path, item.line):
            continue
        dated_locations.add((path, item.line))
        is_expiry = deadline.marker.kind == MarkerKind.EXPIRES
        if day < today:
            status = f"{'expired' if is_expiry else 'was due'} {day}, {format_count((today - day).days, 'day')} ago"
            source = "" if role == Role.REGISTRY else f" ({format_row_text(path)})"
            rank = (3 if role == Role.NOTE else 0, day.toordinal())
            yield Row(OVERDUE, f"{format_row_text(item.label, 100)} — {status}{source}", path, rank)
        elif role in (Role.REGISTRY, Role.STATE):
            text = f"{format_row_text(item.label)} — {'expires' if is_expiry else 'due'} {day}"
            yield Row(LOOPS, text, path, (2, day.toordinal()))
    for registry, item in iter_registry_items(snapshot):
        if not is_visible(registry.path, item.line):
            continue
        if not item.closed and (registry.path, item.line) not in dated_locations:
            yield Row(LOOPS, format_row_text(item.label), registry.path, (4, -item.line))
        elif item.door == Door.REJECTION and item.closed_on and item.closed_on >= today - _MAX_REJECTION_AGE:
            text = format_row_text(f"{item.label}: {item.reason}")
            yield Row(REJECTED, text, registry.path, (5, -item.closed_on.toordinal()))


def _read_ruled_out_section(snapshot: Snapshot, card: Document, is_visible: VisibilityFilter) -> str:
    from memlint.analysis.text_comparison import strip_comments  # It imports the secret scanner, which is slow.

    lines, ends = snapshot.read_text(card.path).split("\n"), [heading.line - 1 for heading in card.headings[1:]]
    for heading, end in zip(card.headings, [*ends, len(lines)], strict=False):
        if "ruled out" in heading.text.lower():
            numbers = (number for number in range(heading.line + 1, end + 1) if is_visible(card.path, number))
            text = strip_comments("\n".join(lines[number - 1] for number in numbers))
            return " ".join(line.lstrip("-*+ ") for line in text.split("\n")).strip()
    return ""


def _iter_card_rows(snapshot: Snapshot, today: date, is_visible: VisibilityFilter) -> Iterator[Row]:
    for card in snapshot.iter_by_role(Role.CARD):
        if (get_card_expiry(snapshot, card) or today) >= today and is_visible(card.path, 1):
            text = f"{format_row_text(card.title, 100)} ({format_row_text(card.path)})"
            if ruled_out := _read_ruled_out_section(snapshot, card, is_visible):
                text += f". Ruled out: {format_row_text(ruled_out)}"
            yield Row(CARDS, text, card.path, (5, -(card.day or today).toordinal()))


def has_brief_sources(snapshot: Snapshot) -> bool:
    return any(snapshot.iter_by_role(Role.CAPTURES, Role.REGISTRY, Role.CARD))


def list_brief_warnings(snapshot: Snapshot) -> list[str]:
    """Return why the brief is nearly empty, if it is. BRIEF.md omits this, since new text outdates committed briefs."""
    if has_brief_sources(snapshot):
        return []
    return [
        "The brief lists deadlines, open loops, captures and session cards, and does not summarize notes. "
        "This memory has no file of loops, captures or cards: memlint init --layout loop adds them. "
        "To read its status pages and indexes, run memlint context."
    ]


def get_brief_expiry(snapshot: Snapshot, today: date) -> date:
    """Return the date a week after `today`, or the next deadline if sooner, which outdates the overdue list."""
    days = (deadline.day for deadline in get_deadlines(snapshot) if deadline.day and deadline.day >= today)
    return min([today + _MAX_BRIEF_AGE, *days])


def list_rows(snapshot: Snapshot, today: date, is_visible: VisibilityFilter) -> list[Row]:
    rows = [*_iter_unreadable_rows(snapshot, is_visible), *_iter_loop_rows(snapshot, today, is_visible)]
    for log in snapshot.iter_by_role(Role.CAPTURES):
        rows += list_capture_rows(log, snapshot.config, today, snapshot.today, is_visible)
    return [*rows, *_iter_card_rows(snapshot, today, is_visible)]


def build_brief(snapshot: Snapshot, today: date, caps: Caps, is_visible: VisibilityFilter) -> str:
    """Return the brief of `today` within `caps`, from the lines that `is_visible` accepts."""
    rows = list_rows(snapshot, today, is_visible)
    return render_brief(rows, today, get_brief_expiry(snapshot, today), caps, snapshot.config.domains)


def build_current_brief(snapshot: Snapshot, is_visible: VisibilityFilter, path: str = BRIEF_FILE) -> str:
    """Return today's brief, within the caps on `path`."""
    return build_brief(snapshot, snapshot.today, get_caps(snapshot.config, path), is_visible)


def iter_briefs(snapshot: Snapshot) -> Iterator[tuple[Document, date | None]]:
    """Yield each generated brief with the build date in its header."""
    for document in snapshot.iter_by_role(Role.GENERATED):
        if document.path.lower().rpartition("/")[2] == BRIEF_FILE.lower() and document.readable:
            yield document, find_iso_date(snapshot.read_text(document.path)[:100])


def encode_brief(snapshot: Snapshot, path: str) -> bytes:
    """Return today's brief, with the BOM and line endings of the file at `path`."""
    current_content = snapshot.tree.read_file(path) if snapshot.read_raw_text(path) else b""
    text = build_current_brief(snapshot, show_all, path)
    return encode_preserving_format(current_content, text)


def rebuild_briefs(snapshot: Snapshot) -> dict[str, bytes | None]:
    """Return the new content of each generated brief, by path."""
    return {document.path: encode_brief(snapshot, document.path) for document, _ in iter_briefs(snapshot)}
