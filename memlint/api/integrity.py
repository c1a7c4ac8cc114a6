"""Compares each day's journal with its daily log."""

from datetime import date, timedelta

from memlint.analysis.integrity import DayIntegrity, classify_day, get_recorded_days
from memlint.util.errors import InvalidArgumentError, NotFoundError
from memlint.workspace.snapshot import Snapshot

DEFAULT_DAY_COUNT = 14
_MAX_DAY_COUNT = 36_600


def check_integrity(
    snapshot: Snapshot, first_day: date | None = None, last_day: date | None = None
) -> list[DayIntegrity]:
    """Return the status of each day from `first_day` to `last_day`, by default the 14 days up to today."""
    last_day = last_day or snapshot.today
    first_day = first_day or last_day - timedelta(DEFAULT_DAY_COUNT - 1)
    day_count = (last_day - first_day).days + 1
    if not 0 < day_count <= _MAX_DAY_COUNT:
        raise InvalidArgumentError(f"--from {first_day} must come before --to {last_day}, by under 100 years.")
    recorded_days = {integrity.day: integrity for integrity in get_recorded_days(snapshot)}
    if not recorded_days and "chart" not in snapshot.layout_roots:
        raise NotFoundError("There is no journal/ or daily/ here, so there are no dual writes to compare.")
    days = (first_day + timedelta(offset) for offset in range(day_count))
    return [recorded_days.get(day) or classify_day(day, snapshot.today, None, None) for day in days]
