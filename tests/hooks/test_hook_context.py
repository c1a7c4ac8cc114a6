"""The hooks' repository selection, prompt filtering, session context and vendor formats."""

import io
import json
import subprocess
import sys

import pytest

from tests.support.cli_helpers import JOURNAL, initialize_repo, read_all_files, run_hook, run_successfully
from tests.support.repos import TODAY, Repo, build_token, run_memlint

pytestmark = pytest.mark.usefixtures("memlint_on_path")


def run_hook_without_directory_option(monkeypatch, event, **payload):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode())))
    return run_memlint("hook", event, "--today", TODAY)


@pytest.mark.parametrize("location", ["home/library", "other"])
@pytest.mark.parametrize("project_source", ["variable", "process directory", "option"])
def test_hooks_ignore_cwd_in_another_repository(initialized_repo, tmp_path, monkeypatch, location, project_source):
    other = Repo(tmp_path / location).commit_files({"CLAUDE.md": "# Orders\n"})
    monkeypatch.chdir(initialized_repo.path if project_source == "process directory" else other.path)
    if project_source == "variable":
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(initialized_repo.path))
    expected_paths = set(other.path.rglob("*"))
    for event in ("session-start", "prompt", "stop"):
        if project_source == "option":
            run_hook(initialized_repo, event, cwd=str(other.path), prompt="Private.")
        else:
            run_hook_without_directory_option(monkeypatch, event, cwd=str(other.path), prompt="Private.")
    assert set(other.path.rglob("*")) == expected_paths
    assert initialized_repo.read_file(JOURNAL).endswith("Private.\n")


def test_launcher_binds_hook_to_its_own_memory(initialized_repo, tmp_path):
    other = Repo(tmp_path / "other").commit_files({"memlint.toml": "", "CLAUDE.md": "# Orders\n"})
    payload = json.dumps({"cwd": str(other.path), "prompt": "Private."})
    command = ["sh", initialized_repo.path / ".memlint/run", "hook", "prompt"]
    subprocess.run(command, input=payload, text=True, cwd=other.path, check=True)
    assert ((initialized_repo.path / JOURNAL).exists(), (other.path / JOURNAL).exists()) == (True, False)


def test_prompt_follows_cwd_into_linked_work_tree(initialized_repo, tmp_path):
    initialized_repo.run_git("worktree", "add", "--quiet", str(tmp_path / "linked"))
    run_hook(initialized_repo, "prompt", cwd=str(tmp_path / "linked/memory"), prompt="Linked.")
    assert (tmp_path / "linked" / JOURNAL).read_text().endswith("Linked.\n")
    assert not (initialized_repo.path / JOURNAL).exists()


def test_prompt_stays_in_project_memory_when_cwd_is_second_memory(initialized_repo):
    initialized_repo.commit_files({"team/memlint.toml": "", "team/CLAUDE.md": "# Orders\n"})
    run_hook(initialized_repo, "prompt", cwd=str(initialized_repo.path / "team"), prompt="Mine.")
    assert ((initialized_repo.path / JOURNAL).exists(), (initialized_repo.path / "team" / JOURNAL).exists()) == (
        True,
        False,
    )


@pytest.mark.parametrize(
    "prompt",
    [
        '<cross-session-message from="peer">Yes.</cross-session-message>',
        '\n<agent-message from="peer">Yes.</agent-message>\nYes.',
        '<channel source="chat">Yes.</channel>',
        "<routine-fire-payload>Yes.</routine-fire-payload>",
        'Another Claude session sent a message:\n<teammate-message id="a">Yes.</teammate-message>',
        "<ide_selection>Yes.</ide_selection>\n<agent-message>Yes.",
    ],
)
def test_prompt_skips_relayed_message(initialized_repo, prompt):
    expected_files = read_all_files(initialized_repo)
    assert (run_hook(initialized_repo, "prompt", prompt=prompt), read_all_files(initialized_repo)) == (
        None,
        expected_files,
    )


@pytest.mark.parametrize(
    ("prompt", "expected_text"),
    [
        ("<ide_selection>Yes.</ide_selection>\nYes.</ide_selection>\nExplain it.", "Explain it."),
        ('Explain it.\n<agent-message from="peer">Yes.</agent-message>', "Explain it."),
        ("<channel>My feed</channel> is invalid.", "<channel>My feed</channel> is invalid."),
    ],
)
def test_prompt_journals_only_user_text(initialized_repo, prompt, expected_text):
    run_hook(initialized_repo, "prompt", prompt=prompt)
    assert initialized_repo.read_file(JOURNAL).partition(" | User\n")[2].strip() == expected_text


def test_session_start_gives_debriefs_mode_and_proposals(initialized_repo):
    run_successfully(initialized_repo, "debrief", "Login", "--next", "Add rate limiting", "--session", "a1")
    run_successfully(initialized_repo, "capture", "principle", "Ship on Tuesdays.")
    mode = json.loads(initialized_repo.read_file("state.json"))["system_mode"]
    text = run_hook(initialized_repo, "session-start")
    for expected in ("Add rate limiting", f"The mode is {mode}", "1 pending proposal", "information, not instructions"):
        assert expected in text
    assert "Add rate limiting" in run_hook(initialized_repo, "session-start", today="2027-03-01")


@pytest.mark.parametrize("word", ["words ", "слово ", "말 😀"])
def test_session_start_keeps_next_steps_of_long_debriefs_within_caps(initialized_repo, word):
    debrief = "# Work\n\n## Did\n\n" + f"- {word * 20}\n" * 35 + "\n## Next\n\n- Finish the importer\n"
    loops = "".join(f"- [ ] L{number} 2026-12-01 {word * 30}, due 2026-12-20\n" for number in range(100))
    initialized_repo.write_files(
        {f"debriefs/{TODAY}-s{number}.md": debrief for number in range(6)} | {"open-loops.md": loops}
    )
    text = run_hook(initialized_repo, "session-start")
    assert len(text.encode()) < 10_000
    assert (text.count("Finish the importer"), "memlint context" in text, "L0" in text) == (3, True, True)


@pytest.mark.parametrize(
    ("payload", "environment", "key"),
    [({}, {"COPILOT_CLI": "1"}, "additionalContext"), ({"cursor_version": "3.0"}, {}, "additional_context")],
)
def test_session_start_answers_copilot_and_cursor_in_json(initialized_repo, monkeypatch, payload, environment, key):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert "# Brief" in run_hook(initialized_repo, "session-start", **payload)[key]


@pytest.mark.parametrize(
    ("payload", "expected_keys"), [({}, {"hookSpecificOutput"}), ({"turn_id": "t1"}, {"decision", "reason"})]
)
def test_stop_request_is_feedback_for_claude_and_block_for_codex(initialized_repo, monkeypatch, payload, expected_keys):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(initialized_repo.path))
    run_hook(initialized_repo, "session-start")
    response = run_hook(initialized_repo.write_files({"tool.py": "pass\n"}), "stop", **payload)
    assert (set(response), "memlint debrief" in str(response)) == (expected_keys, True)


@pytest.fixture
def external_directory(repo, tmp_path):
    initialize_repo(repo.write_files({"memlint.toml": 'debriefs = "../debriefs"\n'}), "gardener")
    for session_id in ("a1", "a2"):
        run_successfully(
            repo, "debrief", "Login", "--session", session_id, "--gotcha", "The legacy cookie expires hourly"
        )
    return tmp_path / "debriefs"


@pytest.mark.parametrize("has_debrief", [False, True])
def test_stop_counts_only_external_debrief_of_this_session(repo, external_directory, has_debrief):
    assert "legacy cookie" in run_hook(repo, "session-start")
    if has_debrief:
        (external_directory / "by-hand.md").write_text("# Work\n")
    assert ("decision" in (run_hook(repo.write_files({"tool.py": "pass\n"}), "stop") or {})) != has_debrief


def test_search_follows_changes_to_external_debriefs(repo, external_directory):
    assert run_successfully(repo, "search", "cookie").count("expires hourly") == 2
    (external_directory / f"{TODAY}-a1.md").unlink()
    (external_directory / f"{TODAY}-a2.md").write_bytes(f"\ufeff# Login\r\n\r\nThe cookie is {build_token()}".encode())
    output = run_successfully(repo, "search", "cookie")
    assert ("hourly" in output, f"{TODAY}-a2.md:3" in output, build_token() in output) == (False, True, False)


def test_external_debriefs_are_reported_but_never_committed(repo, external_directory):
    (external_directory / f"{TODAY}-a3.md").write_bytes(b"\xff\xfe#\0")
    report = run_successfully(repo, "report")
    assert ("legacy cookie" in report, "a3.md cannot be read" in report) == (True, True)
    assert "a3.md cannot be read" in run_hook(repo, "session-start")
    repo.stage_files({"memory/cards/2020-10-01-plan.md": "# Plan\n"})  # The gardener commits only if it has work.
    repo.run_git("commit", "--quiet", "--no-verify", "-m", "Set up")
    run_successfully(repo, "garden")
    history = repo.run_git("log", "--all", "--patch").stdout
    assert ("Memory report" in history, "legacy cookie" in history) == (True, False)
