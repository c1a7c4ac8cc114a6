"""The files that must not be published or named, and the detection of references to them."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from urllib.parse import unquote

from memlint.analysis.link_resolver import LinkTarget, get_link_targets, get_resolver
from memlint.analysis.private_markers import find_private_paths
from memlint.analysis.redirects import get_redirect_map
from memlint.constants.keywords import RELATION_KEYS
from memlint.editing.links import find_former_path
from memlint.model.enums import LinkKind, Role
from memlint.model.records import Document, FileClassification, Link
from memlint.parsing.document import parse_document
from memlint.parsing.encoding import replace_surrogates
from memlint.parsing.secrets import mask_secrets
from memlint.util.globs import compile_globs
from memlint.util.link_names import normalize_link_name
from memlint.util.paths import get_parent_directories
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.tags import iter_aliases
from site_plugin.chart.exclusion_globs import validate_exclusion_globs
from site_plugin.chart.ignored_files import IgnoredFiles
from site_plugin.chart.name_index import NameIndex, normalize_name

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg")
# Files that people write or collect. An ignored file of any other type is taken for a tool's output or settings.
_CONTENT_SUFFIXES = (
    *(".md", ".markdown", ".mdx", ".txt", ".org", ".canvas", ".pdf", ".rtf", ".doc", ".docx", ".odt", ".pptx", ".eml"),
    *(".csv", ".tsv", ".xls", ".xlsx", ".json", ".jsonl", ".heic", ".tif", ".tiff", ".mp3", ".m4a", ".mp4", ".mov"),
    *IMAGE_SUFFIXES,
)
_FRONT_MATTER_BYTES = 4096
_MAX_VALUE_LENGTH = 300
_SUFFIX = re.compile(r"\.[a-zA-Z]\w{0,7}$")
_LOCATION = re.compile(r"#.*|:\d+(?:[-:]\d+)*$")
_URL = re.compile(r"(?i)[a-z][a-z\d+.-]*://")
_FORGE_PATH = re.compile(r"/(?:blob|edit|raw|src/branch)/[^/]+/(.+)")
_ENV_FILE = re.compile(r"(?i)(?:^|/)\.env|\.env$")
# A name in upper case, such as TODO.md, is a convention and reveals nothing.
_NOTE_NAME = re.compile(r"(?![A-Z_]+\.)[^/]+\.md")
_RELATION_KEY = re.compile(rf"(?i)(?:{RELATION_KEYS})s?(?:[_-]\w+)?")
_RECORD_ID = re.compile(r"[A-Za-z]{0,5}[-#]?[\d.-]+")
_WORD = re.compile(r"[^\W_]+")


@lru_cache(maxsize=1024)  # The keys of front matter, and many of its values, recur in every note.
def mask_raw_text(text: str) -> str:
    """Mask secrets in `text` that parsing did not mask: a file name, or a value with its escapes decoded."""
    return mask_secrets(replace_surrogates(text))


def _read_aliases(root: str, path: str) -> list[str]:
    """Return the names in the front matter of `path`, a note that the model has not read."""
    full_path = Path(root, path)
    if not path.lower().endswith(".md") or not os.path.isfile(full_path):
        return []
    with suppress(OSError), full_path.open("rb") as file:
        header = file.read(_FRONT_MATTER_BYTES).decode("utf-8-sig", "ignore")
        if header.startswith("---"):
            return list(iter_aliases(parse_document(path, FileClassification(Role.NOTE, ""), header.encode())))
    return []


class Exclusions:
    def __init__(self, snapshot: Snapshot, is_locked: bool) -> None:
        validate_exclusion_globs(snapshot)
        self._snapshot, tree = snapshot, snapshot.tree
        exclude_globs = [*snapshot.config.exclude, *snapshot.config.site.exclude]
        self._matches_exclude_glob = compile_globs(exclude_globs)
        files = {path for path in tree.files if self._matches_exclude_glob(path) or _ENV_FILE.search(path)}
        publishable_paths = [
            path
            for path in tree.files
            if path in snapshot.documents or path.lower().endswith((*IMAGE_SUFFIXES, ".pdf"))
        ]
        files |= {path for path in publishable_paths if mask_raw_text(path).count("•") > path.count("•")}
        self._ignored_files = IgnoredFiles(snapshot, is_shared=is_locked or snapshot.config.site.public)
        files |= (
            tree.git.filter_ignored(publishable_paths)
            if tree.git
            else set(filter(self._ignored_files.find_ignored_root, publishable_paths))
        )
        files |= find_private_paths(snapshot)
        self.files = files | {target for path, target in snapshot.symlinks.items() if target and path in files}
        self._directories = (
            get_parent_directories(self.files) - get_parent_directories(tree.files.keys() - self.files) - {""}
        )
        untracked_paths = list(self._ignored_files.list_untracked())
        self._has_absent_notes = self._ignored_files.has_absent_notes(untracked_paths)
        self._content_files = {
            path for path in (*self.files, *untracked_paths) if path.lower().endswith(_CONTENT_SUFFIXES)
        }
        # History may still name a withheld file by a path that it had before a repair.
        former_paths = (path for file in self.files for path in get_redirect_map(snapshot).list_former_paths(file))
        self._content_files.update(path for path in former_paths if path not in tree.files)
        # With no withheld file and no pattern, no text can match, so callers may skip their search.
        self.is_empty = not (self.files or self._content_files or exclude_globs or self._ignored_files.has_patterns)
        self._content_paths = set(map(normalize_link_name, self._content_files))
        self.has_multiword_paths = any(re.search(r"[^\w./-]", path) for path in self._content_files)
        self._name_index = NameIndex(self._list_names(self._content_files, read_unparsed=True))
        self._published_name_index = NameIndex(self._list_names(tree.files.keys() - self.files, read_unparsed=False))
        self._matches_name = cache(self._check_name)
        self._moved_links = set(self._find_moved_links())
        self._matches_missing_path = cache(self._check_missing_path)

    def __contains__(self, path: str) -> bool:
        return path in self.files or path in self._directories or self._matches_exclude_glob(path)

    def _list_names(self, paths: Iterable[str], read_unparsed: bool) -> Iterator[str]:
        for path in paths:
            yield posixpath.basename(path)
            if document := self._snapshot.documents.get(path):
                yield from iter_aliases(document)
            elif read_unparsed:
                yield from _read_aliases(self._snapshot.tree.root, path)

    def _find_moved_links(self) -> Iterator[tuple[str, str]]:
        """Yield the source and target of each link to the former path of a withheld file."""
        if not self.files:
            return
        for source, links in get_link_targets(self._snapshot).items():
            for link in [link for link, target in links if target.dead]:
                old_path = find_former_path(self._snapshot, self._snapshot.documents[source], link)
                if old_path and self._snapshot.history.find_current_path(old_path) in self.files:
                    yield source, link.target

    def _check_name(self, name: str, allow_typos: bool) -> bool:
        """Return whether the file name `name` is nearer to a withheld file than to any published one."""
        if name in self._published_name_index:
            return False
        if name in self._name_index:
            return True
        file_name = name if name.lower().endswith(_CONTENT_SUFFIXES) else f"{name}.md"
        if self._ignored_files.matches_file_name(file_name) and file_name.lower().endswith((".md", *IMAGE_SUFFIXES)):
            return True
        typo_count = self._name_index.get_typo_count(name) if allow_typos else None
        if typo_count is None:
            return False
        published_typo_count = self._published_name_index.get_typo_count(name)
        return published_typo_count is None or typo_count <= published_typo_count

    def _check_missing_path(self, directory: str, target: str, is_link: bool) -> bool:
        """Return whether `target`, which resolves to no file of the tree, refers to a withheld file."""
        target = _LOCATION.sub("", target).replace("\\", "/").rstrip("/")
        name = posixpath.basename(target)
        if not name.lower().endswith(_CONTENT_SUFFIXES) and (is_link or not _SUFFIX.search(name)):
            spellings = [f"{target}.md", target] if _SUFFIX.search(name) else [f"{target}.md"]
        else:
            spellings = [target]
        if not spellings[0].lower().endswith(_CONTENT_SUFFIXES):
            return False
        if target == name and not is_link and name in self._published_name_index:
            return False
        paths = [
            path
            for spelling in spellings
            for path in get_resolver(self._snapshot).get_candidate_paths(directory, spelling)
        ]
        paths = [path for path in paths if not path.startswith("../")]
        if any(path in self for path in paths):
            return True
        if ignored_paths := list(filter(self._ignored_files.find_ignored_root, paths)):
            # In a note, dist/logo.png is the project's build output, unless memory/dist/ has that file.
            is_on_disk = not self._content_files.isdisjoint(ignored_paths)
            return is_on_disk or all(map(self._ignored_files.is_private_path, ignored_paths))
        if not is_link and spellings != [target]:
            return self.is_existing_path(target)
        return self._may_name_absent_note(target, paths, is_link) or self._matches_name(name, allow_typos=True)

    def _may_name_absent_note(self, target: str, candidate_paths: list[str], is_link: bool) -> bool:
        """Return whether the unresolved `target` may be the name, or the end of the path, of a file that is absent."""
        name = posixpath.basename(target)
        if not self._has_absent_notes or name in self._published_name_index:
            return False
        if not is_link and not _NOTE_NAME.fullmatch(target):
            return False
        directories = self._snapshot.tree.directories
        return target == name or not any(posixpath.dirname(path) in directories for path in candidate_paths)

    def is_existing_path(self, path: str) -> bool:
        """Return whether `path` ends with the path of a withheld file, or is the name of one."""
        segments = normalize_link_name(path.replace("\\", "/")).split("/")
        if len(segments) == 1:
            return path in self._name_index and path not in self._published_name_index
        return any("/".join(segments[index:]) in self._content_paths for index in range(len(segments) - 1))

    def is_link_target(self, source: str, link: Link, target: LinkTarget) -> bool:
        if target.path is not None:
            return target.path in self
        is_link = link.kind != LinkKind.PATH
        # A link from the root to a directory that a clone lacks is not reported as dead.
        is_from_root = link.target.startswith("/") and (is_link or link.target.lower().endswith(".md"))
        if not target.dead and self.is_existing_path(link.target):
            return True  # An absolute path may lead back into the repository.
        if not target.dead and not is_from_root:
            return False
        directory = posixpath.dirname(source)
        return (source, link.target) in self._moved_links or self._matches_missing_path(directory, link.target, is_link)

    def matches_link(self, source: str, link: Link) -> bool:
        document = self._snapshot.documents.get(source) or Document(source, Role.GENERATED, "")
        return self.is_link_target(source, link, get_resolver(self._snapshot).resolve_link(document, link))

    def matches_path(self, source: str, path: str) -> bool:
        """Return whether `path`, a word in running text or code, refers to a withheld file."""
        path = unquote(path)
        if path.lower().endswith(_CONTENT_SUFFIXES):
            return self.matches_link(source, Link(LinkKind.PATH, path, "", 0, 0))
        return "/" in path and self.is_existing_path(path)

    def matches_code(self, source: str, code: str) -> bool:
        """Return whether the whole code span `code` is a withheld file's path, or its name of several words."""
        code = _LOCATION.sub("", code)
        if code.lower().endswith(_CONTENT_SUFFIXES):
            # A command, or a path with spaces: only the latter is withheld whole.
            return self.is_existing_path(code) if " " in code else self.matches_path(source, code)
        return bool(re.fullmatch(r"[^\W_]+(?:[-_][^\W_]+)+", code)) and self.matches_field_value(source, code)

    def matches_destination(self, source: str, destination: str) -> bool:
        """Return whether `destination`, a path or a URL such as that of a file on GitHub, refers to a withheld file."""
        path = _LOCATION.sub("", unquote(destination))
        if path.lower().startswith("obsidian:"):
            return any(
                self.matches_field_value(source, name) for name in re.findall(r"[?&](?:file|path)=([^&]+)", path)
            )
        path = path.partition("?")[0]
        if not _URL.match(path):
            return self.matches_path(source, path)
        if forge_path := _FORGE_PATH.search(path):
            return self.is_existing_path(path) or self._is_withheld_note(forge_path[1])
        return path.lower().endswith(_CONTENT_SUFFIXES) and self.is_existing_path(path)

    def _is_withheld_note(self, path: str) -> bool:
        return path.lower().endswith(".md") and (path in self or self._ignored_files.is_private_path(path))

    def matches_field_value(self, source: str, value: str) -> bool:
        """Return whether `value`, from front matter or JSON, is a withheld file's name or path, or a list with one."""
        if self.is_empty:
            return False
        names = {name.strip(" []") for name in (value, *value.split(","))}
        return any(self._matches_value(source, _LOCATION.sub("", name.partition("|")[0])) for name in names)

    def _matches_value(self, source: str, name: str) -> bool:
        words = normalize_name(name).split()
        if not words or "".join(words).isdecimal() or len(name) > _MAX_VALUE_LENGTH or "](" in name or "://" in name:
            return False  # A date alone names no file, and a link is checked when it is rendered.
        if "/" in name or name.lower().endswith(_CONTENT_SUFFIXES):
            return self.matches_link(source, Link(LinkKind.PATH, name, "", 0, 0))
        if self._has_absent_notes and self._is_unresolved_relation(source, name):
            return True
        # One word that resembles a name is more likely another word than a typo.
        return self._matches_name(name, allow_typos=len(words) > 1)

    def _is_unresolved_relation(self, source: str, name: str) -> bool:
        """Return whether `name` is the value of a key such as `related` in `source`, and names nothing published."""
        document = self._snapshot.documents.get(source)
        if not document or _RECORD_ID.fullmatch(name) or name in self._published_name_index:
            return False
        values = [str(value) for key, value in document.front_matter.items() if _RELATION_KEY.fullmatch(str(key))]
        padded_name = f" {normalize_name(name)} "
        return any(padded_name in f" {normalize_name(value)} " for value in values) and name not in self._title_index

    @cached_property
    def _title_index(self) -> NameIndex:
        documents = self._snapshot.documents
        return NameIndex(document.title for path, document in documents.items() if path not in self.files)

    @cached_property
    def _names_by_first_word(self) -> dict[str, set[str]]:
        """The space-padded words of each withheld file's name. A date alone names no file."""
        names: dict[str, set[str]] = {}
        for path in self.files | self._content_files:
            name = posixpath.basename(path).casefold()
            words = _WORD.findall(normalize_link_name(name))
            if words := _WORD.findall(name) if "".join(words).isdecimal() else words:
                names.setdefault(words[0], set()).add(f" {' '.join(words)} ")
        return names

    def is_mentioned_in(self, text: str) -> bool:
        """Return whether the generated `text` contains the name of a withheld file, in any spelling."""
        words = _WORD.findall(normalize_link_name(f"{text} ")) if self._names_by_first_word else []
        padded_text = f" {' '.join(words)} "
        return any(name in padded_text for word in set(words) for name in self._names_by_first_word.get(word, ()))
