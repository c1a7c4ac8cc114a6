"""Finds and reads the local transcripts of Claude Code and Codex. Messages are read, and tool output is not."""

import json
import os
import re
from collections.abc import Iterator
from compression import zstd
from datetime import date
from itertools import islice
from typing import Any, NamedTuple

from memlint.git.client import Git, find_repository
from memlint.parsing.prompts import extract_user_text
from memlint.workspace.auto_memory import encode_project_path, get_claude_directory

COMPRESSED_SUFFIX = ".zst"  # Codex adds this to an idle session, and takes it off when the session is resumed.
_ENCODED_PATH = r"-|[A-Za-z]--"  # how the directory name of a POSIX or Windows project starts
_MAX_LINE_BYTES = 32 * 2**20
# Known record types that hold no message.
_NON_MESSAGE_TYPES = frozenset(
    {
        "summary",
        "system",
        "progress",
        "attachment",
        "file-history-snapshot",
        "queue-operation",
        "last-prompt",
        "pr-link",
    }
    | {"custom-title", "ai-title", "permission-mode", "session_meta", "turn_context", "event_msg", "compacted"}
    | {"world_state", "security_risk_score", "inter_agent_communication", "inter_agent_communication_metadata"}
    | {"token_usage_record", "retained_context", "dynamic_tools_updated", "realtime_item"}
    | {"agent-name", "agent-setting", "mode", "tag", "worktree-state", "content-replacement", "attribution-snapshot"}
)
# Prefixes of the text that the agent's program inserts with the user's role.
_INJECTED_PREFIXES = (
    *("<local-command", "<bash-stdout>", "<bash-stderr>", "[Request interrupted"),
    # Codex lists its own in codex-rs/core/src/context/contextual_user_message.rs.
    *("<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<skill>", "<user_shell_command>"),
    *("<turn_aborted>", "<subagent_notification>", "<codex_internal_context", "<goal_context>", "<external_"),
    *("<recommended_plugins>", "<hook_prompt"),
)


class TranscriptMessage(NamedTuple):
    day: str
    agent: str
    role: str
    line: int  # in the transcript
    text: str


class Position(NamedTuple):
    offset: int = 0
    line: int = 0


def _iter_transcript_paths(directory: str) -> Iterator[str]:
    """Yield the transcripts under `directory`. During compression both forms exist, and the plain file is used."""
    for parent, _, names in os.walk(directory):
        plain_names = {name for name in names if name.endswith(".jsonl")}
        compressed_names = {name for name in names if name.endswith(f".jsonl{COMPRESSED_SUFFIX}")}
        yield from (
            os.path.join(parent, name)
            for name in plain_names | (compressed_names - {name + COMPRESSED_SUFFIX for name in plain_names})
        )


def list_work_tree_roots(root: str) -> list[str]:
    """Return the project directory `root`, followed by the same directory in the repository's other work trees."""
    if not (repository := find_repository(root)):
        return [root]
    git = Git(repository, root)
    fields = git.run_command("worktree", "list", "--porcelain", "-z").split("\0")
    tops = [field.removeprefix("worktree ") for field in fields if field.startswith("worktree ")]
    return list(dict.fromkeys([root, *(os.path.realpath(os.path.join(top, git.prefix)) for top in tops)]))


def find_transcript_files(roots: list[str]) -> list[str]:
    """Return the transcripts that may belong to `roots`. Claude Code groups them by path, and Codex by date."""
    projects_directory = os.path.join(get_claude_directory(), "projects")
    codex_directory = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    encoded_roots = tuple(encode_project_path(root) for root in roots)
    custom_name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    project_names = os.listdir(projects_directory) if os.path.isdir(projects_directory) else []
    directories = [
        os.path.join(projects_directory, project_name)
        for project_name in project_names
        # The agent may have had a custom name in its environment that this process lacks.
        if project_name.startswith(encoded_roots)
        or project_name == custom_name
        or not re.match(_ENCODED_PATH, project_name)
    ]
    directories += [os.path.join(codex_directory, "sessions"), os.path.join(codex_directory, "archived_sessions")]
    return sorted(path for directory in directories for path in _iter_transcript_paths(directory))


def get_session_name(path: str) -> str:
    """Return the file name of the transcript that `path` is, or is a compressed or orphaned copy of."""
    return re.sub(r"\.orphaned-.*(?=\.jsonl$)", "", os.path.basename(path).removesuffix(COMPRESSED_SUFFIX))


def _parse_record(line: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(line.decode("utf-8-sig", "replace"))
    except ValueError, RecursionError:
        return None
    return record if isinstance(record, dict) and isinstance(record.get("type"), str) else None


def _iter_records(path: str, start: Position) -> Iterator[tuple[Position, dict[str, Any] | None]]:
    """Yield the position after each line, and its record: None if it is corrupt, and {} if it is blank."""
    position = start
    try:
        with zstd.open(path) if path.endswith(COMPRESSED_SUFFIX) else open(path, "rb") as file:
            file.seek(max(start.offset - 1, 0))
            # A valid line that lacked only its newline has been counted already.
            is_unterminated = start.offset > 0 and file.read(1) != b"\n"
            while line := file.readline(_MAX_LINE_BYTES):
                record = _parse_record(line) if line.strip() else {}
                while len(line) == _MAX_LINE_BYTES and not line.endswith(b"\n"):
                    line, record = file.readline(_MAX_LINE_BYTES), None
                if line.endswith(b"\n") or record:
                    completes_last_line = is_unterminated and line == b"\n"
                    position = Position(file.tell(), position.line if completes_last_line else position.line + 1)
                    is_unterminated = not line.endswith(b"\n")
                yield position, record
    except EOFError, zstd.ZstdError:
        yield position, None


def belongs_to_repository(path: str, roots: list[str]) -> bool | None:
    """Return whether the session's working directory is inside one of `roots`, or None if it is not recorded yet."""
    for record in (parsed or {} for _, parsed in islice(_iter_records(path, Position()), 200)):
        directory = record.get("cwd") or (
            record["payload"].get("cwd") if isinstance(record.get("payload"), dict) else None
        )
        if isinstance(directory, str) and "\0" not in directory:
            prefixes = tuple(os.path.join(root, "") for root in roots)
            return os.path.join(os.path.realpath(directory), "").startswith(prefixes)
    return None


def _is_subagent_session(path: str) -> bool:
    """Return whether `path` is a Codex subagent's transcript, in which the parent agent has the user's role."""
    for _, record in islice(_iter_records(path, Position()), 5):
        if record and record["type"] == "session_meta" and isinstance(metadata := record.get("payload"), dict):
            return isinstance(source := metadata.get("source"), dict) and "subagent" in source
    return False


def _parse_messages(record: dict[str, Any], line_number: int, is_subagent: bool) -> list[TranscriptMessage] | None:
    """Return the messages in `record`, or None if its type is unknown or it is malformed."""
    kind = record["type"]
    agent, message = (
        ("Codex", record.get("payload")) if kind == "response_item" else ("Claude Code", record.get("message"))
    )
    # The user wrote neither the summary of a compacted session, nor a subagent's prompt.
    is_generated = record.get("isCompactSummary") or (kind == "user" and record.get("isSidechain"))
    # Claude Code records its API requests too, under type names that it does not document.
    if kind in _NON_MESSAGE_TYPES or "request" in kind or record.get("isMeta") or is_generated:
        return []
    if kind not in ("user", "assistant", "response_item") or not isinstance(message, dict):
        return None
    role, content = message.get("role", kind), message.get("content")
    parts = [part.get("text") for part in content if isinstance(part, dict)] if isinstance(content, list) else [content]
    texts = [part for part in parts if isinstance(part, str) and not part.lstrip().startswith(_INJECTED_PREFIXES)]
    if role == "user":
        texts = [] if is_subagent else list(filter(None, map(extract_user_text, texts)))
    text = "\n".join(texts)
    if role not in ("user", "assistant") or not text.strip():
        return []
    try:
        day = date.fromisoformat(str(record.get("timestamp"))[:10])
    except ValueError:
        return None
    return [TranscriptMessage(str(day), agent, role, line_number, text)]


def read_transcript(path: str, start: Position) -> Iterator[tuple[Position, list[TranscriptMessage] | None]]:
    """Yield the position after each line, and its messages. The position stays before a truncated last line."""
    is_subagent = _is_subagent_session(path)
    for position, record in _iter_records(path, start):
        if record is None:
            yield position, None
        else:
            yield position, _parse_messages(record, position.line, is_subagent) if record else []
