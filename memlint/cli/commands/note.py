"""memlint note"""

import os
import re
from argparse import ArgumentParser, Namespace

from memlint.cli.actions import add_actions
from memlint.cli.writing import run_write
from memlint.git.project_root import find_project_root
from memlint.operations.notes.merge import plan_note_merge
from memlint.operations.notes.move import plan_note_move
from memlint.operations.notes.retire import plan_note_retire
from memlint.operations.notes.split import plan_note_split
from memlint.storage.changeset import ChangeSet
from memlint.workspace.auto_memory import find_auto_memory_directory
from memlint.workspace.snapshot import Snapshot

EXAMPLE = 'memlint note split MEMORY.md --dry-run\n  memlint note retire notes/db.md:12 --reason "We left MySQL."'
_ACTIONS = {
    "move": ("Move a file or directory, and rewrite every live reference to it.", "notes/db.md notes/database.md"),
    "split": ("Move sections word for word into notes, and leave a pointer to each.", "CLAUDE.md --section Deployment"),
    "merge": ("Append what only SOURCE has to TARGET, and retire SOURCE.", "notes/db-copy.md notes/db.md"),
    "retire": ("Move a note, section or list entry to the archive.", 'notes/db.md:12 --reason "We left MySQL."'),
}


def add_arguments(parser: ArgumentParser) -> None:
    actions = add_actions(parser, _ACTIONS)
    actions["move"].add_argument("path", metavar="OLD")
    actions["move"].add_argument("target", metavar="NEW", help="the new path; with a final /, the new directory")
    actions["split"].add_argument("path", metavar="PATH")
    actions["split"].add_argument(
        "--section",
        action="append",
        default=[],
        metavar="HEADING",
        help="a section to move, by its heading or as :LINE; by default, enough to fit the file's limit",
    )
    actions["merge"].add_argument("path", metavar="SOURCE")
    actions["merge"].add_argument("target", metavar="TARGET")
    actions["retire"].add_argument(
        "path", metavar="PATH[:LINE]", help="LINE selects a heading, list entry or paragraph"
    )
    actions["retire"].add_argument("--reason", required=True, metavar="TEXT", help="why it no longer holds")
    actions["retire"].add_argument("--replaced-by", dest="target", metavar="PATH", help="the file that holds now")


def _plan_action(snapshot: Snapshot, options: Namespace) -> ChangeSet:
    path, line = options.path, None
    if options.action == "retire" and (location := re.fullmatch(r"(.+):(\d{1,9})", path)):
        path, line = location[1], int(location[2])
    # Findings give paths from the project root, and a shell completes them from the working directory.
    directory = os.path.realpath(options.directory)
    is_from_root = not os.path.lexists(os.path.join(directory, path))

    def resolve_argument(argument: str) -> str:
        return argument if is_from_root else os.path.join(directory, argument)

    path = resolve_argument(path)
    if options.action == "split":
        return plan_note_split(snapshot, path, options.section)
    target = options.target and resolve_argument(options.target)
    if options.action == "retire":
        return plan_note_retire(snapshot, path, options.reason, line=line, replaced_by=target)
    return (plan_note_move if options.action == "move" else plan_note_merge)(snapshot, path, target)


def _select_project_directory(options: Namespace) -> str:
    """Return the project's auto-memory under the user's home if the path is inside it, since it is a project itself."""
    path = os.path.realpath(os.path.join(options.directory, options.path))
    directory = find_auto_memory_directory(find_project_root(options.directory))
    if not directory or not path.startswith(os.path.join(directory, "")):
        return str(options.directory)
    options.path = path
    if getattr(options, "target", None):
        final_slash = "/" if options.target.endswith("/") else ""
        options.target = os.path.realpath(os.path.join(directory, options.target)) + final_slash
    return directory


def run_command(options: Namespace) -> int:
    for name in ("path", "target"):
        if argument := getattr(options, name, None):
            setattr(options, name, os.path.expanduser(argument))  # A quoted path from a finding's help keeps its "~".
    options.directory = _select_project_directory(options)
    return run_write(options, lambda snapshot: _plan_action(snapshot, options))
