"""Tokenizes text whose only markup is flat links, bold words and code spans, without the far slower inline parser."""

import re

from markdown_it.token import Token

from memlint.model.records import Link
from memlint.parsing.links import parse_wikilink

# Where an inline rule can start. By default every rule is tried at each "w" and each hyphen too.
# Every alternative starts with a literal, not a set, so that `re` can skip other characters quickly.
INLINE_MARKUP_START = re.compile(r"\n|\$|&|\*|<|@|\[|\\|\]|_|`|~|!\[|:\S|www\.|==|\^\[|#(?<!\S#)\w")
# In `[[text]](url)` the brackets are the label's own.
WIKILINK = re.compile(r"(!?)\[\[([^\[\]|\n]{1,500})(?:\|([^\[\]\n]{0,500}))?\]\](?!\()")
_WORDS = r"[^\W_]++(?:[ -][^\W_]++)*+"
_SIMPLE_MARKUP = re.compile(
    rf"(?<![^ ])\*\*(?P<strong>{_WORDS}(?::(?=\*\* ))?)\*\*(?![^ :,.;])"
    rf"|\[(?P<label>{_WORDS})\]\((?P<destination>[\w./#%-]++)\)"
    r"|`(?P<code>[^`\s][^`\n]*+)`(?!`)"
)


def create_wikilink_token(match: re.Match[str]) -> Token | None:
    """Return the token for a `match` of `WIKILINK`, or None if it names no file."""
    if not (link_parts := parse_wikilink(match[2], bool(match[1]))):
        return None
    meta = {"link": Link(*link_parts, 0, 0), "has_label": bool(match[3])}
    return Token("wikilink", "", 0, content=match[3] or match[2], meta=meta)


def _create_markup_tokens(match: re.Match[str]) -> list[Token]:
    if match.re is WIKILINK:
        return [token] if (token := create_wikilink_token(match)) else []
    if match["code"]:
        return [Token("code_inline", "code", 0, content=match["code"])]
    text = Token("text", "", 0, content=match["strong"] or match["label"])
    if match["strong"]:
        return [Token("strong_open", "strong", 1), text, Token("strong_close", "strong", -1)]
    return [Token("link_open", "a", 1, attrs={"href": match["destination"]}), text, Token("link_close", "a", -1)]


def tokenize_simple_inline(text: str) -> list[Token] | None:
    """Return the inline tokens of `text`, or None if it needs the parser."""
    tokens, position = [], 0
    while markup_start := INLINE_MARKUP_START.search(text, position):
        start = markup_start.start()
        match = WIKILINK.match(text, start) or _SIMPLE_MARKUP.match(text, start)
        if not match or not (markup_tokens := _create_markup_tokens(match)):
            return None
        if position < start:
            tokens.append(Token("text", "", 0, content=text[position:start]))
        tokens += markup_tokens
        position = match.end()
    if position < len(text):
        tokens.append(Token("text", "", 0, content=text[position:]))
    return tokens
