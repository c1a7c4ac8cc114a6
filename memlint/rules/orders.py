"""Rules for the standing orders that agents load."""

import posixpath
import re
from collections.abc import Iterator

from memlint.analysis.agent_imports import follow_imports, get_claude_entry_files
from memlint.engine.registry import RuleFlag, rule
from memlint.model.enums import Role, Severity
from memlint.model.records import Edit, Fix, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.util.paths import get_relative_path
from memlint.workspace.snapshot import Snapshot

_MAX_POINTER_LINES = 12
_READING_ORDER = compile_lazy_pattern(
    r"(?i)(?<!n't )(?<!not )(?<!never )\bread\b[^.\n]{0,40}(?:\./)?(?<![\w-]/)AGENTS\.md"
)
_PRECONDITION_CUE = compile_lazy_pattern(r"(?i)\b(?:before|first|always|must)\b")


def _list_content_lines(snapshot: Snapshot, path: str) -> list[str]:
    return [line for line in map(str.strip, snapshot.read_text(path).split("\n")) if line and line[0] != "#"]


def _has_reading_order(snapshot: Snapshot, entry_path: str) -> bool:
    """Return whether `entry_path` tells the agent to read AGENTS.md before it works, or says little else."""
    lines = _list_content_lines(snapshot, entry_path)
    order_lines = [line for line in lines if "AGENTS.md" in line and _READING_ORDER.search(line)]
    return any(len(lines) <= _MAX_POINTER_LINES or _PRECONDITION_CUE.search(line) for line in order_lines)


@rule("orders-shadowed", family="links", severity=Severity.WARNING, flags=RuleFlag.QUOTES_OWN_LINE)
def check_orders_shadowed(snapshot: Snapshot) -> Iterator[Violation]:
    """Claude Code does not load AGENTS.md, because a CLAUDE.md beside it does not import it."""
    for orders in snapshot.iter_by_role(Role.ORDERS):
        directory, name = posixpath.split(orders.path)
        entry_paths = get_claude_entry_files(snapshot, directory) if name == "AGENTS.md" else []
        if directory in snapshot.layout_roots.get("openclaw", []):
            continue  # These orders are for OpenClaw, not for an agent that works on the repo.
        loaded_paths = follow_imports(snapshot, entry_paths, snapshot.config.limits["claude_import_hops"])[0]
        if not entry_paths or orders.path in loaded_paths:
            continue
        content_lines = _list_content_lines(snapshot, orders.path)
        loaded_lines = {line.strip() for path in loaded_paths for line in snapshot.read_text(path).split("\n")}
        unloaded_lines = [line for line in content_lines if line not in loaded_lines]
        # A copy of CLAUDE.md, or a pointer to other orders, has no content of its own.
        is_pointer = len(content_lines) <= _MAX_POINTER_LINES and any(
            re.search(r"CLAUDE\.md|/AGENTS\.md", line) for line in content_lines
        )
        if len(unloaded_lines) > len(content_lines) / 5 and not is_pointer:
            message = f"Claude Code loads this file instead of {orders.path}, so it never sees those orders."
            line = "@" + get_relative_path(entry_paths[0], orders.path).replace(" ", "\\ ")
            entry = snapshot.documents.get(entry_paths[0])
            # At the top, no unclosed fence or comment can hide the import.
            fix = Fix((Edit(entry.path, entry.body_line, 1, 0, f"{line}\n\n"),)) if entry and entry.readable else None
            entry_lines = enumerate(snapshot.read_text(entry_paths[0]).split("\n"), 1)
            mention_line = next((number for number, text in entry_lines if "AGENTS.md" in text), 1)
            help_text = f"Add the line {line} here. A link loads nothing."
            severity = Severity.INFO if _has_reading_order(snapshot, entry_paths[0]) else None
            yield Violation(entry_paths[0], mention_line, 1, message, help_text, severity=severity, fix=fix)
