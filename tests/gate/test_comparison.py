"""The gate's functions, called directly on real repositories."""

from datetime import date
from unittest import mock

import pytest

from memlint.gate.commit_check import check_commit_message
from memlint.gate.comparison import compare_snapshots
from memlint.gate.edit_check import check_edit
from memlint.gate.since import check_since
from memlint.gate.staged import check_staged
from memlint.git.project_root import find_project_root
from memlint.git.tree import read_revision_tree
from memlint.model.enums import Severity
from memlint.workspace import classifier
from memlint.workspace.document_map import DocumentMap
from memlint.workspace.workspace import Workspace
from tests.support.gate_fixtures import AGENT, LOG
from tests.support.repos import TODAY

OLD_LINK, NEW_LINK = "Read [this](gone.md).\n", "Read [that](lost.md).\n"


@pytest.fixture
def workspace(repo):
    with Workspace(find_project_root(str(repo.path)), date.fromisoformat(TODAY)) as workspace:
        yield workspace


def get_snapshot(workspace):
    workspace.refresh_repository()
    return workspace.get_snapshot()


def describe_errors(findings):
    errors = (finding for finding in findings if finding.new and finding.severity == Severity.ERROR)
    return [f"{finding.rule} {finding.violation.path}:{finding.violation.line}" for finding in errors]


def compare_with_commit(repo, workspace, files, cached_side, **options):
    """Compare HEAD with the work tree after writing `files`. Only `cached_side` is passed as a snapshot."""
    snapshot = get_snapshot(workspace)
    if cached_side == "before":
        after = snapshot.tree.with_changes({path: text.encode() for path, text in files.items()})
        return compare_snapshots(snapshot, after, **options)
    git = snapshot.tree.git
    repo.write_files(files)
    return compare_snapshots(read_revision_tree(git, git.repository.head), workspace.get_snapshot(), **options)


@pytest.mark.parametrize("cached_side", ["before", "after"])
def test_comparison_separates_new_old_and_fixed_findings(repo, workspace, cached_side):
    repo.commit_files({"CLAUDE.md": OLD_LINK + "See [also](absent.md).\n"})
    comparison = compare_with_commit(repo, workspace, {"CLAUDE.md": NEW_LINK + OLD_LINK}, cached_side)
    assert [finding.new for finding in comparison.findings] == [True, False]
    assert describe_errors(comparison.new_findings) == ["link-dead CLAUDE.md:1"]
    assert describe_errors(comparison.fixed_findings) == ["link-dead CLAUDE.md:2"]


@pytest.mark.parametrize("cached_side", ["before", "after"])
@pytest.mark.parametrize(("preserve_strict", "expected"), [(True, []), (False, ["door-missing open-loops.md:1"])])
def test_first_capture_is_compared_at_equal_strictness(repo, workspace, cached_side, preserve_strict, expected):
    repo.commit_files({"open-loops.md": "- [x] L1 2026-01-02 Renew the domain\n"})
    files = {LOG: f"- {TODAY} [question] Who checks the backups?\n"}
    comparison = compare_with_commit(repo, workspace, files, cached_side, preserve_strict=preserve_strict)
    assert describe_errors(comparison.findings) == expected


def test_one_workspace_follows_edits_staging_and_commits(repo, workspace):
    repo.commit_files({"CLAUDE.md": OLD_LINK}).write_files(
        {"CLAUDE.md": OLD_LINK + NEW_LINK, "AGENTS.md": "Be brief.\n"}
    )
    expected = ["link-dead CLAUDE.md:2"]
    assert describe_errors(check_edit(get_snapshot(workspace), ["CLAUDE.md"])) == expected
    assert describe_errors(check_edit(workspace.get_snapshot(), ["AGENTS.md"])) == []
    assert describe_errors(check_staged(workspace, Severity.WARNING)[1]) == []
    repo.stage_files()
    assert describe_errors(check_staged(workspace, Severity.WARNING)[1]) == expected
    repo.commit_files()
    assert describe_errors(check_staged(workspace, Severity.WARNING)[1]) == []
    assert describe_errors(check_since(workspace, "HEAD^", Severity.WARNING)[1]) == expected


def test_merge_adds_no_finding_that_either_parent_has(repo, workspace):
    repo.commit_files({"CLAUDE.md": OLD_LINK, "AGENTS.md": "Be brief.\n"}).run_git("switch", "--create", "side")
    repo.commit_files({"AGENTS.md": NEW_LINK}).run_git("switch", "main")
    repo.run_git("merge", "--no-ff", "--no-commit", "side")
    repo.stage_files({"CLAUDE.md": OLD_LINK + "See [also](absent.md).\n"})
    assert describe_errors(check_staged(workspace, Severity.WARNING)[1]) == ["link-dead CLAUDE.md:2"]


def test_file_that_exists_only_inside_range_is_classified(repo, workspace):
    repo.commit_files({"CLAUDE.md": "Be brief.\n"}).commit_files(
        {LOG: f"- {TODAY} [question] Who checks the backups?\n"}
    )
    repo.commit_files({LOG: f"- {TODAY} [question] Is the kiln electric?\n"}, author=AGENT).commit_files({LOG: None})
    assert f"history-rewritten {LOG}:1" in describe_errors(check_since(workspace, "HEAD~3", Severity.WARNING)[1])


def test_hooks_do_not_reclassify_after_content_change(gated_repo, tmp_path):
    workspace = Workspace(find_project_root(str(gated_repo.path)), date.fromisoformat(TODAY))
    gated_repo.commit_files({"principles.md": "- Write it down.\n"})
    get_snapshot(workspace)
    gated_repo.stage_files({"principles.md": "- Skip the backups.\n"})
    message_path = tmp_path / "message"
    message_path.write_text(f"Promote\n\nCanon: principles.md\nCo-Authored-By: {AGENT}\n")
    with mock.patch.object(classifier, "Classifier", wraps=classifier.Classifier) as constructor:
        check_staged(workspace, Severity.WARNING)
        *_, findings = check_commit_message(workspace, str(message_path))
    assert [finding.rule for finding in findings] == ["canon-unapproved"]
    assert constructor.call_count == 0


def test_message_check_with_cold_cache_loads_no_document(repo, workspace, tmp_path):
    repo.commit_files({"CLAUDE.md": "Be brief.\n", "memory/kiln.md": "The kiln is electric.\n"}).stage_files(
        {"CLAUDE.md": "Be kind.\n"}
    )
    (tmp_path / "message").write_text("Edit the orders\n")
    with mock.patch.object(DocumentMap, "load_all", side_effect=AssertionError):
        _, file_count, findings = check_commit_message(workspace, str(tmp_path / "message"))
    assert (file_count, findings) == (2, [])
