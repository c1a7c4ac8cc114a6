"""memlint capture"""

from argparse import ArgumentParser, Namespace

from memlint.api.proposals import plan_capture
from memlint.api.writing import Planner
from memlint.cli.arguments import add_text_argument, get_text_argument
from memlint.model.records import CAPTURE_TYPES

EXAMPLE = 'memlint capture falsification "Morning meetings do not cost me focus." --domain career'


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("type", metavar="TYPE", help=", ".join(CAPTURE_TYPES))
    add_text_argument(parser, "one line")
    parser.add_argument("-d", "--domain", default="", help="one of the config's domains")


def create_planner(options: Namespace) -> Planner:
    text = get_text_argument(options)
    return lambda snapshot: plan_capture(snapshot, options.type, text, domain=options.domain)
