"""Renders a note's links and images as HTML tags, and redacts those that refer to withheld files."""

import re
from html import escape, unescape

from memlint.analysis.link_resolver import get_resolver
from memlint.model.records import Document, Link
from memlint.util.errors import UnreadableError
from site_plugin.chart import urls
from site_plugin.chart.anchors import build_anchor_url, get_anchor_id
from site_plugin.chart.path_mentions import replace_mentions
from site_plugin.chart.tag_index import get_tags_by_path, normalize_tag
from site_plugin.chart.urls import Address
from site_plugin.chart.visibility import Publication
from site_plugin.markdown.figures import FigureRenderer
from site_plugin.markdown.images import encode_svg_url, strip_metadata
from site_plugin.markdown.private_references import PLACEHOLDER, WITHHELD_LABEL
from site_plugin.markdown.sections import find_section_lines

# A link's label is usually its target's title, so the whole link is redacted. No note's text can contain a NUL.
WITHHELD = "\0"
_WITHHELD_LINK = re.compile(rf"{WITHHELD}.*?(?:</a>|\Z)|{PLACEHOLDER}(?![^<>]*>)", re.DOTALL)
# An alt text, or a text node with an entity or a character of a path or link. Other nodes cannot refer to a file.
_TEXT_NODE = re.compile(r'>([^<&./\\\[\]]*+[^<]+)| alt="([^"]+)')
_EXTERNAL_URL = re.compile(r"(?i)https?://|mailto:|tel:")
IMAGE_SIZE = re.compile(r"(?P<width>[0-9]{1,4}%?)?(?:x(?P<height>[0-9]{1,4}))?")
_SVG_METADATA = re.compile(r"<!--.*?(?:-->|\Z)|<metadata\b[^<>]*(?<!/)>.*?(?:</metadata>|\Z)", re.DOTALL)


def redact_placeholders(html: str) -> str:
    if WITHHELD not in html and PLACEHOLDER not in html:
        return html
    return _WITHHELD_LINK.sub(f'<span class="withheld">{WITHHELD_LABEL}</span>', html)


class LinkRenderer:
    """Renders the links of `document` for the page at `page_address`, and adds its images and PDFs to `images`."""

    def __init__(
        self, publication: Publication, document: Document, page_address: Address, images: dict[Address, bytes]
    ):
        self.publication, self.document, self._page_address, self._images = publication, document, page_address, images
        self._resolver = get_resolver(publication.snapshot)
        self.figures = FigureRenderer()

    def redact_text(self, text: str) -> str:
        """Replace each reference to a withheld file in the plain text `text` with a placeholder."""
        return replace_mentions(self.publication.exclusions, self.document.path, text, PLACEHOLDER)

    def redact_html(self, html: str) -> str:
        """Apply `redact_text` to the text nodes and image descriptions of `html`."""
        if self.publication.exclusions.is_empty:
            return html

        def redact_node(node: re.Match[str]) -> str:
            escaped_text = node[1] or node[2]
            text = unescape(escaped_text)
            redacted_text = self.redact_text(text)
            return node[0] if redacted_text == text else node[0].removesuffix(escaped_text) + escape(redacted_text)

        return _TEXT_NODE.sub(redact_node, f">{html}")[1:]

    def render_opening_tag(self, link: Link | None, destination: str = "") -> str:
        """Return the opening tag of a link. The caller appends `</a>`, whether or not the link has a target."""
        if link is None:
            if self.publication.exclusions.matches_destination(self.document.path, destination):
                return WITHHELD
            return (
                f'<a href="{escape(destination)}" rel="noreferrer">'
                if _EXTERNAL_URL.match(destination)
                else '<a class="unpublished">'
            )
        path, is_dead = target = self._resolver.resolve_link(self.document, link)
        if self.publication.exclusions.is_link_target(self.document.path, link, target):
            return WITHHELD
        if path is None:
            return '<a class="dead" title="This link leads nowhere">' if is_dead else '<a class="unpublished">'
        if path in self.publication.documents:
            anchor = self._resolver.resolve_anchor(path, link)
            anchor_id = get_anchor_id(self.publication, path, anchor) if anchor else ""
            url = build_anchor_url(self.publication, self._page_address, urls.get_file_address(path), anchor_id)
            attributes = ' class="dead" title="That page has no such section"' if anchor is None else ""
            return f'<a data-title="{escape(self.publication.get_title(path))}" href="{url}"{attributes}>'
        if self.publication.is_attachment(path) and (url := self._get_attachment_url(path, link.anchor)):
            return f'<a data-attachment href="{url}">'
        if path in self.publication.briefs:
            return f'<a href="{urls.build_url(self._page_address, urls.BRIEF)}">'
        if path in self.publication.directories:
            return f'<a href="{urls.build_url(self._page_address, urls.get_directory_address(path))}">'
        return '<a class="unpublished" title="This file is not part of the chart">'

    def render_path(self, link: Link, code: str) -> str:
        """Link the code span `code` to its file. It is only a mention, so it is never shown as dead."""
        opening_tag = self.render_opening_tag(link)
        return f"{opening_tag}{code}</a>" if opening_tag.startswith((WITHHELD, "<a href")) else code

    def render_tag(self, text: str) -> str:
        """Link `text`, such as "#recipes", to its page if it is one of the document's published tags."""
        if (tag := normalize_tag(text)) not in get_tags_by_path(self.publication).get(self.document.path, ()):
            return escape(text)
        url = urls.build_url(self._page_address, urls.get_tag_address(tag))
        return f'<a class="hashtag" href="{url}">{escape(text)}</a>'

    def render_image(self, link: Link | None, destination: str, label: str, size: str = "") -> str:
        """Render a published image, or else a link, so that opening a page sends no request to another host."""
        path = link and self._resolver.resolve_link(self.document, link).path
        if path and self.publication.is_image(path) and (image_url := self._get_image_url(path)):
            dimensions = match.groupdict() if (match := IMAGE_SIZE.fullmatch(size)) else {}
            attributes = "".join(f' {name}="{value}"' for name, value in dimensions.items() if value)
            return f'<img src="{image_url}" alt="{escape(label)}"{attributes} loading="lazy">'
        return f"{self.render_opening_tag(link, destination)}{escape(label or 'image')}</a>"

    def resolve_embed(self, link: Link) -> tuple[LinkRenderer, int, int] | None:
        """Return a renderer for the published note that `link` embeds, with the section's first and last line."""
        path = self._resolver.resolve_link(self.document, link).path
        document = self.publication.documents.get(path or "")
        if not document or not document.readable or document.path.lower().endswith(".json"):
            return None
        anchor = self._resolver.resolve_anchor(document.path, link)
        span = None if anchor is None else find_section_lines(self.publication, document, anchor)
        embed_renderer = LinkRenderer(self.publication, document, self._page_address, self._images)
        embed_renderer.figures = self.figures
        return span and (embed_renderer, *span)

    def _get_attachment_url(self, path: str, anchor: str) -> str:
        address = urls.get_attachment_address(path)
        try:
            data = self._images.get(address) or self.publication.snapshot.tree.read_file(path)
        except UnreadableError:
            return ""
        if not data.startswith(b"%PDF-"):
            return ""
        self._images[address] = data
        return urls.build_url(self._page_address, address) + (
            f"#{anchor}" if re.fullmatch(r"page=[0-9]+", anchor) else ""
        )

    def _get_image_url(self, path: str) -> str:
        snapshot = self.publication.snapshot
        if path.lower().endswith(".svg"):
            svg_text = _SVG_METADATA.sub("", snapshot.read_text(path))
            return svg_text and encode_svg_url(svg_text)
        address = urls.get_image_address(path)
        try:
            if address not in self._images:
                self._images[address] = strip_metadata(snapshot.tree.read_file(path))
        except UnreadableError:
            return ""
        return urls.build_url(self._page_address, address)
