"""Finds the lines that say the project has no tests, or no CI, and that are older than its first ones."""

import re
from collections.abc import Iterator

from memlint.analysis.drift.outdating import Cause, read_text_before
from memlint.analysis.historical_text import LineKind, get_line_contexts
from memlint.constants.code_files import FIXTURE_DIRECTORIES, is_inside_directories, is_own_source
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.git.additions import find_first_addition
from memlint.model.enums import Role
from memlint.model.records import Document, Range, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.line_search import KeywordSearch
from memlint.util.dependencies import ALL_HISTORY, FILE_NAMES, HEAD
from memlint.workspace.snapshot import Snapshot

_TESTS = r"(?:(?:automated|unit|formal) )?(?:tests|test(?:ing)? (?:suite|framework|runner|files)s?|`\*[\w.]++` files)"
# The statement opens a sentence and has no object, so that it is about the whole project.
_DENIAL = compile_lazy_pattern(
    r"(?i)(?:^[\s>#*-]*+|[.:]\** )(?:currently,? )?"
    r"(?:there (?:are|is) |(?:the|this) (?:project|repo|repository|codebase) (?:currently )?has )?(?:currently )?"
    rf"(?P<denial>no (?:(?P<tests>{_TESTS})|CI(?:/CD)?(?: pipelines?| workflows?)?))"
    r"(?: (?:is|are|has|have|been|currently|yet|exists?|present|configured|set up|implemented|written))*+"
    r"(?: in th(?:is|e) (?:project|repo|repository|codebase))?(?: yet)?\**(?:[.;,](?!\w)| [—–(-]|\s*$)"
)
_LITERALS = KeywordSearch(("no test", "no automated", "no unit", "no formal", "no ci", "no `*"))
_TEST_FILE = compile_lazy_pattern(r"(?:/test_\w+\.py|_(?:test|spec)\.\w+|\.(?:test|spec)\.\w+|[a-z]Tests?\.\w+)$")
_TEMPLATE_TEST = compile_lazy_pattern(r"(?i)example|/widget_test|ApplicationTests?\.|/app\.(?:test|spec|component)")
_MAX_FILES = 100  # whose addition is looked up


def _list_evidence(snapshot: Snapshot, directory: str, is_about_tests: bool) -> list[str]:
    paths = (path for path in snapshot.get_tree(FILE_NAMES).files if path.startswith(directory))
    if not is_about_tests:
        return sorted(path for path in paths if re.match(r"\.github/workflows/(?:ci|tests?|build)\.ya?ml$", path))
    return sorted(
        path
        for path in paths
        if _TEST_FILE.search(f"/{path}")
        and is_own_source(path)
        and not _TEMPLATE_TEST.search(f"/{path}")
        and not is_inside_directories(path, FIXTURE_DIRECTORIES)
    )


def _find_first_file(snapshot: Snapshot, directory: str, is_about_tests: bool) -> tuple[str, Cause] | None:
    if not (paths := _list_evidence(snapshot, directory, is_about_tests)) or snapshot.history.shallow:
        return None
    git, head = snapshot.get_tree(HEAD, ALL_HISTORY).git, snapshot.history.head
    event = find_first_addition(git, head, paths[:_MAX_FILES]) if git and head else None
    return (event.path, Cause.from_event(snapshot, event)) if event else None


def find_outdated_denials(snapshot: Snapshot, document: Document, help_text: str) -> Iterator[Violation]:
    if document.layout in ON_DEMAND_LAYOUTS:
        return
    # Nested standing orders speak of their own directory.
    is_nested = document.role == Role.ORDERS and not document.path.startswith(".")
    directory = document.path[: document.path.rfind("/") + 1] if is_nested else ""
    for number, line in _LITERALS.find_lines(snapshot.read_text(document.path)):
        if not (match := _DENIAL.search(line)):
            continue
        context = get_line_contexts(snapshot, document)[1][number - 1]
        if context.fence_language is not None or context.kind != LineKind.CLAIM:
            continue
        key = _find_first_file, directory, bool(match["tests"])
        first_file = snapshot.tracker.get_or_compute(key, _find_first_file, snapshot, *key[1:])
        # A line that is newer than the first test, or of unknown age, is about one part of the project.
        if first_file and line.strip() in (read_text_before(snapshot, document, first_file[1]) or ""):
            message = f'This says "{match["denial"]}", but {first_file[0]} was added {first_file[1].format_phrase()}.'
            text_range = Range(number, match.start("denial") + 1, number, match.end("denial") + 1)
            yield Violation(document.path, 0, 0, message, help_text, match["denial"]).with_range(text_range)
