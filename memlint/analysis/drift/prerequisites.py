"""Finds the commands that cannot run here: their tool's file is gone, or they name a service or module that is not."""

import posixpath
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from memlint.analysis.drift.commands import COMMAND_HELP, is_command_text, runs_elsewhere
from memlint.analysis.drift.manifest_queries import compose_keys, default_branch_names, manifest_paths
from memlint.analysis.drift.outdating import Cause, was_written_before
from memlint.analysis.drift.path_lookup import find_existing_paths, find_removal
from memlint.analysis.drift.symbol_mentions import is_placeholder_name
from memlint.analysis.drift.symbol_search import find_absent_names
from memlint.analysis.historical_text import LineKind, classify_line
from memlint.constants.code_files import MAX_MENTIONS_PER_LINE
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.git.log import GitFileChange
from memlint.model.records import Document, Range, Violation
from memlint.parsing.encoding import build_alternation, compile_lazy_pattern
from memlint.parsing.line_search import KeywordSearch
from memlint.workspace.snapshot import Snapshot

_COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
_LOCK_FILES_BY_MANAGER = (
    {
        "npm": ("package-lock.json",),
        "pnpm": ("pnpm-lock.yaml",),
        "yarn": ("yarn.lock",),
        "bun": ("bun.lock", "bun.lockb"),
    },
    {"poetry": ("poetry.lock",), "pipenv": ("Pipfile.lock",), "pdm": ("pdm.lock",), "uv": ("uv.lock",)},
)
_FILES_BY_TOOL = {
    "docker compose": _COMPOSE_FILES,
    "docker-compose": _COMPOSE_FILES,
    "pre-commit": (".pre-commit-config.yaml",),
    "mvn": ("pom.xml",),
    "pod": ("Podfile",),
}
# The start of a task's name, and a word of the id of the plugin that adds it.
_PLUGINS_BY_GRADLE_TASK = {"dependencyUpdates": "manes"} | {
    name: name for name in ("ktlint", "detekt", "spotless", "jacoco", "kover", "checkstyle", "spotbugs", "dokka")
}
# Each comes only from the gem of its name. Any other program may be part of another gem.
_GEM_PROGRAMS = ("rubocop", "rspec", "brakeman", "sidekiq", "guard", "reek", "yard", "cucumber", "jekyll", "steep")


class _Command(NamedTuple):
    snapshot: Snapshot
    document: Document
    text: str
    name: str  # of the tool, service, module or branch to look for

    def find_cause(self, change: GitFileChange | None) -> Cause | None:
        """Return `change` as a cause, if it came after this command was written."""
        cause = Cause.from_change(change) if change else None
        return cause if cause and was_written_before(self.snapshot, self.document, self.text, cause) else None

    def find_paths(self, names: tuple[str, ...]) -> list[str]:
        return [path for name in names for path in find_existing_paths(self.snapshot, name)]


def _check_package_manager(command: _Command) -> str | None:
    lock_files = next(table for table in _LOCK_FILES_BY_MANAGER if command.name in table)
    if command.find_paths(lock_files[command.name]):
        return None
    for path in command.find_paths(sum(lock_files.values(), ())):
        for name in lock_files[command.name]:
            removal = command.snapshot.history.find_removal(posixpath.join(posixpath.dirname(path), name))
            if cause := command.find_cause(removal):
                return f"uses the wrong package manager: {path} replaced {name} {cause.format_phrase()}"
    return None


def _describe_removed_file(command: _Command, names: tuple[str, ...]) -> str | None:
    """Return the problem if none of the files `names` exists, and git shows that one was removed."""
    if command.find_paths(names):
        return None
    for path, change in filter(None, (find_removal(command.snapshot, command.document, name) for name in names)):
        if cause := command.find_cause(change):
            successor = command.snapshot.history.find_current_path(path)
            return f"fails: {path} {f'has moved to {successor}' if successor else 'is gone'} {cause.format_phrase()}"
    return None


def _check_tool_file(command: _Command) -> str | None:
    return _describe_removed_file(command, _FILES_BY_TOOL[command.name])


def _check_module(command: _Command) -> str | None:
    path = command.name.replace(".", "/")
    return _describe_removed_file(command, (f"{path}.py", f"{path}/__main__.py", f"{path}/__init__.py"))


def _check_service(command: _Command) -> str | None:
    if re.search("service|container|name", command.name) or is_placeholder_name(command.name):
        return None
    keys = command.snapshot.evaluate_query(compose_keys)
    return f"fails: no Compose file has the service {command.name}" if keys and command.name not in keys else None


def _check_gem(command: _Command) -> str | None:
    paths = command.find_paths(("Gemfile.lock",))
    command.snapshot.tracker.record_keys(*paths)
    if not paths or any(command.name in command.snapshot.read_raw_text(path) for path in paths):
        return None
    return f"fails: {command.name} is not in {paths[0]}"


def _check_gradle_plugin(command: _Command) -> str | None:
    if not any(".gradle" in path for path in command.snapshot.evaluate_query(manifest_paths)):
        return None
    # A name in upper case is found in any letter case.
    words = {_PLUGINS_BY_GRADLE_TASK[command.name].upper(), command.text.rpartition(" ")[2].upper()}
    return "fails: no build file applies its plugin" if find_absent_names(command.snapshot, words) == words else None


def _check_branch(command: _Command) -> str | None:
    names = command.snapshot.evaluate_query(default_branch_names)
    return f"fails: there is no branch {command.name}, only {names[0]}" if names and command.name not in names else None


class _Check(NamedTuple):
    literals: tuple[str, ...]  # one is in each line that `pattern` matches
    pattern: re.Pattern[str]
    find_problem: Callable[[_Command], str | None]


def _create_check(literals: tuple[str, ...], command: str, find_problem: Callable[[_Command], str | None]) -> _Check:
    prefix = r"(?:^\s*+(?:\$ )?|`|&& )(?:(?:uv|poetry) run (?=py|uvicorn|gunicorn))?"
    return _Check(literals, compile_lazy_pattern(rf"{prefix}(?P<command>{command})"), find_problem)


_CHECKS = (
    _create_check(
        ("npm ", "yarn ", "bun ", "poetry ", "pipenv ", "pdm "),
        # With a package's name, `install` may be for a global tool.
        r"(?P<name>p?npm|yarn|bun|poetry|pipenv|pdm) (?:(?:install|ci|i)(?= *+(?:$|[`#&]))|add\b(?! -g)|shell\b)",
        _check_package_manager,
    ),
    _create_check(
        tuple(f"{tool} " for tool in _FILES_BY_TOOL),
        rf"(?P<name>{build_alternation(_FILES_BY_TOOL)}) (?:up|build|exec|run|install|clean|test|verify|package)\b",
        _check_tool_file,
    ),
    _create_check(
        (" -m ", "corn "),
        r"(?:python3? -m (?:uvicorn )?|uvicorn |gunicorn )(?P<name>\w++(?:\.\w++)++)",
        _check_module,
    ),
    _create_check(
        ("compose ",),
        r"docker[ -]compose (?:exec|run|logs|restart|up|build|stop)(?: (?:-[dfT]|-it|--rm|--build|--no-deps))*+"
        r" (?P<name>[a-z][\w.-]*+)",
        _check_service,
    ),
    _create_check(("bundle exec ",), rf"bundle exec (?P<name>{build_alternation(_GEM_PROGRAMS)})\b", _check_gem),
    _create_check(
        ("gradle ", "gradlew "),
        rf"(?:\./)?gradlew? (?P<name>{build_alternation(_PLUGINS_BY_GRADLE_TASK)})\w*+",
        _check_gradle_plugin,
    ),
    _create_check(
        ("origin ma", "origin/ma", "checkout ma", "switch ma"),
        r"git (?:(?:push|pull|fetch)(?: -u| --rebase)? origin |checkout |switch |(?:rebase|merge|diff) origin/)"
        r"(?P<name>main|master)(?![\w/-])",
        _check_branch,
    ),
)
_LITERALS = KeywordSearch([literal for check in _CHECKS for literal in check.literals])


def _is_live_command(snapshot: Snapshot, document: Document, number: int, column: int) -> bool:
    return (
        is_command_text(snapshot, document, number, column)
        and classify_line(snapshot, document, number, column) in (LineKind.CLAIM, LineKind.GENERATED)
        and not runs_elsewhere(snapshot, document, number)
    )


def _iter_matches(numbered_lines: list[tuple[int, str]], check: _Check) -> Iterator[tuple[int, re.Match[str]]]:
    for number, line in numbered_lines:
        if any(map(line.__contains__, check.literals)):
            yield from ((number, match) for match in islice(check.pattern.finditer(line), MAX_MENTIONS_PER_LINE))


def find_failing_commands(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    """Skills and subagents are skipped, since they are often written for any project."""
    if document.layout in ON_DEMAND_LAYOUTS:
        return
    numbered_lines = _LITERALS.find_lines(snapshot.read_text(document.path))
    for check in _CHECKS:
        for number, match in _iter_matches(numbered_lines, check):
            command, (start, end) = match["command"], match.span("command")
            problem = check.find_problem(_Command(snapshot, document, command, match["name"]))
            if problem and _is_live_command(snapshot, document, number, start + 1):
                violation = Violation(document.path, 0, 0, f"{command} {problem}.", COMMAND_HELP, command)
                yield violation.with_range(Range(number, start + 1, number, end + 1))
