"""Checks a path that git shows once existed, and says what became of it."""

import posixpath
import re

from memlint.analysis.drift.commands import is_command_text
from memlint.analysis.drift.outdating import Cause, is_untouched_claim, was_extracted, was_written_before
from memlint.analysis.drift.path_lookup import (
    find_namesake,
    find_removal,
)
from memlint.analysis.drift.path_mentions import PathFinding, PathMention
from memlint.analysis.historical_text import (
    LineKind,
    classify_line,
    get_line_contexts,
    is_creation_order,
    is_prompt_template,
)
from memlint.analysis.retirement import is_retired
from memlint.constants.code_files import (
    SOURCE_SUFFIXES,
    find_reader_name,
)
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.git.log import GitFileChange
from memlint.model.enums import Role
from memlint.model.records import Document, Edit, Fix
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.workspace.snapshot import Snapshot

# What a run leaves in such a directory is often committed by mistake, deleted, and written again by the next run.
_WORK_FILE = compile_lazy_pattern(r"(?:^|/)[._]?(?:workspace|te?mp|scratch|out|outputs?|logs|cache)/")
_INSTRUCTION_SUFFIXES = (".md", ".sh", ".py")  # what a prompt has an agent read or run
_NESTED_ENTRY = compile_lazy_pattern(r"\s++[-*] ")
_OPEN_DELETION = compile_lazy_pattern(
    r"(?i)\b(?:safe to (?:delete|remove)|(?:should|can|to) be (?:deleted|removed)"
    r"|(?:deletion|removal)\b.{0,20}\bpending)\b"
)


def _find_destination(snapshot: Snapshot, old_path: str, change: GitFileChange) -> str | None:
    if change.old_path == old_path:
        return snapshot.history.find_current_path(old_path)
    return snapshot.history.find_current_directory(old_path)


def _plan_fix(snapshot: Snapshot, document: Document, mention: PathMention, old_path: str, new_path: str) -> Fix | None:
    """Return the edit that names `new_path` in the style of `mention`."""
    if mention.tree_line or is_retired(snapshot, new_path) or not re.fullmatch(r"[\w./@+-]+", new_path):
        return None
    written = mention.path.rstrip("/")
    base_directory = old_path.removesuffix(written.removeprefix("./"))
    line = get_line_contexts(snapshot, document)[0][mention.line - 1]
    # A prefix such as `@/`, or the entry above a nested one, stands for the base directory.
    has_fixed_base = line.endswith("/", 0, mention.column - 1) or ("/" not in written and _NESTED_ENTRY.match(line))
    if has_fixed_base and not new_path.startswith(base_directory):
        return None
    if written.startswith("../"):
        text = posixpath.relpath(f"/{new_path}", f"/{posixpath.dirname(document.path)}")
    else:
        text = ("./" if written.startswith("./") else "") + new_path.removeprefix(base_directory)
    text += "/" if mention.path.endswith("/") else ""
    text = text.replace("/", "\\") if "\\" in mention.written else text
    return Fix((Edit(document.path, mention.line, mention.column, len(mention.written), text),))


def _is_finished_deletion(snapshot: Snapshot, document: Document, mention: PathMention, cause: Cause) -> bool:
    """Return whether the line still lists as open the very deletion that `cause` made."""
    lines, contexts = get_line_contexts(snapshot, document)
    line = lines[mention.line - 1].strip()
    is_open = _OPEN_DELETION.search(line) and contexts[mention.line - 1].kind == LineKind.CLAIM
    return bool(is_open) and was_written_before(snapshot, document, line, cause)


def _is_whole_path(snapshot: Snapshot, document: Document, mention: PathMention, path: str) -> bool:
    """A bare name may be that of a file that the user makes, unless it is a manifest's or a command needs it."""
    if "/" in path or find_reader_name(path):
        return True
    is_fenced = get_line_contexts(snapshot, document)[1][mention.line - 1].fence_language is not None
    is_argument = is_fenced and is_command_text(snapshot, document, mention.line, mention.column)
    return is_argument and not mention.path.endswith(("/", *SOURCE_SUFFIXES))


def _is_written_for_any_project(
    snapshot: Snapshot, document: Document, mention: PathMention, path: str, old_path: str, new_path: str | None
) -> bool:
    """Skills, subagents and slash commands are often generic, and name the files that they create."""
    is_generic = document.layout in ON_DEMAND_LAYOUTS
    if is_generic and "/" not in path and not path.endswith(SOURCE_SUFFIXES):
        return True
    if new_path:
        return False
    if is_prompt_template(document) and not old_path.endswith(_INSTRUCTION_SUFFIXES):
        return True
    return is_generic and is_creation_order(snapshot, document, mention.line, mention.column)


def check_removed_path(
    snapshot: Snapshot, document: Document, mention: PathMention, path: str, is_listed: bool
) -> PathFinding | None:
    removal = find_removal(snapshot, document, path)
    if removal is None:
        return None
    old_path, change = removal
    new_path = None if "*" in path else _find_destination(snapshot, old_path, change)
    if not new_path and was_extracted(snapshot, change.old_path):
        return None
    # A bare `utils/` rarely means the one inside a tool's hidden directory.
    if "/" not in path and mention.path.endswith("/") and old_path != path and old_path.startswith("."):
        return None
    cause = Cause.from_change(change)
    kind = classify_line(snapshot, document, mention.line, mention.column)
    # A generated file that git saw being renamed is not waiting to be generated.
    is_live = kind == LineKind.CLAIM or (kind == LineKind.GENERATED and change.status == "R")
    # Code is not build output, whatever it is said to write.
    may_be_output = kind == LineKind.GENERATED and not old_path.endswith(SOURCE_SUFFIXES)
    is_live = is_live or (
        not may_be_output and is_untouched_claim(snapshot, document, mention.line, mention.column, cause)
    )
    if not is_live and not _is_finished_deletion(snapshot, document, mention, cause):
        return None
    if _is_written_for_any_project(snapshot, document, mention, path, old_path, new_path):
        return None
    if not new_path and _WORK_FILE.search(old_path) and not old_path.endswith(SOURCE_SUFFIXES):
        return None
    # An entry of a listing, or a whole path, misleads even if it was written after the change.
    is_ordered_file = document.role == Role.ORDERS and "/" in path and path.endswith((".md", *SOURCE_SUFFIXES))
    is_unambiguous = is_ordered_file or old_path in (path, f"{path}.md")
    # A status page tells of recent work, and so names what has just gone.
    is_reference = document.layout not in ON_DEMAND_LAYOUTS and document.role != Role.HOT and is_unambiguous
    is_certain = is_listed or (is_reference and _is_whole_path(snapshot, document, mention, path))
    if not is_certain and not was_written_before(snapshot, document, mention.written, cause):
        return None
    if new_path:
        message = f"{mention.path} has moved to {new_path} {cause.format_phrase()}."
        fix = _plan_fix(snapshot, document, mention, old_path, new_path)
        return mention.create_violation(document, message, fix), [path, old_path], False
    namesake = find_namesake(snapshot, old_path)
    is_beside = namesake and posixpath.dirname(namesake) == posixpath.dirname(old_path)
    remark = f" There is now {namesake}." if is_beside else ""
    violation = mention.create_violation(document, f"{mention.path} was deleted {cause.format_phrase()}.{remark}")
    # Build output that left git is generated again. A directory of notes that left git is missing from every clone.
    is_note_directory = _is_removed_note_directory(snapshot, old_path, change) and old_path == path
    return violation, [path, old_path], is_note_directory


def check_vacated_path(snapshot: Snapshot, document: Document, mention: PathMention, path: str) -> PathFinding | None:
    """Check `path` from the repository's root, although `mention` also fits a path that exists."""
    removal = find_removal(snapshot, document, path)
    if not removal or removal[0] != path or snapshot.get_tree().resolve_symlinks(path) != path:
        return None
    is_older = was_written_before(snapshot, document, mention.written, Cause.from_change(removal[1]))
    return check_removed_path(snapshot, document, mention, path, is_listed=True) if is_older else None


def _is_removed_note_directory(snapshot: Snapshot, old_path: str, change: GitFileChange) -> bool:
    """Return whether `old_path` is, or was in, a directory of memory files that git no longer has."""
    directory = posixpath.dirname(old_path) if change.old_path == old_path else old_path
    is_memory = re.search(r"(?i)(?:^|/)\.?(?:agent-)?memor(?:y|ies)(?:-bank)?/.*\.md$", change.old_path)
    return bool(is_memory) and not snapshot.has_directory(directory)
