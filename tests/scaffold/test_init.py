import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from unittest import mock

import pytest
import yaml

from memlint.scaffold.install_source import parse_source
from tests.support.cli_helpers import AGENT, initialize_repo, read_all_files, run_successfully
from tests.support.repos import PROJECT, TODAY, run_memlint

pytestmark = pytest.mark.usefixtures("memlint_on_path")

URL = "https://example.com/you/memlint.git"
TEMPLATES = PROJECT / "memlint" / "templates"


def commit_as_agent(repo, message="Set up"):
    return repo.stage_files().run_git("commit", "-m", message, env=AGENT, check=False, day=TODAY)


@pytest.mark.parametrize("layouts", ["loop", "chart", "gardener", "loop chart gardener"])
def test_new_repo_is_clean_and_an_agent_can_commit_it(repo, layouts):
    written = read_all_files(initialize_repo(repo, *layouts.split()))
    assert f"({', '.join(sorted(layouts.split()))})" in run_successfully(repo, "check", "--strict")
    commit = commit_as_agent(repo)
    assert (commit.returncode, "Checked the commit rules" in commit.stderr) == (0, True), commit.stderr
    again = run_successfully(repo, "init", *(f"--layout={layout}" for layout in layouts.split()))
    assert ("Nothing to write" in again, read_all_files(repo)) == (True, written)
    everything = b"".join(written.values()).decode()
    assert not re.search(rf"{re.escape(str(PROJECT))}|{re.escape(str(repo.path))}|install memlint\b(?!\n)", everything)
    assert "hook prompt" not in everything


def test_pre_commit_takes_the_hooks_over_and_gates_once(repo):
    initialize_repo(repo, "loop")
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=repo.path, check=True, capture_output=True)
    commit = commit_as_agent(repo)
    assert (commit.returncode, commit.stderr.count("Checked the commit rules")) == (0, 1), commit.stderr
    assert "Set up the" not in run_successfully(repo, "init")
    commit = commit_as_agent(repo.write_files({"principles.md": "- Mine.\n"}))
    assert (commit.returncode, "canon-undeclared" in commit.stderr) == (1, True)


def test_dry_run_writes_nothing(repo):
    assert "would create open-loops.md" in run_successfully(repo, "init", "--dry-run")
    assert read_all_files(repo) == {}
    assert not (repo.path / ".git/hooks/pre-commit").exists()
    assert "memlint" not in repo.read_file(".git/config")


def test_existing_files_are_extended(repo):
    theirs = {"hooks": [{"type": "command", "command": "true"}]}
    before = {
        "CLAUDE.md": "\ufeff# Ours\r\n\r\nBe brief.",
        "AGENTS.md": "# Agents\n",
        ".gitattributes": "*.png binary\n",
        "notes/OPEN_LOOPS.md": "- [ ] Pick a host\n",
        ".claude/settings.json": json.dumps({"model": "x", "hooks": {"Stop": [theirs]}}, indent="\t"),
        ".pre-commit-config.yaml": "# Ours\nrepos:\n- repo: meta  # why\n  hooks:\n  - id: identity\n",
    }
    initialize_repo(repo.commit_files(before), "loop", more=["--journal-prompts"])
    assert repo.read_file("CLAUDE.md") == before["CLAUDE.md"] + "\r\n\r\n@AGENTS.md\r\n"
    assert all(repo.read_file(path).startswith(before[path]) for path in ("AGENTS.md", ".gitattributes"))
    assert not (repo.path / "open-loops.md").exists()
    settings = json.loads(repo.read_file(".claude/settings.json"))
    assert (settings["model"], settings["hooks"]["Stop"][0], len(settings["hooks"]["Stop"])) == ("x", theirs, 2)
    assert settings["hooks"].keys() == json.loads(repo.read_file(".codex/hooks.json"))["hooks"].keys()
    assert "UserPromptSubmit" in settings["hooks"]
    config = repo.read_file(".pre-commit-config.yaml")
    assert ([entry["repo"] for entry in yaml.safe_load(config)["repos"]], "# why" in config) == (
        ["local", "meta"],
        True,
    )
    assert (repo.get_findings(), commit_as_agent(repo).returncode) == ([], 0)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".claude/settings.json", "{oops"),
        (".claude/settings.json", '{"hooks": []}'),
        (".codex/hooks.json", '{"hooks": {"Stop": 3}}'),
        (".pre-commit-config.yaml", "repos: [{repo: meta, hooks: []}]\n"),
        (".pre-commit-config.yaml", "# Nothing yet\n"),
    ],
)
def test_file_that_cannot_be_added_to_is_left_and_named(repo, path, text):
    assert f"{path} was left alone" in run_successfully(repo.write_files({path: text}), "init")
    assert repo.read_file(path) == text


def test_foreign_git_hook_is_preserved(repo):
    repo.write_files({".git/hooks/pre-commit": "#!/bin/sh\nmake lint\n"})
    assert "Add this line to it: sh .memlint/run check --staged" in run_successfully(repo, "init")
    assert repo.read_file(".git/hooks/pre-commit") == "#!/bin/sh\nmake lint\n"


def test_files_that_git_ignores_are_named(repo):
    assert "git ignores .codex/hooks.json." in run_successfully(repo.write_files({".gitignore": ".codex/\n"}), "init")


def test_old_debt_does_not_become_an_error(repo):
    repo.commit_files({"open-loops.md": "- [x] Renew the domain\n", "docs/NOW.md": "Words.\n" * 30})
    out = run_successfully(repo, "init", "--layout=loop", "--layout=gardener")
    assert all(text in out for text in ("strict = false", "that cap was not made hard"))
    assert repo.run_memlint("check").code == 0


def test_second_layout_extends_the_config_and_says_how_to_commit_that(repo):
    config = repo.commit_files({"memlint.toml": 'timezone = "Asia/Seoul"  # home\n'}).read_file("memlint.toml")
    assert '"Canon: memlint.toml"' in run_successfully(repo, "init", "--layout=gardener")
    assert repo.read_file("memlint.toml").startswith(config)
    assert commit_as_agent(repo, "Set up\n\nCanon: memlint.toml\nApproved-by: Ada Example").returncode == 0


def test_prompt_repeats_until_input_is_valid(repo):
    answers = ["a,b,c,d,e,f", "work, sleep", "Europe/Berlinn", "Europe/Berlin"]
    with mock.patch.object(sys, "stdin"), mock.patch("builtins.input", side_effect=answers):
        assert "Did you mean Europe/Berlin?" in run_successfully(repo, "init")
    config = tomllib.loads(repo.read_file("memlint.toml"))
    assert (config["domains"], config["timezone"]) == (["work", "sleep"], "Europe/Berlin")


def test_with_no_answers_there_are_no_domains_and_the_systems_zone(repo, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Seoul")
    run_successfully(repo, "init")
    config = tomllib.loads(repo.read_file("memlint.toml"))
    assert ("domains" in config, config["timezone"]) == (False, "Asia/Seoul")


@pytest.mark.parametrize("flag", ["--timezone=Mars/Olympus", "--source=memlint-x", "--domains=a)b", "--layout=wiki"])
def test_bad_flag_writes_nothing(repo, flag):
    run = repo.run_memlint("init", flag)
    assert (run.code, run.err.count("\n"), read_all_files(repo)) == (2, 1, {})


def test_source_can_be_given_later(repo):
    with mock.patch("memlint.cli.commands.init.get_installed_source", return_value=None):
        assert "--source URL" in run_successfully(repo, "init")
    run_successfully(repo, "init", "--source", URL)
    assert repo.read_file(".memlint/source") == f"git+{URL}\n"
    assert "names another source" in run_successfully(repo, "init", "--source", f"{URL}@v2")


def test_source_is_written_as_pip_takes_it_and_without_credentials():
    assert parse_source("https://me:pw@example.com/m.git") == "git+https://example.com/m.git"
    assert parse_source("git@example.com:you/m.git") == "git+ssh://git@example.com/you/m.git"


def test_fresh_clone_installs_memlint_and_is_gated(repo, tmp_path):
    run_successfully(initialize_repo(repo, "loop", more=["--source", PROJECT]), "loop", "open", "Pick a host")
    clone = repo.commit_files().create_clone(tmp_path / "clone", "--depth=1")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").symlink_to(Path(sys.executable).resolve())
    bare = {"PATH": f"{tmp_path / 'bin'}:/usr/bin:/bin", "CLAUDE_PROJECT_DIR": str(clone.path)}
    # pip is set up for this machine's index.
    for directory in (".pip", ".config/pip"):
        if (matches := Path(os.environ["REAL_HOME"], directory, "pip.conf")).exists():
            bare["PIP_CONFIG_FILE"] = str(matches)
    [group] = json.loads(clone.read_file(".claude/settings.json"))["hooks"]["SessionStart"]
    command = ["sh", "-c", group["hooks"][0]["command"]]
    start = subprocess.run(command, input="{}", cwd=clone.path, env=os.environ | bare, capture_output=True, text=True)
    assert "- L1 Pick a host" in start.stdout, clone.read_file(".git/memlint/install.log")
    assert clone.run_git("status", "--porcelain").stdout == ""
    commit = clone.stage_files({"memory/a.md": "[b](gone.md)\n"}).run_git("commit", "-m", "Note", env=bare, check=False)
    assert (commit.returncode, "link-dead" in commit.stderr) == (1, True)
    clone.stage_files({"memory/a.md": "Whole.\n"}).run_git("commit", "-m", "Note", env=bare)


@pytest.mark.parametrize("key", ["command", "commandWindows"])
def test_codex_reaches_the_hooks_from_any_directory(initialized_repo, key):
    run_successfully(initialized_repo, "loop", "open", "Pick a host")
    [group] = json.loads(initialized_repo.read_file(".codex/hooks.json"))["hooks"]["SessionStart"]
    command, directory = group["hooks"][0][key], initialized_repo.path / "docs"
    # The command for Windows must need nothing of a shell but double quotes.
    tokens = ["sh", "-c", command] if key == "command" else shlex.split(command)
    start = subprocess.run(
        tokens, input=json.dumps({"cwd": str(directory)}), cwd=directory, capture_output=True, text=True
    )
    assert "- L1 Pick a host" in start.stdout, start.stderr


def test_codex_hook_takes_shell_characters_in_directory_name_literally(repo):
    directory = repo.write_files({"a$HOME`b`/CLAUDE.md": "# Orders\n"}).path / "a$HOME`b`"
    (directory / "memlint.toml").write_text("")
    assert run_memlint("init", "--layout=loop", "--agent=codex", "-C", directory).code == 0
    [group] = json.loads((directory / ".codex/hooks.json").read_text())["hooks"]["SessionStart"]
    start = subprocess.run(group["hooks"][0]["command"], shell=True, input=b"{}", cwd=directory, capture_output=True)
    assert b"Today is" in start.stdout, start.stderr


def list_documented_commands():
    """Return each command line in the code of a skill or standing order, with its page."""
    for page in sorted([*TEMPLATES.glob("skills/*.md"), *TEMPLATES.glob("orders/*.md")]):
        matches = re.findall(r"(?m)^ *(memlint [a-z].*)$|`(memlint [^`]+)`", extract_code(page.read_text("utf-8")))
        for line in dict.fromkeys("".join(parts) for parts in matches):
            yield pytest.param(line, id=f"{page.stem}: {line}")


def extract_code(text):
    parts = re.split(r"(?m)^ *```\w*$", text)
    return "\n".join([*parts[1::2], *(re.sub(r"\s+", " ", f". {part}") for part in parts[::2])]).replace("\\\n", "")


PLACEHOLDER_VALUES = {
    "YYYY-MM-DD": "2027-02-01",
    "TYPE": "bias",
    "SHAPE": "consult",
    "FIELD": "sleep.note",
    "REF": "HEAD",
    "MECHANISM": "mech.sleep.light",
    "ID": "L1",
    "RULE": "no coffee",
    "NAME": "Ada",
    "journal:DATE": "journal:2027-01-04#09:30",  # shlex reads the rest as a comment
    "QUERY": "host",
    "PATH": "memory/light.md",
    "NEW": "memory/morning-light.md",
    "SOURCE": "memory/walks.md",
    "TASK_ID": "memory/walks.md:1",
    "notes/db.md:4": "memory/light.md:5",
}


@pytest.mark.parametrize("line", list(list_documented_commands()))
def test_every_command_that_a_skill_or_an_order_names_runs(initialized_repo, line, monkeypatch):
    record = '<a id="mech.sleep.light"></a>\n### Light\nIt wakes.\n\n> sources: A study\n'
    protocol = "---\nmechanism_ref: mech.sleep.light\nwhy_brief: It wakes.\n---\nGo outside early.\n"
    run_successfully(
        initialized_repo.write_files(
            {
                "comprehensive_memory.md": record,
                "memory/light.md": protocol,
                "memory/walks.md": "- Take a short walk after lunch on every weekday.\n",
            }
        ),
        "loop",
        "open",
        "Pick a host",
    )
    if " RULE" in line:
        run_successfully(initialized_repo, "protocol", "add", "No coffee.", "--why=It lingers.", "--confidence=0.3")
        run_successfully(initialized_repo, "journal", "User", "Yes, add the coffee rule.", "--time=09:30")
    monkeypatch.chdir(initialized_repo.path)
    tokens = [
        PLACEHOLDER_VALUES.get(word, word) for word in shlex.split(re.split(r" [>|] ", line)[0], comments=True)[1:]
    ]
    run = initialized_repo.run_memlint(*tokens)
    assert run.code == 0, run.out + run.err


@pytest.mark.parametrize("page", sorted(TEMPLATES.glob("skills/*.md")), ids=lambda page: page.stem)
def test_skill_is_installed_under_its_name(initialized_template, page):
    front = yaml.safe_load(initialized_template.read_file(f".claude/skills/{page.stem}/SKILL.md").split("---\n")[1])
    assert (front["name"], bool(front["description"])) == (page.stem, True)
