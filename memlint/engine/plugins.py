"""Isolates third-party rules: a failure becomes a violation that names its source, and the other rules still run."""

import importlib
from collections.abc import Callable, Collection, Iterable

from msgspec import msgpack

from memlint.git.project_root import CONFIG_FILE
from memlint.model.records import Document, Violation
from memlint.util.entry_points import find_entry_points
from memlint.util.errors import InvalidArgumentError
from memlint.util.formatting import truncate_text

FAILURE_RULE_ID = "rule-failed"


class RuleError(Exception):
    """A third-party rule raised an exception or returned an invalid value."""

    def __init__(self, violation: Violation) -> None:
        super().__init__(violation.message)
        self.violation = violation


def _describe_failure(subject: str, description: str, error: BaseException) -> Violation:
    from memlint.parsing.secrets import mask_secrets

    details = truncate_text(" ".join(mask_secrets(f"{type(error).__name__}: {error}").split()), 300)
    help_text = "Fix, upgrade or uninstall the plugin. Until then, its checks are missing."
    # No memory file is at fault, so a write to one is not blocked.
    return Violation(CONFIG_FILE, 1, 1, f"{description}: {details}", help_text, subject)


def guard_check(rule_id: str, check: Callable[..., Iterable[Violation] | None]) -> Callable[..., list[Violation]]:
    """Wrap `check`, so that it returns valid violations or raises `RuleError`."""

    def run_check(*arguments: object) -> list[Violation]:
        try:
            violations = list(check(*arguments) or ())
            # The round trip validates each field, and gives the same values as the cache will.
            return msgpack.decode(msgpack.encode(violations), type=list[Violation]) if violations else []
        except (Exception, SystemExit) as error:
            location = f" on {arguments[-1].path}" if isinstance(arguments[-1], Document) else ""
            raise RuleError(_describe_failure(rule_id, f"The rule {rule_id} failed{location}", error)) from error

    return run_check


def load_plugins(get_rule_modules: Callable[[], Collection[str]]) -> list[Violation]:
    """Import the module of each entry point, which declares its rules. Return a violation for each failure."""
    failures = []
    for name, module_name, _ in find_entry_points():
        try:
            known_modules = set(get_rule_modules())
            importlib.import_module(module_name)
            package_names = {module.partition(".")[0] for module in get_rule_modules()}
            if known_modules == set(get_rule_modules()) and module_name.partition(".")[0] not in package_names:
                raise InvalidArgumentError("The module declares no rule with @rule.")
        except (Exception, SystemExit) as error:
            failures.append(_describe_failure(module_name, f"The plugin {name} ({module_name}) failed to load", error))
    return failures
