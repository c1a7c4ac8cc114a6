"""Declares and loads rules. Everything that the engine and the interfaces know about a rule is in its `@rule`."""

import importlib
import os
import re
from collections.abc import Callable, Iterable
from enum import Flag, StrEnum, auto
from functools import cache
from typing import Any, NamedTuple

from memlint.engine.plugins import guard_check, load_plugins
from memlint.model.enums import Severity
from memlint.model.records import Finding, Violation
from memlint.util.errors import InvalidArgumentError, NotFoundError
from memlint.util.formatting import format_suggestion
from memlint.util.resources import read_resource
from memlint.workspace.queries import Query

_BUILTIN_PACKAGE = "memlint.rules"
_FAMILY_ORDER = (
    "budget",
    "time",
    "doors",
    "mechanisms",
    "links",
    "drift",
    "shape",
    "damage",
    "commit",
)  # others follow


class Scope(StrEnum):
    """What a rule's function is called with. The engine reruns it only when something that it read has changed."""

    DOCUMENT = "document"  # the snapshot and one document
    REPOSITORY = "repository"  # the snapshot
    COMMIT = "commit"  # a commit


class RuleFlag(Flag):
    """The properties of a rule. The absence of each is the safe default."""

    NONE = 0
    # The chart publishes a message only if the rule declares what it quotes. Otherwise it shows the summary.
    QUOTES_OWN_LINE = auto()  # its own line or item, and the paths of other files
    QUOTES_OTHER_RECORDS = auto()  # a journal entry, mechanism or decision in another file
    # By default, a finding keeps its identity when its subject moves to another file, and loses it when it is edited.
    BOUND_TO_FILE = auto()  # the same subject in another file is a new finding
    SURVIVES_REWORDING = auto()  # the subject is an item's own text, which may be edited
    BLOCKS_WRITES = auto()  # a write command refuses to add even a warning, since its caller can correct the input
    REVERSIBLE = auto()  # a later commit in the range resolves it by restoring the text
    DEADLINE = auto()  # caused by a deadline, which may pass between a commit and its check
    DEFERRED = auto()  # expected during an edit, or resolved by the commit message, so the post-edit hook omits it
    DEFERRED_IF_WARNING = auto()  # the same, for its warnings only
    OUTDATED_BY_CODE = auto()  # a change to code alone can cause it, and never fails for it
    REPORTED_AS_REASON = auto()  # the weekly report lists it in the section on reasons
    REPORTED_SEPARATELY = auto()  # another section of the weekly report covers it, so "Findings" only counts it


class Rule(NamedTuple):
    id: str
    family: str
    severity: Severity  # the highest: a violation may specify a lower one
    scope: Scope
    flags: RuleFlag
    documentation: str  # the function's docstring
    module: str
    check: Callable[..., Iterable[Violation]]
    query: Query[Violation]

    @property
    def summary(self) -> str:
        return " ".join(self.documentation.partition("\n\n")[0].split())

    @property
    def is_builtin(self) -> bool:
        return _is_builtin_module(self.module)


_RULES: dict[str, Rule] = {}


def _is_builtin_module(module_name: str) -> bool:
    return module_name.startswith("memlint.")


def _validate_rule_id(rule_id: str, module_name: str) -> None:
    if not re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", rule_id):
        raise InvalidArgumentError(f"A rule id must be lowercase words joined by hyphens; got {rule_id!r}.")
    if not _is_builtin_module(module_name):
        _import_builtin_rules()
    if rule_id in _RULES:
        raise InvalidArgumentError(f"The rule id {rule_id} is already declared in {_RULES[rule_id].module}.")


def rule[F: Callable[..., Any]](
    id: str,
    *,
    family: str,
    severity: Severity | str,
    scope: Scope | str = Scope.REPOSITORY,
    flags: RuleFlag = RuleFlag.NONE,
    tags: tuple[str, ...] = (),
) -> Callable[[F], F]:
    """Declare a rule. The first paragraph of the function's docstring is its summary.

    `tags` selects the documents of a document rule; by default it is called with each document.
    """

    def register_rule(function: F) -> F:
        module_name = function.__module__
        _validate_rule_id(id, module_name)
        check = function if _is_builtin_module(module_name) else guard_check(id, function)
        query = Query(f"rule/{id}", check, Violation, scope == Scope.DOCUMENT, tags)
        documentation = (function.__doc__ or id).strip()
        _RULES[id] = Rule(id, family, Severity(severity), Scope(scope), flags, documentation, module_name, check, query)
        return function

    return register_rule


@cache
def _import_builtin_rules() -> None:
    (directory,) = importlib.import_module(_BUILTIN_PACKAGE).__path__
    for name in sorted(os.listdir(directory)):
        if name.endswith(".py") and not name.startswith(("_", ".")):
            importlib.import_module(f"{_BUILTIN_PACKAGE}.{name.removesuffix('.py')}")


@cache
def get_load_failures() -> list[Violation]:
    """Load the plugins once, and return a violation for each that could not be loaded."""
    return load_plugins(lambda: {declared.module for declared in _RULES.values()})


def _get_family_sort_key(declared: Rule) -> tuple[int, str, str]:
    rank = _FAMILY_ORDER.index(declared.family) if declared.family in _FAMILY_ORDER else len(_FAMILY_ORDER)
    return rank, declared.family, declared.id


@cache
def get_rules() -> dict[str, Rule]:
    """Return the built-in and third-party rules by id, sorted by family."""
    _import_builtin_rules()
    get_load_failures()
    return {declared.id: declared for declared in sorted(_RULES.values(), key=_get_family_sort_key)}


def get_rule(rule_id: str) -> Rule:
    """Return the rule with `rule_id`, or raise `NotFoundError`."""
    if rule_id not in get_rules():
        suggestion = format_suggestion(rule_id, get_rules())
        raise NotFoundError(f"There is no rule {rule_id}. {suggestion}memlint rules lists them.")
    return get_rules()[rule_id]


def has_flag(rule_id: str, flags: RuleFlag) -> bool:
    """Return whether the rule has any of `flags`. An unknown rule has none."""
    declared = get_rules().get(rule_id)
    return declared is not None and bool(declared.flags & flags)


def is_deferred(finding: Finding) -> bool:
    """Return whether `finding` is omitted while an edit is in progress."""
    if finding.severity == Severity.WARNING and has_flag(finding.rule, RuleFlag.DEFERRED_IF_WARNING):
        return True
    return has_flag(finding.rule, RuleFlag.DEFERRED)


def read_rule_page(declared: Rule) -> str:
    """Return the Markdown page of a built-in rule, or a page made from the docstring of a third-party rule."""
    if declared.is_builtin:
        return read_resource(f"docs/rules/{declared.id}.md")
    from inspect import cleandoc

    heading = f"# {declared.id}\n\n{declared.severity.capitalize()}, from the plugin {declared.module}."
    return f"{heading}\n\n{cleandoc(declared.documentation)}\n"
