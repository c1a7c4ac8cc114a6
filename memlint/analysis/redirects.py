"""The redirect map: where `memlint note` moved each path and anchor, for references that must keep their text.

Each repair adds one file, so two branches never conflict. Anchors are hashed, because the map is not encrypted or
private when the note is.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec

from memlint.analysis.anchors import normalize_anchor
from memlint.analysis.historical_text import LineKind, get_line_contexts, is_historical_file
from memlint.model.enums import LinkKind, Severity
from memlint.model.records import Document, Link, Violation
from memlint.parsing.encoding import compile_lazy_pattern, decode_text, normalize_text
from memlint.util.dependencies import FILE_NAMES
from memlint.util.errors import UnreadableError
from memlint.util.globs import compile_globs
from memlint.util.link_names import normalize_link_name
from memlint.workspace.memoization import memoized
from memlint.workspace.queries import repository_query
from memlint.workspace.snapshot import Snapshot

_REDIRECTS_DIRECTORY = ".memlint/redirects"
_MENTIONS_RENAME = compile_lazy_pattern(r"(?i)\b(?:renamed|moved|formerly|previously|(?:was|were) (?:called|named))\b")


class Redirect(msgspec.Struct, frozen=True, omit_defaults=True):
    """A path that moved, or with the two anchor hashes, one anchor that left a file."""

    old: str
    new: str
    old_anchor: str = ""
    new_anchor: str = ""


def hash_anchor(anchor: str) -> str:
    import hashlib

    return hashlib.sha256(normalize_anchor(anchor).encode()).hexdigest()[:12]


def _list_map_paths(snapshot: Snapshot) -> list[str]:
    if not snapshot.has_directory(_REDIRECTS_DIRECTORY):
        return []
    paths = snapshot.get_tree(FILE_NAMES).files
    return sorted(path for path in paths if path.startswith(f"{_REDIRECTS_DIRECTORY}/") and path.endswith(".jsonl"))


def format_map_file(snapshot: Snapshot, redirects: Iterable[Redirect]) -> tuple[str, bytes]:
    """Return the path and content of a new file of the map. Paths sort in the order of the repairs."""
    import hashlib

    content = b"".join(msgspec.json.encode(redirect) + b"\n" for redirect in redirects)
    sequence_number = len(_list_map_paths(snapshot)) + 1
    return f"{_REDIRECTS_DIRECTORY}/{sequence_number:05}-{hashlib.sha256(content).hexdigest()[:12]}.jsonl", content


def _describe_invalid_line(path: str, line_number: int, problem: str) -> Violation:
    message = f"This redirect cannot be read ({problem}), so references to the old path are reported as dead."
    help_text = "memlint note wrote this file. Restore it from git."
    return Violation(path, line_number, 1, message, help_text, severity=Severity.WARNING)


def _parse_map_file(snapshot: Snapshot, path: str) -> Iterator[Redirect | Violation]:
    try:
        lines = normalize_text(decode_text(snapshot.get_tree(path).read_file(path))).split("\n")
    except UnreadableError as error:
        yield _describe_invalid_line(path, 1, f"the file {error}")
        return
    for line_number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            yield msgspec.json.decode(line, type=Redirect)
        except (msgspec.DecodeError, RecursionError) as error:
            yield _describe_invalid_line(path, line_number, str(error))


@repository_query("redirects", Redirect)
def _read_redirects(snapshot: Snapshot) -> Iterator[Redirect]:
    for path in _list_map_paths(snapshot):
        yield from (entry for entry in _parse_map_file(snapshot, path) if isinstance(entry, Redirect))


@repository_query("invalid-redirects", Violation)
def find_invalid_redirects(snapshot: Snapshot) -> Iterator[Violation]:
    """The first malformed line of each file of the map."""
    for path in _list_map_paths(snapshot):
        yield from islice((entry for entry in _parse_map_file(snapshot, path) if isinstance(entry, Violation)), 1)


class RedirectMap:
    def __init__(self, snapshot: Snapshot, redirects: list[Redirect]) -> None:
        self._snapshot, self.is_empty = snapshot, not redirects
        self._new_paths: dict[str, list[str]] = defaultdict(list)  # by normalized old path, the latest last
        self._old_paths: dict[str, list[str]] = defaultdict(list)
        self._old_paths_by_name: dict[str, list[str]] = defaultdict(list)
        self._anchor_redirects = [redirect for redirect in redirects if redirect.old_anchor]
        for redirect in redirects:
            if not redirect.old_anchor:
                old_path = normalize_link_name(redirect.old)
                self._new_paths[old_path].append(redirect.new)
                self._old_paths[redirect.new].append(redirect.old)
                self._old_paths_by_name[posixpath.basename(old_path)].append(old_path)

    def find_current_path(self, path: str) -> str | None:
        """Return `path` if it exists, or else the existing path that its chain of redirects leads to."""
        pending_paths, visited_paths = [path], set()
        while pending_paths:
            path = pending_paths.pop()
            if self._snapshot.has_file(path) or self._snapshot.has_directory(path):
                return path
            if path not in visited_paths:
                visited_paths.add(path)
                pending_paths += self._new_paths.get(normalize_link_name(path), ())
        return None

    def find_by_name(self, name: str) -> str | None:
        """Return the current path of the moved file whose old path ends with the wikilink target `name`."""
        name = normalize_link_name(name.strip("/"))
        old_paths = reversed(self._old_paths_by_name.get(posixpath.basename(name), ()))
        paths = (self.find_current_path(path) for path in old_paths if f"/{path}".endswith(f"/{name}"))
        return next(filter(None, paths), None)

    def follow_anchor(self, path: str, anchor_hash: str) -> tuple[str, str]:
        """Return the current path and hash of an anchor that `path` no longer has."""
        for redirect in self._anchor_redirects:
            if redirect.old_anchor == anchor_hash and self.find_current_path(redirect.old) == path:
                path, anchor_hash = self.find_current_path(redirect.new) or path, redirect.new_anchor
        return path, anchor_hash

    def list_former_paths(self, path: str) -> list[str]:
        """Return the paths that were redirected to `path`, directly or through others."""
        paths = [path]
        for new_path in paths:  # The list grows during the traversal.
            paths += [old_path for old_path in self._old_paths.get(new_path, ()) if old_path not in paths]
        return paths[1:]


@memoized
def get_redirect_map(snapshot: Snapshot) -> RedirectMap:
    return RedirectMap(snapshot, snapshot.evaluate_query(_read_redirects))


def is_frozen_file(snapshot: Snapshot, document: Document) -> bool:
    """Return whether a repair of another file leaves `document` as written: it is history, or has a declared writer."""
    return is_historical_file(snapshot, document) or compile_globs(snapshot.config.writers)(document.path)


def describes_past(snapshot: Snapshot, document: Document, line_number: int) -> bool:
    """Return whether a line of a live file would become false if a name in it changed."""
    lines, contexts = get_line_contexts(snapshot, document)
    index = min(line_number, len(lines)) - 1
    return contexts[index].kind == LineKind.RECORD or bool(_MENTIONS_RENAME.search(lines[index]))


def uses_redirects(snapshot: Snapshot, document: Document, link: Link) -> bool:
    """Return whether `link` resolves through the map. An agent follows a live reference literally, so it does not."""
    if is_frozen_file(snapshot, document):
        return True
    return link.kind == LinkKind.PATH and link.line > 0 and describes_past(snapshot, document, link.line)
