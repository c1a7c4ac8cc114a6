"""The commits of a range, each with its author, branch, config and commit rule findings."""

import os
import re
from functools import partial

from memlint.config import Config
from memlint.constants import agents
from memlint.diff.revisions import Commit, Revision, VersionStore, is_agent, is_agent_commit, read_masked_trailers
from memlint.engine.registry import RuleFlag, has_flag
from memlint.engine.runner import run_commit_rules
from memlint.gate.commit_check import check_commit, get_finding_key
from memlint.gate.config_selection import read_config_if_valid
from memlint.git.client import Git
from memlint.git.commits import Branches, CommitInfo, get_changes_between, iter_commits
from memlint.git.log import GitFileChange
from memlint.git.project_root import CONFIG_FILE
from memlint.git.tree import read_revision_tree
from memlint.model.records import Finding
from memlint.util.progress import track_progress

_MERGED_BRANCH = re.compile(
    r"Merge (?:pull request #\d+ from [^/\s]+/(\S+)|(?:remote-tracking )?branch '(?:origin/)?([^']+)')"
)
_PULL_REQUEST_SUFFIX = re.compile(r"\(#\d+\)$")
# Set by the workflow from GitHub's API: "person" or "bot" if this push merged a pull request, or else "nobody".
_MERGER_VARIABLE = "MEMLINT_MERGED_BY"


class CommitRange:
    """`start..HEAD`, parents first."""

    def __init__(self, git: Git, start: str, versions: VersionStore) -> None:
        self._git, self._versions, self._branches = git, versions, Branches(git)
        self.commits = list(iter_commits(git, start))
        self._by_id = {commit.id: commit for commit in self.commits}
        self._merges = self._map_commits_to_merges()
        # Commits that a branch merges from the default branch keep their status there.
        self._default_branch_commits = (
            set(self._by_id) if self._branches.on_default else self._branches.get_landed_commits(start)
        )
        self._config_blobs: dict[str, str] = {}  # by commit
        self._configs = {"": Config()}  # by blob

    def _map_commits_to_merges(self) -> dict[str, list[CommitInfo]]:
        """Map each commit to the merges that brought it onto the first-parent line, the nearest first."""
        merges_by_commit: dict[str, list[CommitInfo]] = {}
        pending: list[tuple[str, list[CommitInfo]]] = [(self._git.repository.head, [])]
        while pending:
            commit_id, merges = pending.pop()
            while commit_id in self._by_id and commit_id not in merges_by_commit:
                merges_by_commit[commit_id], commit = merges, self._by_id[commit_id]
                pending += [(parent, [commit, *merges]) for parent in commit.parents[1:]]
                commit_id = commit.parents[0] if commit.parents else ""
        return merges_by_commit

    def _load_config_blob(self, commit_id: str) -> str:
        if commit_id not in self._config_blobs:
            commit_info = self._by_id.get(commit_id)
            has_known_parent = (
                commit_info and len(commit_info.parents) == 1 and commit_info.parents[0] in self._config_blobs
            )
            if (
                commit_info
                and has_known_parent
                and all(CONFIG_FILE not in (change.path, change.old_path) for change in commit_info.changes)
            ):
                self._config_blobs[commit_id] = self._config_blobs[commit_info.parents[0]]
            else:
                tree = read_revision_tree(self._git, commit_id, CONFIG_FILE)
                blob = self._config_blobs[commit_id] = tree.files.get(CONFIG_FILE, "")
                if blob not in self._configs:
                    self._configs[blob] = read_config_if_valid(tree) or Config()
        return self._config_blobs[commit_id]

    def get_config_before(self, commit_info: CommitInfo) -> Config:
        return self._configs[self._load_config_blob(commit_info.parents[0] if commit_info.parents else "")]

    def contains_commit(self, commit_id: str) -> bool:
        return commit_id in self._by_id

    def _get_pull_request_merger(self, commit_info: CommitInfo, config: Config) -> str:
        """Return "person" or "bot" if merging a pull request on GitHub created `commit_info`, or else "nobody"."""
        reported_merger = os.environ.get(_MERGER_VARIABLE, "")
        is_merge = len(commit_info.parents) > 1
        # "Rebase and merge" leaves no mark in git, so only GitHub can tell it from a push.
        is_reported = reported_merger in ("person", "bot") or (
            reported_merger and commit_info.id == self._git.repository.head
        )
        if is_reported and not is_merge and not self._merges[commit_info.id]:
            return reported_merger
        if f"<{agents.WEB_COMMITTER}>" not in commit_info.committer.lower():
            return "nobody"
        if is_merge:
            return "bot" if is_agent(commit_info.author, config) else "person"
        # A commit through the API has the same committer as a squash, but no pull request number.
        return "person" if _PULL_REQUEST_SUFFIX.search(commit_info.message.partition("\n")[0]) else "nobody"

    def build_commit(self, commit_info: CommitInfo) -> Commit:
        """Return `commit_info` as the commit rules see it, without revisions."""
        config, is_on_default = self.get_config_before(commit_info), commit_info.id in self._default_branch_commits
        merges = [
            merge
            for merge in self._merges[commit_info.id]
            if (merge.id in self._default_branch_commits) == is_on_default
        ]
        merger = self._get_pull_request_merger(commit_info, config) if is_on_default else "nobody"
        subject = commit_info.message.partition("\n")[0]
        is_squashed = (merger == "person" and _PULL_REQUEST_SUFFIX.search(subject)) or (
            subject.startswith("Squashed commit of") and not is_agent(commit_info.author, config)
        )
        is_merged_by_person = is_on_default and any(
            not is_agent_commit(merge.author, merge.message, config) for merge in merges
        )
        return Commit(
            id=commit_info.id,
            author=commit_info.author,
            trailers=read_masked_trailers(commit_info.message),
            agent=is_agent_commit(commit_info.author, commit_info.message, config) and not is_squashed,
            config=config,
            revisions=[],
            versions=self._versions,
            branches=self._get_source_branches(commit_info, merges) if merger == "nobody" else None,
            on_default=is_on_default,
            merged=merger == "person" or is_merged_by_person,
        )

    def _get_source_branches(self, commit_info: CommitInfo, merges: list[CommitInfo]) -> tuple[str, ...] | None:
        """Return the candidate branches of `commit_info`, or None if a custom merge message lost the name."""
        branches = self._branches
        branch_names = tuple(match[1] or match[2] for merge in merges if (match := _MERGED_BRANCH.match(merge.message)))
        if branch_names or (merges and commit_info.id in self._default_branch_commits):
            return branch_names or None
        branch = branches.default if commit_info.id in self._default_branch_commits else branches.current
        return (branch, *(name for name, ids in branches.tips.items() if commit_info.id in ids))

    def check_commits(self) -> list[tuple[CommitInfo, Finding]]:
        """Run the commit rules on each commit, and return each finding with its commit."""
        commits = {commit_info.id: self.build_commit(commit_info) for commit_info in self.commits}
        reverted_changes = _find_reverted_changes(
            self.commits, {commit_id for commit_id, commit in commits.items() if commit.agent}
        )

        def get_changes(commit_info: CommitInfo, parent: str) -> list[GitFileChange]:
            if len(commit_info.parents) > 1:
                return get_changes_between(self._git, parent, commit_info.id)
            return [change for change in commit_info.changes if (commit_info.id, change.path) not in reverted_changes]

        results = []
        for commit_info in track_progress(self.commits, len(self.commits), "Judging commits"):
            commit = commits[commit_info.id]._replace(config=self.get_config_before(commit_info))
            findings = check_commit(self._git, commit, list(commit_info.parents), partial(get_changes, commit_info), "")
            results += [
                (commit_info, finding)
                for finding in findings
                if not self._is_restored_later(commit, commit_info, finding)
            ]
            if any(finding.rule.startswith("canon-") and finding.violation.path == CONFIG_FILE for finding in findings):
                # Until it is approved, a config does not apply to the commits after it.
                self._configs[self._load_config_blob(commit_info.id)] = commit.config
        return results

    def _is_restored_later(self, commit: Commit, commit_info: CommitInfo, finding: Finding) -> bool:
        """Return whether a later commit restored the text that `finding` reports as removed."""
        if (
            not has_flag(finding.rule, RuleFlag.REVERSIBLE)
            or commit_info is self.commits[-1]
            or not commit_info.parents
        ):
            return False
        for parent in commit_info.parents:
            changes = (
                get_changes_between(self._git, parent, commit_info.id)
                if commit_info.parents[1:]
                else commit_info.changes
            )
            revisions = self._versions.build_revisions(changes, parent, commit_info.id)
            net_revisions = [
                Revision(revision.before, self._versions.get_final_version(revision.path)) for revision in revisions
            ]
            if get_finding_key(finding) in map(
                get_finding_key, run_commit_rules(commit._replace(revisions=net_revisions, parent=parent))
            ):
                return False
        return True


def _find_reverted_changes(commits: list[CommitInfo], agent_commit_ids: set[str]) -> set[tuple[str, str]]:
    """Return the commit id and path of each change that the next change to that path reverts, and of that revert.

    An agent's revert of a person's change is excluded, so that it is still checked.
    """
    last_changes: dict[str, GitFileChange] = {}
    reverted = set()
    for change in (change for commit in commits for change in commit.changes if change.status != "R"):
        previous = last_changes.pop(change.path, None)
        is_revert = previous and "".join(previous.parents) == (change.blob if change.status != "D" else "")
        if previous and is_revert and (previous.commit in agent_commit_ids or change.commit not in agent_commit_ids):
            reverted |= {(previous.commit, change.path), (change.commit, change.path)}
        else:
            last_changes[change.path] = change
    return reverted
