"""Selects the text that an agent should read."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from memlint.analysis import context_selection
from memlint.analysis.brief import build_current_brief
from memlint.analysis.visibility import show_all
from memlint.git.sync_status import count_commits_behind, get_changed_paths
from memlint.model.enums import Role
from memlint.util.errors import InvalidArgumentError, MemlintError
from memlint.util.formatting import format_count, format_list
from memlint.workspace.snapshot import Snapshot


class AgentContext(NamedTuple):
    level: str
    parts: list[context_selection.ContextPart]
    warnings: list[str]  # about the upstream branch


def render_brief(snapshot: Snapshot) -> str:
    """Return the text that BRIEF.md would have if it were built now."""
    return build_current_brief(snapshot, show_all)


def _iter_upstream_warnings(snapshot: Snapshot, fetch: bool) -> Iterator[str]:
    if not (git := snapshot.tree.git):
        return
    if fetch:
        try:
            git.run_command("fetch", "--quiet")
        except MemlintError as error:
            yield f"The upstream could not be reached, so this may be out of date: {error}"
    upstream, commit_count = count_commits_behind(git)
    if not commit_count:
        return
    yield f"This clone is {format_count(commit_count, 'commit')} behind {upstream}. Run git pull, and read again."
    orders_paths = {*snapshot.get_paths_by_role(Role.ORDERS), "CLAUDE.md", "AGENTS.md"}
    if changed_paths := [path for path in get_changed_paths(git, "HEAD", upstream) if path in orders_paths]:
        yield (
            f"The standing orders changed there ({format_list(changed_paths, 'and')}). "
            "They load only at the start, so open a fresh chat."
        )


def select_context(
    snapshot: Snapshot,
    levels: Sequence[str] = (),
    shapes: Sequence[str] = (),
    topics: Sequence[str] = (),
    day: date | None = None,
    fetch: bool = False,
) -> AgentContext:
    """Return the parts for an input of `shapes` about `topics`. `day` is the date of a backfill."""
    if "backfill" in shapes and not day:
        raise InvalidArgumentError("--shape backfill requires --date YYYY-MM-DD.")
    is_explicit, has_chart = bool(levels or shapes), "chart" in snapshot.layout_roots
    level = context_selection.select_level(list(shapes), list(levels), list(topics)) if is_explicit else "light"
    parts = list(context_selection.iter_chart_parts(snapshot, level, list(topics), day)) if has_chart else []
    if not has_chart or not is_explicit:
        parts += context_selection.iter_standing_parts(snapshot)
    warnings = list(_iter_upstream_warnings(snapshot, fetch)) if level == "heavy" or fetch else []
    return AgentContext(level, parts, warnings)
