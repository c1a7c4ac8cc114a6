"""Finds the script files that a document runs and that git never tracked. A removed one is left to `path-moved`."""

from collections.abc import Iterator
from itertools import islice

from memlint.analysis.drift.commands import is_command_text, runs_elsewhere
from memlint.analysis.drift.path_lookup import find_existing_paths, find_removal, normalize_path
from memlint.analysis.drift.path_mentions import is_placeholder
from memlint.analysis.historical_text import is_claim
from memlint.constants.code_files import MAX_MENTIONS_PER_LINE
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.model.enums import Role
from memlint.model.records import Document, Range, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.line_search import iter_matching_lines
from memlint.workspace.snapshot import Snapshot

_SCRIPT = compile_lazy_pattern(
    r"(?a)(?:^\s*(?:\$ )?|`|&& )(?:(?:uv run |npx )?(?:python3?|bash|sh|node|tsx|bun|ruby|php|pwsh) |(?=\./))"
    r"((?:\./)?(?:\w[\w.-]*+/)*+[\w-]++\.(?:sh|py|[cm]?js|ts|rb|php|ps1))(?![\w./*-])"
)
_HAS_SCRIPT = compile_lazy_pattern(r"\.(?:sh|py|[cm]?js|ts|rb|php|ps1)\b")
_INTERPRETERS = ("./", "python", "sh ", "node ", "tsx ", "bun ", "ruby ", "php ")


def _may_run_script(line: str) -> bool:
    return bool(_HAS_SCRIPT.search(line)) and any(interpreter in line for interpreter in _INTERPRETERS)


def is_script_argument(line: str, column: int) -> bool:
    """Return whether the path at `column` is a script that `line` runs."""
    return _may_run_script(line) and any(match.start(1) == column - 1 for match in _SCRIPT.finditer(line))


def _is_untracked_script(snapshot: Snapshot, document: Document, written: str) -> bool:
    path = normalize_path(document, written)
    directory = path.rpartition("/")[0]
    # Without a directory of this repository, it may be run from anywhere.
    is_root_script = document.role == Role.ORDERS and written.startswith("./") and path.endswith(".sh")
    is_anchored = snapshot.has_directory(directory) if directory else is_root_script
    if not is_anchored or is_placeholder(path) or find_existing_paths(snapshot, path):
        return False
    return not find_removal(snapshot, document, path) and not snapshot.history.shallow


def find_missing_scripts(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    if document.layout in ON_DEMAND_LAYOUTS or not snapshot.get_tree().git:
        return
    for number, line in iter_matching_lines(_HAS_SCRIPT, snapshot.read_text(document.path)):
        for match in islice(_SCRIPT.finditer(line), MAX_MENTIONS_PER_LINE) if _may_run_script(line) else ():
            written, column = match[1], match.start(1) + 1
            if not _is_untracked_script(snapshot, document, written) or runs_elsewhere(snapshot, document, number):
                continue
            is_live = is_command_text(snapshot, document, number, column) and is_claim(
                snapshot, document, number, column
            )
            if is_live and not snapshot.filter_ignored([normalize_path(document, written)]):
                message = f"The script {written} does not exist, and git never tracked it."
                help_text = "Commit the script, or name the command that does this now."
                text_range = Range(number, column, number, match.end(1) + 1)
                yield Violation(document.path, 0, 0, message, help_text, written).with_range(text_range)
