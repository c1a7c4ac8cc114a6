"""Resolves links to files and anchors. The one resolver, for rules, graph and chart."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

from memlint.analysis.anchors import normalize_anchor, slugify_heading, slugify_headings
from memlint.analysis.redirects import RedirectMap, get_redirect_map, hash_anchor, is_frozen_file, uses_redirects
from memlint.constants.sources import INSTRUCTION_LAYOUTS
from memlint.model.enums import LinkKind, Role
from memlint.model.records import Document, FileClassification, Link
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.util.dependencies import get_name_key
from memlint.util.link_names import fold_case, normalize_link_name
from memlint.util.serena import get_memory_path
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

_LINE_SUFFIX = compile_lazy_pattern(r":\d+(?:[-:]\d+)*$")
_LINE_ANCHOR = compile_lazy_pattern(r"L\d+(?:C\d+)?(?:-L?\d+(?:C\d+)?)?|top|readme|page=\d+|:~:.*")
_DECISION_ID = compile_lazy_pattern(r"([A-Za-z]{1,5})[-_ ]?(\d{1,5})")
_ENTRY_ID = compile_lazy_pattern(r"(?m)^[ #|*+~`>-]++([A-Za-z]{1,5}[-_ ]?\d{1,5})\b")
_UNPARSED_ROLES = (Role.TEMPLATE, Role.RAW, Role.GENERATED)  # headings are parsed on demand
_IMPORT_TARGET = compile_lazy_pattern(r"(?i)\.\.?/.*|[^@]*\.(?:md|markdown|txt)")


class LinkTarget(NamedTuple):
    """`path` is the resolved file or directory. If it is None, `dead` tells a broken link from an unverifiable one."""

    path: str | None
    dead: bool = False


_UNVERIFIABLE, _DEAD = LinkTarget(None), LinkTarget(None, True)


class LinkResolver:
    """Each lookup records the names that it tried, so a result is reused until a file of such a name comes or goes."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._tree, self._tracker = snapshot, snapshot.get_tree(), snapshot.tracker

    def resolve_link(self, document: Document, link: Link) -> LinkTarget:
        return self.resolve_links(document, [link])[0][1]

    def resolve_links(self, document: Document, links: Iterable[Link]) -> list[tuple[Link, LinkTarget]]:
        directory, layout, resolved_links = document.path.rpartition("/")[0], document.layout, []
        for link in links:
            if not link.target:
                resolved_links.append(self._apply_redirects(document, link, LinkTarget(document.path)))
                continue
            cache_key = (directory, layout, link.kind, link.target)
            target = self._tracker.get_or_reuse(cache_key, self._resolve_uncached, document, directory, link)
            if target.dead and self._names_own_entry(document, link):
                target = _UNVERIFIABLE
            may_redirect = target.dead or link.anchor
            resolved_links.append(self._apply_redirects(document, link, target) if may_redirect else (link, target))
        return resolved_links

    def _names_own_entry(self, document: Document, link: Link) -> bool:
        """Return whether `link` is an id such as [[D31]] that starts a heading, row or entry of `document`."""
        if link.kind != LinkKind.WIKI or not _DECISION_ID.fullmatch(link.target):
            return False
        entry_ids = self._tracker.get_or_compute(("entry-ids", document.path), self._read_entry_ids, document.path)
        return link.target.upper() in entry_ids

    def _read_entry_ids(self, path: str) -> set[str]:
        return {entry_id.upper() for entry_id in _ENTRY_ID.findall(self._snapshot.read_text(path))}

    def _apply_redirects(self, document: Document, link: Link, target: LinkTarget) -> tuple[Link, LinkTarget]:
        """Return `link` with its current anchor, and its current target, if it is history that a repair outdated."""
        if not target.dead and not is_frozen_file(self._snapshot, document):
            return link, target  # This keeps a live file's results from depending on the map.
        redirects = get_redirect_map(self._snapshot)
        if redirects.is_empty:
            return link, target
        path = self._find_redirected_path(redirects, document, link) if target.dead else target.path
        if path is None or not uses_redirects(self._snapshot, document, link):
            return link, target
        anchor_hash = hash_anchor(link.anchor.rpartition("#")[2].removeprefix("user-content-"))
        if not link.anchor or self.resolve_anchor(path, link) is not None:
            return link, LinkTarget(path)
        new_path, new_hash = redirects.follow_anchor(path, anchor_hash)
        names = (name for key, name in (self.get_anchors(new_path) or {}).items() if hash_anchor(key) == new_hash)
        new_link = link if new_hash == anchor_hash else link._replace(anchor=next(names, link.anchor))
        return new_link, LinkTarget(new_path)

    def _find_redirected_path(self, redirects: RedirectMap, document: Document, link: Link) -> str | None:
        # A relative target starts from the directory that the document was in when it was written.
        directories = map(posixpath.dirname, (document.path, *redirects.list_former_paths(document.path)))
        paths = (path for directory in directories for path in self.get_candidate_paths(directory, link.target))
        current_paths = (redirects.find_current_path(path + suffix) for path in paths for suffix in ("", ".md"))
        is_name = link.kind in (LinkKind.WIKI, LinkKind.EMBED) or document.layout == "vault"
        return next(filter(None, current_paths), None) or (redirects.find_by_name(link.target) if is_name else None)

    def _resolve_uncached(self, document: Document, directory: str, link: Link) -> LinkTarget:
        if link.kind in (LinkKind.WIKI, LinkKind.EMBED):
            target = self.resolve_name(directory, link.target)
            return self._resolve_decision_id(directory, link.target) if target.dead else target
        if link.kind == LinkKind.IMPORT:
            return self._resolve_import(document, link)
        if link.kind == LinkKind.SERENA:
            path = self._find_existing_path(get_memory_path(document.path, link.target))
            return LinkTarget(path, dead=path is None)
        target = self.resolve_path(directory, link.target)
        if (
            target.dead
            and link.kind != LinkKind.PATH
            and document.layout == "vault"
            and not link.target.startswith(".")
        ):
            return self.resolve_name(directory, link.target)  # Obsidian can shorten Markdown links too.
        return target

    def _resolve_decision_id(self, directory: str, name: str) -> LinkTarget:
        """Resolve an id such as ADR-0022 to the decision file whose name starts with it, or with its number."""
        if not (match := _DECISION_ID.fullmatch(name)):
            return _DEAD
        paths_by_id, prefix, number = _index_decision_paths(self._snapshot), match[1].upper(), int(match[2])
        paths = paths_by_id.get((prefix, number)) or (paths_by_id.get(("", number)) if prefix == "ADR" else None)
        return LinkTarget(min(paths, key=lambda path: self._rank_candidate(directory, name, path))) if paths else _DEAD

    def _resolve_import(self, document: Document, link: Link) -> LinkTarget:
        path = self._snapshot.resolve_import(document.path, link)
        if path is None or self._snapshot.has_file(path):
            return LinkTarget(path)
        # `@scope/package` and `@someone` are no imports.
        return (
            _DEAD if _IMPORT_TARGET.fullmatch(link.target) and not self._snapshot.has_directory(path) else _UNVERIFIABLE
        )

    def get_candidate_paths(self, directory: str, target: str) -> list[str]:
        """Return the paths that `target` may mean: relative to `directory`, then to the root."""
        target = _LINE_SUFFIX.sub("", target.replace("\\", "/"))
        base_directories = [""] if target.startswith("/") else [directory, ""]
        paths = (posixpath.normpath(posixpath.join(base, target.lstrip("/"))) for base in base_directories)
        return list(dict.fromkeys("" if path == "." else path for path in paths))

    def get_link_candidate_paths(self, document: Document, link: Link) -> list[str]:
        if link.kind == LinkKind.SERENA:
            return [get_memory_path(document.path, link.target)]
        return self.get_candidate_paths(posixpath.dirname(document.path), link.target)

    def resolve_path(self, directory: str, target: str) -> LinkTarget:
        paths = [self._tree.resolve_symlinks(path) for path in self.get_candidate_paths(directory, target)]
        for path in paths:
            if path is not None and (existing_path := self._find_existing_path(path)) is not None:
                return LinkTarget(existing_path)
        first_component = target.lstrip("/").partition("/")[0]
        if paths[0] is None or (target.startswith("/") and self._find_existing_path(first_component) is None):
            return _UNVERIFIABLE
        return _DEAD

    def _find_existing_path(self, path: str) -> str | None:
        name = self._record_name(path)
        if path in self._tree.files:
            return path
        if path.lower().endswith(".md"):
            self._record_name(f"{path}.md")
        if f"{path}.md" in self._tree.files:
            return f"{path}.md"
        if path in self._tree.directories:
            return path
        index = self._snapshot.name_index
        candidates = (*index.directories.get(name, ()), *index.files.get_paths(name, ()))
        by_case = {fold_case(candidate): candidate for candidate in sorted(candidates)}
        return by_case.get(fold_case(path)) or by_case.get(fold_case(f"{path}.md"))

    def _record_name(self, path: str) -> str:
        name = normalize_link_name(path.rpartition("/")[2])
        self._tracker.record_keys(get_name_key(name))
        return name

    def find_files_by_stem(self, name: str) -> list[str]:
        """Return the files, in any directory, that have the last component of `name`."""
        return sorted(self._snapshot.name_index.files.get_paths(self._record_name(name.rstrip("/")), ()))

    def resolve_name(self, directory: str, name: str) -> LinkTarget:
        """Resolve a wikilink: by name or path suffix, relative path, front matter name, then directory name."""
        requested_name = normalize_link_name(name.strip("/"))
        stem = requested_name.rpartition("/")[2]
        self._tracker.record_keys(get_name_key(stem))
        paths = self._snapshot.name_index.files.get_paths(stem, [])
        if stem != requested_name:
            relative_name = normalize_link_name(posixpath.normpath(posixpath.join(directory, name)))
            paths = [
                path
                for path in paths
                if _has_suffix(path, requested_name) or normalize_link_name(path) == relative_name
            ]
            if not paths and not (target := self.resolve_path(directory, name)).dead:
                return target
        paths = paths or self._snapshot.get_tagged_paths(get_name_key(requested_name))
        paths = paths or [
            path for path in self._snapshot.name_index.directories.get(stem, []) if _has_suffix(path, requested_name)
        ]
        if not paths:
            return _DEAD
        best_path = (
            paths[0] if len(paths) == 1 else min(paths, key=lambda path: self._rank_candidate(directory, name, path))
        )
        return LinkTarget(self._tree.resolve_symlinks(best_path) if best_path in self._tree.symlinks else best_path)

    def _rank_candidate(self, directory: str, name: str, path: str) -> tuple[bool, bool, bool, int, int, str]:
        document = self._snapshot.documents.get(path)
        common_directory = posixpath.commonpath([directory, path.rpartition("/")[0]])
        is_exact = f"/{path}".removesuffix(".md").endswith(f"/{name.removesuffix('.md')}")
        return (
            not document,
            bool(document and document.role == Role.RAW),
            not is_exact,
            -len(common_directory),
            path.count("/"),
            path,
        )

    def get_anchors(self, path: str) -> dict[str, str] | None:
        """Return the anchors of `path` by their normalized form, or None if the file cannot be parsed as Markdown."""
        return self._tracker.get_or_compute(("anchors", path), self._read_anchors, path)

    def _read_anchors(self, path: str) -> dict[str, str] | None:
        document = self._snapshot.documents.get(path)
        is_unparsed = not document or document.role in _UNPARSED_ROLES
        if is_unparsed and path.lower().endswith(".md") and self._snapshot.has_file(path):
            [document] = self._snapshot.documents.parse_as([path], FileClassification(Role.ARCHIVE, ""))
        if not document or not document.readable or path.lower().endswith(".json"):
            return None
        slugs = slugify_headings(heading.text for heading in document.headings)
        anchors = {normalize_anchor(name): name for name in reversed([*document.anchors, *slugs])}
        for heading, slug in zip(document.headings, slugs, strict=True):
            if heading.text.endswith("}") and (custom := re.search(r"\{#([^{}]+)\}$", heading.text)):
                anchors |= {normalize_anchor(custom[1]): slug, normalize_anchor(heading.text[: custom.start()]): slug}
            anchors.setdefault(normalize_anchor(heading.text), slug)
        return anchors

    def find_heading(self, path: str, anchor: str) -> str | None:
        """Return the heading in the memory file `path` whose normalized text equals `anchor`."""
        document, normalized_anchor = self._snapshot.documents.get(path), normalize_anchor(anchor)
        headings = document.headings if document and normalized_anchor and anchor[0] != "^" else ()
        return next((heading.text for heading in headings if normalize_anchor(heading.text) == normalized_anchor), None)

    def resolve_anchor(self, path: str, link: Link) -> str | None:
        """Return the id that the anchor of `link` matches in `path`, "" if it needs none, or None if it is dead."""
        requested_anchor = link.anchor.rpartition("#")[2].removeprefix("user-content-")
        if (heading := self.find_heading(path, requested_anchor)) is not None:
            return slugify_heading(heading)
        anchors = self.get_anchors(path) if requested_anchor else None
        if anchors is None:
            return ""
        if requested_anchor.startswith("^"):
            return (
                requested_anchor
                if re.search(rf"(?mi){re.escape(requested_anchor)}[ |]*$", self._snapshot.read_text(path))
                else None
            )
        return anchors.get(normalize_anchor(requested_anchor), "" if _LINE_ANCHOR.fullmatch(requested_anchor) else None)


@memoized
def _index_decision_paths(snapshot: Snapshot) -> dict[tuple[str, int], list[str]]:
    from memlint.parsing.decisions import parse_decision_id

    paths_by_id: dict[tuple[str, int], list[str]] = {}
    for path in snapshot.get_paths_by_role(Role.DECISION):
        if key := parse_decision_id(posixpath.basename(path)):
            paths_by_id.setdefault(key, []).append(path)
    return paths_by_id


@memoized
def get_resolver(snapshot: Snapshot) -> LinkResolver:
    return LinkResolver(snapshot)


@memoized
def get_link_targets(snapshot: Snapshot) -> dict[str, list[tuple[Link, LinkTarget]]]:
    """Return the links of every document, each with its target. This loads the whole memory."""
    return {path: resolve_document_links(snapshot, document) for path, document in snapshot.documents.items()}


def resolve_document_links(snapshot: Snapshot, document: Document) -> list[tuple[Link, LinkTarget]]:
    """Return each link of `document` with its target. Only standing orders, and what they load, have imports."""
    links = [
        link for link in document.links if link.kind != LinkKind.IMPORT or document.path in _find_importers(snapshot)
    ]
    return get_resolver(snapshot).resolve_links(document, links)


@memoized
def _find_importers(snapshot: Snapshot) -> set[str]:
    importers = {
        orders.path for orders in snapshot.iter_by_role(Role.ORDERS) if orders.layout not in INSTRUCTION_LAYOUTS
    }
    pending_paths = list(importers)
    while pending_paths:
        document = snapshot.documents[pending_paths.pop()]
        for link in document.links:
            path = snapshot.resolve_import(document.path, link) if link.kind == LinkKind.IMPORT else None
            if path and path in snapshot.documents and path not in importers:
                importers.add(path)
                pending_paths.append(path)
    return importers


def _has_suffix(path: str, normalized_suffix: str) -> bool:
    return f"/{normalize_link_name(path)}".endswith(f"/{normalized_suffix}")
