"""Finds the names that the code once defined and no longer holds."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator

from memlint.analysis.drift.outdating import Cause, is_untouched_claim, was_extracted, was_written_before
from memlint.analysis.drift.symbol_mentions import is_in_backticks, iter_symbol_mentions
from memlint.analysis.drift.symbol_search import find_absent_names
from memlint.analysis.historical_text import get_line_contexts, is_claim, is_prompt_template
from memlint.constants.code_files import SOURCE_SUFFIXES
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.git.commit_scans import EventIndex, index_removed_definitions, read_file_at
from memlint.model.enums import Role
from memlint.model.records import Document, Range, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.util.definitions import find_defined_names
from memlint.util.dependencies import ALL_HISTORY, CODE, VOLATILE
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

type RemovedSymbol = tuple[str, str, Cause]  # the name, and the file that defined it

# A runtime or a library reads these, whether or not the code names them.
_RUNTIME_VARIABLES = (
    "NODE_ENV",
    "NODE_OPTIONS",
    "RUST_LOG",
    "RUST_BACKTRACE",
    "RAILS_ENV",
    "JAVA_HOME",
    "GITHUB_TOKEN",
)
_NAMING_STYLE = compile_lazy_pattern(r"(?i)(?:camel|pascal|snake|kebab)[ _-]?case")
_STYLE_GUIDE = compile_lazy_pattern(r"(?i)style|convention|guideline|practices|standards|instructions|rules/")
_NON_SAMPLE_LANGUAGES = ("", "text", "mermaid", "sh", "bash", "shell", "env", "yaml", "json")
_TEST_PATH = r"(?i)(?:^|/)(?:tests?|__tests__|specs?|e2e|examples?)/|[._-](?:test|spec)\.|(?:^|/)test_"


@memoized
def _get_removal_index(snapshot: Snapshot) -> EventIndex:
    git, history = snapshot.get_tree(CODE, ALL_HISTORY).git, snapshot.history
    index = index_removed_definitions(git, history.head) if git and history.head else EventIndex()
    if history.shallow or not index.is_complete:
        history.mark_incomplete()
    return index


def find_removed_definitions(snapshot: Snapshot, names: Collection[str]) -> Iterator[RemovedSymbol]:
    """Yield each of `names` whose definition was ever deleted or changed. A later item is newer."""
    index, history = _get_removal_index(snapshot), snapshot.history
    for name in names:
        if event := index.find_event(name):
            yield name, event.path, Cause.from_event(snapshot, event)
    for change in history.get_uncommitted_changes():
        if change.old_path.endswith(SOURCE_SUFFIXES):
            snapshot.tracker.record_keys(VOLATILE)
            defined_names = find_defined_names(b"".join(history.read_versions(change.parents)))
            for name in map(bytes.decode, defined_names):
                if name in names:
                    yield name, change.old_path, Cause.from_change(change)


def find_removed_symbols(
    snapshot: Snapshot, names: Collection[str], other_names: Iterable[str] = ()
) -> list[RemovedSymbol]:
    """The same pass over the code looks for `other_names`, so that a later `find_absent_names` need not read it."""
    removals = {removal[0]: removal for removal in find_removed_definitions(snapshot, names)}
    removals = {name: removal for name, removal in removals.items() if name not in _RUNTIME_VARIABLES}
    absent_names = find_absent_names(snapshot, {*removals, *other_names}, [path for _, path, _ in removals.values()])
    absent_names &= removals.keys()
    return [removals[name] for name in sorted(absent_names) if not was_extracted(snapshot, removals[name][1])]


def _find_new_name(snapshot: Snapshot, name: str, path: str, cause: Cause) -> str | None:
    """Return the name that took the place of `name` in its definition, if the rest of that line is unchanged."""
    git = snapshot.get_tree().git
    if not git:
        return None
    old_text = read_file_at(git, f"{cause.commit}^" if cause.commit else snapshot.history.head, path) or ""
    new_text = (read_file_at(git, cause.commit, path) or "") if cause.commit else snapshot.read_raw_text(path)
    definitions = (line for line in old_text.splitlines() if name in line and name.encode() in _get_defined_names(line))
    before, separator, after = next(definitions, "").strip().partition(name)
    pattern = rf"(?m)^[ \t]*{re.escape(before)}([\w-]+){re.escape(after)}\s*$"
    new_names: set[str] = (
        {match for match in re.findall(pattern, new_text) if match not in old_text} if separator else set()
    )
    if len(new_names) != 1 or len(_get_defined_names(old_text) - _get_defined_names(new_text)) > 1 + len(after) // 10:
        return None
    return new_names.pop()


def _get_defined_names(text: str) -> set[bytes]:
    return find_defined_names(text.encode(errors="replace"))


def _describe_removal(snapshot: Snapshot, name: str, path: str, cause: Cause) -> str:
    if new_name := _find_new_name(snapshot, name, path, cause):
        return f"{name} was renamed to {new_name} in {path} {cause.format_phrase()}."
    return f"{name} is no longer in the code: it left {path} {cause.format_phrase()}."


def _is_certain(line: str, column: int, name: str, path: str, is_code: bool) -> bool:
    """Return whether the mention means the removed definition, and not a product, a library's name or a test double."""
    if re.search(_TEST_PATH, path) and not name.lower().startswith("test"):
        return False
    is_marked = (
        (is_code and name[0].isupper()) or is_in_backticks(line, column) or line[column - 3 : column - 1] == "**"
    )
    is_file_stem = posixpath.basename(path).partition(".")[0] == name
    return is_marked or is_file_stem or "_" in name or len(re.findall(r"[a-z][A-Z]", name)) > 1


def _is_outdated(snapshot: Snapshot, document: Document, line_number: int, column: int, removal: RemovedSymbol) -> bool:
    name, _, cause = removal
    # A name that is gone still shows how to spell one.
    if _NAMING_STYLE.search(get_line_contexts(snapshot, document)[0][line_number - 1][:column]):
        return False
    if is_claim(snapshot, document, line_number, column):
        # Standing orders say what is, so there even a late mention is no history.
        is_prose = get_line_contexts(snapshot, document)[1][line_number - 1].fence_language is None
        is_order = is_prose and document.role == Role.ORDERS and document.layout not in ON_DEMAND_LAYOUTS
        return is_order or was_written_before(snapshot, document, name, cause)
    return is_untouched_claim(snapshot, document, line_number, column, cause)


def _is_illustration(document: Document, language: str, heading: str) -> bool:
    """Return whether a fenced block shows how to write any code, so that its names need not exist."""
    is_guide = _STYLE_GUIDE.search(f"{document.path.replace('rules/memory-bank', '')} {heading}")
    return document.layout in ON_DEMAND_LAYOUTS or (language not in _NON_SAMPLE_LANGUAGES and bool(is_guide))


def check_symbols(snapshot: Snapshot, document: Document, removals: dict[str, RemovedSymbol]) -> Iterator[Violation]:
    """Report each name once in a line, and once in a fenced block."""
    if is_prompt_template(document):
        return
    lines, contexts = get_line_contexts(snapshot, document)
    reported_names: set[str] = set()
    for index, line in enumerate(lines):
        language = contexts[index].fence_language
        if language is None:
            reported_names.clear()
        if not any(name in line for name in removals):
            continue
        if language is not None and _is_illustration(document, language, contexts[index].heading):
            continue
        for name, column in iter_symbol_mentions(line):
            if name not in removals or name in reported_names:
                continue
            removal = removals[name]
            is_certain = _is_certain(line, column, name, removal[1], is_code=bool(language))
            if is_certain and _is_outdated(snapshot, document, index + 1, column, removal):
                reported_names.add(name)
                message = snapshot.tracker.get_or_compute(removal, _describe_removal, snapshot, *removal)
                help_text = "Name what replaced it, or remove what is said of it."
                text_range = Range(index + 1, column, index + 1, column + len(name))
                yield Violation(document.path, 0, 0, message, help_text, name).with_range(text_range)
