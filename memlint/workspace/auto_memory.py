"""Locates and reads a project's Claude Code auto-memory, and a `.remember/` that git ignores."""

import json
import os
import re
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from memlint.constants.layouts import MOUNT_DIRECTORY
from memlint.git.project_root import ProjectRoot
from memlint.git.tree import Tree, read_work_tree

if TYPE_CHECKING:  # The post-edit hook locates the directory before it knows whether it needs a snapshot.
    from memlint.workspace.snapshot import Snapshot

REMEMBER_DIRECTORY = ".remember"
MAX_FILE_COUNT = 5000
_MAX_PROJECT_NAME_LENGTH = 200  # Claude Code cuts a longer name here, and appends a hash


class MountedAutoMemory(NamedTuple):
    """`snapshot` has the repository, and the private files as overlays. No write may be planned on it."""

    snapshot: Snapshot
    directory: str  # empty if the project has only `ignored_paths`
    ignored_paths: frozenset[str] = frozenset()  # those of `.remember/`, which are mounted where they are

    @property
    def paths(self) -> list[str]:
        """The snapshot's paths of the auto-memory files."""
        return [path for path in self.snapshot.documents if self.has_path(path)]

    def has_path(self, path: str) -> bool:
        return path.startswith(f"{MOUNT_DIRECTORY}/") or path in self.ignored_paths

    def expand_paths(self, text: str) -> str:
        """Return `text`, a path or a message, with the real directory in place of `MOUNT_DIRECTORY`.

        An ignored path becomes absolute, which is how every consumer tells a private file.
        """
        if text in self.ignored_paths:
            return os.path.join(self.snapshot.tree.root, text)
        return text.replace(MOUNT_DIRECTORY, self.directory)

    def get_mounted_path(self, real_path: str) -> str:
        """Return the snapshot's path of `real_path`, the inverse of `expand_paths`."""
        if self.directory and real_path.startswith(f"{self.directory}/"):
            return MOUNT_DIRECTORY + real_path.removeprefix(self.directory)
        return real_path.removeprefix(os.path.join(self.snapshot.tree.root, ""))


def get_claude_directory() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def encode_project_path(path: str) -> str:
    """Return the start of the name of the directory in which Claude Code stores the data of the project `path`."""
    return re.sub(r"[^A-Za-z0-9]", "-", path)[:_MAX_PROJECT_NAME_LENGTH]


def _read_configured_directory(top: str) -> str | None:
    settings_paths = (f"{top}/.claude/settings.local.json", f"{top}/.claude/settings.json")
    for path in filter(os.path.isfile, (*settings_paths, f"{get_claude_directory()}/settings.json")):
        # Claude Code reports invalid settings itself.
        with suppress(OSError, ValueError, RecursionError), open(path, encoding="utf-8-sig") as file:
            settings = json.load(file)
            value = settings.get("autoMemoryDirectory") if isinstance(settings, dict) else None
            if isinstance(value, str) and os.path.isabs(directory := os.path.expanduser(value)):
                return directory
    return None


def _list_default_directories(project_root: ProjectRoot) -> list[str]:
    root, git = project_root
    if git:  # All work trees share the auto-memory of the main one.
        parent_directory, name = os.path.split(git.get_common_directory())
        root = parent_directory if name == ".git" else os.path.realpath(git.repository.top)
    projects_directory, name = os.path.join(get_claude_directory(), "projects"), encode_project_path(root)
    names = [*filter(None, [os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")]), name]
    if len(root) > _MAX_PROJECT_NAME_LENGTH and os.path.isdir(projects_directory):
        hashed_names = [other for other in os.listdir(projects_directory) if other.startswith(name)]
        names += hashed_names if len(hashed_names) == 1 else []
    return [os.path.join(projects_directory, name, "memory") for name in names]


def find_auto_memory_directory(project_root: ProjectRoot) -> str | None:
    """Return the real path of the project's auto-memory, or None if it has none outside `project_root`."""
    root, git = project_root
    if configured_directory := _read_configured_directory(git.repository.top if git else root):
        # A cloned repository's settings could name any directory, so it must look like an auto-memory.
        directories = [configured_directory] if os.path.isfile(f"{configured_directory}/MEMORY.md") else []
    else:
        directories = _list_default_directories(project_root)
    directory = next(map(os.path.realpath, filter(os.path.isdir, directories)), None)
    if directory and f"{directory}{os.sep}".startswith(os.path.join(root, "")):
        relative_path = os.path.relpath(directory, root).replace(os.sep, "/")
        return directory if git and git.filter_ignored([f"{relative_path}/"]) else None
    return directory


def list_ignored_remember_paths(project_root: ProjectRoot) -> list[str]:
    """Return the untracked Markdown files of `.remember/` that git ignores, relative to the project root."""
    root, git = project_root
    if not git or not os.path.isdir(os.path.join(root, REMEMBER_DIRECTORY)):
        return []
    pathspec = f":(glob){REMEMBER_DIRECTORY}/*.md"
    paths = git.run_command("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", pathspec).split(
        "\0"
    )[:-1]
    return [path for path in paths[:MAX_FILE_COUNT] if not os.path.islink(os.path.join(root, path))]


def _read_contents(tree: Tree, paths: list[str]) -> dict[str, bytes]:
    # A file that cannot be opened is mounted as invalid UTF-8, so that the `unreadable` rule names it.
    contents = zip(paths, tree.read_files(paths), strict=True)
    return {path: content if isinstance(content, bytes) else b"\xff" for path, content in contents}


def _read_auto_memory(directory: str) -> dict[str, bytes]:
    tree = read_work_tree(directory, None)
    paths = list(islice(sorted(tree.files.keys() - tree.symlinks), MAX_FILE_COUNT))
    if not any(path.endswith(".md") for path in paths):
        return {}
    return {f"{MOUNT_DIRECTORY}/{path}": content for path, content in _read_contents(tree, paths).items()}


def mount_auto_memory(snapshot: Snapshot) -> MountedAutoMemory | None:
    """Return `snapshot` with the auto-memory and an ignored `.remember/` added, or None if neither has Markdown."""
    project_root = ProjectRoot(snapshot.tree.root, snapshot.tree.git)
    directory, ignored_paths = find_auto_memory_directory(project_root), list_ignored_remember_paths(project_root)
    overlays = _read_auto_memory(directory) if directory else {}
    if ignored_paths:
        overlays |= _read_contents(Tree(project_root.root, None, "disk"), ignored_paths)
    if not overlays:
        return None
    return MountedAutoMemory(snapshot.with_overlays(overlays), directory or "", frozenset(ignored_paths))
