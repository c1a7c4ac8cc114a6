"""`init --layout gate`, and the selection of files by the agents that a repository uses."""

import pytest

from tests.support.cli_helpers import read_all_files, run_successfully
from tests.support.repos import TODAY

SOURCE = "--source=https://example.com/you/memlint.git"
OPENCLAW = {"SOUL.md": "Be kind.\n", "AGENTS.md": "## Memory\n\nWrite it down.\n", "MEMORY.md": "# Facts\n"}
PRE_COMMIT = {".pre-commit-config.yaml": "repos:\n- repo: meta\n  hooks:\n  - id: identity\n"}
GATE_PATHS = {
    ".github/workflows/memlint.yml",
    *(f".memlint/{name}" for name in ("generated.json", "install", "run", "source")),
}


def list_changed_paths(repo, *arguments):
    before = read_all_files(repo)
    run_successfully(repo, "init", SOURCE, *arguments)
    return {path for path, content in read_all_files(repo).items() if before.get(path) != content}


@pytest.mark.parametrize("files", [{}, PRE_COMMIT])
def test_gate_writes_at_most_six_files_and_blocks_a_bad_commit(repo, files):
    repo.commit_files(OPENCLAW | files)
    assert list_changed_paths(repo, "--layout=gate", "--dry-run") == set()
    assert list_changed_paths(repo, "--layout=gate") == GATE_PATHS | files.keys()
    repo.stage_files().run_git("commit", "-m", "Set up", day=TODAY)
    commit = repo.stage_files({"MEMORY.md": "[b](gone.md)\n"}).run_git("commit", "-m", "Note", check=False, day=TODAY)
    assert (commit.returncode, "link-dead" in commit.stderr) == (1, True)


def test_gate_is_the_default_for_a_foreign_layout(repo):
    assert "(openclaw), so init uses --layout gate" in run_successfully(repo.commit_files(OPENCLAW), "init", SOURCE)
    assert read_all_files(repo).keys() == OPENCLAW.keys() | GATE_PATHS


@pytest.mark.parametrize("arguments", [[], ["--upgrade"]])
def test_gate_stays_the_gate_alone(repo, arguments):
    repo.commit_files(
        {"CLAUDE.md": "Be brief.\n", "AGENTS.md": "## Memory\n", ".github/workflows/pages.yml": "name: a\n"}
    )
    run_successfully(repo, "init", "--layout=gate", SOURCE)
    output = run_successfully(repo, "init", SOURCE, *arguments)
    assert ("Nothing to write" in output, "deleted" in output, "left alone" in output) == (True, False, False)


@pytest.mark.parametrize(
    ("files", "arguments", "expected_names"),
    [
        ({}, [], {".claude", "CLAUDE.md", ".codex", ".agents", *PRE_COMMIT}),
        ({"CLAUDE.md": "Be brief.\n"}, [], {".claude", "CLAUDE.md"}),
        ({"AGENTS.md": "Be brief.\n"}, [], {".codex", ".agents"}),
        ({".cursorrules": "Be brief.\n"}, [], {".agents"}),
        (OPENCLAW, [], {".agents"}),
        ({}, ["--agent=claude"], {".claude", "CLAUDE.md", *PRE_COMMIT}),
    ],
)
def test_layout_writes_only_for_agents_in_use(repo, files, arguments, expected_names):
    names = {
        path.partition("/")[0] for path in list_changed_paths(repo.write_files(files), "--layout=loop", *arguments)
    }
    assert names & {".claude", "CLAUDE.md", ".codex", ".agents", *PRE_COMMIT} == expected_names
    assert (list_changed_paths(repo), list_changed_paths(repo, "--upgrade")) == (set(), set())


def test_gate_is_refused_without_a_memory(repo):
    run = repo.run_memlint("init", "--layout=gate")
    assert (run.code, "needs a memory" in run.err, read_all_files(repo)) == (2, True, {})
