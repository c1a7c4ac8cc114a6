"""Reports mechanisms that no protocol cites, with the last citation and the protocols that could cite them."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from memlint.analysis.graph import find_orphans
from memlint.diff.semantic_diff import match_pairs
from memlint.git.log import GitFileChange
from memlint.model.enums import Role
from memlint.model.records import FileClassification, Mechanism, Protocol
from memlint.parsing.document import parse_document
from memlint.parsing.tokenizer import extract_terms
from memlint.reports.report_items import ReportItem, ReportScope
from memlint.util.formatting import format_list, quote_text
from memlint.workspace.snapshot import Snapshot


class CitationRemoval(NamedTuple):
    day: date
    rule: Protocol
    outcome: str


def _describe_outcome(rule: Protocol, before: tuple[Protocol, ...], after: tuple[Protocol, ...]) -> str:
    successor = next(
        (new for old, new in match_pairs(before, after, lambda protocol: protocol.rule) if old is rule), None
    )
    return f"now cites {successor.mechanism or 'nothing'}" if successor else "was removed"


def _parse_protocols(change: GitFileChange, versions: Iterable[bytes]) -> tuple[Protocol, ...]:
    classification = FileClassification(Role.PROFILE if change.path.endswith(".json") else Role.NOTE, "")
    return tuple(
        rule for data in versions if data for rule in parse_document(change.path, classification, data).protocols
    )


def _iter_citation_removals(
    snapshot: Snapshot, changes: Iterable[GitFileChange], mechanism_ids: set[str]
) -> Iterator[CitationRemoval]:
    """Yield, for each of `mechanism_ids`, the newest of `changes` whose parent version cites it."""
    pending_ids = set(mechanism_ids)
    for change in changes:
        if len(change.parents) != 1:
            continue
        old_versions = list(snapshot.history.read_versions(change.parents))
        if not any(name.encode() in data for data in old_versions for name in pending_ids):
            continue
        before = _parse_protocols(change, old_versions)
        if change.blob.strip("0"):
            after = _parse_protocols(change, snapshot.history.read_versions([change.blob]))
        else:
            after = _parse_protocols(change, [snapshot.read_raw_text(change.path).encode()])
        for rule in before:
            if rule.mechanism in pending_ids:
                pending_ids.remove(rule.mechanism)
                yield CitationRemoval(change.day, rule, _describe_outcome(rule, before, after))
        if not pending_ids:
            return


def _find_citation_removals(snapshot: Snapshot, mechanism_ids: set[str]) -> dict[str, CitationRemoval]:
    """Return the latest removal of a citation of each of `mechanism_ids`."""
    # A protocol that was a note of its own may have been deleted with its file.
    deletions = [
        change
        for path, change in snapshot.history.removed_paths.items()
        if change.status == "D" and path.endswith(".md")
    ]
    paths = [
        document.path for document in snapshot.documents.values() if document.protocols or document.role == Role.PROFILE
    ]
    removals: dict[str, CitationRemoval] = {}
    for changes in [*map(snapshot.history.iter_file_changes, paths), *([change] for change in deletions[:500])]:
        for removal in _iter_citation_removals(snapshot, changes, mechanism_ids):
            if removal.day > removals.setdefault(removal.rule.mechanism, removal).day:
                removals[removal.rule.mechanism] = removal
    return removals


def _find_creation_dates(snapshot: Snapshot, mechanisms: list[Mechanism]) -> dict[str, date]:
    creation_dates: dict[str, date] = {}
    for path in dict.fromkeys(mechanism.path for mechanism in mechanisms):
        pending = {mechanism.id for mechanism in mechanisms if mechanism.path == path}
        for change in snapshot.history.iter_file_changes(path):
            old_text = b"\n".join(snapshot.history.read_versions(change.parents)).decode(errors="replace")
            creation_dates |= dict.fromkeys(pending - set(re.findall(r"mech(?:\.[\w-]+)+", old_text)), change.day)
            if not (pending := pending - creation_dates.keys()):
                break
    return creation_dates


def report_orphans(scope: ReportScope) -> Iterator[ReportItem]:
    snapshot, orphans = scope.snapshot, find_orphans(scope.snapshot)
    if not orphans:
        return
    removals = _find_citation_removals(snapshot, {mechanism.id for mechanism in orphans})
    creation_dates = _find_creation_dates(
        snapshot, [mechanism for mechanism in orphans if mechanism.id not in removals]
    )
    uncited = [
        rule
        for rule in snapshot.protocols
        if rule.mechanism not in snapshot.mechanisms and scope.is_visible(rule.path, rule.line)
    ]
    rule_terms = [extract_terms(f"{rule.rule} {rule.why or ''} {rule.mechanism}") for rule in uncited]
    for mechanism in orphans:
        removal, since = removals.get(mechanism.id), creation_dates.get(mechanism.id)
        evidence = [(mechanism.path, mechanism.line)]
        text = f"{mechanism.id} has not been cited since it was written on {since}."
        if removal:
            since, text = removal.day, f"{mechanism.id} has been an orphan since {removal.day}."
            if scope.is_visible(removal.rule.path, 1):
                text += f" Its last rule, {quote_text(removal.rule.rule)}, {removal.outcome}."
        elif snapshot.history.is_incomplete or not since:
            since, text = None, f"{mechanism.id} is an orphan, and there is no history here to say since when."
        mechanism_terms = extract_terms(f"{mechanism.id} {mechanism.title} {mechanism.claim}") - {"mech"}
        ranked = sorted(
            (-len(mechanism_terms & words), index)
            for index, words in enumerate(rule_terms)
            if len(mechanism_terms & words) >= 2
        )
        candidates = [uncited[index] for _, index in ranked[:2]]
        if candidates:
            text += f" It might be the reason for {format_list([quote_text(rule.rule) for rule in candidates])}."
        figures: dict[str, object] = {
            "id": mechanism.id,
            "since": since and str(since),
            "might_want": [rule.rule for rule in candidates],
        }
        figures |= {"last_rule": removal.rule.rule, "fate": removal.outcome} if removal else {}
        yield ReportItem("orphan", text, (*evidence, *((rule.path, rule.line) for rule in candidates)), figures=figures)
