"""Plans session cards."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from memlint.model.enums import Role
from memlint.operations.clock import get_write_time, refuse_past_date
from memlint.operations.pages import create_page, find_unused_path, format_page, select_directory, split_title_and_body
from memlint.storage.changeset import ChangeSet
from memlint.workspace.snapshot import Snapshot


def plan_card(
    snapshot: Snapshot,
    text: str,
    *,
    did: Sequence[str] = (),
    ruled_out: Sequence[str] = (),
    assumes: Sequence[str] = (),
    expires: date | None = None,
    created_at: datetime | None = None,
) -> ChangeSet:
    """Plan a session card. The first line of `text` is its title. `expires` defaults to the configured window."""
    title, body = split_title_and_body(text)
    day = get_write_time(snapshot, created_at).date()
    refuse_past_date("--expires", expires, day)
    path = find_unused_path(snapshot, select_directory(snapshot, Role.CARD, "memory/cards"), str(day), title)
    front_matter = {"date": day, "expires": expires or day + timedelta(snapshot.config.windows["card"])}
    sections = {"Done": did, "Ruled out": ruled_out, "Assumes": assumes}
    return create_page(snapshot, path, format_page(front_matter, title, body, sections))
