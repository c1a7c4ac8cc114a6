"""The change that outdated a line, and whether the line is older than that change."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import islice
from typing import NamedTuple

from memlint.analysis.drift.manifest_queries import manifest_summaries
from memlint.analysis.historical_text import get_entry_lines, is_claim_in_own_clause
from memlint.analysis.link_intent import is_below_memory_index
from memlint.git.commit_scans import CommitEvent, read_file_at
from memlint.git.log import GitFileChange, convert_timestamp
from memlint.model.enums import Role
from memlint.model.records import Document
from memlint.util.dependencies import get_history_key
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

_SHORT_ID_LENGTH = 7
_MIN_IMPORTED_FILES = 10


class Cause(NamedTuple):
    commit: str  # empty when not yet committed
    day: date

    @classmethod
    def from_change(cls, change: GitFileChange) -> Cause:
        return cls(change.commit, change.day)

    @classmethod
    def from_event(cls, snapshot: Snapshot, event: CommitEvent) -> Cause:
        return cls(event.commit, convert_timestamp(event.timestamp, snapshot.config.zone))

    def format_phrase(self) -> str:
        return f"(commit {self.commit[:_SHORT_ID_LENGTH]}, {self.day})" if self.commit else "(not yet committed)"


def iter_replaced_contents(
    snapshot: Snapshot, changes: Iterable[GitFileChange], max_count: int
) -> Iterator[tuple[bytes, GitFileChange]]:
    """Yield the content that each of the first `max_count` of `changes` replaced. Additions and merges are skipped."""
    for change in islice((change for change in changes if len(change.parents) == 1), max_count):
        if not (versions := snapshot.history.read_versions(change.parents)):
            return  # Past a version that the clone lacks, a removal would be blamed on the wrong commit.
        yield versions[0], change


def was_extracted(snapshot: Snapshot, path: str) -> bool:
    """Return whether the removed `path` lives on in a dependency, as `shop/billing/` does in `shop-billing`."""
    directories = path.split("/")[:-1]
    removed_names = [
        name for depth, name in enumerate(directories, 1) if not snapshot.has_directory("/".join(directories[:depth]))
    ]
    tested_names = re.findall(r"(?:^|/)test_([a-z0-9]+)_", path)
    return not _get_sibling_packages(snapshot).isdisjoint(removed_names + tested_names)


@memoized
def _get_sibling_packages(snapshot: Snapshot) -> set[str]:
    """Return the rest of the name of each dependency that starts with the name or scope of a package here."""
    summaries = snapshot.evaluate_query(manifest_summaries)
    own_names = {summary.name for summary in summaries}
    prefixes = {re.split(r"[-_/]", name)[0] for name in own_names if name}
    facts = (fact for summary in summaries for fact in summary.declarations)
    dependencies = {fact.name for fact in facts if fact.kind == "dependency" and not fact.dropped_on}
    split_names = (re.split(r"[-_/]", name, maxsplit=1) for name in dependencies - own_names)
    return {parts[-1] for parts in split_names if parts[0] in prefixes}


def read_committed_text(snapshot: Snapshot, document: Document, revision: str) -> str | None:
    """Return the text of `document` in `revision`, or None if it was not there. It must never be shown."""
    git = snapshot.get_tree(get_history_key(document.path)).git
    return read_file_at(git, revision, document.path) if git and revision else None


def read_text_before(snapshot: Snapshot, document: Document, cause: Cause) -> str | None:
    revision = f"{cause.commit}^" if cause.commit else snapshot.history.head
    key = (read_committed_text, document.path, revision)
    return snapshot.tracker.get_or_compute(key, read_committed_text, snapshot, document, revision)


def _is_bulk_import(snapshot: Snapshot, document: Document, first_change: GitFileChange) -> bool:
    """Return whether `first_change` committed an existing auto-memory, whose notes are older than that commit."""
    is_auto_memory_note = document.role == Role.NOTE and is_below_memory_index(snapshot, document)
    return is_auto_memory_note and snapshot.history.count_files_added_with(first_change) >= _MIN_IMPORTED_FILES


def was_written_before(snapshot: Snapshot, document: Document, text: str, cause: Cause) -> bool:
    """Return whether `document` had `text` before `cause`. A writer who came later knew, and is telling history.

    A document that git does not track has no history to show otherwise.
    """
    old_text = read_text_before(snapshot, document, cause)
    if old_text is not None and text in old_text:
        return True
    # The text may have been written on another branch, or under another file name.
    changes = list(snapshot.history.iter_file_changes(document.path))
    committed_changes = [change for change in changes if change.commit]
    if not committed_changes:
        return True
    earlier_change = next((change for change in committed_changes if change.day < cause.day), None)
    if not earlier_change and _is_bulk_import(snapshot, document, committed_changes[-1]):
        earlier_change = committed_changes[-1]
    versions = snapshot.history.read_versions([earlier_change.blob] if earlier_change else [])
    return any(text.encode() in version for version in versions)


def is_untouched_claim(snapshot: Snapshot, document: Document, line_number: int, column: int, cause: Cause) -> bool:
    """Return whether git shows the entry unchanged since before `cause`, and its own clause makes a claim."""
    if not is_claim_in_own_clause(snapshot, document, line_number, column):
        return False
    old_text = read_text_before(snapshot, document, cause)
    return old_text is not None and all(line in old_text for line in get_entry_lines(snapshot, document, line_number))
