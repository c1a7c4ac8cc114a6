import json
import shutil
from unittest import mock

import pytest

from memlint.util import resources
from tests.scaffold.conftest import RELEASE
from tests.support.cli_helpers import AGENT, list_items, read_all_files, run_successfully
from tests.support.repos import PROJECT, TODAY, Repo

URL = "https://example.com/you/memlint.git"
SKILL = ".claude/skills/memlint-capture/SKILL.md"
RELEASE_FLAGS = ["--layout=loop", "--layout=chart", "--layout=gardener", "--journal-prompts", f"--source={URL}"]


def commit_as_agent(repo):
    return repo.stage_files().run_git("commit", "-m", "Change the memory", env=AGENT, check=False, day=TODAY)


def is_generated_path(path):
    return path.startswith(".") or path == "AGENTS.md"


def get_generated_files(repo):
    return {path: content for path, content in read_all_files(repo).items() if is_generated_path(path)}


@pytest.fixture
def edit_template(tmp_path, monkeypatch):
    """Simulate a later release, by editing a copy of the templates."""
    shutil.copytree(PROJECT / "memlint/templates", tmp_path / "templates")
    find_resource = resources._resolve_resource_path
    monkeypatch.setattr(
        resources,
        "_resolve_resource_path",
        lambda name: str(tmp_path / name) if name.startswith("templates") else find_resource(name),
    )

    def replace_text(name, old, new):
        path = tmp_path / "templates" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    return replace_text


def test_released_repo_opens_commits_through_old_hooks_and_upgrades(released_repo, tmp_path):
    repo = released_repo
    assert (repo.run_memlint("check").code, len(list_items(repo))) == (0, 1)
    run_successfully(repo, "capture", "question", "Who checks the backups?")
    commit = commit_as_agent(repo)
    assert (commit.returncode, "Checked the commit rules" in commit.stderr) == (0, True), commit.stderr
    assert "canon-undeclared" in commit_as_agent(repo.write_files({"principles.md": "- Deploy on Fridays.\n"})).stderr
    repo.run_git("reset", "--hard")

    memory_files = {path: content for path, content in read_all_files(repo).items() if not is_generated_path(path)}
    assert "left alone" not in run_successfully(repo, "init", "--upgrade")
    new_repo = Repo(tmp_path / "new").write_files({".pre-commit-config.yaml": ""})
    run_successfully(new_repo, "init", *RELEASE_FLAGS)
    assert read_all_files(repo) == memory_files | get_generated_files(new_repo)
    for name in RELEASE["hooks"]:
        assert repo.read_file(f".git/hooks/{name}") == new_repo.read_file(f".git/hooks/{name}")
    commit = commit_as_agent(repo)
    assert commit.returncode == 0, commit.stderr
    assert "Nothing to write" in run_successfully(repo, "init", "--upgrade")


@pytest.mark.parametrize(("prefix", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_upgrade_keeps_edits_in_released_files(released_repo, prefix, newline):
    workflow = ".github/workflows/gardener.yml"
    edits = {
        workflow: released_repo.read_file(workflow).replace("23 5 * * 1", "0 9 * * 5"),
        "AGENTS.md": f"# Ours\n\n{released_repo.read_file('AGENTS.md')}\n## Style\n\nBe brief.",
        ".gitattributes": f"*.png binary\n{released_repo.read_file('.gitattributes')}*.jpg binary\n",
    }
    released_repo.write_files({path: prefix + text.replace("\n", newline) for path, text in edits.items()})
    output = run_successfully(released_repo.write_files({SKILL: None}), "init", "--upgrade")
    assert ("left alone" in output, f"{SKILL} was deleted" in output) == (False, True)
    assert all(text in released_repo.read_file(workflow) for text in ("0 9 * * 5", "sh .memlint/install"))
    orders = released_repo.read_file("AGENTS.md")
    assert (orders.startswith(f"{prefix}# Ours"), orders.endswith("Be brief.")) == (True, True)
    assert ("hook session-start" in orders, orders.count("\n")) == (True, orders.count(newline))
    assert released_repo.read_file(".gitattributes").count(" binary") == 2


def test_upgrade_merges_any_later_template_change(repo, edit_template):
    run_successfully(
        repo.write_files({".pre-commit-config.yaml": "repos:\n- repo: meta\n  hooks:\n  - id: identity\n"}), "init"
    )
    edit_template("skills/memlint-capture.md", "description: ", "description: New. ")
    edit_template("orders/loop.md", "### The loop", "### The memory loop")
    edit_template("pre-commit-config.yaml", "name: memlint\n", "name: memlint gate\n")
    repo.write_files({SKILL: repo.read_file(SKILL) + "\nMy own step.\n"})
    before = read_all_files(repo)
    assert (
        f"would update {SKILL}" in run_successfully(repo, "init", "--upgrade", "--dry-run"),
        read_all_files(repo),
    ) == (True, before)
    run_successfully(repo, "init", "--upgrade")
    assert all(text in repo.read_file(SKILL) for text in ("description: New. ", "My own step."))
    assert repo.read_file("AGENTS.md") == before["AGENTS.md"].decode().replace("### The loop", "### The memory loop")
    expected_config = before[".pre-commit-config.yaml"].decode().replace("name: memlint\n", "name: memlint gate\n")
    assert repo.read_file(".pre-commit-config.yaml") == expected_config


def test_upgrade_names_conflicting_edit_until_resolved(repo, edit_template):
    run_successfully(repo, "init")
    edit_template("skills/memlint-capture.md", "description: ", "description: New. ")
    edited = repo.read_file(SKILL).replace("description: ", "description: Mine. ")
    for _ in range(2):
        assert f"{SKILL} was left alone" in run_successfully(repo.write_files({SKILL: edited}), "init", "--upgrade")
        assert repo.read_file(SKILL) == edited
    run_successfully(repo.write_files({SKILL: None}), "init")
    assert ("New. " in repo.read_file(SKILL), "left alone" in run_successfully(repo, "init", "--upgrade")) == (
        True,
        False,
    )


def test_upgrade_replaces_only_unedited_agent_hooks(repo):
    run_successfully(repo, "init")
    settings = json.loads(repo.read_file(".claude/settings.json"))
    settings["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 99
    with mock.patch("memlint.scaffold.hook_settings._FAILURE_OUTPUT", "new output"):
        output = run_successfully(repo.write_files({".claude/settings.json": settings}), "init", "--upgrade")
    hooks = json.loads(repo.read_file(".claude/settings.json"))["hooks"]
    assert (hooks.keys(), hooks["Stop"]) == (settings["hooks"].keys(), settings["hooks"]["Stop"])
    assert ("new output" in str(hooks["SessionStart"]), "The Stop hook" in output) == (True, True)


def test_upgrade_moves_released_subdirectory_workflows(repo):
    repo.commit_files({f"agent/{path}": text for path, text in RELEASE["files"].items()})
    repo.write_files({"agent/.github/workflows/pages.yml": "name: mine\n"})
    assert "pages.yml was left alone" in run_successfully(Repo(repo.path / "agent", git=False), "init", "--upgrade")
    assert [path.name for path in (repo.path / "agent/.github/workflows").iterdir()] == ["pages.yml"]
    assert 'working-directory: "agent/"' in repo.read_file(".github/workflows/memlint-agent.yml")


@pytest.mark.parametrize(("installed_url", "is_updated"), [(URL, True), ("https://example.com/fork.git", False)])
def test_upgrade_repins_source_within_one_repository(released_repo, installed_url, is_updated):
    with mock.patch("memlint.cli.commands.init.get_installed_source", return_value=f"git+{installed_url}@abc123"):
        output = run_successfully(released_repo, "init", "--upgrade")
    assert released_repo.read_file(".memlint/source") == (f"git+{URL}@abc123\n" if is_updated else f"git+{URL}\n")
    assert ("--source URL" not in output) == is_updated


@pytest.mark.parametrize("files", [{}, *({".memlint/generated.json": text} for text in ("<<<<<<< HEAD", "[]", "\0"))])
def test_upgrade_refuses_without_valid_setup(repo, files):
    before, run = read_all_files(repo.write_files(files)), repo.run_memlint("init", "--upgrade")
    assert (run.code, run.err.count("\n"), read_all_files(repo)) == (2, 1, before)


def test_init_leaves_files_outside_sparse_checkout(repo):
    repo.commit_files({"src/app.py": "x = 1\n", ".claude/settings.json": {"model": "x"}, "docs/NOW.md": "# Now\n"})
    repo.run_git("sparse-checkout", "set", "src")
    assert ".claude/settings.json was left alone" in run_successfully(repo, "init", "--layout=gardener")
    assert not {".claude/settings.json", "docs/NOW.md"} & read_all_files(repo).keys()


def test_init_installs_skills_for_codex(repo):
    run_successfully(repo, "init")
    assert repo.read_file(SKILL.replace(".claude", ".agents")) == repo.read_file(SKILL)
