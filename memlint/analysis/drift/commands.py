"""Finds the package scripts and task runners' targets that a document names and no manifest declares."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice
from typing import NamedTuple

from memlint.analysis.drift.declarations import get_cause
from memlint.analysis.drift.manifest_queries import (
    Declaration,
    ManifestSummary,
    manifest_summaries,
    unreadable_manifests,
)
from memlint.analysis.drift.outdating import was_written_before
from memlint.analysis.drift.path_lookup import find_existing_paths
from memlint.analysis.drift.symbol_mentions import is_in_backticks
from memlint.analysis.historical_text import LineKind, classify_line, get_line_contexts
from memlint.constants.code_files import MAX_MENTIONS_PER_LINE, find_reader_name
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.model.records import Document, Range, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.line_search import iter_matching_lines
from memlint.workspace.snapshot import Snapshot

# To npm, -w takes a workspace. To pnpm, it takes no value and selects the root.
_SELECTOR = r"--filter|-F|--workspace|--prefix|-C|--cwd|--dir|workspace"
_OPTIONS = rf"(?: (?:(?:{_SELECTOR})[ =]\S++|-[\w=-]++))*+"
_NPM_OPTIONS = rf"(?: (?:(?:{_SELECTOR}|-w)[ =]\S++|-[\w=-]++))*+"
# The runner, the command up to the task's name, and whether that name can only be a task.
_INVOCATIONS = (
    ("npm", rf"npm{_NPM_OPTIONS} run(?:-script)?{_NPM_OPTIONS}", True),
    ("npm", rf"pnpm{_OPTIONS} run(?:-script)?{_OPTIONS}", True),
    ("npm", r"npm(?= test\b)", True),
    ("npm", rf"npm(?= start\b)|(?:pnpm|yarn|bun){_OPTIONS}(?: run{_OPTIONS})?", False),
    ("deno", rf"deno task{_OPTIONS}", True),
    ("make", r"make(?: -C \S+| -j ?\d+| -[jsBk]| \w+=\S+)*", True),
    ("just", r"just", True),
    ("task", r"task", True),
    ("composer", r"composer run(?:-script)?", True),
    ("composer", r"composer", False),
    ("melos", r"melos run", True),
    ("python", r"(?:uv|poetry|pdm|pipenv) run(?: poe)?|poe", False),
    ("hatch", r"hatch run", False),
    ("cargo", r"cargo \w+(?: --\w+)*? (?:-p|--package|--bin)", False),
    ("cargo-make", r"cargo make", False),
    ("cargo-alias", r"cargo", False),
    ("gradle", r"(?:\./)?gradlew?", False),
    ("maven", r"(?:\./)?mvnw?(?: [\w:-]+)*? -P", False),
    # Without a platform, the name may be that of one of fastlane's own tools.
    ("fastlane", r"(?:bundle exec )?fastlane (?:ios|android|mac)", True),
    ("rake", r"(?:bundle exec |bin/)?(?:rake|rails)", False),
)
_COMMAND = compile_lazy_pattern(
    r"(?:^\s*(?:[$>] )?|`|&& |; )(?:\w+=\S+ )*(?P<command>(?:"
    + "|".join(f"(?P<runner{index}>{pattern})" for index, (_, pattern, _) in enumerate(_INVOCATIONS))
    + r")(?: |(?<=-P))(?P<task>[A-Za-z][\w:-]*+))(?![./*<{\[=|])"
)
_HAS_COMMAND = compile_lazy_pattern(
    r"[\n`&;$>][ \t]*+(?:\w++=\S++ )*+(?:\./|bin/)?"
    r"(?:p?npm|yarn|bun|deno|make|just|task|composer|melos|uv|poe|pdm|pipenv|hatch|cargo|gradle|mvn|rake|rails"
    r"|(?:bundle exec )?fastlane)"
)
_PACKAGE_OPTION = compile_lazy_pattern(rf"(?:^npm\b.*? -w| (?:{_SELECTOR}))[ =]([^\s`]+)")
_OTHER_FILE_OPTION = compile_lazy_pattern(r" (?:-f|-t|-g|--(?:file|makefile|justfile|taskfile|global))(?![\w-])")
# These run without a declaration, so a task of the same name can leave the manifest and break nothing.
_BUILTIN_COMMAND = compile_lazy_pattern(
    r"npm.* (?:env|restart)"
    r"|(?!.* run )(?:bun.* (?:test|build)|pnpm.* (?:clean|deploy|setup|rebuild|prune|licenses|doctor)"
    r"|(?:pnpm|yarn|bun).* (?:install|update|upgrade|audit|outdated|publish|pack|link|version|init|dedupe)"
    r"|composer (?:install|update|audit|outdated|validate|status|archive|bump|licenses))"
    r"|cargo [bcdrt]"
    r"|\S*gradlew? (?:clean|build|test|check|assemble|jar|run|wrapper|javadoc|publish|lint|(?:sources|javadoc)Jar)"
    r"|.*(?:rake|rails) (?:db:(?:create|drop|migrate|prepare|reset|rollback|schema|seed|setup)|assets|log|tmp)(?::.*)?"
    r"|.*rails (?:test(?::.*)?|server|console|generate|routes|stats)"
)
_DIRECTORY_CHANGE = compile_lazy_pattern(r"\bcd ([^\s`;&]+)|\bgit clone\b|\bcmake\b")
_READERS_BY_RUNNER = {
    "npm": ("package_json",),
    "deno": ("deno_json", "package_json"),
    "make": ("makefile",),
    "just": ("justfile",),
    "task": ("taskfile",),
    "composer": ("composer_json",),
    "melos": ("pubspec",),
    "python": ("pyproject", "pipfile"),
    "cargo": ("cargo",),
    "cargo-alias": ("cargo_config",),
    "cargo-make": ("cargo_make",),
    "gradle": ("gradle",),
    "maven": ("pom",),
    "rake": ("rakefile",),
    "fastlane": ("fastfile",),
}
_SHELL_LANGUAGES = ("", "sh", "bash", "shell", "zsh", "console", "powershell", "pwsh", "cmd", "bat", "fish")
# No package installs a program of such a name.
_SCRIPT_NAME = compile_lazy_pattern(
    r"(?:dev|start|build|test|lint|format|fmt|type-?check|coverage|e2e|preview)(?:[:-].+)?|\w+:.+"
)
_INHERITED_PROFILES = ("native", "nativeTest", "release")
COMMAND_HELP = "Name the command that does this now, or remove the instruction."
_PLACEHOLDERS = ("x", "foo", "script", "name", "target", "task", "command", "sure", "run")
_MAX_DIRECTORY_DISTANCE = 12  # lines between `cd` and a command


class _Invocation(NamedTuple):
    runner: str
    is_only_task: bool
    command: str
    task: str
    package: str  # the workspace or directory that an option selects
    range: Range


def is_command_text(snapshot: Snapshot, document: Document, line_number: int, column: int) -> bool:
    lines, contexts = get_line_contexts(snapshot, document)
    return (
        is_in_backticks(lines[line_number - 1], column) or contexts[line_number - 1].fence_language in _SHELL_LANGUAGES
    )


def _is_script_name(runner: str, command: str, task: str) -> bool:
    """Return whether `task` must be declared, although `runner` also runs programs or inherits tasks."""
    if runner in ("npm", "composer"):
        return bool(_SCRIPT_NAME.fullmatch(task)) and not command.startswith("npm ")
    return runner == "maven" and task not in _INHERITED_PROFILES


def _iter_invocations(snapshot: Snapshot, document: Document) -> Iterator[_Invocation]:
    # `_HAS_COMMAND` needs a line end before the first line too.
    for shifted_number, line in iter_matching_lines(_HAS_COMMAND, f"\n{snapshot.read_text(document.path)}"):
        line_number = shifted_number - 1
        for match in islice(_COMMAND.finditer(line), MAX_MENTIONS_PER_LINE):
            start, end = match.span("command")
            runner, _, is_only_task = next(row for number, row in enumerate(_INVOCATIONS) if match[f"runner{number}"])
            is_code = is_command_text(snapshot, document, line_number, start + 1)
            if not is_code or match["task"].lower() in _PLACEHOLDERS or match["task"].endswith((":", "-")):
                continue
            arguments = re.split(r"[`#;&]| -- ", line[start:], maxsplit=1)[0]
            package = _PACKAGE_OPTION.search(arguments)
            is_only_task |= _is_script_name(runner, match["command"], match["task"])
            is_only_task &= "--if-present" not in arguments and not _OTHER_FILE_OPTION.search(arguments)
            # A Rake namespace or a Hatch environment may precede the name.
            task = match["task"].rpartition(":")[2] if runner in ("rake", "hatch") else match["task"]
            runner = "python" if runner == "hatch" else runner
            text_range = Range(line_number, start + 1, line_number, end + 1)
            yield _Invocation(runner, is_only_task, match["command"], task, package[1] if package else "", text_range)


def _select_manifests(snapshot: Snapshot, invocation: _Invocation) -> list[ManifestSummary]:
    """Return the manifests that may declare the task: that of the selected workspace, or else all of its runner."""
    summaries = snapshot.evaluate_query(manifest_summaries)
    runners = ("deno", "npm") if invocation.runner == "deno" else (invocation.runner,)
    manifests = [summary for summary in summaries if summary.runner in runners]
    package = posixpath.normpath(invocation.package.strip("\"'") or "/")
    selected = [summary for summary in manifests if package in (summary.name, posixpath.dirname(summary.path))]
    return selected or manifests


def runs_elsewhere(snapshot: Snapshot, document: Document, line_number: int) -> bool:
    """Return whether the lines up to `line_number` change to a directory that the repository does not have."""
    key = runs_elsewhere, document.path, line_number
    return snapshot.tracker.get_or_compute(key, _follows_directory_change, snapshot, document, line_number)


def _follows_directory_change(snapshot: Snapshot, document: Document, line_number: int) -> bool:
    lines = get_line_contexts(snapshot, document)[0]
    preceding_text = "\n".join(lines[max(line_number - _MAX_DIRECTORY_DISTANCE, 0) : line_number])
    directories = [posixpath.normpath(name or "/") for name in _DIRECTORY_CHANGE.findall(preceding_text)]
    return any(name != ".." and not find_existing_paths(snapshot, name) for name in directories)


def _declares_name(fact: Declaration, name: str) -> bool:
    return fnmatchcase(name, fact.name) if "*" in fact.name else fact.name == name


def _runs_without_declaration(snapshot: Snapshot, invocation: _Invocation) -> bool:
    """Return whether the runner has the command built in, or infers it from a source file."""
    name = invocation.task
    source_paths = {
        "npm": ["server.js"] if name == "start" and "npm" in invocation.command else [],
        "make": [f"{name}.c"],
        "cargo": [f"src/bin/{name}.rs", f"src/bin/{name}/main.rs"],
    }.get(invocation.runner, [])
    return bool(_BUILTIN_COMMAND.fullmatch(invocation.command)) or any(
        find_existing_paths(snapshot, path) for path in source_paths
    )


def _describe_removal(invocation: _Invocation, former: Declaration, phrase: str) -> str:
    if former.successor:
        return f"{invocation.command} fails: {former.path} renamed {former.name} to {former.successor} {phrase}."
    return f"{invocation.command} fails: {former.name} left {former.path} {phrase}."


def _check_invocation(snapshot: Snapshot, document: Document, invocation: _Invocation) -> str | None:
    """Return the message for `invocation`, or None if it may work."""
    manifests = _select_manifests(snapshot, invocation)
    facts = [fact for summary in manifests for fact in summary.declarations if _declares_name(fact, invocation.task)]
    # A dependency may provide a program of that name.
    if any(not fact.dropped_on and (fact.kind == "task" or not invocation.is_only_task) for fact in facts):
        return None
    if _runs_without_declaration(snapshot, invocation):
        return None
    kind = classify_line(snapshot, document, invocation.range.line, invocation.range.column)
    if kind not in (LineKind.CLAIM, LineKind.GENERATED):
        return None
    former = max((fact for fact in facts if fact.kind == "task"), key=lambda fact: str(fact.dropped_on), default=None)
    if former and (cause := get_cause(former)):
        is_outdated = was_written_before(snapshot, document, invocation.task, cause)
        return _describe_removal(invocation, former, cause.format_phrase()) if is_outdated else None
    current = [summary for summary in manifests if not summary.is_deleted]
    if not invocation.is_only_task or not current or any(summary.has_unlisted_tasks for summary in current):
        return None
    # Skills and subagents are often written for any project.
    if document.layout in ON_DEMAND_LAYOUTS:
        return None
    if runs_elsewhere(snapshot, document, invocation.range.line) or (invocation.package and len(current) > 1):
        return None
    where = current[0].path if len(current) == 1 else f"any {posixpath.basename(current[0].path)}"
    return f"{invocation.command} fails: {invocation.task} is not in {where}."


def find_missing_commands(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    for invocation in _iter_invocations(snapshot, document):
        if _is_runner_readable(snapshot, invocation.runner) and (
            message := _check_invocation(snapshot, document, invocation)
        ):
            yield Violation(document.path, 0, 0, message, COMMAND_HELP, invocation.command).with_range(invocation.range)


def _is_runner_readable(snapshot: Snapshot, runner: str) -> bool:
    """Return whether every manifest that could declare a task of `runner` parses."""
    unreadable_paths = snapshot.evaluate_query(unreadable_manifests)
    return not any(find_reader_name(path) in _READERS_BY_RUNNER[runner] for path in unreadable_paths)
