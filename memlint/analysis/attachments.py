"""Finds non-memory files in memory directories, such as JSON state, logs and scripts, to scan for secrets."""

import posixpath
from functools import cache

from memlint.constants import layouts
from memlint.constants.secrets import BINARY_SUFFIXES
from memlint.git.project_root import CONFIG_FILE
from memlint.model.enums import Role
from memlint.model.records import Document, FileClassification
from memlint.util.dependencies import FILE_NAMES
from memlint.util.globs import compile_globs
from memlint.workspace.file_names import normalize_file_name
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

# The parser reads nothing but secrets from a template.
_ATTACHMENT = FileClassification(Role.TEMPLATE, "attachment")
_STANDARD_DIRECTORIES = ("memory", "journal", "daily", "debriefs")
_RECORD_ROLES = (Role.NOTE, Role.INDEX, Role.JOURNAL, Role.DAILY, Role.CARD, Role.CAPTURES, Role.DEBRIEF, Role.DECISION)


def _find_memory_directories(snapshot: Snapshot) -> tuple[set[str], set[str]]:
    """Return the directories that count with their subdirectories, and those of which only the own files count."""
    recursive_directories = {
        root
        for layout in layouts.LAYOUTS
        for root in snapshot.layout_roots.get(layout.name, ())
        if layout.notes and (root or layout.name != "registry")
    }
    # A vault at the root of a code repo does not make the code memory. Its notes' directories are added below.
    root_names = (normalize_file_name(path) for path in snapshot.get_tree(FILE_NAMES).files if "/" not in path)
    if "" in snapshot.layout_roots.get("vault", ()) and not layouts.MANIFESTS.isdisjoint(root_names):
        recursive_directories.discard("")
    recursive_directories |= {
        posixpath.join(root, name)
        for layout_name in ("chart", "gardener", "openclaw")
        for root in snapshot.layout_roots.get(layout_name, ())
        for name in _STANDARD_DIRECTORIES
    }
    flat_directories = {
        root for layout_name in ("openclaw", "registry") for root in snapshot.layout_roots.get(layout_name, ())
    }
    for path in snapshot.get_paths_by_role(*_RECORD_ROLES):
        directory, _, name = path.rpartition("/")
        if (directory and directory in recursive_directories) or snapshot.documents.is_advisory(path):
            continue
        # A file that is memory by its name alone may stand beside code.
        if (
            normalize_file_name(name) in layouts.CONTEXTUAL_FILE_ROLES
            or normalize_file_name(name) in layouts.UPPERCASE_FILE_ROLES
        ):
            continue
        (recursive_directories if directory else flat_directories).add(directory)
    return recursive_directories, flat_directories


@memoized
def parse_attachments(snapshot: Snapshot) -> list[Document]:
    """Parse each text file that is in a memory directory, has no role and is not excluded."""
    tree, is_excluded = snapshot.get_tree(FILE_NAMES), compile_globs(snapshot.config.exclude)
    recursive_directories, flat_directories = _find_memory_directories(snapshot)

    @cache
    def is_memory_directory(directory: str) -> bool:
        ancestor, is_inside = directory, directory in flat_directories or "" in recursive_directories
        while ancestor:
            parent, _, name = ancestor.rpartition("/")
            if normalize_file_name(name) in layouts.VENDORED_DIRECTORIES or f"{ancestor}/{CONFIG_FILE}" in tree.files:
                return False
            is_inside = is_inside or ancestor in recursive_directories
            ancestor = parent
        return is_inside

    paths = [
        path
        for path in tree.files.keys() - set(snapshot.documents) - tree.symlinks
        if is_memory_directory(path.rpartition("/")[0])
        and not path.lower().endswith(BINARY_SUFFIXES)
        and not is_excluded(path)
    ]
    return snapshot.documents.parse_as(sorted(paths), _ATTACHMENT)
