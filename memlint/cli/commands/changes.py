"""memlint changes"""

from argparse import ArgumentParser, Namespace

from memlint.api.changes import list_changes
from memlint.api.loading import open_command_workspace
from memlint.formatters import changes

EXAMPLE = "memlint changes origin/main"
_FORMATTERS = {"text": changes.format_text, "markdown": changes.format_markdown, "json": changes.format_json}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("ref", metavar="REF", help="a commit, a branch, or a time such as 'main@{yesterday}'")
    parser.add_argument("--format", choices=_FORMATTERS, default="text")
    parser.add_argument("--all", action="store_true", help="cut no list short")


def run_command(options: Namespace) -> int:
    with open_command_workspace(options.directory, options.today) as workspace:
        print(_FORMATTERS[options.format](list_changes(workspace, options.ref), options.ref, options.all))
    return 0
