"""Sanitizes a note's raw HTML. Allowed tags are rebuilt; others are shown as text, as in `journal/<date>.md`."""

import re
from html import escape, unescape

import nh3

from memlint.model.records import Link
from memlint.parsing import links
from site_plugin.markdown.figure_worker import MATHML_ATTRIBUTES, MATHML_TAGS
from site_plugin.markdown.link_renderer import LinkRenderer

_ALLOWED_TAGS = {
    *("a", "abbr", "b", "br", "code", "del", "em", "i", "img", "ins", "kbd", "mark", "q", "s", "samp", "small"),
    *("span", "strong", "sub", "sup", "u", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "details", "summary"),
    *("div", "hr", "p", "pre", "dd", "dl", "dt", "li", "ol", "ul"),
    *("table", "caption", "tbody", "td", "tfoot", "th", "thead", "tr"),
}
_ALLOWED_ATTRIBUTES = ("align", "colspan", "rowspan", "start", "open")
_HTML_TOKEN = re.compile(r"<!--.*?(?:-->|\Z)|<(/?)([a-zA-Z][a-zA-Z0-9]*)(\s[^<>]*|/)?>|[<>]", re.DOTALL)
_ATTRIBUTE = re.compile(r"""\s([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+)))?""")
_CLEANER = nh3.Cleaner(
    tags={*_ALLOWED_TAGS, "input", "section", *MATHML_TAGS},
    attributes={
        "*": {"id", "class", "title", "tabindex", "style", *_ALLOWED_ATTRIBUTES},
        "a": {"href", "rel", "data-title", "data-attachment"},
        "img": {"src", "alt", "loading", "width", "height"},
        "input": {"type", "checked", "disabled", "aria-label", "data-state"},
        **{tag: set(MATHML_ATTRIBUTES) for tag in MATHML_TAGS},
    },
    link_rel=None,
    url_schemes={"http", "https", "mailto", "tel", "data"},
    filter_style_properties={"text-align", "min-width"},
)


def _rebuild_tag(name: str, attribute_text: str, link_renderer: LinkRenderer) -> str:
    values = {key.lower(): unescape("".join(value)) for key, *value in _ATTRIBUTE.findall(attribute_text)}
    element_id = values.get("id") or values.get("name")
    anchor = f'<span id="{escape(element_id)}"></span>' if element_id else ""
    if name not in ("a", "img"):
        attributes = "".join(f' {key}="{escape(values[key])}"' for key in _ALLOWED_ATTRIBUTES if key in values)
        return f"{anchor}<{name}{attributes}>"
    destination = values.get("href" if name == "a" else "src", "")
    link_parts = links.parse_url(destination, name == "img")
    link = Link(*link_parts, 0, 0) if link_parts else None
    if name == "img":
        size = "x".join(values.get(key, "").removesuffix("px") for key in ("width", "height")).removesuffix("x")
        return anchor + link_renderer.render_image(link, destination, values.get("alt", ""), size)
    return anchor + link_renderer.render_opening_tag(link, destination)


def sanitize_html(html: str, link_renderer: LinkRenderer) -> str:
    def sanitize_token(match: re.Match[str]) -> str:
        name = (match[2] or "").lower()
        if name not in _ALLOWED_TAGS:
            return "" if match[0].startswith("<!--") else escape(match[0])
        return f"</{name}>" if match[1] else _rebuild_tag(name, match[3] or "", link_renderer)

    return _HTML_TOKEN.sub(sanitize_token, html)


def balance_tags(html: str) -> str:
    """Close unclosed tags and drop surplus end tags, so that `html` stays within its container."""
    return _CLEANER.clean(html)
