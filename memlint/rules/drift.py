"""Rules for memory that the code has left behind. Their helpers are imported only when a result must be computed."""

import os
from collections.abc import Iterator
from datetime import date

from memlint.analysis.drift.manifest_queries import manifest_paths, setting_declarations
from memlint.analysis.historical_text import is_historical_file
from memlint.constants.code_files import is_own_source
from memlint.engine.registry import RuleFlag, Scope, get_rule, rule
from memlint.model.enums import Severity
from memlint.model.records import Document, Violation
from memlint.util.dependencies import FILE_NAMES
from memlint.workspace.queries import document_query, repository_query
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.tags import LIVE_TAGS

_FLAGS = RuleFlag.OUTDATED_BY_CODE


def _makes_claims(snapshot: Snapshot, document: Document) -> bool:
    return document.readable and not document.path.endswith(".json") and not is_historical_file(snapshot, document)


@document_query("missing-paths", tuple[Violation, list[str], bool], *LIVE_TAGS)
def _missing_paths(snapshot: Snapshot, document: Document) -> Iterator[tuple[Violation, list[str], bool]]:
    from memlint.analysis.drift.paths import find_missing_paths

    if _makes_claims(snapshot, document):
        yield from find_missing_paths(snapshot, document)


@rule("path-moved", family="drift", severity=Severity.WARNING, flags=_FLAGS | RuleFlag.QUOTES_OWN_LINE)
def check_path_moved(snapshot: Snapshot) -> Iterator[Violation]:
    """A line names a file or directory that is gone."""
    findings = snapshot.evaluate_query(_missing_paths)
    candidate_paths = sorted({path + end for _, paths, _ in findings for path in paths for end in ("", "/")})
    ignored_paths = {path.rstrip("/") for path in snapshot.filter_ignored(candidate_paths)}
    for violation, paths, is_note_directory in findings:
        if ignored_paths.isdisjoint(paths):
            yield violation
        elif is_note_directory and not os.path.exists(os.path.join(snapshot.tree.root, paths[0])):
            yield violation._replace(help="Git now ignores it, so no clone has it. Track it again, or say so here.")


@document_query("symbol-names", str, *LIVE_TAGS)
def _symbol_names(snapshot: Snapshot, document: Document) -> list[str]:
    from memlint.analysis.drift.symbol_mentions import find_symbol_names

    return sorted(find_symbol_names(snapshot.read_text(document.path))) if _makes_claims(snapshot, document) else []


@repository_query("removed-symbols", tuple[str, str, str, str, date])
def _removed_symbols(snapshot: Snapshot) -> Iterator[tuple[str, str, str, str, date]]:
    """Each document with a name that left the code, the file that defined it, and the commit and date of that."""
    if not (names_by_path := snapshot.collect_items(_symbol_names)):
        return
    from memlint.analysis.drift.symbols import find_removed_symbols

    names = set[str]().union(*names_by_path.values())
    symbols = find_removed_symbols(snapshot, names, snapshot.evaluate_query(_own_names))
    removals = {name: (source_path, *cause) for name, source_path, cause in symbols}
    for path, document_names in names_by_path.items() if removals else ():
        yield from ((path, name, *removals[name]) for name in document_names if name in removals)


@document_query("claimed-names", tuple[str, bool], *LIVE_TAGS)
def _claimed_names(snapshot: Snapshot, document: Document) -> list[tuple[str, bool]]:
    from memlint.analysis.drift.undefined_symbols import find_claimed_names

    return find_claimed_names(snapshot, document) if _makes_claims(snapshot, document) else []


@repository_query("has-source", bool)
def _has_source(snapshot: Snapshot) -> list[bool]:
    """One item if the repository holds a source file, and else none."""
    return [True] if any(map(is_own_source, snapshot.get_tree(FILE_NAMES).non_markdown_paths)) else []


@repository_query("name-prefixes", str)
def _name_prefixes(snapshot: Snapshot) -> list[str]:
    from memlint.analysis.drift.undefined_symbols import find_name_prefixes

    return find_name_prefixes(snapshot)


@repository_query("own-names", str)
def _own_names(snapshot: Snapshot) -> Iterator[str]:
    if snapshot.evaluate_query(_has_source) and (names_by_path := snapshot.collect_items(_claimed_names)):
        from memlint.analysis.drift.undefined_symbols import select_own_names

        yield from sorted(select_own_names(names_by_path, set(snapshot.evaluate_query(_name_prefixes))))


@repository_query("undefined-symbols", Violation)
def _undefined_symbols(snapshot: Snapshot) -> Iterator[Violation]:
    if names := snapshot.evaluate_query(_own_names):
        from memlint.analysis.drift.undefined_symbols import find_undefined_symbols

        prefixes = set(snapshot.evaluate_query(_name_prefixes))
        yield from find_undefined_symbols(snapshot, names, snapshot.collect_items(_claimed_names), prefixes)


@rule("symbol-missing", family="drift", severity=Severity.WARNING, flags=_FLAGS)
def check_symbol_missing(snapshot: Snapshot) -> Iterator[Violation]:
    """A line names a function, class, constant, table, flag or variable that is not in the code."""
    rows = snapshot.evaluate_query(_removed_symbols)  # first, since its search of the code serves both queries
    yield from snapshot.evaluate_query(_undefined_symbols)
    if not rows:
        return
    from itertools import groupby

    from memlint.analysis.drift.outdating import Cause
    from memlint.analysis.drift.symbols import check_symbols

    for path, group in groupby(rows, lambda row: row[0]):
        removals = {name: (name, source_path, Cause(commit, day)) for _, name, source_path, commit, day in group}
        yield from check_symbols(snapshot, snapshot.documents[path], removals)


@document_query("outdated-locations", tuple[Violation, str], *LIVE_TAGS)
def _outdated_locations(snapshot: Snapshot, document: Document) -> Iterator[tuple[Violation, str]]:
    from memlint.analysis.drift.locations import find_outdated_locations

    if _makes_claims(snapshot, document):
        yield from find_outdated_locations(snapshot, document)


@rule("location-outdated", family="drift", severity=Severity.WARNING, flags=_FLAGS)
def check_location_outdated(snapshot: Snapshot) -> Iterator[Violation]:
    """A line gives a file or line number where a name is not, or a length that a source file does not have."""
    if not snapshot.evaluate_query(_has_source) or not (findings := snapshot.evaluate_query(_outdated_locations)):
        return
    missing_symbols = snapshot.evaluate_query(get_rule("symbol-missing").query)
    reported = {(violation.path, violation.line, violation.subject) for violation in missing_symbols}
    yield from (violation for violation, name in findings if (violation.path, violation.line, name) not in reported)


@rule("command-missing", family="drift", severity=Severity.WARNING, scope=Scope.DOCUMENT, flags=_FLAGS, tags=LIVE_TAGS)
def check_command_missing(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    """A line names a package script, a task runner's target or a script file that does not exist."""
    if not _makes_claims(snapshot, document) or "`" not in snapshot.read_text(document.path):
        return
    from memlint.analysis.drift.arguments import find_unknown_flags, find_unknown_subcommands
    from memlint.analysis.drift.commands import find_missing_commands
    from memlint.analysis.drift.prerequisites import find_failing_commands
    from memlint.analysis.drift.scripts import find_missing_scripts

    yield from find_failing_commands(snapshot, document)
    yield from find_missing_scripts(snapshot, document)
    yield from find_unknown_subcommands(snapshot, document)
    if snapshot.collect_items(manifest_paths):
        yield from find_missing_commands(snapshot, document)
        yield from find_unknown_flags(snapshot, document)


@rule("version-mismatch", family="drift", severity=Severity.WARNING, scope=Scope.DOCUMENT, flags=_FLAGS, tags=LIVE_TAGS)
def check_version_mismatch(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    """A line gives a version, or a dependency as in use, that the manifests contradict."""
    if not _makes_claims(snapshot, document):
        return
    has_manifests = bool(snapshot.collect_items(manifest_paths))
    if not has_manifests and not snapshot.collect_items(setting_declarations):
        return
    from memlint.analysis.drift.dependencies import find_dropped_dependencies, find_undeclared_dependencies
    from memlint.analysis.drift.releases import find_outdated_releases
    from memlint.analysis.drift.settings import find_setting_mismatches
    from memlint.analysis.drift.versions import find_version_mismatches

    mismatches = list(find_version_mismatches(snapshot, document)) if has_manifests else []
    if has_manifests:
        yield from find_dropped_dependencies(snapshot, document)
        yield from find_undeclared_dependencies(snapshot, document)
    mismatches += find_outdated_releases(snapshot, document)
    yield from mismatches
    yield from find_setting_mismatches(snapshot, document, mismatches)


@rule(
    "todo-done",
    family="drift",
    severity=Severity.WARNING,
    scope=Scope.DOCUMENT,
    flags=_FLAGS | RuleFlag.QUOTES_OWN_LINE,
    tags=LIVE_TAGS,
)
def check_todo_done(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    """A line lists as open a pull request or branch that was merged, or as absent a file that exists."""
    from memlint.analysis.drift.todos import find_finished_todos

    if _makes_claims(snapshot, document):
        yield from find_finished_todos(snapshot, document)
