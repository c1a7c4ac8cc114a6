"""Computes what logging, replacing or removing a fact changes in the daily log and adds to the journal."""

import re
from collections import Counter
from typing import Any, NamedTuple

from memlint.editing.json_edits import APPEND, remove_value, set_value
from memlint.model.records import Fact
from memlint.operations.sanitization import sanitize_single_line
from memlint.parsing import facts
from memlint.parsing.fact_values import LogEntry, format_value, parse_counted_entries, parse_single_value
from memlint.parsing.json_reader import Pointer
from memlint.parsing.secrets import redact_secrets
from memlint.util.errors import InvalidArgumentError
from memlint.util.formatting import format_list, truncate_text

ADDITION_REMARK = "[note] added to {field}: "
REQUEST_REMARK = "[note] request "


class FactEdit(NamedTuple):
    daily_text: str
    journal_lines: list[str]
    messages: list[str]


class DayRecords(NamedTuple):
    daily_text: str
    log: Any  # the parsed `log` object of `daily_text`
    journal_facts: list[Fact]


def _get_pointer(field: str) -> Pointer:
    return ("log", *field.split("."))


def _get_stored_value(records: DayRecords, field: str) -> Any:
    value = records.log
    for key in field.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _get_entries(records: DayRecords, field: str) -> list[LogEntry]:
    entries = _get_stored_value(records, field)
    if entries is None:
        return []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ValueError(f"log.{field} has the wrong type")
    return entries


def _format_removal(field: str, description: str) -> str:
    """`description` comes from the daily log, where it may have been written by hand."""
    return sanitize_single_line(
        f"[{field}] {facts.REMOVAL_PREFIX} {truncate_text(redact_secrets(description)[0], 1500)}", "A value"
    )


def _format_entry_removals(records: DayRecords, field: str, indexes: list[int]) -> list[str]:
    """A removal names the time in the journal, which can differ from the log's since the two are compared by count."""
    entries = _get_entries(records, field)
    journal_times = Counter(fact.value for fact in records.journal_facts if fact.field == field and fact.complete)
    unpaired_times = list((journal_times - Counter(str(entry.get("time")) for entry in entries)).elements())
    lines = []
    for index in indexes:
        time = str(entries[index].get("time", ""))
        if time not in journal_times and unpaired_times:
            time = unpaired_times.pop(0)
        lines.append(_format_removal(field, format_value({"time": time} | entries[index] | {"time": time})))
    return lines


def _split_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _select_entry(field: str, entries: list[LogEntry], time: str, description: str) -> int:
    """Return the index of the entry at `time`. `description` selects among several."""
    indexes = [index for index, entry in enumerate(entries) if not time or entry.get("time") == time]
    logged = format_list([f'"{format_value(entry)}"' for entry in entries], "and") if entries else "nothing"
    if not indexes:
        raise InvalidArgumentError(f"{field} has no entry{time and f' at {time}'} on that day. It has {logged}.")
    described = [index for index in indexes if _split_words(description) <= _split_words(format_value(entries[index]))]
    candidates = described or indexes
    if any(entries[index] != entries[candidates[0]] for index in candidates):
        raise InvalidArgumentError(f"{field} has {logged}. Name one by its time and description.")
    return candidates[-1]


def _set_no_entries(records: DayRecords, field: str, value: str, replace: bool) -> FactEdit:
    entries = _get_entries(records, field)
    logged = "; ".join(map(format_value, entries))
    if entries and not replace:
        raise InvalidArgumentError(f"{field} has {logged} on that day. Add --replace if there was none.")
    return FactEdit(
        set_value(records.daily_text, _get_pointer(field), []),
        [*_format_entry_removals(records, field, list(range(len(entries)))), f"[{field}] {value}"],
        [f"Replaced {field}: {logged} is now none."] if entries else [],
    )


def _add_entries(records: DayRecords, field: str, value: str, replace: bool) -> FactEdit:
    new_entries, entries = parse_counted_entries(field, value), _get_entries(records, field)
    if not new_entries:
        return _set_no_entries(records, field, value, replace)
    text, messages = records.daily_text, []
    replaced_indexes: list[int] = []
    was_none = _get_stored_value(records, field) == []
    if was_none:
        messages.append(f"Replaced {field}: none is now {'; '.join(map(format_value, new_entries))}.")
    for entry in new_entries:
        index = APPEND
        if replace and not was_none:
            description = entry.get("source") or entry.get("items") or entry.get("type") or ""
            index = _select_entry(field, entries, entry["time"], description)
            if index in replaced_indexes:
                raise InvalidArgumentError(f"The value replaces the {field} entry at {entry['time']} twice.")
            replaced_indexes.append(index)
            messages.append(f"Replaced {field}: {format_value(entries[index])} is now {format_value(entry)}.")
        elif any(other.get("time") == entry["time"] for other in entries):
            messages.append(
                f"Added another {field} entry at {entry['time']}. To correct one, use --replace or --remove."
            )
        text = set_value(text, (*_get_pointer(field), index), entry)
    return FactEdit(text, [*_format_entry_removals(records, field, replaced_indexes), f"[{field}] {value}"], messages)


def _set_single_value(records: DayRecords, field: str, value: str, replace: bool) -> FactEdit:
    old_value, new_value = _get_stored_value(records, field), parse_single_value(field, value)
    lines, messages = [f"[{field}] {value}"], []
    if isinstance(old_value, dict) and isinstance(new_value, dict):
        old_outcome, new_outcome = (format_value(entry).split()[:1] for entry in (old_value, new_value))
        # Details belong to an outcome: "done" again keeps the time, and "skipped" drops it.
        if old_outcome == new_outcome and "status" in new_value and not replace:
            new_value = old_value | new_value
        # Readers of schema 1.0 know only `done`, which cannot express not_reported.
        if "done" in old_value and new_value.get("status") in ("done", "skipped"):
            new_value["done"] = new_value["status"] == "done"
        if old_value.get("note") not in (None, new_value.get("note")):
            lines.insert(0, _format_removal(field, format_value(old_value)))
    if old_value not in (None, new_value):
        messages.append(f"Replaced {field}: {format_value(old_value)} is now {format_value(new_value)}.")
    return FactEdit(set_value(records.daily_text, _get_pointer(field), new_value), lines, messages)


def set_fact(records: DayRecords, field: str, value: str, replace: bool) -> FactEdit:
    """Log `value`. With `replace`, each counted entry replaces the one at its time."""
    if field in facts.COUNTED_FIELDS:
        return _add_entries(records, field, value, replace)
    return _set_single_value(records, field, value, replace)


def format_total(total: float) -> str:
    # "1.125" could be read as a thousand, and a fourth decimal cannot.
    return re.sub(r"\.\d{3}$", r"\g<0>0", f"{round(total, 9):.15g}")


def add_to_total(records: DayRecords, field: str, value: str) -> FactEdit:
    """Add `value` to the metric `field`. The journal's last line for a field wins, so it states the new total."""
    old_entry, new_entry = _get_stored_value(records, field), parse_single_value(field, value)
    if not isinstance(old_entry, dict) or not isinstance(new_entry, dict):
        return _set_single_value(records, field, value, False)
    if type(old_entry.get("value")) not in (int, float):
        raise ValueError(f"{field} has no numeric value")
    total = format_total(old_entry["value"] + new_entry["value"])
    edit = _set_single_value(records, field, total, False)
    remark = ADDITION_REMARK.format(field=field) + value
    return FactEdit(edit.daily_text, [*edit.journal_lines, remark], [f"{field} is now {total} for the day."])


def _remove_entry(records: DayRecords, field: str, selector: str) -> FactEdit:
    entries, time = _get_entries(records, field), facts.TIME.match(selector)
    description = selector[time.end() :] if time else selector
    index = _select_entry(field, entries, facts.format_clock_time(time) if time else "", description)
    removed = format_value(entries[index])
    if not _split_words(description) <= _split_words(removed):
        raise InvalidArgumentError(f'{field} has no entry "{selector}". The nearest is "{removed}".')
    # An empty list would say that there was none, which a retraction does not.
    pointer = (*_get_pointer(field), index) if len(entries) > 1 else _get_pointer(field)
    lines = _format_entry_removals(records, field, [index])
    return FactEdit(remove_value(records.daily_text, pointer), lines, [f"Removed {field}: {removed}."])


def remove_fact(records: DayRecords, field: str, selector: str) -> FactEdit:
    """Retract a value. `selector` is the time of a counted entry, optionally with words of its description."""
    old_value = _get_stored_value(records, field)
    if old_value is None:
        raise InvalidArgumentError(f"{field} is not logged on that day. For another day, give --date.")
    if field in facts.COUNTED_FIELDS and (old_value or facts.TIME.search(selector)):
        return _remove_entry(records, field, selector)
    if selector and field not in facts.COUNTED_FIELDS:
        raise InvalidArgumentError(f"{field} has one value a day, so --remove takes no VALUE.")
    removed = format_value(old_value)
    text = remove_value(records.daily_text, _get_pointer(field))
    return FactEdit(text, [_format_removal(field, removed)], [f"Removed {field}: {removed}."])
