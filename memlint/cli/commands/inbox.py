"""memlint inbox"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from memlint.analysis.inbox import InboxEntry, read_inbox
from memlint.api.inbox import plan_inbox
from memlint.api.loading import open_snapshot
from memlint.api.requests import plan_inbox_dismiss
from memlint.cli.actions import add_actions
from memlint.cli.writing import run_write
from memlint.storage.changeset import ChangeSet
from memlint.util.terminal import sanitize_line
from memlint.workspace.snapshot import Snapshot

EXAMPLE = "memlint inbox apply"
_ACTIONS = {
    "apply": ("Apply the waiting requests, oldest first.", "--dry-run"),
    "list": ("List the waiting and the failed requests.", ""),
    "dismiss": ("Delete a failed request.", "ID"),
}


def add_arguments(parser: ArgumentParser) -> None:
    actions = add_actions(parser, _ACTIONS)
    actions["apply"].add_argument("--message-file", type=Path, metavar="FILE", help="write a commit message to FILE")
    actions["dismiss"].add_argument("id", metavar="ID")


def _serialize_entry(entry: InboxEntry) -> dict[str, str]:
    operation = entry.request.operation if entry.request else "invalid"
    return {"id": entry.id, "operation": operation, "reason": entry.reason}


def _format_inbox(snapshot: Snapshot, output_format: str) -> str:
    inbox = read_inbox(snapshot)
    groups = {
        "pending": list(map(_serialize_entry, inbox.pending)),
        "failed": list(map(_serialize_entry, inbox.failed)),
    }
    if output_format == "json":
        return json.dumps(groups | {"applied": sorted(inbox.applied_ids)}, indent=2)
    lines = ["  ".join([state, *row.values()]).rstrip() for state, rows in groups.items() for row in rows]
    return "\n".join(map(sanitize_line, lines)) or "No request is waiting."


def _plan_action(snapshot: Snapshot, options: Namespace) -> ChangeSet:
    if options.action == "dismiss":
        return plan_inbox_dismiss(snapshot, options.id)
    result = plan_inbox(snapshot)
    if options.message_file and not options.dry_run:
        options.message_file.write_text(result.commit_message, encoding="utf-8")
    return result.changes


def run_command(options: Namespace) -> int:
    if options.action != "list":
        return run_write(options, lambda snapshot: _plan_action(snapshot, options))
    with open_snapshot(options.directory, options.today) as snapshot:
        print(_format_inbox(snapshot, options.format))
    return 0
