"""memlint model"""

from argparse import ArgumentParser, Namespace

from memlint.api.loading import open_command_workspace
from memlint.api.models import download_model, select_model_name
from memlint.cli.arguments import add_common_arguments
from memlint.util.terminal import sanitize_line

EXAMPLE = "memlint model download"


def add_arguments(parser: ArgumentParser) -> None:
    summary = "Fetch the embedding model into the Hugging Face cache."
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    download = actions.add_parser("download", help=summary, description=summary, epilog=f"example:\n  {EXAMPLE}")
    download.add_argument("--dry-run", action="store_true", help="name the model, and fetch nothing")
    add_common_arguments(download)


def run_command(options: Namespace) -> int:
    with open_command_workspace(options.directory, options.today) as workspace:
        snapshot = workspace.get_snapshot()
        name = select_model_name(snapshot)
        message = f"Would fetch {name}." if options.dry_run else f"{name} is ready in {download_model(snapshot, name)}"
    print(sanitize_line(message))
    return 0
