import json

import pytest

from tests.scaffold.conftest import RELEASE
from tests.scaffold.test_gate_layout import OPENCLAW, PRE_COMMIT, SOURCE
from tests.support.cli_helpers import AGENT, read_all_files, run_successfully
from tests.support.repos import TODAY, Repo

SKILL = ".claude/skills/memlint-tidy/SKILL.md"
LOOP_PATHS = {
    *("BRIEF.md", "memlint.toml", "open-loops.md", "principles.md", "profile.md"),
    *("memory/capture-log.md", "memory/cards/.gitkeep"),
}


def list_hooks(repo):
    return sorted(path.name for path in (repo.path / ".git/hooks").glob("*") if path.suffix != ".sample")


@pytest.mark.parametrize(("prefix", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_uninstall_restores_shared_files_and_keeps_the_memory(repo, prefix, newline):
    settings = json.dumps({"model": "x", "hooks": {"Stop": [{"hooks": []}]}}, indent=2) + "\n"
    files = {"CLAUDE.md": "Be brief.\n", ".gitattributes": "*.png binary\n", ".claude/settings.json": settings}
    repo.commit_files({path: prefix + text.replace("\n", newline) for path, text in (files | PRE_COMMIT).items()})
    original_files = read_all_files(repo)
    run_successfully(repo, "init", "--journal-prompts", "--mcp", SOURCE)
    installed_files = read_all_files(repo.commit_files())
    assert f"would delete {SKILL}" in run_successfully(repo, "init", "--uninstall", "--dry-run")
    assert (read_all_files(repo), len(list_hooks(repo))) == (installed_files, 3)
    run_successfully(repo, "init", "--uninstall")
    assert read_all_files(repo) == original_files | {path: installed_files[path] for path in LOOP_PATHS}
    assert (list_hooks(repo), "memlint" in repo.read_file(".git/config")) == ([], False)
    assert not (repo.path / ".claude/skills").exists()
    repo.stage_files().run_git("commit", "-m", "Remove memlint", env=AGENT, day=TODAY)
    assert "Nothing to remove" in run_successfully(repo, "init", "--uninstall")


def test_uninstall_reverts_the_gate(repo):
    original_files = read_all_files(repo.commit_files(OPENCLAW | {".github/workflows/pages.yml": "name: mine\n"}))
    run_successfully(repo, "init", SOURCE)
    assert "left alone" not in run_successfully(repo, "init", "--uninstall")
    assert read_all_files(repo) == original_files


def test_uninstall_removes_what_the_release_generated(released_repo):
    run_successfully(released_repo, "init", "--uninstall")
    expected_paths = {path for path in RELEASE["files"] if not path.startswith((".", "AGENTS.md", "CLAUDE.md"))}
    assert (read_all_files(released_repo).keys(), list_hooks(released_repo)) == (expected_paths, [])


def test_uninstall_keeps_and_names_edits_and_the_scripts_that_they_run(repo):
    run_successfully(repo, "init")
    workflow = ".github/workflows/memlint.yml"
    edits = {path: repo.read_file(path) + "# Mine\n" for path in (SKILL, workflow)}
    orders = repo.read_file("AGENTS.md").replace("Read `BRIEF.md` first", "Read `BRIEF.md` last")
    output = run_successfully(repo.write_files(edits | {"AGENTS.md": orders}), "init", "--uninstall")
    assert all(repo.read_file(path) == text and f"{path} was left alone" in output for path, text in edits.items())
    assert (repo.read_file("AGENTS.md"), repo.read_file("CLAUDE.md")) == (
        orders[orders.index("### The loop") :],
        "@AGENTS.md\n",
    )
    assert ("AGENTS.md still names" in output, (repo.path / ".memlint/install").exists()) == (True, True)
    run_successfully(repo.write_files({workflow: None}), "init", "--uninstall")
    assert not (repo.path / ".memlint").exists()


def test_uninstall_keeps_a_foreign_hook_working(repo):
    run_successfully(repo.write_files({".git/hooks/pre-commit": "#!/bin/sh\nsh .memlint/run check --staged\n"}), "init")
    assert "still run by the pre-commit hook" in run_successfully(repo, "init", "--uninstall")
    assert (list_hooks(repo), (repo.path / ".memlint/run").exists()) == (["pre-commit"], True)


def test_uninstall_keeps_the_hooks_until_the_last_memory(repo):
    files = {"memlint.toml": "", "CLAUDE.md": "Be brief.\n"}
    memories = [Repo(repo.path / name, git=False).write_files(files) for name in ("home", "work")]
    for memory in memories:
        run_successfully(memory, "init", "--layout=gate")
    repo.commit_files()
    run_successfully(memories[0], "init", "--uninstall")
    assert [path.name for path in (repo.path / ".github/workflows").iterdir()] == ["memlint-work.yml"]
    assert len(list_hooks(repo)) == 3
    run_successfully(memories[1], "init", "--uninstall")
    assert list_hooks(repo) == []


@pytest.mark.parametrize("flags", ["--uninstall --upgrade", "--uninstall --layout=loop", "--layout=gate --agent=codex"])
def test_conflicting_flags_write_nothing(repo, flags):
    assert (repo.run_memlint("init", *flags.split()).code, read_all_files(repo)) == (2, {})


def test_uninstall_removes_the_caches_and_no_other_state(repo):
    run_successfully(repo.commit_files(OPENCLAW), "init", SOURCE)
    repo.run_memlint("check")
    repo.run_memlint("search", "memory")
    state_directory = repo.path / ".git/memlint"
    kept_paths = {"transaction-1.prepared", "cache-1-2/state", "search-00000000.sqlite"}  # those of another memory
    repo.write_files({f".git/memlint/{path}": "Kept.\n" for path in kept_paths})

    def list_state_files():
        return {path.relative_to(state_directory).as_posix() for path in state_directory.rglob("*") if path.is_file()}

    original_paths = list_state_files()
    assert len([path for path in original_paths if path.startswith("search-")]) == 2
    run_successfully(repo, "init", "--uninstall", "--dry-run")
    assert len(list_state_files()) >= len(original_paths)
    run_successfully(repo, "init", "--uninstall")
    assert list_state_files() == kept_paths | {"write.lock"}


@pytest.mark.parametrize("text", ["*.png binary\n\n", "*.png binary\r\n*.jpg binary\n"])
def test_uninstall_restores_the_end_of_a_shared_file(repo, text):
    run_successfully(repo.commit_files({".gitattributes": text.encode()}), "init", SOURCE)
    assert "merge=memlint" in repo.read_file(".gitattributes")
    run_successfully(repo, "init", "--uninstall")
    assert (repo.path / ".gitattributes").read_bytes() == text.encode()
