"""Finds protocols whose mechanism's claim changed after their last review."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import takewhile
from typing import NamedTuple

from memlint.analysis.graph import get_citations
from memlint.analysis.text_comparison import normalize_words
from memlint.git.log import GitFileChange
from memlint.model.records import Document, FileClassification, Mechanism, Protocol
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

# A review may be dated a little before the commit that holds it: work waits overnight, and a squash gets a new date.
_MAX_COMMIT_DELAY = timedelta(14)


class StaleWhy(NamedTuple):
    protocol: Protocol
    mechanism: Mechanism
    old_claim: str
    changed: date


class _VersionReader:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._documents: dict[str, Document | None] = {}

    def parse_version(self, path: str, blob: str) -> Document | None:
        from memlint.parsing.document import parse_document

        if blob not in self._documents:
            current = self._snapshot.documents[path]
            versions = (
                parse_document(path, FileClassification(current.role, current.layout), data)
                for data in self._snapshot.history.read_versions([blob])
            )
            self._documents[blob] = next(versions, None)
        return self._documents[blob]

    def find_differing_claim(self, mechanism: Mechanism, change: GitFileChange) -> str | None:
        """Return the claim of `mechanism` before `change`, if it differs from the current claim."""
        old = self.parse_version(mechanism.path, change.parents[0])
        claim = (
            next((candidate.claim for candidate in old.mechanisms if candidate.id == mechanism.id), None)
            if old
            else None
        )
        return claim if claim and normalize_words(claim) != normalize_words(mechanism.claim) else None

    def was_reviewed_after(self, protocol: Protocol, change: GitFileChange) -> bool:
        """Return whether `protocol` was written or reviewed in `change` or later, according to git."""
        if protocol.reviewed and protocol.reviewed < change.day - _MAX_COMMIT_DELAY:
            return False
        for protocol_change in self._snapshot.history.iter_file_changes(protocol.path):
            if protocol_change.commit == change.commit or protocol_change.day <= change.day:
                blobs = (
                    protocol_change.parents[:1]
                    if protocol_change.commit == change.commit or not protocol_change.commit
                    else (protocol_change.blob,)
                )
                old_protocols = [
                    old
                    for blob in blobs
                    if (version := self.parse_version(protocol.path, blob))
                    for old in version.protocols
                ]
                return not any(
                    (old.mechanism, old.reviewed) == (protocol.mechanism, protocol.reviewed) for old in old_protocols
                )
        return not self._snapshot.history.shallow


@memoized
def find_stale_whys(snapshot: Snapshot) -> list[StaleWhy]:
    reader = _VersionReader(snapshot)
    return [
        stale
        for name, protocols in get_citations(snapshot).items()
        if name in snapshot.mechanisms
        for protocol in protocols
        for stale in _iter_stale_whys(snapshot, reader, protocol, snapshot.mechanisms[name])
    ]


def _iter_stale_whys(
    snapshot: Snapshot, reader: _VersionReader, protocol: Protocol, mechanism: Mechanism
) -> Iterator[StaleWhy]:
    reviewed = protocol.reviewed or date.min
    later_changes = takewhile(lambda change: change.day > reviewed, snapshot.history.iter_file_changes(mechanism.path))
    edits = [change for change in later_changes if change.is_edit and change.parents]
    # The claim as it was reviewed is the oldest since then. A change that was undone leaves nothing to review.
    changes_with_mechanism = (
        change
        for change in reversed(edits)
        if (old := reader.parse_version(mechanism.path, change.parents[0]))
        and any(candidate.id == mechanism.id for candidate in old.mechanisms)
    )
    oldest_change = next(changes_with_mechanism, None)
    if oldest_change and (claim := reader.find_differing_claim(mechanism, oldest_change)):
        last_change = next(
            (change for change in edits if len(change.parents) == 1 and reader.find_differing_claim(mechanism, change)),
            oldest_change,
        )
        if not reader.was_reviewed_after(protocol, last_change):
            yield StaleWhy(protocol, mechanism, claim, last_change.day)
