"""Finds links that the resolver follows, and that GitHub or Obsidian would not."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from memlint.analysis.anchors import slugify_headings
from memlint.analysis.link_resolver import get_resolver, resolve_document_links
from memlint.model.enums import LinkKind
from memlint.model.records import Document, Link
from memlint.util.dependencies import FILE_NAMES
from memlint.util.link_names import normalize_link_name
from memlint.util.paths import get_relative_path
from memlint.workspace.queries import repository_query
from memlint.workspace.snapshot import Snapshot


class InexactLink(NamedTuple):
    path: str
    link: Link
    viewer: str
    exact_spelling: str


def _get_exact_wikilink(link: Link, target: Document) -> str:
    """Obsidian resolves file names alone. It writes a link to an alias as [[Note|alias]]."""
    name = posixpath.basename(target.path).removesuffix(".md")
    return (
        ""
        if normalize_link_name(posixpath.basename(link.target)) == normalize_link_name(name)
        else f"[[{name}|{link.target}]]"
    )


def _get_exact_path(snapshot: Snapshot, source: Document, link: Link, target: Document) -> str:
    directory = posixpath.dirname(source.path)
    candidates = [
        path + suffix
        for path in get_resolver(snapshot).get_candidate_paths(directory, link.target)
        for suffix in ("", ".md")
    ]
    if target.path in candidates or target.path.casefold() not in map(str.casefold, candidates):
        return ""
    return get_relative_path(source.path, target.path)


def _get_exact_anchor(snapshot: Snapshot, link: Link, target: Document) -> str:
    heading_anchor = get_resolver(snapshot).resolve_anchor(target.path, link) if link.anchor else None
    if not heading_anchor or link.anchor in target.anchors:
        return ""
    # GitHub ignores case in a fragment, and drops the underscores of __init__, which it reads as emphasis.
    heading_anchors = slugify_headings(heading.text for heading in target.headings)
    accepted = {anchor.replace("_", "") for anchor in heading_anchors}
    is_exact = link.anchor.lower().removeprefix("user-content-").replace("_", "") in accepted
    has_custom_anchor = any("{#" in heading.text for heading in target.headings)
    return "" if is_exact or has_custom_anchor or heading_anchor not in heading_anchors else f"#{heading_anchor}"


@repository_query("vault-prefixes", str)
def _list_vault_prefixes(snapshot: Snapshot) -> list[str]:
    directories = snapshot.get_tree(FILE_NAMES).directories
    return sorted(path.removesuffix(".obsidian") for path in directories if posixpath.basename(path) == ".obsidian")


def find_inexact_links(snapshot: Snapshot, source: Document) -> Iterator[InexactLink]:
    """Check a vault's wikilinks against Obsidian, and other Markdown links against GitHub."""
    is_in_vault = source.path.startswith(tuple(snapshot.evaluate_query(_list_vault_prefixes)))
    for link, (target_path, _) in resolve_document_links(snapshot, source):
        if link.kind != (LinkKind.WIKI if is_in_vault else LinkKind.LINK) or not (
            target := snapshot.documents.get(target_path or "")
        ):
            continue
        if not is_in_vault:
            if spelling := _get_exact_path(snapshot, source, link, target) or _get_exact_anchor(snapshot, link, target):
                yield InexactLink(source.path, link, "GitHub", spelling)
        elif link.target and not snapshot.get_tree().symlinks and (spelling := _get_exact_wikilink(link, target)):
            yield InexactLink(source.path, link, "Obsidian", spelling)
