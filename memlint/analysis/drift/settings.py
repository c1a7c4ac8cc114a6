"""Finds the versions that a document gives and a workflow, Dockerfile or project file contradicts."""

import posixpath
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from memlint.analysis.drift.dependency_index import find_key, index_declarations
from memlint.analysis.drift.manifest_queries import Declaration, setting_declarations, setting_paths
from memlint.analysis.drift.outdating import Cause, iter_replaced_contents
from memlint.analysis.drift.version_ranges import (
    Version,
    allows_version,
    parse_lower_bound,
    parse_version,
    starts_with_version,
)
from memlint.analysis.drift.version_severity import get_severity
from memlint.analysis.drift.versions import HELP, format_mismatch, is_general_statement, is_version_claim
from memlint.constants.code_files import MAX_MENTIONS_PER_LINE, MAX_SOURCE_BYTES
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.constants.version_settings import ENVIRONMENT_SUFFIXES, PLATFORMS, RELATED_SUFFIXES
from memlint.git.log import GitFileChange
from memlint.model.records import Document, Range, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.line_search import iter_matching_lines
from memlint.parsing.manifests.settings import list_labels, read_settings
from memlint.util.link_names import normalize_link_name
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

_VERSION = compile_lazy_pattern(
    r"(?a)(\d(?:(?<=[\s@^~=(`*v\":-]\d)|(?<=\b[Ee][Ss]2))\d{0,3}(?:\.\d{1,4}){0,2})(?:\.x)*"
    r"(?![\w%]|[.,/:–-]\d)(\+| or (?:later|newer|higher|above)|\s?(?:以上|以降|이상))?"
)
_MINIMUM = compile_lazy_pattern(r"(?i)[>≥]|\bmin(?:imum)?\b|at least")
_CLAUSE_START = compile_lazy_pattern(r"^.*(?:[.,;+] |\d)")
# A repository has one value for each of these, so a contradiction needs no history.
_BUILD_SETTINGS = ("minsdk", "targetsdk", "compilesdk", "edition")
_MAX_LABEL_LENGTH = 50
_MAX_VERSIONS = 50  # of one file
_MAX_FILES = 10  # whose history is read for one label


class _Mention(NamedTuple):
    labels: list[str]
    version: Version
    is_minimum: bool
    match: re.Match[str]


@memoized
def index_settings(snapshot: Snapshot) -> dict[str, list[Declaration]]:
    index: dict[str, list[Declaration]] = {}
    for fact in snapshot.evaluate_query(setting_declarations):
        index.setdefault(fact.name, []).append(fact)
    return index


def _iter_former_versions(snapshot: Snapshot, path: str) -> Iterator[tuple[bytes, GitFileChange]]:
    """Yield the older contents of `path`, newest first, each with the change that replaced it."""
    removal = None if snapshot.has_file(path) else snapshot.history.find_removal(path)
    changes = [removal] if removal else snapshot.history.iter_file_changes(path)
    contents = iter_replaced_contents(snapshot, changes, _MAX_VERSIONS)
    return ((data, change) for data, change in contents if len(data) <= MAX_SOURCE_BYTES)


def _find_former_labels(snapshot: Snapshot, path: str, version: Version) -> dict[str, Cause]:
    """Map each label that once had `version` in `path` to the change that last replaced such a content."""
    causes: dict[str, Cause] = {}
    digits = re.sub(r"(?:\.0)+$", "", ".".join(map(str, version)))
    for data, change in _iter_former_versions(snapshot, path):
        for label, requirement in read_settings(data, path, digits):
            if starts_with_version(parse_lower_bound(requirement), version):
                causes.setdefault(label, Cause.from_change(change))
    return causes


def _iter_related_paths(snapshot: Snapshot, paths: list[str]) -> Iterator[str]:
    """Yield the files that a setting may have come from: those of the same kind, also if deleted."""
    kinds = tuple(
        {suffix for group in RELATED_SUFFIXES if any(path.endswith(group) for path in paths) for suffix in group}
    )
    related_paths = [path for path in snapshot.evaluate_query(setting_paths) if path.endswith(kinds)]
    yield from related_paths
    for name in sorted({posixpath.basename(path) for path in paths + related_paths}):
        removed_paths = snapshot.history.find_removed_paths(normalize_link_name(name))
        yield from (path for path in removed_paths if posixpath.basename(path) == name)


def find_setting_change(
    snapshot: Snapshot, facts: list[Declaration], version: Version
) -> tuple[Declaration, Cause] | None:
    """Return the one of `facts`, which have one label, that replaced `version`, and the change that did it."""
    paths = list(dict.fromkeys(fact.path for fact in facts))
    # A single number is too common to be traced through other files.
    related_paths = _iter_related_paths(snapshot, paths) if paths and len(version) > 1 else ()
    for path in chain(paths[:_MAX_FILES], islice(related_paths, _MAX_FILES)):
        key = _find_former_labels, path, version
        causes = snapshot.tracker.get_or_compute(key, _find_former_labels, snapshot, path, version)
        if cause := causes.get(facts[0].name):
            return next((fact for fact in facts if fact.path == path), facts[0]), cause
    return None


def _iter_mentions(line: str) -> Iterator[_Mention]:
    for match in islice(_VERSION.finditer(line), MAX_MENTIONS_PER_LINE):
        before = line[max(match.start() - _MAX_LABEL_LENGTH, 0) : match.start()]
        clause = _CLAUSE_START.sub("", before)
        version = parse_version(match[1])
        # Three numbers are distinctive enough to be matched with a name that stands further away.
        labels = list_labels(clause, 3 if len(version) == 3 else 1)
        if labels and (len(version) > 1 or labels[0] in PLATFORMS):
            yield _Mention(labels, version, bool(match[2] or _MINIMUM.search(clause)), match)


def _is_confirmed(snapshot: Snapshot, label: str, mention: _Mention) -> bool:
    """Return whether a setting allows the version, or a manifest gives that very version."""
    index = index_declarations(snapshot)
    declared = [fact for fact in index.get(find_key(index, label) or "", ()) if not fact.dropped_on]
    settings = index_settings(snapshot)[label]
    return any(
        starts_with_version(parse_lower_bound(alternative), mention.version)
        for fact in declared + settings
        for alternative in fact.requirement.split("||")
    ) or any(allows_version(fact.requirement, mention.version) for fact in settings if not mention.is_minimum)


def _list_cited_labels(snapshot: Snapshot, mention: _Mention) -> list[str]:
    """Return the labels of the files that the line names after a version of three numbers."""
    facts = snapshot.evaluate_query(setting_declarations) if len(mention.version) == 3 else []
    cited = (fact for fact in facts if posixpath.basename(fact.path) in mention.match.string[mention.match.end() :])
    return list(dict.fromkeys(fact.name for fact in cited if fact.name and fact.name not in _BUILD_SETTINGS))


def _find_contradiction(snapshot: Snapshot, label: str, mention: _Mention) -> tuple[Declaration, Cause | None] | None:
    facts = index_settings(snapshot)[label]
    facts = [fact for fact in facts if not (mention.is_minimum and fact.path.endswith(ENVIRONMENT_SUFFIXES))]
    # A word that several packages share does not say which of them the line means.
    if label not in PLATFORMS and len({fact.requirement for fact in facts}) > len({fact.path for fact in facts}):
        return None
    if change := find_setting_change(snapshot, facts, mention.version):
        return change
    return (facts[0], None) if facts and label in _BUILD_SETTINGS and not mention.match[2] else None


def _create_violation(
    document: Document, number: int, mention: _Mention, fact: Declaration, cause: Cause | None
) -> Violation:
    match, line = mention.match, mention.match.string
    written_label = re.search(rf"(?i)\b{' ?'.join(fact.name)}\b", line)
    subject = f"{written_label[0] if written_label else fact.name} {match[0]}"
    kind = "runtime" if fact.name in PLATFORMS else "dependency"
    severity = get_severity(mention.version, fact._replace(kind=kind), line)
    violation = Violation(document.path, 0, 0, format_mismatch(subject, fact, cause), HELP, subject, severity)
    return violation.with_range(Range(number, match.start() + 1, number, match.end() + 1))


def _check_mention(snapshot: Snapshot, document: Document, number: int, mention: _Mention) -> Violation | None:
    index, match = index_settings(snapshot), mention.match
    labels = [label for label in mention.labels if label in index] or _list_cited_labels(snapshot, mention)
    if not labels or any(_is_confirmed(snapshot, label, mention) for label in labels) or is_general_statement(match):
        return None
    if not is_version_claim(snapshot, document, number, match.start() + 1, None):
        return None
    contradiction = next(filter(None, (_find_contradiction(snapshot, label, mention) for label in labels)), None)
    return _create_violation(document, number, mention, *contradiction) if contradiction else None


def find_setting_mismatches(snapshot: Snapshot, document: Document, reported: list[Violation]) -> Iterator[Violation]:
    """Check the lines that have no violation in `reported`."""
    reported_lines = {violation.line for violation in reported}
    if document.layout in ON_DEMAND_LAYOUTS or not index_settings(snapshot):
        return
    for number, line in iter_matching_lines(_VERSION, snapshot.read_text(document.path)):
        if number in reported_lines:
            continue
        mentions = list(_iter_mentions(line))
        for mention in mentions:
            # A line with two versions of one name compares them.
            if any(other.labels[0] == mention.labels[0] and other.version != mention.version for other in mentions):
                continue
            if violation := _check_mention(snapshot, document, number, mention):
                yield violation
