"""Parses a date given as a command-line or plugin option."""

import re
from contextlib import suppress
from datetime import date

from memlint.util.errors import InvalidArgumentError


def parse_date_option(text: str) -> date:
    """Return the date in `text`, or raise `InvalidArgumentError` unless it is YYYY-MM-DD from 1900 to 2999."""
    if re.fullmatch(r"(?:19|2\d)\d\d-\d\d-\d\d", text):
        with suppress(ValueError):
            return date.fromisoformat(text)
    raise InvalidArgumentError(f"{text} is not a real date of the form YYYY-MM-DD")
