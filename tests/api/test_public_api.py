import ast
import contextlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import memlint
from tests.support.repos import PROJECT, Repo

PAGE = (PROJECT / "docs/api.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", PAGE, re.DOTALL)


def run_python(source, directory=PROJECT):
    result = subprocess.run([sys.executable, "-c", source], cwd=directory, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(("source", "expected_output"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_documented_example_prints_its_output(tmp_path, source, expected_output):
    Repo(tmp_path / "path/to/repo").copy_example().commit_files()
    assert run_python(source, tmp_path) == expected_output


def test_page_has_output_for_each_example_and_names_each_export():
    assert len(EXAMPLES) == PAGE.count("```python") > 0
    assert [name for name in memlint.__all__ if not re.search(rf"[`.]{name}\b", PAGE)] == []


def test_lazy_exports_match_typed_exports():
    tree = ast.parse(Path(memlint.__file__).read_text(encoding="utf-8"))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module != "importlib"]
    typed_modules = {alias.name: node.module for node in imports for alias in node.names}
    assert {name: getattr(memlint, name).__module__ for name in memlint.__all__} == typed_modules
    assert not hasattr(memlint, "plan_nothing")


def test_import_loads_no_other_module():
    source = "import sys; before = set(sys.modules); import memlint; print(set(sys.modules) - before)"
    assert run_python(source) == "{'memlint'}\n"


def test_check_refuses_directory_without_memory(repo):
    with memlint.open_workspace(repo.path) as workspace, pytest.raises(memlint.NotFoundError):
        memlint.check_snapshot(workspace.get_snapshot())


def test_check_index_follows_commits_in_open_workspace(repo):
    repo.commit_files({"CLAUDE.md": "# Orders\n"})
    with memlint.open_workspace(repo.path) as workspace:
        repo.stage_files({"CLAUDE.md": "# Orders\n\nSee [the plan](plan.md).\n"})
        assert [finding.rule for finding in memlint.check_index(workspace).failing] == ["link-dead"]
        repo.commit_files()
        assert memlint.check_index(workspace).failing == []


def test_change_set_of_overlay_never_overwrites_disk(repo):
    repo.copy_example().commit_files()
    with memlint.open_workspace(repo.path) as workspace:
        path = next(iter(workspace.get_snapshot().get_paths_by_role(memlint.Role.CAPTURES)))
        original = repo.read_file(path)
        snapshot = workspace.get_snapshot(overlays={path: "# Captures\n"})
        with contextlib.suppress(memlint.MemlintError):
            workspace.apply_changes(memlint.plan_capture(snapshot, "hypothesis", "Short briefs get read."))
    assert repo.read_file(path).startswith(original)


def test_first_snapshot_follows_commit_made_after_opening(repo):
    repo.commit_files({"CLAUDE.md": "# Orders\n"})
    with memlint.open_workspace(repo.path) as workspace:
        head = repo.commit_files({"CLAUDE.md": "# Rules\n"}).run_git("rev-parse", "HEAD").stdout.strip()
        assert workspace.get_snapshot().history.head == head
