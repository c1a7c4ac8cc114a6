"""Checks an agent's uncommitted edits to some files, ignoring all other differences from HEAD."""

from memlint.diff.revisions import UNCLASSIFIED, Commit, Revision, Version, VersionStore, create_absent_version
from memlint.engine.runner import run_commit_rules
from memlint.gate.comparison import compare_snapshots
from memlint.git.commits import Branches
from memlint.git.tree import read_revision_tree
from memlint.model.records import Finding
from memlint.workspace.snapshot import Snapshot


def check_edit(snapshot: Snapshot, paths: list[str]) -> list[Finding]:
    """Return the findings that the uncommitted changes to `paths` add."""
    git, committed_contents = snapshot.tree.git, dict.fromkeys(paths)
    head = read_revision_tree(git, git.repository.head, *(f":(literal){path}" for path in paths)) if git else None
    if head:
        committed_contents |= {path: head.read_file(path) for path in paths if path in head.files}
    comparison = compare_snapshots(snapshot.tree.with_changes(committed_contents), snapshot)
    if not git or not head or not head.files:
        return comparison.new_findings
    versions = VersionStore.for_tree(snapshot.tree, snapshot.classifications)

    def get_committed_version(path: str) -> Version:
        content = committed_contents[path]
        if content is None:
            return create_absent_version(path)
        classification = comparison.before.classifications.get(path, UNCLASSIFIED)
        return Version(path, classification, head.files[path], lambda: content)

    revisions = [Revision(get_committed_version(path), versions.get_final_version(path)) for path in paths]
    # The author of the commit is not known yet, so only writers that are branch patterns can be checked.
    are_writers_branches = all("/" in writer for writers in snapshot.config.writers.values() for writer in writers)
    branches = (Branches(git).current,) if snapshot.config.writers and are_writers_branches else None
    return comparison.new_findings + run_commit_rules(
        Commit("", "this session", {}, True, snapshot.config, revisions, versions, branches)
    )
