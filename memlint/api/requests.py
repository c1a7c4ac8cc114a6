"""Maps each operation of a request to its `plan_*` function. schemas/request.schema.json lists the arguments."""

from collections.abc import Callable
from datetime import date, datetime
from functools import partial
from typing import Any

from memlint.api.loops import plan_loop_open
from memlint.api.proposals import plan_capture
from memlint.constants.inbox import FAILED_DIRECTORY, REASON_SUFFIX
from memlint.model.enums import Door
from memlint.operations.approval import NO_APPROVAL, Approval
from memlint.operations.daily_log import plan_log, plan_log_removal
from memlint.operations.file_edits import create_builder
from memlint.operations.journal import plan_journal
from memlint.operations.loop_reopening import plan_loop_reopen
from memlint.operations.loops import plan_loop_close, plan_loop_defer
from memlint.operations.proposals import plan_proposal_approve, plan_proposal_reject
from memlint.operations.protocols import plan_protocol_retire, plan_protocol_review
from memlint.parsing.requests import Request
from memlint.storage.changeset import ChangeSet
from memlint.util.errors import InvalidArgumentError, NotFoundError
from memlint.util.formatting import quote_text
from memlint.workspace.snapshot import Snapshot

CANON_OPERATIONS = ("proposal approve", "protocol retire")
_DATE_ARGUMENTS = ("date", "due", "expires")


def plan_inbox_dismiss(snapshot: Snapshot, name: str) -> ChangeSet:
    """Plan deleting the failed request `name` and its reason."""
    builder, path = create_builder(snapshot), f"{FAILED_DIRECTORY}/{name}.json"
    if path not in snapshot.tree.files:
        raise NotFoundError(f"No failed request has the id {quote_text(name)}. Run memlint inbox list.")
    builder.delete_file(path)
    builder.delete_file(path + REASON_SUFFIX)
    return builder.build_change_set(f"Dismissed {name}.")


def _plan_log(
    snapshot: Snapshot, field: str, created_at: datetime, request_id: str, value: object = "", **options: Any
) -> ChangeSet:
    day, replace = options.get("date"), options.get("replace", False)
    if not options.get("remove"):
        return plan_log(
            snapshot, field, str(value), day=day, replace=replace, created_at=created_at, request_id=request_id
        )
    if replace:
        raise InvalidArgumentError("arguments.replace and arguments.remove cannot both be true.")
    return plan_log_removal(snapshot, field, str(value), day=day, created_at=created_at)


def _plan_loop_rejection(snapshot: Snapshot, name: str, reason: str, created_at: datetime) -> ChangeSet:
    return plan_loop_close(snapshot, name, Door.REJECTION, reason, created_at=created_at)


_PLANNERS: dict[str, Callable[..., ChangeSet]] = {
    "capture": plan_capture,
    "journal": partial(plan_journal, role="User"),
    "log": _plan_log,
    "loop open": plan_loop_open,
    "loop resolve": partial(plan_loop_close, door=Door.RESOLUTION),
    "loop reject": _plan_loop_rejection,
    "loop expire": partial(plan_loop_close, door=Door.EXPIRY),
    "loop defer": plan_loop_defer,
    "loop reopen": plan_loop_reopen,
    "proposal approve": plan_proposal_approve,
    "proposal reject": plan_proposal_reject,
    "protocol review": plan_protocol_review,
    "protocol retire": plan_protocol_retire,
    "inbox dismiss": lambda snapshot, name, created_at: plan_inbox_dismiss(snapshot, name),
}


def get_local_time(snapshot: Snapshot, request: Request) -> datetime:
    """Return the naive time of `request` in the configured zone, or else in the sender's: a runner's zone is UTC."""
    zone = snapshot.config.zone
    return (request.created_at.astimezone(zone) if zone else request.created_at).replace(tzinfo=None)


def plan_request(snapshot: Snapshot, request: Request, approval: Approval = NO_APPROVAL) -> ChangeSet:
    """Plan the write that `request` asks for, dated by its `created_at`. It does not record the id as applied."""
    arguments = {
        "name" if key == "id" else key: date.fromisoformat(value) if key in _DATE_ARGUMENTS else value
        for key, value in request.arguments.items()
    }
    if request.operation in CANON_OPERATIONS:
        arguments["approval"] = approval
    if request.operation == "log":
        arguments["request_id"] = request.id
    return _PLANNERS[request.operation](snapshot, created_at=get_local_time(snapshot, request), **arguments)
