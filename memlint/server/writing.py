"""The tools that write. Each docstring and field description is a prompt for the model."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import Field

import memlint
from memlint.api.fixes import fix_work_tree
from memlint.api.writing import Planner, plan_and_apply
from memlint.model.enums import Door
from memlint.model.records import CAPTURE_TYPES
from memlint.server.guards import require_permitted_changes
from memlint.server.reading import RuleIds, build_selection
from memlint.server.replies import WriteReply, truncate_field, truncate_list
from memlint.storage.changeset import ChangeSet
from memlint.util.errors import InvalidArgumentError
from memlint.util.formatting import format_count
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.workspace import Workspace

DryRun = Annotated[bool, Field(description="Return the diff, and write nothing.")]

_MAX_DIFF_LENGTH = 6000
_DOORS = {"resolve": Door.RESOLUTION, "reject": Door.REJECTION, "expire": Door.EXPIRY}
# For each action: its required arguments, and its optional ones.
_LOOP_ARGUMENTS = {
    "open": (("text",), ("due",)),
    "defer": (("id", "due"), ()),
    "resolve": (("id",), ("text",)),
    "reject": (("id", "text"), ()),
    "expire": (("id",), ("text",)),
    "reopen": (("id",), ("due",)),
}
_REPAIR_ARGUMENTS = {
    "fix": ((), ("path", "rules")),
    "move": (("path", "target"), ()),
    "split": (("path",), ("sections",)),
    "merge": (("path", "target"), ()),
    "retire": (("path", "reason"), ("line", "target")),
}


def _validate_arguments(
    action: str, table: Mapping[str, tuple[tuple[str, ...], tuple[str, ...]]], **arguments: object
) -> None:
    required_names, optional_names = table[action]
    for name, value in arguments.items():
        if not value and name in required_names:
            raise InvalidArgumentError(f"The action {action} requires the argument {name}.")
        if value and name not in (*required_names, *optional_names):
            raise InvalidArgumentError(f"The action {action} does not take the argument {name}. Omit it.")


def _build_reply(change_set: ChangeSet, dry_run: bool) -> WriteReply:
    return WriteReply(
        written=bool(change_set.changes) and not dry_run,
        message="Dry run: nothing was written." if dry_run else truncate_field(change_set.message),
        paths=truncate_list(sorted(change_set.get_overlays())),
        warnings=truncate_list(change_set.warnings),
        diff=truncate_field(memlint.format_diff(change_set), _MAX_DIFF_LENGTH) if dry_run else "",
    )


class WritingTools:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def _run_planner(self, planner: Planner, dry_run: bool) -> WriteReply:
        def plan_permitted_changes(snapshot: Snapshot) -> ChangeSet:
            return require_permitted_changes(snapshot, planner(snapshot))

        return _build_reply(plan_and_apply(self._workspace, plan_permitted_changes, dry_run), dry_run)

    def add_capture(
        self,
        type: Literal[*CAPTURE_TYPES],  # type: ignore[valid-type]
        text: Annotated[str, Field(description="One line.")],
        domain: Annotated[str, Field(description="One of the domains in memlint.toml.")] = "",
        dry_run: DryRun = False,
    ) -> WriteReply:
        """Add one insight to the capture log. A principle stays a proposal until a person approves it."""
        return self._run_planner(lambda snapshot: memlint.plan_capture(snapshot, type, text, domain=domain), dry_run)

    def log_fact(
        self,
        field: Annotated[
            str, Field(description="meals, snacks, workouts, caffeine, sleep.KEY, routine.NAME or metrics.NAME")
        ],
        value: Annotated[str | int | float, Field(description='Such as "08:30 95mg coffee", 4 or "done".')] = "",
        date: Annotated[datetime.date | None, Field(description="An earlier day to fill in.")] = None,
        action: Annotated[
            Literal["add", "replace", "remove"],
            Field(description="replace corrects the entry with the same time. For remove, value is the time."),
        ] = "add",
        dry_run: DryRun = False,
    ) -> WriteReply:
        """Record, correct or retract one fact, in both the daily log and the journal."""

        def plan_fact(snapshot: Snapshot) -> ChangeSet:
            if action == "remove":
                return memlint.plan_log_removal(snapshot, field, str(value), day=date)
            return memlint.plan_log(snapshot, field, str(value), day=date, replace=action == "replace")

        return self._run_planner(plan_fact, dry_run)

    def update_loop(
        self,
        action: Literal["open", "defer", "resolve", "reject", "expire", "reopen"],
        id: Annotated[str, Field(description="The loop's id, or some words of its title. Not for open.")] = "",
        text: Annotated[str, Field(description="The title to open, the reason to reject, or a closing note.")] = "",
        due: Annotated[datetime.date | None, Field(description="For open, defer and reopen.")] = None,
        dry_run: DryRun = False,
    ) -> WriteReply:
        """Open a loop, give it a new date, close it as done, rejected or expired, or open it again."""
        _validate_arguments(action, _LOOP_ARGUMENTS, id=id, text=text, due=due)

        def plan_action(snapshot: Snapshot) -> ChangeSet:
            if action == "open":
                return memlint.plan_loop_open(snapshot, text, due=due)
            if action == "reopen":
                return memlint.plan_loop_reopen(snapshot, id, due=due)
            if due:
                return memlint.plan_loop_defer(snapshot, id, due)
            return memlint.plan_loop_close(snapshot, id, _DOORS[action], text)

        return self._run_planner(plan_action, dry_run)

    def record_verdict(
        self,
        task_ids: Annotated[Sequence[str], Field(min_length=1, description="Ids from audit, or a claim's PATH:LINE.")],
        verdict: Literal["consistent", "conflict", "outdated"],
        reason: str,
        other: Annotated[str | None, Field(description="For a conflict, the other claim as PATH:LINE.")] = None,
        dry_run: DryRun = False,
    ) -> WriteReply:
        """Store your verdict on audit tasks, in place of any earlier one. It edits no note."""
        if (verdict == "conflict") != bool(other):
            raise InvalidArgumentError("A conflict requires other as PATH:LINE, and no other verdict takes it.")
        return self._run_planner(
            lambda snapshot: memlint.plan_verdict(snapshot, task_ids, verdict, reason, other=other), dry_run
        )

    def repair_memory(
        self,
        action: Literal["fix", "move", "split", "merge", "retire"],
        path: Annotated[str, Field(description="The note or directory. For fix, the default is all memory.")] = "",
        target: Annotated[
            str, Field(description="move: the new path. merge: the note to keep. retire: the note that holds now.")
        ] = "",
        sections: Annotated[
            Sequence[str], Field(description="split: headings to move out. By default, enough to fit the limit.")
        ] = (),
        line: Annotated[int | None, Field(ge=1, description="retire: only this section or list entry.")] = None,
        reason: Annotated[str, Field(description="retire: why it no longer holds.")] = "",
        rules: RuleIds = (),
        dry_run: DryRun = False,
    ) -> WriteReply:
        """Repair the memory word for word, and update its references.

        fix applies check's safe fixes. move renames. split moves sections into notes of their own. merge appends what
        only `path` has to `target`, and retires `path`. retire moves text to the archive.
        """
        _validate_arguments(
            action,
            _REPAIR_ARGUMENTS,
            path=path,
            target=target,
            sections=sections,
            line=line,
            reason=reason,
            rules=rules,
        )
        if action == "fix":
            return self._apply_fixes([path] if path else [], rules, dry_run)

        def plan_action(snapshot: Snapshot) -> ChangeSet:
            if action == "split":
                return memlint.plan_note_split(snapshot, path, sections)
            if action == "retire":
                return memlint.plan_note_retire(snapshot, path, reason, line=line, replaced_by=target or None)
            return (memlint.plan_note_move if action == "move" else memlint.plan_note_merge)(snapshot, path, target)

        return self._run_planner(plan_action, dry_run)

    def _apply_fixes(self, paths: Sequence[str], rule_ids: Sequence[str], dry_run: bool) -> WriteReply:
        selection = build_selection(self._workspace.get_snapshot(), paths, rule_ids)
        outcome = fix_work_tree(self._workspace, selection, dry_run, require_permitted_changes)
        message = f"Mended {format_count(len(outcome.fixed_findings), 'finding')}."
        return _build_reply(outcome.change_set.with_message(message), dry_run)
