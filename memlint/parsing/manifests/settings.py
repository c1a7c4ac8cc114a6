"""Reads each version that a configuration file of any format sets, with the words that label it."""

import posixpath
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from memlint.constants.version_settings import FILLER_WORDS, LABEL_ALIASES, PLATFORMS
from memlint.parsing.encoding import compile_lazy_pattern, decode_text
from memlint.util.errors import UnreadableError

RELEASE_LABEL = ""  # of the project's own version

_VALUE = compile_lazy_pattern(
    r"(?a)(?:(?<![A-Za-z\d.])v?|(?<=\.)v|(?<=\b[Ee][Ss])(?=20))(\d{1,4}(?:\.\d{1,4}){0,2})(?![\d:/]|\.\d|[a-eg-z_])"
)
_OPERATOR = compile_lazy_pattern(r"""(?:(>=|~>|\^|~)|(from):)[ "']*+$""")
_WORD = compile_lazy_pattern(
    r"(?i:ios|macos|tvos|watchos|postgresql|mysql|mongodb|mariadb)|[A-Z]?[a-z]++|[A-Z]+(?![a-z])"
)
# A comment, the version of a workflow's action, or a library list of tsconfig.json.
_SKIPPED_LINE = compile_lazy_pattern(r'\s*+(?:#|//|/?\*|(?:- )?(?:uses|name):|"(?:lib|module)")')
_COMMENT = compile_lazy_pattern(r" (?:#|//) .*")
_RELEASE_KEY = compile_lazy_pattern(
    r"""(?i)(?:\s{0,4}+(?:const |var )?["']?_*+version_*+|.*\b(?:marketing_?version|version_?name|app_?version))"""
    r"""["']?(?:: String)? ?[:= ] ?["']?v?"""
)
_DIGIT = compile_lazy_pattern(r"\d")
_MAX_LINE_LENGTH = 300
_MAX_LABEL_WORDS = 3
_MAX_LABEL_DISTANCE = 3  # lines between a name and a version that has no name on its own line


class Setting(NamedTuple):
    label: str
    requirement: str


def list_labels(text: str, word_count: int = _MAX_LABEL_WORDS) -> list[str]:
    """Return the last `word_count` names in `text`, nearest first. Two adjacent words also count as one name."""
    words = [word.lower() for word in _WORD.findall(text)]
    labels: list[str] = []
    for word, previous in pairwise([*reversed(words), ""]):
        compound = LABEL_ALIASES.get(previous + word, previous + word)
        if compound in PLATFORMS:
            labels.append(compound)
        elif word not in FILLER_WORDS:
            labels.append(LABEL_ALIASES.get(word, word))
        if len(labels) == word_count:
            break
    return labels


def _find_labels(lines: list[str], index: int, before: str, file_name: str) -> list[str]:
    candidates = (before, *reversed(lines[max(index - _MAX_LABEL_DISTANCE, 0) : index]), "" if index else file_name)
    return next(filter(None, (list_labels(text[-_MAX_LINE_LENGTH:]) for text in candidates)), [])


def _iter_line_settings(lines: list[str], index: int, file_name: str) -> Iterator[Setting]:
    line = _COMMENT.sub("", lines[index])
    for value in _VALUE.finditer(line):
        before = line[: value.start(1)]
        if value[1].count(".") == 2 and (_RELEASE_KEY.fullmatch(before) or file_name == "VERSION"):
            yield Setting(RELEASE_LABEL, value[1])
        labels = _find_labels(lines, index, before, file_name)
        if "://" in before:  # The "ios" in the name of a package's repository is no platform version.
            labels = [label for label in labels if label not in PLATFORMS]
        operator = _OPERATOR.search(before)
        is_version = value[1].count(".") == 2 or ("." in value[1] and (operator or "version" in before.lower()))
        requirement = ((operator[1] or "^") if operator else "") + value[1]
        yield from (Setting(label, requirement) for label in (labels if is_version else PLATFORMS & {*labels[:1]}))


def read_settings(data: bytes, path: str, required_text: str = "") -> list[Setting]:
    """Return the settings in `data`, the content of `path`, on the lines that have `required_text`."""
    try:
        text = decode_text(data)
    except UnreadableError:
        return []
    lines, file_name = text.splitlines() if required_text in text else [], posixpath.basename(path)
    settings = (
        setting
        for index, line in enumerate(lines)
        if required_text in line
        and len(line) <= _MAX_LINE_LENGTH
        and _DIGIT.search(line)
        and not _SKIPPED_LINE.match(line)
        for setting in _iter_line_settings(lines, index, file_name)
    )
    return list(dict.fromkeys(settings))
