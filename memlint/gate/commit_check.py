"""Runs the commit rules on one commit, such as the pending one."""

import os
from collections.abc import Callable, Iterable
from functools import lru_cache

from memlint.config import Config
from memlint.constants import agents
from memlint.constants.inbox import INBOX_DIRECTORY
from memlint.diff.revisions import Commit, VersionStore, is_agent_commit, read_masked_trailers
from memlint.engine.runner import run_commit_rules
from memlint.gate.config_selection import read_config_if_valid
from memlint.git.client import Git
from memlint.git.commits import Branches, decode_message, find_merge_base, get_changes_between, get_pending_parents
from memlint.git.log import GitFileChange
from memlint.git.tree import Tree, read_index_tree, read_revision_tree
from memlint.model.enums import Severity
from memlint.model.records import FileClassification, Finding
from memlint.storage.cache import Cache
from memlint.workspace.catalog import build_catalog
from memlint.workspace.index_state import get_catalog, load_index_state
from memlint.workspace.workspace import Workspace


def create_version_store(
    git: Git, config: Config, ends: Iterable[tuple[Tree, dict[str, FileClassification]]]
) -> VersionStore:
    """`ends` holds the first and last tree with their classifications. Only a file in neither needs a classifier."""
    (start, before), (end, after) = ends

    @lru_cache(maxsize=4)
    def classify_commit(commit: str) -> dict[str, FileClassification]:
        return build_catalog(read_revision_tree(git, commit), config, None).classifications

    def get_classification(path: str, commit: str) -> FileClassification | None:
        if path in start.files or path in end.files or not commit:
            return before.get(path) or after.get(path)
        return classify_commit(commit).get(path)

    return VersionStore(end, get_classification, after)


def get_finding_key(finding: Finding) -> tuple[str, str, str]:
    return finding.rule, finding.violation.path, finding.violation.subject


def check_commit(
    git: Git, commit: Commit, parents: list[str], get_changes: Callable[[str], list[GitFileChange]], family: str
) -> list[Finding]:
    """Run the commit rules of `family` against each parent. A merge excludes what it inherits from another parent."""

    def run_against_parent(parent: str, changes: list[GitFileChange], end: str) -> list[Finding]:
        revisions = commit.versions.build_revisions(changes, parent, end)
        findings = run_commit_rules(commit._replace(revisions=revisions, parent=parent), family)
        # Nothing follows from a version that this clone cannot decode. The unreadable rule names its file.
        paths = {finding.violation.path for finding in findings}
        reported = (revision for revision in revisions if revision.path in paths)
        undecoded_paths = {revision.path for revision in reported if any(side.lacks_filter for side in revision)}
        return [finding for finding in findings if finding.violation.path not in undecoded_paths]

    findings_by_key: dict[tuple[str, str, str], Finding] = {}
    for parent in parents or [""]:
        own_findings = {
            get_finding_key(finding): finding for finding in run_against_parent(parent, get_changes(parent), commit.id)
        }
        for other in parents:
            if other == parent or not own_findings:
                continue
            base = find_merge_base(git, parent, other) or get_empty_tree_id(git)
            for inherited in run_against_parent(base, get_changes_between(git, base, other), other):
                own_findings.pop(get_finding_key(inherited), None)
        findings_by_key = own_findings | findings_by_key
    return list(findings_by_key.values())


def get_empty_tree_id(git: Git) -> str:
    return git.run_command("hash-object", "-t", "tree", "--stdin").strip()


def _list_agent_variables() -> list[str]:
    """Return the names of the environment variables that mark this process as an agent's."""
    names = [name for name in agents.AGENT_VARIABLES if os.environ.get(name, "").lower() not in ("", "0", "false")]
    return names + [
        name for name, value in agents.ENVIRONMENT_VALUES.items() if os.environ.get(name, "").lower() == value
    ]


def is_agent_environment() -> bool:
    return bool(_list_agent_variables())


def _format_agent_trailer() -> str:
    variables = _list_agent_variables()
    for prefix, agent_name in agents.AGENT_NAMES_BY_PREFIX.items():
        if any(variable.startswith(prefix) for variable in variables):
            return f"{agents.AGENT_TRAILER} ({agent_name})"
    return agents.AGENT_TRAILER


def _get_pending_author(git: Git) -> str:
    return git.run_command("var", "GIT_AUTHOR_IDENT", allow=(128,)).rpartition(">")[0] + ">"


def check_pending_commit(
    git: Git, config: Config, versions: VersionStore, message: str, family: str, parents: list[str]
) -> list[Finding]:
    """Run the commit rules on the index. Only here can the environment identify an agent."""
    commit = Commit("", "", read_masked_trailers(message), False, config, [], versions)
    if family == "commit":
        author = _get_pending_author(git)
        branches = Branches(git)
        commit = commit._replace(
            author=author,
            agent=is_agent_environment() or is_agent_commit(author, message, config),
            branches=(branches.current,),
            on_default=branches.on_default,
        )
    return check_commit(
        git,
        commit,
        parents,
        lambda parent: get_changes_between(git, "--cached", parent or get_empty_tree_id(git)),
        family,
    )


def _is_canon_merge(git: Git, config: Config, versions: VersionStore, parents: list[str]) -> bool:
    if len(parents) < 2:
        return False
    from memlint.diff.canon import diff_canon

    revisions = versions.build_revisions(get_changes_between(git, "--cached", parents[0]), parents[0], "")
    return any(any(diff_canon(revision, config)) for revision in revisions)


def _add_agent_trailer(git: Git, config: Config, message: str, message_path: str) -> None:
    """Record in the message file that an agent makes this commit, if only the environment shows that."""
    if is_agent_environment() and not is_agent_commit(_get_pending_author(git), message, config):
        options = ("--in-place", "--no-divider", "--trailer", _format_agent_trailer())
        git.run_command("interpret-trailers", *options, os.path.abspath(message_path))


def check_commit_message(workspace: Workspace, message_path: str) -> tuple[Config, int, list[Finding]]:
    """Check the pending commit with the message at `message_path`. Return the config, file count and findings."""
    workspace.ensure_current_head()
    git = workspace.project_root.require_git("--commit-msg")
    with open(message_path, "rb") as file:
        message = decode_message(git, file.read())
    parents, index = get_pending_parents(git), read_index_tree(git)
    parent = read_revision_tree(git, parents[0] if parents else "")
    config = read_config_if_valid(parent) or Config()
    # With a cold cache, a snapshot would parse every document. The commit rules need only the classifications.
    state = load_index_state(Cache(git))
    # The parent's classifications matter only for files that it has and the commit changes.
    only_adds_files = len(parents) < 2 and parent.files.items() <= index.files.items()
    old_classifications = {} if only_adds_files else get_catalog(parent, config, state).classifications
    new_classifications = get_catalog(index, config, state).classifications
    versions = create_version_store(git, config, [(parent, old_classifications), (index, new_classifications)])
    findings = check_pending_commit(git, config, versions, message, "commit", parents)
    # CI cannot see the environment, and would take the proposal, or the merge that lands it, for a person's.
    is_proposal = any(finding.rule == "canon-unapproved" for finding in findings)
    is_accepted = all(finding.severity != Severity.ERROR for finding in findings)
    # An inbox request that an agent commits must not pass for a person's approval.
    has_request = any(
        path.startswith(INBOX_DIRECTORY) and parent.files.get(path) != blob for path, blob in index.files.items()
    )
    if is_accepted and (is_proposal or has_request or _is_canon_merge(git, config, versions, parents)):
        _add_agent_trailer(git, config, message, message_path)
    return config, len(versions.classifications), findings
