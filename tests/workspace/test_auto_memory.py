"""The auto-memory in the user's home is checked against the repository, and never enters it."""

import json
import re
import subprocess
import sys

import pytest

from tests.support.charts import Chart
from tests.support.cli_helpers import run_hook, run_successfully
from tests.support.repos import PROJECT, build_token

INDEX = "- [Style](style.md) — Tabs\n- [Plan](absent.md) — The zebra plan\n"
NOTE = "---\nname: style\ndescription: Tabs\n---\nThe zebra formatter is in `src/format.js`.\n"


@pytest.fixture
def memory_directory(repo, home_directory):
    repo.commit_files({"package.json": {}, "src/main.js": "a\n", "src/format.js": "b\n", "CLAUDE.md": "Be brief.\n"})
    repo.run_git("rm", "-q", "src/format.js")
    repo.commit_files()
    directory = home_directory / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(repo.path)) / "memory"
    directory.mkdir(parents=True)
    (directory / "MEMORY.md").write_text(INDEX)
    (directory / "style.md").write_text(NOTE)
    return directory


def test_check_compares_it_with_the_code_and_never_fails(repo, memory_directory):
    expected = [f"link-dead {memory_directory}/MEMORY.md:2", f"path-moved {memory_directory}/style.md:5"]
    assert repo.get_locations() == expected
    assert repo.run_memlint("check", "--strict").code == 0
    assert repo.get_locations("--staged") == []
    assert "absent.md" not in repo.run_memlint("check", "--format", "sarif").out


def test_repository_ignore_patterns_do_not_apply(repo, memory_directory):
    repo.commit_files({".gitignore": "claude*\nmemory/\n"})
    assert f"link-dead {memory_directory}/MEMORY.md:2" in repo.get_locations()


def test_repository_without_memory_of_its_own(repo, memory_directory):
    repo.run_git("rm", "-q", "CLAUDE.md")
    assert len(repo.get_locations()) == 2
    assert f"{memory_directory}/MEMORY.md" in repo.run_memlint("status").out


def test_work_tree_shares_it(repo, memory_directory, tmp_path):
    repo.run_git("worktree", "add", "-q", str(tmp_path / "linked"))
    assert "absent.md" in type(repo)(tmp_path / "linked", git=False).run_memlint("check").out


def test_configured_directory_takes_precedence(repo, memory_directory, home_directory):
    memory_directory.rename(home_directory / "notes")
    assert repo.get_locations() == []
    repo.write_files({".claude/settings.local.json": {"autoMemoryDirectory": "~/notes"}})
    assert f"link-dead {home_directory}/notes/MEMORY.md:2" in repo.get_locations()


def test_search_includes_it_and_the_chart_does_not(repo, memory_directory):
    hits = json.loads(repo.run_memlint("search", "zebra", "--format", "json").out)["hits"]
    assert f"{memory_directory}/style.md" in [hit["path"] for hit in hits]
    assert "zebra" not in Chart(repo).read_all_text()


def test_fix_writes_only_when_given_its_path(repo, memory_directory):
    (memory_directory / "tea.md").write_text("# Tea\n")
    short_path = f"~/.claude/projects/{memory_directory.parent.name}/memory"
    help_text = f"help: Add its line to the index. Or run memlint check --fix {short_path}.\n"
    assert help_text in run_successfully(repo, "check", "--fix")
    assert (memory_directory / "MEMORY.md").read_text() == INDEX
    assert "path-moved" in repo.run_memlint("check", "--fix", str(memory_directory)).out
    assert "tea.md" in (memory_directory / "MEMORY.md").read_text()
    assert repo.run_git("status", "--porcelain").stdout == ""


def test_only_the_location_has_the_absolute_path(repo, memory_directory, home_directory):
    (memory_directory / "MEMORY.md").write_text("- [Style](styles.md#tabs)\n- [Tabs](style.md#absent)\n")
    (memory_directory / "tea.md").write_text("# Tea\n")
    findings = repo.get_findings()
    assert "style.md has no heading or anchor #absent." in [finding["message"] for finding in findings]
    assert any(finding["help"].startswith("Did you mean style.md?") for finding in findings)
    assert not any(str(home_directory) in finding["message"] + finding["help"] for finding in findings)


def test_command_in_help_runs_in_a_shell(repo, memory_directory, home_directory, monkeypatch):
    directory = memory_directory.rename(home_directory / "my notes")
    repo.write_files({".claude/settings.local.json": {"autoMemoryDirectory": "~/my notes"}})
    (directory / "MEMORY.md").write_text("".join(f"## Part {number}\n\n" + "- fact\n" * 60 for number in range(4)))
    [finding] = repo.get_findings("--rule", "context-truncated")
    command = "memlint -C ~/'my notes' note split MEMORY.md"
    assert finding["help"].startswith(f"Run {command} to")
    monkeypatch.setenv("PYTHONPATH", str(PROJECT))
    subprocess.run(f"'{sys.executable}' -m {command}", shell=True, check=True, cwd=repo.path)
    assert repo.get_findings("--rule", "context-truncated") == []


def test_hooks_name_its_findings(repo, memory_directory):
    assert "absent.md" in str(run_hook(repo, "session-start"))
    payload = {"session_id": "one", "tool_input": {"file_path": str(memory_directory / "MEMORY.md")}}
    assert "absent.md" in str(run_hook(repo, "post-edit", **payload))
    assert "absent.md" not in str(run_hook(repo, "post-edit", **payload))


def test_index_has_claude_limit(repo, memory_directory):
    (memory_directory / "MEMORY.md").write_text("".join(f"- fact {number}\n" for number in range(260)))
    assert f"context-truncated {memory_directory}/MEMORY.md:201" in repo.get_locations()


def test_finding_has_an_excerpt_with_secrets_masked(repo, memory_directory):
    (memory_directory / "style.md").write_text(f"{NOTE}The token is {build_token()}.\n")
    output = repo.run_memlint("check").out
    assert "5 | The zebra formatter is in `src/format.js`." in output
    assert "6 | The token is" in output
    assert build_token() not in output


def test_code_edit_names_the_lines_that_it_outdates_once(repo, memory_directory):
    repo.commit_files({"src/main.js": "function parseInvoice() {}\n"})
    (memory_directory / "style.md").write_text(f"{NOTE}\nCall `parseInvoice()` first.\n")
    repo.write_files({"src/main.js": "function readInvoice() {}\n"})
    payload = {"session_id": "one", "tool_input": {"file_path": str(repo.path / "src/main.js")}}
    response = str(run_hook(repo, "post-edit", **payload))
    assert "this edit outdated" in response
    assert f"{memory_directory}/style.md:7" in response
    assert "format.js" not in response
    assert "parseInvoice" not in str(run_hook(repo, "post-edit", **payload))


@pytest.mark.parametrize("ignore_file", [{".remember/.gitignore": "*\n"}, {".gitignore": ".remember/\n"}])
def test_ignored_remember_directory_is_read_and_stays_private(repo, home_directory, ignore_file):
    repo.commit_files({"package.json": {}, "src/main.js": "a\n", "src/format.js": "b\n", "CLAUDE.md": "Be brief.\n"})
    repo.commit_files({"src/format.js": None})
    repo.write_files(ignore_file | {".remember/now.md": "# Now\n\nThe zebra formatter is in `src/format.js`.\n"})
    path = f"{repo.path}/.remember/now.md"
    assert repo.get_locations() == [f"path-moved {path}:3"]
    run = repo.run_memlint("check", "--strict")
    assert (run.code, "3 | The zebra" in run.out) == (0, True)
    assert ".remember/now.md" in repo.run_memlint("status", "--files").out
    assert "format.js" in str(run_hook(repo, "post-edit", tool_input={"file_path": path}))
    assert [hit["path"] for hit in json.loads(repo.run_memlint("search", "zebra", "--format", "json").out)["hits"]] == [
        path
    ]
    for text in (
        repo.run_memlint("check", "--format", "sarif").out,
        repo.run_memlint("check", "--staged").out,
        repo.run_memlint("report").out,
    ):
        assert "format.js" not in text
