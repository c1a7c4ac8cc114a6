"""A list of all tags, and a page for each."""

from collections.abc import Iterator

from memlint.util.formatting import format_count
from memlint.workspace.memoization import memoized
from site_plugin.chart import urls
from site_plugin.chart.directories import encode_listings, get_natural_key
from site_plugin.chart.page_renderer import ROWS_PER_PAGE, LinkRow, PageRenderer, RenderedPage, View, paginate_entries
from site_plugin.chart.tag_index import get_paths_by_tag
from site_plugin.chart.urls import Address
from site_plugin.chart.visibility import Publication


def _format_summary(publication: Publication) -> str:
    tag_count = len(get_paths_by_tag(publication))
    return format_count(tag_count, "tag") if tag_count else ""


@memoized
def _get_rows_by_address(publication: Publication) -> dict[Address, list[LinkRow]]:
    """Return the rows of the list of tags, most used first, and of each tag's page."""
    paths_by_tag = get_paths_by_tag(publication)
    rows_by_address: dict[Address, list[LinkRow]] = {urls.TAGS: []}
    for tag in sorted(paths_by_tag, key=lambda tag: (-len(paths_by_tag[tag]), get_natural_key(tag), tag)):
        rows = [LinkRow(urls.get_file_address(path), publication.get_title(path), path) for path in paths_by_tag[tag]]
        rows_by_address[urls.TAGS].append(LinkRow(urls.get_tag_address(tag), f"#{tag}", f"{len(rows):,}"))
        rows_by_address[urls.get_tag_address(tag)] = sorted(rows, key=lambda row: get_natural_key(row.title))
    return rows_by_address


def build_listings(publication: Publication) -> dict[str, bytes]:
    """Return a listing of each paginated list, so that its filter covers every part."""
    rows_by_address = _get_rows_by_address(publication)
    return encode_listings({address: rows for address, rows in rows_by_address.items() if len(rows) > ROWS_PER_PAGE})


def _render_pages(renderer: PageRenderer) -> Iterator[RenderedPage]:
    rows_by_address = _get_rows_by_address(renderer.publication)
    tag_rows = rows_by_address[urls.TAGS]
    yield from renderer.render_parts("tags.html", urls.TAGS, VIEW.name, VIEW.name, paginate_entries(tag_rows))
    for tag_row in tag_rows:
        rows = rows_by_address[tag_row.address]
        yield from renderer.render_parts(
            "directory.html",
            tag_row.address,
            tag_row.title,
            VIEW.name,
            paginate_entries(rows),
            breadcrumbs=[LinkRow(urls.TAGS, VIEW.name)],
            summary=format_count(len(rows), "note"),
        )


VIEW = View("Tags", urls.TAGS, _format_summary, _render_pages)
