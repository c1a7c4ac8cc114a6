"""Files that git ignores: those on disk, and those that a CI clone knows only by their ignore patterns."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import translate
from pathlib import Path

from pathspec import GitIgnoreSpec

from memlint.git.tree import Tree
from memlint.workspace.snapshot import Snapshot
from site_plugin.chart.note_patterns import NotePatternClassifier


def _read_local_patterns(tree: Tree) -> Iterator[str]:
    """Yield the user's global ignore patterns, then those of the clone."""
    if not tree.git:
        return
    default_path = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git", "ignore")
    global_path = tree.git.run_command("config", "--path", "--default", default_path, "core.excludesFile")
    for path in (global_path, tree.git.run_command("rev-parse", "--git-path", "info/exclude")):
        with suppress(OSError):
            yield from Path(tree.root, path.rstrip("\n")).read_text("utf-8-sig", "replace").splitlines()


def _compile_patterns(patterns: list[str]) -> GitIgnoreSpec:
    spec = GitIgnoreSpec([])
    for pattern in patterns:
        with suppress(ValueError):  # git skips an invalid pattern.
            spec += GitIgnoreSpec.from_lines([pattern.lower()])
    return spec


class IgnoredFiles:
    """Matches in process, so that render workers need no git. Letter case is ignored, as in link resolution."""

    def __init__(self, snapshot: Snapshot, is_shared: bool) -> None:
        self._tree = snapshot.tree
        patterns = {"": list(_read_local_patterns(snapshot.tree))}
        self._note_patterns: list[tuple[str, str]] = []  # each with the directory of its ignore file
        classifier = self._classifier = NotePatternClassifier(snapshot, is_shared)
        for path in snapshot.tree.files:
            if posixpath.basename(path) == ".gitignore":
                lines = snapshot.read_raw_text(path).splitlines()
                prefix = path.removesuffix(".gitignore").lower()
                patterns.setdefault(prefix, []).extend(lines)
                self._note_patterns += [(prefix, line) for line in lines if classifier.can_hide_notes(prefix, line)]
        self.has_patterns = any(line.strip() and line[0] != "#" for lines in patterns.values() for line in lines)
        # The deepest ignore file takes precedence.
        self._specs = [(prefix, _compile_patterns(patterns[prefix])) for prefix in sorted(patterns, reverse=True)]
        names = (
            line.strip().rpartition("/")[2] for lines in patterns.values() for line in lines if line[:1] not in "#!"
        )
        specific_names = [name for name in names if re.search(r"[^\W_]", name.removesuffix(".md"))]
        self._file_name_pattern = re.compile("|".join(map(translate, specific_names)) or "(?!)", re.IGNORECASE)

    def _matches_pattern(self, path: str) -> bool:
        for prefix, spec in self._specs:
            if path.startswith(prefix) and path != prefix:
                is_ignored = spec.check_file(path.removeprefix(prefix)).include
                if is_ignored is not None:
                    return is_ignored
        return False

    def find_ignored_root(self, path: str) -> str | None:
        """Return the topmost ignored directory of `path` (with a final slash), or `path` if ignored, or None."""
        path = path.lower()
        directories = [path[: slash.end()] for slash in re.finditer("/", path)]
        return next(filter(self._matches_pattern, [*directories, path]), None)

    def is_private_path(self, path: str) -> bool:
        """Return whether `path` is ignored, other than as part of a build or dependency directory."""
        root = self.find_ignored_root(path)
        if root is None:
            return False
        return not (root.endswith("/") and self._classifier.is_generated(root, is_note=path.lower().endswith(".md")))

    def matches_file_name(self, file_name: str) -> bool:
        """Return whether a pattern singles out `file_name` in any directory, as `private/lab-*.md` does."""
        return bool(self._file_name_pattern.match(file_name))

    def has_absent_notes(self, untracked_paths: Iterable[str]) -> bool:
        """Return whether a committed pattern can hide notes and matches none of the notes in `untracked_paths`.

        The notes are then on another machine, and their names are unknown.
        """
        note_paths = [path.lower() for path in untracked_paths if path.lower().endswith(".md")]
        for prefix, pattern in self._note_patterns:
            spec = _compile_patterns([pattern])
            if not any(spec.match_file(path.removeprefix(prefix)) for path in note_paths if path.startswith(prefix)):
                return True
        return False

    def list_untracked(self) -> Iterator[str]:
        """Yield the ignored files on disk, outside build and dependency directories."""
        if not self._tree.git:
            return  # The tree lists every file.
        listing = self._tree.git.run_command(
            "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
        )
        for entry in listing.split("\0")[:-1]:
            if not entry.endswith("/"):
                yield entry
            elif not self._classifier.is_generated(entry):
                yield from self._walk_directory(entry)

    def _walk_directory(self, top_directory: str) -> Iterator[str]:
        for directory, subdirectories, file_names in Path(self._tree.root, top_directory).walk():
            subdirectories[:] = {*subdirectories} - {".git", "node_modules", ".venv", "site-packages"}
            prefix = directory.relative_to(self._tree.root).as_posix()
            yield from (f"{prefix}/{name}" for name in file_names)
