"""Checks the paths that git never tracked. Most are examples or another project's, so each needs evidence."""

import posixpath
import re

from memlint.analysis.drift.commands import runs_elsewhere
from memlint.analysis.drift.path_lookup import find_existing_paths, find_namesake, find_removal
from memlint.analysis.drift.path_mentions import PathFinding, PathMention, is_placeholder
from memlint.analysis.drift.scripts import is_script_argument
from memlint.analysis.drift.symbol_mentions import is_in_backticks
from memlint.analysis.historical_text import get_line_contexts, is_claim, is_creation_order, is_specification
from memlint.constants.code_files import SOURCE_SUFFIXES
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.model.records import Document
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.workspace.snapshot import Snapshot

_TRACKED_SUFFIXES = (*SOURCE_SUFFIXES, ".md", "file")
# Git does not track an empty directory, and projects list these before they have a use for them.
_CONVENTIONAL_NAME = compile_lazy_pattern(
    r"(?i)assets|resources|docs|fixtures|static|public|images|data|dist|build|out|bin|index\.\w+|.*\.config\.\w+"
)


def is_own_path(
    snapshot: Snapshot, document: Document, mention: PathMention, path: str, is_listed: bool, real_parents: set[str]
) -> bool:
    """Return whether `mention` must mean a file of this repository.

    `is_listed` says that most entries of its list exist. `real_parents` has the parents of the paths that do.
    """
    if is_specification(document):
        return False
    # A bare `data.json` is often made at run time.
    if is_listed and ("/" in path or path.endswith(SOURCE_SUFFIXES)):
        return True
    if document.layout in ON_DEMAND_LAYOUTS:
        return False
    lines, contexts = get_line_contexts(snapshot, document)
    line = lines[mention.line - 1]
    elided_root = re.search(r"`([\w.-]++)/[\w./-]*\.{3}/$", line[: mention.column - 1][-200:])
    root = elided_root[1] if elided_root else path.rpartition("/")[0].partition("/")[0]
    is_anchored = root and (snapshot.has_directory(root) or posixpath.dirname(path) in real_parents - {""})
    if not is_anchored or not path.endswith(_TRACKED_SUFFIXES) or line.startswith("#"):
        return False
    # In a command or a code sample, a path is mostly a placeholder for the reader's own.
    is_argument = is_in_backticks(line, mention.column) and line[mention.column - 2] == " "
    if is_argument or contexts[mention.line - 1].fence_language is not None or is_script_argument(line, mention.column):
        return False
    is_new = is_creation_order(snapshot, document, mention.line, mention.column)
    return not is_new and not runs_elsewhere(snapshot, document, mention.line)


def check_untracked_path(snapshot: Snapshot, document: Document, mention: PathMention, path: str) -> PathFinding | None:
    """Check a missing path whose parent directory exists."""
    parent, name = posixpath.split(path)
    parents = find_existing_paths(snapshot, parent) if parent else [""]
    is_local = name.startswith(".") or ".local." in name or mention.path.startswith("../")
    if not parents or is_local or is_placeholder(name) or find_removal(snapshot, document, path):
        return None
    is_data = "." in name and not name.endswith(_TRACKED_SUFFIXES)
    if is_data or _CONVENTIONAL_NAME.fullmatch(name) or find_namesake(snapshot, path):
        return None
    has_history = snapshot.history.head and not snapshot.history.shallow
    if not has_history or not is_claim(snapshot, document, mention.line, mention.column):
        return None
    paths = [posixpath.join(directory, name) for directory in parents]
    # An ignore rule may cover only the contents of a directory.
    paths += [f"{path}/file" for path in paths if mention.path.endswith("/")]
    return mention.create_violation(document, f"{mention.path} does not exist, and git never tracked it."), paths, False
