"""A page for each memory file."""

from collections.abc import Callable, Mapping
from typing import Any

from markupsafe import Markup

from memlint.analysis.edit_urls import get_edit_url
from memlint.analysis.schedule import Notice, get_last_change_date
from memlint.model.enums import Role
from memlint.workspace.memoization import memoized
from site_plugin.chart import urls
from site_plugin.chart.backlinks import build_backlinks
from site_plugin.chart.directories import build_breadcrumbs
from site_plugin.chart.fields import render_front_matter, render_json, render_source
from site_plugin.chart.findings import get_findings_by_path
from site_plugin.chart.journal import build_day_panel
from site_plugin.chart.page_renderer import PageRenderer, RenderedPage, get_part_links, group_pairs
from site_plugin.chart.page_store import PageStore, compress_value, decompress_value
from site_plugin.chart.parallel import RenderPool
from site_plugin.chart.protocols import get_definition_rows
from site_plugin.chart.published_records import get_linkable_lines
from site_plugin.chart.tag_index import get_tags_by_path
from site_plugin.chart.titles import opens_with_title
from site_plugin.chart.urls import Address
from site_plugin.chart.visibility import Publication
from site_plugin.markdown.line_anchors import format_anchors
from site_plugin.markdown.link_renderer import LinkRenderer
from site_plugin.markdown.parse_budget import MarkupLimitError
from site_plugin.markdown.render import render_lines

type Part = tuple[str, int]  # a path, and the index of one of its pages

_TABS_BY_ROLE = {Role.REGISTRY: "Loops", Role.CAPTURES: "Captures", Role.DECISION: "Decisions"}
_EMPTY_CONTENT: dict[str, Any] = {
    **dict.fromkeys(("problem", "source", "front_matter_source", "field_anchors"), ""),
    "passages": (),
    "properties": None,
    "data": None,
}


def _render_passages(
    link_renderer: LinkRenderer, first_line: int, last_line: int, anchor_lines: set[int]
) -> list[tuple[str, Markup]]:
    """Return (role, HTML) pairs. Each journal entry is rendered separately, so an unclosed fence ends with it."""
    document = link_renderer.document
    entries = {entry.line: entry.role.lower() for entry in document.entries if first_line <= entry.line <= last_line}
    roles, anchor_lines = (
        {first_line: ""} | entries,
        {line for line in (*anchor_lines, *entries) if first_line <= line <= last_line},
    )
    end_lines = [*(line - 1 for line in list(roles)[1:]), last_line]
    return [
        (roles[start], render_lines(link_renderer, start, end, anchor_lines))
        for start, end in zip(roles, end_lines, strict=True)
    ]


def _render_note(link_renderer: LinkRenderer, first_line: int, last_line: int, lines: list[int]) -> dict[str, Any]:
    publication, document = link_renderer.publication, link_renderer.document
    # A finding on line 1 is about the whole file, unless its front matter does not parse.
    front_matter_lines = [line for line in lines if bool(document.front_matter) < line < document.body_line]
    try:
        passages = _render_passages(link_renderer, first_line, last_line, {*lines} - {*front_matter_lines})
    except MarkupLimitError:
        problem = "This file has too much unclosed markup to render"
        if publication.has_private_reference(document.path):
            return {"problem": f"{problem}, and has withheld details, so it is not shown."}
        text = "\n".join(publication.lines[document.path][first_line - 1 : last_line])
        return {"problem": f"{problem}, so it is shown as written.", "source": render_source(text, first_line, lines)}
    return {"passages": passages, **render_front_matter(link_renderer, front_matter_lines)}


def _render_content(publication: Publication, part: Part, lines: list[int]) -> dict[str, Any]:
    """Return the template values for the text of `part`. Each of `lines` gets an anchor."""
    document = publication.documents[part[0]]
    page_address, first_line, last_line = _locate_part(publication, *part)
    link_renderer = LinkRenderer(publication, document, page_address, publication.images)
    if document.read_problem:
        return {"problem": f"This file {document.read_problem}, so it is not shown."}
    try:
        if document.path.lower().endswith(".json"):
            return render_json(link_renderer, lines)
        return _render_note(link_renderer, first_line, last_line, lines)
    except Exception as error:
        # No note may abort the build. Only the error's type is shown, since its message may quote the note.
        return {"problem": f"This file could not be rendered ({type(error).__name__})."}


@memoized
def _get_notices_by_path(publication: Publication) -> dict[str, list[Notice]]:
    return group_pairs((notice.document.path, notice) for notice in publication.notices)


def _locate_part(publication: Publication, path: str, part: int) -> tuple[Address, int, int]:
    """Return the address, the first line and the last line of the part with index `part` of the file `path`."""
    starts = [*publication.part_starts[path], len(publication.lines[path]) + 1]
    return urls.get_part_address(urls.get_file_address(path), part), starts[part], starts[part + 1] - 1


def list_parts(publication: Publication) -> list[Part]:
    return [(path, part) for path, starts in publication.part_starts.items() for part in range(len(starts))]


def prerender_contents(publication: Publication) -> dict[Part, bytes]:
    """Run the rules, which are serial, and return the contents that the other cores have rendered meanwhile.

    They are compressed, and have no line anchors, since those depend on the findings.
    """

    def render_batch(parts: list[Part]) -> dict[Part, bytes]:
        return {part: compress_value(_render_content(publication, part, [])) for part in parts}

    pool = RenderPool(render_batch, list_parts(publication), publication.images)
    get_findings_by_path(publication)
    pool.cancel_queued_batches()
    return {part: content for batch in pool.collect_results() for part, content in batch.items()}


def render_document_page(
    renderer: PageRenderer, path: str, part: int, prerendered: bytes | None = None
) -> RenderedPage:
    """Render the part with index `part` of the file `path`. `prerendered` is its value in `prerender_contents`."""
    publication = renderer.publication
    document, document_notices = publication.documents[path], _get_notices_by_path(publication).get(path, [])
    page_address, first_line, last_line = _locate_part(publication, path, part)
    anchor_lines = sorted(line for line in get_linkable_lines(publication)[path] if first_line <= line <= last_line)
    if prerendered and not anchor_lines:
        content = _EMPTY_CONTENT | decompress_value(prerendered)
    else:
        content = _EMPTY_CONTENT | _render_content(publication, (path, part), anchor_lines)
    if content["problem"] and not content["source"]:
        content["problem"] = Markup(format_anchors(anchor_lines)) + content["problem"]
    day = build_day_panel(renderer, document, page_address)
    return renderer.render_page(
        "document.html",
        page_address,
        f"{publication.get_title(path)} ({part + 1})" if part else publication.get_title(path),
        "Journal" if day else _TABS_BY_ROLE.get(document.role, "Files"),
        document=document,
        breadcrumbs=build_breadcrumbs(path),
        change_date=get_last_change_date(publication.snapshot, document),
        edit_url=get_edit_url(publication.snapshot, path),
        late_notices=[notice for notice in document_notices if notice.state in ("overdue", "lapsed")],
        stale_notices=[notice for notice in document_notices if notice.state == "stale"],
        successor=publication.successors.get(path),
        findings=get_findings_by_path(publication).get(path, []),
        day=day,
        definitions=get_definition_rows(publication).get(path, []),
        has_title=part == 0 and opens_with_title(document, publication.lines[path]),
        tags=get_tags_by_path(publication).get(path, ()),
        backlinks=build_backlinks(publication, path),
        backlink_count=len(publication.backlinks[path]),
        siblings=get_part_links(
            urls.get_file_address(path), map(str, range(1, len(publication.part_starts[path]) + 1)), part
        ),
        **content,
    )


def render_all_pages(
    renderer: PageRenderer, render_views: Callable[[], list[RenderedPage]], contents: Mapping[Part, bytes]
) -> PageStore:
    """Return the pages of `render_views`, which runs while the workers start, then those of every document."""

    def render_batch(parts: list[Part]) -> PageStore:
        return PageStore([render_document_page(renderer, *part, contents.get(part)) for part in parts])

    publication, parts = renderer.publication, list_parts(renderer.publication)
    for document in publication.documents.values():
        get_last_change_date(publication.snapshot, document)  # Workers cannot share this process's git client.
    # The first page runs every git query that pages need, so that the workers inherit the results.
    first_page = render_batch(parts[:1])
    pool = RenderPool(render_batch, parts[1:], publication.images)
    pages = PageStore(render_views())
    for batch in (first_page, *pool.collect_results()):
        pages.append_pages(batch)
    return pages
