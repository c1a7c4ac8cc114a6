"""Tells a mistaken link from one that records the past or names a note that is not yet written."""

import posixpath
from codecs import BOM_UTF8

from memlint.analysis.historical_text import LineKind, classify_line, get_line_contexts
from memlint.analysis.link_resolver import get_resolver, resolve_document_links
from memlint.analysis.packages import is_package_directory
from memlint.model.enums import LinkKind, Role
from memlint.model.records import Document, Link
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.util.dependencies import VOLATILE
from memlint.util.link_names import normalize_link_name
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

_FORWARD_REFERENCE_LAYOUTS = ("auto-memory", "wiki", "vault")
_READING_CUE = compile_lazy_pattern(
    r"(?i)\b(?:see|read|per|follow|related|details?|(?:described|documented|explained) in)\b"
    r"(?:[^.;\[]{0,12}+\[\[[^\[\]]*+\]\])*+[^.;\[]{0,12}$"
)
_OPTIONAL_CUE = compile_lazy_pattern(r"(?i)\((?:if (?:any|present|it exists))\)")
_SYNTAX_CUE = compile_lazy_pattern(r"(?i)\]\]`? (?:wiki-?links?|syntax)\b")
_PARENT_PREFIX = compile_lazy_pattern(r"(?:\.\./)++(?=[^/])")
_CUE_DISTANCE = 200  # characters before the link
_WEB_ROUTE = compile_lazy_pattern(r"(?:.*/)?[a-z\d][\w-]*(?:/|\.html?|\.mdx)?")
_MANUAL_DIRECTORY = compile_lazy_pattern(
    r"(?i)(?:^|/)\.?(?:(?:ai|llm|agents?|vendor|external|third.party)[_-]docs|manuals?)/"
)


def is_historical_link(snapshot: Snapshot, document: Document, link: Link, former_path: str) -> bool:
    """Return whether `link` is in a record, and its removed target `former_path` is no note that it relied on."""
    if not former_path.lower().endswith(".md"):
        is_repairable = document.live and snapshot.history.find_current_path(former_path)
        return not is_repairable and classify_line(snapshot, document, link.line) == LineKind.RECORD
    if document.live or not (change := snapshot.history.find_removal(former_path)) or change.status != "D":
        return False
    from memlint.analysis.drift.outdating import Cause, was_written_before

    is_older = was_written_before(snapshot, document, link.target, Cause.from_change(change))
    return link.kind == LinkKind.WIKI and not is_older and _is_committed(snapshot, document, link)


def _is_committed(snapshot: Snapshot, document: Document, link: Link) -> bool:
    changes = snapshot.history.iter_file_changes(document.path)
    blob_ids = next(([change.blob] for change in changes if change.commit), [])
    return any(f"[[{link.target}".encode() in version for version in snapshot.history.read_versions(blob_ids))


def _has_site_route(snapshot: Snapshot, document: Document) -> bool:
    """Return whether `document` has a link, such as /en/docs/setup, from a root that is not the repository's."""
    return any(
        link.target.startswith("/") and _WEB_ROUTE.fullmatch(link.target) and target.path is None and not target.dead
        for link, target in resolve_document_links(snapshot, document)
    )


def is_web_site_link(snapshot: Snapshot, document: Document, link: Link) -> bool:
    """Return whether the dead `link` is in a copy of a web page, and leads to another page of that site."""
    if link.kind not in (LinkKind.LINK, LinkKind.IMAGE):
        return False
    is_in_manual = bool(_MANUAL_DIRECTORY.search(document.path))
    if is_in_manual and link.target.startswith("/"):
        return True
    if not _WEB_ROUTE.fullmatch(link.target):
        return False
    top_directory = link.target.lstrip("./").partition("/")[0]
    if is_in_manual and not snapshot.has_directory(top_directory):
        return True
    return snapshot.tracker.get_or_compute(("site-route", document.path), _has_site_route, snapshot, document)


def is_optional_link(snapshot: Snapshot, document: Document, link: Link) -> bool:
    """Return whether the line says that the target of `link` may be absent, or shows `link` as a sample of syntax."""
    rest = snapshot.read_text(document.path).split("\n")[link.end_line - 1][max(link.end_column - 3, 0) :]
    return bool(_SYNTAX_CUE.match(rest) or _OPTIONAL_CUE.search(rest.partition("[")[0]))


def find_path_from_root(snapshot: Snapshot, link: Link) -> str | None:
    """Return the file that `link` names from the root, if it has the wrong number of "../"."""
    prefix = _PARENT_PREFIX.match(link.target) if link.kind in (LinkKind.LINK, LinkKind.IMAGE) else None
    path = link.target[prefix.end() :] if prefix else ""
    # With a namesake elsewhere, such as another README.md, the link may mean that one.
    candidates = get_resolver(snapshot).find_files_by_stem(path) if path else []
    return path if [each for each in candidates if f"/{each}".endswith(f"/{path}")] == [path] else None


def find_path_from_package(snapshot: Snapshot, document: Document, link: Link) -> str | None:
    """Return the file or directory that `link` names from the root of a package."""
    target = link.target.rstrip("/")
    if link.kind != LinkKind.LINK or "/" not in target or target.startswith((".", "/")):
        return None
    path = get_resolver(snapshot).resolve_name(posixpath.dirname(document.path), target).path or ""
    is_in_package = path.endswith(f"/{target}") and is_package_directory(snapshot, path.removesuffix(f"/{target}"))
    return path if is_in_package else None


def is_forward_reference(snapshot: Snapshot, document: Document, link: Link) -> bool:
    """Return whether the wikilink `link` only marks a topic. An uncommitted link never counts, so hooks report it."""
    if link.kind != LinkKind.WIKI or link.anchor or "/" in link.target:
        return False
    if document.role != Role.DECISION and (
        document.role != Role.NOTE or document.layout not in _FORWARD_REFERENCE_LAYOUTS
    ):
        return False
    text_before = get_line_contexts(snapshot, document)[0][link.line - 1][: link.column - 1].removesuffix("[[")
    if document.live and _READING_CUE.search(text_before[-_CUE_DISTANCE:]):
        return False
    return _is_committed(snapshot, document, link)


@memoized
def _read_replaced_front_matter(snapshot: Snapshot) -> str:
    """Return the committed front matter of the Markdown files that have uncommitted changes, normalized as names."""
    history = snapshot.history
    changes = (change for change in history.get_uncommitted_changes() if change.old_path.lower().endswith(".md"))
    versions = history.read_versions([blob_id for change in changes for blob_id in change.parents])
    blocks = (version.removeprefix(BOM_UTF8).partition(b"\n---")[0] for version in versions)
    text = b"\n".join(block for block in blocks if block.startswith(b"---")).decode(errors="replace")
    return normalize_link_name(text)


def was_name_before_edit(snapshot: Snapshot, name: str) -> bool:
    """Return whether an uncommitted edit may have taken `name` from a note's front matter."""
    snapshot.tracker.record_keys(VOLATILE)
    return normalize_link_name(name) in _read_replaced_front_matter(snapshot)


def is_below_memory_index(snapshot: Snapshot, document: Document) -> bool:
    """Return whether a directory above `document` has a MEMORY.md, so that agents open its links by path."""
    directory = document.path
    while directory := posixpath.dirname(directory):
        if snapshot.has_file(f"{directory}/MEMORY.md"):
            return True
    return False
