"""Finds the daily notes of an Obsidian vault, which are ordinary notes named by their date."""

import json
import re
from contextlib import suppress
from datetime import date, datetime

from memlint.model.enums import Role
from site_plugin.chart.visibility import Publication

_SETTINGS_PATH = ".obsidian/daily-notes.json"
_ISO_NAME = re.compile(r"(?:.*/)?(\d{4}-\d\d-\d\d)\.md")
# Moment.js tokens, longest first, as `strptime` directives.
_DIRECTIVES = {
    "YYYY": "%Y",
    "YY": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "DD": "%d",
    "D": "%d",
    "dddd": "%A",
    "ddd": "%a",
}
_TOKEN = re.compile(r"\[([^\]]*)\]|" + "|".join(_DIRECTIVES))


def _read_name_formats(publication: Publication) -> list[tuple[str, str]]:
    """Return the directory and the `strptime` format of the file name, for each vault that configures them."""
    snapshot, formats = publication.snapshot, []
    for path in (path for path in snapshot.tree.files if path.endswith(_SETTINGS_PATH)):
        with suppress(ValueError, AttributeError, TypeError):
            settings = json.loads(snapshot.read_text(path))
            # A format may include directories, which repeat parts of the date.
            name_format = settings.get("format", "").rpartition("/")[2].replace("%", "%%")
            name_format = _TOKEN.sub(lambda match: _DIRECTIVES.get(match[0], match[1]), name_format)
            directory = f"{settings.get('folder', '').strip('/')}/".lstrip("/")
            formats.append((path.removesuffix(_SETTINGS_PATH) + directory, f"{name_format}.md"))
    return formats


def _parse_note_date(path: str, formats: list[tuple[str, str]]) -> date | None:
    for directory, name_format in formats:
        if path.startswith(directory) and "%d" in name_format and "%y" in name_format.lower():
            with suppress(ValueError, re.error):
                return datetime.strptime(path.rpartition("/")[2], name_format).date()
    if match := _ISO_NAME.fullmatch(path):
        with suppress(ValueError):
            return date.fromisoformat(match[1])
    return None


def find_daily_notes(publication: Publication) -> dict[str, date]:
    """Return the date of each published daily note, by path."""
    formats = _read_name_formats(publication)
    note_paths = (path for path, document in publication.documents.items() if document.role == Role.NOTE)
    return {path: day for path in note_paths if (day := _parse_note_date(path, formats))}
