"""Every transcript here is written by the test, under its own HOME."""

import json
import re
import sqlite3
from compression import zstd
from contextlib import closing
from datetime import date, timedelta

import pytest

from memlint.search import transcript_archive
from memlint.search.query import parse_query
from tests.support.fake_remote import run_search
from tests.support.repos import build_token

pytestmark = pytest.mark.usefixtures("home_directory")

NOW = date.today()  # Only the real clock deletes.


def format_record(**record):
    return json.dumps(record) + "\n"


def format_claude_message(directory, content, role="user", age=0):
    when = f"{NOW - timedelta(age)}T09:00:00.000Z"
    return format_record(type=role, cwd=str(directory), timestamp=when, message={"role": role, "content": content})


def format_codex_message(directory, text):
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    texts = format_record(type="response_item", timestamp=f"{NOW}T09:00:00Z", payload=message)
    return format_record(type="session_meta", payload={"cwd": str(directory)}) + texts


def append_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(text)
    return path


def get_session_path(home_directory, directory, name="one"):
    return home_directory / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(directory)) / f"{name}.jsonl"


@pytest.fixture
def session(repo, home_directory):
    repo.commit_files({"CLAUDE.md": "# Orders\n"})
    return get_session_path(home_directory, repo.path)


def search_transcript_texts(repo, query="heron", today=NOW):
    return sorted(hit["text"] for hit in run_search(repo, query, "--transcripts", today=today))


def list_archive_files(home_directory, pattern="*"):
    return sorted(home_directory.glob(f".local/share/memlint/*/{pattern}"))


def test_search_covers_both_agents_in_this_repo_only(repo, home_directory, session):
    other = f"{repo.path}-other"
    result = {"type": "tool_result", "content": "heron from a tool"}
    append_text(session, format_claude_message(repo.path, "heron asked") + format_claude_message(repo.path, [result]))
    append_text(session, format_claude_message(repo.path, [{"type": "text", "text": "heron 决定了"}], "assistant"))
    append_text(get_session_path(home_directory, other), format_claude_message(other, "heron elsewhere"))
    append_text(
        home_directory / ".codex/sessions/2027/01/04/rollout-a.jsonl",
        format_codex_message(repo.path / "src", "heron by Codex"),
    )
    append_text(
        home_directory / ".codex/sessions/2027/01/04/rollout-b.jsonl", format_codex_message(other, "heron elsewhere")
    )
    assert search_transcript_texts(repo) == ["heron asked", "heron by Codex", "heron 决定了"]
    [hit] = run_search(repo, "决定", "--transcripts", today=NOW)
    assert (hit["kind"], hit["date"], hit["state"]) == ("Claude Code, assistant", str(NOW), "transcript")
    with open(hit["path"], encoding="utf-8") as file:
        assert json.loads(file.readlines()[hit["line"] - 1])["text"] == "heron 决定了"


def test_archive_is_opt_in_private_and_outside_the_repo(repo, home_directory, session, monkeypatch):
    append_text(session, format_claude_message(repo.path, "heron"))
    assert (run_search(repo, "heron"), list_archive_files(home_directory)) == ([], [])
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("XDG_DATA_HOME", "data")
    assert (search_transcript_texts(repo), run_search(repo, "heron")) == (["heron"], [])
    files = [*list_archive_files(home_directory, "*.jsonl"), *list_archive_files(home_directory, "*.sqlite")]
    assert [path.stat().st_mode & 0o777 for path in (*files, files[0].parent)] == [0o600, 0o600, 0o700]
    assert repo.run_git("status", "--porcelain", "--ignored").stdout == ""
    repo.run_git("-C", str(home_directory), "init", "--quiet")
    assert repo.run_git("-C", str(home_directory), "status", "--porcelain", "--", ".local").stdout == ""


def test_secrets_are_redacted_before_archiving(repo, home_directory, session):
    body = build_token("", 64, seed=2)
    key = f"-----BEGIN {'PRIVATE'} KEY-----\n{body}\n-----END PRIVATE KEY-----"
    append_text(session, format_claude_message(repo.path, f"heron uses {build_token()} and\n{key}"))
    assert search_transcript_texts(repo)[0].startswith("heron uses [redacted] and")
    stored = b"".join(path.read_bytes() for path in list_archive_files(home_directory)).lower()
    assert [secret for secret in (build_token()[4:], body) if secret.lower().encode() in stored] == []


def test_cut_off_and_unknown_lines_are_skipped_and_counted(repo, session):
    repo.write_files({"memlint.toml": '[semantic]\nmodel = "none"\n'})  # A missing model has its own warning.
    last = format_claude_message(repo.path, "heron at last")
    odd = [
        '{"type": "user", "mess\n',
        format_record(type="hologram"),
        "[1]\n",
        format_record(type="user", message=3),
        "[" * 99_999 + "\n",
    ]
    append_text(
        session,
        format_claude_message(repo.path, "heron \ud83d first")
        + "".join(odd)
        + format_record(type="summary")
        + "\n"
        + last[:40],
    )
    for _ in range(2):
        result = repo.run_memlint("search", "heron", "--transcripts", today=NOW)
        assert (result.code, result.out.count("| heron")) == (0, 1)
        assert result.err == "memlint: skipped 6 transcript lines, cut off or of an unknown kind.\n"
    append_text(session, last[40:])
    assert "skipped 5 " in repo.run_memlint("search", "heron", "--transcripts", today=NOW).err
    assert search_transcript_texts(repo) == ["heron ? first", "heron at last"]


def test_transcript_that_grows_or_moves_adds_nothing_twice(repo, home_directory, session):
    live = append_text(
        home_directory / ".codex/sessions/rollout-a.jsonl", format_codex_message(repo.path, "heron one").rstrip()
    )
    assert search_transcript_texts(repo) == ["heron one"]
    append_text(live, "\n" + format_codex_message(repo.path, "heron two"))
    assert search_transcript_texts(repo) == ["heron one", "heron two"]
    append_text(home_directory / ".codex/archived_sessions" / live.name, live.read_text())
    live.unlink()
    assert search_transcript_texts(repo) == ["heron one", "heron two"]


@pytest.mark.parametrize(
    ("name", "pack"), [("sessions/rollout-a.jsonl.zst", zstd.compress), ("archived_sessions/rollout-a.jsonl", bytes)]
)
def test_compressed_then_resumed_session_is_read_once(repo, home_directory, session, name, pack):
    live = append_text(home_directory / ".codex/sessions/rollout-a.jsonl", format_codex_message(repo.path, "heron 1"))
    assert search_transcript_texts(repo) == ["heron 1"]
    text = append_text(live, "\n" + format_codex_message(repo.path, "heron 2")).read_text()
    away = append_text(home_directory / ".codex" / name, "")
    away.write_bytes(pack(text.encode()))
    live.unlink()
    assert search_transcript_texts(repo) == ["heron 1", "heron 2"]
    append_text(live, text + format_codex_message(repo.path, "heron 3"))
    assert search_transcript_texts(repo) == ["heron 1", "heron 2", "heron 3"]


def test_compressed_sessions_of_this_repo_are_read_as_far_as_they_are_whole(repo, home_directory, session):
    def compress_text(directory, text):
        return zstd.compress(format_codex_message(directory, text).encode())

    (sessions := home_directory / ".codex/sessions").mkdir(parents=True)
    for name, data in {
        "whole": compress_text(repo.path, "heron whole"),
        "other": compress_text(f"{repo.path}-other", "heron elsewhere"),
        "cut": compress_text(repo.path, "heron before the cut") + compress_text(repo.path, "heron lost")[:-9],
        "junk": b"no zstd",
        "empty": b"",
    }.items():
        (sessions / f"rollout-{name}.jsonl.zst").write_bytes(data)
    for _ in range(2):
        assert search_transcript_texts(repo) == ["heron before the cut", "heron whole"]
        assert "skipped 1 " in repo.run_memlint("search", "heron", "--transcripts", today=NOW).err


@pytest.mark.parametrize("damage", ["garbage", "deleted", "facts"])
def test_archive_outlives_the_transcript_and_a_damaged_index(repo, home_directory, session, damage):
    append_text(session, format_claude_message(repo.path, "heron"))
    search_transcript_texts(repo)
    session.unlink()
    [file], [log] = list_archive_files(home_directory, "*.sqlite"), list_archive_files(home_directory, "*.jsonl")
    before = log.read_bytes()
    if damage == "facts":
        with closing(sqlite3.connect(file)) as connection, connection:
            connection.execute("UPDATE facts SET value = '[1,'")
    else:
        file.unlink() if damage == "deleted" else file.write_bytes(b"junk" * 999)
    assert (search_transcript_texts(repo), log.read_bytes()) == (["heron"], before)


def test_interrupted_archive_write_is_repeated(repo, home_directory, session):
    append_text(session, format_claude_message(repo.path, "heron one") + format_claude_message(repo.path, "heron two"))
    search_transcript_texts(repo)
    [log] = list_archive_files(home_directory, "*.jsonl")
    complete_data = log.read_bytes()
    log.write_bytes(complete_data[:-9])
    assert (search_transcript_texts(repo), log.read_bytes()) == (["heron one", "heron two"], complete_data)


def test_archive_retains_messages_for_365_days(repo, home_directory, session, monkeypatch):
    append_text(
        session, "".join(format_claude_message(repo.path, f"heron aged{age}", age=age) for age in (366, 365, 1))
    )
    assert search_transcript_texts(repo) == ["heron aged1", "heron aged365"]
    assert search_transcript_texts(repo, today=NOW + timedelta(999)) == []
    assert search_transcript_texts(repo) == ["heron aged1", "heron aged365"]

    class Tomorrow(date):
        @classmethod
        def today(cls):
            return NOW + timedelta(1)

    monkeypatch.setattr(transcript_archive, "date", Tomorrow)
    assert search_transcript_texts(repo, today=Tomorrow.today()) == ["heron aged1"]
    assert [path.name for path in list_archive_files(home_directory) if b"aged365" in path.read_bytes()] == []


def test_old_best_match_outranks_thousands_of_newer_ones(repo, home_directory, session):
    newer = "".join(format_claude_message(repo.path, f"a heron flew over pond {n}", age=1) for n in range(2100))
    append_text(get_session_path(home_directory, repo.path, "new"), newer)
    append_text(get_session_path(home_directory, repo.path, "old"), format_claude_message(repo.path, "heron", age=40))
    assert run_search(repo, "heron", "--transcripts")[0]["text"] == "heron"


def test_sessions_of_linked_work_trees_are_searched(repo, home_directory, session, tmp_path):
    linked_path = tmp_path / "linked"
    repo.run_git("worktree", "add", "-q", str(linked_path))
    append_text(get_session_path(home_directory, linked_path, "a"), format_claude_message(linked_path, "heron linked"))
    assert search_transcript_texts(repo) == ["heron linked"]


def test_injected_user_messages_are_not_archived(repo, home_directory, session):
    for tag in ("task-notification", "bash-stdout"):
        append_text(session, format_claude_message(repo.path, f"<{tag}>heron</{tag}>"))
    for flag in ("isCompactSummary", "isSidechain"):
        append_text(
            session, format_record(**json.loads(format_claude_message(repo.path, f"heron {flag}")), **{flag: True})
        )
    append_text(session, format_claude_message(repo.path, "heron asked"))
    rollout = append_text(
        home_directory / ".codex/sessions/rollout-a.jsonl", format_codex_message(repo.path, "heron by Codex")
    )
    for tag in ("user_shell_command", "skill", "subagent_notification", "hook_prompt"):
        message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": f"<{tag}>heron"}]}
        append_text(rollout, format_record(type="response_item", timestamp=f"{NOW}T09:00:00Z", payload=message))
    append_text(
        rollout,
        format_record(type="world_state", payload={}) + format_record(type="inter_agent_communication", payload={}),
    )
    assert search_transcript_texts(repo) == ["heron asked", "heron by Codex"]
    assert transcript_archive.search_transcripts(str(repo.path), parse_query("heron"), 5, NOW).skipped == 0
