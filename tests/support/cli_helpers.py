"""Runs memlint as an agent and its harness do."""

import io
import json
import sys
from unittest import mock

from tests.support.repos import TODAY

AGENT = {"CLAUDE_CODE_CHILD_SESSION": "1"}
LOG, LOOPS = "memory/capture-log.md", "open-loops.md"
JOURNAL, DAILY = f"journal/{TODAY}.md", f"daily/{TODAY}.json"


def run_successfully(repo, *arguments, today=TODAY):
    run = repo.run_memlint(*arguments, today=today)
    assert run.code == 0, run.out + run.err
    return run.out


def initialize_repo(repo, *layouts, more=()):
    run_successfully(repo, "init", *(f"--layout={layout}" for layout in layouts), "--domains=career,health", *more)
    return repo


def run_with_stdin(repo, data, *arguments, today=TODAY):
    stream = io.TextIOWrapper(io.BytesIO(data if isinstance(data, bytes) else data.encode()))
    with mock.patch.object(sys, "stdin", stream):
        return repo.run_memlint(*arguments, today=today)


def run_hook(repo, event, today=TODAY, **payload):
    """Run the hook for `event` with `payload`, and return its output as parsed JSON, text or None."""
    run = run_with_stdin(
        repo, json.dumps({"session_id": "s1", "cwd": str(repo.path)} | payload), "hook", event, today=today
    )
    assert (run.code, run.err) == (0, "")
    return json.loads(run.out) if run.out.startswith("{") else run.out or None


def read_all_files(repo):
    paths = [path for path in repo.path.rglob("*") if path.is_file() and ".git" not in path.parts]
    return {path.relative_to(repo.path).as_posix(): path.read_bytes() for path in paths}


def list_items(repo, today=TODAY):
    return json.loads(run_successfully(repo, "loop", "list", "--all", "--format=json", today=today))["items"]


def list_findings(repo, today=TODAY):
    return repo.get_locations(today=today)
