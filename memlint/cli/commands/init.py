"""memlint init"""

import posixpath
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from memlint.api.loading import open_command_workspace
from memlint.api.setup import (
    InitResult,
    initialize_project,
    list_foreign_layouts,
    parse_domains,
    should_default_to_gate,
    uninstall_project,
    validate_zone,
)
from memlint.cli.writing import add_dry_run_argument, print_diff
from memlint.git.client import Git
from memlint.git.project_root import CONFIG_FILE
from memlint.model.records import OWN_LAYOUTS
from memlint.operations.timezone import get_zone_name
from memlint.scaffold.agents import AGENTS, CODEX
from memlint.scaffold.hook_settings import AGENT_SETTINGS
from memlint.scaffold.install_source import get_installed_source, parse_source
from memlint.scaffold.plan import GATE_LAYOUT, InitOptions
from memlint.storage.changeset import FileChange
from memlint.util.errors import InvalidArgumentError, MemlintError
from memlint.util.formatting import format_list
from memlint.util.terminal import sanitize_line
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.workspace import Workspace

EXAMPLE = "memlint init --layout loop --layout gardener --domains career,health --timezone Europe/Berlin"
_MAX_EXPOSED_FINDINGS = 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--layout",
        action="append",
        choices=(GATE_LAYOUT, *OWN_LAYOUTS),
        help="gate only checks commits and CI, and is the default for a memory that has a layout of its own. "
        "loop (otherwise the default) adds captures and open loops, chart a journal and daily logs, "
        "and gardener a status page and debriefs. Repeat it to combine",
    )
    parser.add_argument(
        "--agent", action="append", choices=AGENTS, help="write skills and hooks for it; by default, those in use"
    )
    parser.add_argument(
        "--domains", "--domain", action="append", metavar="A,B", help="2-5 areas to file captures under"
    )
    parser.add_argument("--timezone", metavar="ZONE", help="by default, the system's")
    parser.add_argument(
        "--source", metavar="URL", help="a git URL or path that CI and cloud clones install memlint from"
    )
    parser.add_argument(
        "--journal-prompts", action="store_true", help="write each prompt into the journal, word for word"
    )
    parser.add_argument("--mcp", action="store_true", help="register memlint mcp with the agents that the repo uses")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--upgrade", action="store_true", help="renew the generated files, and keep your edits")
    modes.add_argument(
        "--uninstall", action="store_true", help="remove hooks and generated files, and keep the memory and your edits"
    )
    add_dry_run_argument(parser)


def _prompt_until_valid[T](question: str, parse_answer: Callable[[str], T]) -> T:
    while True:
        try:
            return parse_answer(input(question).strip())
        except EOFError:
            return parse_answer("")
        except MemlintError as error:
            print(sanitize_line(str(error)))


def _select_layouts(snapshot: Snapshot, options: Namespace) -> list[str]:
    """Return the layouts to write. Each includes the gate, so the gate alone is an empty list."""
    if not options.layout and (options.upgrade or (options.mcp and snapshot.has_file(CONFIG_FILE))):
        return []
    has_agent_options = options.journal_prompts or options.agent
    if not options.layout:
        return [] if should_default_to_gate(snapshot) and not (has_agent_options or options.domains) else ["loop"]
    layouts = [layout for layout in OWN_LAYOUTS if layout in options.layout]
    if not layouts and has_agent_options:
        raise InvalidArgumentError("--layout gate writes nothing for agents, so omit --agent and --journal-prompts.")
    return layouts


def _collect_init_options(snapshot: Snapshot, options: Namespace, owner: str) -> InitOptions:
    """Convert `options`, and on a terminal prompt for the missing values of a first setup."""
    layouts = _select_layouts(snapshot, options)
    is_first_setup = bool(layouts) and not snapshot.has_file(CONFIG_FILE) and not options.upgrade
    is_interactive = is_first_setup and sys.stdin is not None and sys.stdin.isatty()
    source = parse_source(options.source) if options.source else None
    domains = parse_domains(options.domains or [])
    zone = validate_zone(options.timezone) if options.timezone else get_zone_name(snapshot.config)
    if is_interactive and not options.domains:
        question = "Which 2-5 domains should captures be filed under (career, health)? "
        domains = _prompt_until_valid(question, lambda answer: parse_domains([answer]))
    if is_interactive and not options.timezone:
        question = f"Which time zone [{zone}]? "
        zone = _prompt_until_valid(question, lambda answer: validate_zone(answer) if answer else zone)
    return InitOptions(
        layouts,
        domains,
        zone,
        source,
        get_installed_source(),
        options.journal_prompts,
        owner or "Owner",
        options.upgrade,
        options.mcp,
        tuple(options.agent or ()),
    )


def _describe_change(change: FileChange, prefix: str, options: Namespace) -> str:
    if change.original is None:
        verb, past_tense = "create", "created"
    elif change.content is None:
        verb, past_tense = "delete", "deleted"
    else:
        verb, past_tense = ("update", "updated") if options.upgrade or options.uninstall else ("add to", "added to")
    path = posixpath.relpath(f"/{change.path}", f"/{prefix}")
    return f"  would {verb} {path}" if options.dry_run else f"  {past_tense} {path}"


def _describe_changes(result: InitResult, prefix: str, options: Namespace) -> list[str]:
    changes = sorted(result.plan.change_set.changes, key=lambda change: change.path)
    return [_describe_change(change, prefix, options) for change in changes]


def _format_uninstall_result(result: InitResult, prefix: str, options: Namespace) -> list[str]:
    lines = _describe_changes(result, prefix, options)
    if result.clone_steps:
        steps = format_list(result.clone_steps, "and")
        lines.append(f"{'Would remove' if options.dry_run else 'Removed'} {steps} from this clone.")
    lines += result.plan.change_set.warnings
    if result.plan.change_set.changes and not options.dry_run:
        lines.append('Your memory stays. Next: git add -A && git commit -m "Remove memlint"')
    return lines or ["Nothing to remove: this repo has no file or hook that init generated."]


def _format_result(result: InitResult, prefix: str, options: Namespace) -> list[str]:
    plan, changes = result.plan, result.plan.change_set.changes
    lines = _describe_changes(result, prefix, options)
    if not options.upgrade:
        lines += [f"  kept {path}" for path in plan.kept_paths]
    if result.clone_steps:
        steps = format_list(result.clone_steps, "and")
        lines.append(f"{'Would set' if options.dry_run else 'Set'} up {steps} in this clone.")
    lines += [*result.clone_warnings, *plan.change_set.warnings]
    for finding in plan.exposed_findings[:_MAX_EXPOSED_FINDINGS]:
        lines.append(f"This layout shows a fault that was there: {finding.violation.path}: {finding.violation.message}")
    if options.journal_prompts:
        lines.append("Every prompt will be written to journal/. Keep this repository private.")
    if not changes:
        lines.append("Nothing to write: this repo is set up.")
    elif not options.dry_run:
        subject = "Upgrade memlint" if options.upgrade else "Set up memlint"
        if any(change.path.endswith(AGENT_SETTINGS[CODEX]) for change in changes):
            lines.append("In Codex, approve the hooks with /hooks.")
        lines.append(f'Next: git add -A && git commit -m "{subject}"')
    return lines


def _run_setup(workspace: Workspace, git: Git, options: Namespace) -> tuple[InitResult, list[str]]:
    snapshot, owner = workspace.get_snapshot(), git.run_command("config", "user.name", allow=(1,)).strip()
    init_options, lines = _collect_init_options(snapshot, options, owner), []
    is_default_gate = not (options.layout or options.upgrade or options.mcp or init_options.layouts)
    if is_default_gate and (layouts := list_foreign_layouts(snapshot)):
        lines.append(
            f"This memory has a layout of its own ({', '.join(layouts)}), so init uses --layout gate: "
            "it only checks commits and CI. For captures, open loops and a brief as well, add --layout loop."
        )
    result = initialize_project(workspace, init_options, options.dry_run)
    return result, lines + _format_result(result, git.prefix, options)


def _run_uninstall(workspace: Workspace, git: Git, options: Namespace) -> tuple[InitResult, list[str]]:
    for name in ("layout", "agent", "domains", "timezone", "source", "journal_prompts", "mcp"):
        if getattr(options, name):
            raise InvalidArgumentError(f"--uninstall removes the whole setup, so omit --{name.replace('_', '-')}.")
    result = uninstall_project(workspace, options.dry_run)
    return result, _format_uninstall_result(result, git.prefix, options)


def run_command(options: Namespace) -> int:
    run_action = _run_uninstall if options.uninstall else _run_setup
    with open_command_workspace(options.directory, options.today) as workspace:
        result, lines = run_action(workspace, workspace.project_root.require_git("init"), options)
    if options.dry_run:
        print_diff(result.plan.change_set)
    print("\n".join(map(sanitize_line, lines)))
    return 0
