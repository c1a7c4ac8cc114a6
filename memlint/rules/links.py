"""Rules for links, imports and paths that do not resolve."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memlint.analysis.agent_imports import find_malformed_imports
from memlint.analysis.closest_names import find_closest_paths
from memlint.analysis.historical_text import is_historical_file
from memlint.analysis.inexact_links import find_inexact_links
from memlint.analysis.link_intent import (
    find_path_from_package,
    find_path_from_root,
    is_below_memory_index,
    is_forward_reference,
    is_historical_link,
    is_optional_link,
    is_web_site_link,
    was_name_before_edit,
)
from memlint.analysis.link_resolver import get_resolver, resolve_document_links
from memlint.analysis.retirement import is_retired
from memlint.constants.layouts import CODE_SUFFIXES
from memlint.constants.record_cues import EXISTENCE_CONDITION
from memlint.editing.links import find_former_path, retarget_link
from memlint.engine.registry import RuleFlag, Scope, rule
from memlint.model.enums import LinkKind, Role, Severity
from memlint.model.records import Document, Fix, Link, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.util.formatting import find_closest_match
from memlint.util.link_names import normalize_link_name
from memlint.util.paths import get_relative_path
from memlint.workspace.queries import document_query, repository_query
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.tags import LIVE_TAGS

_EXISTENCE_CONDITION = compile_lazy_pattern(f"(?i){EXISTENCE_CONDITION}")
_LINK_PREFIXES = {LinkKind.IMPORT: "@", LinkKind.SERENA: "mem:"}
_MAX_SUGGESTIONS = 200  # the number of unresolved targets that get a suggestion, since each is compared with every note


def _get_link_severity(document: Document) -> Severity | None:
    """Return a lower severity for a historical `document`, which is not rewritten to repair its links."""
    if document.live:
        return None
    return Severity.WARNING if document.role == Role.DECISION else Severity.INFO


class _BrokenLink(NamedTuple):
    rule_id: str
    violation: Violation
    candidate_paths: list[str]  # if git ignores one of these, the target may well exist
    needs_suggestion: bool = False
    is_forward_reference: bool = False  # a hint, unless a note has a similar name


@document_query("broken-links", _BrokenLink)
def _collect_broken_links(snapshot: Snapshot, document: Document) -> Iterator[_BrokenLink]:
    """One entry for each target on a line, whose fix covers every occurrence."""
    entries: dict[tuple[str, int, str], _BrokenLink] = {}
    for entry in _iter_broken_links(snapshot, document):
        key = entry.rule_id, entry.violation.line, entry.violation.subject
        first = entries.setdefault(key, entry)
        if first is not entry and (fix := entry.violation.fix):
            edits = (*(first.violation.fix.edits if first.violation.fix else ()), *fix.edits)
            entries[key] = first._replace(violation=first.violation._replace(fix=Fix(tuple(dict.fromkeys(edits)))))
    yield from entries.values()


def _iter_broken_links(snapshot: Snapshot, document: Document) -> Iterator[_BrokenLink]:
    for link, target in resolve_document_links(snapshot, document):
        if target.dead and link.kind != LinkKind.PATH:
            yield from _describe_dead_link(snapshot, document, link)
        elif target.path and _is_dead_for_agents(snapshot, document, link):
            message = f"{link.target} does not exist at that path. Only Obsidian finds it, by name."
            path = get_relative_path(document.path, target.path)
            warning = Violation(
                document.path, 0, 0, message, "Correct the path.", link.target, Severity.WARNING, suggestion=path
            )
            yield _BrokenLink("link-dead", warning.with_range(link.range), [])
        elif link.anchor and target.path and (violation := _check_anchor(snapshot, document, link, target.path)):
            yield _BrokenLink("anchor-dead", violation, [])


def _is_dead_for_agents(snapshot: Snapshot, document: Document, link: Link) -> bool:
    """Return whether `link` is a Markdown link that resolves only by name, in an auto-memory inside a vault."""
    if document.layout != "vault" or link.kind != LinkKind.LINK or not link.target or not document.live:
        return False
    target = get_resolver(snapshot).resolve_path(posixpath.dirname(document.path), link.target)
    return target.dead and is_below_memory_index(snapshot, document)


@repository_query("unresolved-targets", str)
def _list_unresolved_targets(snapshot: Snapshot) -> Iterable[str]:
    return dict.fromkeys(
        link.violation.subject for link in snapshot.evaluate_query(_collect_broken_links) if link.needs_suggestion
    )


@repository_query("link-suggestions", tuple[str, str])
def _iter_link_suggestions(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """Each unresolved target with the file that it most likely means."""
    unmatched_targets = []
    for target in snapshot.evaluate_query(_list_unresolved_targets):
        if paths := get_resolver(snapshot).find_files_by_stem(target):
            yield target, paths[0]
        else:
            unmatched_targets.append(target)
    if not unmatched_targets:
        return
    words = {target: normalize_link_name(posixpath.basename(target)) for target in unmatched_targets[:_MAX_SUGGESTIONS]}
    closest_paths = find_closest_paths(snapshot.cache, set(words.values()), list(snapshot.documents))
    for target, word in words.items():
        if path := closest_paths[word]:
            yield target, path


def _get_link_violations(snapshot: Snapshot, rule_id: str) -> Iterator[Violation]:
    links = [link for link in snapshot.evaluate_query(_collect_broken_links) if link.rule_id == rule_id]
    candidate_paths = sorted({path + end for link in links for path in link.candidate_paths for end in ("", "/")})
    ignored_paths = {path.rstrip("/") for path in snapshot.filter_ignored(candidate_paths)}
    links = [link for link in links if ignored_paths.isdisjoint(link.candidate_paths)]
    suggestions = (
        dict(snapshot.evaluate_query(_iter_link_suggestions)) if any(link.needs_suggestion for link in links) else {}
    )
    for link in links:
        violation = link.violation
        suggestion = suggestions.get(violation.subject) if link.needs_suggestion else None
        if suggestion and suggestion != violation.path:
            violation = violation._replace(suggestion=suggestion)
        elif link.is_forward_reference and not was_name_before_edit(snapshot, violation.subject):
            violation = violation._replace(severity=Severity.INFO)
        yield violation


def _targets_other_repository(snapshot: Snapshot, document: Document, link: Link) -> bool:
    """Return whether `link` names code of the project that this auto-memory is stored outside of."""
    top_directory, separator, _ = link.target.partition("/")
    is_code = link.target.partition(":")[0].endswith(CODE_SUFFIXES) and not top_directory.startswith(".")
    is_external = document.layout == "auto-memory" and not document.path.startswith(".claude/")
    return is_external and is_code and bool(separator) and not snapshot.has_directory(top_directory)


def _plan_moved_link_fix(
    snapshot: Snapshot, document: Document, link: Link, destination: str
) -> tuple[str, Fix | None]:
    """Return the help text for `link`, whose target is now at `destination`, and its fix if one is safe."""
    if is_historical_file(snapshot, document):
        return "This file is a record of the past, so --fix leaves it as written.", None
    if (document.role == Role.INDEX or link.kind == LinkKind.IMPORT) and is_retired(snapshot, destination):
        return "It is archived or superseded. Remove this line, or link to what replaced it.", None
    if document.role == Role.INDEX and any(
        target.path == destination for _, target in resolve_document_links(snapshot, document)
    ):
        return "Another index line leads there already. Remove this one.", None
    edits = retarget_link(snapshot, document, link, destination)
    return "Link to its new place.", Fix(edits) if edits else None


def _describe_dead_link(snapshot: Snapshot, document: Document, link: Link) -> Iterator[_BrokenLink]:
    tree = snapshot.get_tree()
    paths = get_resolver(snapshot).get_link_candidate_paths(document, link)
    paths = [path for path in paths if not path.startswith("..") and tree.resolve_symlinks(path) == path]
    former_path = find_former_path(snapshot, document, link)
    violation, needs_suggestion = _explain_dead_link(snapshot, document, link, former_path)
    if link.kind == LinkKind.IMPORT:
        if _EXISTENCE_CONDITION.search(snapshot.read_text(document.path).split("\n")[link.line - 1]):
            violation = violation._replace(severity=Severity.INFO)
        yield _BrokenLink("import-dead", violation, paths, needs_suggestion)
        return
    if former_path and is_historical_link(snapshot, document, link, former_path):
        violation = violation._replace(severity=Severity.INFO)
    if not former_path and (is_web_site_link(snapshot, document, link) or is_optional_link(snapshot, document, link)):
        violation, needs_suggestion = violation._replace(severity=Severity.INFO), False
    elif not former_path and (path := find_path_from_root(snapshot, link)):
        help_text, fix = _plan_moved_link_fix(snapshot, document, link, path)
        help_text = f"Write {get_relative_path(document.path, path)}." if fix else help_text
        violation, needs_suggestion = violation._replace(help=help_text, fix=fix, suggestion=path), False
    elif not former_path and (path := find_path_from_package(snapshot, document, link)):
        violation, needs_suggestion = violation._replace(severity=Severity.INFO, suggestion=path), False
    is_forward = not former_path and is_forward_reference(snapshot, document, link)
    yield _BrokenLink("link-dead", violation, paths, needs_suggestion, is_forward)


def _explain_dead_link(
    snapshot: Snapshot, document: Document, link: Link, former_path: str | None
) -> tuple[Violation, bool]:
    """Return the violation for `link`, and whether a similar name may be what it means."""
    is_wikilink = link.kind in (LinkKind.WIKI, LinkKind.EMBED)
    label = f"[[{link.target}]]" if is_wikilink else _LINK_PREFIXES.get(link.kind, "") + link.target
    severity, fix = _get_link_severity(document), None
    current_path = former_path and snapshot.history.find_current_path(former_path)
    if current_path:
        message = f"{label} has moved to {current_path}."
        help_text, fix = _plan_moved_link_fix(snapshot, document, link, current_path)
        if not document.live and is_retired(snapshot, current_path):
            severity = Severity.INFO
    elif former_path:
        message = f"{label} was deleted{_format_deletion_date(snapshot, former_path)}."
        help_text = "Restore it, link to what replaced it, or remove the link."
    elif link.kind == LinkKind.SERENA:
        message, help_text = f"{label} names no Serena memory.", "Write the memory, or correct the name."
        severity = Severity.WARNING
    elif is_wikilink:
        message, help_text = f"{label} leads to no note.", "Write the note, correct the name, or remove the brackets."
        severity = severity or Severity.WARNING
    else:
        message, help_text = f"{label} does not exist.", "Correct the path, add the file to git, or remove the link."
        severity = Severity.INFO if _targets_other_repository(snapshot, document, link) else severity
    violation = Violation(
        document.path, link.line, link.column, message, help_text, link.target, severity, fix=fix
    ).with_range(link.range)
    return violation, not current_path


def _format_deletion_date(snapshot: Snapshot, path: str) -> str:
    change = snapshot.history.find_removal(path)
    return f" on {change.day}" if change and change.commit and change.status == "D" else ""


def _check_anchor(snapshot: Snapshot, document: Document, link: Link, target_path: str) -> Violation | None:
    resolver = get_resolver(snapshot)
    if resolver.resolve_anchor(target_path, link) is not None:
        return None
    closest = find_closest_match(link.anchor.lower(), (resolver.get_anchors(target_path) or {}).values())
    message = f"{'This file' if target_path == document.path else target_path} has no heading or anchor #{link.anchor}."
    help_text = "Correct the anchor, or restore the heading."
    subject, suggestion = f"{link.target}#{link.anchor}", closest and f"#{closest}"
    violation = Violation(
        document.path, link.line, link.column, message, help_text, subject, _get_link_severity(document)
    )
    return violation._replace(suggestion=suggestion).with_range(link.range)


@rule("link-dead", family="links", severity=Severity.ERROR, flags=RuleFlag.QUOTES_OWN_LINE)
def check_link_dead(snapshot: Snapshot) -> Iterator[Violation]:
    """A link leads to no file."""
    return _get_link_violations(snapshot, "link-dead")


@rule("anchor-dead", family="links", severity=Severity.ERROR, flags=RuleFlag.QUOTES_OWN_LINE)
def check_anchor_dead(snapshot: Snapshot) -> Iterator[Violation]:
    """A link names a heading that its target does not have."""
    return _get_link_violations(snapshot, "anchor-dead")


@rule("import-dead", family="links", severity=Severity.ERROR, flags=RuleFlag.QUOTES_OWN_LINE)
def check_import_dead(snapshot: Snapshot) -> Iterator[Violation]:
    """Standing orders import a file that does not exist."""
    yield from _get_link_violations(snapshot, "import-dead")
    for agent, path, link in find_malformed_imports(snapshot):
        message = f"{agent} may not load @{link.target}, because punctuation touches the import."
        help_text = "Put white space on both sides of it, or give it a line of its own."
        yield Violation(
            path, link.line, link.column, message, help_text, f"{agent} {link.target}", Severity.WARNING
        ).with_range(link.range)


@rule("link-inexact", family="links", severity=Severity.INFO, scope=Scope.DOCUMENT, tags=LIVE_TAGS)
def check_link_inexact(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    """A link is clear to an agent, and dead on GitHub or in Obsidian."""
    for path, link, viewer, exact_spelling in find_inexact_links(snapshot, document):
        message = f"{viewer} does not follow this link as it is spelled."
        yield Violation(
            path, link.line, link.column, message, f"Write {exact_spelling}.", f"{link.target}#{link.anchor}"
        ).with_range(link.range)
