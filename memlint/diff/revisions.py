"""The input of the commit rules: a commit's author, and each changed file before and after."""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import NamedTuple

from memlint.config import Config
from memlint.constants import agents
from memlint.constants.code_files import TEXT_SUFFIXES
from memlint.git.client import Git
from memlint.git.filters import MissingFilterError, read_blobs
from memlint.git.log import GitFileChange
from memlint.git.tree import Tree, validate_blob
from memlint.model.enums import Role
from memlint.model.records import Document, FileClassification
from memlint.parsing.capture_chunks import parse_with_chunk_cache
from memlint.parsing.secrets import mask_secrets
from memlint.parsing.trailers import read_trailers
from memlint.storage.cache import Cache
from memlint.util.errors import UnreadableError

UNCLASSIFIED = FileClassification(Role.NONE, "")
_REGULAR_FILE_MODE = "100"  # a prefix


class Version:
    """The content of a file at one revision, read and parsed on demand."""

    def __init__(
        self,
        path: str,
        classification: FileClassification,
        blob: str,
        read_content: Callable[[], bytes | UnreadableError],
        git: Git | None = None,
    ) -> None:
        self.path, self.classification, self.blob, self._read_content = path, classification, blob, read_content
        self._git = git

    @cached_property
    def _data(self) -> bytes | UnreadableError:
        return self._read_content()

    @property
    def data(self) -> bytes:
        return self._data if isinstance(self._data, bytes) else b""

    @property
    def lacks_filter(self) -> bool:
        """Whether the blob is encrypted or an LFS pointer, and this clone cannot decode it."""
        return isinstance(self._data, MissingFilterError)

    @cached_property
    def text(self) -> str:
        """The text with secrets masked. Undecodable bytes are replaced, so a corrupt version can be compared."""
        return mask_secrets(self.data.decode("utf-8-sig", "replace").replace("\0", ""))

    @cached_property
    def document(self) -> Document:
        classification = self.classification if self.classification.role else FileClassification(Role.NOTE, "")
        return parse_with_chunk_cache(self.path, classification, self._data, Cache(self._git))


class Revision(NamedTuple):
    """One commit's change to one file. A side on which the file is absent is empty and has no role."""

    before: Version
    after: Version

    @property
    def path(self) -> str:
        return self.after.path


def create_absent_version(path: str) -> Version:
    return Version(path, UNCLASSIFIED, "", lambda: b"")


class VersionStore:
    """Loads file versions from git. `end` is the tree at the end of the commit or range."""

    def __init__(
        self,
        end: Tree,
        get_classification: Callable[[str, str], FileClassification | None],
        classifications: dict[str, FileClassification],
    ) -> None:
        self.end, self.classifications, self._get_classification = end, classifications, get_classification
        self._get_version = lru_cache(maxsize=16)(self._load_version)

    @classmethod
    def for_tree(cls, tree: Tree, classifications: dict[str, FileClassification]) -> VersionStore:
        """Return a store that ends at `tree`, and classifies every version of a path by `classifications`."""
        return cls(tree, lambda path, _: classifications.get(path), classifications)

    def _load_version(self, path: str, classification: FileClassification, blob: str) -> Version:
        git = self.end.git
        if git and blob.strip("0"):
            return Version(
                path, classification, blob, lambda: validate_blob(next(read_blobs(git, [path], [blob]))), git
            )
        return Version(path, classification, "unstaged", lambda: next(self.end.read_files([path])), git)

    def get_final_version(self, path: str) -> Version:
        """Return the version of `path` in `end`."""
        if path not in self.end.files or path in self.end.symlinks:
            return create_absent_version(path)
        return self._get_version(path, self.classifications.get(path, UNCLASSIFIED), self.end.files[path])

    def build_revisions(self, changes: Iterable[GitFileChange], parent: str, commit: str) -> list[Revision]:
        """Return a revision for each text file in `changes`, which lead from `parent` to `commit`."""
        revisions = []
        for change in changes:
            if not any(path.lower().endswith(TEXT_SUFFIXES) for path in (change.path, change.old_path)):
                continue
            before, after = create_absent_version(change.old_path), create_absent_version(change.path)
            if change.parents and change.old_mode.startswith(_REGULAR_FILE_MODE):
                classification = self._get_classification(change.old_path, parent) or UNCLASSIFIED
                before = self._get_version(change.old_path, classification, change.parents[0])
            if change.status != "D" and change.mode.startswith(_REGULAR_FILE_MODE):
                after = self._get_version(
                    change.path, self._get_classification(change.path, commit) or UNCLASSIFIED, change.blob
                )
            revisions.append(Revision(before, after))
        return revisions


class Commit(NamedTuple):
    id: str  # empty for the pending commit
    author: str
    trailers: dict[str, list[str]]
    agent: bool
    config: Config  # the parent's
    revisions: list[Revision]
    versions: VersionStore
    branches: tuple[str, ...] | None = ()  # the candidate source branches; None if unknown
    on_default: bool = True
    merged: bool = False  # by a person, which approves it
    parent: str = ""  # the commit that `revisions` start from


def read_masked_trailers(message: str) -> dict[str, list[str]]:
    """Return the trailers of `message` with secrets masked, because findings quote them."""
    return read_trailers(mask_secrets(message))


def matches_identity(pattern: str, identity: str) -> bool:
    """Return whether the glob `pattern` matches the name, address or all of `identity`. Brackets are literal."""
    name, _, address = identity.lower().removesuffix(">").rpartition(" <")
    return any(fnmatchcase(part, pattern.lower().replace("[", "[[]")) for part in (name, address, identity.lower()))


def is_agent(identity: str, config: Config) -> bool:
    """Return whether `identity`, as "Name <address>", is a known or configured agent."""
    known_match = re.search("|".join(agents.AGENT_IDENTITIES), identity.lower())
    return bool(known_match) or any(matches_identity(pattern, identity) for pattern in config.agents)


def is_agent_commit(author: str, message: str, config: Config) -> bool:
    """Return whether `author`, a co-author or a trailer of `message` identifies an agent."""
    trailers = read_trailers(message)
    has_agent_trailer = any(
        word in value.lower() for key, word in agents.AGENT_TRAILERS.items() for value in trailers.get(key, [])
    )
    return has_agent_trailer or any(
        is_agent(identity, config) for identity in (author, *trailers.get("co-authored-by", []))
    )
