"""Decides whether an edit can be applied to a `Publication`, or needs a new one."""

from memlint.analysis.link_resolver import resolve_document_links
from memlint.analysis.private_markers import is_marked_private
from memlint.model.enums import LinkKind, Role
from memlint.model.records import Document
from memlint.workspace.snapshot import Snapshot
from site_plugin.chart.visibility import Publication

_LOCAL_ROLES = (Role.NOTE, Role.HOT, Role.INDEX, Role.JOURNAL, Role.CAPTURES, Role.REGISTRY)


def _describe_repository(snapshot: Snapshot) -> tuple[object, ...]:
    repository = snapshot.tree.git and snapshot.tree.git.repository
    roles = {path: document.role for path, document in snapshot.documents.items()}
    return snapshot.config, snapshot.today, repository, snapshot.tree.files.keys(), snapshot.tree.symlinks, roles


def _describe_document(document: Document) -> tuple[object, ...]:
    """Return what links and imports in other files depend on."""
    return (
        document.front_matter,
        document.title,
        [link.target for link in document.links if link.kind == LinkKind.IMPORT],
    )


def _is_local_edit(publication: Publication, snapshot: Snapshot, path: str) -> bool:
    if path not in publication.documents or not path.endswith(".md"):
        return False
    before, after = publication.documents[path], snapshot.documents[path]
    if after.role not in _LOCAL_ROLES or _describe_document(before) != _describe_document(after):
        return False
    # A new dead link may lead to the former path of a withheld file.
    dead_targets = {link.target for link, target in resolve_document_links(snapshot, after) if target.dead}
    if publication.exclusions.files and not dead_targets <= {link.target for link in before.links}:
        return False
    return not is_marked_private(snapshot, after)


def are_local_edits(publication: Publication, snapshot: Snapshot, paths: set[str]) -> bool:
    """Return whether the changes to `paths` in `snapshot` affect neither what is withheld nor another file's text."""
    if _describe_repository(publication.snapshot) != _describe_repository(snapshot):
        return False
    return all(_is_local_edit(publication, snapshot, path) for path in paths)
