"""Output that a new user can read: defined terms, grouped help, agent names and suggestions."""

import re

import pytest

from memlint.cli.main import COMMANDS, main
from tests.support.cli_helpers import AGENT, run_successfully
from tests.support.repos import TODAY


def test_help_lists_each_command_once_under_its_job(capsys):
    main([])
    output = capsys.readouterr().out
    assert sorted(re.findall(r"(?m)^ +([a-z]+)  +[A-Z]", output)) == sorted(COMMANDS)
    assert re.search(r"find problems:\n  check .*\nrepair:\n  note ", output, re.DOTALL)


def test_explain_prints_a_skill_without_init(repo):
    assert "# Tidy the memory" in run_successfully(repo, "explain", "memlint-tidy")
    assert "Did you mean memlint-audit?" in repo.run_memlint("explain", "memlint-audti").err


def test_check_defines_a_term_once_at_its_first_finding(repo):
    repo.commit_files({"open-loops.md": "- [ ] Fix the hot door — due 2026-12-01\n- [ ] Pay — due 2026-12-02\n"})
    blocks = [block for block in repo.run_memlint("check").out.split("\n\n") if "deadman-overdue" in block]
    assert [re.findall(r"note: A (\w+)", block) for block in blocks] == [["deadman"], []]
    assert "%0AA deadman is" in repo.run_memlint("check", "--format=github").out


def test_rules_status_and_explain_define_their_terms(repo):
    rules = run_successfully(repo, "rules")
    assert [rules.count(text) for text in ("A door is", "Canon is", "A hot file is one", "A deadman is")] == [1] * 4
    assert "A hot file is" in run_successfully(repo.commit_files({"NOW.md": "# Now\n"}), "status")
    assert "A door is" in run_successfully(repo, "explain", "door-missing").partition("\n## ")[0]


def build_sections(*names):
    return "".join(f"## {name}\n" + f"{name:.<99}\n" * 40 for name in names)


def test_truncation_names_the_lost_sections_and_not_the_kept_tail(repo):
    output = (
        repo.commit_files({"SOUL.md": "Be kind.\n", "MEMORY.md": build_sections(*"ABCDEFG")}).run_memlint("check").out
    )
    assert '28,035 characters, and the limit is 20,000. The agent loses part of "D", "E" and "F".' in output


@pytest.mark.parametrize(
    ("trailer", "environment", "expected_author"),
    [
        ("Co-authored-by: Claude <noreply@anthropic.com>", {}, "Claude for Owner"),
        ("Made-with: Cursor", {}, "Cursor for Owner"),
        ("Made-by: agent", {}, "an agent for Owner"),
        ("", AGENT, "Claude Code for Owner"),
    ],
)
def test_changes_names_the_agent(repo, memlint_on_path, trailer, environment, expected_author):
    run_successfully(repo.commit_files({"CLAUDE.md": "Be brief.\n"}), "init", "--layout=gate")
    repo.run_git("switch", "--create", "proposal")
    message = f"Propose a principle\n\nCanon: principles.md\n{trailer}"
    repo.stage_files({"principles.md": "- Be kind.\n"}).run_git("commit", "-m", message, env=environment, day=TODAY)
    assert f" by {expected_author}." in run_successfully(repo, "changes", "HEAD~1")


@pytest.mark.parametrize(
    ("field", "expected_field"),
    [
        ("cafeine", "caffeine"),
        ("sleep.bedtim", "sleep.bedtime"),
        ("sleep.wake", "sleep.wake_time"),
        ("bedtime", "sleep.bedtime"),
        ("metric.weight", "metrics.weight"),
        ("routines.walk", "routine.walk"),
        ("mood", None),
    ],
)
def test_log_suggests_the_closest_field(repo, field, expected_field):
    error = repo.run_memlint("log", field, "1").err
    assert re.findall(r"Did you mean (\S+)\?", error) == ([expected_field] if expected_field else [])
