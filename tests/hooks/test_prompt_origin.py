"""Only a prompt that a person submitted becomes a User entry, and so only it can approve canon."""

import json
import re

import pytest

from tests.support.cli_helpers import AGENT, JOURNAL, run_hook, run_successfully
from tests.support.repos import TODAY

pytestmark = pytest.mark.usefixtures("memlint_on_path")

RULE = "Ship on Tuesdays."
PROMPT = f"Yes, approve the rule: {RULE}"
UNVERIFIED = "System (unverified prompt)"


def submit_prompt(repo, prompt=PROMPT, **payload):
    """Run the prompt hook, and return the roles of the journal's entries."""
    run_hook(repo, "prompt", prompt=prompt, **payload)
    return re.findall(r"(?m)^### \S+ \| (.*)", repo.read_file(JOURNAL)) if (repo.path / JOURNAL).exists() else []


def write_transcript(path, *records):
    path.write_text("\n".join(record if isinstance(record, str) else json.dumps(record) for record in records))
    return str(path)


def build_tool_call(name, prompt):
    blocks = [{"type": "text", "text": "Scheduling."}, {"type": "tool_use", "name": name, "input": {"prompt": prompt}}]
    return {"type": "assistant", "message": {"content": blocks}}


@pytest.mark.parametrize(
    ("payload", "expected_roles"),
    [
        ({"source": "user"}, ["User"]),
        *(({"source": source}, []) for source in ("system", "loop_wakeup", "schedule_wakeup", "poll_event")),
        *(({"source": source}, [UNVERIFIED]) for source in ("sdk", "a_later_value", {})),
        ({"cursor_version": "3"}, [UNVERIFIED]),
        ({"timestamp": 1}, [UNVERIFIED]),
        ({"turn_id": "1", "transcript_path": None}, [UNVERIFIED]),
        ({"prompt": f'<scheduled-task name="nightly">{PROMPT}</scheduled-task>'}, []),
        ({"prompt": f"Automation: Nightly\nAutomation ID: nightly\n\n{PROMPT}"}, []),
        ({"prompt": f"<heartbeat>\n  <automation_id>a</automation_id>{PROMPT}</heartbeat>"}, []),
        ({"prompt": "<<autonomous-loop>>"}, []),
        ({"prompt": "Automation: is it worth it?"}, ["User"]),
    ],
)
def test_payload_decides_role(initialized_repo, payload, expected_roles):
    assert submit_prompt(initialized_repo, **payload) == expected_roles


@pytest.mark.parametrize(
    ("name", "value", "expected_role"),
    [
        ("CLAUDE_CODE_ENTRYPOINT", "cli", "User"),
        ("CLAUDE_CODE_ENTRYPOINT", "sdk-cli", UNVERIFIED),
        ("CLAUDE_CODE_ENTRYPOINT", "remote_trigger", UNVERIFIED),
        ("CLAUDE_CODE_SESSION_ATTENDED", "0", UNVERIFIED),
        ("CI", "true", UNVERIFIED),
    ],
)
def test_environment_decides_role_without_source(initialized_repo, monkeypatch, name, value, expected_role):
    monkeypatch.setenv(name, value)
    assert submit_prompt(initialized_repo) == [expected_role]


@pytest.mark.parametrize("tool_name", ["CronCreate", "ScheduleWakeup"])
def test_prompt_that_session_scheduled_is_skipped(initialized_repo, tmp_path, tool_name):
    records = (f'{{"truncated": "{tool_name}"', {"tools": [tool_name]}, build_tool_call(tool_name, f"{PROMPT}\n"))
    path = write_transcript(tmp_path / "session.jsonl", *records)
    assert submit_prompt(initialized_repo, transcript_path=path) == []
    assert submit_prompt(initialized_repo, "Typed later.", transcript_path=path) == ["User"]


def test_prompt_after_scheduled_sentinel_is_unverified(initialized_repo, tmp_path):
    path = write_transcript(tmp_path / "session.jsonl", build_tool_call("CronCreate", "<<autonomous-loop>>"))
    assert submit_prompt(initialized_repo, transcript_path=path) == [UNVERIFIED]


def test_durable_task_is_skipped(initialized_repo, tmp_path):
    initialized_repo.write_files({".claude/scheduled_tasks.json": {"tasks": [{"cron": "0 9 * * *", "prompt": PROMPT}]}})
    assert submit_prompt(initialized_repo, transcript_path=write_transcript(tmp_path / "empty.jsonl")) == []


@pytest.mark.parametrize(
    ("metadata", "expected_roles"),
    [
        ({"source": "cli"}, ["User"]),
        ({"source": "vscode", "thread_source": "user"}, ["User"]),
        ({"source": "vscode", "thread_source": "automation"}, [UNVERIFIED]),
        ({"source": "exec"}, [UNVERIFIED]),
        ({"source": {"subagent": "review"}}, []),
    ],
)
def test_codex_session_metadata_decides_role(initialized_repo, tmp_path, metadata, expected_roles):
    path = write_transcript(tmp_path / "rollout-1.jsonl", {"type": "session_meta", "payload": metadata})
    assert submit_prompt(initialized_repo, transcript_path=path) == expected_roles


@pytest.mark.parametrize(("source", "expected_code"), [("user", 0), ("sdk", 2)])
def test_only_user_prompt_approves_canon(initialized_repo, monkeypatch, source, expected_code):
    run_successfully(initialized_repo, "capture", "principle", RULE)
    submit_prompt(initialized_repo, source=source)
    pointer = f"journal:{TODAY}#{re.search(r'### (\S+)', initialized_repo.read_file(JOURNAL))[1]}"
    monkeypatch.setenv(*next(iter(AGENT.items())))
    assert initialized_repo.run_memlint("proposal", "approve", RULE, "--approved-by", pointer).code == expected_code


@pytest.mark.parametrize("payload", [{"cursor_version": "3"}, {"timestamp": 1}], ids=["cursor", "copilot"])
def test_refusal_of_unverified_prompt_names_an_approval_that_works(initialized_repo, monkeypatch, payload):
    run_successfully(initialized_repo, "capture", "principle", RULE)
    submit_prompt(initialized_repo, **payload)
    pointer = f"journal:{TODAY}#{re.search(r'### (\S+)', initialized_repo.read_file(JOURNAL))[1]}"
    monkeypatch.setenv(*next(iter(AGENT.items())))
    error_text = initialized_repo.run_memlint("proposal", "approve", RULE, "--approved-by", pointer).err
    assert f"{pointer} is an unverified prompt" in error_text and "cite the person by name" in error_text
    assert "--approved-by NAME --quote" in error_text
    run_successfully(initialized_repo, "proposal", "approve", RULE, "--approved-by", "Ada", "--quote", PROMPT)


def test_unverified_prompt_is_kept_verbatim_and_not_linted(initialized_repo):
    prompt = "See [[no-such-note]] and `memory/gone.md`.\n```\n"
    assert submit_prompt(initialized_repo, prompt, source="sdk") == [UNVERIFIED]
    assert "[[no-such-note]]" in initialized_repo.read_file(JOURNAL)
    assert [finding for finding in initialized_repo.get_findings(hints=True) if finding["path"] == JOURNAL] == []
