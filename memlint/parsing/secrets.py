"""Finds and masks secrets, so that no later step reads a secret's value."""

import re
import zlib
from collections.abc import Iterator, Set
from functools import cache
from typing import NamedTuple

from memlint.constants import secrets
from memlint.parsing.encoding import (
    build_alternation,
    compile_lazy_pattern,
    lowercase_preserving_length,
    normalize_text,
)
from memlint.parsing.passwords import (
    find_column_passwords,
    find_next_line_password,
    find_password_spans,
    is_sample_password,
)
from memlint.parsing.prefilter import find_secret_keywords, find_triggers, iter_keyword_matches
from memlint.parsing.secret_values import count_class_transitions, is_placeholder, is_reference, is_unlabelled_password

MASK = "•"
IN_QUERY = "a key or token in a URL"
_PASSWORD = "a password"

_LABELLED = compile_lazy_pattern(
    rf"(?P<label>{build_alternation(secrets.KEY_LABELS)})"
    rf"(?P<issued> (?:{secrets.ISSUED}))?"
    r"""(?: ?\([^()]{1,40}\))?["'`*_ \\]{0,6}(?:=>|[:=：|]|(?:is|set to)(?= ["'`])|(?<= )\(?(?=`))["'`*_ \\]{0,8}"""
    r"""(?P<value>(?:(?![\s"'`,;|()<>\[\]{}])[\x00-\x7f]){6,2000}+)(?![(\[])"""
)
_NON_SECRET_PREFIX = rf"(?:(?<![a-z])(?:{secrets.HARMLESS_LABELS})[ _-]?|mon|tur|hoc|whis|don|hot)$"
_CREDENTIAL_PREFIX = (
    r"(?:api|access|auth|secret|private|license|encryption|master|signing|admin|service|app|client)[ _-]?$"
)
_TOKEN_KEYWORDS = frozenset(keyword for token in secrets.TOKENS for keyword in token.keywords)
_TOKEN_START = r"(?a)(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"  # A JSON string escapes the line end before a token.
_CAMEL_CASE = r"[A-Z]?[a-z]{2,12}+(?:[A-Z][a-z]{2,12}+){2,}"
_IN_URL = rf"://[^\s:/@]{{0,64}}:([^\s/@]{{6,200}})@(?!{secrets.EXAMPLE_HOSTS})"
_HOST_WITHOUT_DOMAIN = r"[\w-]+(?:[:/\s]|$)"
_URL_PLACEHOLDER = r"[<{\[$%]|[a-zA-Z_-]{1,12}$|[A-Z_]+$"
_RESOURCE_NAME_PREFIX = r"arn:aws[\w:-]*:$"
_PEM = r"-----BEGIN (?:[A-Z0-9]+ ){0,3}PRIVATE KEY(?: BLOCK)?-----"
_PEM_BODY = r"[A-Za-z0-9+/=]{4,}"
_PEM_LINE = r"[\s>\"'+]*+(?:[A-Za-z0-9+/=]*+(?:\\n)?[\s\"',+]*$|(?:Proc-Type|DEK-Info|Version|Comment):)"
_PLACEHOLDER_TOKEN = r"(?i)example|your[-_]|xxxxx|placeholder|redacted|\.\.\."
# For the chart's forms, which check a request in the browser.
EXPORTED_PATTERNS = {
    "tokenStart": _TOKEN_START,
    "placeholderToken": _PLACEHOLDER_TOKEN,
    "labelledKey": _LABELLED.pattern,
    "nonSecretPrefix": _NON_SECRET_PREFIX,
    "credentialPrefix": _CREDENTIAL_PREFIX,
    "camelCase": f"^{_CAMEL_CASE}$",
    "inUrl": _IN_URL,
    "hostWithoutDomain": _HOST_WITHOUT_DOMAIN,
    "urlPlaceholder": _URL_PLACEHOLDER,
    "resourceNamePrefix": _RESOURCE_NAME_PREFIX,
    "privateKey": _PEM,
}

_compile_pattern = cache(re.compile)


class Secret(NamedTuple):
    name: str
    line: int
    column: int
    end_line: int
    end_column: int
    fingerprint: str  # 8 bits: distinguishes most values, and reveals almost nothing about them


def _is_labelled_secret(value: str, prefix: str, label: str) -> bool:
    if is_placeholder(value) or is_reference(value):
        return False
    if _compile_pattern(_NON_SECRET_PREFIX).search(prefix) or _compile_pattern(_CAMEL_CASE).fullmatch(value):
        return False
    if label == "key" and not _compile_pattern(_CREDENTIAL_PREFIX).search(prefix):
        # A bare "key" may index anything, so hashes and ids after it are left alone.
        return (
            len(value) >= 24
            and count_class_transitions(value) * 4 >= len(value)
            and not _compile_pattern(r"[\da-f-]+$").match(value)
        )
    word_character_count = sum(map(len, _compile_pattern(r"[A-Z]?[a-z]{4,}").findall(value)))
    return (
        len(value) >= 16
        and count_class_transitions(value) >= 4
        and (word_character_count < 0.7 * len(value) or count_class_transitions(value) >= 8)
    )


def _is_truncated(line: str, end: int) -> bool:
    """Return whether an ellipsis follows the value that ends at `end`."""
    return line.startswith(("...", "…"), end)


def _is_in_query(line: str, value_start: int) -> bool:
    return bool(_compile_pattern(r"[?&][\w.-]*=$").search(line, max(value_start - 60, 0), value_start))


def _find_token_spans(line: str, keywords: Set[str]) -> Iterator[tuple[int, int, str]]:
    for token in secrets.TOKENS:
        if keywords.isdisjoint(token.keywords):
            continue
        for match in _compile_pattern(_TOKEN_START + token.pattern).finditer(line):
            start, end = match.span(match.lastindex or 0)
            value = line[start:end]
            if len(value) < 32 and _is_truncated(line, end):
                continue
            if not _is_placeholder_token(value) and not (token.pattern[0] == "[" and is_reference(value)):
                yield start, end, token.name


def _find_secret_spans(line: str) -> Iterator[tuple[int, int, str]]:
    folded_line = lowercase_preserving_length(line)
    keyword_offsets = find_secret_keywords(folded_line)
    if not _TOKEN_KEYWORDS.isdisjoint(keyword_offsets):
        yield from _find_token_spans(line, keyword_offsets.keys())
    for match in iter_keyword_matches(_LABELLED, folded_line, keyword_offsets, secrets.KEY_LABELS):
        start = match.start("value")
        value = line[start : match.end()].rstrip("*.\\")
        # In an AWS resource name, what follows ":secret:" is the name of the secret.
        if (len(value) < 32 and _is_truncated(line, start + len(value))) or _compile_pattern(
            _RESOURCE_NAME_PREFIX
        ).search(folded_line, max(match.start() - 80, 0), match.start()):
            continue
        prefix = folded_line[max(match.start() - 16, 0) : match.start()]
        if _is_labelled_secret(value, prefix, "token" if match["issued"] else match["label"]):
            yield start, start + len(value), IN_QUERY if _is_in_query(folded_line, start) else "a labelled key or token"
    for start, end in find_password_spans(line, folded_line, keyword_offsets):
        yield start, end, IN_QUERY if _is_in_query(folded_line, start) else _PASSWORD
    if "://" in line:
        for match in _compile_pattern(_IN_URL).finditer(line):
            # A host with no domain is usually a container, and only a complex password there is real.
            if _compile_pattern(_HOST_WITHOUT_DOMAIN).match(line, match.end()) and not is_unlabelled_password(match[1]):
                continue
            if not is_placeholder(match[1]) and not _compile_pattern(_URL_PLACEHOLDER).match(match[1]):
                yield match.start(1), match.end(1), "a password in a URL"


def _is_placeholder_token(value: str) -> bool:
    """A vendor's prefix is strong evidence, so only an obvious placeholder is exempt."""
    placeholder = _compile_pattern(_PLACEHOLDER_TOKEN).search(value)
    return bool(placeholder) or len(set(value[-16:])) < 4


def _find_private_key_spans(lines: list[str], index: int) -> Iterator[tuple[int, int, int]]:
    """Yield the line index, start and end of each part of the key whose PEM header is in `lines[index]`."""
    header = _compile_pattern(_PEM).search(lines[index])
    if not header:
        return
    spans, start = [], header.end()
    for line_index in range(index, min(index + 400, len(lines))):
        line = lines[line_index]
        end = line.find("-----END", start)
        if line_index > index and end < 0 and not _compile_pattern(_PEM_LINE).match(line):
            break
        runs = _compile_pattern(_PEM_BODY).finditer(line, start, end if end >= 0 else len(line))
        spans += [(line_index, *run.span()) for run in runs]
        if end >= 0:
            break
        start = 0
    if any(end - start >= 40 and "..." not in lines[line_index][end : end + 3] for line_index, start, end in spans):
        yield from spans


def mask_lines(lines: list[str], candidate_lines: list[int]) -> list[Secret]:
    """Replace each secret in `lines` with `MASK` characters, in place, and return the secrets' positions."""
    detected_secrets = []
    multiline_spans: dict[int, list[tuple[int, int, str]]] = {}
    for line_number in candidate_lines:
        for index, span in (
            *find_column_passwords(lines, line_number - 1),
            *find_next_line_password(lines, line_number - 1),
        ):
            multiline_spans.setdefault(index + 1, []).append((*span, _PASSWORD))
    for line_number in sorted({*candidate_lines, *multiline_spans}):
        line = lines[line_number - 1]
        if "PRIVATE KEY" in line and (body := list(_find_private_key_spans(lines, line_number - 1))):
            last_index, _, end = body[-1]
            column = line.index("-----BEGIN") + 1
            detected_secrets.append(
                Secret(
                    "a private key",
                    line_number,
                    column,
                    last_index + 1,
                    end + 1,
                    _compute_fingerprint(lines[last_index]),
                )
            )
            for index, start, end in body:
                lines[index] = lines[index][:start] + MASK * (end - start) + lines[index][end:]
            line = lines[line_number - 1]
        pieces, offset = [], 0
        for start, end, name in sorted(
            [*_find_secret_spans(line), *multiline_spans.get(line_number, ())], key=lambda span: span[0]
        ):
            if name == _PASSWORD and is_sample_password(lines, line_number - 1, (start, end)):
                continue
            if start >= offset:
                detected_secrets.append(
                    Secret(name, line_number, start + 1, line_number, end + 1, _compute_fingerprint(line[start:end]))
                )
            if end > offset:
                pieces += [line[offset:start], MASK * (end - max(start, offset))]
                offset = end
        if pieces:
            lines[line_number - 1] = "".join(pieces) + line[offset:]
    return detected_secrets


def _compute_fingerprint(value: str) -> str:
    return str(zlib.crc32(value.encode()) & 0xFF)


def mask_secrets(text: str) -> str:
    """Return `text` normalized, with each secret masked."""
    text = normalize_text(text)
    lines = text.split("\n")
    return "\n".join(lines) if mask_lines(lines, find_triggers(text).get("secret", [])) else text


def find_secrets(text: str) -> list[Secret]:
    return redact_secrets(text)[1]


def redact_secrets(text: str) -> tuple[str, list[Secret]]:
    """Return `text` with "[redacted]" for each secret and its line ends unchanged, and the secrets."""
    normalized_text = normalize_text(text)
    lines = normalized_text.split("\n")
    if not (detected_secrets := mask_lines(lines, find_triggers(normalized_text).get("secret", []))):
        return text, []
    parts = re.split(r"(\r\n|\r|\n)", text)
    for index, masked in enumerate(lines):
        original_line = parts[index * 2]
        for run in reversed(list(re.finditer(f"{MASK}+", masked))):
            if original_line[run.start() : run.end()] != run[0]:
                original_line = f"{original_line[: run.start()]}[redacted]{original_line[run.end() :]}"
        parts[index * 2] = original_line
    return "".join(parts), detected_secrets
