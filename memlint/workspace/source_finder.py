"""Finds the memory that the layouts leave out, from the tables in constants/sources.py."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache

from memlint.constants import layouts, sources
from memlint.git.tree import Tree
from memlint.model.enums import Role
from memlint.model.records import FileClassification
from memlint.parsing.encoding import compile_lazy_pattern, normalize_text
from memlint.workspace.file_names import normalize_file_name

# In an agent's own directory, security.md is a rule like any other.
_NON_RULE_FILES = layouts.BOILERPLATE_FILES - {"security.md", "contributing.md"}
_MAX_SAMPLED_BYTES = 200_000
_MAX_SAMPLED_DIRECTORIES = 30
_RULE_DIRECTORIES = (".clinerules/", ".cline/rules/", ".windsurf/rules/", ".devin/rules/", ".kiro/steering/")
_OWN_LAYOUTS = ("config", "memory-bank")  # these chose the file, or its directory
_MENTIONED_PATH = compile_lazy_pattern(r"(?<![\w./:@-])[\w./-]{1,300}\.md\b")
_LETTA_DIRECTORY = compile_lazy_pattern(r"/\.letta/agents/[^/]+/memory$")


@cache
def _compile_sources() -> re.Pattern[str]:
    rows = (
        f"{'^' if source.is_root_only else ''}(?P<row{index}>{source.pattern})"
        for index, source in enumerate(sources.SOURCES)
    )
    return re.compile(f"(?:^|(?<=/))(?:{'|'.join(rows)})$")


def is_generated_directory(name: str) -> bool:
    """Return whether the normalized directory `name` is one that tools write their output to."""
    return bool(re.fullmatch(sources.GENERATED_DIRECTORY, name))


class SourceFinder:
    """`known` holds the layouts' classifications, and `is_skipped` tells the directories that hold no memory."""

    def __init__(self, tree: Tree, known: Mapping[str, FileClassification], is_skipped: Callable[[str], bool]) -> None:
        self._tree, self._known, self._is_skipped = tree, known, is_skipped
        self._texts: dict[str, str] = {}
        self.layout_roots: dict[str, list[str]] = {}
        self._candidates = sorted(
            path for path in tree.files.keys() - known.keys() if path.lower().endswith(sources.SOURCE_SUFFIXES)
        )

    @property
    def sampled_paths(self) -> set[str]:
        return set(self._texts)

    def find_sources(self) -> dict[str, FileClassification]:
        """Return the files that `known` lacks, and those of `known` that another agent reads in its own way."""
        found = {path: value for path in self._candidates if (value := self._classify_by_path(path))}
        found |= dict(self._iter_rules_among_notes())
        found |= dict(self._iter_hermes_files()) | dict(self._iter_letta_files())
        remaining_paths = {path for path in self._candidates if path not in found and self._is_document(path)}
        found |= dict.fromkeys(self._iter_basic_memory(remaining_paths), FileClassification(Role.NOTE, "basic-memory"))
        if remaining_paths := remaining_paths - found.keys():
            orders_paths = [
                path
                for path, value in (*self._known.items(), *found.items())
                if value.role == Role.ORDERS and value.layout not in sources.ON_DEMAND_LAYOUTS
            ]
            referenced_paths = self._find_referenced_paths(orders_paths, remaining_paths)
            found |= dict.fromkeys(referenced_paths, FileClassification(Role.NOTE, "referenced"))
        return found

    def _read_text(self, path: str) -> str:
        if path not in self._tree.files:
            return ""
        if path not in self._texts:
            [content] = self._tree.read_files([path])
            data = content[:_MAX_SAMPLED_BYTES] if isinstance(content, bytes) else b""
            self._texts[path] = normalize_text(data.decode("utf-8-sig", "ignore"))
        return self._texts[path]

    def _is_document(self, path: str) -> bool:
        directory, _, name = path.rpartition("/")
        is_named_like_note = name.endswith(".md") and normalize_file_name(name) not in layouts.BOILERPLATE_FILES
        return is_named_like_note and not self._is_skipped(directory)

    def _classify_by_path(self, path: str) -> FileClassification | None:
        name = normalize_file_name(path)
        match = _compile_sources().search(name)
        if not match or not match.lastgroup or posixpath.basename(name) in _NON_RULE_FILES:
            return None
        if self._is_skipped(path[: match.start()].rstrip("/")):
            return None
        if not layouts.VENDORED_DIRECTORIES.isdisjoint(name.split("/")):
            return None
        source = sources.SOURCES[int(match.lastgroup.removeprefix("row"))]
        if source.layout == "skills" and self._is_installed_skill(posixpath.dirname(path)):
            return None
        return FileClassification(Role(source.role), source.layout)

    def _is_installed_skill(self, directory: str) -> bool:
        """Return whether the skill in `directory` is a third party's, which says nothing about this repository."""
        if posixpath.basename(directory).startswith(sources.OWN_SKILL_PREFIX):
            return True
        if any(f"{directory}/{marker}" in self._tree.files for marker in sources.INSTALLED_SKILL_MARKERS):
            return True
        lock_key = re.compile(rf'"{re.escape(posixpath.basename(directory))}"\s*:')
        if f"{directory}/SKILL.md" not in self._tree.files:
            return False
        if any(lock_key.search(self._read_text(path)) for path in sources.SKILL_LOCK_FILES):
            return True
        return bool(re.match(sources.INSTALLED_SKILL_TEXT, self._read_text(f"{directory}/SKILL.md")))

    def _iter_rules_among_notes(self) -> Iterator[tuple[str, FileClassification]]:
        """Yield the rule files that are notes only because a layout takes all Markdown below its root."""
        if not any(directory.removesuffix("/") in self._tree.directories for directory in _RULE_DIRECTORIES):
            return
        for path, known in self._known.items():
            if path.startswith(_RULE_DIRECTORIES) and known.role == Role.NOTE and known.layout not in _OWN_LAYOUTS:
                source = self._classify_by_path(path)
                if source and source.role == Role.ORDERS:
                    yield path, source

    def _iter_hermes_files(self) -> Iterator[tuple[str, FileClassification]]:
        for directory in sorted(name for name in self._tree.directories if f"/{name}".endswith("/memories")):
            home = posixpath.dirname(directory)
            paths = [path for name in ("MEMORY.md", "USER.md") if (path := f"{directory}/{name}") in self._tree.files]
            if not paths or self._is_skipped(directory):
                continue
            soul_path = posixpath.join(home, "SOUL.md")
            is_home = soul_path in self._tree.files or f"{self._tree.root}/{home}".rstrip("/").endswith(".hermes")
            if not is_home and not any("\n§\n" in self._read_text(path) for path in paths):
                continue
            self.layout_roots.setdefault("hermes", []).append(home)
            yield from ((path, FileClassification(Role.HOT, "hermes")) for path in paths)
            if soul_path in self._tree.files:
                yield soul_path, FileClassification(Role.ORDERS, "hermes")

    def _iter_letta_files(self) -> Iterator[tuple[str, FileClassification]]:
        files = self._tree.files
        has_marker = ".memfs.config.json" in files or "system/persona.md" in files
        if not has_marker and not _LETTA_DIRECTORY.search(str(self._tree.root).replace("\\", "/")):
            return
        self.layout_roots["letta"] = [""]
        for path in files:
            known = self._known.get(path)
            if re.fullmatch(r"skills/[^/]+/SKILL\.md", path) and not self._is_installed_skill(posixpath.dirname(path)):
                yield path, FileClassification(Role.ORDERS, "skills")
                continue
            is_note = known.role in (Role.NOTE, Role.INDEX) if known else path.startswith(("system/", "reference/"))
            if is_note and path.endswith(".md") and not (known and known.layout == "config"):
                is_index = posixpath.basename(path) == "MEMORY.md"
                yield path, FileClassification(Role.INDEX if is_index else Role.NOTE, "letta")

    def _iter_basic_memory(self, paths: set[str]) -> Iterator[str]:
        """Yield the `paths` in each top-level directory whose first note has basic-memory's front matter."""
        by_directory: dict[str, list[str]] = {}
        for path in sorted(paths):
            if "/" in path:
                by_directory.setdefault(path.partition("/")[0], []).append(path)
        for note_paths in list(by_directory.values())[:_MAX_SAMPLED_DIRECTORIES]:
            if re.match(sources.BASIC_MEMORY_TEXT, self._read_text(note_paths[0])):
                yield from note_paths

    def _find_referenced_paths(self, orders_paths: list[str], paths: set[str]) -> set[str]:
        """Return those of `paths` that one of `orders_paths` sends the agent to."""
        referenced_paths, disclaimed_paths = set(), set()
        for orders_path in orders_paths:
            text = self._read_text(self._tree.resolve_symlinks(orders_path) or orders_path)
            for line in (line for line in text.split("\n") if ".md" in line):
                mentioned_paths = paths.intersection(
                    posixpath.normpath(posixpath.join(base, mention))
                    for mention in _MENTIONED_PATH.findall(line.replace("(mdc:", "("))
                    for base in (posixpath.dirname(orders_path), "")
                )
                prose = _MENTIONED_PATH.sub("", line)
                if mentioned_paths and re.search(sources.REFERENCE_DISCLAIMER, prose):
                    disclaimed_paths |= mentioned_paths
                elif mentioned_paths and re.search(sources.REFERENCE_CUE, prose):
                    referenced_paths |= mentioned_paths
        return set(filter(_describes_present, referenced_paths - disclaimed_paths))


def _describes_present(path: str) -> bool:
    name = normalize_file_name(path)
    return not re.search(sources.UNREFERENCED_PATH, name) and not any(map(is_generated_directory, name.split("/")[:-1]))
