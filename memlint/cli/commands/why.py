"""memlint why"""

from argparse import ArgumentParser, Namespace

from memlint.api.loading import open_snapshot
from memlint.formatters import provenance

EXAMPLE = "memlint why mech.nutrition.caffeine_half_life"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="ID", help="a mechanism or item id, a path, a topic, or some words of a rule")


def run_command(options: Namespace) -> int:
    with open_snapshot(options.directory, options.today) as snapshot:
        print(provenance.format_provenance(snapshot, options.name))
    return 0
