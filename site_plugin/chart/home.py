"""The home page, with what needs attention and what changed, and the page of the views that are not tabs."""

from collections.abc import Iterable, Iterator
from datetime import date

from memlint.analysis.schedule import get_last_change_date
from memlint.analysis.unreadable_files import UnreadableFile, find_unreadable_files
from memlint.model.enums import Role
from site_plugin.chart import urls
from site_plugin.chart.attention import get_attention_values, render_attention_pages
from site_plugin.chart.health import format_finding_counts
from site_plugin.chart.page_renderer import LinkRow, PageRenderer, RenderedPage
from site_plugin.chart.visibility import Publication

_ENTRY_POINT_ROLES = (Role.HOT, Role.INDEX, Role.CANON, Role.ORDERS)
_MAX_ROWS = 5


def _build_file_rows(publication: Publication, paths: Iterable[str]) -> list[LinkRow]:
    snapshot = publication.snapshot
    return [
        LinkRow(
            urls.get_file_address(path),
            publication.get_title(path),
            path,
            get_last_change_date(snapshot, snapshot.documents[path]),
        )
        for path in paths
    ]


def _build_recent_rows(publication: Publication) -> list[LinkRow]:
    """Return the last changed files. Ties go to the later subject date. A daily log is shown with its journal."""
    changes = [
        (
            change_date,
            document.day or (document.last_updated[0] if document.last_updated else date.min),
            document.live,
            path,
        )
        for path, document in publication.documents.items()
        if document.role != Role.DAILY and (change_date := get_last_change_date(publication.snapshot, document))
    ]
    return _build_file_rows(publication, (path for *_, path in sorted(changes, reverse=True)[:_MAX_ROWS]))


def list_unreadable_files(publication: Publication) -> list[UnreadableFile]:
    """Return the unreadable files whose names may be published."""
    return [file for file in find_unreadable_files(publication.snapshot) if file.path not in publication.exclusions]


def render_home_pages(renderer: PageRenderer) -> Iterator[RenderedPage]:
    publication = renderer.publication
    documents = publication.documents.values()
    entry_points = [document for role in _ENTRY_POINT_ROLES for document in documents if document.role == role]
    entry_points.sort(key=lambda document: (document.role != Role.HOT, document.path.count("/")))
    views = [LinkRow(view.address, view.name, view.format_summary(publication)) for view in renderer.views]
    yield renderer.render_page(
        "home.html",
        urls.HOME,
        "What needs you",
        "Home",
        attention=get_attention_values(publication),
        unreadable_files=list_unreadable_files(publication),
        findings=format_finding_counts(publication),
        recent_rows=_build_recent_rows(publication),
        entry_points=_build_file_rows(publication, (document.path for document in entry_points[:_MAX_ROWS])),
        views=views,
    )
    yield from render_attention_pages(renderer)
    if "More" in renderer.tabs:
        other_views = [row for row in views if row.title not in renderer.tabs]
        yield renderer.render_page("more.html", urls.MORE, "More", "More", views=other_views)
