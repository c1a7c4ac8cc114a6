"""Reads the archive of rejected and retired rules, and gives each rule its id."""

import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from memlint.model.enums import Role
from memlint.util.formatting import quote_text
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

ARCHIVE_NAME, PRIVATE_ARCHIVE_NAME = "retired-rules.md", "private-retired-rules.md"
_ENTRY_PATTERN = (
    r"(?m)^[-*+] (?P<day>\d{4}-\d\d-\d\d) (?P<state>rejected|retired|replaced): (?P<text>.+)"
    r"(?:\n[ \t]+[-*+] Reason: (?P<reason>.*))?(?:\n[ \t]+\S.*)*"
)


class RetiredRule(NamedTuple):
    text: str
    state: str  # "rejected", "retired", or "replaced" for an earlier wording
    day: str
    reason: str
    path: str
    line: int
    end_line: int

    @property
    def mention(self) -> str:
        return f"{quote_text(self.text, 100)}, {self.state} on {self.day}: {quote_text(self.reason, 120)}"


def normalize_rule_text(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def compute_rule_id(text: str) -> str:
    """Return an id that depends only on the letters and digits of `text`, since a profile has no key for one."""
    return f"R{zlib.crc32(normalize_rule_text(text).encode(errors='replace')):08x}"


def iter_archive_entries(path: str, lines: list[str]) -> Iterator[RetiredRule]:
    """Yield the entries in `lines`, or none if `path` is not an archive of rules."""
    if not path.endswith(ARCHIVE_NAME):
        return
    text, line, offset = "\n".join(lines), 1, 0
    for match in re.finditer(_ENTRY_PATTERN, text):
        line, offset = line + text.count("\n", offset, match.start()), match.start()
        end_line = line + match[0].count("\n")
        yield RetiredRule(match["text"], match["state"], match["day"], match["reason"] or "", path, line, end_line)


@memoized
def get_retired_rules(snapshot: Snapshot) -> dict[str, RetiredRule]:
    """Return the latest rejection or retirement of each rule, by id."""
    return {
        compute_rule_id(entry.text): entry
        for path in snapshot.get_paths_by_role(Role.ARCHIVE)
        if path.endswith(ARCHIVE_NAME)
        for entry in iter_archive_entries(path, snapshot.read_text(path).split("\n"))
        if entry.state != "replaced"
    }
