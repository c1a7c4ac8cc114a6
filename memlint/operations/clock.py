"""The date and time that a write records."""

from datetime import date, datetime
from typing import TYPE_CHECKING

from memlint.util.errors import InvalidArgumentError

if TYPE_CHECKING:
    from memlint.workspace.snapshot import Snapshot


def get_write_time(snapshot: Snapshot, created_at: datetime | None) -> datetime:
    """Return `created_at` in the configured time zone, or by default the current time on the date of `snapshot`.

    A naive `created_at` is already in the configured time zone.
    """
    if created_at is None:
        return datetime.combine(snapshot.today, snapshot.config.get_current_time().time())
    return created_at.astimezone(snapshot.config.zone) if created_at.tzinfo else created_at


def refuse_past_date(name: str, value: date | None, write_date: date) -> None:
    """Raise `InvalidArgumentError` if `value`, the argument `name`, is before `write_date`."""
    if value and value < write_date:
        raise InvalidArgumentError(f"{name} must be on or after {write_date}; got {value}, which has passed.")


def format_timestamp(snapshot: Snapshot, time: datetime) -> str:
    """Return `time`, a result of `get_write_time`, with a numeric offset."""
    zone = time.tzinfo or snapshot.config.zone
    return (time.replace(tzinfo=zone) if zone else time.astimezone()).isoformat(timespec="seconds")
