"""Lists loops, and opens one with a warning about similar rejected loops."""

from datetime import date, datetime
from typing import NamedTuple

from memlint.analysis.deadlines import get_deadlines
from memlint.analysis.registry_items import iter_loops
from memlint.operations import loops
from memlint.storage.changeset import ChangeSet
from memlint.workspace.snapshot import Snapshot

_MAX_REJECTION_WARNINGS = 3


class LoopSummary(NamedTuple):
    id: str
    state: str  # "open", "overdue", the door that the loop closed by, or "closed"
    due: date | None
    title: str
    reason: str
    path: str
    line: int


def list_loops(snapshot: Snapshot, include_closed: bool = False) -> list[LoopSummary]:
    """Return the open loops by due date, followed by the closed ones if `include_closed`."""
    due_dates = {
        (deadline.document.path, deadline.item.line): deadline.day
        for deadline in reversed(get_deadlines(snapshot))
        if deadline.day
    }
    open_loops: list[LoopSummary] = []
    closed_loops: list[LoopSummary] = []
    for registry, item in iter_loops(snapshot):
        due = due_dates.get((registry.path, item.line))
        summary = LoopSummary(item.id, "open", due, item.title, item.reason, registry.path, item.line)
        if not item.closed:
            open_loops.append(summary._replace(state="overdue") if due and due < snapshot.today else summary)
        elif include_closed:
            closed_loops.append(summary._replace(state=item.door or "closed"))
    return [*sorted(open_loops, key=_get_sort_key), *sorted(closed_loops, key=_get_sort_key)]


def _get_sort_key(summary: LoopSummary) -> date:
    return summary.due or date.max


def plan_loop_open(
    snapshot: Snapshot,
    text: str,
    *,
    due: date | None = None,
    expires: date | None = None,
    created_at: datetime | None = None,
) -> ChangeSet:
    """Plan a new loop. The change set's message names the rejected loops that resemble it."""
    from memlint.reports.duplicates import find_similar_rejections, format_rejection  # Slow to import.

    def format_warnings(title: str) -> list[str]:
        matches = list(find_similar_rejections(snapshot, [title]))[-_MAX_REJECTION_WARNINGS:]
        return [f"Warning: it resembles {format_rejection(rejection)}." for _, _, rejection in matches]

    return loops.plan_loop_open(
        snapshot, text, due=due, expires=expires, created_at=created_at, get_notices=format_warnings
    )
