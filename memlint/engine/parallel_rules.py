"""Evaluates the rules of a first check in two processes, which take them from opposite ends of one list.

Adjacent rules share queries, modules and patterns, so this order repeats less work than a common queue would.
"""

from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import groupby

from msgspec import msgpack

from memlint.analysis.historical_text import compile_common_patterns
from memlint.engine.registry import Rule
from memlint.git.filters import start_driver_listing
from memlint.util.parallel import ForkedTask, IndexQueue, can_fork_task
from memlint.util.progress import track_progress
from memlint.workspace.snapshot import Snapshot

# The slowest rules are at the ends, so that neither process starts one just before the other finishes.
_FIRST_BATCHES = (("symbol-missing", "location-outdated"), ("path-moved",), ("todo-done",))
_LAST_BATCHES = (("command-missing",), ("version-mismatch",))
_SERIAL_RULE_IDS = ("ignore-unused", "rule-failed")  # These evaluate other rules, which may be third-party ones.


def _split_into_batches(rules: list[Rule]) -> list[list[Rule]]:
    """Omit third-party rules, whose side effects belong in the main process. `rules` are sorted by family."""
    remaining = {rule.id: rule for rule in rules if rule.is_builtin and rule.id not in _SERIAL_RULE_IDS}
    first_batches, last_batches = (
        [[remaining.pop(rule_id) for rule_id in batch if rule_id in remaining] for batch in batches]
        for batches in (_FIRST_BATCHES, _LAST_BATCHES)
    )
    families = [list(group) for _, group in groupby(remaining.values(), lambda rule: rule.family)]
    return first_batches + families + last_batches


def evaluate_in_parallel(snapshot: Snapshot, rules: list[Rule], evaluate_rule: Callable[[Rule], object]) -> None:
    """Store results of `rules` in `snapshot`. The caller must evaluate each afterwards, since some may have none."""
    git = snapshot.get_tree().git
    if not can_fork_task():
        return
    if git:  # Both processes would run these git commands.
        get_drivers = start_driver_listing(git)
        snapshot.history.get_uncommitted_changes()
        get_drivers()
        if not git.prepare_fork():
            return
    compile_common_patterns()
    batches = _split_into_batches(rules)

    def evaluate_batches(ordered_batches: Iterable[list[Rule]]) -> None:
        for _, batch in zip(queue, ordered_batches, strict=False):
            for rule in batch:
                evaluate_rule(rule)

    def run_worker() -> bytes:
        try:
            evaluate_batches(reversed(batches))
        finally:
            if git:
                git.close()
        return msgpack.encode((snapshot.evaluator.export_states(), snapshot.history.is_incomplete))

    with closing(IndexQueue(len(batches))) as queue, closing(ForkedTask(run_worker)) as worker:
        evaluate_batches(track_progress(batches, len(batches), "Checking"))
        if result := worker.wait_for_result():
            states, is_history_incomplete = msgpack.decode(result, type=tuple[bytes, bool])
            snapshot.evaluator.import_states(states)
            if is_history_incomplete:
                snapshot.history.mark_incomplete()
