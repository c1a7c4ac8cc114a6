"""Decides which ignore patterns can hide notes from a clone, which has only the patterns to judge by."""

import posixpath
import re
from functools import cached_property

from memlint.constants.layouts import CODE_SUFFIXES
from memlint.model.enums import Role
from memlint.util.paths import get_parent_directories
from memlint.workspace.snapshot import Snapshot

# Only a tool writes under these names, so nobody keeps a private note there. A note in the trash is a deleted one.
_TOOL_NAME = re.compile(
    r"node_modules|bower_components|jspm_packages|web_modules|site-packages|deriveddata|xcuserdata|__\w+__|htmlcov"
    r"|\.?venv[\d.]*|\.env[\d.]*|\.(?:tox|nox|eggs|next|nuxt|output|svelte-kit|astro|turbo|yarn|gradle|terraform)"
    r"|\.(?:docusaurus|hypothesis|ipynb_checkpoints|idea|vscode|vs|obsidian|memlint|git|smart-env|trash(?:es)?)"
    r"|\.[\w*]+[_-]cache|.*\.(?:egg-info|xcodeproj|xcworkspace)"
    r"|(?:cmake-build|bazel|build|dist)-(?:debug|release|out|bin|ssr)"
    r"|storybook-static|playwright-report|test-results|\$recycle\.bin"
    r"|\.(?:ds_store|coverage|envrc|python-version|eslintcache)\*?|\.env(?:\*|\..*)|\._\*|.*~|~.*|\\#.*"
)
# Tools generate these, but a person may also pick such a name.
_BUILD_NAME = re.compile(
    r"[._]?(?:build|dist|out|target|bin|obj|site|public|coverage|generated|gen|vendor|deps|lib(?:64)?|cache)"
    r"|pods|env[\d.]*"
)
# Hidden files, media, and the other entries of the usual .gitignore templates.
_NON_NOTE_NAME = re.compile(
    r"\..*|\*\.(?!md$|markdown$|\*$).+|_?(?:logs?|te?mp|trash(?:es)?)|.*[_-]cache"
    r"|_?(?:assets|attachments|images|img|downloads)|(?:develop-)?eggs|parts|sdist|var|(?:python-)?wheels|manifest"
    r"|cover|instance|profile_default|celerybeat-schedule|cython_debug|v?env\.bak|pids|lib-cov|typings"
    r"|debug|release|x64|x86"
)
_NON_NOTE_FILE = re.compile(r".+\.(?!md$|markdown$|\*$)([^. ]+)")
# These names hold notes even when they are hidden, or lie among code.
_NOTE_DIRECTORY = re.compile(
    r"[._]?(?:(?:agent-)?memor(?:y|ies)(?:[_-](?:bank|local))?|remember|notes|private|personal|journal|decisions"
    r"|drafts?|scratch(?:pad)?)"
)
_CASE_CLASS = re.compile(r"\[(\w)\1\]")  # what [Bb] is in lower case


def _list_prefixes(segments: list[str]) -> list[str]:
    return ["/".join(segments[: index + 1]) for index in range(len(segments))]


class NotePatternClassifier:
    """With `is_shared`, others can read the chart, so a pattern that is merely unlikely to hide notes counts too."""

    def __init__(self, snapshot: Snapshot, is_shared: bool) -> None:
        self._snapshot, self._is_shared = snapshot, is_shared

    @cached_property
    def _note_directories(self) -> set[str]:
        """The directories below the root that directly hold memory. Standing orders also lie among code."""
        classifications = self._snapshot.classifications
        paths = (path for path, classification in classifications.items() if classification.role != Role.ORDERS)
        return {posixpath.dirname(path).lower() for path in paths} - {""}

    @cached_property
    def _memory_ancestors(self) -> set[str]:
        """The ancestors of `_note_directories`, except hidden ones: .claude is not memory, as .claude/memory is."""
        ancestors = get_parent_directories(self._note_directories)
        return {path for path in ancestors if not posixpath.basename(path).startswith(".")}

    @cached_property
    def _code_directories(self) -> set[str]:
        paths = (path.lower() for path in self._snapshot.tree.files if path.endswith(CODE_SUFFIXES))
        return get_parent_directories(paths) - get_parent_directories(self._note_directories)

    def _is_in_memory(self, segments: list[str]) -> bool:
        """Return whether the path of `segments` is a directory of notes, or lies below one."""
        is_named_for_notes = any(map(_NOTE_DIRECTORY.fullmatch, segments))
        return is_named_for_notes or not self._note_directories.isdisjoint(_list_prefixes(segments))

    def is_generated(self, directory: str, is_note: bool = False) -> bool:
        """Return whether a file in the ignored `directory` is a tool's output, which is ignored to save space."""
        segments = directory.lower().strip("/").split("/")
        if _TOOL_NAME.fullmatch(segments[-1]):
            return True
        if is_note and self._is_shared:
            return False
        return bool(_BUILD_NAME.fullmatch(segments[-1])) and not self._is_in_memory(segments)

    def can_hide_notes(self, prefix: str, line: str) -> bool:
        """Return whether `line` of the ignore file in the directory `prefix` can match notes that it does not name."""
        pattern = _CASE_CLASS.sub(r"\1", line.strip().lower())
        if not pattern or pattern[0] in "#!":
            return False
        segments = (prefix + pattern.strip("/")).split("/")
        name = segments[-1]
        if name.endswith(".md") and name != "*.md":
            return False  # `IgnoredFiles.matches_file_name` covers these.
        if any(map(_TOOL_NAME.fullmatch, segments)):
            return False
        if not pattern.endswith("/") and (file_match := _NON_NOTE_FILE.fullmatch(name)):
            return bool(_NOTE_DIRECTORY.fullmatch(file_match[1]))  # as in health.private
        if self._is_shared or self._is_in_memory(segments):
            return True
        paths = _list_prefixes(segments)
        # A directory above the notes, such as docs/public, is judged by what it holds and not by its name.
        names = (segment for segment, path in zip(segments, paths, strict=True) if path not in self._memory_ancestors)
        if any(_BUILD_NAME.fullmatch(segment) or _NON_NOTE_NAME.fullmatch(segment) for segment in names):
            return False
        # Without an inner slash, a pattern matches at any depth below `prefix`.
        is_anchored = "/" in pattern.rstrip("/")
        return self._code_directories.isdisjoint(paths if is_anchored else paths[:-1])
