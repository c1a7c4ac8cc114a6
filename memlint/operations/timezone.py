"""The name of the time zone in force."""

import os
from zoneinfo import ZoneInfo

from memlint.config import Config


def get_zone_name(config: Config) -> str:
    """Return the IANA name of the configured time zone, or else of the system's."""
    if isinstance(config.zone, ZoneInfo):
        return config.zone.key
    from tzlocal import get_localzone_name

    try:
        return ZoneInfo(os.environ.get("TZ", "").lstrip(":") or get_localzone_name() or "UTC").key
    except KeyError, ValueError, OSError:
        return "UTC"
