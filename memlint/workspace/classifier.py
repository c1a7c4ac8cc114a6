"""Assigns each memory file its role, from the tables in constants/layouts.py and from the config."""

import posixpath
from functools import cached_property

from memlint.config import Config
from memlint.constants import layouts as tables
from memlint.constants.secrets import BINARY_SUFFIXES
from memlint.constants.sources import PROSE_SUFFIXES
from memlint.git.tree import Tree
from memlint.model.enums import Role
from memlint.model.records import OWN_LAYOUTS, FileClassification
from memlint.util.globs import compile_globs
from memlint.workspace.catalog import Catalog, expand_groups
from memlint.workspace.directory_contexts import DirectoryContext, DirectoryIndex, find_role, to_classification
from memlint.workspace.file_names import normalize_file_name
from memlint.workspace.source_finder import SourceFinder

_ROOT_BOILERPLATE_FILES = tables.BOILERPLATE_FILES - {"readme.md"}
_RECORD_ROLES = (Role.CARD, Role.DEBRIEF, Role.DECISION, Role.JOURNAL)
_TOPIC_LAYOUTS = frozenset(layout.name for layout in tables.LAYOUTS if layout.has_topic_notes)
# `SourceFinder` assigns the other layouts, from more than a directory's context.
_STABLE_LAYOUTS = frozenset({"config", "loop", "orders", "status", *(layout.name for layout in tables.LAYOUTS)})
MIN_REUSED_FILE_COUNT = 50


class Classifier:
    """Classifies the files of `tree`. The results are `classifications`, `layout_roots` and `sampled`."""

    def __init__(self, tree: Tree, config: Config, previous: Catalog | None = None) -> None:
        self._tree, self._config, self._previous = tree, config, previous
        self.context_keys: dict[str, str] = {}  # only of the directories that have enough files to gain by reuse
        self._directories = DirectoryIndex(tree)
        self.layout_roots, self.sampled = self._directories.layout_roots, self._directories.sampled
        self._is_excluded = compile_globs(config.exclude)
        self._role_matchers = [(role, compile_globs(globs)) for role, globs in config.roles.items()]
        self.classifications = self._classify_files()
        self._add_sources()
        self._add_configured_files()
        if config.skips_advisory:
            self.classifications = {
                path: value for path, value in self.classifications.items() if not value.is_advisory
            }

    def _get_reusable_classifications(self, directory: str, context: DirectoryContext) -> dict[str, FileClassification]:
        """Return the previous classifications if they hold for the files in `directory`, and otherwise none."""
        if len(self._directories.files[directory]) < MIN_REUSED_FILE_COUNT:
            return {}
        layout_names = [(layout.name, prefix) for layout, prefix in context.layouts]
        key = self.context_keys[directory] = repr((layout_names, context._replace(layouts=())))
        if self._previous and self._previous.context_keys.get(directory) == key:
            return self._stable_classifications
        return {}

    @cached_property
    def _stable_classifications(self) -> dict[str, FileClassification]:
        groups = self._previous.groups if self._previous else []
        return expand_groups(
            [(value, paths) for value, paths in groups if not value.is_advisory and value.layout in _STABLE_LAYOUTS]
        )

    def _classify_files(self) -> dict[str, FileClassification]:
        has_schema = compile_globs(self._config.schemas) if self._config.schemas else None
        classifications: dict[str, FileClassification] = {}
        for directory, files in list(self._directories.files.items()):
            context = self._directories.get_context(directory)
            reusable = self._get_reusable_classifications(directory, context)
            for path, name in files.items():
                if path in reusable:
                    classifications[path] = reusable[path]
                    continue
                if self._config.exclude and self._is_excluded(path):
                    continue
                result = None if context.is_skipped else _classify_file(path, name, context)
                if result and result.layout == "vault" and not directory and self._directories.has_wiki_beside_code():
                    result = None
                if result and (inactive_role := context.inactive_role or find_role(tables.INACTIVE_FILE_ROLES, name)):
                    result = FileClassification(inactive_role, result.layout)
                configured_role = self._find_configured_role(path)
                if configured_role and not (result and result.role == configured_role):
                    result = FileClassification(configured_role, "config")
                elif not result and has_schema and has_schema(path):
                    result = FileClassification(Role.NOTE, "config")
                if result:
                    classifications[path] = result
        return {path: classifications[path] for path in sorted(classifications)}

    def _add_sources(self) -> None:
        """Add what `SourceFinder` finds. A file that no layout and no key of the config covers is advisory."""
        known = self.classifications
        finder = SourceFinder(self._tree, known, self._is_outside_memory)
        for path, source in finder.find_sources().items():
            if self._is_excluded(path):
                continue
            configured_role = self._find_configured_role(path)
            if configured_role and configured_role != source.role:
                known.setdefault(path, FileClassification(configured_role, "config"))
                continue
            is_advisory = not configured_role and path not in known
            inactive_role = self._find_inactive_role(path) if is_advisory and source.role != Role.ORDERS else None
            if is_advisory and source.role == Role.ORDERS and self._is_archived_project(path):
                inactive_role = Role.ARCHIVE
            known[path] = FileClassification(inactive_role or source.role, source.layout, is_advisory)
        self.sampled |= finder.sampled_paths
        self.layout_roots |= finder.layout_roots

    def _find_configured_role(self, path: str) -> Role | None:
        for role, matches in self._role_matchers:
            if matches(path):
                return role
        return None

    def _is_outside_memory(self, directory: str) -> bool:
        return self._directories.get_context(directory).is_skipped

    def _is_archived_project(self, path: str) -> bool:
        """Return whether an archive holds the agent's directory of `path`. An agent loads `.claude/agents/archive/`."""
        project_directory = posixpath.dirname(f"/{path}").rpartition("/.")[0].lstrip("/")
        return self._directories.get_context(project_directory).inactive_role == Role.ARCHIVE

    def _find_inactive_role(self, path: str) -> Role | None:
        *directory_names, name = normalize_file_name(path).split("/")
        roles = (find_role(tables.INACTIVE_DIRECTORY_ROLES, directory_name) for directory_name in directory_names)
        return next(filter(None, roles), None) or find_role(tables.INACTIVE_FILE_ROLES, name)

    def _add_configured_files(self) -> None:
        """Add the files under [roles] that are neither Markdown nor JSON."""
        paths = self._tree.files.keys() - self.classifications.keys() if self._config.roles else ()
        for role, globs in self._config.roles.items():
            name_globs = [glob for glob in globs if not glob.rstrip("/").endswith(("*", "/."))]
            for path in sorted(filter(compile_globs(globs), paths)):
                if self._is_excluded(path) or path.lower().endswith(BINARY_SUFFIXES):
                    continue
                # A glob for a whole directory also matches its scripts and data.
                is_named = any(_names_file(glob, path) for glob in name_globs)
                if is_named or path.lower().endswith(PROSE_SUFFIXES):
                    self.classifications.setdefault(path, FileClassification(role, "config", not is_named))


def _names_file(glob: str, path: str) -> bool:
    """Return whether `glob` matches `path` itself, and not only a directory above it."""
    matches = compile_globs([glob])
    return matches(path) and not matches(posixpath.dirname(path))


def _classify_uppercase_name(path: str, name: str, context: DirectoryContext) -> FileClassification | None:
    classification = to_classification(tables.UPPERCASE_FILE_ROLES.get(name))
    if not classification or "/" not in path or posixpath.basename(path).rpartition(".")[0].isupper():
        return classification
    if classification.role == Role.ORDERS or context.note_layout in _TOPIC_LAYOUTS:
        return None  # In a wiki, claude.md is a note about Claude.
    return classification if context.allows_generic_names else None


def _classify_by_layout(name: str, context: DirectoryContext) -> FileClassification | None:
    for layout, prefix in context.layouts:
        if layout.roles and (role := find_role(layout.roles, prefix + name)):
            return FileClassification(role, layout.name)
    return None


def _classify_file(path: str, name: str, context: DirectoryContext) -> FileClassification | None:
    """Classify the file at `path`, whose normalized name is `name`, without the config."""
    if name in tables.FILE_ROLES:
        return to_classification(tables.FILE_ROLES[name])
    by_name = _classify_uppercase_name(path, name, context)
    if by_name and by_name.role == Role.ORDERS:
        return by_name
    by_layout = _classify_by_layout(name, context)
    if name.endswith(".json"):
        return by_layout
    by_location = by_layout if by_layout and by_layout.layout in OWN_LAYOUTS else context.classification or by_layout
    if by_location and name in tables.FRONT_PAGES and by_location.role in _RECORD_ROLES:
        return FileClassification(Role.NOTE, "front page")
    if by_location or by_name:
        return by_location or by_name
    is_in_root = "/" not in path
    if name in tables.CONTEXTUAL_FILE_ROLES and (is_in_root or context.allows_generic_names):
        return to_classification(tables.CONTEXTUAL_FILE_ROLES[name])
    if not context.note_layout or (is_in_root and name in _ROOT_BOILERPLATE_FILES):
        return None
    return FileClassification(Role.NOTE, context.note_layout)
