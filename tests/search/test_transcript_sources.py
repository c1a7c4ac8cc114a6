"""Which transcripts and messages reach the archive, and when. Every transcript is written by the test."""

import json

import pytest

from memlint.storage.cache import compute_digest
from tests.search.test_transcripts import (
    NOW,
    append_text,
    format_claude_message,
    format_codex_message,
    format_record,
    get_session_path,
    list_archive_files,
    search_transcript_texts,
)
from tests.support.cli_helpers import run_hook
from tests.support.repos import build_token

pytestmark = pytest.mark.usefixtures("home_directory")


@pytest.fixture
def transcript(repo, home_directory):
    repo.commit_files({"CLAUDE.md": "# Orders\n"})
    return get_session_path(home_directory, repo.path)


@pytest.mark.parametrize("event", ["session-start", "stop"])
def test_hook_updates_only_an_existing_archive(repo, home_directory, transcript, event):
    append_text(transcript, format_claude_message(repo.path, "heron one"))
    run_hook(repo, event)
    assert list_archive_files(home_directory) == []
    assert search_transcript_texts(repo) == ["heron one"]
    append_text(transcript, format_claude_message(repo.path, "heron two"))
    run_hook(repo, event, transcript_path=str(transcript), stop_hook_active=True)
    transcript.unlink()
    assert search_transcript_texts(repo) == ["heron one", "heron two"]


def test_archive_failure_is_a_notice(repo, home_directory, transcript):
    search_transcript_texts(repo)
    [index_path] = list_archive_files(home_directory, "index.sqlite")
    index_path.unlink()
    index_path.mkdir()
    assert "could not update the transcript archive" in run_hook(repo, "session-start")
    assert "could not update the transcript archive" in run_hook(repo, "stop")["systemMessage"]
    assert run_hook(repo, "stop") is None


def test_message_archived_with_unrecognized_password_is_redacted_and_not_duplicated(repo, home_directory, transcript):
    text = f"heron password is {build_token('', 10)}7"
    search_transcript_texts(repo)
    [index_path] = list_archive_files(home_directory, "index.sqlite")
    message = {"day": str(NOW), "agent": "Claude Code", "role": "user", "line": 1, "text": text}
    append_text(index_path.with_name(f"{compute_digest(transcript.name)[:20]}.jsonl"), json.dumps(message) + "\n")
    append_text(transcript, format_claude_message(repo.path, text))
    assert search_transcript_texts(repo) == ["heron password is [redacted]"]


def test_bookkeeping_records_are_not_counted_as_skipped(repo, home_directory, transcript):
    repo.write_files({"memlint.toml": '[semantic]\nmodel = "none"\n'})  # A missing model has its own warning.
    kinds = ["token_usage_record", "retained_context", "dynamic_tools_updated", "realtime_item", "api-request"]
    append_text(
        home_directory / ".codex/sessions/a.jsonl",
        format_codex_message(repo.path, "heron") + "".join(format_record(type=kind) for kind in kinds),
    )
    result = repo.run_memlint("search", "heron", "--transcripts", today=NOW)
    assert ("heron" in result.out, result.err) == (True, "")


def test_messages_of_other_agents_are_not_archived_as_user_text(repo, home_directory, transcript):
    def format_message(role):
        payload = {"type": "message", "role": role, "content": [{"text": f"heron {role}"}]}
        return format_record(type="response_item", timestamp=f"{NOW}T09:00:00Z", payload=payload)

    metadata = format_record(type="session_meta", payload={"cwd": str(repo.path), "source": {"subagent": "review"}})
    subagent_transcript = append_text(
        home_directory / ".codex/sessions/a.jsonl", metadata + format_message("assistant")
    )
    append_text(
        transcript, format_claude_message(repo.path, '<cross-session-message from="peer">heron</cross-session-message>')
    )
    assert search_transcript_texts(repo) == ["heron assistant"]
    append_text(subagent_transcript, format_message("user"))
    assert search_transcript_texts(repo) == ["heron assistant"]


def test_orphaned_copy_adds_only_its_own_messages(repo, transcript):
    append_text(transcript, format_claude_message(repo.path, "heron shared"))
    orphan_text = (
        format_record(type="summary")
        + format_claude_message(repo.path, "heron shared")
        + format_claude_message(repo.path, "heron orphaned")
    )
    append_text(transcript.with_name("one.orphaned-1799-ab.jsonl"), orphan_text)
    assert search_transcript_texts(repo) == ["heron orphaned", "heron shared"]


def test_renamed_project_directory_is_found_by_cwd(repo, home_directory, transcript):
    append_text(home_directory / ".claude/projects/work/a.jsonl", format_claude_message(repo.path, "heron here"))
    append_text(
        home_directory / ".claude/projects/work/b.jsonl", format_claude_message(home_directory, "heron elsewhere")
    )
    assert search_transcript_texts(repo) == ["heron here"]
