"""Summarizes the changes since a commit, entry by entry, with their authors."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from memlint.config import Config
from memlint.constants.agents import AGENT_NAMES_BY_TRAILER, AGENT_TRAILERS
from memlint.diff.canon import diff_canon
from memlint.diff.revisions import Commit, Revision, VersionStore, is_agent
from memlint.diff.semantic_diff import Delta, diff_claims, diff_items, diff_protocols
from memlint.gate.commit_check import create_version_store, get_empty_tree_id
from memlint.gate.commit_range import CommitRange
from memlint.git.client import Git
from memlint.git.commits import CommitInfo, get_changes_between, resolve_range_start
from memlint.git.log import GitFileChange
from memlint.git.project_root import CONFIG_FILE
from memlint.git.tree import Tree, read_revision_tree
from memlint.model.enums import Role
from memlint.model.records import Finding
from memlint.parsing.secrets import mask_secrets
from memlint.util.formatting import format_count, quote_text
from memlint.workspace.classifier import Classifier

_GROUP_ORDER = ("Canon", "Rules", "Mechanisms", "Loops", "Decisions", "Captures", "Journal", "Files")


class ChangeEntry(NamedTuple):
    group: str
    path: str
    delta: Delta
    attribution: str = ""


class ChangeSummary(NamedTuple):
    commits: int
    authors: list[str]
    entries: list[ChangeEntry]


def _diff_log_entries(revision: Revision) -> Iterator[tuple[str, Delta]]:
    before, after = (version.document for version in revision)
    logs = (document.captures if document.role == Role.CAPTURES else () for document in (before, after))
    old, new = (Counter((capture.day, capture.type, capture.text) for capture in log) for log in logs)
    for verb, captures in (("removed", old - new), ("captured", new - old)):
        yield from (("Captures", Delta(verb, f"{kind} {quote_text(text, 120)}")) for _, kind, text in captures)
    if before.entries or after.entries:
        from memlint.analysis.text_comparison import LineMultiset

        remaining_lines, added_count = LineMultiset([revision.after.text]), len(after.entries) - len(before.entries)
        if lost_count := sum(not remaining_lines.remove_line(line) for line in revision.before.text.split("\n")):
            yield "Journal", Delta("rewrote", f"{format_count(lost_count, 'line')} of {before.day}")
        if added_count > 0:
            yield "Journal", Delta("added", f"{format_count(added_count, 'entry', 'entries')} on {after.day}")


def _diff_file(revision: Revision, config: Config) -> Iterator[tuple[str, Delta]]:
    before, after = revision
    roles = {before.classification.role, after.classification.role} - {Role.NONE}
    deltas = (
        [("Canon", delta) for delta in diff_canon(revision, config)] if roles or revision.path == CONFIG_FILE else []
    )
    if Role.PROFILE in roles or (Role.NOTE in roles and not deltas):
        deltas += [
            ("Rules", delta) for delta in diff_protocols(revision) if not (delta.canon and Role.PROFILE in roles)
        ]
    if roles and (b"mech." in before.data or b"mech." in after.data) and Role.PROFILE not in roles:
        deltas += [("Mechanisms", delta) for delta in diff_claims(revision)]
    if roles & {Role.CAPTURES, Role.JOURNAL} and Role.ARCHIVE not in roles:
        deltas += _diff_log_entries(revision)
    if Role.DECISION in roles and not before.blob:
        deltas.append(("Decisions", Delta("decided", quote_text(after.document.title, 120))))
    yield from deltas
    if roles and not deltas and Role.REGISTRY not in roles:
        verb = "added" if not before.blob else "deleted" if not after.blob else "edited"
        is_moved = before.path != after.path
        text = f"{before.path} to {after.path}" if is_moved else revision.path
        if any(version.blob and not version.document.readable for version in revision):
            text += " (one version cannot be read, so its entries were not compared)"
        yield "Decisions" if Role.DECISION in roles else "Files", Delta("moved" if is_moved else verb, text)


def _build_entries(revisions: list[Revision], config: Config) -> list[ChangeEntry]:
    entries = [
        ChangeEntry(group, revision.path, delta)
        for revision in revisions
        for group, delta in _diff_file(revision, config)
    ]
    return entries + [ChangeEntry("Loops", path, delta) for path, delta in diff_items(revisions)]


def _get_name(identity: str) -> str:
    return mask_secrets(identity.rpartition(" <")[0] or identity)


def _find_agent_name(commit: Commit) -> str:
    """Return the agent that a trailer of `commit` names, or ""."""
    for identity in commit.trailers.get("co-authored-by", []):
        if is_agent(identity, commit.config):
            return _get_name(identity)
    for key, name in AGENT_NAMES_BY_TRAILER.items():
        if any(AGENT_TRAILERS[key] in value.lower() for value in commit.trailers.get(key, [])):
            return name
    return "".join(commit.trailers.get("made-by", [])[:1]).partition("(")[2].removesuffix(")")


def _format_author(commit: Commit) -> str:
    """Return the author's name. An agent that commits under a person's name is "AGENT for PERSON"."""
    name = _get_name(commit.author)
    if not commit.agent or is_agent(commit.author, commit.config):
        return name
    return f"{_find_agent_name(commit) or 'an agent'} for {name}"


def _describe_approval(commit: Commit, findings: list[Finding]) -> str:
    """Return the author of a canon change with the verdict in `findings`, which are those of `check --since`."""
    if not commit.agent:
        return _format_author(commit)
    rules = {finding.rule for finding in findings}
    if "canon-unapproved" in rules:
        verdict = "NOT APPROVED"
    elif commit.merged:
        verdict = "merged by a person"
    elif approvals := commit.trailers.get("approved-by"):
        verdict = f"approved by {', '.join(approvals)}"
    else:
        verdict = "no approval needed"
    if rules == {"canon-undeclared"}:
        verdict = f"NOT DECLARED, {verdict}"
    return f"{_format_author(commit)}, {commit.id[:7]}, {verdict}"


def _attribute_canon(
    entries: list[ChangeEntry], commit_range: CommitRange, versions: VersionStore, dirty_paths: set[str]
) -> list[ChangeEntry]:
    """Return the Canon `entries` with their commits and verdicts, and one for each violation that they do not show."""
    findings: dict[tuple[str, str], list[Finding]] = defaultdict(list)  # by commit id and path
    for commit_info, finding in commit_range.check_commits():
        if finding.rule in ("canon-unapproved", "canon-undeclared"):
            findings[commit_info.id, finding.path].append(finding)
    commits = {commit_info.id: commit_range.build_commit(commit_info) for commit_info in commit_range.commits}
    paths = {entry.path for entry in entries}
    deltas: dict[tuple[str, str], set[str]] = {}  # by commit id and path
    for commit_info in commit_range.commits:
        changes = [change for change in commit_info.changes if change.path in paths]
        for revision in versions.build_revisions(changes, "".join(commit_info.parents), commit_info.id):
            if commit_deltas := set(map(str, diff_canon(revision, commits[commit_info.id].config))):
                deltas[commit_info.id, revision.path] = commit_deltas
    attributed_entries, unlisted_findings = [], dict(findings)
    for entry in entries:
        keys = [key for key in deltas | findings if key[1] == entry.path]
        exact_keys = [key for key in keys if str(entry.delta) in deltas.get(key, ())][-1:]
        if entry.path in dirty_paths and not exact_keys:
            attributed_entries.append(entry._replace(attribution="not committed"))
            continue
        verdicts = [_describe_approval(commits[key[0]], findings.get(key, [])) for key in exact_keys or keys]
        attributed_entries.append(entry._replace(attribution="; ".join(dict.fromkeys(verdicts))))
        for key in exact_keys or keys:
            unlisted_findings.pop(key, None)
    for (commit_id, path), violations in unlisted_findings.items():
        verb, _, text = violations[0].violation.subject.partition(" ")
        attributed_entries.append(
            ChangeEntry("Canon", path, Delta(verb, text), _describe_approval(commits[commit_id], violations))
        )
    return attributed_entries


def _attribute_entries(
    entries: list[ChangeEntry],
    commit_authors: list[tuple[CommitInfo, str]],
    versions: VersionStore,
    config: Config,
    dirty_paths: set[str],
) -> Iterator[ChangeEntry]:
    """Yield each of `entries` with the author of its commit, or else with all authors of its file."""
    authors_by_path: dict[str, dict[str, None]] = defaultdict(dict)
    for commit_info, author in commit_authors:
        for change in commit_info.changes:
            authors_by_path[change.path][author] = None
    # Reading each commit's entries is needed only where a file has several authors.
    ambiguous_paths = dirty_paths | {path for path, authors in authors_by_path.items() if len(authors) > 1}
    authors_by_entry: dict[tuple[str, str, str], str] = {}
    for commit_info, author in commit_authors:
        changes = [change for change in commit_info.changes if change.path in ambiguous_paths]
        revisions = versions.build_revisions(changes, "".join(commit_info.parents), commit_info.id)
        for entry in _build_entries(revisions, config):
            authors_by_entry[entry.path, entry.delta.verb, entry.delta.text] = author
    for entry in entries:
        key = entry.path, entry.delta.verb, entry.delta.text
        if entry.group != "Files" and key in authors_by_entry:
            yield entry._replace(attribution=authors_by_entry[key])
        elif entry.path in dirty_paths:
            yield entry._replace(attribution="not committed")
        else:
            yield entry._replace(attribution="; ".join(authors_by_path[entry.path]))


def _list_commit_authors(commit_range: CommitRange) -> list[tuple[CommitInfo, str]]:
    """Return each commit that is not a merge, with its formatted author."""
    commits = (commit_info for commit_info in commit_range.commits if len(commit_info.parents) < 2)
    return [(commit_info, _format_author(commit_range.build_commit(commit_info))) for commit_info in commits]


def find_changes(git: Git, ref: str, end_tree: Tree, config: Config) -> ChangeSummary:
    """Return the changes from `ref` to `end_tree`, which is HEAD or the work tree."""
    start, base = resolve_range_start(git, ref)
    base_tree = read_revision_tree(git, base)
    versions = create_version_store(
        git, config, ((tree, Classifier(tree, config).classifications) for tree in (base_tree, end_tree))
    )
    on_disk = end_tree.source == "disk"
    net_changes = get_changes_between(git, base or get_empty_tree_id(git), *([] if on_disk else [end_tree.source]))
    known_paths = base_tree.files.keys() | {change.path for change in net_changes}
    untracked = [
        path for path in versions.classifications if on_disk and path not in known_paths and not end_tree.files[path]
    ]
    net_changes += [
        GitFileChange("", date.min, "A", path, path, "", (), "100644", "")
        for path in untracked
        if path not in end_tree.symlinks
    ]
    entries = _build_entries(versions.build_revisions(net_changes, base, ""), config)
    commit_range = CommitRange(git, start, versions)
    dirty_paths = {change.path for change in get_changes_between(git, "HEAD")} | set(untracked) if on_disk else set()
    canon_entries = [entry for entry in entries if entry.group == "Canon"]
    other_entries = [entry for entry in entries if entry.group != "Canon"]
    entries = _attribute_canon(canon_entries, commit_range, versions, dirty_paths)
    commit_authors = _list_commit_authors(commit_range)
    entries += _attribute_entries(other_entries, commit_authors, versions, config, dirty_paths)
    entries.sort(key=lambda entry: _GROUP_ORDER.index(entry.group))
    authors = [author for _, author in commit_authors]
    return ChangeSummary(len(authors), list(dict.fromkeys(authors)), entries)
