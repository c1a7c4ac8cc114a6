"""Finds the flags and subcommands that a document passes to the project's own programs, and that they do not have."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice

from memlint.analysis.drift.commands import is_command_text
from memlint.analysis.drift.manifest_queries import manifest_summaries
from memlint.analysis.drift.symbol_mentions import is_placeholder_name
from memlint.analysis.drift.symbol_search import find_absent_names
from memlint.analysis.drift.symbols import find_removed_definitions
from memlint.analysis.historical_text import is_claim
from memlint.constants.code_files import MAX_MENTIONS_PER_LINE
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.model.records import Document, Range, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

_FLAG = compile_lazy_pattern(r" (--[a-z][a-z\d-]{2,60}+)(?![\w*<{])")
# Argument parsers add these by themselves.
_IMPLICIT_FLAG = compile_lazy_pattern(r"--(?:help|version|no-.*|(?:install|show)-completion)")
_SCRIPT_CALL = compile_lazy_pattern(r"(?:^[ \t]*+(?:\$ )?|`)(\./([\w/-]++\.sh) ([a-z]\w*+(?:[:-]\w++)*+))(?![./*<{=-])")
_DISPATCH = compile_lazy_pattern(r'(?m)^\s*case "?\$(?:1|\{1[^}]*\})"? in')
_CASE_LABELS = compile_lazy_pattern(r"""(?m)^[ \t]*+([\w"'|:*? -]++)\)""")


@memoized
def _get_command_pattern(snapshot: Snapshot) -> re.Pattern[str] | None:
    """Match a call of a program that is named after a package here, up to the end of its arguments."""
    summaries = snapshot.evaluate_query(manifest_summaries)
    names = {summary.name.rpartition("/")[2] for summary in summaries if summary.name}
    # A package may be named after the tool that it configures.
    names -= {fact.name for summary in summaries for fact in summary.declarations if fact.kind != "task"}
    programs = "|".join(map(re.escape, sorted(names)))
    prefix = r"(?:^[ \t]*+(?:\$ )?|`)(?:(?:uv|poetry) run |\./(?:bin/)?)?"
    return re.compile(rf"{prefix}({programs})(?= )(?:(?! -- )[^`#|;&\"'])*+") if names else None


def find_unknown_flags(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    text, pattern = snapshot.read_text(document.path), _get_command_pattern(snapshot)
    if not pattern or " --" not in text or document.layout in ON_DEMAND_LAYOUTS or snapshot.history.shallow:
        return
    uses = [
        (command[1], flag[1], Range(number, flag.start(1) + 1, number, flag.end() + 1))
        for number, line in enumerate(text.split("\n"), 1)
        if " --" in line
        for command in islice(pattern.finditer(line), MAX_MENTIONS_PER_LINE)
        for flag in islice(_FLAG.finditer(line, *command.span()), MAX_MENTIONS_PER_LINE)
        if not _IMPLICIT_FLAG.fullmatch(flag[1])
    ]
    absent_flags = find_absent_names(snapshot, {flag for _, flag, _ in uses})
    # symbol-missing reports those that were removed.
    absent_flags -= {flag for flag, _, _ in find_removed_definitions(snapshot, absent_flags)} if absent_flags else set()
    for program, flag, text_range in uses:
        position = text_range.line, text_range.column
        if (
            flag in absent_flags
            and is_command_text(snapshot, document, *position)
            and is_claim(snapshot, document, *position)
        ):
            message = f"{program} {flag} fails: the code has no such flag."
            yield Violation(document.path, 0, 0, message, "Name the flag that does this now.", flag).with_range(
                text_range
            )


def _read_case_labels(snapshot: Snapshot, path: str) -> list[str]:
    """Return the patterns that the script at `path` accepts as its first argument. ["*"] stands for any."""
    script = snapshot.read_raw_text(path)
    if not _DISPATCH.search(script) or re.search(r'(?s)\*\)(?:(?!;;).){0,300}"\$[@*]"', script):
        return ["*"]
    labels = {label.strip(" \"'") for group in _CASE_LABELS.findall(script) for label in group.split("|")} - {"*"}
    compared_words = re.findall(r'= "([\w:-]++)"', script)
    return [*labels, *compared_words] if len(labels) > 2 else ["*"]


def find_unknown_subcommands(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    text = snapshot.read_text(document.path)
    for number, line in enumerate(text.split("\n"), 1) if ".sh " in text else ():
        for call in islice(_SCRIPT_CALL.finditer(line), MAX_MENTIONS_PER_LINE) if ".sh " in line else ():
            command, path, name = call.groups()
            position = number, call.start(1) + 1
            labels = snapshot.tracker.get_or_compute((_read_case_labels, path), _read_case_labels, snapshot, path)
            if is_placeholder_name(name) or name == "help" or any(fnmatchcase(name, label) for label in labels):
                continue
            if is_command_text(snapshot, document, *position) and is_claim(snapshot, document, *position):
                message = f"{command} fails: {path} has no case for {name}."
                violation = Violation(document.path, 0, 0, message, "Name the command that does this now.", command)
                yield violation.with_range(Range(*position, number, call.end(1) + 1))
