"""Names that the memory gives and the code lacks. That alone is no fault, but it is evidence for an audit."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from memlint.analysis.drift.path_lookup import find_existing_paths, find_namesake, normalize_path
from memlint.analysis.drift.path_mentions import PathMention, find_path_mentions, is_placeholder
from memlint.analysis.drift.symbol_mentions import (
    is_in_backticks,
    is_placeholder_name,
    iter_symbol_mentions,
    split_words,
)
from memlint.analysis.drift.symbol_search import find_absent_names
from memlint.analysis.historical_text import (
    LineKind,
    classify_line,
    get_line_contexts,
    is_claim_in_own_clause,
    is_historical_file,
    is_specification,
)
from memlint.constants.code_files import SOURCE_SUFFIXES, is_own_source
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.model.records import Document
from memlint.workspace.snapshot import Snapshot

_MIN_PRESENT_RATIO = 0.5  # of a document's names, for it to be about this code and not about a library


class AbsentName(NamedTuple):
    path: str
    line: int
    column: int
    name: str
    kind: str  # "path" or "symbol"
    is_marked: bool = True  # it stands in backticks or bold, outside a fenced block
    is_likely_own: bool = False  # it looks like a name of this project, and not like a library's or an example's

    @property
    def evidence(self) -> str:
        return f"The {self.kind} {self.name} is not in the code."


class _Vocabulary:
    """The words that a project names its source files with."""

    def __init__(self, source_paths: list[str]) -> None:
        parts = {part.partition(".")[0] for path in source_paths for part in path.split("/")}
        self._names = {self._split_name(part) for part in parts}
        self._words = {word for name in self._names for word in name}

    @staticmethod
    def _split_name(name: str) -> tuple[str, ...]:
        return tuple(word.lower() for word in split_words(name))

    def is_file_name(self, name: str) -> bool:
        return self._split_name(name) in self._names

    def has_all_words(self, name: str) -> bool:
        return self._words.issuperset(self._split_name(name))


def _iter_symbols(snapshot: Snapshot, document: Document) -> Iterator[AbsentName]:
    lines, contexts = get_line_contexts(snapshot, document)
    for index, line in enumerate(lines):
        for name, column in iter_symbol_mentions(line):
            is_marked = is_in_backticks(line, column) or line.endswith("**", 0, column - 1)
            is_marked = is_marked and contexts[index].fence_language is None
            if not name.startswith("--") and not is_placeholder_name(name):
                yield AbsentName(document.path, index + 1, column, name, "symbol", is_marked)


def _select_absent_symbols(
    mentions: list[AbsentName], absent_names: set[str], vocabulary: _Vocabulary
) -> Iterator[AbsentName]:
    """Yield those of one document's `mentions` that are absent, and that are marked or look like the project's."""
    marked_names = {mention.name for mention in mentions if mention.is_marked}
    is_about_code = len(marked_names - absent_names) > _MIN_PRESENT_RATIO * len(marked_names)
    for mention in mentions:
        if mention.name not in absent_names or vocabulary.is_file_name(mention.name):
            continue
        is_variable_or_marked = mention.is_marked or mention.name.isupper()
        is_likely_own = vocabulary.has_all_words(mention.name) or (is_about_code and is_variable_or_marked)
        if mention.is_marked or is_likely_own:
            yield mention._replace(is_likely_own=is_likely_own and len(split_words(mention.name)) > 1)


def _may_be_own_path(snapshot: Snapshot, mention: PathMention, path: str, line: str) -> bool:
    if mention.tree_line:
        return "." in mention.written and bool(find_existing_paths(snapshot, posixpath.dirname(path)))
    is_source = path.endswith(SOURCE_SUFFIXES) and (path.islower() or not path.endswith(".js"))  # not Node.js
    is_directory = mention.path.endswith("/") and is_in_backticks(line, mention.column)
    return is_source or is_directory or ("/" in path and snapshot.has_directory(path.partition("/")[0]))


def _iter_absent_paths(snapshot: Snapshot, document: Document) -> Iterator[AbsentName]:
    lines, contexts = get_line_contexts(snapshot, document)
    for mention in find_path_mentions(snapshot, document):
        path = normalize_path(document, mention.path)
        if find_existing_paths(snapshot, path) or not _may_be_own_path(
            snapshot, mention, path, lines[mention.line - 1]
        ):
            continue
        is_sample = contexts[mention.line - 1].fence_language is not None and not mention.tree_line
        is_tracked_kind = path.endswith((*SOURCE_SUFFIXES, ".md")) or mention.path.endswith("/")
        is_likely_own = is_tracked_kind and not (is_sample or is_placeholder(path) or find_namesake(snapshot, path))
        yield AbsentName(document.path, mention.line, mention.column, path, "path", is_likely_own=is_likely_own)


def _may_be_claim(snapshot: Snapshot, document: Document, mention: AbsentName) -> bool:
    kind = classify_line(snapshot, document, mention.line, mention.column)
    is_near_cue = kind in (LineKind.PAST, LineKind.NEGATED, LineKind.CONDITIONAL)
    return kind == LineKind.CLAIM or (
        is_near_cue and is_claim_in_own_clause(snapshot, document, mention.line, mention.column)
    )


def _iter_claims(snapshot: Snapshot, document: Document, mentions: list[AbsentName]) -> Iterator[AbsentName]:
    """Yield the `mentions` that are claims. Only a name's first one is likely, since one verdict settles it."""
    describes_code = document.layout not in ON_DEMAND_LAYOUTS and not is_specification(document)
    seen_names = set()
    for mention in sorted(mentions):
        if _may_be_claim(snapshot, document, mention):
            is_first = mention.name not in seen_names
            yield mention._replace(is_likely_own=mention.is_likely_own and describes_code and is_first)
            seen_names.add(mention.name)


def find_absent_mentions(snapshot: Snapshot, documents: list[Document]) -> Iterator[AbsentName]:
    """Yield what the live lines of `documents` name and the code lacks. The code is searched once for all of them."""
    if not (source_paths := list(filter(is_own_source, snapshot.tree.files))):
        return
    vocabulary = _Vocabulary(source_paths)
    documents = [document for document in documents if not is_historical_file(snapshot, document)]
    symbols = [list(_iter_symbols(snapshot, document)) for document in documents]
    absent_names = find_absent_names(snapshot, {mention.name for mentions in symbols for mention in mentions})
    paths = [list(_iter_absent_paths(snapshot, document)) for document in documents]
    names = {mention.name for mentions in paths for mention in mentions if not mention.name.startswith("..")}
    ignored_paths = {path.rstrip("/") for path in snapshot.filter_ignored({*names, *(f"{name}/" for name in names)})}
    for document, document_symbols, document_paths in zip(documents, symbols, paths, strict=True):
        mentions = [mention for mention in document_paths if mention.name not in ignored_paths]
        mentions += _select_absent_symbols(document_symbols, absent_names, vocabulary)
        yield from _iter_claims(snapshot, document, mentions)
