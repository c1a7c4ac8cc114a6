"""Reports third-party rules that could not run."""

from collections.abc import Iterator

from memlint.engine.plugins import FAILURE_RULE_ID
from memlint.engine.registry import get_load_failures, get_rules, rule
from memlint.engine.runner import evaluate_rule, is_rule_enabled
from memlint.model.enums import Severity
from memlint.model.records import Violation
from memlint.workspace.snapshot import Snapshot


@rule(FAILURE_RULE_ID, family="plugins", severity=Severity.ERROR)
def check_rule_failed(snapshot: Snapshot) -> Iterator[Violation]:
    """A third-party rule could not be loaded, or raised an exception."""
    _ = snapshot.tree  # makes the query volatile: a failure may depend on the environment, so it is never cached
    yield from get_load_failures()
    for declared in get_rules().values():
        if declared.is_builtin or not is_rule_enabled(snapshot.config, declared):
            continue
        if failure := evaluate_rule(snapshot, declared).failure:
            yield failure
