"""Finds passwords by their context: a label, a sentence, a command's option, a Basic header or a table column."""

import binascii
import re
from collections.abc import Iterator, Set

from memlint.constants import secrets
from memlint.parsing.encoding import build_alternation, compile_lazy_pattern
from memlint.parsing.prefilter import KeywordOffsets, iter_keyword_matches
from memlint.parsing.secret_values import (
    count_class_transitions,
    is_labelled_password,
    is_literal,
    is_password_argument,
    is_unlabelled_password,
)

Span = tuple[int, int]

_LABEL = rf"(?<!1)(?:{build_alternation(secrets.PASSWORD_LABELS)})|pwd|(?<![a-z])pw|(?<!by)(?<!com)(?P<ambiguous>pass)"
_LABEL_STARTS = frozenset((*secrets.PASSWORD_LABELS, *secrets.PASSWORD_KEYWORDS))
_MARKUP = r"""["'`*_ \t\\]"""
_LABELLED = compile_lazy_pattern(
    rf"(?:{_LABEL})(?:_(?:prod|production|dev|staging|old|new|\d))?(?![a-z])"
    rf"(?: (?:{secrets.ISSUED}))?(?: ?\([^()]{{1,40}}\))?"
    r"(?:[*_]{0,2} (?:for|of|on|to|at|in)(?: [^\s:=|]{1,40}){1,5}?)??"
    rf"(?:{_MARKUP}{{0,8}}+(?:=>|:=|->|[:=：|→>是为]|[—–-] )"
    r"|['’]s(?= )|[*_`]{0,2} (?:is|was|ist|est|es|é|should be|will be"
    r"|(?:(?:is|was|has been) )?(?:changed|reset|set|updated) to)"
    r"(?: (?:now|still|just|currently))?:?(?= ))"
)
_ADJACENT = compile_lazy_pattern(rf"(?:{_LABEL})[*_]{{0,2}} (?:to |\()?")
_LABEL_AFTER_VALUE = compile_lazy_pattern(
    r"(?<!\S)(?=\S{8,200}+ (?:is|as) (?:my|the|our|his|her|their) (?:\w+ )?password)"
)
_CREDENTIAL_PAIR = compile_lazy_pattern(
    r"(?:log ?in|credentials?|creds|user(?:name)? ?/ ?pass(?:word)?)(?: for(?: [^\s:]{1,40}){1,3}?)?"
    rf"{_MARKUP}{{0,4}}(?:[:=]| is| are| with| as){_MARKUP}{{1,6}}[\w.@+-]{{1,64}}`?(?: / |[/:])"
)
_CREDENTIAL_WORDS = ("login", "log in", "cred", "user")  # `_CREDENTIAL_PAIR` starts with one
_VALUE = compile_lazy_pattern(
    r"""[*_ \t]{0,8}+(?:\\?(?P<quote>["'`])(?P<quoted>[^\s"'`].{0,200}?)\\?(?P=quote)(?!\w)"""
    r"""|[“‘「](?P<curly>.{1,200}?)[”’」]"""
    r"""|["'`]?(?P<bare>[^\s"'`|，。；、（）]{1,2000}))"""
)
# The next field of a query string, connection string or flow mapping, a closing tag, or an escaped line end.
_VALUE_END = compile_lazy_pattern(r"[;&,](?=[A-Za-z_]{2,20}[=:]|[A-Z][a-z]+$)|</|<br|\\[nr]")
_ACCOUNT_WORD = compile_lazy_pattern(r"\b(?:user|username|login|email|account|admin|root|wi-?fi|ssid|router|ssh|vpn)\b")
_IDENTIFIER_PREFIX = compile_lazy_pattern(rf"(?<![a-z\d])(?!(?:{secrets.NON_PASSWORD_PREFIXES})_)[a-z\d]+_$|--$")
_ENVIRONMENT_LABEL = compile_lazy_pattern(r"[A-Z_\d]+=$")
_PASSPHRASE = compile_lazy_pattern(r"[a-z]{3,12}([ -])[a-z]{3,12}(?:\1[a-z]{3,12}){2,9}")
_PROSE_WORD = compile_lazy_pattern(
    r"\b(?:the|and|for|not|from|with|must|see|ask|stored|manager|here|too|enter|passphrase)\b"
)
_BASIC_HEADER = compile_lazy_pattern(r"(?i)\bbasic ([A-Za-z0-9+/]{8,2000}={0,2})")
_COMMANDS = tuple((keywords, compile_lazy_pattern(pattern)) for keywords, pattern in secrets.PASSWORD_COMMANDS)

_TRAILING_LABEL = compile_lazy_pattern(
    rf"(?:{build_alternation(secrets.PASSWORD_LABELS)})(?: is)?[*_]{{0,2}}[:：][*_ ]*$"
)
_TABLE_DELIMITER = compile_lazy_pattern(r"[\s>|:]*+-[\s|:-]*$")
_COLUMN_HEADER = compile_lazy_pattern(
    rf"[\s*_`\"]*(?:[\w-]+[ _]){{0,2}}(?:{build_alternation(secrets.PASSWORD_LABELS)}"
    r"|pwd?|(?P<ambiguous>pass)|api[ _]key)s?"
    r"(?: \(.{1,30}\))?[\s*_`\"]*"
)
_COLUMN_WORDS = ("pass", "pw", "api key", "api_key", *secrets.PASSWORD_LABELS)  # `_COLUMN_HEADER` holds one
_CELLS = {
    "|": compile_lazy_pattern(r"(?:^|\|)((?:\\.|[^|])*+)"),
    ",": compile_lazy_pattern(r'(?:^|,)((?:"[^"]*"|[^,])*+)'),
    ";": compile_lazy_pattern(r'(?:^|;)((?:"[^"]*"|[^;])*+)'),
    "\t": compile_lazy_pattern(r"(?:^|\t)([^\t]*+)"),
}
_WORD_WITH_COUNTING_DIGITS = compile_lazy_pattern(rf"[A-Za-z]{{3,12}}[_@#!-]?(?:{secrets.COUNTING_DIGITS})[!@#$]?")
_SAMPLE_ACCOUNT_CUE = compile_lazy_pattern(secrets.SAMPLE_ACCOUNT_CUE)
_ACCOUNT_LINE_COUNT = 3  # above a password, in which its account is named
_HEADING_LINE_COUNT = 40  # above a password, in which its section's heading is searched
# For the chart's forms, which check a request in the browser.
EXPORTED_PATTERNS = {
    "labelledPassword": _LABELLED.pattern,
    "adjacent": _ADJACENT.pattern,
    "labelAfterValue": _LABEL_AFTER_VALUE.pattern,
    "credentialPair": _CREDENTIAL_PAIR.pattern,
    "value": _VALUE.pattern,
    "valueEnd": _VALUE_END.pattern,
    "columnHeader": f"^{_COLUMN_HEADER.pattern}$",
    "accountWord": _ACCOUNT_WORD.pattern,
    "passphrase": f"^{_PASSPHRASE.pattern}$",
    "proseWord": _PROSE_WORD.pattern,
    "identifierPrefix": _IDENTIFIER_PREFIX.pattern,
    "environmentLabel": _ENVIRONMENT_LABEL.pattern,
    "basicHeader": _BASIC_HEADER.pattern,
    "trailingLabel": _TRAILING_LABEL.pattern,
}


def _find_value(line: str, offset: int) -> Span:
    """Return the span of the value at `offset`, without quotes or sentence punctuation. It may be empty."""
    match = _VALUE.match(line, offset)
    if not match:
        return offset, offset
    if not match["bare"]:
        return match.span("quoted" if match["quote"] else "curly")
    value = _VALUE_END.split(match["bare"], maxsplit=1)[0]
    if value.endswith("..."):  # The author truncated the value.
        return offset, offset
    closing_brackets = "".join(closing for opening, closing in ("()", "[]", "{}") if opening not in value)
    return match.start("bare"), match.start("bare") + len(value.rstrip("*_.,;:?\\" + closing_brackets))


def _is_password_label(match: re.Match[str], folded_line: str) -> bool:
    """Return False where "pass" means a test result or an iteration."""
    if not match["ambiguous"]:
        return True
    context_start = max(match.start() - 60, 0)
    if _IDENTIFIER_PREFIX.search(folded_line, context_start, match.start()):
        return True
    return bool(_ACCOUNT_WORD.search(folded_line, context_start, match.start()))


def _find_labelled_passwords(line: str, folded_line: str, keyword_offsets: KeywordOffsets) -> Iterator[Span]:
    for match in iter_keyword_matches(_LABELLED, folded_line, keyword_offsets, _LABEL_STARTS):
        start, end = _find_value(line, match.end())
        value = line[start:end]
        if not value:
            continue
        if not _is_password_label(match, folded_line):
            is_password = is_unlabelled_password(value) and count_class_transitions(value) >= 4
        elif _ENVIRONMENT_LABEL.match(line, match.start(), match.end()) and start - match.end() <= 1:
            is_password = is_password_argument(value)
        elif match[0].startswith("passphrase") and _PASSPHRASE.fullmatch(value):
            is_password = is_literal(value) and not _PROSE_WORD.search(value)
        else:
            is_password = is_labelled_password(value)
        if is_password:
            yield start, end


def _find_nearby_passwords(line: str, folded_line: str, keyword_offsets: KeywordOffsets) -> Iterator[Span]:
    labels = iter_keyword_matches(_ADJACENT, folded_line, keyword_offsets, _LABEL_STARTS)
    offsets = [match.end() for match in labels if _is_password_label(match, folded_line)]
    if " password" in folded_line:
        offsets += [match.end() for match in _LABEL_AFTER_VALUE.finditer(folded_line)]
    if any(word in folded_line for word in _CREDENTIAL_WORDS):
        offsets += [match.end() for match in _CREDENTIAL_PAIR.finditer(folded_line)]
    for offset in offsets:
        start, end = _find_value(line, offset)
        if is_unlabelled_password(line[start:end]):
            yield start, end


def _find_command_passwords(line: str, keywords: Set[str]) -> Iterator[Span]:
    for command_keywords, pattern in _COMMANDS:
        if keywords.isdisjoint(command_keywords):
            continue
        for match in pattern.finditer(line):
            start, end = _find_value(line, match.end())
            value = line[start:end]
            # In prose about an option, a plain word follows it: "sshpass -p exposes the password".
            is_prose = line[start - 1] == " " and value.isalpha() and not any(mark in line[end:] for mark in "@/-")
            # A plain word on a local service is that service's default.
            is_default = value.isalpha() and ("//localhost" in line or "//127.0.0.1" in line)
            if not value.startswith("-") and not is_prose and not is_default and is_password_argument(value):
                yield start, end


def _find_basic_credentials(line: str) -> Iterator[Span]:
    for match in _BASIC_HEADER.finditer(line):
        try:
            credentials = binascii.a2b_base64(match[1] + "==").decode()
        except ValueError:
            continue
        user, separator, password = credentials.partition(":")
        # Some APIs take a key as the user name, with an empty password. Aladdin is the example of RFC 7617.
        if separator and credentials.isprintable() and user != "Aladdin" and is_password_argument(password or user):
            yield match.span(1)


def find_password_spans(line: str, folded_line: str, keyword_offsets: KeywordOffsets) -> Iterator[Span]:
    """Yield the span of each password in `line`, possibly more than once. `folded_line` is `line` in lower case."""
    if not _LABEL_STARTS.isdisjoint(keyword_offsets):
        yield from _find_labelled_passwords(line, folded_line, keyword_offsets)
        yield from _find_nearby_passwords(line, folded_line, keyword_offsets)
    yield from _find_command_passwords(line, keyword_offsets.keys())
    if "basic " in folded_line:
        yield from _find_basic_credentials(line)


def find_next_line_password(lines: list[str], label_index: int) -> Iterator[tuple[int, Span]]:
    """Yield the line index and span of a password that stands alone below a label that ends `lines[label_index]`."""
    ending = lines[label_index][-100:]
    if not ending.rstrip("*_ \n").endswith((":", "：")) or not _TRAILING_LABEL.search(ending.lower()):
        return
    for index, line in enumerate(lines[label_index + 1 : label_index + 4], label_index + 1):
        if not line.strip() or line.lstrip().startswith("```"):
            continue
        start, end = _find_value(line, 0)
        if len(line.split()) == 1 and is_unlabelled_password(line[start:end]):
            yield index, (start, end)
        return


def _parse_table_header(lines: list[str], index: int) -> tuple[str, set[int]] | None:
    """Return the cell delimiter and the password columns, if `lines[index]` is a Markdown or CSV header with any."""
    if index + 1 == len(lines):
        return None
    header = lines[index].lower()
    delimiters = "|" if "|" in header and _TABLE_DELIMITER.match(lines[index + 1]) else "\t;,"
    if not (delimiter := next((delimiter for delimiter in delimiters if delimiter in header), "")):
        return None
    if not any(map(header.__contains__, _COLUMN_WORDS)):
        return None
    matches = [_COLUMN_HEADER.fullmatch(cell.strip()[:100]) for cell in _CELLS[delimiter].findall(header)]
    has_account_column = any(matches) and bool(_ACCOUNT_WORD.search(header))
    columns = {
        column for column, match in enumerate(matches) if match and (has_account_column or not match["ambiguous"])
    }
    return (delimiter, columns) if columns else None


def find_column_passwords(lines: list[str], header_index: int) -> Iterator[tuple[int, Span]]:
    """Yield the line index and span of each password in the table whose header is `lines[header_index]`."""
    if not (header := _parse_table_header(lines, header_index)):
        return
    delimiter, columns = header
    for index in range(header_index + 1, len(lines)):
        line = lines[index]
        if delimiter != "|" and not line.strip():
            continue
        if delimiter not in line:
            return
        for column, cell in enumerate(_CELLS[delimiter].finditer(line)):
            start, end = _find_value(cell[1], 0) if column in columns else (0, 0)
            # Prose has commas too, but more than one word between them.
            if (delimiter == "|" or len(cell[1].split()) == 1) and is_labelled_password(cell[1][start:end]):
                yield index, (cell.start(1) + start, cell.start(1) + end)
        # The caller scans the rows below another header, so no row is scanned twice.
        if _parse_table_header(lines, index):
            return


def is_sample_password(lines: list[str], index: int, span: Span) -> bool:
    """Return whether `span` of `lines[index]` is a password such as "alice123", of an account for development.

    A password that is harder to guess may be real even there.
    """
    if not _WORD_WITH_COUNTING_DIGITS.fullmatch(lines[index], *span):
        return False
    context = [lines[index][max(span[0] - 200, 0) : span[1] + 200]]
    for distance, line in enumerate(reversed(lines[max(index - _HEADING_LINE_COUNT, 0) : index]), 1):
        is_heading = line.startswith("#")
        if is_heading or distance <= _ACCOUNT_LINE_COUNT:
            context.append(line[:200])
        if is_heading:
            break
    return any(map(_SAMPLE_ACCOUNT_CUE.search, context))
