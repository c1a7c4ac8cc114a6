"""Sets the current focus of state.json."""

import json
from datetime import date

from memlint.editing.json_edits import parse_json, remove_value, set_value
from memlint.model.enums import Role
from memlint.operations.clock import refuse_past_date
from memlint.operations.file_edits import create_builder, read_text_file
from memlint.operations.journal import plan_journal
from memlint.operations.sanitization import sanitize_single_line
from memlint.operations.validation import build_validated_changes
from memlint.storage.changeset import ChangeSet
from memlint.util.errors import NotFoundError
from memlint.util.formatting import quote_text
from memlint.workspace.snapshot import Snapshot


def plan_focus(snapshot: Snapshot, title: str, *, due: date | None = None) -> ChangeSet:
    """Plan `title` and `due` as the current focus. The journal keeps the previous one."""
    path = next((state.path for state in snapshot.iter_by_role(Role.STATE) if state.readable), None)
    if path is None:
        raise NotFoundError("There is no readable state.json. Run memlint check, or memlint init --layout chart.")
    refuse_past_date("--due", due, snapshot.today)
    builder, title = create_builder(snapshot), sanitize_single_line(title, "A focus")
    text = read_text_file(builder, path).decode()
    previous_focus = parse_json(text).get("current_focus")
    if not isinstance(previous_focus, dict):
        text = set_value(text, ("current_focus",), {})
    elif "deadline" in previous_focus and not due:
        text = remove_value(text, ("current_focus", "deadline"))
    text = set_value(text, ("current_focus", "title"), title)
    if due:
        text = set_value(text, ("current_focus", "deadline"), str(due))
    builder.write_file(path, set_value(text, ("last_updated",), str(snapshot.today)).encode())
    change_set = build_validated_changes(snapshot, builder)
    entry = f"The focus is now {quote_text(title, 200)}. It was {json.dumps(previous_focus, ensure_ascii=False)}."
    journal_changes = plan_journal(snapshot.with_overlays(change_set.get_overlays()), "System", entry)
    return change_set.compose_changes(journal_changes).with_message(f"Set the focus in {path}.")
