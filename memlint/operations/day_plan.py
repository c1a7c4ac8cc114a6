"""Stores the day's plan under `protocol` in the daily JSON."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime

from memlint.editing.json_edits import set_value
from memlint.editing.text_edits import BOM
from memlint.operations.clock import format_timestamp, get_write_time, refuse_past_date
from memlint.operations.daily_log import format_empty_log
from memlint.operations.entries import get_chart_root
from memlint.operations.file_edits import create_builder, read_text_file
from memlint.operations.journal import plan_journal
from memlint.operations.sanitization import sanitize_single_line
from memlint.operations.validation import build_validated_changes
from memlint.parsing.json_reader import JsonFile
from memlint.storage.changeset import ChangeSet
from memlint.util.errors import ConflictError, InvalidArgumentError, UnreadableError
from memlint.util.formatting import format_count, format_list, quote_text
from memlint.workspace.snapshot import Snapshot

OVERRIDE_SOURCE, DERIVED_SOURCE = "mobile_override", "rule_derived"
_TIME = r"(?:[01]?\d|2[0-3]):[0-5]\d"
_ITEM = re.compile(
    rf"(?P<id>[a-z][\w-]*)(?: (?P<window>{_TIME}(?: ?[-–] ?{_TIME})?))?"
    r"(?: (?P<minutes>\d{1,4}) ?min)?(?:[,:] (?P<note>.+))?",
    re.ASCII | re.IGNORECASE,
)


def _parse_item(text: str) -> dict[str, object]:
    match = _ITEM.fullmatch(sanitize_single_line(text, "An item"))
    if not match:
        raise InvalidArgumentError(
            f'An item is "ID [HH:MM[-HH:MM]] [Nmin][, NOTE]", such as "deep_work 09:00-11:00, no mail"; '
            f"got {quote_text(text)}."
        )
    fields = {
        "id": match["id"].lower().replace("-", "_"),
        "expected_window": "-".join(time.zfill(5) for time in re.findall(_TIME, match["window"] or "")),
        "duration_min": match["minutes"] and int(match["minutes"]),
        "note": match["note"],
    }
    return {key: value for key, value in fields.items() if value}


def _read_stored_plan(path: str, text: str) -> dict[str, object]:
    try:
        daily = JsonFile(path, text.removeprefix(BOM))
    except UnreadableError as error:
        raise ConflictError(f"{path} {error.problem}, so nothing was written.") from None
    if daily.violations or not isinstance(daily.value, dict) or not isinstance(daily.value.get("protocol", {}), dict):
        raise ConflictError(f"{path} must be repaired first, so nothing was written. Run memlint check.")
    return dict(daily.value.get("protocol", {}))


def plan_day(
    snapshot: Snapshot,
    items: Sequence[str],
    *,
    day: date | None = None,
    is_override: bool = False,
    created_at: datetime | None = None,
) -> ChangeSet:
    """Plan `items` as the plan of `day`. Only an override replaces an override, and the journal keeps the old one."""
    time, plan_items = get_write_time(snapshot, created_at), list(map(_parse_item, items))
    refuse_past_date("--date", day := day or time.date(), time.date())
    if not plan_items:
        raise InvalidArgumentError("A plan needs at least one item.")
    if repeated_ids := [str(name) for name, count in Counter(item["id"] for item in plan_items).items() if count > 1]:
        raise InvalidArgumentError(f"Each item needs its own id; got {format_list(repeated_ids, 'and')} twice.")
    builder, path = create_builder(snapshot), f"{get_chart_root(snapshot)}daily/{day}.json"
    text = read_text_file(builder, path).decode() or format_empty_log(snapshot, day)
    stored_plan, source = _read_stored_plan(path, text), OVERRIDE_SOURCE if is_override else DERIVED_SOURCE
    has_override = stored_plan.get("source") == OVERRIDE_SOURCE
    if has_override and not is_override:
        return ChangeSet(message=f"Kept the person's own plan in {path}. Only they can replace it, with --override.")
    if (stored_plan.get("source"), stored_plan.get("items")) == (source, plan_items):
        return ChangeSet(message=f"{path} already has that plan.")
    plan = {"generated_at": format_timestamp(snapshot, time), "source": source, "items": plan_items}
    builder.write_file(path, set_value(text, ("protocol",), plan).encode())
    change_set = build_validated_changes(snapshot, builder)
    if has_override:
        entry = f"A new override for {day} replaced {json.dumps(stored_plan.get('items'), ensure_ascii=False)}."
        after = snapshot.with_overlays(change_set.get_overlays())
        change_set = change_set.compose_changes(plan_journal(after, "System", entry, created_at=time))
    return change_set.with_message(f"Planned {format_count(len(plan_items), 'item')} in {path}.")
