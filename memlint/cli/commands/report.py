"""memlint report"""

from argparse import ArgumentParser, Namespace

from memlint.api.loading import open_snapshot
from memlint.api.reports import build_weekly_report
from memlint.cli.arguments import add_date_argument
from memlint.formatters.report import format_json, format_markdown

EXAMPLE = "memlint report --since 2027-01-01"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=("markdown", "json"), default="markdown", help="JSON cuts no list short")
    add_date_argument(parser, "--since", help="by default, the last report, or else 7 days ago")
    parser.add_argument("--github", action="store_true", help="add the pull requests and issues, through gh")


def run_command(options: Namespace) -> int:
    with open_snapshot(options.directory, options.today) as snapshot:
        report = build_weekly_report(snapshot, options.since, options.github)
        print(format_json(report) if options.format == "json" else format_markdown(report), end="")
    return 0
