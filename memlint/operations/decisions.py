"""Plans decision records."""

import posixpath
import re
from collections.abc import Sequence
from datetime import datetime

from memlint.model.enums import Role
from memlint.operations.clock import get_write_time
from memlint.operations.decision_log import add_logged_decision, find_decision_log, refuse_second_successor
from memlint.operations.pages import create_page, find_unused_path, format_page, select_directory, split_title_and_body
from memlint.storage.changeset import ChangeSet
from memlint.workspace.snapshot import Snapshot

_NUMBERED_NAME_PATTERN = r"(?P<prefix>[A-Za-z]+-)?(?P<number>\d{2,5})-(?!\d\d-\d\d)"


def _get_next_number(snapshot: Snapshot, directory: str) -> str | None:
    """Return the next file name prefix, such as "ADR-0008", or None if `directory` has no numbered decisions."""
    paths = snapshot.get_paths_by_role(Role.DECISION)
    names = (posixpath.basename(path) for path in paths if posixpath.dirname(path) == directory)
    matches = [match for name in names if (match := re.match(_NUMBERED_NAME_PATTERN, name))]
    if not matches:
        return None
    last = max(matches, key=lambda match: int(match["number"]))
    return f"{last['prefix'] or ''}{int(last['number']) + 1:0{len(last['number'])}}"


def plan_decision(
    snapshot: Snapshot,
    text: str,
    *,
    context: Sequence[str] = (),
    decision: Sequence[str] = (),
    consequences: Sequence[str] = (),
    supersedes: Sequence[str] = (),
    session: str = "",
    pr: int | None = None,
    created_at: datetime | None = None,
) -> ChangeSet:
    """Plan a decision, in the decision log if there is one, or else in a new file. `text` starts with its title."""
    title, body = split_title_and_body(text)
    day = get_write_time(snapshot, created_at).date()
    if not body and not decision:
        decision = [title]
    sections = {"Context": context, "Decision": decision, "Consequences": consequences}
    if log := find_decision_log(snapshot):
        sections["Decision"] = [body, *decision] if body else decision
        sections |= {"Supersedes": supersedes, "PR": [f"#{pr}"] if pr else []}
        return add_logged_decision(snapshot, log, title, sections, day)
    directory = select_directory(snapshot, Role.DECISION, "docs/decisions")
    path = find_unused_path(snapshot, directory, _get_next_number(snapshot, directory) or str(day), title)
    front_matter = {
        "session": session,
        "pr": pr,
        "supersedes": supersedes[0] if len(supersedes) == 1 else [*supersedes],
    }
    page = format_page(front_matter, title, body, sections, use_bullets=False)
    return create_page(snapshot, path, page, lambda after: refuse_second_successor(snapshot, after))
