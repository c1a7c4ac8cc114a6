"""The dual write: plans one fact for both the day's JSON and its journal."""

import json
import re
from collections.abc import Callable
from datetime import date, datetime
from typing import TYPE_CHECKING

from memlint.editing.text_edits import BOM
from memlint.model.enums import Role
from memlint.operations.clock import get_write_time
from memlint.operations.entries import build_entry_changes, get_chart_root
from memlint.operations.fact_edits import REQUEST_REMARK, DayRecords, FactEdit, add_to_total, remove_fact, set_fact
from memlint.operations.file_edits import create_builder, read_text_file
from memlint.operations.journal import append_entry
from memlint.operations.sanitization import sanitize_single_line
from memlint.parsing.encoding import decode_text, normalize_text
from memlint.parsing.fact_values import validate_field
from memlint.parsing.facts import COUNTED_FIELDS, normalize_field_name
from memlint.parsing.journal import read_entries
from memlint.parsing.json_reader import JsonFile
from memlint.parsing.secrets import mask_secrets
from memlint.storage.changeset import ChangeSet
from memlint.util.errors import ConflictError, InvalidArgumentError, UnreadableError

if TYPE_CHECKING:  # The prompt hook and `capture` do not load the model.
    from memlint.workspace.snapshot import Snapshot


def format_empty_log(snapshot: Snapshot, day: date) -> str:
    from memlint.operations.timezone import get_zone_name

    daily = {"schema_version": "1.1", "date": str(day), "tz": get_zone_name(snapshot.config), "log": {}}
    return json.dumps(daily, indent=2) + "\n"


def _write_fact(
    snapshot: Snapshot,
    day: date | None,
    created_at: datetime | None,
    compute_edit: Callable[[DayRecords], FactEdit],
    request_id: str = "",
) -> ChangeSet:
    write_time = get_write_time(snapshot, created_at)
    day = day or write_time.date()
    if day > snapshot.today:
        raise InvalidArgumentError(f"--date must be on or before {snapshot.today}; got {day}, which has not come yet.")
    builder, chart_root = create_builder(snapshot), get_chart_root(snapshot)
    daily_path, journal_path = f"{chart_root}daily/{day}.json", f"{chart_root}journal/{day}.md"
    daily_text = read_text_file(builder, daily_path).decode() or format_empty_log(snapshot, day)
    journal_content = read_text_file(builder, journal_path)
    entries, _ = read_entries(journal_path, normalize_text(decode_text(journal_content)).split("\n"))
    try:
        daily = JsonFile(daily_path, daily_text.removeprefix(BOM))
        if daily.violations:
            raise ValueError(daily.violations[0].message.rstrip("."))
        log = daily.value.get("log") if isinstance(daily.value, dict) else None
        edit = compute_edit(DayRecords(daily_text, log, [fact for entry in entries for fact in entry.facts]))
    except (ValueError, UnreadableError) as error:
        raise ConflictError(f"{daily_path} must be repaired first, so nothing was written: {error}.") from None
    request_remarks = [REQUEST_REMARK + request_id] if request_id else []
    body = ("\r\n" if b"\r\n" in journal_content else "\n").join([*edit.journal_lines, *request_remarks])
    builder.write_file(daily_path, edit.daily_text.encode())
    builder.write_file(journal_path, append_entry(journal_content, day, f"{write_time:%H:%M}", "Dashboard", body))
    return build_entry_changes(snapshot, builder, Role.JOURNAL).with_message(
        "\n".join([*map(mask_secrets, edit.messages), f"Wrote {daily_path} and {journal_path}."])
    )


def plan_log(
    snapshot: Snapshot,
    field: str,
    value: str,
    *,
    day: date | None = None,
    replace: bool = False,
    created_at: datetime | None = None,
    request_id: str = "",
) -> ChangeSet:
    """Plan logging `value` on `day`, by default today. With `replace`, it corrects the entry at the same time.

    The journal entry of a counted or summed fact records `request_id`, by which a merge tells two equal facts apart.
    """
    validate_field(field := normalize_field_name(field))
    value = sanitize_single_line(value, "A value")
    if field.startswith("metrics.") and (metric := snapshot.config.metrics.get(field.removeprefix("metrics."))):
        if metric.unit:
            value = re.sub(
                rf"(?i)^([-+\d.,]+) ?{re.escape(metric.unit)}(?!\w)|^{re.escape(metric.unit)} ?", r"\1", value
            )
        if metric.sum and not replace:
            return _write_fact(
                snapshot, day, created_at, lambda records: add_to_total(records, field, value), request_id
            )
    request_id = request_id if field in COUNTED_FIELDS else ""
    return _write_fact(snapshot, day, created_at, lambda records: set_fact(records, field, value, replace), request_id)


def plan_log_removal(
    snapshot: Snapshot, field: str, selector: str = "", *, day: date | None = None, created_at: datetime | None = None
) -> ChangeSet:
    """Plan retracting a fact. `selector` is the time of an entry of a counted field."""
    validate_field(field := normalize_field_name(field))
    return _write_fact(snapshot, day, created_at, lambda records: remove_fact(records, field, selector.strip()))
