"""Appends an entry to the day's journal."""

import re
from datetime import date, datetime
from itertools import count
from typing import TYPE_CHECKING

from memlint.constants.limits import MAX_FILE_BYTES
from memlint.editing.text_edits import detect_line_ending
from memlint.model.enums import Role
from memlint.model.records import JOURNAL_ROLES
from memlint.operations.clock import get_write_time
from memlint.operations.entries import build_entry_changes, find_limit_violation, get_chart_root
from memlint.operations.file_edits import create_builder, path_exists, read_text_file
from memlint.operations.sanitization import replace_unstorable_characters
from memlint.parsing.encoding import decode_text
from memlint.parsing.journal_escaping import quote_entry
from memlint.parsing.secrets import redact_secrets
from memlint.storage.changeset import ChangeSet, ChangeSetBuilder
from memlint.util.errors import InvalidArgumentError
from memlint.util.formatting import format_list

if TYPE_CHECKING:  # The prompt hook and `capture` do not load the model.
    from memlint.workspace.snapshot import Snapshot

MAX_ENTRY_CHARACTERS = 1_000_000


def append_entry(content: bytes, day: date, time: str, role: str, body: str) -> bytes:
    """Return the journal `content` with a new last entry. An empty journal gets `day` as its title."""
    text = decode_text(content)
    newline = detect_line_ending(text)
    # Exactly one blank line follows an entry, so that its own trailing line ends can be told from the separator.
    separator = newline if text.endswith("\n") else newline * 2
    if not text.strip():
        separator = f"# {day}{newline}{newline}"
    return content + f"{separator}### {time} | {role}{newline}{body}{newline}".encode()


def _normalize_role(role: str) -> str:
    match = re.fullmatch(r"(?P<name>[A-Za-z]++)(?P<suffix>[\w ():./-]{0,60})", role.strip())
    if not match or match["name"].capitalize() not in JOURNAL_ROLES:
        raise InvalidArgumentError(
            f'A role is {format_list(JOURNAL_ROLES)}, with an optional short suffix: "Agent (night)".'
        )
    return match["name"].capitalize() + match["suffix"]


def _exceeds_limits(snapshot: Snapshot, path: str, content: bytes) -> bool:
    return len(content) > MAX_FILE_BYTES or find_limit_violation(snapshot, path, content, Role.JOURNAL) is not None


def _write_overflow(
    snapshot: Snapshot, builder: ChangeSetBuilder, path: str, day: date, time: str, role: str, text: str
) -> str:
    """Write `text` to a new plain text file beside the journal `path`, which has no room for it. Return its path."""
    paths = (f"{path.removesuffix('.md')}.overflow-{number}.txt" for number in count(1))
    overflow_path = next(candidate for candidate in paths if not path_exists(snapshot, candidate))
    builder.write_file(overflow_path, append_entry(b"", day, time, role, text))
    notice = f"An entry exceeded this file's size limit, and is in {overflow_path}."
    content = append_entry(read_text_file(builder, path), day, time, "System", notice)
    if not _exceeds_limits(snapshot, path, content):
        builder.write_file(path, content)
    return overflow_path


def plan_journal(
    snapshot: Snapshot, role: str, text: str, *, time: str | None = None, created_at: datetime | None = None
) -> ChangeSet:
    """Plan a journal entry. `time` (HH:MM) overrides the time of day. A redacted secret adds a warning."""
    role, write_time = _normalize_role(role), get_write_time(snapshot, created_at)
    day, time = write_time.date(), time or f"{write_time:%H:%M}"
    if not re.fullmatch(r"(?:[01][0-9]|2[0-3]):[0-5][0-9]", time):
        raise InvalidArgumentError(f"time must be HH:MM on a 24-hour clock; got {time!r}.")
    if not text.strip() or len(text) > MAX_ENTRY_CHARACTERS:
        raise InvalidArgumentError(f"A journal entry needs some text, and at most {MAX_ENTRY_CHARACTERS:,} characters.")
    text, secrets = redact_secrets(replace_unstorable_characters(text))
    builder, path = create_builder(snapshot), f"{get_chart_root(snapshot)}journal/{day}.md"
    is_dashboard = role.startswith("Dashboard")
    content = append_entry(read_text_file(builder, path), day, time, role, quote_entry(text, is_dashboard))
    pointer, warnings = f"journal:{day}#{time}", []
    # The facts of a Dashboard entry count only in the journal itself.
    if not is_dashboard and _exceeds_limits(snapshot, path, content):
        pointer = _write_overflow(snapshot, builder, path, day, time, role, text)
        warnings.append(f"kept the entry in {pointer}, because {path} would exceed its size limit.")
    else:
        builder.write_file(path, content)
    if secrets:
        names = format_list(dict.fromkeys(secret.name for secret in secrets), "and")
        warnings.append(f"redacted what looks like {names} from {pointer}. If it is real, consider rotating it.")
    return build_entry_changes(snapshot, builder, Role.JOURNAL).with_message(f"Wrote {pointer}", *warnings)
