"""memlint status"""

from argparse import ArgumentParser, Namespace

from memlint.api.loading import open_status_snapshot
from memlint.formatters import status
from memlint.util.terminal import align_columns

EXAMPLE = "memlint status --files"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--files", action="store_true", help="list every memory file with its role instead")


def run_command(options: Namespace) -> int:
    with open_status_snapshot(options.directory, options.today) as (snapshot, expand_paths):
        if options.files:
            rows: list[tuple[str, ...]] = [
                (document.role, document.layout, expand_paths(path)) for path, document in snapshot.documents.items()
            ]
            print("\n".join(align_columns(rows, "")))
        else:
            print(expand_paths(status.format_status(snapshot, expand_paths)))
    return 0
