"""Reads structured facts: from a Dashboard line `[field] value`, and from a daily log."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from memlint.model.records import Fact

COUNTED_FIELDS = ("meals", "snacks", "workouts", "caffeine")
CONTEXT_FIELDS = ("protocol", "tomorrow", "state", "profile", "note", "deep_work", "event")
SLEEP = ("bedtime", "wake_time", "quality")

LINE = re.compile(r"\s*(?:[-*+] +)?[*`]*\[([^\W\d][\w. -]{1,80})\](?![(\[])[*`]*:?\s*(.*)")
_MERIDIEM = r"[ap]m\b|[ap]\. ?m\b\.?"
TIME = re.compile(
    rf"(?<![\d:])([01]?[0-9]|2[0-3])(?::([0-5][0-9])(?::\d\d)?(?: ?({_MERIDIEM}))?| ?({_MERIDIEM}))", re.IGNORECASE
)
REMOVAL_PREFIX = "(removed)"
REMOVAL = re.compile(rf"(?i){re.escape(REMOVAL_PREFIX)}\s*")
_OPENS_WITH_TIME = re.compile(rf"[\s~]*{TIME.pattern}", re.IGNORECASE)
MILLIGRAMS = re.compile(r"(?i)(?<![\d.])(\d{1,6}(?:\.\d{1,6})?) ?mg\b|\b(?:amount_)?mg[\"=: ]+(\d{1,6})")
NUMBER = re.compile(r"(-?\d{1,12}(?:\.\d{1,12})?)(?: ?/ ?(\d{1,6}))?(?![\d:/]|[.,]\d| ?(?:[-–?]|or |to )\s*\d|\?)")
_ROUTINE_STATUS_PATTERNS = {
    "done": r"done|true|yes|completed?|✓|✔|✅",
    "skipped": r"skipped|skip|false|no(?!\s+\w)|not[ _]done|missed|✗|❌",
    "not reported": r"not[ _]reported",
}


def format_clock_time(match: re.Match[str]) -> str:
    """Format a match of `TIME` as HH:MM."""
    hour, meridiem = int(match[1]), (match[3] or match[4] or "").lower()[:1]
    if meridiem and hour <= 12:
        hour = hour % 12 + (12 if meridiem == "p" else 0)
    return f"{hour:02}:{match[2] or '00'}"


def normalize_field_name(text: str) -> str:
    name = re.sub(r"[ -]", "_", text.strip().lower()).removeprefix("log.")
    return f"{name}s" if f"{name}s" in COUNTED_FIELDS else name


def split_entries(value: str) -> list[str]:
    """Split `value` at each ";" that is outside parentheses and precedes a time."""
    starts, depth = [0], 0
    for delimiter in re.finditer(r"[();]", value):
        if delimiter[0] == "(":
            depth += 1
        elif delimiter[0] == ")":
            depth = max(depth - 1, 0)
        elif not depth and _OPENS_WITH_TIME.match(value, delimiter.end()):
            starts.append(delimiter.end())
    return [value[start:end].strip(" ;") for start, end in zip(starts, [*starts[1:], len(value)], strict=True)]


def is_none_value(field: str, text: str) -> bool:
    """Whether `text` says that the counted `field` had no entries that day."""
    return bool(re.fullmatch(rf"(?i)(?:none|no(?: {field}?)?|nothing|0(?: ?mg)?)(?: today)?\.?", text))


def split_routine_status(text: str) -> tuple[str, str]:
    """Return the status that `text` starts with, or "", and the text after it."""
    for status, pattern in _ROUTINE_STATUS_PATTERNS.items():
        if match := re.match(rf"(?i)(?:{pattern})\ufe0f?(?![\w?])", text):
            return status, text[match.end() :]
    return "", text


def normalize_value(field: str, text: str) -> str:
    """Return the canonical form of `text` for comparing journal and daily log, or "" if it is ambiguous."""
    text = text.strip(" *`\"'").lower()
    if field.startswith("routine."):
        return split_routine_status(text)[0]
    if field in ("sleep.bedtime", "sleep.wake_time"):
        time = TIME.match(text)
        return (
            format_clock_time(time) if time and not re.match(r" ?(?:[-–?]|or\b|to\b|ish)", text[time.end() :]) else ""
        )
    number = NUMBER.match(text)
    return repr(float(number[1])).removesuffix(".0") if number else ""


def parse_line_facts(line: str, line_number: int) -> Iterator[Fact]:
    """Yield the facts of a Dashboard `line` of the form `[field] value`."""
    match = LINE.match(line)
    if not match:
        return
    field, value = normalize_field_name(match[1]), match[2].strip()
    group, *keys = field.split(".")
    if group in CONTEXT_FIELDS or "note" in keys or not value:
        return
    if removal := REMOVAL.match(value):
        time = TIME.match(value, removal.end()) if field in COUNTED_FIELDS else None
        yield Fact(field, format_clock_time(time) if time else "", line_number, complete=False, absence="removed")
    elif field in COUNTED_FIELDS and is_none_value(field, value):
        yield Fact(field, "", line_number, complete=False, absence="none")
    elif field in COUNTED_FIELDS:
        for entry in split_entries(value):
            time = TIME.search(entry)
            complete = bool(time) and (field != "caffeine" or bool(MILLIGRAMS.search(entry)))
            yield Fact(field, format_clock_time(time) if time else "", line_number, complete)
    elif keys and (group in ("routine", "metrics") or (group == "sleep" and keys[0] in SLEEP)):
        field, detail = f"{group}.{keys[0]}", bool(keys[1:]) and keys[1] not in ("done", "status", "value")
        normalized_value = "" if detail else normalize_value(field, value)
        yield Fact(field, normalized_value, line_number, bool(normalized_value) or group == "routine", detail)
    else:
        yield Fact(field, "", line_number, complete=False)


def apply_removals(facts: list[Fact]) -> list[Fact]:
    """Return `facts` without those that a later removal retracts. The removals themselves stay.

    A removal retracts one counted entry at its time, or every earlier value of any other field.
    """
    retracted: set[int] = set()
    active: dict[tuple[str, str, bool], list[int]] = defaultdict(list)
    for index, fact in enumerate(facts):
        if fact.field not in COUNTED_FIELDS:
            earlier_indexes = active[fact.field, "", True]
            if fact.absence:
                retracted.update(earlier_indexes)
                earlier_indexes.clear()
            earlier_indexes.append(index)
        elif not fact.absence:
            active[fact.field, fact.value, fact.complete].append(index)
        elif fact.absence == "removed":
            earlier_indexes = active[fact.field, fact.value, True] or active[fact.field, fact.value, False]
            if earlier_indexes and fact.value:
                retracted.add(earlier_indexes.pop())
    return [fact for index, fact in enumerate(facts) if index not in retracted]


def _coerce_to_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def iter_log_facts(log: Any) -> Iterator[Fact]:
    """Yield the facts of a daily `log`. A counted fact's `line` is its index, since few findings need a line."""
    log = _coerce_to_dict(log)
    for field in COUNTED_FIELDS:
        if not isinstance(log.get(field), list):
            continue
        for index, entry in enumerate(log[field]):
            yield Fact(field, str(_coerce_to_dict(entry).get("time", "")), index)
    for key, value in _coerce_to_dict(log.get("sleep")).items():
        if key != "note":
            yield Fact(f"sleep.{key}", normalize_value(f"sleep.{key}", str(value)), 0)
    for group, keys in (("routine", ("status", "done")), ("metrics", ("value",))):
        for name, entry in _coerce_to_dict(log.get(group)).items():
            raw_value = next((_coerce_to_dict(entry)[key] for key in keys if key in _coerce_to_dict(entry)), "")
            yield Fact(normalize_field_name(f"{group}.{name}"), normalize_value(f"{group}.{name}", str(raw_value)), 0)
