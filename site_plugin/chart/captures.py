"""Captures, newest first: all of them, those of each type, and those of each domain."""

from collections import defaultdict
from collections.abc import Iterator

from memlint.model.records import CAPTURE_TYPES
from memlint.util.formatting import format_count
from site_plugin.chart import urls
from site_plugin.chart.page_renderer import LinkRow, PageRenderer, RenderedPage, View, paginate_entries
from site_plugin.chart.published_records import get_visible_captures
from site_plugin.chart.urls import Address
from site_plugin.chart.visibility import Publication
from site_plugin.markdown.render import render_plain_text


def _format_summary(publication: Publication) -> str:
    capture_count = len(get_visible_captures(publication))
    return format_count(capture_count, "capture") if capture_count else ""


def _render_pages(renderer: PageRenderer) -> Iterator[RenderedPage]:
    publication, all_rows = renderer.publication, []
    rows_by_type: dict[str, list[LinkRow]] = {name: [] for name in CAPTURE_TYPES}
    rows_by_domain: dict[str, list[LinkRow]] = defaultdict(list)
    for (path, line), capture in get_visible_captures(publication).items():
        text, domain = (render_plain_text(publication, path, value) for value in (capture.text, capture.domain))
        row = LinkRow(urls.get_file_address(path), text, domain, capture.day, f"L{line}", capture.type.capitalize())
        all_rows.append(row)
        rows_by_type[capture.type].append(row)
        if domain:
            rows_by_domain[domain.casefold()].append(row)
    filters: dict[str, dict[Address, tuple[str, list[LinkRow]]]] = {
        facet: {urls.get_captures_address(facet, name): (name, rows) for name, rows in groups.items() if rows}
        for facet, groups in (("type", rows_by_type), ("domain", dict(sorted(rows_by_domain.items()))))
    }
    pages = {VIEW.address: ("", all_rows)} | filters["type"] | filters["domain"]
    for page_address, (name, rows) in pages.items():
        title = f"Captures: {name}" if name else VIEW.name
        yield from renderer.render_parts(
            "captures.html",
            page_address,
            title,
            VIEW.name,
            paginate_entries(rows),
            current_address=page_address,
            filters=filters,
            total=len(all_rows),
        )


VIEW = View("Captures", urls.CAPTURES, _format_summary, _render_pages)
