"""memlint graph"""

from argparse import ArgumentParser, Namespace

from memlint.analysis.graph import get_graph
from memlint.api.loading import open_snapshot
from memlint.formatters import graphs

EXAMPLE = "memlint graph --format graphml > memory.graphml"
_FORMATTERS = {"json": graphs.format_json, "graphml": graphs.format_graphml, "mermaid": graphs.format_mermaid}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=_FORMATTERS, default="json")


def run_command(options: Namespace) -> int:
    with open_snapshot(options.directory, options.today) as snapshot:
        print(_FORMATTERS[options.format](get_graph(snapshot)))
    return 0
