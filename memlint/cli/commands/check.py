"""memlint check"""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from importlib import import_module

from memlint.api import checks
from memlint.engine.registry import get_rule
from memlint.engine.result import CheckResult
from memlint.formatters import text
from memlint.model.enums import Severity
from memlint.util.errors import InvalidArgumentError
from memlint.util.formatting import format_count
from memlint.workspace.workspace import Workspace

EXAMPLE = "memlint check --staged"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="report on these files or directories only")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--staged", action="store_true", help="check the index, and fail only on new errors")
    mode.add_argument("--since", metavar="REF", help="check REF..HEAD: new errors, and the commit rules")
    mode.add_argument("--commit-msg", metavar="FILE", help="run the commit rules on the commit being made")
    mode.add_argument("--fix-only", action="store_true", help="apply the safe fixes, and exit 1 if there were any")
    mode.add_argument("--fix", action="store_true", help="apply the safe fixes, then check")
    parser.add_argument("--dry-run", "--diff", action="store_true", help="show the safe fixes, and change nothing")
    parser.add_argument("--format", choices=("text", "json", "github", "sarif"), default="text")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--rule", action="append", metavar="RULE", help="show every finding of this rule, and no other")
    parser.add_argument("--all", action="store_true", help="show every finding in full")
    parser.add_argument("-v", "--verbose", action="store_true", help="show hints too")


def _run_fixes(workspace: Workspace, selection: checks.Selection, options: Namespace) -> bool:
    """Apply or preview the safe fixes, and return whether there are any."""
    from memlint.api.fixes import fix_work_tree
    from memlint.cli.writing import print_diff, print_warnings

    outcome = fix_work_tree(workspace, selection, options.dry_run)
    print_warnings(outcome.change_set)
    if options.dry_run:
        print_diff(outcome.change_set)
    counts = Counter(finding.rule for finding in outcome.fixed_findings)
    details = ", ".join(f"{rule_id} {count}" for rule_id, count in counts.items())
    summary = f"{'Would mend' if options.dry_run else 'Mended'} {format_count(counts.total(), 'finding')}: {details}."
    stream = sys.stderr if options.dry_run or options.format != "text" else sys.stdout
    print(summary if counts else "Nothing to mend.", file=stream)
    return bool(counts)


def _run_check(workspace: Workspace, options: Namespace) -> CheckResult:
    shows_hints = options.verbose or options.rule or options.format == "json"
    minimum_severity = Severity.INFO if shows_hints else Severity.WARNING
    if options.commit_msg is not None:
        return checks.check_message_file(workspace, os.path.join(options.directory, options.commit_msg))
    if options.staged:
        return checks.check_index(workspace, minimum_severity)
    if options.since is not None:
        return checks.check_commits(workspace, options.since, minimum_severity)
    # The other formats are uploaded, and the auto-memory is private.
    is_local = options.format in ("text", "json")
    result = checks.check_work_tree(workspace, minimum_severity, is_local and not options.paths)
    if is_local and options.paths and not workspace.project_root.git:
        return checks.add_code_findings(result, options.directory, minimum_severity)
    return result


def _append_job_summary(summary_path: str, result: CheckResult, since: str | None) -> None:
    from memlint.formatters import changes, github
    from memlint.reports.changes import find_changes

    changes_markdown, snapshot = "", result.memory
    if since and snapshot and (git := snapshot.tree.git):
        changes_markdown = changes.format_markdown(find_changes(git, since, snapshot.tree, snapshot.config), since)
    with open(summary_path, "a", encoding="utf-8") as file:
        file.write(github.format_summary(result, changes_markdown))


def _print_result(result: CheckResult, options: Namespace) -> None:
    if options.format == "text":
        print(text.format_result(result, options.all or bool(options.rule)))
    else:
        print(import_module(f"memlint.formatters.{options.format}").format_result(result))
    if options.format == "github" and (summary_path := os.environ.get("GITHUB_STEP_SUMMARY")):
        _append_job_summary(summary_path, result, options.since)


def run_command(options: Namespace) -> int:
    if options.dry_run and (options.staged or options.since or options.commit_msg):
        raise InvalidArgumentError(
            "--diff and --dry-run show fixes to the work tree, so they conflict with --staged, --since or --commit-msg."
        )
    rule_ids = tuple(get_rule(rule_id).id for rule_id in options.rule or ())
    workspace, paths = checks.open_workspace_for_paths(options.directory, options.paths, options.today, options.staged)
    selection = checks.Selection(paths, rule_ids)
    with workspace:
        if options.dry_run or options.fix_only:
            return 1 if _run_fixes(workspace, selection, options) else 0
        if options.fix:
            _run_fixes(workspace, selection, options)
        git = workspace.project_root.git
        result = checks.filter_result(_run_check(workspace, options), selection)
        result = result._replace(strict=options.strict, prefix=git.prefix if git else "")
        _print_result(result, options)
        return 1 if result.failing else 0
