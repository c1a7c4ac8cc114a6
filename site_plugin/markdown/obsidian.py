"""Parser rules for Obsidian's syntax: callouts, task states, block ids, highlights, tags, footnotes and formulas."""

import re

from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote.index import footnote_inline

TAG = re.compile(r"#(?<!\S#)(\w[\w/-]{0,99})")
_CALLOUT = re.compile(r"\[!([\w-]+)(?:\|[^\]\n]*)?\]([+-]?) *(.*)")
_CALLOUT_ALIASES = {
    "abstract": ("summary", "tldr"),
    "info": (),
    "todo": (),
    "tip": ("hint", "important"),
    "success": ("check", "done"),
    "question": ("help", "faq"),
    "warning": ("caution", "attention"),
    "failure": ("fail", "missing"),
    "danger": ("error",),
    "bug": (),
    "example": (),
    "quote": ("cite",),
}
_CALLOUT_TYPES = {name: kind for kind, aliases in _CALLOUT_ALIASES.items() for name in (kind, *aliases)}
# A digit is a citation, as in "[1] Smith".
_TASK_STATE = re.compile(r"\[([^\s\d\[\]])\][ \t]+")
_TABLE_ROW = re.compile(r"^[ >]*+\|.*", re.MULTILINE)
_WIKILINK_PIPE = re.compile(r"(\[\[[^\[\]|\\]{1,500}+)\|(?=[^\[\]|]{1,500}+\]\])")
_PROTECTED_PIPE = "\U0010fffc"  # a private-use character
_BLOCK_ID = re.compile(r"(?:^|\s)(\^[\w-]+)$")
# In `a==b or c==d` and `a == b` the signs are operators.
_HIGHLIGHT = re.compile(r"(?<![A-Za-z0-9=])==(?![\s=>]).{1,2000}?(?<![\s=])==", re.DOTALL)
_DISPLAY_FORMULA = re.compile(r"\$\$((?:\\.|[^$\\`]|\$(?!\$)){1,10000}+)\$\$", re.DOTALL)
# Prices and shell variables are text: "$5 or $6", "$5-$6", "$HOME/$USER".
_INLINE_FORMULA = re.compile(
    r"(?<!\d)\$(?![\s$])((?:\\.|[^$\\`]){1,2000}+)(?<!\s)\$(?!\d|(?<=[/:.,=_(\"'-]\$)[A-Za-z{(])", re.DOTALL
)


def protect_wikilink_pipes(state: StateCore) -> None:
    """Keep the pipe of `[[note|label]]` from ending a table cell. `parse_blocks` restores it."""
    if "|" in state.src and "[[" in state.src:
        state.src = _TABLE_ROW.sub(lambda row: _WIKILINK_PIPE.sub(rf"\1{_PROTECTED_PIPE}", row[0]), state.src)


def _convert_callout(opening: Token, inline: Token, callout: re.Match[str]) -> list[Token]:
    """Convert the block quote `opening`, whose first paragraph is `inline`. Return the tokens of its title."""
    name, fold_marker, title = callout.groups()
    opening.tag = "details" if fold_marker else "div"
    opening.attrSet("class", f"callout callout-{_CALLOUT_TYPES.get(name.lower(), 'note')}")
    if fold_marker == "+":
        opening.attrSet("open", "")
    label = Token("inline", "", 0, content=title.strip() or name.capitalize(), children=[])
    inline.content = inline.content[callout.end() :].lstrip()
    if inline.map:
        label.map, inline.map = [inline.map[0], inline.map[0] + 1], [inline.map[0] + 1, inline.map[1]]
    tag = "summary" if fold_marker else "div"
    title_open = Token("callout_title_open", tag, 1, attrs={"class": "callout-title"}, block=True)
    return [title_open, label, Token("callout_title_close", tag, -1, block=True)]


def parse_blocks(state: StateCore) -> None:
    """Convert block ids, task states and callouts."""
    tokens, titles, open_quotes = state.tokens, {}, []
    if _PROTECTED_PIPE in state.src:
        for token in tokens:
            token.content = token.content.replace(_PROTECTED_PIPE, "|")
    for index, token in enumerate(tokens):
        if token.type == "blockquote_open":
            open_quotes.append(token)
        elif token.type == "blockquote_close":
            token.tag = open_quotes.pop().tag
        if token.type != "inline" or not index or tokens[index - 1].type == "heading_open":
            continue
        if "^" in token.content and (block := _BLOCK_ID.search(token.content)):
            token.content, token.meta["block"] = token.content[: block.start()], block[1].lower()
        if not token.content.startswith("["):
            continue
        parent = tokens[index - 2]
        if parent.type == "blockquote_open" and (callout := _CALLOUT.match(token.content)):
            titles[index - 1] = _convert_callout(parent, token, callout)
        elif (
            parent.type == "list_item_open"
            and "checked" not in parent.meta
            and (task := _TASK_STATE.match(token.content))
        ):
            parent.attrSet("class", "task-list-item")
            parent.meta["state"], token.content = task[1], token.content[task.end() :]
    if titles:
        state.tokens = [new for index, token in enumerate(tokens) for new in (*titles.get(index, ()), token)]


def _find_highlight_end(state: StateInline) -> int | None:
    """Return the position of the closing `==`, outside any code span or link."""
    start, end = state.pos, None
    state.pos += 2
    while state.pos < state.posMax and end is None:
        if state.src.startswith("==", state.pos, state.posMax) and not state.src[state.pos - 1].isspace():
            end = state.pos
        else:
            state.md.inline.skipToken(state)
    state.pos = start
    return end


def parse_highlight(state: StateInline, silent: bool) -> bool:
    if silent or not _HIGHLIGHT.match(state.src, state.pos, state.posMax):
        return False
    if (end := _find_highlight_end(state)) is None:
        return False
    outer_end = state.posMax
    state.pos, state.posMax = state.pos + 2, end
    state.push("mark_open", "mark", 1)
    state.md.inline.tokenize(state)
    state.push("mark_close", "mark", -1)
    state.pos, state.posMax = end + 2, outer_end
    return True


def parse_tag(state: StateInline, silent: bool) -> bool:
    if silent or not (match := TAG.match(state.src, state.pos, state.posMax)):
        return False
    state.push("hashtag", "", 0).content = match[0]
    state.pos = match.end()
    return True


def parse_inline_footnote(state: StateInline, silent: bool) -> bool:
    # A footnote moves to the end of the note, where it would outlive the redaction of a link that contains it.
    if state.src[state.pos] != "^" or state.linkLevel or "docId" not in state.env:
        return False
    return footnote_inline(state, silent)


def parse_formula(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "$":
        return False
    pattern = _DISPLAY_FORMULA if state.src.startswith("$$", state.pos) else _INLINE_FORMULA
    if not (match := pattern.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("math_inline", "math", 0)
        token.content, token.markup = match[1], "$$" if pattern is _DISPLAY_FORMULA else "$"
    state.pos = match.end()
    return True
