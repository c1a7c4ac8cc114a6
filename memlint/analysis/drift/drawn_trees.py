"""Reads the directory trees that a document draws in fenced blocks."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from memlint.analysis.historical_text import LineContext
from memlint.constants.code_files import MAX_MENTIONS_PER_LINE
from memlint.parsing.encoding import compile_lazy_pattern

type NumberedLines = list[tuple[int, str]]

_ENTRY = compile_lazy_pattern(
    r"[\s│┃├└┣┗─━┬|`+\\-]*+(?:[📁📂📄] ?)?(?P<names>[^\s#,]++(?:, [^\s#,]++)*+)(?:,?\s*$|\s{2}|\s+(?:#|//|[←→—–(<-]))"
)
_LANGUAGES = ("", "text", "txt", "plaintext", "plain", "tree", "markdown")
# A web framework's route has directories such as `[slug]` and `(admin)`.
_NAME = compile_lazy_pattern(
    r"(?a)(?!.*\.\.|.*(?:YYYY|NNN|XXX|xxx))(?:(?:\[[a-z]\w*+\]|\([a-z][\w-]*+\))(?:/|$)|[\w.][\w.@+-]*+(?:/|$))++"
)
_ANY_DIRECTORY = compile_lazy_pattern(r"(?a)((?:\w[\w.-]*+/)*+)(?:[<{][\w-]++[>}]|\[[A-Z][\w-]*+\])/")
_ROOT = compile_lazy_pattern(r"\.?/?|(?:~|/(?:home|Users))/.*|[<{][\w-]++[>}]/")


class TreeEntry(NamedTuple):
    name: str
    path: str  # with the directories above it
    line: int
    column: int


def iter_tree_blocks(lines: list[str], contexts: list[LineContext]) -> Iterator[NumberedLines]:
    for language, indexes in groupby(range(len(lines)), lambda index: contexts[index].fence_language):
        block = [(index + 1, lines[index]) for index in indexes][1:-1] if language is not None else []
        has_branches = any("├─" in line or "└─" in line or "|-- " in line for _, line in block)
        directory_count = sum(1 for _, line in block if line.strip().partition(" ")[0].endswith("/"))
        opens_with_directory = directory_count and block[0][1].strip().endswith("/")
        if has_branches or (language in _LANGUAGES and (opens_with_directory or directory_count > 2)):
            yield block


def parse_tree(block: NumberedLines) -> list[TreeEntry]:
    """Return the entries of a drawn tree. In their paths, a directory such as `{feature}/` is `*`."""
    entries: list[TreeEntry] = []
    ancestors: list[tuple[int, str | None]] = []
    for line_number, line in block:
        if not (row := _ENTRY.match(line)):
            continue
        depth = row.start("names")
        while ancestors and ancestors[-1][0] >= depth:
            ancestors.pop()
        parent = ancestors[-1][1] if ancestors else ""
        if not ancestors and _ROOT.fullmatch(row["names"]):
            ancestors.append((depth, ""))
            continue
        if parent is not None and (template := _ANY_DIRECTORY.fullmatch(row["names"])):
            ancestors.append((depth, f"{parent}{template[1]}*/"))
            continue
        names = islice(re.finditer(r"[^, ]+", row["names"]), MAX_MENTIONS_PER_LINE)
        row_entries = [
            TreeEntry(name[0], parent + name[0], line_number, depth + name.start() + 1)
            for name in names
            if parent is not None and _NAME.fullmatch(name[0])
        ]
        is_parent = row_entries and "," not in row["names"]
        ancestors.append((depth, row_entries[0].path.rstrip("/") + "/" if is_parent else None))
        entries += row_entries
    return entries
