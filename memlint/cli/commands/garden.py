"""memlint garden"""

from argparse import ArgumentParser, Namespace

from memlint.api.gardening import preview_gardener, run_gardener
from memlint.api.loading import open_command_workspace
from memlint.cli.writing import add_dry_run_argument, print_dry_run
from memlint.util.terminal import sanitize_line

EXAMPLE = "memlint garden --pr"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--pr", action="store_true", help="push the branch, and open or update its pull request with gh"
    )
    add_dry_run_argument(parser)


def run_command(options: Namespace) -> int:
    with open_command_workspace(options.directory, options.today) as workspace:
        if options.dry_run:
            print_dry_run(preview_gardener(workspace))
            return 0
        for line in run_gardener(workspace, options.pr):
            print(sanitize_line(line), flush=True)
    return 0
