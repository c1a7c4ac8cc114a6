"""Builds the whole chart in memory, without writing any file."""

from functools import partial
from typing import NamedTuple

from memlint.util.formatting import format_count
from memlint.workspace.snapshot import Snapshot
from site_plugin.actions.destination import Destination
from site_plugin.actions.extension import create_extension
from site_plugin.chart import (
    brief,
    captures,
    decisions,
    directories,
    health,
    journal,
    loops,
    protocols,
    report,
    tags,
    trends,
)
from site_plugin.chart.documents import Part, prerender_contents, render_all_pages
from site_plugin.chart.home import render_home_pages
from site_plugin.chart.page_renderer import PageRenderer, RenderedPage
from site_plugin.chart.page_store import PageStore
from site_plugin.chart.visibility import Publication

# The first views that have content become the tabs.
VIEWS = (
    loops.VIEW,
    protocols.VIEW,
    journal.VIEW,
    trends.VIEW,
    captures.VIEW,
    decisions.VIEW,
    directories.VIEW,
    tags.VIEW,
    health.VIEW,
    report.VIEW,
    brief.VIEW,
)


class Chart(NamedTuple):
    title: str
    pages: PageStore
    assets: dict[str, bytes]
    summary: str


def _render_view_pages(renderer: PageRenderer) -> list[RenderedPage]:
    return [*render_home_pages(renderer), *(page for view in renderer.views for page in view.render_pages(renderer))]


def _count_unlisted_files(snapshot: Snapshot, is_locked: bool) -> int:
    return 0 if is_locked else sum(map(snapshot.documents.is_advisory, snapshot.documents))


def remove_unlisted_files(snapshot: Snapshot, is_locked: bool) -> Snapshot:
    """Return `snapshot` without the agent files that only a locked chart publishes."""
    if not _count_unlisted_files(snapshot, is_locked):
        return snapshot
    return snapshot.derive_snapshot(snapshot.tree, snapshot.config._replace(skips_advisory=True))


def create_renderer(publication: Publication, name: str, destination: Destination | None = None) -> PageRenderer:
    title = publication.snapshot.config.site.title or name
    return PageRenderer(publication, title, VIEWS, create_extension(destination, publication))


def render_pages(renderer: PageRenderer, contents: dict[Part, bytes]) -> PageStore:
    return render_all_pages(renderer, partial(_render_view_pages, renderer), contents)


def build_listings(publication: Publication) -> dict[str, bytes]:
    return directories.build_listings(publication) | tags.build_listings(publication)


def build_chart(
    snapshot: Snapshot, name: str, is_locked: bool = False, destination: Destination | None = None
) -> Chart:
    """Render every page of `snapshot`. `name` is the chart's title unless the config sets one."""
    unlisted_count = _count_unlisted_files(snapshot, is_locked)
    snapshot = remove_unlisted_files(snapshot, is_locked)
    publication = Publication(snapshot, is_locked)
    contents = prerender_contents(publication)
    renderer = create_renderer(publication, name, destination)
    pages = render_pages(renderer, contents)
    assets = build_listings(publication) | dict(renderer.extension.assets)
    assets.update(sorted(publication.images.items()))
    summary = f"Built {format_count(len(pages), 'page')} from {format_count(len(publication.documents), 'memory file')}"
    if withheld_count := len(publication.exclusions.files & snapshot.documents.keys()):
        summary += f", and withheld {withheld_count:,} as private, excluded or ignored"
    if unlisted_count:
        summary += f". Left out {format_count(unlisted_count, 'agent file')} that [roles] in memlint.toml does not list"
    if snapshot.config.site.forms and not destination:
        summary += ". It has no forms, which need --lock or memlint site serve"
    return Chart(renderer.name, pages, assets, f"{summary}.")
