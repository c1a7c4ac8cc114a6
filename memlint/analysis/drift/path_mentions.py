"""Finds the paths that a document names: in prose, in code, and in a drawn directory tree."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from memlint.analysis.drift.drawn_trees import iter_tree_blocks, parse_tree
from memlint.analysis.historical_text import get_line_contexts
from memlint.constants.code_files import MAX_MENTIONS_PER_LINE
from memlint.model.records import Document, Fix, Range, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.line_search import iter_matching_lines, iter_word_matches
from memlint.workspace.snapshot import Snapshot

# If git ignores one of the paths, the file may well exist. The flag says that the disk then decides.
type PathFinding = tuple[Violation, list[str], bool]

_PATH_CUE = compile_lazy_pattern(r"[/\\.](?:(?<!\.)|[a-z])")  # a separator, or the start of a suffix
# Links and imports have their own rules. A URL or a pattern names no one file.
_LINK_OR_COMMENT = compile_lazy_pattern(
    r"\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\]\([^()]*+\)|\]\([^()]*+\)|\[(?<!.\[)[^\]]++\]: .*|<!--.*?(?:-->|$)"
)
_OTHER_REFERENCE = compile_lazy_pattern(rf"{_LINK_OR_COMMENT.pattern}|(?<!\w)\w++://\S+")
_TOKEN = compile_lazy_pattern(
    r"(?a)(?<![\w./\\@~$%{}*+-])(?:package:)?[\w@~$%{}*+-]*+(?:[/\\]|\.(?=\S))[\w./\\@~$%{}*+-]*+"
)
_PATH = compile_lazy_pattern(r"(?a)(?:[\w.][\w.@+-]*+[/\\])*+[\w.+-]*+")
_FILE_NAME = compile_lazy_pattern(r"(?a)[\w.+-]*\w\.[a-z][a-z0-9]{0,9}|(?:Docker|Make|Proc|Gem)file")
# A web framework's route, such as `app/[slug]/page.tsx`.
_ROUTE = compile_lazy_pattern(
    r"(?a)`((?:[\w.-]++/)++(?:(?:\[[a-z]\w*+\]|\([a-z][\w-]*+\))/(?:[\w.-]++/)*+)++[\w.+-]*+)`"
)
# The directory before a wildcard or a placeholder, as in `src/jobs/*.py` and `src/jobs/{name}.py`.
_PATTERN_DIRECTORY = compile_lazy_pattern(r"(?a)(?:\w[\w.@+-]*+/)++(?=[\w.-]*+[*{<])")
# `/src/a.py` is often meant from the repository's root, `src/.../a.py` says only how the path ends,
# and `@docs/a.md` or `@/lib/a.ts` is written as an import.
_PATH_PREFIX = compile_lazy_pattern(
    r"/(?=(?:src|app|lib|cmd|internal|config|docs|tests?|scripts)/.*\.\w+$)|.*\.{3}/|@/?(?=.*/.*\.(?:md|[jt]sx?)$)"
)
_PLACEHOLDER = compile_lazy_pattern(
    r"(?i)(?<![a-z])(?:foo|bar|my|your|example|name|script|file|x+|n+|y{4}|path/to)(?![a-z])|^component\.|[\[(*]"
)


class PathMention(NamedTuple):
    written: str
    path: str  # with forward slashes, and with the directories above it in a tree
    line: int
    column: int
    tree_line: int = 0  # the first line of the tree that it is an entry of

    @property
    def range(self) -> Range:
        return Range(self.line, self.column, self.line, self.column + len(self.written))

    def create_violation(self, document: Document, message: str, fix: Fix | None = None) -> Violation:
        help_text = "Update the path, and check that what is said of it still holds."
        return Violation(document.path, 0, 0, message, help_text, self.path, fix=fix).with_range(self.range)


def is_placeholder(path: str) -> bool:
    return bool(_PLACEHOLDER.search(path))


def is_file_name(name: str) -> bool:
    return bool(_FILE_NAME.fullmatch(name))


def _iter_line_mentions(line: str, line_number: int) -> Iterator[PathMention]:
    line = line.replace("res://", " " * len("res://"))  # Godot's name for the project's root
    # The alternative for a URL has no fixed first character, which makes the whole scan slow.
    references = _OTHER_REFERENCE if "://" in line else _LINK_OR_COMMENT
    if "]" in line or "<!--" in line or "://" in line:
        line = references.sub(lambda match: " " * len(match[0]), line)
    if "]/" in line or ")/" in line:
        routes = islice(_ROUTE.finditer(line), MAX_MENTIONS_PER_LINE)
        yield from (PathMention(route[1], route[1], line_number, route.start(1) + 1) for route in routes)
        line = _ROUTE.sub(lambda match: " " * len(match[0]), line)
    tokens = iter_word_matches(_TOKEN, line, _PATH_CUE)
    for token in islice(tokens, MAX_MENTIONS_PER_LINE):
        written, start = token[0], token.start()
        is_quoted = line[start - 1 : start] == "`" == line[token.end() : token.end() + 1]
        is_partial = line[start - 1 : start] in (">", "]") or line[token.end() : token.end() + 1] in ("<", "[", "(")
        is_partial |= line.startswith("\\|", token.end() - 1)  # an escaped bar in a table
        if line[start - 1 : start] == "`" and (directory := _PATTERN_DIRECTORY.match(line, start)):
            written, is_partial = directory[0], False
        elif written.startswith("package:"):
            written = written.partition("/")[2]
            start = token.end() - len(written)
        elif written.startswith("**"):
            written, start = written[2:], start + 2
        elif is_quoted and (base := _PATH_PREFIX.match(written)):
            written, start = written[base.end() :], start + base.end()
        written = written.rstrip(".").removesuffix("**").rstrip(".")
        if (is_partial and start) or not written.strip("./\\") or not _PATH.fullmatch(written):
            continue
        path = written.replace("\\", "/")
        has_path_shape = path.endswith("/") or path.startswith("./") or (is_quoted and "/" in path)
        if has_path_shape or is_file_name(path.rpartition("/")[2]):
            yield PathMention(written, path, line_number, start + 1)


def find_path_mentions(snapshot: Snapshot, document: Document) -> list[PathMention]:
    text = snapshot.read_text(document.path)
    trees = list(iter_tree_blocks(*get_line_contexts(snapshot, document))) if "```" in text and "/" in text else []
    mentions = [PathMention(*entry, tree[0][0]) for tree in trees for entry in parse_tree(tree)]
    tree_lines = {line_number for tree in trees for line_number, _ in tree}
    for line_number, line in iter_matching_lines(_PATH_CUE, text):
        if line_number >= document.body_line and line_number not in tree_lines:
            mentions += _iter_line_mentions(line, line_number)
    return mentions
